"""Pose Lab: a spell checker for first-person animation."""

from poselab._core import VERSION
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.support.chatter import output_as_errors

# Blender as a module starts here, and names its colour settings if OCIO is set. That is no command's output.
with output_as_errors():
    from poselab.lab import Lab

__all__ = ["Lab", "PoseLabError", "PoseLabWarning", "register", "unregister"]
__version__ = VERSION


def register(add_on: str | None = None) -> None:
    """Add the sidebar to Blender. `add_on` is the module under whose name the preferences are kept."""
    from poselab import ui

    ui.register(add_on)


def unregister() -> None:
    """Remove all that Pose Lab has added to Blender."""
    from poselab import ui

    ui.unregister()
