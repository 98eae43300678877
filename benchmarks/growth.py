"""How time grows with frames and triangles and falls with threads, and the memory that a huge rig takes.

python benchmarks/growth.py [--rounds N] [--only frames|triangles|threads|memory]...
"""

import argparse
import os
import sys
import tempfile

from processes import started
from timing import Time, duration

Times = dict[str, Time]


def time_checks(rounds: int, threads: int = 0, **sizes: int) -> Times:
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    with started("grown_rigs") as blender:
        return dict(blender.time_checks(rounds, **sizes))


def report(title: str, first: Times, second: Times) -> None:
    print(f"\n{title}\n{'':20}{'from':>10}{'to':>10}{'wall ratio':>12}{'CPU ratio':>12}")
    for name, a in first.items():
        b = second[name]
        ratios = f"{b.wall / a.wall:12.2f}{b.cpu / a.cpu:12.2f}"
        print(f"{name:20}{duration(a.wall):>10}{duration(b.wall):>10}{ratios}", flush=True)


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
        times = (time_checks(rounds, frames=count) for count in (151, 1510))
        report("From 151 to 1,510 frames: at most 11 times the time", *times)
    if "triangles" in wanted:
        times = (time_checks(rounds, weapon_triangles=count) for count in (20_000, 200_000))
        report("From 20,000 to 200,000 triangles: at most twice the time of a query", *times)
    if "threads" in wanted:
        times = (time_checks(rounds, threads, frames=301) for threads in (2, 1))
        report("From two threads to one: at least 1.7 times the time", *times)


if __name__ == "__main__":
    parts = ["frames", "triangles", "threads", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", action="append", choices=parts)
    arguments = parser.parse_args()
    main(arguments.rounds, arguments.only or parts)
