"""Frames a second of the clip checks, once the clip is read.

python benchmarks/clip_checks.py [RIG [CLIP]]
"""

import argparse
import os
import statistics
from collections.abc import Callable

from timing import timed

import poselab
from poselab.support.chatter import without_chatter

ROUNDS = 9


def main(rig: str, clip: str, say: Callable[[str], None]) -> None:
    lab = poselab.Lab()
    loading, _ = timed(lambda: lab.load_rig(rig))
    reading, _ = timed(lambda: lab.scan_clip(clip, [{"type": "pop"}]))
    frames = lab.scan_clip(clip, [{"type": "pop"}])["frames"]
    say(f"{rig}, {clip}: {frames} frames, {os.cpu_count()} cores")
    say(f"Loading the rig takes {loading:.2f} s, and reading the clip {reading:.2f} s.")

    def findings_afresh(between: bool) -> object:
        lab._last_checked.clear()
        return lab.findings(clip, between_frames=between)

    skin, seen = [{"type": "clearance", "body": "skin"}], [{"type": "seen_clipping"}]
    rows: dict[str, Callable[[bool], object]] = {
        "check_set": lambda between: lab.check_set(clip, between_frames=between),
        "skin clearance": lambda between: lab.scan_clip(clip, skin, between_frames=between),
        "seen_clipping": lambda between: lab.scan_clip(clip, seen, between_frames=between),
        "findings": findings_afresh,
    }
    say(f"{'':16}{'between frames':16}{'frames/s':>10}{'slowest':>10}{'fastest':>10}{'CPU ms/frame':>14}")
    for name, work in rows.items():
        for between in (False, True):
            work(between)
            walls, cpus = zip(*(timed(lambda: work(between)) for _ in range(ROUNDS)), strict=True)  # noqa: B023
            rates = "".join(f"{frames / pick(walls):10.0f}" for pick in (statistics.median, max, min))
            cpu_ms = 1000 * statistics.median(cpus) / frames
            say(f"{name:16}{'on' if between else 'off':16}{rates}{cpu_ms:14.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rig", nargs="?", default="sample")
    parser.add_argument("clip", nargs="?", default="reload")
    arguments = parser.parse_args()
    with without_chatter() as console:
        main(arguments.rig, arguments.clip, console.say)
