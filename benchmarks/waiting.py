"""What a user waits for, from a freshly loaded rig, as a ratio to Blender's playback of the same frames.

python benchmarks/waiting.py RIG... [--rounds N] [--only findings|mend]
"""

import argparse
import statistics
from collections.abc import Callable

import bpy
from timing import Say, duration, timed

import poselab
from poselab.support.chatter import without_chatter

WORK: dict[str, Callable[[poselab.Lab], object]] = {
    "findings": lambda lab: [lab.findings(clip) for clip in lab.describe()["clips"]],
    "mend": lambda lab: lab.mend(),
}


def playback(lab: poselab.Lab) -> tuple[int, float]:
    """The frames of all clips, and the seconds that `frame_set` takes over them, meshes included."""
    scene, frames, seconds = bpy.context.scene, 0, 0.0
    for name, clip in lab.describe()["clips"].items():
        lab.pose_clip(name, 0)
        first, step = scene.frame_current_final, scene.render.fps / scene.render.fps_base / clip["fps"]
        for whole, share in (divmod(first + step * frame, 1) for frame in range(clip["frames"])):
            seconds += timed(lambda: scene.frame_set(int(whole), subframe=share)).wall  # noqa: B023
        frames += clip["frames"]
    return frames, seconds


def measure(rig: str, name: str, rounds: int, say: Say) -> None:
    waits, ratios = [], []
    for _ in range(rounds):
        lab = poselab.Lab()
        lab.load_rig(rig)
        frames, played = min(playback(lab) for _ in range(3))
        lab.load_rig(rig)
        waits.append(timed(lambda: WORK[name](lab)).wall)  # noqa: B023
        ratios.append(waits[-1] / played)
    wait, spread = statistics.median(waits), f"{min(ratios):.1f} to {max(ratios):.1f}"
    say(
        f"{rig}, {name}: {frames} frames in {duration(wait)}, {frames / wait:.0f} frames/s, "
        f"{statistics.median(ratios):.1f} times playback ({spread})"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=WORK)
    arguments = parser.parse_args()
    with without_chatter() as console:
        for rig in arguments.rigs:
            for name in [arguments.only] if arguments.only else WORK:
                measure(rig, name, arguments.rounds, console.say)
