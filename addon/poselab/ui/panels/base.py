"""What the panels share."""

from typing import Any

import bpy

from poselab.support.plain import Reply
from poselab.ui import session
from poselab.ui.check_types import TYPES, title_of
from poselab.ui.layout import button
from poselab.ui.panel_state import PanelState


class Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Pose Lab"


class RigPanel(Panel):
    """Is there once a rig is set up, and starts folded."""

    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return session.ready(context) is not None

    def draw(self, context: Any) -> None:
        if panel_state := session.ready(context):
            self.fill(self.layout, context.window_manager.poselab, panel_state)

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        raise NotImplementedError


def check_list(
    layout: Any, panel_state: PanelState, setting: str, verdicts: list[tuple[Reply, bool]]
) -> None:
    """The rig's own checks or goals, each with how it last came out."""
    column = layout.column(align=True)
    for index, check in enumerate(panel_state.listed(setting)):
        passed = next((passed for same, passed in verdicts if same == check), None)
        icon = {None: "DOT", True: "CHECKMARK", False: "ERROR"}[passed]
        row = column.row(align=True)
        if check["type"] in TYPES:
            button(row, "edit_check", title_of(check), icon, setting=setting, row=index, type=check["type"])
        else:
            row.label(text=title_of(check), icon=icon)
        button(row, "remove_check", "", "X", setting=setting, row=index)


def check_menu(layout: Any, setting: str) -> None:
    layout.operator_context = "INVOKE_DEFAULT"
    for key, kind in TYPES.items():
        if setting == "checks" or not kind.needs_clip:
            button(layout, "edit_check", kind.title, setting=setting, type=key)
