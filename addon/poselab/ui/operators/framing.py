"""Aiming down the sights, and the limits of the view."""

from typing import TYPE_CHECKING, Any

from poselab import work
from poselab.plain import Reply
from poselab.report import text_of_view_limits
from poselab.ui import fields
from poselab.ui.bench import Bench
from poselab.ui.operators.base import LongOperator, RigOperator, warn

_MISS_CM = 0.1


def _distance() -> Any:
    return fields.cm("Distance", "From the eye to the rear sight; 0 keeps it as it is", min=0, soft_max=60)


def _lack_of_sights(bench: Bench) -> str:
    return "" if {"rear_sight", "front_sight"} <= bench.rig["points"].keys() else "The weapon has no sights"


def _warn_of(aimed: Reply) -> None:
    for side, cm in aimed["hands_off_their_hold_cm"].items():
        if cm > _MISS_CM:
            warn(f"The {fields.SIDES[side].lower()} arm is {cm:.1f} cm too short. Lower the Distance")
    if aimed["through_near_plane_cm"]:
        warn("The near plane cuts something in view. Raise the Distance")


class POSELAB_OT_align_sights(RigOperator):
    """Bring both sights onto the eye's axis, with the hands on the weapon"""

    bl_idname = "poselab.align_sights"
    bl_label = "Align Sights"

    if not TYPE_CHECKING:
        distance: _distance()

    @classmethod
    def lack(cls, bench: Bench) -> str:
        return _lack_of_sights(bench)

    def run(self, context: Any, bench: Bench) -> str:
        with bench.lab.auto_keying():
            _warn_of(bench.lab.align_sights(distance_cm=self.distance or None))
        return ""


class POSELAB_OT_aimed_copy(LongOperator):
    """Make a copy of the clip that starts with both sights on the eye's axis. Recoil and sway are kept"""

    bl_idname = "poselab.aimed_copy"
    bl_label = "Aimed Copy"
    busy_label = "Aiming"
    needs_clip = True

    if not TYPE_CHECKING:
        clip: fields.given("The clip; the one that is playing if empty")
        distance: _distance()

    @classmethod
    def lack(cls, bench: Bench) -> str:
        return _lack_of_sights(bench)

    async def perform(self, context: Any, bench: Bench) -> str:
        aimed = await work.call(bench.lab.align_sights, self.clip_of(bench), self.distance or None)
        _warn_of(aimed)
        bench.play(aimed["clip"], keep_frame=True)
        return f"Made {aimed['clip']}"


class POSELAB_OT_view_limits(LongOperator):
    """Find the widest view in which no clip shows a sleeve's end or is cut by the near plane"""

    bl_idname = "poselab.view_limits"
    bl_label = "View Limits"
    busy_label = "Widening"

    async def perform(self, context: Any, bench: Bench) -> str:
        return " ".join(text_of_view_limits(await work.call(bench.lab.view_limits)))
