"""The Pose Lab tab in the 3D view's sidebar, from top to bottom as the work goes."""

from poselab.ui.panels import clip, keypoints, output, pose, rig, setup

CLASSES = tuple(kind for module in (rig, setup, pose, clip, output, keypoints) for kind in module.CLASSES)
