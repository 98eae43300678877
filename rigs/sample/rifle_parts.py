"""The rifle's moving parts, at home in the gun frame."""

import numpy as np

from .solids import cut, join, lathe, loft, prism, rectangle
from .space import Array, X
from .surface import Surface

CARRIER_TRAVEL_CM = 7.5

_MAGAZINE_Y = 12.7
_CURVE_STARTS_Z = -3.0
_CURVE_RADIUS = 30.0


def carrier() -> Surface:
    bolt = lathe(
        "y",
        (0, 5.4),
        [(7.0, 1.2), (14.9, 1.2), (15.3, 1.15), (16.0, 1.15), (16.1, 0.8), (16.8, 0.8)],
        "Bright Steel",
        12,
    )
    handle = lathe(
        "x", (15.4, 5.7), [(0.5, 0.3), (2.3, 0.3), (2.6, 0.58), (3.9, 0.66), (4.2, 0.45)], "Bright Steel", 14
    )
    notches = [
        prism("x", rectangle((y, y + 0.35), (4.8, 6.0)), (-2, -0.95), "Steel") for y in (10.0, 10.8, 11.6)
    ]
    return join(cut(bolt, *notches), handle)


def _magazine_ring(down: float, half_width: float, depth: tuple[float, float], corner: float) -> Array:
    """A cross-section `down` cm along the magazine from where it starts to curve."""
    angle = max(down, 0) / _CURVE_RADIUS
    x, forward = rectangle((-half_width, half_width), depth, corner, 2).T
    y = _MAGAZINE_Y + _CURVE_RADIUS - (_CURVE_RADIUS - forward) * np.cos(angle)
    z = _CURVE_STARTS_Z - min(down, 0) - (_CURVE_RADIUS - forward) * np.sin(angle)
    return np.stack([x, y, z], axis=1)


def magazine() -> Surface:
    shell = loft(
        [_magazine_ring(down, 1.25, (-3.15, 3.15), 0.6) for down in (-5.5, *np.linspace(0, 14.5, 11))],
        "Tan Polymer",
    )
    floor_plate = loft(
        [
            _magazine_ring(down, 1.45 - inset, (-3.35 + inset, 3.45 - inset), 0.6)
            for down, inset in ((14.0, 0.15), (14.2, 0), (14.9, 0), (15.1, 0.15))
        ],
        "Polymer",
    )
    flutes = [
        loft(
            [
                _magazine_ring(down, 0.4, (at - 0.55, at + 0.55), 0.35) + 1.47 * side * X
                for down in np.linspace(1.2, 12.8, 7)
            ],
            "Tan Polymer",
        )
        for at in (-1.6, 0.0, 1.6)
        for side in (-1, 1)
    ]
    round_ = lathe(
        "y", (0, 2.7), [(9.9, 0.48), (13.5, 0.45), (13.9, 0.3), (14.7, 0.28), (15.5, 0.05)], "Brass", 10
    )
    return join(cut(shell, *flutes), floor_plate, round_)


def trigger() -> Surface:
    blade = [
        (3.7, 1.2),
        (3.7, -0.5),
        (3.75, -1.3),
        (4.1, -2.1),
        (4.8, -2.65),
        (4.9, -2.5),
        (4.45, -1.95),
        (4.25, -1.25),
        (4.35, -0.5),
        (4.8, 0.2),
        (4.8, 1.2),
    ]
    return prism("x", blade, (-0.34, 0.34), "Bright Steel", 0.05)
