"""The Output panel: the player's view, sheets and files."""

from pathlib import Path
from typing import Any

import bpy

from poselab.ui import viewport
from poselab.ui.layout import button, hint, paragraph, task_button
from poselab.ui.operators.output import verdict
from poselab.ui.panel_state import PanelState
from poselab.ui.panels.base import RigPanel


class POSELAB_PT_output(RigPanel):
    bl_label = "Output"
    bl_options: set[str] = set()

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        is_looking = viewport.is_through_own_camera(bpy.context.space_data)
        button(layout, "look_through_eye", icon="VIEW_CAMERA", depress=is_looking)
        layout.operator_menu_enum(
            "poselab.contact_sheet", "subject", text="Contact Sheet", icon="RENDER_RESULT"
        )
        task_button(layout, "render_movie", "Render Movie...", "FILE_MOVIE")
        task_button(layout, "export", "Export...", "EXPORT")
        if reply := panel_state.replies.get("export"):
            box = layout.box()
            box.label(text=Path(reply["path"]).name, icon="CHECKMARK", translate=False)
            paragraph(box, verdict(reply))
            for note in reply["notes"]:
                hint(box, note)
