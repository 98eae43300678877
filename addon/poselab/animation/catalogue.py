"""Which clips a rig has: actions with all their slots, takes spread over objects, strips and ranges."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import bpy

from poselab._core import MAX_FRAMES
from poselab.animation import layers
from poselab.animation.owners import Ref, checksum, owners_of, played_by, strips_of
from poselab.animation.paths import PathLists
from poselab.animation.rates import usual_rate
from poselab.errors import PoseLabError
from poselab.support.plain import number, unknown

# Custom properties of an action that Pose Lab made from a file.
FPS_KEY = "poselab_fps"
SOURCE_KEY = "poselab_source"
MISMATCH_KEY = "poselab_rest_mismatch_cm"
STAYED_KEY = "poselab_stayed"
NAME_KEY = "poselab_clip"
LINEAGE_KEY = "poselab_lineage"
TRIAL_KEY = "poselab_trial"
RANGES_KEY = "poselab_ranges"
"""The name, first frame and last frame of each clip that Unity cuts from the action."""
BAKED_KEY = "poselab_baked"
"""On the objects of a baked copy, whose bones have the names of the original's."""

IDLE_POSE = "(idle pose)"
"""A one-frame action that holds the pose a rig was put together in. It can be played, but is not listed."""

SET_ASIDE = "(set aside) "
"""What starts the name of an action that is no clip for the moment."""


@dataclass(frozen=True)
class Binding:
    owner: Ref
    action: Ref
    slot_handle: int
    track: str | None = None
    """The NLA track that plays it, if it cannot simply be made the active action."""
    paths: frozenset[str] = field(default=frozenset(), compare=False)
    """The properties that it animated when it was found."""

    @classmethod
    def of(cls, owner: Any, action: Any, slot: Any, lists: PathLists, track: str | None = None) -> "Binding":
        return cls(Ref.to(owner), Ref.to(action), slot.handle, track, lists.of(action, slot))


@dataclass(frozen=True)
class ClipSource:
    """What to assign, and which scene frames to read, to play one clip."""

    name: str
    bindings: tuple[Binding, ...]
    first: float
    last: float
    fps: float
    scene_fps: float
    source: str = "action"
    rest_mismatch_cm: float | None = None
    split_into: tuple[str, ...] = ()
    """The clips that the game plays in place of this long take."""

    @property
    def seconds(self) -> float:
        return (self.last - self.first) / self.scene_fps

    @property
    def frames(self) -> int:
        return math.ceil(self.seconds * self.fps - 0.01) + 1

    @property
    def is_layered(self) -> bool:
        return self.bindings[0].track is not None

    @property
    def is_range(self) -> bool:
        """Whether it is a part of another clip's action."""
        return self.source in ("range", "markers", "strip", "unity")

    def checksums(self) -> list[int]:
        """These change when any key does."""
        actions = dict.fromkeys(binding.action.get() for binding in self.bindings)
        return [checksum(action) for action in actions if action]

    def is_among(self, actions: set[Any]) -> bool:
        return self.bindings[0].action.get() in actions

    def scene_frame(self, seconds: float) -> float:
        return self.first + seconds * self.scene_fps

    def frame_times(self) -> list[float]:
        """One time for each frame. The last is the clip's true end, even if that falls between frames."""
        steps = self.frames - 1
        if steps >= MAX_FRAMES:
            raise PoseLabError(
                f"The clip '{self.name}' has {steps + 1} frames; the limit is 100,000. "
                "Look for a stray key, or check a range of it."
            )
        return [step / self.fps for step in range(steps)] + [self.seconds if steps else 0.0]


def scene_fps() -> float:
    render = bpy.context.scene.render
    return float(render.fps / render.fps_base)


@dataclass
class _Take:
    """Actions that play together."""

    name: str
    bindings: list[tuple[Any, Any, Any]]
    labels: set[str] = field(default_factory=set)

    def owners(self) -> set[Any]:
        return {owner for owner, _, _ in self.bindings}

    def is_of_another_rig(self, members: set[Ref] | None) -> bool:
        is_apart = members is not None and members.isdisjoint(map(Ref.to, self.owners()))
        return is_apart and any(getattr(owner, "pose", None) for owner in self.owners())


