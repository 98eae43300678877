"""The rifle's fixed parts, in the gun frame. Its origin is where the pistol grip meets the receiver."""

import numpy as np

from .solids import box, cut, join, lathe, loft, prism, rectangle, rod
from .surface import Surface

BORE_Z = 5.2
BUTT_Y = -27.5
MUZZLE_Y = 59.0
PORT = (-1.9, 12.5, 5.4)
_BORE = (0.0, BORE_Z)


def _mirrored(half: list[tuple[float, float]]) -> list[tuple[float, float]]:
    return [*half, *((-x, z) for x, z in reversed(half))]


def _upper_receiver() -> Surface:
    section = _mirrored([(1.55, 2.9), (1.9, 3.3), (1.9, 6.6), (1.05, 7.7)])
    shell = join(
        prism("y", section, (-4.6, 20.3), "Receiver", 0.25),
        prism("z", [(-1.7, 6.2), (-2.8, 7.7), (-2.8, 8.2), (-1.7, 8.5)], (4.5, 6.3), "Receiver", 0.12),
        *(
            lathe("x", (y, 4.1), [(-2.05, 0.26), (-1.95, 0.36), (1.95, 0.36), (2.05, 0.26)], "Steel", 10)
            for y in (-3.2, 17.2, 18.8)
        ),
    )
    return cut(
        shell,
        rod("y", (0, 5.4), (-1.0, 17.0), 1.3, "Rubber", 12),
        prism("x", rectangle((8.9, 16.2), (4.5, 6.3), 0.4, 2), (-3.0, -0.5), "Steel"),
        prism("x", rectangle((6.4, 16.6), (5.3, 6.1), 0.3, 2), (0.5, 3.0), "Rubber"),
        *(prism("x", rectangle((-2.0, 5.0), (4.7, 6.1), 0.5), (1.72 * s, 3 * s), "Polymer") for s in (-1, 1)),
    )


def _lower_receiver() -> Surface:
    side = [(-4.4, 3.1), (-4.4, 1.7), (-3.4, 0.9), (-2.0, 0.0), (9.2, 0.0), (9.2, 3.1)]
    well = [(8.7, 3.05), (8.7, -2.7), (16.7, -1.5), (16.7, 1.4), (18.4, 2.3), (18.4, 3.05)]
    lip = [(8.5, -2.1), (8.5, -2.95), (16.95, -1.7), (16.95, -0.85)]
    guard = [
        (1.0, -2.7),
        (2.8, -2.8),
        (3.9, -3.15),
        (7.2, -3.15),
        (8.8, -2.2),
        (8.8, -2.7),
        (7.4, -3.55),
        (3.8, -3.55),
        (2.7, -3.2),
        (1.0, -3.1),
    ]
    selector = [(-0.9, 1.7), (-0.5, 1.3), (1.9, 1.6), (1.9, 2.0), (-0.5, 2.25)]
    return join(
        prism("x", side, (-1.5, 1.5), "Polymer", 0.25),
        prism("x", well, (-1.8, 1.8), "Polymer", 0.3),
        prism("x", lip, (-2.0, 2.0), "Polymer", 0.2),
        prism("x", guard, (-0.65, 0.65), "Steel", 0.08),
        prism("x", selector, (1.2, 1.75), "Bright Steel", 0.08),
        box((1.3, 2.0), (7.2, 8.2), (1.0, 2.7), "Steel", 0.12),
        *(rod("x", (y, 1.1), (-1.6, 1.6), 0.22, "Bright Steel", 8) for y in (4.2, 6.0)),
    )


def _pistol_grip() -> Surface:
    # Height, back strap, front strap, half width.
    sections = (
        (0.9, -3.9, 2.5, 1.3),
        (0.0, -2.9, 2.4, 1.35),
        (-0.9, -2.3, 2.2, 1.35),
        (-2.0, -2.3, 1.9, 1.4),
        (-3.4, -3.0, 1.5, 1.5),
        (-4.6, -3.65, 1.0, 1.58),
        (-6.5, -4.35, 0.45, 1.6),
        (-8.5, -4.85, -0.2, 1.55),
        (-10.2, -5.15, -0.7, 1.5),
        (-10.9, -5.4, -0.4, 1.62),
        (-11.4, -5.4, -0.45, 1.62),
        (-11.6, -5.2, -0.7, 1.42),
    )
    return loft(
        [
            np.insert(rectangle((-width, width), (back, front), 0.88 * width, 4), 2, z, axis=1)
            for z, back, front, width in sections
        ],
        "Polymer",
    )


