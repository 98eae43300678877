"""Handles in the 3D view, to drag the weapon and each hand."""

from typing import Any

import bpy
from mathutils import Matrix

from poselab.sheets import theme
from poselab.ui import overlay, session

_COLOURS = {"gun": theme.MARK, "l": theme.SEEN, "r": theme.SEEN}


class POSELAB_GGT_handles(bpy.types.GizmoGroup):
    bl_label = "Pose Lab Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.window_manager.poselab.show_gizmos and overlay.present(context))

    def setup(self, _context: Any) -> None:
        for subject, colour in _COLOURS.items():
            handle = self.gizmos.new("GIZMO_GT_move_3d")
            handle.draw_options, handle.scale_basis, handle.line_width = {"FILL_SELECT", "ALIGN_VIEW"}, 0.2, 3
            handle.color, handle.alpha = colour, 0.9
            handle.color_highlight, handle.alpha_highlight = theme.TEXT, 1
            handle.target_set_operator("poselab.drag").subject = subject

    def draw_prepare(self, context: Any) -> None:
        glance, panel_state = overlay.present(context), session.ready(context)
        for subject, handle in zip(_COLOURS, self.gizmos, strict=True):
            point = panel_state and panel_state.handle_of(subject)
            handle.hide = not (glance and point)
            if glance and point:
                handle.matrix_basis = Matrix.Translation(glance.in_world(point))
