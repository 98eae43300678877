"""The data-blocks that can be animated, and the curves that animate them."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import bpy
import numpy as np

_COLLECTIONS = {
    "OBJECT": "objects",
    "KEY": "shape_keys",
    "ARMATURE": "armatures",
    "CAMERA": "cameras",
    "LIGHT": "lights",
    "ACTION": "actions",
}


@dataclass(frozen=True)
class Ref:
    """A data-block, held in a way that survives undo and renaming."""

    collection: str
    uid: int

    @classmethod
    def to(cls, block: Any) -> "Ref":
        return cls(_COLLECTIONS[block.id_type], block.session_uid)

    def get(self) -> Any | None:
        return next((b for b in getattr(bpy.data, self.collection) if b.session_uid == self.uid), None)


def objects_behind(refs: Iterable[Ref]) -> list[Any]:
    """Those that still exist."""
    objects = {thing.session_uid: thing for thing in bpy.data.objects}
    return [objects[ref.uid] for ref in refs if ref.uid in objects]


def owners_of(objects: Iterable[Any]) -> list[Any]:
    """The objects, and those of their data whose animation changes a measure."""
    owners = []
    for thing in objects:
        data = thing.data if thing.type in ("ARMATURE", "CAMERA") else getattr(thing.data, "shape_keys", None)
        owners += [thing] if data is None else [thing, data]
    return list(dict.fromkeys(owners))


def bags_of(action: Any, slot: Any | None = None) -> list[Any]:
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return [bag for bag in bags if slot is None or bag.slot_handle == slot.handle]


def curves_of(action: Any, slot: Any | None = None) -> Iterator[Any]:
    return chain.from_iterable(bag.fcurves for bag in bags_of(action, slot))


def slot_of(action: Any, handle: int) -> Any:
    return next((slot for slot in action.slots if slot.handle == handle), None)


def strips_of(owner: Any) -> Iterator[tuple[Any, Any]]:
    """Each NLA track with each of its strips that plays an action, inside meta strips too."""
    for track in owner.animation_data.nla_tracks if owner.animation_data else ():
        strips = list(track.strips)
        for strip in strips:
            strips += strip.strips
            if strip.action and strip.action_slot:
                yield track, strip


def played_by(owner: Any) -> list[tuple[Any, Any]]:
    """The actions and slots that an owner has: the active one, then those of its strips."""
    data = owner.animation_data
    active = [(data.action, data.action_slot)] if data and data.action and data.action_slot else []
    return active + [(strip.action, strip.action_slot) for _, strip in strips_of(owner)]


def playing_on(owner: Any) -> list[tuple[Any, Any]]:
    """Those of an owner's actions and slots that Blender evaluates."""
    data = owner.animation_data
    active = [(data.action, data.action_slot)] if data and data.action and data.action_slot else []
    heard = [strip for track, strip in strips_of(owner) if data.use_nla and not (track.mute or strip.mute)]
    return active + [(strip.action, strip.action_slot) for strip in heard]


def is_animated(owner: Any) -> bool:
    return bool(owner and owner.animation_data and (played_by(owner) or owner.animation_data.drivers))


def is_moved_by_driver(target: Any) -> bool:
    """Whether a driver sets the location, rotation or scale of a bone or object."""
    data = target.id_data.animation_data
    starts = tuple(
        target.path_from_id("scale").removesuffix("scale") + name for name in ("loc", "rot", "scale")
    )
    return bool(data) and any(not curve.mute and curve.data_path.startswith(starts) for curve in data.drivers)


def drop_animation(objects: Iterable[Any]) -> None:
    for owner in owners_of(objects):
        owner.animation_data_clear()


def action_names() -> list[str]:
    return list(bpy.data.actions.keys())


def actions_now() -> set[Any]:
    return set(bpy.data.actions)


@contextmanager
def appending_with_actions(path: Path) -> Iterator[tuple[Any, Any]]:
    """Appends what the block asks for from a .blend, and all its actions: unassigned ones are clips too."""
    with bpy.data.libraries.load(str(path)) as (stored, appended):
        appended.actions = stored.actions
        yield stored, appended
    for action in filter(None, appended.actions):
        action.use_fake_user = True


def address_slots_to(owner: Any, actions: Iterable[Any]) -> None:
    """An unused slot goes to the object of its name, and appending may have changed that."""
    for slot in (slot for action in actions for slot in action.slots):
        slot.name_display = owner.name


def remove_actions_since(older: set[Any]) -> None:
    bpy.data.batch_remove(actions_now() - older)


def checksum(action: Any) -> int:
    """Changes when any key does."""
    total, keys = 0, np.empty(0, np.float32).data
    for curve in curves_of(action):
        points = curve.keyframe_points
        if len(keys) != 2 * len(points):
            keys = np.empty(2 * len(points), np.float32).data
        points.foreach_get("co", keys)
        total = zlib.crc32(keys, total + curve.mute + len(curve.modifiers))
    return total
