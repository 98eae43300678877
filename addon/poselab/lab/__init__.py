"""The Lab: every tool, for scripts, the command line and the sidebar alike. Each module holds one group."""

from poselab.lab.clips import ClipTools
from poselab.lab.exporting import ExportingTools
from poselab.lab.holds import HoldTools
from poselab.lab.measuring import MeasuringTools
from poselab.lab.mending import MendingTools
from poselab.lab.posing import PosingTools
from poselab.lab.viewing import ViewingTools


class Lab(
    ViewingTools,
    ClipTools,
    PosingTools,
    HoldTools,
    ExportingTools,
    MeasuringTools,
    MendingTools,
):
    """Works on one rig in Blender. Lengths are cm and angles degrees; replies are plain JSON-ready data."""
