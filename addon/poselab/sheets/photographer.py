"""Takes a finished picture of a stage: clay on a backdrop, with outlines, a see-through weapon and heat."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from numpy.typing import NDArray

from poselab.sheets.camera import Camera
from poselab.sheets.clay import Model, model_of
from poselab.sheets.heat import heat_colours, heat_opacity, render_heat
from poselab.sheets.stage import Floats, Stage
from poselab.sheets.studio import OVERSAMPLING, Studio
from poselab.sheets.theme import BACKDROP_BOTTOM, BACKDROP_TOP, INK, Colour

_GHOST_OPACITY = {"arms": 0.5, "weapon": 0.33}
_CREASE_DARKENING = 1.6
_OUTLINE_OPACITY = 0.6


class Photographer:
    def __init__(self, studio: Studio, stage: Stage, models: list[Model]) -> None:
        self._studio = studio
        self.stage = stage
        self._models = models

    def shoot(self, camera: Camera, *, heat_scale_cm: float = 0, see_through: bool = False) -> Floats:
        """sRGB at the camera's size, top row first. A heat scale of 0 leaves the heat map out."""
        for model in self._models:
            model.light_for(camera)
        solid = self._studio.render(camera, [model.prop for model in self._models])
        covered = solid[..., 3] > 0.5
        ramp = np.linspace(BACKDROP_TOP, BACKDROP_BOTTOM, len(solid), dtype=np.float32)
        picture = np.where(covered[..., None], solid[..., :3], ramp[:, None])
        _darken_creases(picture)
        if see_through:
            self._show_each_through_the_other(picture, camera)
        heat = render_heat(self._studio, self.stage, camera, heat_scale_cm) if heat_scale_cm else None
        if heat is not None:
            buried = heat > 0
            shares = heat[buried]
            _blend(picture, buried, heat_colours(shares), heat_opacity(shares * heat_scale_cm)[:, None])
        steps = range(OVERSAMPLING)
        samples = [picture[row::OVERSAMPLING, column::OVERSAMPLING] for row in steps for column in steps]
        return np.asarray(np.mean(samples, axis=0))

    def _show_each_through_the_other(self, picture: Floats, camera: Camera) -> None:
        for kind, opacity in _GHOST_OPACITY.items():
            alone = self._studio.render(camera, [m.prop for m in self._models if m.surface.kind == kind])
            covered = alone[..., 3] > 0.5
            _blend(picture, covered, alone[covered, :3], opacity)
            _blend(picture, rim(covered), INK, _OUTLINE_OPACITY)


@contextmanager
def photographer_of(studio: Studio, stage: Stage) -> Iterator[Photographer]:
    with ExitStack() as cleanup:
        drawn = [surface for surface in stage.surfaces if len(surface.triangles)]
        yield Photographer(studio, stage, [cleanup.enter_context(model_of(studio, each)) for each in drawn])


def rim(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The pixels that touch the mask from outside."""
    padded = np.pad(mask, 1)
    return np.asarray((padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2]) & ~mask)


def _darken_creases(picture: Floats) -> None:
    """Inks the darker side of each sudden change in brightness."""
    bright = np.pad(picture[..., 1], 2, mode="edge")
    around = (bright[4:, 2:-2] + bright[:-4, 2:-2] + bright[2:-2, 4:] + bright[2:-2, :-4]) / 4
    darker = (around - picture[..., 1]) / (around + 0.05)
    picture *= 1 - (_CREASE_DARKENING * darker).clip(0, 0.45)[..., None]


def _blend(
    picture: Floats, where: NDArray[np.bool_], colour: Colour | Floats, opacity: float | Floats
) -> None:
    picture[where] += (np.asarray(colour) - picture[where]) * opacity