def find_clips(
    objects: Sequence[Any],
    ranges: Mapping[str, Any],
    members: set[Ref] | None = None,
    lists: PathLists | None = None,
) -> dict[str, ClipSource]:
    """The clips that animate these objects. An action that nothing uses goes to the first that it fits.

    Given one rig's `members`, another rig's actions are left out, even if they play at the same time.
    """
    owners, lists, clips = owners_of(objects), lists or PathLists(), {}
    found = _merged([take for take in _takes(owners, lists) if not take.is_of_another_rig(members)], owners)
    for take, fps in zip(found, _rates([take.bindings[0][1] for take in found], lists), strict=True):
        clip = _clip(take, lists, fps)
        clips[clip.name] = _as_layer(clip, owners, lists)
    pose = {IDLE_POSE: clips.pop(IDLE_POSE)} if IDLE_POSE in clips else {}
    takes = [clip for clip in clips.values() if clip.source == "action"] or list(clips.values())
    animated = [owner for owner in owners if owner.animation_data]
    for clip in takes:
        for part in _parts_of(clip, animated, lists, len(takes) == 1):
            clips.setdefault(part.name, part)
        if cuts := [part.name for part in _cut_by_unity(clip) if clips.setdefault(part.name, part) is part]:
            clips[clip.name] = replace(clip, split_into=tuple(cuts))
    for name, entry in ranges.items():
        clips[name] = _named_range(name, entry, clips)
    return clips | pose


def resolve(name: object, clips: Mapping[str, ClipSource]) -> ClipSource:
    return clips[resolve_name(name, list(clips))]


def resolve_name(name: object, known: Sequence[str]) -> str:
    """The clip that is meant. The name may differ in case, or leave out what an exporter put before a `|`."""
    for case in (str, str.casefold):
        for part in (str, _short):
            matches = [clip for clip in known if case(part(clip)) == case(str(name))]
            if len(matches) == 1:
                return matches[0]
    raise unknown("clip", name, known)


def _short(name: str) -> str:
    return name.rsplit("|", 1)[-1]


def _takes(owners: list[Any], lists: PathLists) -> Iterator[_Take]:
    users: dict[tuple[Any, int], list[Any]] = {}
    for owner in (o for o in dict.fromkeys([*owners, *owners_of(bpy.data.objects)]) if o.animation_data):
        for action, slot in dict.fromkeys(played_by(owner)):
            users.setdefault((action, slot.handle), []).append(owner)
    for action in (action for action in bpy.data.actions if not action.name.startswith(SET_ASIDE)):
        bindings: dict[Any, tuple[Any, Any, Any]] = {}
        for slot in action.slots:
            paths = lists.of(action, slot)
            using = users.get((action, slot.handle)) or _likely_owner(action, slot, paths, owners)
            for owner in using if paths else ():
                if owner in owners:
                    bindings.setdefault(owner, (owner, action, slot))
        if bindings:
            name = action.get(NAME_KEY, action.name)
            tracks = {f"track {t.name}" for o in bindings for t, s in strips_of(o) if s.action == action}
            own_tracks = {label for label in tracks if not re.search(r"NlaTrack|Action Stash", label)}
            yield _Take(name, list(bindings.values()), own_tracks | {_take_label(name, list(bindings))})


def _likely_owner(action: Any, slot: Any, paths: frozenset[str], owners: list[Any]) -> list[Any]:
    """Who an unused slot is meant for: the owner of its name, else the armature that has its bones."""

    def fits(owner: Any) -> bool:
        return slot.target_id_type in (owner.id_type, "UNSPECIFIED") and _share_found(owner, paths) >= 0.5

    if BAKED_KEY in bpy.data.objects.get(slot.name_display, ()):
        return [owner for owner in owners if owner.name == slot.name_display]
    owners = [owner for owner in owners if BAKED_KEY not in owner]
    names = (slot.name_display, action.name.split("|")[0])
    named = [owner for name in names for owner in owners if owner.name == name and fits(owner)]
    if named or not any(path.startswith("pose.bones") for path in paths):
        return named[:1] or [owner for owner in owners if owner.name in action.name and fits(owner)][:1]
    return sorted(filter(fits, owners), key=lambda owner: -_share_found(owner, paths))[:1]


def _share_found(owner: Any, paths: frozenset[str]) -> float:
    def exists(path: str) -> bool:
        try:
            owner.path_resolve(path)
        except ValueError:
            return False
        return True

    return sum(map(exists, paths)) / max(len(paths), 1)


def _take_label(name: str, owners: list[Any]) -> str:
    """An action's name without its owner's: `Gun|Reload` and `Reload_Arms` are both `reload`."""
    for owner in owners:
        name = re.sub(re.escape(owner.name), "", name, count=1, flags=re.IGNORECASE)
    return "name " + re.sub(r"[\W_]+", "", name).casefold()


def _merged(takes: list[_Take], owners: list[Any]) -> list[_Take]:
    """Joins actions of different objects that share a name or a track, or that are simply active together."""
    takes.sort(key=lambda take: min(owners.index(owner) for owner in take.owners()))
    merged: list[_Take] = []
    for take in takes:
        free = [other for other in merged if not other.owners() & take.owners()]
        partners = [other for other in free if other.labels & take.labels][:1]
        if not partners and _is_active(take):
            partners = [other for other in free if _is_active(other)][:1]
        if partners:
            partners[0].bindings += take.bindings
        else:
            merged.append(take)
    return merged


def _is_active(take: _Take) -> bool:
    owner, action, _ = take.bindings[0]
    return bool(owner.animation_data and owner.animation_data.action == action)


