"""The reload. Every table is keyed by frame."""

from dataclasses import replace

import numpy as np

from .curves import curve
from .holds import HANDGUARD, MAGAZINE
from .posing import Pose
from .skeleton import PART_HEADS
from .space import Array
from .stance import IDLE, move, with_arm, with_arm_moved, with_digits, with_gun_moved

LAST_FRAME = 80

# The rifle comes up and cants, dips as the magazine is tugged out and jumps as it is driven home.
_GUN_OFFSET = {
    0: (0, 0, 0),
    14: (1, 8, 7),
    21: (1, 8.3, 7.7),
    25: (1.6, 8, 6.2),
    34: (0.4, 8, 7.6),
    49: (1, 8.3, 6.8),
    53: (1, 8.3, 6.7),
    55: (0.2, 8.5, 8.6),
    60: (1, 8, 7),
    76: (0, -0.3, -0.3),
    80: (0, 0, 0),
}
_GUN_TURNS = {
    0: (0, 0, 0),
    15: (-27, 15, 17),
    21: (-29, 16, 18),
    25: (-25, 13.5, 18),
    35: (-31, 17, 16),
    49: (-29, 15.5, 18),
    53: (-29, 15, 18),
    55: (-32, 18.5, 17),
    61: (-27, 14, 17),
    76: (1, -0.5, 0),
    80: (0, 0, 0),
}

# The magazine runs straight while its top is in the well.
_MAGAZINE_OFFSET = {
    21: (0, 0, 0),
    25: (0, 0, -7),
    28: (1, -2, -14),
    35: (2, -16, -33),
    38: (2, -17, -34),
    45: (0.6, -1, -11),
    48: (0, 0, -6.5),
    51: (0, 0, -4.5),
    54: (0, 0, 0),
}
_MAGAZINE_TURNS = {25: (0, 0, 0), 35: (14, -13, -14), 38: (14, -13, -14), 48: (0, 0, 0)}

# The left hand: how far it has gone from the handguard to the magazine, and the arc it takes to get there.
_TO_MAGAZINE = {4: 0, 17: 1, 60: 1, 74: 0}
_ARC = {
    2: (0, 0, 0),
    7: (3, 0, -5),
    11: (9, -1, -4.5),
    14: (9.2, -1, -2.5),
    17: (3.2, -0.4, -0.3),
    19: (0, 0, 0),
    58: (0, 0, 0),
    60: (3.2, -0.4, -0.3),
    63: (9.2, -1, -2.5),
    66: (9, -1, -4.5),
    71: (3, 0, -5),
    76: (0, 0, 0),
}
_OPEN = {0: 0, 5: 1, 16: 1, 21: 0, 56: 0, 61: 1, 73: 1, 78: 0}
_OPEN_OFF_HANDGUARD = {
    "thumb": (0, 2, 6, 10, 0),
    "index": (8, 25, 14, 0, 0),
    "middle": (24, 28, 16, -3, 0),
    "ring": (36, 28, 16, -5, 0),
    "pinky": (44, 22, 12, -10, 0),
}
_OPEN_OFF_MAGAZINE = {
    "thumb": (4, 16, 14, 46, -6),
    "index": (6, 34, 20, 10, 0),
    "middle": (8, 38, 22, 6, 0),
    "ring": (4, 38, 22, 2, 0),
    "pinky": (0, 26, 16, -3, 0),
}

# Moves of the shoulder and of the pole, which keep each forearm behind its hand.
_STILL = ((0, 0, 0), (0, 0, 0))
_LEFT_ARM = {
    0: _STILL,
    10: ((-6, -9, 2), (10, 0, -1)),
    19: ((-1, -14, 0), (8, 0, -1)),
    26: ((0, -7, -1), (7, -1, -2)),
    36: ((1, -5, -2), (9, -3, -3)),
    48: ((0, -5, 0), (4, -3, -2)),
    58: ((0, -7, 1), (0, -3, -1)),
    67: ((0, -7, 2), (-2, -3, 0)),
    78: _STILL,
}
_RIGHT_ARM = {0: _STILL, 15: ((-2, 8, -2), (-19, 2, 7)), 60: ((-2, 8, -3), (-19, 2, 7)), 77: _STILL}


def _left_hand(frame: int, magazine: Array) -> Array:
    share = curve(_TO_MAGAZINE, frame)
    wrist, along, palm = (
        tuple((1 - share) * np.array(getattr(HANDGUARD, key)) + share * np.array(getattr(MAGAZINE, key)))
        for key in ("wrist", "along", "palm")
    )
    between = replace(HANDGUARD, wrist=wrist, along=along, palm=palm)
    return magazine @ move(curve(_ARC, frame)) @ between.hand_space()


def _with_left_digits(pose: Pose, frame: int) -> Pose:
    share, opened = float(curve(_TO_MAGAZINE, frame)), float(curve(_OPEN, frame))
    spread = with_digits(with_digits(pose, "l", _OPEN_OFF_HANDGUARD, 1), "l", _OPEN_OFF_MAGAZINE, share)
    closed = with_digits(pose, "l", MAGAZINE.digits, share)
    return with_digits(closed, "l", spread.arms["l"].digits, opened)


def reload(frame: int) -> Pose:
    pose = with_gun_moved(IDLE, move(curve(_GUN_OFFSET, frame), curve(_GUN_TURNS, frame)))
    magazine = move(curve(_MAGAZINE_OFFSET, frame), curve(_MAGAZINE_TURNS, frame), PART_HEADS["magazine"])
    pose = replace(pose, parts=pose.parts | {"magazine": magazine})
    pose = with_arm(pose, "l", replace(pose.arms["l"], hand_space=pose.gun @ _left_hand(frame, magazine)))
    pose = with_arm_moved(pose, "l", *curve(_LEFT_ARM, frame))
    pose = with_arm_moved(pose, "r", *curve(_RIGHT_ARM, frame))
    return _with_left_digits(pose, frame)
