"""Grips that are stored by name in the set-up."""

from poselab.errors import PoseLabError
from poselab.lab.measuring import MeasuringTools
from poselab.lab.setting_up import SettingUpTools
from poselab.support import work
from poselab.support.plain import Reply, unknown

POSES = ("idle", "current")
"""What `retarget_clip` takes for a hold beside a saved grip's name."""


class GripTools(MeasuringTools, SettingUpTools):
    def save_grip(self, name: str, side: str) -> Reply:
        """Store how a hand holds the weapon now. One of the same name is replaced."""
        if not isinstance(name, str) or not name.strip() or name in POSES:
            raise PoseLabError(f"A grip needs a name, and one other than {' or '.join(map(repr, POSES))}.")
        grip, stored = self._measure("save_grip", side=side), self._stored()
        self._set_up(stored | {"grips": stored.get("grips", {}) | {name: grip}})
        return {"grip": name, "side": grip["side"], "mark": grip["mark"]}

    @work.tool
    async def use_grip(self, name: str, side: str | None = None, refit: bool = False) -> Reply:
        """Pose a hand in a saved grip. The other side mirrors it, and `refit` settles it on this weapon."""
        grips = self._rig().setup.get("grips", {})
        if name not in grips:
            raise unknown("grip", name, grips)
        return await self._repose("use_grip", grip=grips[name], side=side, refit=refit)
