"""Polygon meshes as plain data, and their way into and out of Blender."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from .materials import material
from .space import Array


@dataclass
class Surface:
    points: list[Array] = field(default_factory=list)
    faces: list[tuple[int, ...]] = field(default_factory=list)
    materials: list[str] = field(default_factory=list)  # one for each face

    def add_points(self, points: ArrayLike) -> list[int]:
        start = len(self.points)
        self.points.extend(np.asarray(points, dtype=float))
        return list(range(start, len(self.points)))

    def add_face(self, corners: Sequence[int], paint: str) -> None:
        self.faces.append(tuple(corners))
        self.materials.append(paint)

    def bridge(self, ring: Sequence[int], following: Sequence[int], paint: str) -> None:
        for (a, b), (d, c) in zip(around(ring), around(following), strict=True):
            self.add_face((a, b, c, d), paint)

    def edges(self) -> list[tuple[int, int]]:
        """Each face's edges, in its own winding."""
        return [edge for face in self.faces for edge in around(face)]

    def neighbour_mean(self, values: Array) -> Array:
        start, end = np.array(self.edges()).T
        total = np.zeros_like(values)
        np.add.at(total, start, values[end])
        return np.asarray(total / np.bincount(start)[:, None])

    def to_object(self, name: str) -> Any:
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(np.array(self.points).tolist(), [], self.faces)
        paints = sorted(set(self.materials))
        for paint in paints:
            mesh.materials.append(material(paint))
        mesh.polygons.foreach_set("material_index", [paints.index(paint) for paint in self.materials])
        made = bpy.data.objects.new(name, mesh)
        bpy.context.scene.collection.objects.link(made)
        return made


def around(ring: Sequence[int]) -> Iterator[tuple[int, int]]:
    return pairwise([*ring, ring[0]])


def evaluated(source: Any) -> Surface:
    """What an object's modifiers make of it."""
    mesh = source.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return Surface(
        [np.array(vertex.co, dtype=float) for vertex in mesh.vertices],
        [tuple(face.vertices) for face in mesh.polygons],
        [mesh.materials[face.material_index].name for face in mesh.polygons],
    )


def discard(*objects: Any) -> None:
    for scratch in objects:
        bpy.data.meshes.remove(scratch.data)
