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
    wrist=(-4.05, -9.23, -6.03),
    along=(0.083, 0.995, 0.048),
    palm=(0.996, -0.082, -0.016),
    digits={
        "thumb": (12.0, 30.3, 22.4, 7.6, -35.8),
        "index": (-6.4, 60.4, 36.5, 16.4, 0.5),
        "middle": (51.6, 86.1, 42.1, 3.4, 0.5),
        "ring": (57.1, 80.4, 42.6, 4.8, 1.9),
        "pinky": (51.9, 67.6, 38.3, 7.2, 2.5),
    },
)

HANDGUARD = Hold(
    side="l",
    wrist=(5.11, 25.93, 0.3),
    along=(-0.594, 0.803, -0.044),
    palm=(-0.34, -0.2, 0.919),
    digits={
        "thumb": (4.5, -2.5, 13.4, -2.7, 7.6),
        "index": (18.5, 70.3, 38.2, -16.4, -1.5),
        "middle": (59.6, 60.7, 33.6, -8.3, -5.6),
        "ring": (82.9, 40.6, 21.5, -3.5, -0.9),
        "pinky": (90.5, 31.0, 14.2, -15.5, 1.5),
    },
)

MAGAZINE = Hold(
    side="l",
    wrist=(4.74, 6.28, -12.84),
    along=(-0.171, 0.948, 0.27),
    palm=(-0.982, -0.187, 0.034),
    digits={
        "thumb": (-17.3, 48.7, 35.8, 23.7, -11.4),
        "index": (19.2, 76.5, 43.7, 17.8, 0.7),
        "middle": (21.7, 88.3, 48.6, 21.6, 3.8),
        "ring": (12.3, 84.7, 45.9, 21.4, 1.8),
        "pinky": (-1.3, 60.5, 37.6, 20.5, 1.4),
    },
)
