"""The Pose Lab tab in the 3D view's sidebar, from top to bottom as the work goes."""

from poselab.ui.classes import defined_in
from poselab.ui.panels import clip, clip_set, keypoints, output, pose, rig, setup

CLASSES = defined_in(rig, setup, clip_set, clip, pose, output, keypoints)
