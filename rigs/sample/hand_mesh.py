"""The hand's skin: a cage of quads, subdivided and shrunk onto the flesh."""

from itertools import pairwise

import numpy as np

from . import flesh
from .digits import DIGITS, FINGERS, relaxed_frames
from .space import Array, Y, apply, turn, unit
from .surface import Surface, discard, evaluated

CUFF_X = -4.2

# Cross-sections from the cuff to the finger roots: X of five columns from the thumb's side, then Y of the
# two edges and Z of the back and the palm.
_SECTIONS = (
    ((CUFF_X,) * 5, 3.0, -3.0, 2.5, -2.5),
    ((-1.0,) * 5, 2.7, -2.7, 2.1, -2.1),
    ((1.8,) * 5, 3.0, -3.2, 1.8, -2.3),
    ((5.9, 5.6, 5.4, 5.2, 5.0), 3.3, -4.4, 1.5, -2.0),
    ((8.4, 8.6, 8.4, 7.8, 7.3), 3.4, -5.0, 1.3, -1.8),
    ((10.5, 11.0, 10.9, 10.0, 9.2), 3.5, -5.2, 0.7, -1.6),
)
_COLUMNS = (0.0, 0.265, 0.525, 0.765, 1.0)
_THUMB_SECTION = 2

# Where a digit has its rings: a bone, and the share of the way along it.
_FINGER_RINGS = ((0, 0.62), (0, 0.95), (1, 0.25), (1, 0.92), (2, 0.5), (2, 1.22))
_THUMB_RINGS = ((0, 1.0), (1, 0.4), (1, 0.95), (2, 0.45), (2, 1.2))


def _grow_digit(cage: Surface, name: str, root: list[int]) -> None:
    frames, shape = relaxed_frames(name), DIGITS[name]
    for bone, share in _THUMB_RINGS if name == "thumb" else _FINGER_RINGS:
        radius = float(np.interp(bone + share, range(4), shape.radii))
        corners = [
            (x * radius, share * shape.lengths[bone], z * radius)
            for x, z in ((-1, 1), (1, 1), (1, -1), (-1, -1))
        ]
        # The thumb's nail faces sideways, so its rings turn gradually from the square root in the palm.
        roll = float(np.interp(bone + share, (0.9, 2.0), (40, 0))) if name == "thumb" else 0
        ring = cage.add_points(apply(frames[bone] @ turn(Y, roll), corners))
        cage.bridge(root, ring, "Skin")
        root = ring
    cage.add_face(root, "Skin")


def _cage() -> Surface:
    cage = Surface()
    rings = []
    for index, (xs, thumb_edge, far_edge, back, front) in enumerate(_SECTIONS):
        ys = thumb_edge + np.array(_COLUMNS) * (far_edge - thumb_edge)
        edge = 0.4 if index < 2 else 0.8
        rounding = np.array([edge, 0.95, 1.0, 0.95, edge])
        top, bottom = (np.stack([xs, ys, z * rounding], axis=1) for z in (back, front))
        rings.append(cage.add_points([*top, *bottom[::-1]]))
    for index, (ring, following) in enumerate(pairwise(rings)):
        cage.bridge(ring, following, "Skin")
        if index == _THUMB_SECTION:
            cage.faces.pop()
            cage.materials.pop()
            _grow_digit(cage, "thumb", [ring[0], following[0], following[-1], ring[-1]])
    for column, name in enumerate(FINGERS):
        last = rings[-1]
        _grow_digit(cage, name, [last[column], last[column + 1], last[8 - column], last[9 - column]])
    return cage


def _onto_flesh(points: Array) -> Array:
    slope = np.stack([flesh.hand(points + step) - flesh.hand(points - step) for step in 0.02 * np.eye(3)], 1)
    return np.asarray(points - np.clip(flesh.hand(points), -0.25, 0.25)[:, None] * unit(slope))


def _paint_nails(skin: Surface) -> None:
    centres = np.array(skin.points)[np.array(skin.faces)].mean(axis=1)
    for name, shape in DIGITS.items():
        x, y, z = apply(np.linalg.inv(relaxed_frames(name)[2]), centres).T
        from_tip = shape.lengths[2] - y
        on_nail = (np.abs(x) < 0.75 * z) & (z < 1.3) & (from_tip > 0.0) & (from_tip < 1.1)
        for face in np.flatnonzero(on_nail):
            skin.materials[face] = "Nail"


def cuff_ring(skin: Surface) -> list[int]:
    """The skin's open edge, in the order that continues its winding."""
    edges = set(skin.edges())
    following = {end: start for start, end in edges if (end, start) not in edges}
    ring = [min(following)]
    while len(ring) < len(following):
        ring.append(following[ring[-1]])
    return ring


def hand_skin() -> Surface:
    cage = _cage().to_object("Cage")
    cage.modifiers.new("Subdivide", "SUBSURF").levels = 2
    skin = evaluated(cage)
    discard(cage)
    points = np.array(skin.points)
    cuff = cuff_ring(skin)
    for relax in (0.4,) * 14 + (0.0,) * 3:
        step = relax * (skin.neighbour_mean(points) - points)
        step[cuff] = 0
        points = _onto_flesh(points + step)
    skin.points = list(points)
    _paint_nails(skin)
    return skin
