"""Clips that only the NLA can play: a layer over other strips, or a strip with a timing of its own."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from poselab.animation.owners import strips_of

_TIMING = ("action_frame_start", "action_frame_end", "repeat", "scale", "use_reverse")
_BLENDING = ("blend_type", "extrapolation", "blend_in", "blend_out", "use_animated_influence", "influence")


def is_layer(strip: Any) -> bool:
    return bool(strip.blend_type != "REPLACE")


def is_retimed(strip: Any) -> bool:
    return bool(abs(strip.scale - 1) > 1e-3 or abs(strip.repeat - 1) > 1e-3 or strip.use_reverse)


def stack_under(owner: Any, top: Any, strip: Any) -> list[str]:
    """The names of a strip's track and of those it adds to, down to the first that replaces.

    None, if no strip under it replaces: its action is then a clip by itself.
    """
    tracks, names = list(owner.animation_data.nla_tracks), []
    for track in reversed(tracks[: tracks.index(top) + 1]):
        if heard := [other for other in track.strips if _overlap(other, strip)]:
            names.append(track.name)
            if not any(map(is_layer, heard)):
                return names
    return []


def strips_in(owners: Iterable[Any], names: Sequence[str], during: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each owner, track and strip of the named tracks that plays during a strip, the top track first."""
    for name in names:
        for owner in owners:
            for track, strip in strips_of(owner):
                if track.name == name and _overlap(strip, during):
                    yield owner, track, strip


def _overlap(strip: Any, other: Any) -> bool:
    return bool(strip.frame_start < other.frame_end and other.frame_start < strip.frame_end)


def add_strip(owner: Any, name: str, action: Any, slot: Any, span: Sequence[float], like: Any | None) -> Any:
    """A strip on a new, muted track. It plays the action in place, over `span` at least, or as `like`."""
    data = owner.animation_data or owner.animation_data_create()
    if data.use_tweak_mode:
        data.use_tweak_mode = False
    track = data.nla_tracks.new()
    track.name, track.mute = name, True
    strip = track.strips.new(name, 0, action)
    strip.name, strip.action_slot, strip.extrapolation = name, slot, "HOLD"
    strip.action_frame_start = min(span[0], action.frame_range[0])
    strip.action_frame_end = max(span[1], action.frame_range[1])
    for setting in (*_TIMING, *_BLENDING) if like else ():
        setattr(strip, setting, getattr(like, setting))
    strip.frame_start_ui = like.frame_start if like else strip.action_frame_start
    return strip


def remove_tracks(owners: Iterable[Any], names: Collection[str]) -> None:
    for owner in owners:
        tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
        for track in [track for track in tracks if track.name in names]:
            owner.animation_data.nla_tracks.remove(track)


def track_names(owners: Iterable[Any]) -> list[str]:
    return [track.name for owner in owners for track, _ in strips_of(owner)]
