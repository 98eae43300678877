"""The idle hold with five faults, each of which breaks one rule."""

from dataclasses import replace

import numpy as np

from .curves import FPS, curve
from .faults import FAULTS, PLATEAU_S, SECONDS
from .posing import Pose
from .space import from_gun_axes, shift
from .stance import IDLE, move, with_arm, with_arm_moved, with_digits, with_gun_moved

LAST_FRAME = round(SECONDS * FPS)

_POP = np.array([-11.0, 0.0, -6.5])
_DRIFT = np.array([0.0, 3.0, 0.0])
# Moves of the shoulder and of the pole.
_FOREARM_INTO_STOCK = np.array([(-1, -8, 6), (24, 2, 9)])
_WRIST_OVER_BENT = np.array([(2, 9, -4), (-6, 13, -3)])
_FINGER_BACKWARD = {"ring": (78, -50, 0, -3.5, 0)}
# The rifle hides that finger from the eye, so it moves aside to show it.
_SHOW_GUN = np.array([(11.0, -3.0, -2.0), (14.0, 2.0, 0.0)])
_SHOW_ARMS = {"l": np.array([(4, -4, -1), (-3, -2, 1)]), "r": np.array([(0, -4, -1), (1, -5, -2)])}


def _amount(name: str, frame: int) -> float:
    fault = FAULTS[name]
    start, peak, end = (round(seconds * FPS) for seconds in (fault.from_s, fault.peak_s, fault.to_s))
    stay = 0 if name == "pop" else round(PLATEAU_S * FPS / 2)
    return float(curve({start: 0, peak - stay: 1, peak + stay: 1, end: 0}, frame))


def _with_finger_backward(pose: Pose, amount: float) -> Pose:
    pose = with_gun_moved(pose, move(*amount * _SHOW_GUN))
    for side, moves in _SHOW_ARMS.items():
        pose = with_arm_moved(pose, side, *amount * moves)
    # Its small sideways bends go first, or they would count as a second fault while it is nearly straight.
    pose = with_digits(pose, "l", {"ring": pose.arms["l"].digits["ring"][:5]}, min(1, 6 * amount))
    return with_digits(pose, "l", _FINGER_BACKWARD, amount)


def faulty(frame: int) -> Pose:
    jump = _amount("pop", frame) * _POP
    pose = with_gun_moved(IDLE, move(jump))
    for side in pose.arms:
        pose = with_arm_moved(pose, side, jump, jump)

    drift = _amount("drifting_hand", frame) * _DRIFT
    left = pose.arms["l"]
    pose = with_arm(pose, "l", replace(left, hand_space=shift(from_gun_axes(drift)) @ left.hand_space))

    pose = with_arm_moved(pose, "r", *_amount("forearm_in_rifle", frame) * _FOREARM_INTO_STOCK)
    pose = with_arm_moved(pose, "l", *_amount("bent_wrist", frame) * _WRIST_OVER_BENT)
    return _with_finger_backward(pose, _amount("backward_finger", frame))
