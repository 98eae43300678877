"""Chooses between Workbench and Cycles. With no OpenGL a Workbench render kills the process."""

import functools
import os
import subprocess
import sys

import bpy

from poselab.errors import PoseLabError
from poselab.sheets import egl_probe

WORKBENCH = "BLENDER_WORKBENCH"
CYCLES = "CYCLES"
_BY_NAME = {"workbench": WORKBENCH, "cycles": CYCLES}
_PROBE_TIMEOUT_S = 20


def choose_engine() -> str:
    asked = os.environ.get("POSELAB_RENDERER", "")
    if not asked:
        return WORKBENCH if _workbench_is_safe() else CYCLES
    if asked.lower() not in _BY_NAME:
        raise PoseLabError(f"POSELAB_RENDERER is {asked!r}. Set it to workbench or cycles, or unset it.")
    return _BY_NAME[asked.lower()]


@functools.cache
def _workbench_is_safe() -> bool:
    if not bpy.app.background:
        return True
    # Elsewhere only starting a second Blender would tell, and that takes longer than Cycles does.
    if sys.platform != "linux" or not sys.executable:
        return False
    command = [sys.executable, "-I", "-S", egl_probe.__file__]
    try:
        probe = subprocess.run(command, capture_output=True, timeout=_PROBE_TIMEOUT_S, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return probe.returncode == 0
