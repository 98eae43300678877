"""The frame rate that an action was made at. glTF stores none, so only its keys can tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from poselab.animation.curves import key_frames
from poselab.animation.owners import curves_of

_USUAL = (24.0, 30.0, 25.0, 20.0, 60.0, 50.0, 48.0, 24 / 1.001, 30 / 1.001, 60 / 1.001)
# Some exporters round times to a millisecond, and some add a key between frames.
_ON_FRAME, _MOST_KEYS = 0.06, 0.95
_CURVES_READ = 8


@dataclass(frozen=True)
class KeyGrid:
    baked_at: float | None
    """The rate at which it has a key on every frame."""
    fits: tuple[float, ...]
    """The rates whose frames its keys lie on, the scene's first."""

    @classmethod
    def of(cls, action: Any, scene_fps: float) -> "KeyGrid":
        densest = sorted(curves_of(action), key=lambda curve: -len(curve.keyframe_points))[:_CURVES_READ]
        frames = np.unique(np.concatenate([[], *map(key_frames, densest)]))
        frames = frames[np.diff(frames, prepend=-np.inf) > 0.01]
        seconds = (frames - frames[:1]) / scene_fps

        def fit(rate: float) -> bool:
            return bool(
                (abs(seconds * rate - np.round(seconds * rate)) < _ON_FRAME).sum()
                >= _MOST_KEYS * len(seconds)
            )

        fits = tuple(filter(fit, dict.fromkeys([scene_fps, *_USUAL])))
        if scene_fps in fits or len(seconds) < 4:
            return cls(None, fits)
        rate = (len(seconds) - 1) / float(seconds[-1])
        rate = next((usual for usual in (*fits, round(rate)) if abs(usual - rate) < 0.04), round(rate, 2))
        return cls(float(rate) if 20 <= rate <= 240 and fit(rate) else None, fits)

    def rate(self, usual: float, scene_fps: float) -> float:
        return self.baked_at or (usual if usual in self.fits else next(iter(self.fits), scene_fps))


def usual_rate(grids: Sequence[KeyGrid], scene_fps: float) -> float:
    """The rate that most of a file's actions fit. An action with few keys fits many, and takes this one."""
    return max([scene_fps, *_USUAL], key=lambda rate: sum(rate in grid.fits for grid in grids))
