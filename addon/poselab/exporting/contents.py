"""The animation that goes into a file, and what is found in one, whatever its format."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poselab.plain import Floats

Times = NDArray[np.float64]
LOCATION, SCALE = slice(0, 3), slice(7, 10)
# A channel that moves less than this holds only rounding noise. Lengths are in metres.
_STILL = 2e-7


@dataclass(frozen=True)
class Animation:
    name: str
    times: Times
    channels: dict[str, Floats]
    """For each node's token, (frames, 10): location, rotation and scale."""
    shapes: dict[str, dict[str, Floats]]
    """For each mesh's token, its shape keys' values."""

    def keys(self, values: Floats) -> tuple[Times, Floats]:
        """Nothing is simplified: what moves has a key on every frame, and what does not, at both ends."""
        if len(values) > 2 and np.ptp(values, axis=0).max() < _STILL:
            return self.times[[0, -1]], values[[0, 0]]
        return self.times, values


@dataclass(frozen=True)
class Curve:
    node: int
    column: int
    times: Times
    values: Any


@dataclass(frozen=True)
class Contents:
    """A file as it was read back. Nodes are in the file's order."""

    names: list[str]
    parents: list[int | None]
    rest: Floats
    """(nodes, 10)"""
    binds: list[tuple[int, Any]]
    """Each joint of each skin, and the world matrix in which it leaves the skin as modelled."""
    curves: dict[str, list[Curve]]
    seconds: dict[str, float]
    cm_per_unit: float
    y_up: bool

    def path_of(self, node: int) -> tuple[str, ...]:
        path, above = [self.names[node]], self.parents[node]
        while above is not None:
            path, above = [self.names[above], *path], self.parents[above]
        return tuple(path)

    def sampled(self, clip: str, times: Times) -> Floats:
        """(frames, nodes, 10)"""
        channels = np.repeat(self.rest[None], len(times), axis=0)
        for curve in self.curves[clip]:
            channels[:, curve.node, curve.column] = np.interp(times, curve.times, curve.values)
        return channels
