"""Vectors and 4x4 transforms. Lengths are centimetres and angles degrees until Blender gets them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Triple = tuple[float, float, float]

METRES_PER_CM = 0.01
X, Y, Z = np.eye(3)


def unit(vector: ArrayLike) -> Array:
    array = np.asarray(vector, dtype=float)
    return np.asarray(array / np.linalg.norm(array, axis=-1, keepdims=True))


def square_to(vector: ArrayLike, axis: Array) -> Array:
    """The direction of `vector` with its share along the unit `axis` removed."""
    return unit(np.asarray(vector) - np.dot(vector, axis) * axis)


def smoothstep(start: float, end: float, value: ArrayLike) -> Array:
    share = np.clip((np.asarray(value) - start) / (end - start), 0.0, 1.0)
    return np.asarray(share * share * (3 - 2 * share))


def from_gun_axes(vector: ArrayLike) -> Array:
    """(left, forward, up) in Blender's axes."""
    return np.multiply(vector, (1.0, -1.0, 1.0))


def frame(x: ArrayLike, y: ArrayLike, z: ArrayLike, origin: ArrayLike) -> Array:
    matrix = np.eye(4)
    matrix[:3] = np.array([x, y, z, origin]).T
    return matrix


def bone_frame(head: ArrayLike, along: ArrayLike, up: ArrayLike) -> Array:
    """Y runs along the bone and Z leans toward `up`."""
    y = unit(along)
    z = square_to(up, y)
    return frame(np.cross(y, z), y, z, head)


def shift(offset: ArrayLike) -> Array:
    return frame(X, Y, Z, offset)


def turn(axis: ArrayLike, degrees: float) -> Array:
    x, y, z = unit(axis)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    angle = np.radians(degrees)
    matrix = np.eye(4)
    matrix[:3, :3] += np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    return matrix


def apply(matrix: Array, points: ArrayLike) -> Array:
    return np.asarray(np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3])


def twist_degrees(rotation: Array, axis: Array) -> float:
    """The twist about `axis` in a swing-and-twist split of `rotation`."""
    r = rotation[:3, :3]
    sine = np.array([r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]])
    return float(np.degrees(2 * np.arctan2(sine @ axis, 1 + np.trace(r))))
