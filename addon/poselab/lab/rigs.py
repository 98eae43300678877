"""Choosing a rig, and saying what was found in it."""

import copy
import json
from typing import Any

from poselab import ranges
from poselab.errors import PoseLabError
from poselab.files import PathLike
from poselab.lab.base import LabBase
from poselab.loading.assembly import assemble
from poselab.loading.rig_list import FILE_KEYS
from poselab.plain import Reply, to_json
from poselab.scene.attaching import attach


class RigTools(LabBase):
    def list_rigs(self) -> Reply:
        """The rigs that `load_rig` knows by name."""
        return {"rigs_file": self._rigs.path and str(self._rigs.path), "rigs": self._rigs.titles()}

    def load_rig(self, rig: PathLike) -> Reply:
        """Open a listed rig, or a .blend, .fbx, .glb or .gltf file, at idle. Replies as `describe`."""
        entry = self._rigs.find(rig)
        self._inputs.update(entry.files)
        assembled = assemble(entry)
        self._use(assembled.rig, entry.name, assembled.adopted_groups)
        self._idle_file = entry.idle
        assembled.rig.show_idle()
        return self.describe()

    def attach(self, **overrides: Any) -> Reply:
        """Use the rig in the open scene, as it is. Overrides are rigs.json keys, kept in the .blend."""
        if files := [key for key in FILE_KEYS if key in overrides]:
            raise PoseLabError(
                f"attach uses the open scene, so it takes no '{files[0]}'. Use load_rig for files."
            )
        rig = attach(json.loads(to_json(overrides)))
        self._use(rig, rig.found["armature"], {})
        self._idle_file = None
        return self.describe()

    def describe(self) -> Reply:
        """What was found, and under `guessed`, what of it was a guess."""
        rig = self._rig()
        rig.player.refresh()
        clips = {
            name: {
                "seconds": round(clip.seconds, 3),
                "frames": clip.frames,
                "first_frame": round(clip.first, 4),
                "fps": round(clip.fps, 4),
                "source": clip.source,
            }
            | ({} if clip.rest_mismatch_cm is None else {"rest_mismatch_cm": clip.rest_mismatch_cm})
            for name, clip in rig.player.clips.items()
        }
        own = {
            "clips": clips,
            "active_clip": rig.player.active_clip(),
            "evaluated_meshes": rig.evaluated_meshes,
            "orphan_groups_adopted": self._adopted_groups,
            "writes_only_to": str(self._out_dir),
        }
        return copy.deepcopy({"rig": self._name, "title": str(rig.setup.get("title", ""))} | rig.found | own)

    @staticmethod
    def arm_ranges() -> Reply:
        """The default joint limits, and the research behind them."""
        return ranges.arm_ranges()
