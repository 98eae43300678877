"""What Blender draws for an object: its own mesh, the surface of its curve, and all that it instances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from poselab.support.plain import Floats, Indices


@dataclass(frozen=True)
class Drawn:
    """An evaluated mesh, good until Blender next evaluates the scene."""

    mesh: Any
    world: Matrix
    box: Floats
    """The corners of its bounds, in its own space."""


def is_compound(thing: Any) -> bool:
    """Whether it may draw more than a mesh of its own."""
    if thing.type in ("CURVE", "SURFACE", "FONT", "META") or thing.is_instancer:
        return True
    return any(modifier.type == "NODES" for modifier in thing.modifiers)


def shape_keys_of(thing: Any) -> Any:
    return thing.data.shape_keys if thing.type == "MESH" else None


def drawn_by(objects: Sequence[Any]) -> dict[Any, list[Drawn]]:
    """An object's own mesh comes first. Blender lists the surface of a curve among its instances."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    found: dict[Any, list[Drawn]] = {thing: [] for thing in objects}
    for thing in (thing.evaluated_get(depsgraph) for thing in objects if thing.type == "MESH"):
        found[thing.original].append(Drawn(thing.data, thing.matrix_world.copy(), np.array(thing.bound_box)))
    for instance in depsgraph.object_instances if any(map(is_compound, objects)) else ():
        shown = instance.object
        if instance.is_instance and shown.type == "MESH" and instance.parent.original in found:
            drawn = Drawn(shown.data, instance.matrix_world.copy(), np.array(shown.bound_box))
            found[instance.parent.original].append(drawn)
    return found


def positions(mesh: Any) -> Floats:
    values = np.empty((len(mesh.vertices), 3), np.float32)
    if len(values):
        mesh.attributes["position"].data.foreach_get("vector", values.ravel())
    return values


def placed(points: Floats, matrix: Matrix) -> Floats:
    rows = np.array(matrix, np.float32)
    moved: Floats = points @ rows[:3, :3].T + rows[:3, 3]
    return moved


def triangles_of(meshes: Sequence[Any]) -> Indices:
    """Over the vertices of all these meshes, one after another."""
    joined, start = [np.empty((0, 3), np.int32)], 0
    for mesh in meshes:
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        joined.append(triangles + start)
        start += len(mesh.vertices)
    return np.concatenate(joined).astype(np.uint32)


def drawn_vertices(thing: Any) -> Floats:
    """In world space."""
    each = (placed(positions(drawn.mesh), drawn.world) for drawn in drawn_by([thing])[thing])
    return np.concatenate([np.empty((0, 3), np.float32), *each])


def drawn_triangles(thing: Any) -> Indices:
    return triangles_of([drawn.mesh for drawn in drawn_by([thing])[thing]])


def drawn_corners(objects: Sequence[Any]) -> Floats:
    """Three rows for each triangle, in world space."""
    return np.concatenate([drawn_vertices(thing)[drawn_triangles(thing).ravel()] for thing in objects])


def add_instances(mesh: Any, thing: Any) -> None:
    """Makes what an object instances a part of a mesh in that object's space."""
    joined, to_own = bmesh.new(), thing.matrix_world.inverted_safe()
    joined.from_mesh(mesh)
    materials, weights = list(mesh.materials), joined.verts.layers.deform.active
    for drawn in drawn_by([thing])[thing][thing.type == "MESH" :]:
        vertices, faces, matrix = len(joined.verts), len(joined.faces), to_own @ drawn.world
        own = [material and material.original for material in drawn.mesh.materials] or [None]
        materials += [material for material in dict.fromkeys(own) if material not in materials]
        joined.from_mesh(drawn.mesh)
        for vertex in joined.verts[vertices:]:
            vertex.co = matrix @ vertex.co
            if weights:
                vertex[joined.verts.layers.deform.active].clear()
        for face in joined.faces[faces:]:
            face.material_index = materials.index(own[min(face.material_index, len(own) - 1)])
            if matrix.is_negative:
                face.normal_flip()
    for material in materials[len(mesh.materials) :]:
        mesh.materials.append(material)
    joined.to_mesh(mesh)
    joined.free()
