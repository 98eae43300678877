"""The Lab: every tool, for scripts, the command line and the sidebar alike. Each module holds one group."""

from poselab.lab.exporting import ExportingTools
from poselab.lab.fitting import FittingTools
from poselab.lab.grips import GripTools
from poselab.lab.holds import HoldTools
from poselab.lab.mending import MendingTools
from poselab.lab.posing import PosingTools
from poselab.lab.viewing import ViewingTools


class Lab(
    ViewingTools,
    PosingTools,
    HoldTools,
    ExportingTools,
    GripTools,
    MendingTools,
    FittingTools,
):
    """Works on one rig in Blender. Lengths are cm and angles degrees; replies are plain JSON-ready data."""
