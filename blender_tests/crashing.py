"""Work for a batch that goes wrong in the ways that Blender can."""

import ctypes
import time


def work(rig, _):
    if rig == "crashes":
        ctypes.string_at(0)
    if rig == "hangs":
        time.sleep(600)
    print("chatter", end="")
    return {"rig": rig, "share": 1 / len(rig)}
