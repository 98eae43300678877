"""How time grows with frames and triangles and falls with threads, and the memory that a huge rig takes.

python benchmarks/growth.py [--rounds N] [--only frames|mend|triangles|threads|memory]...
"""

import argparse
import statistics
import sys
import tempfile
from typing import NamedTuple

from processes import started
from timing import duration, median


class Size(NamedTuple):
    frames: int = 0
    weapon_triangles: int = 0
    threads: int = 0


def compare(title: str, rounds: int, small: Size, large: Size, work: str = "grown_rigs:Checks") -> None:
    """The two take turns, so that a change in the machine's speed falls on both."""
    with started(work, *small) as first, started(work, *large) as second:
        pairs = [(first.time(), second.time()) for _ in range(rounds)]
    print(f"\n{title}\n{'':20}{'from':>10}{'to':>10}{'wall ratio (range)':>24}{'CPU ratio':>12}")
    for name in pairs[0][0]:
        before, after = ([pair[which][name] for pair in pairs] for which in (0, 1))
        walls, cpus = ([b[kind] / a[kind] for a, b in zip(before, after, strict=True)] for kind in (0, 1))
        times = f"{duration(median(before).wall):>10}{duration(median(after).wall):>10}"
        spread = f"{statistics.median(walls):.2f} ({min(walls):.2f}-{max(walls):.2f})"
        print(f"{name:20}{times}{spread:>24}{statistics.median(cpus):12.2f}", flush=True)


def main(rounds: int, wanted: list[str]) -> None:
    if "memory" in wanted and sys.platform == "linux":
        print("500,000 triangles in the weapon, 50,000 vertices in the arms")
        with tempfile.TemporaryDirectory() as folder:
            with started("grown_rigs") as blender:
                blender.save_huge_rig(f"{folder}/huge.blend")
            with started("grown_rigs") as blender:
                print("\n".join(blender.measure_memory(f"{folder}/huge.blend")))
    if "frames" in wanted:
        # The motion repeats every 150 frames.
        compare("From 151 to 1,510 frames: at most 11 times the time", rounds, Size(151), Size(1510))
    if "mend" in wanted:
        compare("The same for a mend", max(rounds // 3, 1), Size(151), Size(1510), "grown_rigs:Mends")
    if "triangles" in wanted:
        sizes = (Size(weapon_triangles=count) for count in (20_000, 200_000))
        compare("From 20,000 to 200,000 triangles: at most twice the time of a query", rounds, *sizes)
    if "threads" in wanted:
        sizes = (Size(301, threads=count) for count in (2, 1))
        compare("From two threads to one: at least 1.7 times the time", rounds, *sizes)


if __name__ == "__main__":
    parts = ["frames", "mend", "triangles", "threads", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", action="append", choices=parts)
    arguments = parser.parse_args()
    main(arguments.rounds, arguments.only or parts)
