"""Which bone or object has to be moved for a constrained one to go where it is wanted."""

from dataclasses import dataclass
from typing import Any

from poselab.animation.owners import is_moved_by_driver

# Rigify's bones that follow others, which an animator never touches.
_MECHANISM = ("MCH-", "ORG-", "DEF-")
_FULL = 0.999


@dataclass(frozen=True)
class IkControls:
    """What drives an arm that has an IK constraint."""

    target: Any
    pole: Any | None
    root: Any
    """The chain's first bone. With no pole, turning it swings the elbow."""


def active_constraints(holder: Any) -> list[Any]:
    return [c for c in holder.constraints if c.enabled and c.is_valid and c.influence > 1 - _FULL]


def _target_of(thing: Any, bone: str) -> Any:
    return thing.pose.bones[bone] if bone and thing.pose and bone in thing.pose.bones else thing


def is_bone(holder: Any) -> bool:
    return bool(holder != holder.id_data)


def _has_mechanism(holder: Any) -> bool:
    """An exported rig keeps its bones' names, but not their constraints."""
    return is_bone(holder) and any(bone.constraints for bone in holder.id_data.pose.bones)


def original_of(holder: Any) -> Any:
    """Rigify's controls drive the ORG bone, which the DEF bone follows by way of its tweaks."""
    if is_bone(holder) and holder.name.startswith("DEF-") and _has_mechanism(holder):
        return holder.id_data.pose.bones.get("ORG-" + holder.name[4:], holder)
    return holder


def leader_of(holder: Any, kinds: tuple[str, ...] = ("COPY_TRANSFORMS",)) -> Any:
    """The end of the chain of constraints that make a bone or object a full copy of another."""
    seen = [original_of(holder)]
    while copies := [c for c in active_constraints(seen[-1]) if c.type in kinds and _copies_outright(c)]:
        leader = _target_of(copies[-1].target, copies[-1].subtarget)
        if leader in seen:
            break
        seen.append(leader)
    return seen[-1]


def _copies_outright(constraint: Any) -> bool:
    axes = all(getattr(constraint, f"use_{axis}", True) for axis in "xyz")
    in_place = constraint.owner_space == constraint.target_space and constraint.owner_space in (
        "WORLD",
        "POSE",
    )
    return bool(
        constraint.influence > _FULL
        and axes
        and in_place
        and getattr(constraint, "mix_mode", "REPLACE") == "REPLACE"
    )


def is_aimed(holder: Any) -> bool:
    """Whether a bone only points at a target, as in Rigify's fingers, and so may not take a roll."""
    return any(c.type in ("STRETCH_TO", "DAMPED_TRACK") for c in active_constraints(leader_of(holder)))


def _handle_of(holder: Any) -> Any:
    """The control that carries a mechanism bone."""
    holder = leader_of(holder)
    while is_bone(holder) and holder.name.startswith("MCH-") and holder.parent:
        placed = leader_of(holder, ("COPY_LOCATION",)) if is_aimed(holder) else holder
        holder = leader_of(holder.parent if placed == holder else placed)
    return holder


def control_of(holder: Any) -> Any:
    """What to turn so that a bone turns."""
    return _handle_of(leader_of(holder, ("COPY_TRANSFORMS", "COPY_ROTATION")))


def is_driven(holder: Any) -> bool:
    """Whether the rig's own constraints work a helper such as a twist bone."""
    return bool(active_constraints(holder)) or (holder.name.startswith(_MECHANISM) and _has_mechanism(holder))


def ik_of(forearm: Any, hand: Any) -> IkControls | None:
    for holder in (leader_of(forearm), leader_of(hand)):
        for constraint in reversed(active_constraints(holder)):
            if constraint.type == "IK" and constraint.target:
                above = holder.parent_recursive
                length = (
                    constraint.chain_count - constraint.use_tail if constraint.chain_count else len(above)
                )
                pole = constraint.pole_target and _target_of(
                    constraint.pole_target, constraint.pole_subtarget
                )
                return IkControls(
                    target=_handle_of(_target_of(constraint.target, constraint.subtarget)),
                    pole=pole and _handle_of(pole),
                    root=[holder, *above][min(length, len(above))],
                )
    return None


def carrier_of(holder: Any) -> Any | None:
    """What a constraint makes a bone or object move with, in place of its parent."""
    for constraint in reversed(active_constraints(holder)):
        if constraint.type == "ARMATURE":
            end = max(constraint.targets, key=lambda end: end.weight, default=None)
        elif constraint.type == "CHILD_OF" or (
            constraint.type == "COPY_TRANSFORMS" and _copies_outright(constraint)
        ):
            end = constraint
        else:
            continue
        if end and end.target and getattr(end, "weight", 1) > 0:
            return _target_of(end.target, end.subtarget)
    return None


def hindrance(holder: Any, has_to_slide: bool) -> str:
    """The end of a sentence that says why a bone may not have gone where it was put."""
    if names := ", ".join(f"'{constraint.name}'" for constraint in active_constraints(holder)):
        return f", held by {names}"
    if is_moved_by_driver(holder):
        return ", held by a driver"
    return ", connected to its parent" if has_to_slide and is_bone(holder) and holder.bone.use_connect else ""
