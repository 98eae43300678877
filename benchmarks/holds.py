"""Seconds to put each hand on a weapon, and to refit it.

python benchmarks/holds.py ARMS WEAPON
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial

from timing import timed

import poselab
from poselab.support.chatter import without_chatter

ROUNDS = 7


def main(arms: str, weapon: str, say: Callable[[str], None]) -> None:
    lab = poselab.Lab()
    lab.load_rig(arms)
    say(f"give_weapon takes {timed(partial(lab.give_weapon, weapon))[0]:.2f} s, importing included.")
    say(f"{'':28}{'median s':>10}{'slowest':>10}{'CPU s':>10}")
    for side, mark in (("r", "grip"), ("l", "support"), ("r", None), ("l", None)):
        lab.snapshot("save", "start")
        times = []
        for _ in range(ROUNDS):
            lab.snapshot("load", "start")
            times.append(timed(partial(lab.fit_hold, side, mark)))
        walls, cpus = zip(*times, strict=True)
        figures = "".join(
            f"{s:10.2f}" for s in (statistics.median(walls), max(walls), statistics.median(cpus))
        )
        say(f"{f'fit_hold({side!r}, {mark!r})':28}{figures}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arms")
    parser.add_argument("weapon")
    arguments = parser.parse_args()
    with without_chatter() as console:
        main(arguments.arms, arguments.weapon, console.say)
