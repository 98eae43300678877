"""From a pose as an animator thinks of it to every bone's place in the world."""

from dataclasses import dataclass

import numpy as np

from poselab._core import two_bone_ik

from .digits import Angles
from .skeleton import BONES, FOREARM_CM, GUN_AT_IDLE, GUN_BONE, TWIST_BONES, UPPER_ARM_CM, hand_bones
from .space import Array, Y, bone_frame, shift, turn, twist_degrees, unit

_ELBOW_ROLL_SHARE = 0.1


@dataclass(frozen=True)
class Arm:
    shoulder: Array
    pole: Array
    hand_space: Array
    digits: Angles


@dataclass(frozen=True)
class Pose:
    gun: Array
    parts: dict[str, Array]  # each part's move from home, about the gun's origin
    arms: dict[str, Arm]


def arm_bones(side: str, arm: Arm) -> dict[str, Array]:
    target = arm.hand_space[:3, 3]
    elbow, wrist = np.array(
        two_bone_ik(arm.shoulder.tolist(), target.tolist(), arm.pole.tolist(), UPPER_ARM_CM, FOREARM_CM)
    )
    if np.linalg.norm(wrist - target) > 1e-3:
        raise ValueError(f"hand_{side} is out of reach: move its shoulder closer")
    rest = {name.removesuffix(f"_{side}"): bone.rest for name, bone in BONES.items()}
    bones = hand_bones(side, arm.hand_space, arm.digits)
    along = unit(wrist - elbow)
    forearm = bone_frame(elbow, along, arm.shoulder - elbow)
    unrolled_hand = forearm @ np.linalg.inv(rest["lowerarm"]) @ rest["hand"]
    roll = twist_degrees(bones[f"hand_{side}"] @ np.linalg.inv(unrolled_hand), along)
    bones[f"clavicle_{side}"] = shift(arm.shoulder - rest["upperarm"][:3, 3]) @ rest["clavicle"]
    bones[f"upperarm_{side}"] = bone_frame(arm.shoulder, elbow - arm.shoulder, along)
    for name, share in {"lowerarm": 0.0, **TWIST_BONES}.items():
        rolled = turn(Y, roll * (_ELBOW_ROLL_SHARE + (1 - _ELBOW_ROLL_SHARE) * share))
        bones[f"{name}_{side}"] = forearm @ shift(Y * share * FOREARM_CM) @ rolled
    return bones


def world_bones(pose: Pose) -> dict[str, Array]:
    bones = {"root": BONES["root"].rest}
    for name, move in {GUN_BONE: np.eye(4), **pose.parts}.items():
        bones[name] = pose.gun @ move @ np.linalg.inv(GUN_AT_IDLE) @ BONES[name].rest
    for side, arm in pose.arms.items():
        bones |= arm_bones(side, arm)
    return bones


def offsets_from_rest(pose: Pose) -> dict[str, Array]:
    """Each bone's `matrix_basis`."""
    world = world_bones(pose)
    offsets = {}
    for name, bone in BONES.items():
        carried = world[bone.parent] @ np.linalg.inv(BONES[bone.parent].rest) if bone.parent else np.eye(4)
        offsets[name] = np.linalg.inv(carried @ bone.rest) @ world[name]
    return offsets
