"""The bones at rest: an A pose with Unreal's names."""

from typing import NamedTuple

import numpy as np

from .digits import DIGITS, RELAXED, Angles, digit_frames
from .space import Array, X, Y, Z, apply, bone_frame, frame, from_gun_axes, shift, unit

SIDES = ("l", "r")
UPPER_ARM_CM = 29.5
FOREARM_CM = 26.5
REST_ELBOW_BEND = np.radians(28)
TWIST_BONES = {"lowerarm_twist_02": 1 / 3, "lowerarm_twist_01": 2 / 3}  # share of the way to the wrist

# In hand space, where the resting forearm lies along X.
ELBOW = -FOREARM_CM * X
UPPER_ARM_DIRECTION = np.cos(REST_ELBOW_BEND) * X - np.sin(REST_ELBOW_BEND) * Y
SHOULDER = ELBOW - UPPER_ARM_CM * UPPER_ARM_DIRECTION

EYE = np.array([0.0, 0.0, 160.0])
GUN_AT_IDLE = shift(EYE + from_gun_axes((-15.5, 29.0, -18.0)))
GUN_BONE = "ik_hand_gun"
PART_HEADS = {"carrier": (0.0, 12.0, 5.4), "magazine": (0.0, 12.7, -2.0), "trigger": (0.0, 4.2, 0.8)}


class Bone(NamedTuple):
    parent: str | None
    rest: Array
    length: float


def hand_space_at_rest(side: str) -> Array:
    outward = X if side == "l" else -X
    upper_arm = unit(outward - 1.1 * Z)
    along = np.cos(REST_ELBOW_BEND) * upper_arm - np.sin(REST_ELBOW_BEND) * Y
    thumbward = -np.sin(REST_ELBOW_BEND) * upper_arm - np.cos(REST_ELBOW_BEND) * Y
    shoulder = 19 * outward + 8 * Y + 141 * Z
    wrist = shoulder + UPPER_ARM_CM * upper_arm + FOREARM_CM * along
    return frame(along, thumbward, unit(1.1 * outward + Z), wrist)


def placed(hand_space: Array, local: Array) -> Array:
    """A hand-space bone frame in the world, right-handed even where the hand is mirrored."""
    world = hand_space @ local
    return bone_frame(world[:3, 3], world[:3, 1], world[:3, 2])


def hand_bones(side: str, hand_space: Array, angles: Angles) -> dict[str, Array]:
    bones = {f"hand_{side}": placed(hand_space, bone_frame((0, 0, 0), X, Z))}
    for digit in DIGITS:
        for number, joint in enumerate(digit_frames(digit, angles[digit])[:3], start=1):
            bones[f"{digit}_{number:02}_{side}"] = placed(hand_space, joint)
    return bones


def _arm(side: str) -> dict[str, Bone]:
    space = hand_space_at_rest(side)
    shoulder = apply(space, SHOULDER)
    collar = shoulder * (0.12, 0.6, 1.0)
    upper_arm = placed(space, bone_frame(SHOULDER, UPPER_ARM_DIRECTION, Y))
    forearm = placed(space, bone_frame(ELBOW, X, Y))
    clavicle = bone_frame(collar, shoulder - collar, Z)
    bones = {
        f"clavicle_{side}": Bone("root", clavicle, float(np.linalg.norm(shoulder - collar))),
        f"upperarm_{side}": Bone(f"clavicle_{side}", upper_arm, UPPER_ARM_CM),
        f"lowerarm_{side}": Bone(f"upperarm_{side}", forearm, FOREARM_CM),
    }
    for name, share in TWIST_BONES.items():
        bones[f"{name}_{side}"] = Bone(f"lowerarm_{side}", forearm @ shift(Y * share * FOREARM_CM), 6.0)
    hand = hand_bones(side, space, RELAXED)
    bones[f"hand_{side}"] = Bone(f"lowerarm_{side}", hand[f"hand_{side}"], DIGITS["middle"].knuckle[0])
    for digit, shape in DIGITS.items():
        parent = f"hand_{side}"
        for number, length in enumerate(shape.lengths, start=1):
            name = f"{digit}_{number:02}_{side}"
            bones[name] = Bone(parent, hand[name], length)
            parent = name
    return bones


def _weapon() -> dict[str, Bone]:
    bones = {GUN_BONE: Bone("root", GUN_AT_IDLE @ bone_frame((0, 0, 0), -Y, Z), 10.0)}
    for name, head in PART_HEADS.items():
        along, up = (-Y, Z) if name == "carrier" else (-Z, -Y)
        bones[name] = Bone(GUN_BONE, GUN_AT_IDLE @ bone_frame(from_gun_axes(head), along, up), 4.0)
    return bones


# Parents come before their children.
BONES = {"root": Bone(None, np.eye(4), 20.0), **_arm("l"), **_arm("r"), **_weapon()}
