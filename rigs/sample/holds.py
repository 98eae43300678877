"""Where the hands hold the rifle. After reshaping either, run `python -m rigs.sample.refit`."""

import json
from dataclasses import dataclass
from pathlib import Path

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


STORED = Path(__file__).with_suffix(".json")
BY_NAME = {name: Hold(**numbers) for name, numbers in json.loads(STORED.read_text("utf-8")).items()}
PISTOL_GRIP, HANDGUARD, MAGAZINE = (BY_NAME[name] for name in ("pistol_grip", "handguard", "magazine"))
