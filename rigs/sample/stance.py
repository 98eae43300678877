"""The idle pose, and the moves that clips make from it. Offsets are (left, forward, up)."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .digits import Angles, all_seven
from .holds import HANDGUARD, PISTOL_GRIP
from .posing import Arm, Pose
from .skeleton import EYE, GUN_AT_IDLE, PART_HEADS
from .space import Array, X, Y, Z, from_gun_axes, shift, turn

HOLDS = {"l": HANDGUARD, "r": PISTOL_GRIP}

# From the eye.
SHOULDERS = {"l": (17.5, 10.0, -18.5), "r": (-20.0, -22.0, -13.0)}
POLES = {"l": (-2.0, 35.0, -63.0), "r": (-31.0, 0.0, -61.0)}

IDLE = Pose(
    gun=GUN_AT_IDLE,
    parts={name: np.eye(4) for name in PART_HEADS},
    arms={
        side: Arm(
            shoulder=EYE + from_gun_axes(SHOULDERS[side]),
            pole=EYE + from_gun_axes(POLES[side]),
            hand_space=GUN_AT_IDLE @ hold.hand_space(),
            digits=hold.digits,
        )
        for side, hold in HOLDS.items()
    },
)


def move(offset: ArrayLike, turns: ArrayLike = (0, 0, 0), pivot: ArrayLike = (0, 0, 0)) -> Array:
    """`turns` are roll (lifts the right side), pitch (lifts the muzzle) and swing (takes it left)."""
    roll, pitch, swing = np.asarray(turns)
    centre = from_gun_axes(pivot)
    rotation = turn(Z, swing) @ turn(-X, pitch) @ turn(Y, roll)
    return shift(centre + from_gun_axes(offset)) @ rotation @ shift(-centre)


def with_gun_moved(pose: Pose, gun_move: Array) -> Pose:
    """The hands go with the gun."""
    gun = pose.gun @ gun_move
    carry = gun @ np.linalg.inv(pose.gun)
    arms = {side: replace(arm, hand_space=carry @ arm.hand_space) for side, arm in pose.arms.items()}
    return replace(pose, gun=gun, arms=arms)


def with_arm(pose: Pose, side: str, arm: Arm) -> Pose:
    return replace(pose, arms=pose.arms | {side: arm})


def with_arm_moved(pose: Pose, side: str, shoulder: ArrayLike, pole: ArrayLike) -> Pose:
    """The hand stays where it is."""
    arm = pose.arms[side]
    moved = replace(arm, shoulder=arm.shoulder + from_gun_axes(shoulder), pole=arm.pole + from_gun_axes(pole))
    return with_arm(pose, side, moved)


def with_digits(pose: Pose, side: str, digits: Angles, share: float) -> Pose:
    """Takes the named digits `share` of the way to new angles."""
    arm = pose.arms[side]
    blended = {
        name: [
            now + share * (goal - now)
            for now, goal in zip(all_seven(arm.digits[name]), all_seven(angles), strict=True)
        ]
        for name, angles in digits.items()
    }
    return with_arm(pose, side, replace(arm, digits={**arm.digits, **blended}))
