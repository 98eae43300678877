"""The sidebar's buttons. Each calls the Lab, and is one undo step."""

from poselab.ui.operators import (
    checks,
    clips,
    corrections,
    findings,
    holds,
    keypoints,
    limits,
    mending,
    output,
    points,
    posing,
    rigs,
)

_MODULES = (
    rigs,
    corrections,
    points,
    limits,
    posing,
    holds,
    checks,
    findings,
    mending,
    clips,
    output,
    keypoints,
)
CLASSES = tuple(kind for module in _MODULES for kind in module.CLASSES)
