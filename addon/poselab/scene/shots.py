"""One instant of the scene as the core takes it: matrices, what is hidden, and lenses."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from poselab.animation import visibility
from poselab.scene import changes
from poselab.scene.meshes import MeshBuffers
from poselab.scene.nodes import NodeTable, lens_of
from poselab.support.plain import Floats


class Shot(NamedTuple):
    matrices: Floats
    hidden: list[int]
    """The meshes that keys hide."""
    zooms: list[tuple[int, float]]
    """The node and the field of view of each camera whose lens is animated."""


class ShotReader:
    def __init__(
        self,
        table: NodeTable,
        meshes: Sequence[MeshBuffers],
        switches: dict[Any, list[str]],
        zooming: Collection[Any],
    ) -> None:
        self._table = table
        self._switches = {table.index[thing.name_full, None]: names for thing, names in switches.items()}
        self._switched_meshes = {
            index: mesh.object_node for index, mesh in enumerate(meshes) if mesh.object_node in self._switches
        }
        self.cameras = [table.index[thing.name_full, None] for thing in zooming if lens_of(thing)]

    def as_it_stands(self) -> Shot:
        """Writes nothing, so what is hidden has the place that it was last seen in."""
        table = self._table
        hidden = [
            index
            for index, node in self._switched_meshes.items()
            if any(getattr(table.object_of(node), name) for name in self._switches[node])
        ]
        lenses = [(node, lens_of(table.object_of(node))) for node in self.cameras]
        return Shot(table.read(), hidden, [(node, lens["fov_deg"]) for node, lens in lenses if lens])

    @contextmanager
    def revealing(self) -> Iterator[Shot]:
        """Meanwhile what keys hide is evaluated too."""
        shot, switched = self.as_it_stands(), list(map(self._table.object_of, self._switches))
        if not any(thing.hide_viewport for thing in switched):
            yield shot
            return
        with changes.own_work(), visibility.revealed(switched):
            yield shot._replace(matrices=self._table.read())

    def read(self) -> Shot:
        if not self._switches:
            return self.as_it_stands()
        with self.revealing() as shot:
            return shot
