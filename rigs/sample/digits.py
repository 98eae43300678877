"""The hand's proportions and joints.

Hand space has the wrist at its origin, X toward the middle knuckle, Y toward the thumb's side and Z out of
the back of the hand. It serves both hands: the left one is placed by a mirroring transform.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .space import Array, Triple, X, Y, Z, bone_frame, shift, turn


class Digit(NamedTuple):
    knuckle: Triple
    lengths: Triple
    radii: tuple[float, float, float, float]  # at the three joints and the tip
    along: Triple = (1, 0, 0)
    nail: Triple = (0, 0, 1)


DIGITS = {
    "thumb": Digit((2.1, 1.9, -0.8), (4.5, 3.3, 2.6), (1.5, 1.2, 1.08, 0.88), (7, 6, -4), (0, 1, 0.6)),
    "index": Digit((9.3, 2.25, -0.15), (4.4, 2.6, 2.0), (1.1, 1.0, 0.87, 0.76)),
    "middle": Digit((9.5, 0.0, 0.0), (4.8, 2.95, 2.15), (1.1, 1.01, 0.88, 0.77)),
    "ring": Digit((9.0, -2.1, -0.15), (4.5, 2.8, 2.1), (1.04, 0.96, 0.84, 0.75)),
    "pinky": Digit((8.2, -4.0, -0.5), (3.6, 2.15, 1.85), (0.98, 0.87, 0.78, 0.71)),
}
FINGERS = ("index", "middle", "ring", "pinky")

# For each digit: the curl of its three joints, then the first joint's spread and roll, then, if they
# are not 0, how far the other two joints bend sideways.
Angles = Mapping[str, Sequence[float]]

RELAXED: Angles = {
    "thumb": (0, 12, 12, 0, 0),
    "index": (14, 18, 9, 8, 0),
    "middle": (15, 20, 10, 0, 0),
    "ring": (16, 21, 10, -7, 0),
    "pinky": (16, 21, 10, -16, 0),
}


def all_seven(angles: Sequence[float]) -> Sequence[float]:
    return [*angles, 0, 0][:7]


def digit_frames(name: str, angles: Sequence[float]) -> list[Array]:
    """Hand-space frames of a digit's three bones and its tip: Y along the bone, Z through the nail."""
    digit = DIGITS[name]
    *curls, spread, roll, middle_aside, end_aside = all_seven(angles)
    joint = bone_frame(digit.knuckle, digit.along, digit.nail) @ turn(Z, spread)
    frames = []
    last_turns = turn(Y, roll), turn(Z, middle_aside), turn(Z, end_aside)
    for curl, length, last_turn in zip(curls, digit.lengths, last_turns, strict=True):
        joint = joint @ turn(X, -curl) @ last_turn
        frames.append(joint)
        joint = joint @ shift(Y * length)
    return [*frames, joint]


def relaxed_frames(name: str) -> list[Array]:
    return digit_frames(name, RELAXED[name])
