"""How long it takes to write 600 frames of the sample to a new action, and to verify them.

python benchmarks/clip_writing.py
"""

import statistics
import time
from collections.abc import Callable

import poselab
from poselab.cli.chatter import without_chatter

ROUNDS = 5


def main(say: Callable[[str], None]) -> None:
    lab = poselab.Lab()
    lab.load_rig("sample")
    lab.record_clip("start", "long")
    for key in range(21):
        lab.pose_clip("reload", key % 7 * 0.4)
        lab.record_clip("key", seconds=key * 599 / 600)
    frames = lab.record_clip("stop")["frames"]
    lab.scan_clip("long", [{"type": "pop"}])
    for additive in (False, True):
        walls, cpus = [], []
        for _ in range(ROUNDS):
            wall, cpu = time.perf_counter(), time.process_time()
            lab.shift_hand("long", "l", [[0, [0, -1, 0]], [20, [1, -2, 1]]], mend=False, additive=additive)
            walls.append(time.perf_counter() - wall)
            cpus.append(time.process_time() - cpu)
        kind = "layer" if additive else "action"
        wall, cpu = statistics.median(walls), statistics.median(cpus)
        say(f"{frames} frames as a new {kind}: {wall:.2f} s, {cpu:.2f} s of CPU")


if __name__ == "__main__":
    with without_chatter() as console:
        main(console.say)
