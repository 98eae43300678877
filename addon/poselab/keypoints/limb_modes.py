"""Switching limbs from IK to FK, without which a turned bone would not show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from poselab.scene.controls import active_constraints


@dataclass(frozen=True)
class Switch:
    """A property that the action sets."""

    holder: Any
    name: str
    value: float
    line: str


def switches_to_fk(mapped: Sequence[Any]) -> list[Switch]:
    """Takes the mapped pose bones."""
    return [*_rigify_switches(mapped), *_ik_constraints(mapped)]


def _rigify_switches(mapped: Sequence[Any]) -> Iterator[Switch]:
    for bone in mapped:
        holder = bone.id_data.pose.bones.get(re.sub(r"_fk\b", "_parent", bone.name))
        if holder and holder != bone and "IK_FK" in holder:
            yield Switch(holder, '["IK_FK"]', 1.0, f"FK {holder.name}: IK_FK is keyed to 1")


def _ik_constraints(mapped: Sequence[Any]) -> Iterator[Switch]:
    """Those that solve a mapped bone, and those that tie the hand or foot to the same control."""
    for owner in dict.fromkeys(each for bone in mapped for each in (bone, *bone.children)):
        for ik in (constraint for constraint in active_constraints(owner) if constraint.type == "IK"):
            solved = [owner, *owner.parent_recursive][0 if ik.use_tail else 1 :][: ik.chain_count or None]
            if not set(solved) & set(mapped):
                continue
            for bone in (owner, *owner.children):
                for constraint in active_constraints(bone):
                    ends = getattr(constraint, "target", None), getattr(constraint, "subtarget", None)
                    if ends == (ik.target, ik.subtarget):
                        line = f"FK {bone.name}: its constraint '{constraint.name}' is keyed off"
                        yield Switch(constraint, "influence", 0.0, line)
