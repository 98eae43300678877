"""The sidebar, and `blender --command poselab`."""

import atexit
from typing import Any

import bpy

from poselab import cli
from poselab.scene import changes
from poselab.ui import operators, panel, results

_CLASSES = (*results.CLASSES, *operators.CLASSES, *panel.CLASSES)
_commands: list[Any] = []


def register() -> None:
    if _commands:
        return
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.WindowManager.poselab = bpy.props.PointerProperty(type=results.POSELAB_results)
    _commands.append(bpy.utils.register_cli_command("poselab", cli.main))
    # Blender as a module never shuts down while a class is left registered. The program has an executable,
    # and unregisters its add-ons itself.
    if not bpy.app.binary_path:
        atexit.register(unregister)


def unregister() -> None:
    changes.stop_watching()
    results.forget()
    atexit.unregister(unregister)
    if not _commands:
        return
    bpy.utils.unregister_cli_command(_commands.pop())
    del bpy.types.WindowManager.poselab
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
