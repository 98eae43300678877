"""A pinhole camera: where a point lands in the picture, and how to frame a subject."""

import math
from dataclasses import dataclass

import numpy as np

from poselab.sheets.stage import Eye, Floats, Point, Stage
from poselab.sheets.theme import TILE_HEIGHT, TILE_WIDTH

_LEAST_NEAR_CM = 0.1
# A long lens keeps outside views close to a true elevation.
_OUTSIDE_FOV_DEG = 20.0
_FILL = (0.94, 0.86)


@dataclass(frozen=True)
class Camera:
    position: Floats
    axes: Floats
    """Rows: right, up, forward."""
    fov_deg: float
    near_cm: float
    width: int = TILE_WIDTH
    height: int = TILE_HEIGHT

    @property
    def focal_pixels(self) -> float:
        return self.width / 2 / math.tan(math.radians(self.fov_deg) / 2)

    def local(self, points: Point) -> Floats:
        """How far right, up and ahead of the camera each point is."""
        return np.asarray((np.asarray(points) - self.position) @ self.axes.T)

    def pixel(self, local: Floats) -> Floats:
        """Pixels from the top left corner, for a local point ahead of the camera."""
        scale = self.focal_pixels / local[2]
        return np.array([self.width / 2 + local[0] * scale, self.height / 2 - local[1] * scale])


def axes_facing(forward: Point, up: Point) -> Floats:
    ahead = np.asarray(forward, dtype=float) / np.linalg.norm(forward)
    right = np.cross(ahead, up)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(right, ahead), ahead])


def eye_camera(eye: Eye) -> Camera:
    """The player's view, as large as fits a tile."""
    return Camera(
        np.asarray(eye.position, dtype=float),
        axes_facing(eye.forward, eye.up),
        eye.fov_deg,
        max(eye.near_cm, _LEAST_NEAR_CM),
        width=max(4, min(TILE_WIDTH, round(TILE_HEIGHT * eye.aspect))),
        height=max(4, min(TILE_HEIGHT, round(TILE_WIDTH / eye.aspect))),
    )


def outside_camera(stage: Stage, forward: Point, up: Point) -> Camera:
    """Looks along `forward` from just far enough to hold the stage's subject."""
    axes = axes_facing(forward, up)
    points = _subject(stage) @ axes.T
    slope = math.tan(math.radians(_OUTSIDE_FOV_DEG) / 2) * np.array([1, TILE_HEIGHT / TILE_WIDTH]) * _FILL
    # Slide the four sides of the view inwards until each touches the subject.
    high = (points[:, :2] - points[:, 2:] * slope).max(axis=0)
    low = (points[:, :2] + points[:, 2:] * slope).min(axis=0)
    nearest = float(points[:, 2].min())
    along = min(float(((low - high) / (2 * slope)).min()), nearest - 1)
    position = np.append((low + high) / 2, along) @ axes
    return Camera(position, axes, _OUTSIDE_FOV_DEG, (nearest - along) / 2)


def _subject(stage: Stage) -> Floats:
    drawn, focused = [], []
    for surface in stage.surfaces:
        used = np.unique(surface.triangles)
        drawn.append(surface.vertices[used])
        focused.append(drawn[-1] if surface.focus is None else drawn[-1][surface.focus[used]])
    return np.concatenate(focused if any(map(len, focused)) else drawn)
