"""Filling and copying F-curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from poselab.support.plain import Floats

# As foreach_set takes them.
_CONSTANT, _LINEAR, _BEZIER, _FREE = 0, 1, 2, 0
_POINTS = ("handle_left", "co", "handle_right")
_CHOICES = ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")
_EASING = ("back", "amplitude", "period")


def curve_in(bag: Any, path: str, index: int, group: str | None) -> Any:
    curve = bag.fcurves.find(path, index=index)
    if curve is None:
        curve = bag.fcurves.new(path, index=index)
        if group:
            curve.group = bag.groups.get(group) or bag.groups.new(group)
    return curve


def set_keys(curve: Any, points: Floats, curved: Sequence[bool]) -> None:
    """Replaces a curve's keys. `points` is (keys, 3, 2): left handle, key and right handle."""
    for modifier in [modifier for modifier in curve.modifiers if modifier.type != "CYCLES"]:
        curve.modifiers.remove(modifier)
    if len(curve.sampled_points):
        curve.convert_to_keyframes(0, 1)
    keys = curve.keyframe_points
    curve.mute = False
    keys.clear()
    keys.add(len(points))
    keys.foreach_set("interpolation", np.where(curved, _BEZIER, _LINEAR).astype(np.int32))
    for name in ("handle_left_type", "handle_right_type"):
        keys.foreach_set(name, np.full(len(points), _FREE, np.int32))
    for column, name in enumerate(_POINTS):
        keys.foreach_set(name, points[:, column].ravel())
    curve.update()


def key_frames(curve: Any) -> Floats:
    points = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get("co", points.ravel())
    return points[:, 0]


def copy_curves(curves: Sequence[Any], bag: Any) -> None:
    for curve in curves:
        copy = curve_in(bag, curve.data_path, curve.array_index, curve.group and curve.group.name)
        copy.extrapolation, copy.auto_smoothing = curve.extrapolation, curve.auto_smoothing
        copy.mute = curve.mute or bool(curve.group and curve.group.mute)
        count = len(curve.keyframe_points)
        copy.keyframe_points.add(count)
        for names, values in (
            (_CHOICES, np.empty(count, np.int32)),
            (_EASING, np.empty(count, np.float32)),
            (_POINTS, np.empty(2 * count, np.float32)),
        ):
            for name in names:
                curve.keyframe_points.foreach_get(name, values)
                copy.keyframe_points.foreach_set(name, values)
        for modifier in curve.modifiers:
            twin = copy.modifiers.new(modifier.type)
            for setting in (s.identifier for s in modifier.bl_rna.properties if not s.is_readonly):
                setattr(twin, setting, getattr(modifier, setting))
        copy.update()


def jump_frames(curve: Any) -> Floats:
    """The frames on which a Constant key gives way to another value."""
    keys = curve.keyframe_points
    points, kinds = np.empty((len(keys), 2), np.float32), np.empty(len(keys), np.int32)
    keys.foreach_get("interpolation", kinds)
    if _CONSTANT not in kinds[:-1]:
        return points[:0, 0]
    keys.foreach_get("co", points.ravel())
    frames: Floats = points[1:, 0][(kinds[:-1] == _CONSTANT) & (np.abs(np.diff(points[:, 1])) > 1e-6)]
    return frames
