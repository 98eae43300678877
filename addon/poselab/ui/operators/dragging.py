"""Dragging the weapon or a hand by its handle."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.props import EnumProperty, FloatVectorProperty
from bpy_extras.view3d_utils import region_2d_to_location_3d
from mathutils import Vector

from poselab.errors import PoseLabError
from poselab.ui import fields, session
from poselab.ui.operators.base import RigOperator, Status
from poselab.ui.panel_state import PanelState

_FINE = 0.1


class POSELAB_OT_drag(RigOperator):
    """Drag the weapon with the hands on it, or a hand with its fingers as they are. Shift goes slowly"""

    bl_idname = "poselab.drag"
    bl_label = "Drag"
    bl_options = {"REGISTER", "UNDO", "BLOCKING"}
    _put_back: Callable[[], None]

    if TYPE_CHECKING:
        offset: Any
    else:
        subject: EnumProperty(
            name="What",
            description="What is dragged",
            items=[("gun", "Weapon", ""), *((key, f"{word} Hand", "") for key, word in fields.SIDES.items())],
        )
        offset: FloatVectorProperty(
            name="Move", description="In the world", subtype="TRANSLATION", options={"SKIP_SAVE"}
        )
        settle: fields.flag("Settle Grip", "Fit a hand that held the weapon to its new place there", True)

    def offers(self, option: str) -> bool:
        return bool(option != "settle" or self.subject != "gun")

    def _start_of(self, panel_state: PanelState) -> Vector:
        if not (point := panel_state.handle_of(self.subject)):
            raise PoseLabError("The rig has no such weapon or hand.")
        return Vector(panel_state.lab.to_world(point)["position"])

    def _move(self, panel_state: PanelState) -> None:
        lab, start = panel_state.lab, self._start_of(panel_state)
        old, new = (lab.from_world(place, "view")["point"] for place in (start, start + Vector(self.offset)))
        if self.subject == "gun":
            right, forward, up = np.subtract(new, old).tolist()
            lab.move_gun(right=right, forward=forward, up=up, keep_hands=self._holding(panel_state))
        else:
            lab.reach(self.subject, new, "view")

    @staticmethod
    def _holding(panel_state: PanelState) -> list[str]:
        """The hands that are on the weapon."""
        grips = panel_state.lab.grip(body="skin" if panel_state.rig["arms_meshes"] else "capsules")
        return [
            side for side in panel_state.rig["sides"] if grips[side]["holding"] or grips[side]["touching"]
        ]

    def run(self, context: Any, panel_state: PanelState) -> str:
        may_settle = self.settle and panel_state.rig["weapon_meshes"] and panel_state.rig["arms_meshes"]
        may_settle = may_settle and self.subject in self._holding(panel_state)
        with panel_state.lab.auto_keying():
            self._move(panel_state)
            if may_settle and self.subject in self._holding(panel_state):
                panel_state.lab.fit_hold(self.subject)
        return ""

    def invoke(self, context: Any, event: Any) -> Status:
        def begin() -> Status:
            panel_state = session.panel_state_of(session.armature(context))
            self._put_back, self._start = panel_state.lab._rig().snapshot(), self._start_of(panel_state)
            self._mouse, self.offset = self._under_mouse(context, event), (0, 0, 0)
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}

        return self.guarded(context, begin)

    def _under_mouse(self, context: Any, event: Any) -> Vector:
        at = event.mouse_region_x, event.mouse_region_y
        return region_2d_to_location_3d(context.region, context.region_data, at, self._start)

    def modal(self, context: Any, event: Any) -> Status:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self._put_back()
            return {"CANCELLED"}
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._put_back()
            return self.execute(context) if any(self.offset) else {"CANCELLED"}
        return self.guarded(context, lambda: self._follow(context, event))

    def _follow(self, context: Any, event: Any) -> Status:
        if event.type == "MOUSEMOVE":
            mouse = self._under_mouse(context, event)
            self.offset, self._mouse = (
                self.offset + (mouse - self._mouse) * (_FINE if event.shift else 1),
                mouse,
            )
            self._put_back()
            self._move(session.panel_state_of(session.armature(context)))
        return {"RUNNING_MODAL"}
