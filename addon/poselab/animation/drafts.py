"""A new action, which starts from a clip's curves or is a layer over them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import bpy
import numpy as np

from poselab import _core
from poselab.animation import curves, layers
from poselab.animation.catalogue import (
    FPS_KEY,
    LINEAGE_KEY,
    MISMATCH_KEY,
    NAME_KEY,
    RANGES_KEY,
    SOURCE_KEY,
    STAYED_KEY,
    TRIAL_KEY,
    ClipSource,
    scene_fps,
)
from poselab.animation.owners import curves_of, owners_of, slot_of, strips_of
from poselab.errors import PoseLabError
from poselab.support.plain import Floats

# A curve with more keys than this for each frame is baked, and its keys mean nothing to an animator.
_SPARSE = 0.34


@dataclass(frozen=True)
class Channel:
    """One property of a bone or object, on every frame."""

    target: Any
    name: str
    values: Floats
    tolerance: float


def unused_name(name: object, clips: Iterable[str]) -> str:
    """The name, or if a clip, action or track has it, `name_2` and so on."""
    if not isinstance(name, str) or not name.strip():
        raise PoseLabError(f"A new clip needs a name, not {name!r}.")
    tracks = layers.track_names(owners_of(bpy.data.objects))
    taken = {*clips, *bpy.data.actions.keys(), *tracks}
    choices = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(choice for choice in choices if choice not in taken)


class Draft:
    def __init__(self, name: str, frames: Floats, fps: float, origin: str, base: ClipSource | None) -> None:
        """`frames` are the scene frames of the clip's samples."""
        self.name, self._frames, self._fps, self._origin, self._base = name, frames, fps, origin, base
        self._action: Any = None
        self._slots: dict[Any, Any] = {}
        self._tracks: list[str] = []

    def write(self, channels: Sequence[Channel]) -> None:
        """The base's curves, with these in place of some."""
        self.discard()
        if self._base:
            self._copy(self._base)
        self._finish(channels)

    def write_layer(self, channels: Sequence[Channel]) -> None:
        """Only these curves, in an Add strip over strips of the base.

        Not Combine, which takes a quaternion's arc cosine in single precision and so is up to 0.05° off.
        """
        assert self._base
        self.discard()
        self._finish(channels)
        # Tracks play together by their name, so each level has one name on all owners.
        levels = list(dict.fromkeys(binding.track for binding in reversed(self._base.bindings)))
        for number, level in enumerate(levels, 1):
            name = f"{self.name[:50]} base" + (f" {number}" if number > 1 else "")
            for binding in (binding for binding in self._base.bindings if binding.track == level):
                owner, action = binding.owner.get(), binding.action.get()
                like = next((s for t, s in strips_of(owner) if t.name == level and s.action == action), None)
                self._add_strip(owner, name, action, slot_of(action, binding.slot_handle), like)
        for owner, slot in self._slots.items():
            self._add_strip(owner, self.name, self._action, slot, None).blend_type = "ADD"

    def note_mismatch(self, cm: float) -> None:
        self._action[MISMATCH_KEY] = cm

    def discard(self) -> None:
        layers.remove_tracks(owners_of(bpy.data.objects), self._tracks)
        if self._action:
            bpy.data.actions.remove(self._action)
        self._action, self._slots, self._tracks = None, {}, []

    def _add_strip(self, owner: Any, name: str, action: Any, slot: Any, like: Any | None) -> Any:
        strip = layers.add_strip(owner, name, action, slot, self._frames[[0, -1]].tolist(), like)
        self._tracks.append(owner.animation_data.nla_tracks[-1].name)
        return strip

    def _copy(self, base: ClipSource) -> None:
        """One action for all the base's owners. Of a stack of strips, the lowest is taken."""
        bindings = {binding.owner.get(): binding for binding in base.bindings}
        main = next(iter(bindings.values())).action
        original: Any = main.get()
        self._action = original.copy()
        for key in (NAME_KEY, LINEAGE_KEY, MISMATCH_KEY, RANGES_KEY, STAYED_KEY, TRIAL_KEY):
            self._action.pop(key, None)
        spare = {slot.handle: slot for slot in self._action.slots}
        for owner, binding in bindings.items():
            if binding.action == main and binding.slot_handle in spare:
                self._slots[owner] = spare.pop(binding.slot_handle)
        # A slot that nothing uses goes to whatever it fits, so another rig's would be taken for ours.
        for slot in (slot for slot in spare.values() if slot.target_id_type in ("OBJECT", "UNSPECIFIED")):
            self._action.slots.remove(slot)
        for owner, binding in bindings.items():
            if owner not in self._slots:
                action = binding.action.get()
                curves.copy_curves(
                    list(curves_of(action, slot_of(action, binding.slot_handle))), self._bag(owner)
                )

    def _bag(self, owner: Any) -> Any:
        action = self._action
        if owner not in self._slots:
            self._slots[owner] = action.slots.new(owner.id_type, owner.name)
        layer = action.layers[0] if action.layers else action.layers.new("Layer")
        strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
        return strip.channelbag(self._slots[owner], ensure=True)

    def _finish(self, channels: Sequence[Channel]) -> None:
        action = self._action = self._action or bpy.data.actions.new(self.name)
        action.name, action.use_fake_user, action[SOURCE_KEY] = self.name, True, self._origin
        if action.name != self.name:
            action[NAME_KEY] = self.name
        # Keys between frames would pass for a higher rate.
        if self._base is None or self._fps != scene_fps() or (np.diff(self._frames[:-1]) < 0.99).any():
            action[FPS_KEY] = self._fps
        for channel in channels:
            self._key(channel)
        # Twice, as a slot may want the name that another is about to give up.
        for owner, slot in [*self._slots.items()] * 2:
            slot.name_display = owner.name
        ends = self._frames[[0, -1]]
        if not np.allclose(action.frame_range, ends, rtol=0, atol=1e-4):
            action.use_frame_range = True
            action.frame_start, action.frame_end = ends

    def _key(self, channel: Channel) -> None:
        target, bag = channel.target, self._bag(channel.target.id_data)
        group = "Object Transforms" if target == target.id_data else target.name
        path = target.path_from_id(channel.name)
        own = [curves.curve_in(bag, path, index, group) for index in range(channel.values.shape[1])]
        values = np.ascontiguousarray(channel.values)
        points, curved = _core.reduce_keys(self._frames, values, channel.tolerance, self._key_poses(own))
        for curve, own_points in zip(own, points, strict=True):
            curves.set_keys(curve, own_points, curved)

    def _key_poses(self, own: Sequence[Any]) -> list[int]:
        """The samples on which an animator has set keys."""
        frames = np.unique(np.concatenate([curves.key_frames(curve) for curve in own]))
        frames = frames[(frames >= self._frames[0]) & (frames <= self._frames[-1])]
        if len(frames) > _SPARSE * len(self._frames):
            return []
        samples = np.searchsorted(self._frames, frames - 1e-3)
        return [int(sample) for sample in samples[self._frames[samples] - frames < 1e-3]]
