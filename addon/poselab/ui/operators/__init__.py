"""The sidebar's buttons. Each calls the Lab, and is one undo step."""

from poselab.ui.classes import defined_in
from poselab.ui.operators import (
    checks,
    clips,
    corrections,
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
    findings,
    mending,
    clips,
    fitting,
    output,
    keypoints,
)
