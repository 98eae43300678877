"""The rifle as one rigid, closed mesh for each of its bones."""

from typing import Any

import numpy as np

from . import rifle_parts
from .rifle_body import rifle_body
from .skeleton import GUN_AT_IDLE, GUN_BONE
from .space import METRES_PER_CM, apply
from .surface import Surface

_SHARP_EDGE = np.radians(28)


def _rigid_object(name: str, solid: Surface, bone: str) -> Any:
    solid.points = list(apply(GUN_AT_IDLE, solid.points) * METRES_PER_CM)
    part = solid.to_object(name)
    part.data.shade_smooth()
    part.data.set_sharp_from_angle(angle=_SHARP_EDGE)
    part.vertex_groups.new(name=bone).add(range(len(solid.points)), 1.0, "REPLACE")
    return part


def make_rifle() -> list[Any]:
    return [
        _rigid_object("Rifle", rifle_body(), GUN_BONE),
        _rigid_object("Rifle Carrier", rifle_parts.carrier(), "carrier"),
        _rigid_object("Rifle Magazine", rifle_parts.magazine(), "magazine"),
        _rigid_object("Rifle Trigger", rifle_parts.trigger(), "trigger"),
    ]
