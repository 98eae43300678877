"""How time grows with frames and triangles and falls with threads, and the memory that a huge rig takes.

python benchmarks/growth.py [--rounds N] [--only frames|triangles|threads|memory]...
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from subdividing import subdivide
from timing import Time, duration, median_time, timed

import poselab
from poselab.cli.chatter import without_chatter

CLIP, SHORT_CLIP = "long", "reload"
Times = dict[str, Time]


def sample(frames: int = 0, weapon_triangles: int = 0, arms_vertices: int = 0) -> poselab.Lab:
    """The sample rig, with finer meshes and a clip that goes through its reload again and again."""
    lab = poselab.Lab()
    found = lab.load_rig("sample")
    if frames:
        lab.record_clip("start", CLIP, fps=30)
        for frame in [*range(0, frames - 1, 30), frames - 1]:
            lab.pose_clip(SHORT_CLIP, frame // 30 % 5 * 0.5)
            lab.record_clip("key", seconds=frame / 30)
        lab.record_clip("stop")
        lab.pose_idle()
    for key, triangles in (("weapon_meshes", weapon_triangles), ("arms_meshes", 2 * arms_vertices)):
        things = [bpy.data.objects[name] for name in found[key]] if triangles else []
        counts = [len(thing.data.loop_triangles) for thing in things]
        for thing, count in zip(things, counts, strict=True):
            subdivide(thing, triangles * count // sum(counts))
    return lab


def time_checks(clip: str, rounds: int, **sizes: int) -> Times:
    lab = sample(**sizes)
    lab.attach()
    works = {
        "check_set": partial(lab.check_set, clip),
        "skin clearance": partial(lab.scan_clip, clip, [{"type": "clearance", "body": "skin"}]),
        "findings": partial(lab.findings, clip),
    }
    reading = timed(partial(lab.scan_clip, clip, [{"type": "pop"}]))
    lab.clearance(body="skin")
    return {"reading the clip": reading} | {name: median_time(work, rounds) for name, work in works.items()}


def save_huge_rig(file: str) -> None:
    sample(frames=10_000, weapon_triangles=500_000, arms_vertices=50_000)
    bpy.ops.wm.save_as_mainfile(filepath=file)


def measure_memory(file: str) -> list[str]:
    def peak_mb() -> float:
        # Unlike getrusage's, this peak is not inherited from the parent process.
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    bpy.ops.wm.open_mainfile(filepath=file)
    bpy.context.view_layer.update()
    own, lab = peak_mb(), poselab.Lab()
    lines = [f"Blender alone takes {own:.0f} MB. Beyond that, with 1,024 MB allowed:"]
    for name, work in {
        "attach": lab.attach,
        "check_set, 10,000 frames": partial(lab.check_set, CLIP),
        "findings, the reload": partial(lab.findings, SHORT_CLIP),
    }.items():
        wall, _ = timed(work)
        lines.append(f"{name:28}{duration(wall):>10}{peak_mb() - own:8.0f} MB")
    return lines


def _quietly(work: Callable[[], Any]) -> Any:
    with without_chatter():
        return work()


def in_new_blender(work: Callable[[], Any], threads: int = 0) -> Any:
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_quietly, work).result()


def report(title: str, first: Times, second: Times) -> None:
    print(f"\n{title}\n{'':20}{'from':>10}{'to':>10}{'wall ratio':>12}{'CPU ratio':>12}")
    for name, a in first.items():
        b = second[name]
        ratios = f"{b.wall / a.wall:12.2f}{b.cpu / a.cpu:12.2f}"
        print(f"{name:20}{duration(a.wall):>10}{duration(b.wall):>10}{ratios}", flush=True)


def main(rounds: int, wanted: list[str]) -> None:
    short, long = partial(time_checks, SHORT_CLIP, rounds), partial(time_checks, CLIP, rounds)
    if "frames" in wanted:
        times = (in_new_blender(partial(long, frames=count)) for count in (150, 1500))
        report("From 150 to 1,500 frames: at most 11 times the time", *times)
    if "triangles" in wanted:
        times = (in_new_blender(partial(short, weapon_triangles=count)) for count in (20_000, 200_000))
        report("From 20,000 to 200,000 triangles: at most twice the time of a query", *times)
    if "threads" in wanted:
        times = (in_new_blender(partial(long, frames=300), threads) for threads in (2, 1))
        report("From two threads to one: at least 1.7 times the time", *times)
    if "memory" in wanted and sys.platform == "linux":
        print("\n500,000 triangles in the weapon, 50,000 vertices in the arms")
        with tempfile.TemporaryDirectory() as folder:
            in_new_blender(partial(save_huge_rig, f"{folder}/huge.blend"))
            print("\n".join(in_new_blender(partial(measure_memory, f"{folder}/huge.blend"))))


if __name__ == "__main__":
    parts = ["frames", "triangles", "threads", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", action="append", choices=parts)
    arguments = parser.parse_args()
    main(arguments.rounds, arguments.only or parts)
