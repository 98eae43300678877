"""Hanging a loose weapon on a bone, as a game does, in a way that can be taken back."""

from collections.abc import Iterable
from typing import Any

import bpy
from mathutils import Matrix

from poselab.support.plain import Reply

SETTINGS = ("weapon_rides", "weapon_seat")
_MARK = "poselab_rides"
"""On each bone or object that was hung: the bone, the seat, and whether that was sure."""
_CONSTRAINT = "Pose Lab: Rides"
_SEATS = {
    "in_hand": "With its grip in the hand",
    "on_bone": "With its origin and axes on the bone's",
    "upright": "With its origin on the bone, unturned",
    "at_rest": "Where it lies with the arms at rest",
    "in_place": "Where it lies at idle",
}


def hang(targets: Iterable[Any], bone: Any, onto: Matrix, seated: Reply) -> None:
    """`onto` takes the targets from where they are in the world into the space of a bone or object."""
    subtarget = "" if bone == bone.id_data else bone.name
    for target in targets:
        target[_MARK] = seated | {"onto": [list(row) for row in onto]}
        if target == target.id_data and target.parent is None:
            target.parent = bone.id_data
            target.parent_type, target.parent_bone = "BONE" if subtarget else "OBJECT", subtarget
            # A bone's children hang from its tail.
            to_tail = Matrix.Translation((0, -bone.bone.length if subtarget else 0, 0))
            target.matrix_parent_inverse = to_tail @ onto
        else:
            rides = target.constraints.new("CHILD_OF")
            rides.name, rides.target, rides.subtarget = _CONSTRAINT, bone.id_data, subtarget
            rides.inverse_matrix, rides.set_inverse_pending = onto, False
    bpy.context.view_layer.update()


def carrier_of(rider: Any) -> Any:
    """The bone or object that it was hung on."""
    rides = rider.constraints.get(_CONSTRAINT)
    thing, bone = (
        (rides.target, rides.subtarget) if rides else (rider.id_data.parent, rider.id_data.parent_bone)
    )
    return thing.pose.bones.get(bone, thing) if thing and thing.pose else thing


def riders(objects: Iterable[Any]) -> dict[Any, Reply]:
    """The bones and objects that were hung, and how."""
    holders = (holder for thing in objects for holder in (thing, *(thing.pose.bones if thing.pose else ())))
    # An exporter may have turned the mark into text.
    return {holder: holder[_MARK].to_dict() for holder in holders if hasattr(holder.get(_MARK), "to_dict")}


def take_off(targets: Iterable[Any]) -> None:
    for target in targets:
        del target[_MARK]
        if rides := target.constraints.get(_CONSTRAINT):
            target.constraints.remove(rides)
        elif target == target.id_data:
            target.parent = None
    bpy.context.view_layer.update()


def doubts_of(objects: Iterable[Any], setup: Reply) -> list[Reply]:
    seated = next(iter(riders(objects).values()), None)
    if seated is None or seated["is_sure"] or "weapon_seat" in setup:
        return []
    options = {
        seat: {"label": label, "settings": {"weapon_rides": seated["bone"], "weapon_seat": seat}}
        for seat, label in _SEATS.items()
    }
    how = _SEATS[seated["seat"]]
    message = (
        f"No file says how the weapon sits on '{seated['bone']}', so it is put {how[0].lower()}{how[1:]}."
    )
    chosen = options.pop(seated["seat"])
    return [
        {"setting": "weapon_seat", "message": message, "chosen": chosen, "alternatives": [*options.values()]}
    ]
