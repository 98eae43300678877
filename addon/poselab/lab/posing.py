"""Posing the arms and the weapon."""

from collections.abc import Mapping, Sequence
from typing import Any

from poselab.lab.base import LabBase
from poselab.support import work
from poselab.support.plain import Names, Point, Reply, number, unknown


class PosingTools(LabBase):
    def pose_idle(self, clip: str | None = None) -> Reply:
        """Put the scene in the idle pose: the rig's own, or that of a clip's stance."""
        rig = self._rig()
        rig.show_idle(0 if clip is None else rig.core.stance_of(rig.clip_source(clip).name))
        return {"pose": "idle"}

    def pose_clip(self, clip: str, seconds: float) -> Reply:
        """Put the scene at a time in a clip. The clip's actions become the active ones."""
        rig, asked = self._rig(), number(seconds, "seconds")
        source = rig.clip_source(clip)
        seconds = min(max(asked, 0.0), source.seconds)
        rig.player.show(source, seconds)
        reply = {"clip": source.name, "seconds": round(seconds, 3), "length": round(source.seconds, 3)}
        if abs(seconds - asked) > 0.0005:
            reply["note"] = f"{asked:g} s is outside the clip, so its nearer end is shown."
        return reply

    @work.tool
    async def move_gun(
        self,
        roll: float = 0,
        swing: float = 0,
        pitch: float = 0,
        right: float = 0,
        forward: float = 0,
        up: float = 0,
        pivot: Point = "stock",
        keep_hands: Names = ("l", "r"),
    ) -> Reply:
        """Turn and shift the weapon from where it is, with the kept hands on it."""
        by = {"roll": roll, "swing": swing, "pitch": pitch, "right": right, "forward": forward, "up": up}
        return await self._repose("move_gun", by=by, pivot=pivot, keep_hands=keep_hands)

    @work.tool
    async def move_part(self, part: str, cm: float) -> Reply:
        """Put a part this far back along the barrel from its place at idle."""
        return await self._repose("move_part", part=part, cm=cm)

    @work.tool
    async def reach(self, side: str, target: Point, frame: str = "gun", pole: Point | None = None) -> Reply:
        """Bring a wrist to a point. The hand keeps its turn, and the weapon stays."""
        return await self._repose("reach", side=side, target=target, frame=frame, pole=pole)

    @work.tool
    async def turn_bone(self, bone: str, axis: Sequence[float], degrees: float, frame: str = "gun") -> Reply:
        """Turn a bone about its head, by the right-hand rule."""
        return await self._repose("turn_bone", bone=bone, axis=axis, degrees=degrees, frame=frame)

    def snapshot(self, action: str, name: str) -> Reply:
        """`"save"` the present pose under a name, or `"load"` it again."""
        rig = self._rig()
        if action == "save":
            self._snapshots[str(name)] = rig.snapshot()
            return {"saved": name}
        if action != "load":
            raise unknown("snapshot action", action, ["save", "load"])
        if str(name) not in self._snapshots:
            raise unknown("snapshot", name, list(self._snapshots))
        self._snapshots[str(name)]()
        return {"loaded": name}

    @work.tool
    async def solve(
        self,
        dofs: Mapping[str, Sequence[float]],
        goals: Sequence[Mapping[str, Any]],
        keep_hands: Names = ("l", "r"),
        pivot: Point = "stock",
        samples: int = 120,
        maximize: int | str | None = None,
    ) -> Reply:
        """Search ranges of `move_gun`'s numbers for a move that meets the goals, and take the best."""
        return await self._repose(
            "solve",
            dofs=dofs,
            goals=goals,
            keep_hands=keep_hands,
            pivot=pivot,
            samples=samples,
            maximize=maximize,
        )
