"""Animation curves through a few keys."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .space import Array

FPS = 30


def curve(keys: Mapping[int, ArrayLike], frame: float) -> Array:
    """Flows through its keys, eases at the ends and at every turn, and never overshoots."""
    times, values = np.array(list(keys)), np.array(list(keys.values()), dtype=float)
    index = int(np.clip(np.searchsorted(times, frame) - 1, 0, len(times) - 2))

    def slope(at: int) -> Array:
        if at in (0, len(times) - 1):
            return np.zeros(values.shape[1:])
        before, after = ((values[i + 1] - values[i]) / (times[i + 1] - times[i]) for i in (at - 1, at))
        flows = before * after > 0
        return np.where(flows, 2 * before * after / np.where(flows, before + after, 1), 0)

    span = times[index + 1] - times[index]
    t = np.clip((frame - times[index]) / span, 0, 1)
    eased = values[index] + (values[index + 1] - values[index]) * t * t * (3 - 2 * t)
    return np.asarray(eased + span * t * (1 - t) * ((1 - t) * slope(index) - t * slope(index + 1)))
