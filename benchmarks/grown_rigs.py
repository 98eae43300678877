"""The work that growth.py compares, on the sample rig at other sizes."""

import os
from functools import partial
from pathlib import Path

import bpy
from subdividing import subdivide
from timing import Time, duration, median_time, timed

import poselab

CLIP, SHORT_CLIP = "long", "reload"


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


class Checks:
    """The sample at one size, on some threads; 0 is all."""

    def __init__(self, frames: int, weapon_triangles: int, threads: int) -> None:
        os.environ["RAYON_NUM_THREADS"] = str(threads)
        self._lab, self._clip = sample(frames, weapon_triangles), CLIP if frames else SHORT_CLIP

    def time(self) -> dict[str, Time]:
        lab, clip = self._lab, self._clip
        lab.attach()
        lab.clearance(body="skin")
        return {
            "reading the clip": timed(partial(lab.scan_clip, clip, [{"type": "pop"}])),
            "check_set": median_time(partial(lab.check_set, clip), 3),
            "skin clearance": timed(partial(lab.scan_clip, clip, [{"type": "clearance", "body": "skin"}])),
            "findings": timed(partial(lab.findings, clip)),
        }


class Mends(Checks):
    def time(self) -> dict[str, Time]:
        self._lab.attach()
        before = set(bpy.data.actions)
        time = timed(partial(self._lab.mend, self._clip))
        bpy.data.batch_remove(set(bpy.data.actions) - before)
        return {"mend": time}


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
