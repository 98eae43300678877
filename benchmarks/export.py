"""How long a clip takes to write and read back, and how far it drifts.

python benchmarks/export.py [RIG [CLIP]]
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from functools import partial

from timing import timed

import poselab
from poselab.support.chatter import without_chatter

ROUNDS = 3


def main(rig: str, clip: str, folder: str, say: Callable[[str], None]) -> None:
    lab = poselab.Lab(out_dir=folder)
    lab.load_rig(rig)
    say(f"{'':12}{'frames':>8}{'seconds':>10}{'worst cm':>12}{'worst deg':>12}")
    for form in ("pose.json", "fbx", "glb"):
        save = partial(lab.save_clip, clip, form)
        reply, wall = save(), statistics.median(timed(save)[0] for _ in range(ROUNDS))
        cm, degrees = (
            max(value for key, value in reply["verified"].items() if key.endswith(unit))
            for unit in ("_cm", "_deg")
        )
        say(f"{form:12}{reply['frames']:8}{wall:10.2f}{cm:12.6f}{degrees:12.6f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig", nargs="?", default="sample")
    parser.add_argument("clip", nargs="?", default="reload")
    arguments = parser.parse_args()
    with without_chatter() as console, tempfile.TemporaryDirectory() as scratch:
        main(arguments.rig, arguments.clip, scratch, console.say)
