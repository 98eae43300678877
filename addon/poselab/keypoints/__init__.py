"""Driving a rig from a pose estimator's 2D joints: read, clean, map, retarget and compare."""

from poselab.keypoints.comparing import compare
from poselab.keypoints.example import write_example
from poselab.keypoints.maps import propose_map
from poselab.keypoints.puppets import load_rig
from poselab.keypoints.refusals import RefusedError
from poselab.keypoints.retargeting import retarget
from poselab.keypoints.sequences import JOINTS, Sequence, clean, from_array, read

__all__ = [
    "JOINTS",
    "RefusedError",
    "Sequence",
    "clean",
    "compare",
    "from_array",
    "load_rig",
    "propose_map",
    "read",
    "retarget",
    "write_example",
]
