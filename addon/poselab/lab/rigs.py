"""Choosing a rig, and saying what was found in it."""

import copy
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from poselab.errors import PoseLabError
from poselab.lab.base import LabBase
from poselab.limits import ranges
from poselab.loading.assembly import assemble
from poselab.loading.packs import read_pack
from poselab.loading.rig_list import FILE_KEYS, Entry
from poselab.loading.visiting import visiting
from poselab.scene.attaching import attach
from poselab.support.files import PathLike
from poselab.support.plain import Reply, to_json


class RigTools(LabBase):
    def list_rigs(self) -> Reply:
        """The rigs that `load_rig` knows by name."""
        return {"rigs_file": self._rigs.path and str(self._rigs.path), "rigs": self._rigs.titles()}

    def load_rig(self, rig: PathLike, settings: Mapping[str, Any] | None = None) -> Reply:
        """Open a listed rig, a .blend, .fbx, .glb or .gltf file, or a pack's folder. Replies as `describe`.

        `settings` are rigs.json keys, which take the place of the rig's own.
        """
        if not isinstance(settings or {}, Mapping) or set(FILE_KEYS) & set(settings or ()):
            raise PoseLabError("'settings' must map keys of the set-up to their values, and name no files.")
        entry = self._entry(rig)
        assembled = assemble(replace(entry, setup=entry.setup | json.loads(to_json(settings or {}))))
        self._use(assembled.rig, entry.name, assembled.adopted_groups)
        self._idle_file, self._loaded = entry.idle, entry
        assembled.rig.show_idle()
        return self.describe()

    def _entry(self, rig: PathLike) -> Entry:
        entry = self._rigs.find(rig)
        if entry.arms.is_dir() and not entry.listed_in:
            with visiting(None):
                entry = replace(read_pack(entry.arms), name=entry.name)
        self._inputs.update(entry.files)
        return entry

    def attach(self, **overrides: Any) -> Reply:
        """Use the rig in the open scene, as it is. Overrides are rigs.json keys, kept in the .blend."""
        if files := [key for key in FILE_KEYS if key in overrides]:
            raise PoseLabError(
                f"attach uses the open scene, so it takes no '{files[0]}'. Use load_rig for files."
            )
        rig = attach(json.loads(to_json(overrides)))
        self._use(rig, rig.found["armature"], {})
        self._idle_file = self._loaded = None
        return self.describe()

    def describe(self) -> Reply:
        """What was found, under `guessed` what of it was a guess, and under `doubts` the close ones."""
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
            | ({"split_into": list(clip.split_into)} if clip.split_into else {})
            | ({} if clip.rest_mismatch_cm is None else {"rest_mismatch_cm": clip.rest_mismatch_cm})
            for name, clip in rig.player.clips.items()
        }
        lineage = rig.lineage()
        for name, about in clips.items():
            if parent := lineage.parent_of(name):
                about["made_from"] = parent
        own = {
            "versions": lineage.families(),
            "clips": clips,
            "idles": {
                idle: [name for name in clips if rig.core.stance_of(name) == stance]
                for stance, idle in enumerate(rig.idle_names())
                if idle
            },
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
