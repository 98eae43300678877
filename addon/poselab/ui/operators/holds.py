"""Putting hands on the weapon."""

from typing import TYPE_CHECKING, Any

from bpy.props import IntProperty

from poselab.errors import PoseLabError
from poselab.support import work
from poselab.support.plain import Reply
from poselab.ui import fields
from poselab.ui.operators.base import LongOperator, RigOperator, warn
from poselab.ui.operators.picking import PickOperator
from poselab.ui.panel_state import PanelState


def _press() -> Any:
    return fields.cm("Press", "How far the palm may sink in, as flesh would give", default=0.2, min=0, max=1)


def _tell(side: str, reply: Reply) -> str:
    if reply.get("bad"):
        warn(f"{fields.SIDES[side]} hand: {'; '.join(reply['bad'])}")
    return f"The {fields.SIDES[side].lower()} hand holds the weapon" if reply.get("holding") else ""


class POSELAB_OT_place_hold(PickOperator):
    """Click on the weapon to have the hand take hold there. Wrist, fingers and elbow are placed together"""

    bl_idname = "poselab.place_hold"
    bl_label = "Place Hold"
    prompt = "Click where the hand is to hold the weapon"
    busy_label = "Fitting"

    if not TYPE_CHECKING:
        side: fields.side()
        style: fields.hold_style()
        mark: fields.gun_vector("Place")
        press: _press()

    def take(self, hit: Reply) -> None:
        self.mark = hit["point"]

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        with panel_state.lab.auto_keying():
            return _tell(
                self.side,
                await work.call(panel_state.lab.fit_hold, self.side, list(self.mark), self.style, self.press),
            )


class POSELAB_OT_refit_hold(LongOperator):
    """Take the hand out of the weapon where it is, and keep its grip"""

    bl_idname = "poselab.refit_hold"
    bl_label = "Refit Hold"
    busy_label = "Fitting"
    needs_weapon = True

    if not TYPE_CHECKING:
        side: fields.side()
        press: _press()

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        with panel_state.lab.auto_keying():
            return _tell(self.side, await work.call(panel_state.lab.fit_hold, self.side, press_cm=self.press))


class POSELAB_OT_wrap_fingers(LongOperator):
    """Close each digit onto the weapon or the other hand. The wrist stays"""

    bl_idname = "poselab.wrap_fingers"
    bl_label = "Wrap Fingers"
    busy_label = "Wrapping"

    if not TYPE_CHECKING:
        side: fields.side()

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        with panel_state.lab.auto_keying():
            return _tell(self.side, await work.call(panel_state.lab.wrap_fingers, self.side))


class POSELAB_OT_search_hold(PickOperator):
    """Click on the weapon to try the hand's present shape at places, rolls and elbows round there"""

    bl_idname = "poselab.search_hold"
    bl_label = "Search Holds"
    prompt = "Click the middle of the stretch to search"
    busy_label = "Searching"

    if not TYPE_CHECKING:
        side: fields.side()
        mark: fields.gun_vector("Place")
        along: fields.cm(
            "Along", "How far to search each way along the barrel", default=8, min=0, soft_max=30
        )
        steps: IntProperty(name="Places", description="How many places to try", default=9, min=1, soft_max=30)

    def take(self, hit: Reply) -> None:
        self.mark = hit["point"]

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        asked = {
            "side": self.side,
            "mark": list(self.mark),
            "body": "skin" if panel_state.rig["arms_meshes"] else "capsules",
        }
        with panel_state.lab.auto_keying():
            reply = await work.call(
                panel_state.lab.solve_grip, **asked, along=[-self.along, self.along], steps=self.steps
            )
        panel_state.replies["solve_grip"] = reply | {"asked": asked}
        if not reply["found"]:
            warn("No hold passes. The table says what stops each")
        return f"{reply['passed']} of {reply['tried']} holds pass"


class POSELAB_OT_use_hold(RigOperator):
    """Put the hand in this hold"""

    bl_idname = "poselab.use_hold"
    bl_label = "Use Hold"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        row: IntProperty(description="The row of the search's table", min=0, options={"HIDDEN"})

    def run(self, context: Any, panel_state: PanelState) -> str:
        search = panel_state.replies.get("solve_grip", {})
        row = next(iter(search.get("rows", [])[self.row :]), None)
        if not (row and row["ok"]):
            raise PoseLabError("That is no hold that passed. Search holds, and choose one that did.")
        with panel_state.lab.auto_keying():
            panel_state.lab.snapshot("load", "solve_grip_start")
            panel_state.lab.solve_grip(
                **search["asked"],
                along=[row["along_cm"]] * 2,
                steps=1,
                poles=[row["pole"]],
                rolls=[row["roll_deg"]],
            )
        return ""
