"""The hand's form, as a signed distance in hand space: bones and muscles melted together."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from .digits import DIGITS, FINGERS, relaxed_frames
from .space import Array, X, Y, Z, apply

WRIST_RADII = (2.85, 2.05)  # across, and from back to palm
WRIST_FLARE = 0.09  # growth of the radii for each cm toward the elbow


def _limb(points: Array, start: ArrayLike, end: ArrayLike, start_radius: float, end_radius: float) -> Array:
    offset, axis = np.subtract(points, start), np.subtract(end, start)
    share = np.clip(offset @ axis / (axis @ axis), 0, 1)
    radius = start_radius + share * (end_radius - start_radius)
    return np.asarray(np.linalg.norm(offset - share[:, None] * axis, axis=1) - radius)


def _melt(width: float, *distances: Array) -> Array:
    def pair(a: Array, b: Array) -> Array:
        return np.asarray(np.minimum(a, b) - np.maximum(width - np.abs(a - b), 0) ** 2 / (4 * width))

    return reduce(pair, distances)


def _wrist(points: Array) -> Array:
    x, y, z = points.T
    across, deep = (radius + WRIST_FLARE * np.maximum(-x - 0.5, 0) for radius in WRIST_RADII)
    return np.asarray((np.sqrt((y / across) ** 2 + (z / deep) ** 2 + (np.maximum(x, 0) / 3) ** 2) - 1) * deep)


def palm(points: Array) -> Array:
    metacarpals = []
    for name in FINGERS:
        knuckle = np.array(DIGITS[name].knuckle)
        base = (2.2, 0.42 * knuckle[1] + 0.1, 0.1)
        metacarpals.append(_limb(points, base, knuckle - 0.05 * Z, 1.35, DIGITS[name].radii[0]))
    hollow = _limb(points, (3.0, 0.0, -0.6), (8.0, -0.4, -0.6), 1.1, 0.95)
    finger_pads = _melt(
        0.3,
        _limb(points, (9.4, 2.2, -0.8), (9.8, 0.0, -0.8), 0.9, 0.88),
        _limb(points, (9.8, 0.0, -0.8), (8.4, -3.8, -1.0), 0.88, 0.82),
    )
    heel = _limb(points, (2.4, -1.7, -0.85), (6.8, -3.6, -0.8), 1.45, 1.1)
    wrist_bone = _limb(points, (-1.2, -1.8, 0.9), (-2.2, -1.8, 0.8), 0.95, 0.8)
    body = _melt(0.7, _melt(0.75, *metacarpals), hollow, finger_pads, heel)
    return _melt(0.9, body, _melt(0.5, _wrist(points), wrist_bone))


def digit(points: Array, name: str) -> Array:
    frames, shape = relaxed_frames(name), DIGITS[name]
    pieces = []
    for index, length in enumerate(shape.lengths):
        joint, start, end = frames[index], shape.radii[index], shape.radii[index + 1]
        # The last bone's tail lies just under the skin of the tip.
        reach = length - 0.35 * (index == 2)
        bone = _limb(points, joint[:3, 3], apply(joint, Y * reach), start * 0.97, end * 0.97)
        pad_ends = apply(joint, [(0, 0.4 * length, -0.2), (0, 0.65 * length, -0.2)])
        pieces.append(_melt(0.15, bone, _limb(points, pad_ends[0], pad_ends[1], start * 0.8, end * 0.88)))
    knuckles = [
        _limb(
            points,
            apply(joint, (0, -0.25, 0.4 * radius)),
            apply(joint, 0.44 * radius * Z),
            0.5,
            0.66 * radius,
        )
        for joint, radius in zip(frames[:2], shape.radii, strict=False)
    ]
    return _melt(0.25, np.min(pieces, axis=0), *knuckles)


def thumb(points: Array) -> Array:
    knuckle = relaxed_frames("thumb")[1][:3, 3]
    thenar = _limb(points, (2.8, 1.3, -1.3), knuckle - (0.5, 0.5, 0.0), 1.5, 0.95)
    return _melt(0.6, digit(points, "thumb"), thenar)


def hand(points: Array) -> Array:
    knuckle = relaxed_frames("thumb")[1][:3, 3]
    web = _limb(points, knuckle + 0.7 * X, (7.9, 2.4, -0.6), 0.65, 0.75)
    web_muscle = _limb(points, (3.5, 2.3, -0.2), (6.0, 3.0, -0.9), 1.15, 1.1)
    body = _melt(0.7, palm(points), _melt(0.7, thumb(points), web, web_muscle))
    # Each finger melts into the palm but not into its neighbours.
    return _melt(0.08, *(_melt(0.35, body, digit(points, name)) for name in FINGERS))
