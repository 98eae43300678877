"""The action that a keypoint sequence becomes: bones, drawings that switch, and what is kept of idle."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from poselab.animation import curves, playback, visibility
from poselab.animation.catalogue import Binding, ClipSource, scene_fps
from poselab.animation.drafts import Channel, Draft
from poselab.animation.owners import curves_of, slot_of
from poselab.animation.paths import PathLists
from poselab.support.plain import Floats

BoneProperty = tuple[str, str]

# Less than this is rounding.
_STILL = 1e-6
_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.+)')


class Performance(Draft):
    """A channel with a tolerance of 0 keeps a key on every frame, unless it never changes."""

    def __init__(self, name: str, frames: Floats, fps: float) -> None:
        super().__init__(name, frames, fps, "keypoints", None)

    def _key(self, channel: Channel) -> None:
        changes = np.ptp(channel.values, axis=0) > _STILL
        if channel.tolerance and changes.any():
            super()._key(channel)
        for index, values in enumerate(channel.values.T):
            if not (channel.tolerance and changes[index]):
                count = len(values) if changes[index] else 1
                self._set(
                    channel.target,
                    channel.name,
                    index,
                    np.column_stack([self._frames[:count], values[:count]]),
                )

    def _set(self, target: Any, name: str, index: int, points: Any) -> None:
        group = None if target == target.id_data else target.name
        curve = curves.curve_in(self._bag(target.id_data), target.path_from_id(name), index, group)
        handles = np.array([(-0.3, 0), (0, 0), (0.3, 0)], np.float32)
        curves.set_keys(curve, np.asarray(points, np.float32)[:, None] + handles, [False] * len(points))

    def key_visibility(self, changes: Mapping[Any, Sequence[tuple[float, bool]]]) -> None:
        """Takes, for each object, the frames on which it appears or goes."""
        for thing, own in changes.items():
            visibility.key_shown(self._bag(thing), own)

    def carry(self, idle: ClipSource, armature: Any, tracks: set[BoneProperty]) -> None:
        """Copies some of another clip's curves, and makes them repeat."""
        bag = self._bag(armature)
        chosen = [curve for curve, track in _bone_curves(idle, armature) if track in tracks]
        curves.copy_curves(chosen, bag)
        for curve in (bag.fcurves.find(curve.data_path, index=curve.array_index) for curve in chosen):
            if not curve.modifiers:
                curve.modifiers.new("CYCLES")
        self._action.use_frame_range = True
        self._action.frame_start, self._action.frame_end = self._frames[[0, -1]]

    def clip(self) -> ClipSource:
        bindings = [Binding.of(owner, self._action, slot, PathLists()) for owner, slot in self._slots.items()]
        return ClipSource(self.name, tuple(bindings), 0.0, float(self._frames[-1]), self._fps, scene_fps())

    def key_count(self) -> int:
        return sum(len(curve.keyframe_points) for curve in curves_of(self._action))


def _bone_curves(clip: ClipSource, armature: Any) -> Iterator[tuple[Any, BoneProperty]]:
    for binding in (binding for binding in clip.bindings if binding.owner.get() == armature):
        action = binding.action.get()
        for curve in curves_of(action, slot_of(action, binding.slot_handle)):
            if found := _BONE_PATH.fullmatch(curve.data_path):
                yield curve, (bpy.utils.unescape_identifier(found[1]), found[2])


def moving_tracks(clip: ClipSource, armature: Any) -> list[BoneProperty]:
    """The bone properties that change in a clip. Exporters key all the others too."""

    def moves(curve: Any) -> bool:
        points = np.empty((len(curve.keyframe_points), 2), np.float32)
        curve.keyframe_points.foreach_get("co", points.ravel())
        return bool(len(points) and np.ptp(points[:, 1]) > 1e-5) or bool(curve.modifiers)

    return list(dict.fromkeys(track for curve, track in _bone_curves(clip, armature) if moves(curve)))


@contextmanager
def playing(clip: ClipSource, armature: Any) -> Iterator[None]:
    """Meanwhile the clip plays alone. Afterwards the scene is as it was."""
    paths, position = playback.keyed_paths([clip]), armature.data.pose_position
    present = playback.Values(paths)
    try:
        with playback.scene_kept(list(paths)):
            armature.data.pose_position = "POSE"
            playback.assign(clip, paths)
            yield
    finally:
        armature.data.pose_position = position
        present.write()


def show(clip: ClipSource, armature: Any) -> None:
    """Leaves the clip assigned."""
    owners = [binding.owner for binding in clip.bindings]
    playback.keep_active_actions(owners)
    playback.assign(clip, owners)
    armature.data.pose_position = "POSE"
    playback.set_frame(bpy.context.scene.frame_current_final)


def fit_scene_to(clip: ClipSource) -> None:
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 0, math.ceil(clip.last)
    playback.set_frame(0)
