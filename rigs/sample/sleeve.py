"""A sleeve, grown from the open edge of the hand's skin to the shoulder, where it stays open."""

import numpy as np

from .hand_mesh import cuff_ring
from .skeleton import ELBOW, FOREARM_CM, UPPER_ARM_DIRECTION
from .space import Array, X, Z, smoothstep, unit
from .surface import Surface

# Distance from the wrist, and radius.
_CUFF = ((4.4, 3.35), (3.7, 3.4), (3.7, 3.62), (4.1, 3.72), (7.2, 3.92), (7.5, 3.72))
_CLOTH_RINGS = (7.9, 8.7, *np.arange(9.7, 20, 1.1), 21.3, 23, 25, 27, 29, 31.5, 34.5, 39, 45, 51, 57)
_CLOTH_RADII = ((7.9, 4.05), (9.5, 4.35), (14, 4.55), (21, 5.05), (27, 5.0), (40, 5.6), (57, 5.9))


def _ring(distance: float, radii: Array, angles: Array) -> Array:
    past_elbow = distance - FOREARM_CM
    centre = ELBOW - past_elbow * (UPPER_ARM_DIRECTION if past_elbow > 0 else X)
    along = unit(X + smoothstep(-5, 5, past_elbow) * (UPPER_ARM_DIRECTION - X))
    flatten = np.interp(distance, (4, 24), (0.82, 0.97))
    spokes = np.outer(np.cos(angles), np.cross(Z, along)) + flatten * np.outer(np.sin(angles), Z)
    return np.asarray(centre + radii[:, None] * spokes)


def _folds(distance: float, angles: Array) -> Array:
    """Cloth bunches up behind the cuff and hangs straighter toward the shoulder."""
    bunching = np.interp(distance, (7.9, 10, 18, 30, 40), (0.05, 0.27, 0.2, 0.15, 0.0))
    wave = np.sin(distance * 1.35 + 2.2 * np.sin(angles + 0.25 * distance) + np.sin(2 * angles))
    return np.asarray(bunching * wave + 0.06 * np.sin(5 * angles + 0.2 * distance))


def add_sleeve(skin: Surface) -> None:
    ring = cuff_ring(skin)
    _, y, z = np.array(skin.points)[ring].T
    uneven = np.unwrap(np.arctan2(z, y))
    steps = np.sign(uneven[-1] - uneven[0]) * np.linspace(0, 2 * np.pi, len(ring), endpoint=False)
    angles = steps + np.mean(uneven - steps)
    rings = [(_ring(distance, np.full(len(ring), radius), angles), "Cuff") for distance, radius in _CUFF]
    for distance in _CLOTH_RINGS:
        radii = np.interp(distance, *np.transpose(_CLOTH_RADII)) + _folds(distance, angles)
        rings.append((_ring(distance, radii, angles), "Sleeve"))
    for points, paint in rings:
        following = skin.add_points(points)
        skin.bridge(ring, following, paint)
        ring = following