def _stock() -> Surface:
    frame = [(-13.0, 4.6), (-13.0, 3.0), (-16.5, 2.0), (-24.5, -5.6), (-26.4, -5.6), (-26.4, 4.6)]
    window = [(-18.6, 2.2), (-24.4, -3.2), (-24.4, 2.2)]
    pad = [(-26.2, 7.4), (-27.2, 7.3), (BUTT_Y, 6.4), (BUTT_Y, -4.8), (-27.0, -5.9), (-26.2, -5.9)]
    cheek = _mirrored([(1.4, 3.2), (2.15, 4.2), (2.1, 5.9), (1.6, 6.8), (0.7, 7.25)])
    return join(
        lathe("y", _BORE, [(-4.3, 1.75), (-5.7, 1.75), (-5.9, 1.45), (-14.0, 1.45)], "Steel"),
        prism("y", cheek, (-26.3, -11.8), "Polymer", 0.4),
        cut(prism("x", frame, (-1.35, 1.35), "Polymer", 0.35), prism("x", window, (-3, 3), "Polymer")),
        prism("x", pad, (-2.0, 2.0), "Rubber", 0.3),
    )


def _handguard() -> Surface:
    section = _mirrored([(0.8, 2.3), (1.65, 2.7), (2.2, 3.5), (2.35, 4.4), (2.35, 6.1), (1.1, 7.65)])
    vents = [
        prism("x", rectangle((y, y + 3.3), (4.85, 5.75), 0.4, 2), (2.0 * side, 3 * side), "Rubber")
        for y in np.arange(22.0, 40.0, 4.2)
        for side in (-1, 1)
    ]
    gills = [
        prism("x", rectangle((y, y + 1.5), (6.55, 7.15), 0.2), (1.2 * side, 3 * side), "Rubber")
        for y in np.arange(21.9, 41.0, 2.1)
        for side in (-1, 1)
    ]
    return cut(prism("y", section, (20.0, 43.6), "Tan Polymer", 0.35), *vents, *gills)


def _rail() -> Surface:
    section = _mirrored([(0.75, 7.5), (0.75, 7.9), (1.05, 8.2), (0.8, 8.55)])
    slots = [
        box((-2, 2), (y, y + 0.55), (8.25, 9), "Steel")
        for y in (*np.arange(-0.6, 5, 1.2), *np.arange(12.6, 39, 1.2))
    ]
    return cut(prism("y", section, (-4.2, 43.0), "Receiver"), *slots)


def _barrel() -> Surface:
    profile = [
        (43.0, 1.35),
        (44.6, 1.35),
        (44.9, 0.88),
        (52.6, 0.82),
        (52.6, 1.0),
        (53.6, 1.0),
        (54.0, 1.22),
        (58.6, 1.22),
        (MUZZLE_Y, 0.95),
    ]
    ports = [
        prism("x", rectangle((y, y + 0.8), (4.6, 5.8), 0.2), (-2, 2), "Rubber") for y in (54.7, 56.0, 57.3)
    ]
    return cut(lathe("y", _BORE, profile, "Steel"), rod("y", _BORE, (54.2, 60), 0.42, "Rubber", 10), *ports)


def _sights() -> list[Surface]:
    height = 11.3
    tower = [(39.8, 8.0), (42.8, 8.0), (42.8, 9.2), (42.3, 12.0), (41.4, 12.0), (40.8, 9.4), (39.8, 9.0)]
    front = join(
        cut(
            prism("x", tower, (-1.15, 1.15), "Steel", 0.15),
            prism("y", rectangle((-0.75, 0.75), (9.9, 13), 0.4), (39, 44), "Steel"),
        ),
        rod("z", (0, 41.8), (9.5, height), 0.14, "Steel", 6),
    )
    folded_rear = join(
        box((-1.25, 1.25), (-3.9, -1.2), (7.95, 9.1), "Steel", 0.2),
        rod("x", (-3.0, 9.0), (-1.5, 1.5), 0.5, "Steel", 10),
    )
    tube = [
        (5.2, 1.55),
        (5.4, 1.75),
        (6.6, 1.75),
        (6.9, 1.55),
        (10.2, 1.55),
        (10.6, 1.8),
        (11.8, 1.8),
        (12.0, 1.6),
    ]
    optic = join(
        lathe("y", (0, height), tube, "Steel", 20),
        box((-1.35, 1.35), (6.2, 11.2), (7.9, 9.0), "Steel", 0.2),
        box((-0.9, 0.9), (7.0, 10.1), (8.8, 10.3), "Steel", 0.2),
        lathe("z", (0, 8.5), [(12.4, 0.7), (13.35, 0.7), (13.5, 0.55)], "Receiver", 14),
        lathe("x", (8.5, height), [(-2.2, 0.55), (-2.05, 0.7), (2.05, 0.7), (2.2, 0.55)], "Receiver", 14),
    )
    return [front, folded_rear, cut(optic, rod("y", (0, height), (4, 13), 1.33, "Rubber", 20))]


def rifle_body() -> Surface:
    whole = join(
        _upper_receiver(),
        _lower_receiver(),
        _pistol_grip(),
        _stock(),
        _handguard(),
        _rail(),
        _barrel(),
        *_sights(),
    )
    magazine_well = prism("z", rectangle((-1.35, 1.35), (9.45, 15.95), 0.3), (-5.0, 4.4), "Rubber")
    trigger_slot = box((-0.42, 0.42), (3.2, 5.4), (-0.5, 1.5), "Rubber")
    return cut(whole, magazine_well, trigger_slot)
