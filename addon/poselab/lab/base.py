"""What every tool shares: the loaded rig, and where files go."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from poselab import _core
from poselab.animation.catalogue import ClipSource
from poselab.animation.lineage import VERSIONS, remove_copy, rename
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.findings import first_edition
from poselab.findings.stored_findings import is_of_clip
from poselab.loading.rig_list import Entry, RigList
from poselab.scene import changes, stored_setup
from poselab.scene.baking import bake_pose
from poselab.scene.clip_baking import ReadAhead, bake_clip
from poselab.scene.live_rig import LiveRig
from poselab.scene.recording import Recording
from poselab.support import work
from poselab.support.files import PathLike, full_path
from poselab.support.plain import Reply, to_json


class LabBase:
    def __init__(self, rigs_file: PathLike | None = None, out_dir: PathLike | None = None) -> None:
        self._rigs = RigList(rigs_file or os.environ.get("POSELAB_RIGS"))
        self._use_out_dir(out_dir)
        self._names_copies_by_original = False
        self._live: LiveRig | None = None
        self._name = ""
        self._inputs: set[Path] = set()
        self._idle_file: Path | None = None
        self._loaded: Entry | None = None
        self._recording: Recording | None = None
        self._snapshots: dict[str, Callable[[], None]] = {}
        self._last_checked: dict[str | None, tuple[object, Reply, _core.Inspected]] = {}
        self._forerunners: dict[str | None, _core.Forerunner] = {}
        self._adopted_groups: dict[str, list[str]] = {}

    def _use_out_dir(self, folder: PathLike | None) -> None:
        self._out_dir = full_path(folder or os.environ.get("POSELAB_OUT") or "~/.poselab")

    def _use(self, rig: LiveRig, name: str, adopted_groups: dict[str, list[str]]) -> None:
        self._live, self._name, self._adopted_groups = rig, name, adopted_groups
        self._last_checked.clear()
        self._forerunners.clear()
        self._snapshots.clear()
        self._recording = None
        stored_setup.write(rig.armature.get(), rig.setup)
        pass_on_warnings(rig)

    def _rig(self) -> LiveRig:
        """The rig, read again if its bones or meshes have changed."""
        if self._live is None:
            raise PoseLabError(
                "No rig is loaded. Call load_rig(name or file), or attach() for the open scene."
            )
        if not self._live.is_current():
            armature = self._live.armature.get()
            if armature is None or armature.name not in bpy.context.scene.objects:
                raise PoseLabError(
                    f"The rig '{self._name}' is no longer in the scene. Call load_rig or attach again."
                )
            setup = stored_setup.with_present_names(armature, self._live.setup)
            self._live = LiveRig(setup | {"armature": armature.name}, earlier=self._live)
        return self._live

    async def _repose(self, tool: str, **args: Any) -> Reply:
        rig = self._rig()
        pose, placed, reply = await work.compute(rig.core.repose(rig.pose(), tool, to_json(args)))
        bake_pose(rig, pose, placed)
        return dict(reply)

    async def _rework(
        self, tool: str, clip: str, out: str | None, suffix: str, additive: bool = False, **args: Any
    ) -> Reply:
        """Makes a new clip of an old one. It is called `out`, or else like the old one with a suffix."""
        rig = self._rig()
        source = rig.clip_source(clip)
        read = await rig.read(source)
        made, placed, reply = await work.compute(rig.core.rework(read.clip, tool, to_json(args)))
        name = self._name_for_copy(source.name, suffix) if out is None else out
        baked = await self._bake_copy(made, placed, name, source, additive, suffix)
        return {"clip": baked.name, "frames": baked.frames, "fps": round(baked.fps, 4)} | dict(reply)

    def _name_for_copy(self, clip: str, suffix: str) -> str:
        rig = self._rig()
        is_by_original = self._names_copies_by_original and clip in rig.player.clips
        return f"{rig.lineage().original_of(clip) if is_by_original else clip}_{suffix}"

    def _rename(self, clip: str, name: str) -> None:
        rename(self._rig().clip_source(clip), name)

    async def _bake_copy(
        self,
        clip: _core.Clip,
        placed: Sequence[int],
        name: str,
        base: ClipSource,
        additive: bool,
        origin: str,
        read_ahead: ReadAhead | None = None,
    ) -> ClipSource:
        """What a team has accepted in a clip is still accepted in its next version."""
        rig = self._rig()
        baked = await bake_clip(rig, clip, placed, name, base, additive, origin, read_ahead=read_ahead)
        rig.lineage().note_copy(baked.name, base.name)
        entries = first_edition.with_ranges(rig.accepted, rig.player.clips) if origin in VERSIONS else []
        if carried := [entry for entry in entries if is_of_clip(entry, base.name)]:
            anew = {"clip": baked.name, "note": f"As in '{base.name}'."}
            rig.store_accepted([*rig.accepted, *(entry | anew for entry in carried)])
        return baked

    def _discard(self, copy: ClipSource) -> None:
        rig = self._rig()
        kept = [entry for entry in rig.accepted if entry["clip"] != copy.name]
        if kept != rig.accepted:
            rig.store_accepted(kept)
        with changes.own_work():
            remove_copy(copy)
        rig.player.refresh()

    @contextmanager
    def _all_or_none(self) -> Iterator[None]:
        """If the block fails or is stopped, the clips that it has made are removed."""
        before = set(self._rig().player.clips)
        try:
            yield
        except BaseException:
            for clip in self._rig().player.clips.values():
                if clip.name not in before and not clip.is_range:
                    self._discard(clip)
            raise

    def _title(self) -> str:
        file = Path(self._name)
        return str(self._rig().setup.get("title") or (Path(file.parent.name) / file.name))


def pass_on_warnings(rig: LiveRig) -> None:
    for warning in rig.found["warnings"]:
        warnings.warn(warning, PoseLabWarning, stacklevel=4)