def _rates(actions: Sequence[Any], lists: PathLists) -> list[float]:
    grids = {action: lists.grid_of(action, scene_fps()) for action in actions if FPS_KEY not in action}
    usual = usual_rate(list(grids.values()), scene_fps())
    return [
        grids[action].rate(usual, scene_fps()) if action in grids else action[FPS_KEY] for action in actions
    ]


def _clip(take: _Take, lists: PathLists, fps: float) -> ClipSource:
    actions = [action for _, action, _ in take.bindings]
    firsts, lasts = zip(*(action.frame_range for action in actions), strict=True)
    return ClipSource(
        name=take.name,
        bindings=tuple(Binding.of(*binding, lists) for binding in take.bindings),
        first=min(firsts),
        last=max(lasts),
        fps=fps,
        scene_fps=scene_fps(),
        source=actions[0].get(SOURCE_KEY, "action"),
        rest_mismatch_cm=actions[0].get(MISMATCH_KEY),
    )


def _as_layer(clip: ClipSource, owners: list[Any], lists: PathLists) -> ClipSource:
    """An action that a strip adds to others makes sense only together with them."""
    owner: Any = clip.bindings[0].owner.get()
    using = [pair for pair in strips_of(owner) if pair[1].action == clip.bindings[0].action.get()]
    is_layer = using and all(layers.is_layer(strip) for _, strip in using)
    return _through_nla(clip, owners, lists, owner, *using[0]) if is_layer else clip


def _through_nla(
    clip: ClipSource, owners: list[Any], lists: PathLists, owner: Any, top: Any, strip: Any
) -> ClipSource:
    names = layers.stack_under(owner, top, strip)
    bindings = tuple(
        Binding.of(each, heard.action, heard.action_slot, lists, track.name)
        for each, track, heard in layers.strips_in(owners, names, strip)
    )
    return (
        replace(clip, bindings=bindings, first=strip.frame_start, last=strip.frame_end) if bindings else clip
    )


def _parts_of(clip: ClipSource, owners: list[Any], lists: PathLists, only_clip: bool) -> Iterator[ClipSource]:
    """Of a long take: strips that play part of it or retime it, and the spans between its markers."""
    action: Any = clip.bindings[0].action.get()
    for owner, track, strip in ((each, *pair) for each in owners for pair in strips_of(each)):
        first, last = strip.action_frame_start, strip.action_frame_end
        if strip.action != action or clip.is_layered:
            continue
        if layers.is_retimed(strip):
            name = f"{strip.name} (strip)" if strip.name == clip.name else strip.name
            yield replace(_through_nla(clip, owners, lists, owner, track, strip), name=name, source="strip")
        elif last - first < clip.last - clip.first - 1:
            yield replace(clip, name=strip.name, first=first, last=last, source="strip")
    markers = list(action.pose_markers) or (list(bpy.context.scene.timeline_markers) if only_clip else [])
    starts = sorted((m.frame, m.name) for m in markers if clip.first - 1 < m.frame < clip.last)
    ends = [frame - 1 for frame, _ in starts[1:]] + [clip.last]
    for (first, name), last in zip(starts, ends, strict=False):
        # Blender names a marker F_12 until someone gives it a meaning.
        if last > first and not re.fullmatch(r"F_-?\d+|Marker", name):
            yield replace(clip, name=name, first=first, last=last, source="markers")


def _cut_by_unity(clip: ClipSource) -> Iterator[ClipSource]:
    action: Any = clip.bindings[0].action.get()
    for cut in action.get(RANGES_KEY, ()):
        first, last = max(cut["first"], clip.first), min(cut["last"], clip.last)
        if first <= last:
            yield replace(clip, name=cut["name"], first=first, last=last, source="unity")


def _named_range(name: str, entry: Any, clips: Mapping[str, ClipSource]) -> ClipSource:
    match entry:
        case {"frames": [first, last], **rest} if set(rest) <= {"clip"}:
            takes = [clip for clip in clips.values() if not clip.is_range]
            takes = [clip for clip in takes if clip.source == "action"] or takes
            if not rest and len(takes) != 1:
                raise PoseLabError(f"The range '{name}' must say which clip it is part of. Give it a 'clip'.")
            try:
                take = resolve(rest["clip"], clips) if rest else takes[0]
            except PoseLabError as error:
                raise PoseLabError(f"The range '{name}' in the rig's 'clips': {error}") from error
        case _:
            raise PoseLabError(
                f'The clip \'{name}\' must be a file name, or {{"clip": NAME, "frames": [FIRST, LAST]}}.'
            )
    first, last = number(first, "frames"), number(last, "frames")
    if not take.first - 1 < first <= last < take.last + 1:
        raise PoseLabError(
            f"The clip '{name}' asks for frames {first:g} to {last:g} of '{take.name}', "
            f"which runs from {take.first:g} to {take.last:g}."
        )
    return replace(take, name=name, first=first, last=last, source="range", split_into=())
