"""Which properties an action animates, and how its keys are spaced."""

from typing import Any

import numpy as np

from poselab.animation.owners import bags_of
from poselab.animation.rates import KeyGrid


class PathLists:
    """Naming all curves of all actions takes longer than most checks, so lists are kept while curves stay."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[Any, frozenset[str]]] = {}
        self._grids: dict[tuple[int, float, tuple[float, ...]], KeyGrid] = {}

    def of(self, action: Any, slot: Any) -> frozenset[str]:
        """The data paths that have keys."""
        lists = [bag.fcurves for bag in bags_of(action, slot) if len(bag.fcurves)]
        key, outline = (action.session_uid, slot.handle), list(map(_outline, lists))
        if key in self._known and self._known[key][0] == outline:
            return self._known[key][1]
        keyed = [curve.data_path for curves in lists for curve in curves if not curve.is_empty]
        # An empty curve may get its keys later, which the outline would not show.
        if len(keyed) == sum(map(len, lists)):
            self._known[key] = outline, frozenset(keyed)
        return frozenset(keyed)

    def grid_of(self, action: Any, scene_fps: float) -> KeyGrid:
        key = action.session_uid, scene_fps, tuple(action.frame_range)
        if key not in self._grids:
            self._grids[key] = KeyGrid.of(action, scene_fps)
        return self._grids[key]

    def forget(self) -> None:
        self._grids.clear()
        self._known.clear()


def _outline(curves: Any) -> tuple[bytes, str]:
    indices = np.empty(len(curves), np.int32)
    curves.foreach_get("array_index", indices)
    return indices.tobytes(), curves[-1].data_path
