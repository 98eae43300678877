"""The heat map of buried skin: an X-ray, in which each pixel shows the deepest point behind it."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from poselab.sheets.camera import Camera
from poselab.sheets.stage import Floats, Stage
from poselab.sheets.studio import Studio
from poselab.sheets.theme import HEAT

_SCALE_STEP_CM = 0.5
_SCREEN_CM = 100.0


def heat_scale(stages: Iterable[Stage]) -> float:
    """The round depth that gets the hottest colour, or 0 when nothing is buried."""
    depths = (surface.depth_cm for stage in stages for surface in stage.surfaces)
    deepest = max((float(depth.max(initial=0)) for depth in depths if depth is not None), default=0.0)
    return math.ceil(deepest / _SCALE_STEP_CM) * _SCALE_STEP_CM


def heat_colours(shares: Floats) -> Floats:
    stops = np.linspace(0, 1, len(HEAT))
    return np.stack([np.interp(shares, stops, channel) for channel in np.transpose(HEAT)], axis=-1)


def heat_opacity(depths_cm: Floats) -> Floats:
    """Fades out the shallowest, which is mostly the blur from a buried vertex to its neighbours outside."""
    return np.asarray(np.interp(depths_cm, (0.02, 0.25), (0, 0.94)))


def buried_triangles(stage: Stage) -> tuple[Floats, Floats]:
    """The corners (m, 3, 3) and depths (m, 3) of every triangle with a buried vertex."""
    corners: list[Floats] = [np.empty((0, 3, 3))]
    depths: list[Floats] = [np.empty((0, 3))]
    for surface in stage.surfaces:
        if surface.depth_cm is not None:
            buried = surface.triangles[(surface.depth_cm[surface.triangles] > 0).any(axis=1)]
            corners.append(surface.vertices[buried])
            depths.append(surface.depth_cm[buried])
    return np.concatenate(corners), np.concatenate(depths)


def render_heat(studio: Studio, stage: Stage, camera: Camera, scale_cm: float) -> Floats | None:
    """Each oversampled pixel's depth as a share of the scale. None when nothing ahead is buried."""
    corners, depths = buried_triangles(stage)
    local = camera.local(corners)
    ahead = (local[..., 2] > camera.near_cm).all(axis=1)
    if not ahead.any():
        return None
    local, shares = local[ahead], (depths[ahead] / scale_cm).clip(0, 1)[..., None]
    # Slide each corner along its ray so that deeper is nearer, and the renderer keeps the deepest.
    slid = (local / local[..., 2:] * (_SCREEN_CM - shares)).reshape(-1, 3)
    with studio.prop(slid @ camera.axes + camera.position, np.arange(len(slid)).reshape(-1, 3)) as prop:
        prop.paint(shares)
        encoded = studio.render(replace(camera, near_cm=_SCREEN_CM / 2), [prop])[..., 0]
    return np.where(encoded < 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
