"""The sidebar's buttons. Each calls the Lab, and is one undo step."""

from poselab.ui.classes import defined_in
from poselab.ui.operators import (
    checks,
    clips,
    corrections,
    dragging,
    findings,
    fitting,
    framing,
    holds,
    keypoints,
    limits,
    mending,
    output,
    points,
    posing,
    reviewing,
    rigs,
)

CLASSES = defined_in(
    rigs,
    corrections,
    points,
    limits,
    posing,
    framing,
    holds,
    checks,
    dragging,
    findings,
    reviewing,
    mending,
    clips,
    fitting,
    output,
    keypoints,
)
