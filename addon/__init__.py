"""The extension's entry point. Pose Lab itself is the bundled wheel, so scripts can `import poselab` too."""

import poselab


def register() -> None:
    poselab.register(__package__)


def unregister() -> None:
    poselab.unregister()
