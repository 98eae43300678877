"""How long a mend of the sample takes, with writing and verifying the new action.

python benchmarks/mending.py
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import poselab
from poselab.cli.chatter import without_chatter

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


def timed(work: Callable[[], Any]) -> tuple[float, float, bool]:
    wall, cpu = time.perf_counter(), time.process_time()
    passed = work()["all_passed_after"]
    return time.perf_counter() - wall, time.process_time() - cpu, passed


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
        walls, cpus, passed = zip(*(timed(work) for _ in range(ROUNDS)), strict=True)
        wall, cpu = statistics.median(walls), statistics.median(cpus)
        say(f"{name}: {wall:.3f} s, {cpu:.3f} s of CPU, {'all mended' if all(passed) else 'faults left'}")


if __name__ == "__main__":
    with without_chatter() as console:
        main(console.say)
