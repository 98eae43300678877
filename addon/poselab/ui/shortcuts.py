"""The pie menu, and the keys of the 3D view."""

from typing import Any

import bpy

from poselab.ui import session
from poselab.ui.layout import button

_KEYS = (
    ("Q", "wm.call_menu_pie", {"name": "POSELAB_MT_pie"}),
    ("DOWN_ARROW", "poselab.next_error", {"backwards": False}),
    ("UP_ARROW", "poselab.next_error", {"backwards": True}),
)
"""Each with Shift and Alt."""
_added: list[tuple[Any, Any]] = []


class POSELAB_MT_pie(bpy.types.Menu):
    """Pose Lab's everyday tools"""

    bl_label = "Pose Lab"

    def draw(self, context: Any) -> None:
        pie, panel_state = self.layout.menu_pie(), session.ready(context)
        pie.operator_context = "INVOKE_DEFAULT"
        if panel_state is None:
            button(pie, "set_up", icon="OUTLINER_OB_ARMATURE")
            return
        button(pie, "next_error", "Previous Error", "TRIA_LEFT", backwards=True)
        button(pie, "next_error", "Next Error", "TRIA_RIGHT", backwards=False)
        button(pie, "mend", "Mend Clip", "MODIFIER", use_options=True)
        button(pie, "check_clip", icon="VIEWZOOM")
        button(pie, "look_through_eye", icon="VIEW_CAMERA")
        button(pie, "flip", icon="ARROW_LEFTRIGHT")
        pie.prop(context.window_manager.poselab, "show_gizmos", icon="GIZMO", toggle=True)
        button(pie, "render_movie", icon="FILE_MOVIE")


def hook() -> None:
    if config := bpy.context.window_manager.keyconfigs.addon:
        keymap = config.keymaps.new("3D View", space_type="VIEW_3D")
        for key, operator, options in _KEYS:
            item = keymap.keymap_items.new(operator, key, "PRESS", shift=True, alt=True)
            for name, value in options.items():
                setattr(item.properties, name, value)
            _added.append((keymap, item))


def unhook() -> None:
    while _added:
        keymap, item = _added.pop()
        keymap.keymap_items.remove(item)
