"""The Pose Lab tab in the 3D view's sidebar."""

import textwrap
from typing import Any

import bpy

from poselab.ui.operators import POSELAB_OT_check_clip


class POSELAB_UL_findings(bpy.types.UIList):
    def draw_item(
        self,
        context: Any,
        layout: Any,
        data: Any,
        item: Any,
        icon: int,
        active_data: Any,
        active_property: str,
    ) -> None:
        row = layout.split(factor=0.72)
        row.label(text=item.name, icon="HIDE_OFF" if item.on_screen else "HIDE_ON", translate=False)
        frames = row.row()
        frames.alignment = "RIGHT"
        frames.label(text=item.frames.split()[-1])


class POSELAB_PT_check(bpy.types.Panel):
    bl_label = "Check"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Pose Lab"

    def draw(self, context: Any) -> None:
        layout, results = self.layout, context.window_manager.poselab
        button = layout.row()
        button.scale_y = 1.4
        button.operator(POSELAB_OT_check_clip.bl_idname, icon="VIEWZOOM")
        if not results.summary:
            return
        heading = layout.column(align=True)
        heading.label(text=results.clip, icon="ACTION", translate=False)
        heading.label(text=results.summary, icon="ERROR" if results.findings else "CHECKMARK")
        if results.findings:
            layout.template_list("POSELAB_UL_findings", "", results, "findings", results, "active", rows=8)
        if 0 <= results.active < len(results.findings):
            finding = results.findings[results.active]
            _paragraph(layout.box(), context, f"{finding.frames.capitalize()}: {finding.message}")
        if results.skipped:
            _paragraph(layout, context, results.skipped)


def _paragraph(layout: Any, context: Any, text: str) -> None:
    """A label does not wrap, so the text is broken to the sidebar's width."""
    letters = (context.region.width / context.preferences.system.ui_scale - 70) / 6.0
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int(letters), 12)):
        column.label(text=line, translate=False)


CLASSES = (POSELAB_UL_findings, POSELAB_PT_check)
