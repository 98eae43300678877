"""The keys that a file has for one property."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]

# Files round their times.
SAME_TIME_S = 5e-5


@dataclass(frozen=True)
class Track:
    times: Times
    values: Any
    """(keys, 3), or (keys, 4) for quaternions."""
    is_stepped: bool = False
    tangents: Any = None
    """(2, keys, width): into and out of each key of a cubic spline."""

    def at(self, times: Times, is_spherical: bool) -> Any:
        times, last = snapped(times, self.times), len(self.times) - 1
        before = (np.searchsorted(self.times, times, "right") - 1).clip(0, last)
        after = np.minimum(before + 1, last)
        gap = (self.times[after] - self.times[before])[:, None]
        share = ((times - self.times[before])[:, None] / np.where(gap > 0, gap, np.inf)).clip(0, 1)
        start, end = self.values[before], self.values[after]
        if self.is_stepped:
            return start
        if self.tangents is not None:
            leaving, arriving = self.tangents[1][before] * gap, self.tangents[0][after] * gap
            bend = (1 - share) * (leaving - (end - start)) - share * (arriving - (end - start))
            return start + share * (end - start + (1 - share) * bend)
        if start.shape[1] == 4:
            cosine = (start * end).sum(axis=1, keepdims=True)
            end = np.where(cosine < 0, -end, end)
            angle = np.arccos(np.abs(cosine).clip(max=1)) / np.pi * is_spherical
            stays, goes = ((own * np.sinc(own * angle) / np.sinc(angle)) for own in (1 - share, share))
            return start * stays + end * goes
        return start + share * (end - start)

    def equals(self, other: "Track") -> bool:
        return all(map(np.array_equal, vars(self).values(), vars(other).values()))


def snapped(times: Times, known: Times) -> Times:
    """With each time that is one of the known but for rounding replaced by that."""
    if not len(known):
        return times
    nearest = known[np.searchsorted(known, times - SAME_TIME_S).clip(max=len(known) - 1)]
    return np.where(np.abs(nearest - times) <= SAME_TIME_S, nearest, times)
