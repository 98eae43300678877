"""What the live check adds to a frame of playback, drawing aside.

python benchmarks/live_check.py [RIG [CLIP]]
"""

import argparse
import statistics
from collections.abc import Callable

import bpy
from timing import timed

import poselab
from poselab.support.chatter import without_chatter
from poselab.ui import overlay

ROUNDS = 5


def per_frame(frames: range) -> list[tuple[float, float]]:
    """Each frame's wall and CPU milliseconds in what a 3D view asks for before it draws: the median round."""

    def on_frame(frame: int) -> tuple[float, float]:
        bpy.context.scene.frame_set(frame)
        wall, cpu = timed(lambda: overlay.to_draw(bpy.context))
        return 1000 * wall, 1000 * cpu

    rounds = [[on_frame(frame) for frame in frames] for _ in range(ROUNDS)]
    return [sorted(times)[ROUNDS // 2] for times in zip(*rounds, strict=True)]


def main(rig: str, clip: str, say: Callable[[str], None]) -> None:
    lab = poselab.Lab()
    lab.load_rig(rig)
    length = lab.pose_clip(clip, 0)["length"]
    first = bpy.context.scene.frame_current
    frames = range(first, first + round(length * bpy.context.scene.render.fps) + 1)
    poselab.register()
    bpy.ops.poselab.set_up()
    bpy.context.scene.frame_set(first)
    handlers = len(bpy.app.handlers.frame_change_pre) + len(bpy.app.handlers.frame_change_post)
    say(f"{rig}, {clip}: {len(frames)} frames; {handlers} handlers run during playback")
    say(f"{'overlay':10}{'mean ms':>10}{'slowest':>10}{'CPU mean':>10}{'slowest':>10}")
    for is_on in (True, False):
        bpy.context.window_manager.poselab.show_overlay = is_on
        assert (overlay.to_draw(bpy.context) is not None) == is_on
        columns = zip(*per_frame(frames), strict=True)
        figures = "".join(f"{statistics.mean(times):10.3f}{max(times):10.3f}" for times in columns)
        say(f"{'on' if is_on else 'off':10}{figures}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig", nargs="?", default="sample")
    parser.add_argument("clip", nargs="?", default="reload")
    arguments = parser.parse_args()
    with without_chatter() as console:
        main(arguments.rig, arguments.clip, console.say)
