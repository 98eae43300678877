"""Work for a batch that goes wrong in the ways that Blender can."""

import os
import signal
import time


def work(rig, _):
    if rig == "crashes":
        os.kill(os.getpid(), signal.SIGKILL)
    if rig == "hangs":
        time.sleep(600)
    print("chatter", end="")
    return {"rig": rig, "share": 1 / len(rig)}
