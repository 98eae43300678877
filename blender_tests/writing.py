"""A script that writes every kind of file again, in a process whose files cannot grow past a few bytes.

python writing.py FOLDER full|killed [WRITER...] prints each writer's error as JSON.
"""

import json
import os
import resource
import signal
import sys
from pathlib import Path

import poselab
from poselab import cli, keypoints

STORED = Path(__file__).with_name("stored")
ROOM = 200


def writers(folder):
    lab = poselab.Lab(out_dir=folder)

    def check(option, name):
        rigs = str(STORED / "rigs-1.json")
        if cli.main(["check", "boxes", "--rigs", rigs, "--clip", "bend", option, str(folder / name)]) == 2:
            raise poselab.PoseLabError("exit 2")

    lab.load_rig(STORED / "setup-1.blend")
    return {
        "rig.blend": lambda: lab.save_rig(folder / "rig.blend"),
        "rig.fbx": lambda: lab.save_rig(folder / "rig.fbx", "idle"),
        "rig.glb": lambda: lab.save_rig(folder / "rig.glb", "idle"),
        "clips/idle.pose.json": lambda: lab.save_clip("idle"),
        "rigs.json": lambda: lab.export_setup(folder / "rigs.json"),
        "sheet.png": lambda: lab.render("eye", folder / "sheet.png"),
        "points.json": lambda: keypoints.read(STORED / "keypoints/sequence-1.json").save(
            folder / "points.json"
        ),
        "report.json": lambda: check("--json", "report.json"),
        "report.xml": lambda: check("--junit", "report.xml"),
        "baseline.json": lambda: check("--write-baseline", "baseline.json"),
    }


if __name__ == "__main__":
    _, where, fate, *names = sys.argv
    every, errors = writers(Path(where)), {}
    # The system ends the process in the very write that passes the limit, unless the signal is ignored.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fate == "killed" else signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, ROOM))
    for name in names or every:
        try:
            every[name]()
        except Exception as error:
            errors[name] = f"{type(error).__name__}: {error}"
    print(f"\n{json.dumps(errors)}", flush=True)
    os._exit(0)
