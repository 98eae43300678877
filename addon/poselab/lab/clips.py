"""Making clips: recording, loading and retargeting them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy

from poselab import _core
from poselab.animation.catalogue import ClipSource
from poselab.errors import PoseLabError
from poselab.lab.grips import POSES
from poselab.lab.rigs import RigTools
from poselab.loading.assembly import assemble
from poselab.loading.baked_copy import bake
from poselab.loading.importers import add_file
from poselab.loading.motion_files import load_clip
from poselab.loading.visiting import visiting
from poselab.scene.clip_baking import bake_clip
from poselab.scene.recording import Recording
from poselab.support import work
from poselab.support.files import PathLike, find_file
from poselab.support.plain import Point, Reply, number, to_json, unknown

_Made = tuple[_core.Clip, list[int], Any]
_AS_IT_IS: Reply = {"side": "both", "frame": "gun", "blend_s": 0.25, "mend": True}


class ClipTools(RigTools):
    def record_clip(
        self, action: str, clip: str | None = None, seconds: float = 0, fps: float = 30, ease: bool = True
    ) -> Reply:
        """`"start"` a recording, take the present pose as a `"key"`, or `"stop"` and make the clip."""
        rig, recording = self._rig(), self._recording
        if action == "start":
            if not 0 < number(fps, "fps") <= 1000:
                raise PoseLabError(f"'fps' is {fps:g}; it must be above 0 and at most 1000.")
            self._recording = Recording(clip, float(fps))
            return {"recording": clip or "recorded", "fps": float(fps)}
        if action not in ("key", "stop"):
            raise unknown("record_clip action", action, ["start", "key", "stop"])
        if recording is None:
            raise PoseLabError('Nothing is being recorded. Call record_clip("start", NAME) first.')
        if action == "key":
            recording.add_key(rig, number(seconds, "seconds"))
            return {"keys": sorted(recording.keys)}
        made = recording.finish(rig, clip or recording.name or "recorded", bool(ease))
        self._recording = None
        return _about(made)

    def load_clip(
        self, clip: str, path: PathLike, bone_map: Mapping[str, str] | None = None, take: str | None = None
    ) -> Reply:
        """Make a clip of a .pose.json, BVH, FBX, glTF or .blend file. `take` picks one of a file's clips."""
        rig = self._rig()
        if bone_map is not None and not (
            isinstance(bone_map, Mapping)
            and all(isinstance(n, str) for pair in bone_map.items() for n in pair)
        ):
            raise PoseLabError("'bone_map' must map names of the file's bones to the rig's bones or roles.")
        file = self._clip_file(path)
        self._inputs.add(file)
        made, fit = load_clip(rig, clip, file, bone_map or {}, self._idle_file, take)
        return _about(made) | {"source": made.source} | fit

    @work.tool
    async def retarget_clip(
        self,
        clip: str,
        side: str = "both",
        mark: Point | None = None,
        out: str | None = None,
        frame: str = "gun",
        keep_from_s: float | None = None,
        keep_to_s: float | None = None,
        hold: str = "idle",
        gun_move: Mapping[str, Any] | None = None,
        pole: Point | None = None,
        source: PathLike | None = None,
        part_map: Mapping[str, str] | None = None,
        blend_s: float = 0.25,
        mend: bool = True,
        additive: bool = False,
    ) -> Reply:
        """A new clip in which a hand has the idle hold, the current or a saved one, except while it is away.

        With `source`, a listed rig or a file, `clip` is one of that rig's and is carried over to this one.
        """
        rig = self._rig()
        where = {"side": side, "mark": mark, "frame": frame, "gun_move": gun_move, "pole": pole}
        when = {"keep_from_s": keep_from_s, "keep_to_s": keep_to_s, "blend_s": blend_s}
        if source is None:
            base = rig.clip_source(clip)
            other, read = None, {base.name: (await rig.read(base, between_frames=False)).clip}
        else:
            base, (other, read) = None, self._foreign_clips(source, [clip])
        asked = where | when | {"part_map": part_map or {}, "mend": mend}
        (made,) = await self._retargeted(other, list(read.values()), hold, asked)
        name = self._name_for_copy(base.name, "retarget") if base else f"{next(iter(read))}_retarget"
        return await self._bake_retargeted(made, name if out is None else out, base, additive)

    @work.tool
    async def shift_hand(
        self,
        clip: str,
        side: str,
        deltas: Sequence[Sequence[Any]],
        out: str | None = None,
        mend: bool = True,
        additive: bool = False,
    ) -> Reply:
        """A new clip with one hand moved by `[[seconds, [x, y, z]], ...]`, in the gun frame."""
        return await self._rework(
            "shift_hand", clip, out, "shifted", additive, side=side, deltas=deltas, mend=mend
        )

    def bake_rig(self) -> Reply:
        """Go on with a copy of the rig that has plain bones, in a new scene. Replies as `describe`."""
        rig = self._rig()
        self._use(bake(rig), self._name, {})
        self._idle_file = self._loaded = None
        return self.describe() | {"scene": bpy.context.scene.name}

    def _clip_file(self, path: PathLike) -> Path:
        """A relative path starts at rigs.json, or if nothing is there, at the working folder."""
        if not isinstance(path, str | Path):
            raise PoseLabError(f"'path' must be a file's name, not {path!r}.")
        try:
            return find_file(path, self._rigs.path and self._rigs.path.parent)
        except PoseLabError:
            if self._rigs.path and Path(path).exists():
                return find_file(path)
            raise

    def _foreign_clips(
        self, source: PathLike, clips: Sequence[str] | None
    ) -> tuple[_core.Rig, dict[str, _core.Clip]]:
        """With no names, all that it plays."""
        entry = self._entry(source)
        with visiting(self._rig()):
            rig = assemble(entry, add_file).rig
            found = list(map(rig.clip_source, rig.player.played if clips is None else clips))
            if not found:
                raise PoseLabError(
                    f"{source} has no clips." if clips is None else "The list of clips is empty."
                )
            return rig.core, {each.name: rig.reading(each).clip for each in found}

    async def _retargeted(
        self, other: _core.Rig | None, clips: Sequence[_core.Clip], hold: str, asked: Reply
    ) -> list[_Made]:
        rig, asked = self._rig(), _AS_IT_IS | asked
        grips = rig.setup.get("grips", {})
        if hold not in (*POSES, *grips):
            raise unknown("hold", hold, [*POSES, *grips])
        held = rig.pose() if hold == "current" else None
        if hold not in POSES:
            side = None if asked["side"] == "both" else asked["side"]
            taken = to_json({"grip": grips[hold], "side": side, "refit": False})
            held, _, reply = rig.core.repose(rig.core.idle, "use_grip", taken).result()
            asked |= {} if other else {"side": reply["side"]}
        await work.stage("Fitting")
        return await work.compute(_core.retarget(rig.core, other, clips, held, to_json(asked)))

    async def _bake_retargeted(
        self, made: _Made, name: str, base: ClipSource | None = None, additive: bool = False
    ) -> Reply:
        clip, placed, reply = made
        if base:
            return _about(await self._bake_copy(clip, placed, name, base, additive, "retargeted")) | dict(
                reply
            )
        return _about(await bake_clip(self._rig(), clip, placed, name, None, additive, "retargeted")) | dict(
            reply
        )


def _about(clip: ClipSource) -> Reply:
    return {
        "clip": clip.name,
        "frames": clip.frames,
        "fps": round(clip.fps, 4),
        "seconds": round(clip.seconds, 3),
    }
