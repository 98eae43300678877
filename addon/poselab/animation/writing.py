"""Making actions from arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from poselab.animation import visibility
from poselab.animation.catalogue import FPS_KEY, NAME_KEY, SOURCE_KEY, ClipSource, scene_fps
from poselab.animation.curves import curve_in
from poselab.support.plain import Floats

_LINEAR = 1


@dataclass(frozen=True)
class Keys:
    """A key on every frame for some pose bones of one armature, or for one object."""

    targets: Sequence[Any]
    channels: Floats
    """(frames, targets, 10): location, rotation in the target's own mode, scale."""


def rotation_property(target: Any) -> tuple[str, int]:
    """The property that holds a bone's or object's rotation, and its length."""
    by_mode = {"QUATERNION": ("rotation_quaternion", 4), "AXIS_ANGLE": ("rotation_axis_angle", 4)}
    return by_mode.get(target.rotation_mode, ("rotation_euler", 3))


def transform_properties(target: Any) -> list[tuple[str, slice]]:
    """The properties that hold a transform, with their columns among the channels."""
    rotation, length = rotation_property(target)
    return [("location", slice(0, 3)), (rotation, slice(3, 3 + length)), ("scale", slice(7, 10))]


def claim_name(clip: ClipSource, name: str) -> None:
    """Lists a clip under a name, in place of any other that has it."""
    action: Any = clip.bindings[0].action.get()
    action[NAME_KEY] = name


def write_action(name: str, keys: Mapping[Any, Keys], fps: float, source: str) -> Any:
    """A new action with a slot for each object. It starts on frame 0, and is timed to the scene's rate."""
    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    action[NAME_KEY], action[FPS_KEY], action[SOURCE_KEY] = name, fps, source
    action.layers.new("Layer").strips.new(type="KEYFRAME")
    for owner, own in keys.items():
        _add_keys(action, {owner: own}, np.arange(len(own.channels)) * (scene_fps() / fps))
    return action


def _bag_for(action: Any, owner: Any) -> Any:
    slot = action.slots.get(f"OB{owner.name}") or action.slots.new("OBJECT", owner.name)
    return action.layers[0].strips[0].channelbag(slot, ensure=True)


def add_to_clip(clip: ClipSource, keys: Mapping[Any, Keys]) -> None:
    """Takes a key for each of the clip's frames."""
    _add_keys(clip.bindings[0].action.get(), keys, np.array(list(map(clip.scene_frame, clip.frame_times()))))


def show_throughout(clip: ClipSource, thing: Any, is_shown: bool) -> None:
    visibility.key_shown(_bag_for(clip.bindings[0].action.get(), thing), [(clip.first, is_shown)])


def _add_keys(action: Any, keys: Mapping[Any, Keys], frames: Any) -> None:
    for owner, own in keys.items():
        bag = _bag_for(action, owner)
        for target, channels in zip(own.targets, own.channels.transpose(1, 2, 0), strict=True):
            for prop, columns in transform_properties(target):
                for index, values in enumerate(channels[columns]):
                    _fill(curve_in(bag, target.path_from_id(prop), index, target.name), frames, values)


def put_curves(action: Any, curves: Mapping[Any, Mapping[str, Floats]]) -> None:
    """Keys (frames, width) values by object and data path, in an action that `write_action` has made."""
    for owner, own in curves.items():
        bag = _bag_for(action, owner)
        for path, rows in own.items():
            for index, values in enumerate(rows.T):
                curve = curve_in(bag, path, index, None)
                curve.keyframe_points.clear()
                _fill(curve, np.arange(len(rows)) * (scene_fps() / action[FPS_KEY]), values)


def _fill(curve: Any, frames: Any, values: Floats) -> None:
    points = curve.keyframe_points
    points.add(len(frames))
    points.foreach_set("co", np.column_stack([frames, values]).astype(np.float32).ravel())
    points.foreach_set("interpolation", np.full(len(frames), _LINEAR, np.int32))
    curve.update()
