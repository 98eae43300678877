"""Aiming down the sights, and the limits of the view."""

from typing import TYPE_CHECKING, Any

from poselab.batch.report import text_of_view_limits
from poselab.support import work
from poselab.support.plain import Reply
from poselab.ui import fields
from poselab.ui.operators.base import LongOperator, RigOperator, warn
from poselab.ui.panel_state import PanelState

_MISS_CM = 0.1


def _distance() -> Any:
    return fields.cm("Distance", "From the eye to the rear sight; 0 keeps it as it is", min=0, soft_max=60)


def _lack_of_sights(panel_state: PanelState) -> str:
    return (
        ""
        if {"rear_sight", "front_sight"} <= panel_state.rig["points"].keys()
        else "The weapon has no sights"
    )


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
    def lack(cls, panel_state: PanelState) -> str:
        return _lack_of_sights(panel_state)

    def run(self, context: Any, panel_state: PanelState) -> str:
        with panel_state.lab.auto_keying():
            _warn_of(panel_state.lab.align_sights(distance_cm=self.distance or None))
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
    def lack(cls, panel_state: PanelState) -> str:
        return _lack_of_sights(panel_state)

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        aimed = await work.call(
            panel_state.lab.align_sights, self.clip_of(panel_state), self.distance or None
        )
        _warn_of(aimed)
        panel_state.play(aimed["clip"], keep_frame=True)
        return f"Made {aimed['clip']}"


class POSELAB_OT_view_limits(LongOperator):
    """Find the widest view in which no clip shows a sleeve's end or is cut by the near plane"""

    bl_idname = "poselab.view_limits"
    bl_label = "View Limits"
    busy_label = "Widening"

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        return " ".join(text_of_view_limits(await work.call(panel_state.lab.view_limits)))
