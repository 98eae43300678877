"""Bakes a clip to an action, with a key on every frame of every bone that moves."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .clips import Clip
from .posing import offsets_from_rest
from .skeleton import BONES
from .space import METRES_PER_CM, Array

_LINEAR = 1  # a keyframe's interpolation, as foreach_set takes it


def _quaternions(offsets: list[Array]) -> Array:
    keys = np.array([Matrix(offset.tolist()).to_quaternion() for offset in offsets])
    flips = np.sign(np.sum(keys[1:] * keys[:-1], axis=1))
    keys[1:] *= np.cumprod(flips)[:, None]
    return keys


def _add_curves(channels: Any, bone: str, channel: str, values: Array) -> None:
    for index, column in enumerate(values.round(7).T):
        keys = np.stack([np.arange(len(column)), column], axis=1)
        if np.ptp(column) < 1e-6:
            keys = keys[[0, -1]]
        curve = channels.fcurves.new(f'pose.bones["{bone}"].{channel}', index=index)
        curve.group = channels.groups.get(bone) or channels.groups.new(bone)
        curve.keyframe_points.add(len(keys))
        curve.keyframe_points.foreach_set("co", keys.ravel())
        curve.keyframe_points.foreach_set("interpolation", [_LINEAR] * len(keys))
        curve.update()


def make_action(name: str, clip: Clip, armature: Any) -> Any:
    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    slot = action.slots.new("OBJECT", armature.name)
    channels = action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(slot)
    frames = [offsets_from_rest(clip.pose_at(frame)) for frame in range(clip.last_frame + 1)]
    for bone in BONES:
        offsets = [frame[bone] for frame in frames]
        _add_curves(channels, bone, "location", np.array(offsets)[:, :3, 3] * METRES_PER_CM)
        _add_curves(channels, bone, "rotation_quaternion", _quaternions(offsets))
    return action
