"""Playing a clip in the scene, and putting everything back afterwards."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import bpy

from poselab.animation.catalogue import ClipSource
from poselab.animation.owners import Ref, curves_of, owners_of, played_by, playing_on, slot_of

Paths = Mapping[Ref, Iterable[str]]
"""Animatable properties, by owner."""

# What an owner's animation data must be set to, so that its action plays alone and as keyed.
_ALONE = {"action_influence": 1.0, "action_blend_type": "REPLACE", "action_extrapolation": "HOLD"}


class Values:
    """The values that some properties have now."""

    def __init__(self, paths: Paths) -> None:
        self._values = {
            ref: dict(_read(owner, names)) for ref, names in paths.items() if (owner := ref.get())
        }

    def fill_from(self, other: "Values") -> None:
        """Takes the values of the properties that it does not have yet."""
        for ref, values in other._values.items():
            self._values[ref] = values | self._values.get(ref, {})

    def only(self, paths: Paths) -> "Values":
        some = Values({})
        for ref, values in self._values.items():
            some._values[ref] = {path: values[path] for path in paths.get(ref, ()) if path in values}
        return some

    def present(self) -> "Values":
        """The values that the same properties have by now."""
        return Values(self._values)

    def write(self) -> None:
        for ref, values in self._values.items():
            owner = ref.get()
            present = dict(_read(owner, values)) if owner else {}
            for path in (path for path, value in present.items() if value != values[path]):
                _write(owner, path, values[path])


def _read(owner: Any, paths: Iterable[str]) -> Iterator[tuple[str, Any]]:
    for path in paths:
        try:
            value = owner.path_resolve(path)
        except ValueError:
            continue
        yield path, value if isinstance(value, int | float | str) else tuple(value)


def _write(owner: Any, path: str, value: Any) -> None:
    if path.endswith('"]'):
        holder, _, key = path[:-2].rpartition('["')
        (owner.path_resolve(holder) if holder else owner)[bpy.utils.unescape_identifier(key)] = value
        owner.update_tag()
    else:
        holder, _, name = path.rpartition(".")
        setattr(owner.path_resolve(holder) if holder else owner, name, value)


def keyed_paths(clips: Iterable[ClipSource]) -> dict[Ref, set[str]]:
    """The properties that any of these clips animates."""
    paths: dict[Ref, set[str]] = {}
    for binding in (binding for clip in clips for binding in clip.bindings):
        paths.setdefault(binding.owner, set()).update(binding.paths)
    return paths


def unplayed_values(clips: Iterable[ClipSource], paths: Paths) -> Values:
    """The present values, except where the active action has put them there.

    What such a property was before is lost. Clips leave from idle or come back to it, so it gets the value
    nearest to its default that any clip starts or ends with.
    """
    values, ends = Values(paths), dict[tuple[Ref, str], list[dict[int, float]]]()
    clips = [clip for clip in clips if not clip.is_layered]
    keyed = [keyed_paths([clip]) for clip in clips]
    for ref, names in paths.items():
        owner: Any = ref.get()
        played = {curve.data_path for pair in playing_on(owner) for curve in curves_of(*pair)}
        for name in played.intersection(names) - set.intersection(*(own.get(ref, set()) for own in keyed)):
            ends[ref, name] = []
    for clip in clips if ends else ():
        for binding in clip.bindings:
            action = binding.action.get()
            curves = [c for c in curves_of(action, slot_of(action, binding.slot_handle)) if not c.is_empty]
            for frame in (clip.first, clip.last):
                at_end: dict[str, dict[int, float]] = {}
                for curve in (curve for curve in curves if (binding.owner, curve.data_path) in ends):
                    at_end.setdefault(curve.data_path, {})[curve.array_index] = curve.evaluate(frame)
                for name, end in at_end.items():
                    ends[binding.owner, name].append(end)
    for (ref, name), choices in ends.items():
        present = values._values[ref].get(name)
        if choices and isinstance(present, float | tuple):
            end = min(choices, key=partial(_from_default, name))
            values._values[ref][name] = (
                end.get(0, present)
                if isinstance(present, float)
                else tuple(type(value)(end.get(index, value)) for index, value in enumerate(present))
            )
    return values


def _from_default(path: str, value: dict[int, float]) -> float:
    ones = {"scale": (0, 1, 2), "rotation_quaternion": (0,)}.get(path.rpartition(".")[2], ())
    return sum((abs(part) - (index in ones)) ** 2 for index, part in value.items())


def set_frame(frame: float) -> None:
    """Goes to where keys have this frame. With Time Stretching the scene counts otherwise."""
    frame *= bpy.context.scene.render.frame_map_new / bpy.context.scene.render.frame_map_old
    whole = math.floor(frame + 1e-4)
    bpy.context.scene.frame_set(whole, subframe=max(frame - whole, 0.0))


def assign(clip: ClipSource | None, owners: Iterable[Ref]) -> None:
    """Makes a clip the only animation of these owners. With None, they have none."""
    bindings = {binding.owner: binding for binding in clip.bindings} if clip else {}
    tracks = {binding.track for binding in clip.bindings} if clip else set()
    for ref in dict.fromkeys([*owners, *bindings]):
        owner, binding = ref.get(), bindings.get(ref)
        if owner is None or (binding is None and owner.animation_data is None):
            continue
        data = owner.animation_data or owner.animation_data_create()
        action = binding.action.get() if binding and not binding.track else None
        if data.use_tweak_mode:
            data.use_tweak_mode = False
        if data.action != action:
            data.action = action
        if binding and action:
            data.action_slot = slot_of(action, binding.slot_handle)
            for name, value in _ALONE.items():
                setattr(data, name, value)
        if binding and binding.track:
            data.use_nla = True
            for track in data.nla_tracks:
                track.is_solo, track.mute = False, track.name not in tracks
            _rewire(data)
        elif any(not track.mute or track.is_solo for track in data.nla_tracks):
            data.use_nla = False


def _rewire(data: Any) -> None:
    """Blender goes on ignoring an unmuted track until its relations are rebuilt, which assigning does."""
    action = data.action
    data.action = action


def is_assigned(clip: ClipSource) -> bool:
    owner: Any = clip.bindings[0].owner.get()
    if clip.is_layered:
        heard = [action for action, _ in playing_on(owner)]
        return all(b.action.get() in heard for b in clip.bindings if b.owner == clip.bindings[0].owner)
    return bool(owner.animation_data and owner.animation_data.action == clip.bindings[0].action.get())


def keep_active_actions(owners: Iterable[Ref]) -> None:
    """Blender drops an action with no user on saving, so one about to be displaced gets a fake one."""
    for owner in filter(None, (ref.get() for ref in owners)):
        action = owner.animation_data and owner.animation_data.action
        if action and action.is_editable and all(other != action for other, _ in played_by(owner)[1:]):
            action.use_fake_user = True


@contextmanager
def scene_kept(owners: Sequence[Ref]) -> Iterator[None]:
    """Restores the frame, the owners' animation, and changes not yet keyed on anything in the scene."""
    scene = bpy.context.scene
    paths: dict[Ref, set[str]] = {}
    for owner in (*owners_of(scene.objects), *bpy.data.lights):
        for action, slot in played_by(owner):
            paths.setdefault(Ref.to(owner), set()).update(
                curve.data_path for curve in curves_of(action, slot)
            )
    with ExitStack() as undo:
        undo.callback(bpy.context.view_layer.update)
        undo.callback(Values(paths).write)
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        for owner in filter(None, (ref.get() for ref in owners)):
            _keep_assignment(owner, undo)
        yield


def _keep_assignment(owner: Any, undo: ExitStack) -> None:
    data = owner.animation_data
    if data is None:
        undo.callback(owner.animation_data_clear)
        return
    was_tweaking = data.use_tweak_mode
    if was_tweaking:
        data.use_tweak_mode = False
    settings = {
        name: getattr(data, name)
        for name in ("action", "action_slot", "last_slot_identifier", "use_nla", *_ALONE)
    }

    tracks = [(track, track.mute, track.is_solo) for track in data.nla_tracks]

    def restore() -> None:
        for track, mute, is_solo in sorted(tracks, key=lambda entry: entry[2]):
            if (track.mute, track.is_solo) != (mute, is_solo):
                track.mute, track.is_solo = mute, is_solo
                _rewire(data)
        for name, value in settings.items():
            if getattr(data, name) != value:
                setattr(data, name, value)
        if was_tweaking:
            data.use_tweak_mode = True

    undo.callback(restore)
