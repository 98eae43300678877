"""Where the hands hold the rifle. The numbers fit these meshes: reshape either and they need refitting."""

from dataclasses import dataclass

import numpy as np

from .digits import Angles
from .space import Array, Triple, frame, from_gun_axes, square_to, unit


@dataclass(frozen=True)
class Hold:
    """A hand in the gun frame."""

    side: str
    wrist: Triple
    along: Triple  # toward the middle knuckle
    palm: Triple  # out of the palm
    digits: Angles

    def hand_space(self) -> Array:
        along = unit(from_gun_axes(self.along))
        back = -square_to(from_gun_axes(self.palm), along)
        thumbward = np.cross(back, along) if self.side == "r" else np.cross(along, back)
        return frame(along, thumbward, back, from_gun_axes(self.wrist))


PISTOL_GRIP = Hold(
    side="r",
    wrist=(-4.05, -9.22, -5.94),
    along=(0.084, 0.995, 0.046),
    palm=(0.996, -0.083, -0.014),
    digits={
        "thumb": (11.2, 31.1, 22.9, 7.3, -33.8),
        "index": (-6.6, 61.1, 36.6, 16.2, 0.1),
        "middle": (51.4, 86.1, 43.0, 7.1, 3.2),
        "ring": (56.2, 81.1, 42.7, 5.7, 2.6),
        "pinky": (51.0, 68.5, 38.7, 7.0, 2.3),
    },
)

HANDGUARD = Hold(
    side="l",
    wrist=(5.11, 25.93, 0.3),
    along=(-0.594, 0.803, -0.044),
    palm=(-0.34, -0.2, 0.919),
    digits={
        "thumb": (4.5, -2.5, 13.4, -2.7, 7.6),
        "index": (18.5, 71.0, 39.7, -16.4, -1.5),
        "middle": (59.6, 60.7, 33.6, -8.3, -5.6),
        "ring": (82.9, 40.6, 21.5, -3.5, -0.9),
        "pinky": (90.5, 31.0, 14.2, -15.5, 1.5),
    },
)

MAGAZINE = Hold(
    side="l",
    wrist=(4.8, 6.3, -12.8),
    along=(-0.173, 0.948, 0.267),
    palm=(-0.981, -0.189, 0.034),
    digits={
        "thumb": (-11.1, 46.6, 30.9, 24.7, -14.9),
        "index": (21.4, 79.2, 43.5, 10.5, -0.9),
        "middle": (24.8, 90.0, 48.7, 14.1, 1.4),
        "ring": (14.0, 86.4, 45.8, 14.6, 1.0),
        "pinky": (0.6, 61.6, 37.9, 14.2, 1.6),
    },
)
