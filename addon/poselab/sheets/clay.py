"""Lights a surface corner by corner, so that both render engines give the same picture."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from poselab.sheets.camera import Camera
from poselab.sheets.stage import Floats, Surface
from poselab.sheets.studio import Prop, Studio
from poselab.sheets.theme import LINEAR_CLAY

_WELD_CM = 1e-3
_CREASE_DEG = {"arms": 65.0, "weapon": 28.0}
# Towards each lamp (right, up, ahead of the camera), and its linear colour.
_LAMPS = (
    ((-0.45, 0.70, -0.55), (0.80, 0.78, 0.74)),
    ((0.80, 0.05, -0.60), (0.17, 0.19, 0.23)),
    ((0.30, 0.65, 0.70), (0.22, 0.23, 0.25)),
)
_AMBIENT = 0.10
_HEADLAMP = 0.20
# Keeps the form of a black weapon readable.
_SHEEN = 0.085
LIGHTING: dict[str, Any] = {"lamps": _LAMPS, "ambient": _AMBIENT, "headlamp": _HEADLAMP, "sheen": _SHEEN}


@dataclass(frozen=True)
class Model:
    """A surface, standing in the studio."""

    surface: Surface
    prop: Prop
    corners: Floats
    normals: Floats
    colours: Floats

    def light_for(self, camera: Camera) -> None:
        to_camera = camera.position - self.corners
        to_camera /= np.maximum(np.linalg.norm(to_camera, axis=2, keepdims=True), 1e-9)
        # Winding cannot be trusted, so light whichever side the camera sees.
        faces = np.cross(self.corners[:, 1] - self.corners[:, 0], self.corners[:, 2] - self.corners[:, 0])
        sides = np.where((faces * to_camera[:, 0]).sum(axis=1) < 0, -1.0, 1.0)
        normals = self.normals * sides[:, None, None]
        facing = (normals * to_camera).sum(axis=2, keepdims=True).clip(0, 1)
        directions, colours = np.array(_LAMPS).transpose(1, 0, 2)
        lit = (normals @ (directions @ camera.axes).T).clip(0, 1)
        light = _AMBIENT + _HEADLAMP * facing + lit @ colours
        # A darker rim parts one finger from the next.
        light *= 0.55 + 0.45 * np.sqrt(facing)
        self.prop.paint(self.colours * light + _SHEEN * (lit**4).sum(axis=2, keepdims=True))


@contextmanager
def model_of(studio: Studio, surface: Surface) -> Iterator[Model]:
    # Welded, or seams would show as creases.
    cells = np.round(surface.vertices / _WELD_CM).astype(np.int64)
    _, first, welded = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    vertices, triangles = surface.vertices[first], welded.ravel()[surface.triangles]
    whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    triangles = triangles[whole]
    colours = np.array(LINEAR_CLAY[surface.kind]) if surface.colours is None else surface.colours[whole, None]
    with studio.prop(vertices, triangles) as prop:
        yield Model(
            surface, prop, vertices[triangles], prop.corner_normals(_CREASE_DEG[surface.kind]), colours
        )
