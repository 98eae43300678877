"""Whether rounds of Check, Mend and undo, pressed as in the sidebar, leave anything behind.

python benchmarks/leaks.py [--rounds 1000] [RIG CLIP]

It runs on Linux, and exits with 1 if something grew.
"""

import argparse
import gc
import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

import bpy

import poselab
from poselab.support.chatter import without_chatter

BOXES = Path(__file__).parents[1] / "blender_tests" / "stored" / "setup-1.blend"
# Caches and the allocator's pools fill during the first rounds.
WARM_UP = 10
NOISE_MB, NOISE_OBJECTS = 5, 50


class Use(NamedTuple):
    megabytes: float
    data_blocks: int
    python_objects: int

    @classmethod
    def now(cls) -> "Use":
        gc.collect()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return cls(
            pages * os.sysconf("SC_PAGE_SIZE") / 2**20, len(bpy.data.user_map()), len(gc.get_objects())
        )

    def is_more_than(self, other: "Use") -> bool:
        return (
            self.data_blocks != other.data_blocks
            or self.megabytes > other.megabytes + NOISE_MB
            or self.python_objects > other.python_objects + NOISE_OBJECTS
        )


def start(rig: str | Path, clip: str) -> None:
    poselab.Lab().load_rig(rig)
    bpy.ops.poselab.set_up()
    bpy.ops.poselab.choose_clip(clip=clip)
    bpy.ops.ed.undo_push(message="Start")
    run_rounds(WARM_UP)


def run_rounds(count: int) -> None:
    for _ in range(count):
        actions = len(bpy.data.actions)
        bpy.ops.poselab.check_clip()
        bpy.ops.poselab.mend()
        assert len(bpy.data.actions) > actions, "the mend made no clip"
        # In a window Blender does this after each operator.
        bpy.ops.ed.undo_push(message="Mend")
        bpy.ops.ed.undo()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig", nargs="?", default=BOXES)
    parser.add_argument("clip", nargs="?", default="bend")
    parser.add_argument("--rounds", type=int, default=1000)
    arguments = parser.parse_args()
    poselab.register()
    with without_chatter() as console:
        start(arguments.rig, arguments.clip)
        console.say(f"{'round':>6}{'MB':>9}{'data-blocks':>13}{'Python objects':>16}{'CPU s':>8}")
        step, uses = max(1, arguments.rounds // 10), []
        for done in range(0, arguments.rounds + 1, step):
            run_rounds(step if done else 0)
            uses.append(Use.now())
            console.say("{:6}{:9.1f}{:13}{:16}{:8.0f}".format(done, *uses[-1], time.process_time()))
    sys.exit(uses[-1].is_more_than(uses[0]))
