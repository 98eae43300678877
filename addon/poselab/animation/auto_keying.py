"""Keying what a tool has posed, as Blender's own tools do when Auto Keying is on."""

from collections.abc import Iterable
from typing import Any

import bpy


def key_changes(changed: Iterable[tuple[Any, str]]) -> None:
    """Takes bones or objects, each with a property that has changed."""
    tools, preferences = bpy.context.scene.tool_settings, bpy.context.preferences.edit
    if not tools.use_keyframe_insert_auto:
        return
    options = {
        "INSERTKEY_REPLACE": tools.auto_keying_mode == "REPLACE_KEYS",
        "INSERTKEY_AVAILABLE": preferences.use_keyframe_insert_available,
        "INSERTKEY_CYCLE_AWARE": tools.use_keyframe_cycle_aware,
    }
    for target, name in changed:
        group = "Object Transforms" if target == target.id_data else target.name
        target.keyframe_insert(
            name, group=group, keytype=tools.keyframe_type, options={key for key, on in options.items() if on}
        )
