"""The sidebar, the overlay, and `blender --command poselab`."""

import atexit
from typing import Any

import bpy

from poselab import cli
from poselab.scene import changes
from poselab.ui import (
    bands,
    footage,
    gizmos,
    operators,
    overlay,
    panels,
    preferences,
    session,
    shortcuts,
    state,
)
from poselab.ui.classes import defined_in

_CLASSES = (*defined_in(state), *operators.CLASSES, *panels.CLASSES, *defined_in(shortcuts, gizmos))
_HOOKED = (session, overlay, bands, footage, shortcuts)
_commands: list[Any] = []


def register(add_on: str | None = None) -> None:
    if _commands:
        return
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.WindowManager.poselab = bpy.props.PointerProperty(type=state.POSELAB_state)
    bpy.types.Action.poselab_strength = state.strength()
    preferences.register(add_on)
    for module in _HOOKED:
        module.hook()
    _commands.append(bpy.utils.register_cli_command("poselab", cli.main))
    # Blender as a module never shuts down while a class is left registered. The program has an executable,
    # and unregisters its add-ons itself.
    if not bpy.app.binary_path:
        atexit.register(unregister)


def unregister() -> None:
    changes.stop_watching()
    atexit.unregister(unregister)
    if not _commands:
        return
    bpy.utils.unregister_cli_command(_commands.pop())
    for module in _HOOKED:
        module.unhook()
    preferences.unregister()
    del bpy.types.WindowManager.poselab, bpy.types.Action.poselab_strength
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
