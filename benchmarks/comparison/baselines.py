"""What a careful script would do: the rifle's tree is built once, and the arms are moved into its space.

In a pose both sides start from the scene, and in the clip from what they have read of it.
No part of the rifle moves in the clip.
"""

from functools import partial
from typing import Any

import bpy
import igl
import numpy as np
from mathutils.bvhtree import BVHTree
from timing import median, median_time, timed

from comparison import table
from comparison.rows import CLIP, FPS, FRAMES, POSES_S

REQUIRED = 5
_STEP_M = 0.004


def _positions(mesh: Any) -> Any:
    positions = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
    return positions


def _drawn_vertices(thing: Any) -> Any:
    evaluated = thing.evaluated_get(bpy.context.evaluated_depsgraph_get())
    world = np.array(evaluated.matrix_world, np.float32)
    return _positions(evaluated.data) @ world[:3, :3].T + world[:3, 3]


def _triangles(mesh: Any) -> Any:
    corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners.ravel())
    return corners.astype(np.int64)


class BlenderTree:
    """Each capsule is sampled as the peer does it. The nearest face's normal tells inside from outside."""

    def __init__(self, arms: Any, rifle: Any) -> None:
        self._arms, self._rifle = arms, rifle
        self._tree = BVHTree.FromPolygons(_positions(rifle.data).tolist(), _triangles(rifle.data).tolist())
        self._capsules: list[tuple[str, str | None, float]] = []
        for side in "lr":
            self._capsules.append((f"lowerarm_{side}", f"hand_{side}", 0.03))
            self._capsules.append((f"hand_{side}", f"middle_01_{side}", 0.018))
            for digit in ("thumb", "index", "middle", "ring", "pinky"):
                bones = [f"{digit}_0{joint}_{side}" for joint in (1, 2, 3)]
                self._capsules += zip(bones, [*bones[1:], None], [0.0075] * 3, strict=True)

    def read(self) -> list[tuple[Any, Any, float]]:
        """Each capsule's ends in the rifle's space, and its radius."""
        bones = self._arms.pose.bones
        to_rifle = self._rifle.matrix_world.inverted() @ self._arms.matrix_world
        return [
            (
                to_rifle @ bones[first].head,
                to_rifle @ (bones[last].head if last else bones[first].tail),
                radius,
            )
            for first, last, radius in self._capsules
        ]

    def depth_cm(self, capsules: list[tuple[Any, Any, float]] | None = None) -> float:
        worst = 0.0
        for start, end, radius in capsules or self.read():
            steps = max(2, int((end - start).length / _STEP_M))
            for step in range(steps + 1):
                point = start.lerp(end, step / steps)
                nearest, normal, _, distance = self._tree.find_nearest(point)
                worst = max(worst, radius - (distance if (point - nearest).dot(normal) > 0 else -distance))
        return 100 * worst


class Libigl:
    """Fast winding numbers find the skin's vertices that are inside, and only those are measured."""

    def __init__(self, arms: Any, rifle: Any) -> None:
        self._skin = [thing for thing in arms.children if thing.type == "MESH"]
        self._rifle, self._mesh = rifle, (_positions(rifle.data).astype(float), _triangles(rifle.data))
        self._tree, self._winding = igl.AABB(), igl.FastWindingNumberBVH()
        self._tree.init(*self._mesh)
        self._winding.init(*self._mesh)

    def depth_cm(self) -> float:
        to_rifle = np.array(self._rifle.matrix_world.inverted())
        skin = np.concatenate([_drawn_vertices(thing) for thing in self._skin])
        skin = skin @ to_rifle[:3, :3].T + to_rifle[:3, 3]
        inside = skin[self._winding.winding_number(skin) > 0.5]
        return 100 * self._tree.squared_distance(*self._mesh, inside)[0].max(initial=0) ** 0.5


def against_baselines(lab: Any, arms: str, rifle: str, rounds: int) -> list[str]:
    things, lines = (bpy.data.objects[arms], bpy.data.objects[rifle]), []
    for name, baseline, body, key in (
        ("capsules, one pose, BVHTree", BlenderTree(*things), "capsules", "worst_cm"),
        ("skin, one pose, libigl", Libigl(*things), "skin", "skin_in_weapon_cm"),
    ):
        works, times = (baseline.depth_cm, partial(lab.clearance, body=body)), ([], [])
        for _ in range(rounds):
            for work, own in zip(works, times, strict=True):
                own.append(median(_in_each_pose(lab, work)))
        lines.append(table.line(name, *times, REQUIRED))
        lines.append(f"    depth in the last pose: {works[0]():.2f} cm, Pose Lab {works[1]()[key]:.2f} cm")
    return [*lines, _over_clip(lab, BlenderTree(*things), rounds)]


def _over_clip(lab: Any, baseline: BlenderTree, rounds: int) -> str:
    capsules = []
    for frame in range(FRAMES):
        lab.pose_clip(CLIP, frame / FPS)
        capsules += baseline.read()
    scan = partial(lab.scan_clip, CLIP, [{"type": "clearance"}], between_frames=False)
    times = [
        (median_time(partial(baseline.depth_cm, capsules), 3), median_time(scan, 3)) for _ in range(rounds)
    ]
    return table.line(f"capsules, {FRAMES} frames, BVHTree", *zip(*times, strict=True), REQUIRED)


def _in_each_pose(lab: Any, work: Any) -> Any:
    for seconds in POSES_S * 3:
        lab.pose_clip(CLIP, seconds)
        yield timed(work)
