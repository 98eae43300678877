"""What a set-up names that the scene no longer has, as after a bone or clip was renamed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from poselab.animation.catalogue import find_clips, resolve_name
from poselab.errors import PoseLabError
from poselab.support.plain import Reply, as_list


class Lost(NamedTuple):
    setting: str
    entry: str
    """Of a setting that is a table."""
    name: str

    @property
    def is_clip(self) -> bool:
        return self.setting in ("idle_clip", "clips")


def nodes_in_scene() -> list[str]:
    things = bpy.context.scene.objects
    return [*(name for thing in things if thing.pose for name in thing.pose.bones.keys()), *things.keys()]  # noqa: SIM118


def clips_in_scene() -> list[str]:
    return list(find_clips(list(bpy.context.scene.objects), {}))


def lost_in(setup: Reply) -> list[Lost]:
    nodes, clips = set(nodes_in_scene()), [*clips_in_scene(), *_table(setup, "clips")]

    def is_there(stated: Lost) -> bool:
        try:
            return bool(resolve_name(stated.name, clips)) if stated.is_clip else stated.name in nodes
        except PoseLabError:
            return False

    return [stated for stated in _stated(setup) if not is_there(stated)]


def _table(setup: Reply, key: str) -> Reply:
    return setup[key] if isinstance(setup.get(key), dict) else {}


def _stated(setup: Reply) -> Iterator[Lost]:
    for key in ("bones", "parts"):
        for entry, names in _table(setup, key).items():
            listed = as_list(names) if isinstance(names, str | list) else ()
            yield from (Lost(key, entry, name) for name in listed if name and isinstance(name, str))
    for entry, span in _table(setup, "clips").items():
        yield from [Lost("clips", entry, span["clip"])] if isinstance(span, dict) and "clip" in span else ()
    for key in ("eye_follows", "weapon_rides", "idle_clip"):
        yield from [Lost(key, "", setup[key])] if setup.get(key) and isinstance(setup[key], str) else ()


def restated(setup: Reply, lost: Lost, name: str) -> Reply:
    """The changes that put a name in the lost one's place. With none, it is guessed again."""
    value: Any = name or None
    if lost.setting == "clips" and name:
        value = {"clip": name}
    if lost.setting == "parts":
        names = (name if own == lost.name else own for own in as_list(setup["parts"][lost.entry]))
        value = list(filter(None, names)) or None
    changes = {lost.setting: {lost.entry: value} if lost.entry else value}
    if lost.setting == "parts" and value is None:
        changes["point_parts"] = {
            at: None for at, part in _table(setup, "point_parts").items() if part == lost.entry
        }
    return changes | ({"weapon_seat": None} if lost.setting == "weapon_rides" and not name else {})
