"""How long a mend of the sample takes, with writing and verifying the new action.

python benchmarks/mending.py
"""

from collections.abc import Callable
from typing import Any

from timing import duration, median_time

import poselab
from poselab.support.chatter import without_chatter

ROUNDS = 5
CHECKS: list[dict[str, Any]] = [
    {"type": "pop", "bones": ["gun", "hand_l", "hand_r"]},
    {"type": "hold", "side": "l"},
    {"type": "hold", "side": "r"},
    {"type": "clearance", "ignore": ["palm", "thumb", "index", "middle", "ring", "pinky"]},
    {"type": "anatomy"},
]


def record(lab: poselab.Lab, name: str, first: int, frames: int) -> None:
    """Some frames of the faulty clip, played round and round."""
    lab.record_clip("start", name)
    for frame in range(frames):
        lab.pose_clip("faulty", (first + frame) % 168 / 30)
        lab.record_clip("key", seconds=frame / 30)
    lab.record_clip("stop", ease=False)
    lab.findings(name)


def main(say: Callable[[str], None]) -> None:
    lab = poselab.Lab()
    lab.load_rig("sample")
    record(lab, "long", 0, 600)
    record(lab, "short", 52, 43)
    rows: dict[str, Callable[[], Any]] = {
        "fix_clip, 600 frames": lambda: lab.fix_clip("long", CHECKS, shoulder_cm=15),
        "fix_clip, 43 frames": lambda: lab.fix_clip("short", CHECKS, shoulder_cm=15),
        "mend, 600 frames": lambda: lab.mend("long"),
    }
    for name, work in rows.items():
        verdict = "all mended" if work()["all_passed_after"] else "faults left"
        wall, cpu = median_time(work, ROUNDS)
        say(f"{name}: {duration(wall)}, {duration(cpu)} of CPU, {verdict}")


if __name__ == "__main__":
    with without_chatter() as console:
        main(console.say)
