"""The nodes and clips of a model's file, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poselab import _core
from poselab.exporting.tracks import Times, Track
from poselab.support.plain import Floats

PARTS = LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
"""The columns of a node's channels. A rotation is a quaternion, with W first."""
Parts = NDArray[np.bool_]
"""(nodes, 3): some of each node's location, rotation and scale."""

# A channel that moves less than this holds only rounding noise. Lengths are in metres.
_STILL = 2e-7


@dataclass(frozen=True)
class Animation:
    """What goes into a new file."""

    name: str
    times: Times
    channels: dict[str, Floats]
    """For each node's token, (frames, 10)."""
    shapes: dict[str, dict[str, Floats]]
    """For each mesh's token, its shape keys' values."""


def keys_of(times: Times, values: Floats) -> tuple[Times, Floats]:
    """Nothing is simplified: what moves has a key on every frame, and what does not, at both ends."""
    if len(values) > 2 and np.ptp(values, axis=0).max() < _STILL:
        return times[[0, -1]], values[[0, 0]]
    return times, values


@dataclass(frozen=True)
class FileClip:
    name: str
    place: int
    """Among the file's clips."""
    tracks: dict[tuple[int, int], Track]
    """By node and part."""
    start: float
    end: float
    imported_as: str
    """What Blender's importer calls it, less the object's name."""


class ModelFile:
    """A file that is read, and whose clips can be changed. Parents come before their children."""

    path: Path
    names: list[str]
    parents: list[int | None]
    rest: Floats
    """(nodes, 10)"""
    clips: list[FileClip]
    """As they were read."""
    cm_per_unit: float
    y_up: bool
    object_axes: Any
    """An imported object's axes in those of its node."""

    def binds(self) -> list[tuple[int, Any]]:
        """Each joint of each skin, and the world matrix in which it leaves the skin as modelled."""
        raise NotImplementedError

    def add_clip(self, name: str) -> int:
        raise NotImplementedError

    def key(self, clip: int, times: Times, channels: Floats, parts: Parts) -> None:
        """Replaces the keys of some parts with (frames, nodes, 10) channels."""
        raise NotImplementedError

    def set_span(self, clip: int, start: float, end: float) -> None:
        """For a format in which a clip's keys do not say how long it is."""

    def save(self, path: Path) -> None:
        raise NotImplementedError

    def companions(self) -> list[str]:
        """The files that it refers to, from its own folder."""
        raise NotImplementedError

    def geometry_of(self, node: int) -> Any:
        """A transform that the importer gives a node's object, but not its children."""
        return np.eye(4)

    def losses(self, clip: FileClip, parts: Parts) -> list[str]:
        """What could not be kept if these parts were keyed anew."""
        return []

    @cached_property
    def tree(self) -> _core.Tree:
        return _core.Tree(self.parents)

    def path_of(self, node: int) -> tuple[str, ...]:
        above = self.parents[node]
        return (*(() if above is None else self.path_of(above)), self.names[node])

    def as_imported(self, clip: FileClip, times: Times) -> Floats:
        """(frames, nodes, 10), with rotations blended between keys as Blender blends them."""
        return self._channels(clip, times, is_spherical=False)

    def as_played(self, clip: FileClip, times: Times) -> Floats:
        """The same, as an engine blends them."""
        return self._channels(clip, times, is_spherical=True)

    def _channels(self, clip: FileClip, times: Times, is_spherical: bool) -> Floats:
        channels = np.repeat(self.rest[None], len(times), axis=0)
        for (node, part), track in clip.tracks.items():
            channels[:, node, PARTS[part]] = track.at(times, is_spherical)
        return channels

    def worlds(self, channels: Floats) -> Floats:
        """(frames, nodes, 10) as (frames, nodes, 4, 4)."""
        return self.tree.worlds(np.ascontiguousarray(channels)).reshape(len(channels), -1, 4, 4)

    def keyed(self, clip: FileClip) -> Parts:
        parts = np.zeros((len(self.names), len(PARTS)), bool)
        for at in clip.tracks:
            parts[at] = True
        return parts

    def add_animation(self, animation: Animation) -> int:
        """Its tokens are the nodes' names."""
        clip, rows = self.add_clip(animation.name), list(map(self.names.index, animation.channels))
        channels = np.repeat(self.rest[None], len(animation.times), axis=0)
        parts = np.zeros((len(self.names), len(PARTS)), bool)
        for row, own in zip(rows, animation.channels.values(), strict=True):
            channels[:, row], parts[row] = own, True
        self.key(clip, animation.times, channels, parts)
        self.set_span(clip, 0.0, animation.times[-1])
        return clip


def parents_first(nodes: Sequence[int], parents: Mapping[int, int]) -> list[int]:
    """Each node is followed by all that hangs from it."""
    children: dict[int | None, list[int]] = {}
    for node in reversed(nodes):
        children.setdefault(parents.get(node), []).append(node)
    ordered, waiting = [], children.get(None, [])
    while waiting:
        ordered.append(waiting.pop())
        waiting += children.get(ordered[-1], [])
    return ordered
