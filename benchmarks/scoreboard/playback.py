"""A clip as Blender plays it, frame by frame. Lengths are in cm."""

from functools import cached_property
from typing import Any

import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

import poselab

DIGITS = ("thumb", "index", "middle", "ring", "pinky")


class Playback:
    def __init__(self, lab: poselab.Lab, clip: str) -> None:
        self.lab, self.clip, self.rig = lab, clip, lab._rig()
        self.source = self.rig.clip_source(clip)
        self.times = np.array(self.source.frame_times())
        self.poses, worlds = [], []
        with self.rig.playing(self.source) as seek:
            for seconds in self.times:
                seek(seconds)
                self.poses.append(self.rig.pose())
                worlds.append(self.rig.table.read().transpose(0, 2, 1).astype(float))
        self.worlds = np.array(worlds)
        """Each node's matrix in Blender's world, on each frame."""
        self._seen: dict[int, tuple[Any, Any]] = {}

    def node(self, role: str) -> int | None:
        return self.rig.core.node(role) if role in self.rig.found["roles"] else None

    def digit(self, name: str, side: str) -> list[int]:
        return [node for joint in "123" if (node := self.node(f"{name}_0{joint}_{side}")) is not None]

    @cached_property
    def _sketches(self) -> list[Any]:
        return [self.rig.core.sketch(pose) for pose in self.poses]

    def joints(self, side: str, digit: str = "") -> Any:
        """(frames, joints, 3): the far end of each bone of one digit, or of all and then the wrist."""
        names = [n for n in max((s["axes"] for s in self._sketches), key=len) if n.endswith(f"_{side}")]
        ends = [(n, 1) for n in names if n.startswith(digit or DIGITS)] + [(f"palm_{side}", 0)] * (not digit)
        hidden = np.full((2, 3), np.nan)
        return np.array([[s["axes"].get(name, hidden)[end] for name, end in ends] for s in self._sketches])

    def trees(self, frame: int) -> tuple[Any, Any, Any]:
        """Every vertex, and a tree each of the arms and the props."""
        core, pose = self.rig.core, self.poses[frame]
        vertices = core.vertices(pose)
        listed = vertices.tolist()
        arms, props = (
            BVHTree.FromPolygons(listed, core.triangles(pose, of).tolist()) for of in (False, True)
        )
        return vertices, arms, props

    def share_seen(self, frame: int, joints: Any, skin_cm: float = 2.5) -> float:
        """Of these joints, the share whose skin a ray from the eye meets before anything else."""
        if frame not in self._seen:
            self._seen[frame] = self.trees(frame)[1:]
        (arms, props), eye = self._seen[frame], self._sketches[frame]["eye"]
        position, forward, up = (Vector(eye[key]) for key in ("position", "forward", "up"))
        half_width = np.tan(np.radians(eye["fov_deg"]) / 2)

        def is_seen(joint: Any) -> bool:
            ray = Vector(joint) - position
            across, above = abs(ray.dot(forward.cross(up))), abs(ray.dot(up)) * eye["aspect"]
            if not max(across, above) < half_width * ray.dot(forward):
                return False
            skin, prop = (tree.ray_cast(position, ray)[3] for tree in (arms, props))
            return skin is not None and skin > ray.length - skin_cm and (prop is None or prop > skin)

        return float(np.mean([is_seen(joint) for joint in joints]))

    def last_bones(self) -> list[int]:
        digits = (self.digit(name, side) for side in "lr" for name in DIGITS)
        return [bones[-1] for bones in digits if bones]

    def gaps(self) -> Any:
        """(frames, digits): from the skin of each digit's last bone to the nearest prop, up to 1 cm."""
        return self._gaps([[bone] for bone in self.last_bones()])

    def gaps_of_digits(self) -> Any:
        """(frames, hands, digits): the same from the skin of a whole digit."""
        return self._gaps([self.digit(name, side) for side in "lr" for name in DIGITS]).reshape(
            -1, 2, len(DIGITS)
        )

    def _gaps(self, groups: list[list[int]]) -> Any:
        starts = np.cumsum([0, *(len(mesh.vertices) for mesh in self.rig.meshes)])
        owned = [
            np.concatenate(
                [
                    start + mesh.influences[np.isin(mesh.influences[:, 1], bones) & (mesh.weights > 0.5), 0]
                    for mesh, start in zip(self.rig.meshes, starts, strict=False)
                ]
            )
            for bones in groups
        ]
        gaps = np.ones((len(self.times), len(owned)))
        for frame, row in enumerate(gaps):
            vertices, _, props = self.trees(frame)
            for digit, own in enumerate(owned):
                near = (props.find_nearest(point, 1.0)[3] for point in vertices[own].tolist())
                row[digit] = min((cm for cm in near if cm is not None), default=1.0)
        return gaps

    def digit_accelerations(self) -> Any:
        """(frames at 24 fps, joints): each digit joint's angular acceleration, in degrees a frame²."""
        digits = [(self.node(f"hand_{side}"), self.digit(name, side)) for side in "lr" for name in DIGITS]
        pairs = [pair for hand, bones in digits if hand for pair in zip([hand, *bones], bones, strict=False)]
        worlds = []
        with self.rig.playing(self.source) as seek:
            for seconds in np.arange(0, self.times[-1] + 1e-6, 1 / 24):
                seek(seconds)
                worlds.append(self.rig.table.read()[:, :3, :3].transpose(0, 2, 1).astype(float))
        if len(worlds) < 3 or not pairs:
            return np.zeros((0, len(pairs)))
        left, _, right = np.linalg.svd(np.array(worlds)[:, np.array(pairs)])
        axes = left @ right
        local = axes[:, :, 0].swapaxes(-1, -2) @ axes[:, :, 1]
        step = local[:-1].swapaxes(-1, -2) @ local[1:]
        change = step[:-1].swapaxes(-1, -2) @ step[1:]
        chord = np.linalg.norm(change - np.eye(3), axis=(-2, -1))
        return np.degrees(2 * np.arcsin(np.minimum(chord / 8**0.5, 1)))
