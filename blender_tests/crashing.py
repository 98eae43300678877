"""Work for a batch that goes wrong in the ways that Blender can."""

import ctypes
import os
import time
from pathlib import Path


def work(rig, options):
    if rig == "crashes":
        ctypes.string_at(0)
    if rig == "hangs":
        if "say_pid_in" in options:
            Path(options["say_pid_in"]).write_text(str(os.getpid()))
        time.sleep(600)
    print("chatter", end="")
    return {"rig": rig, "share": 1 / len(rig)}
