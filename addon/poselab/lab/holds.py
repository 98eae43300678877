"""Putting hands on a weapon."""

from collections.abc import Mapping, Sequence

from poselab.lab.base import LabBase
from poselab.loading import weapons
from poselab.support import work
from poselab.support.files import PathLike, find_file
from poselab.support.plain import Names, Point, Reply

STYLES = {
    "auto": "Choose from the shape of the weapon at that place",
    "grip": "All fingers round a handle",
    "trigger": "Round the grip, with the index finger on the trigger",
    "support": "Cupping a handguard or the other hand",
    "pinch": "Between thumb and fingertips",
    "rest": "Lying open on the surface",
    "foregrip": "Round a vertical foregrip, or under an angled one",
    "fist": "Round the handle of a blade or a tool",
}


class HoldTools(LabBase):
    @work.tool
    async def fit_hold(
        self, side: str, mark: Point | None = None, style: str = "auto", press_cm: float = 0.2
    ) -> Reply:
        """Place hand, digits and elbow at a mark on the weapon. With no mark, refit the present hold."""
        return await self._repose("fit_hold", side=side, mark=mark, style=style, press_cm=press_cm)

    @work.tool
    async def wrap_fingers(self, side: str) -> Reply:
        """Close each digit onto the weapon, or onto the other hand. The wrist stays."""
        return await self._repose("wrap_fingers", side=side)

    @work.tool
    async def solve_grip(
        self,
        side: str,
        mark: Point,
        along: Sequence[float] = (-8, 8),
        steps: int = 9,
        poles: Sequence[Point] | None = None,
        view_budget: Mapping[str, float] | None = None,
        clearance_max_cm: float = 0.2,
        ignore: Names = (),
        frame: str = "gun",
        rolls: Sequence[float] = (0, -30, 30, -60, 60),
        body: str = "capsules",
    ) -> Reply:
        """Try the hand, with its fingers as they are, at places along the barrel, and take the best."""
        start = self._rig().snapshot()
        reply = await self._repose(
            "solve_grip",
            side=side,
            mark=mark,
            along=along,
            steps=steps,
            poles=poles,
            view_budget=view_budget,
            clearance_max_cm=clearance_max_cm,
            ignore=ignore,
            frame=frame,
            rolls=rolls,
            body=body,
        )
        self._snapshots["solve_grip_start"] = start
        self._snapshots.pop("solve_grip_best", None)
        if reply["found"]:
            self._snapshots["solve_grip_best"] = self._rig().snapshot()
        return reply

    def give_weapon(
        self,
        path: PathLike,
        length_cm: float | None = None,
        side: str = "r",
        barrel: str | Sequence[float] | None = None,
        up: str | Sequence[float] | None = None,
    ) -> Reply:
        """Bring a weapon from another file, and stand it before the eye. `side` is the firing hand."""
        file, rig = find_file(path), self._rig()
        self._inputs.add(file)
        put_back = rig.snapshot()
        rig.show_idle()
        try:
            armed, reply = weapons.give(
                rig, file, {"length_cm": length_cm, "side": side, "barrel": barrel, "up": up}
            )
        except BaseException:
            put_back()
            raise
        self._use(armed, self._name, self._adopted_groups)
        return reply
