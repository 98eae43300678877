"""How long it takes to write 600 frames of the sample to a new action, and to verify them.

python benchmarks/clip_writing.py
"""

from collections.abc import Callable
from functools import partial

from timing import median_time

import poselab
from poselab.support.chatter import without_chatter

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
        deltas = [[0, [0, -1, 0]], [20, [1, -2, 1]]]
        shift = partial(lab.shift_hand, "long", "l", deltas, mend=False, additive=additive)
        wall, cpu = median_time(shift, ROUNDS)
        kind = "layer" if additive else "action"
        say(f"{frames} frames as a new {kind}: {wall:.2f} s, {cpu:.2f} s of CPU")


if __name__ == "__main__":
    with without_chatter() as console:
        main(console.say)
