"""Keys that move some bones of a clip, written into its own action for a while."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from poselab.animation.owners import bags_of, slot_of

from .playback import Playback

Placed = dict[int, Any]
"""Nodes, and where they are to be in Blender's world."""


@contextmanager
def rekeyed(clip: Playback, frames: list[Placed]) -> Iterator[None]:
    """Each node gets a linear key on every frame. What is not placed keeps its own keys."""
    undo = []
    try:
        for node in frames[0]:
            bone = clip.rig.table.target_of(node)
            binding = next(each for each in clip.source.bindings if each.owner.get() == bone.id_data)
            action = binding.action.get()
            (bag,) = bags_of(action, slot_of(action, binding.slot_handle))
            bases = [_basis(clip, frame, placed, node) for frame, placed in enumerate(frames)]
            unkeyed = dict(_channels(bone, [_basis(clip, 0, {}, node)]))
            for name, values in _channels(bone, bases):
                for index, column in enumerate(values.T):
                    undo.append(_replace(clip, bag, bone, name, index, column, unkeyed[name][0, index]))
        bpy.context.view_layer.update()
        yield
    finally:
        for put_back in undo:
            put_back()
        bpy.context.view_layer.update()


def _basis(clip: Playback, frame: int, placed: Placed, node: int) -> Any:
    table, worlds = clip.rig.table, clip.worlds[frame]

    def world(node: int) -> Any:
        moved = next((above for above in (node, *table.above(node)) if above in placed), None)
        return worlds[node] if moved is None else placed[moved] @ np.linalg.inv(worlds[moved]) @ worlds[node]

    def in_armature(node: int) -> Any:
        return Matrix((np.linalg.inv(worlds[table.node(bone.id_data)]) @ world(node)).tolist())

    bone = table.target_of(node)
    parent = bone.parent and {
        "parent_matrix": in_armature(table.parent_of(node)),
        "parent_matrix_local": bone.parent.bone.matrix_local,
    }
    return bone.bone.convert_local_to_pose(
        in_armature(node), bone.bone.matrix_local, invert=True, **(parent or {})
    )


def _channels(bone: Any, bases: list[Any]) -> list[tuple[str, Any]]:
    is_euler = bone.rotation_mode != "QUATERNION"
    turns = [basis.to_euler(bone.rotation_mode) if is_euler else basis.to_quaternion() for basis in bases]
    for before, turn in pairwise(turns):
        turn.make_compatible(before)
    return [
        ("location", np.array([basis.translation for basis in bases])),
        ("rotation_euler" if is_euler else "rotation_quaternion", np.array(turns)),
    ]


def _replace(clip: Playback, bag: Any, bone: Any, name: str, index: int, values: Any, unkeyed: float) -> Any:
    """Replaces the keys within the clip's range, and returns what puts them back."""
    path = bone.path_from_id(name)
    curve = bag.fcurves.find(path, index=index) or bag.fcurves.new(path, index=index)
    fields = ("co", "handle_left_type", "handle_right_type", "handle_left", "handle_right", "interpolation")
    old = [
        [value if isinstance(value := getattr(key, field), str) else tuple(value) for field in fields]
        for key in curve.keyframe_points
    ]

    def write(keys: list[Any]) -> None:
        curve.keyframe_points.clear()
        curve.keyframe_points.add(len(keys))
        for key, row in zip(curve.keyframe_points, keys, strict=True):
            for field, value in zip(fields, row, strict=True):
                setattr(key, field, value)
        curve.update()

    def linear(point: tuple[float, float]) -> list[Any]:
        return [point, "FREE", "FREE", point, point, "LINEAR"]

    points = list(zip(map(clip.source.scene_frame, clip.times), values, strict=True))
    outside = [key for key in old if not points[0][0] - 0.01 < key[0][0] < points[-1][0] + 0.01]
    write(sorted(outside + [linear(point) for point in points]))
    return lambda: write(old or [linear((points[0][0], unkeyed))])
