"""Meshes as buffers: their shape before any bone moves, their weights, and what Blender draws."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from poselab._core import MAX_TRIANGLES
from poselab.animation.owners import is_animated
from poselab.errors import PoseLabError
from poselab.scene.geometry import (
    Drawn,
    drawn_by,
    is_compound,
    placed,
    positions,
    shape_keys_of,
    triangles_of,
)
from poselab.scene.nodes import NodeTable
from poselab.support.plain import Floats, Indices, to_json

# Modifiers that leave every vertex where the Armature modifier put it. Geometry nodes mostly do too,
# and are judged by comparison alone.
_KEEPS_PLACES = {
    "TRIANGULATE",
    "EDGE_SPLIT",
    "WEIGHTED_NORMAL",
    "NORMAL_EDIT",
    "DATA_TRANSFER",
    "MASK",
    "NODES",
}
_SAME_IN_ANY_POSE = _KEEPS_PLACES | {"MIRROR", "SUBSURF", "MULTIRES", "BEVEL", "SOLIDIFY", "DECIMATE", "WELD"}


@dataclass
class MeshBuffers:
    object_node: int
    info: dict[str, Any]
    vertices: Floats
    triangles: Indices
    influences: Indices
    """(n, 2): a vertex and a node."""
    weights: Floats
    colours: Floats
    """For each triangle, its material's viewport colour."""
    is_checkable: bool
    """Blender's viewport shows it deformed, so our skinning can be compared with that."""

    def for_core(self) -> tuple[str, Floats, Indices, Indices, Floats]:
        return to_json(self.info), self.vertices, self.triangles, self.influences, self.weights


def armature_modifiers(thing: Any) -> list[Any]:
    is_on = [m for m in thing.modifiers if m.type == "ARMATURE" and (m.show_viewport or m.show_render)]
    return [modifier for modifier in is_on if modifier.object and modifier.object.pose]


def deforming_armature(thing: Any) -> Any | None:
    modifiers = armature_modifiers(thing)
    return modifiers[0].object if modifiers else thing.parent if thing.parent_type == "ARMATURE" else None


def read_meshes(
    objects: Sequence[Any], table: NodeTable, switches: dict[Any, list[str]]
) -> list[MeshBuffers]:
    """`switches` has the visibility properties that are animated."""
    _refuse_too_many([thing.data for thing in objects if thing.type == "MESH"])
    modified = [
        thing
        for thing in objects
        if is_compound(thing) or shape_keys_of(thing) or any(m.type != "ARMATURE" for m in thing.modifiers)
    ]
    checkable = {thing: all(m.show_viewport for m in armature_modifiers(thing)) for thing in objects}
    skinning = {thing: (deforming_armature(thing), armature_modifiers(thing)) for thing in objects}
    with unskinned(modified):
        drawn = drawn_by(modified)
        shapes = [_in_own_space(t, drawn[t]) if t in drawn else [(t.data, Matrix())] for t in objects]
        _refuse_too_many([mesh for shape in shapes for mesh, _ in shape])
        buffers = [
            _read(thing, shape, *skinning[thing], checkable[thing], table)
            for thing, shape in zip(objects, shapes, strict=True)
        ]
    for thing, mesh in zip(objects, buffers, strict=True):
        is_never_rendered = thing.hide_render and thing not in switches
        mesh.info |= {"hidden": is_never_rendered or not thing.visible_get(), "switched": thing in switches}
    _join_twins(objects, buffers)
    return buffers


def _in_own_space(thing: Any, drawn: list[Drawn]) -> list[tuple[Any, Matrix]]:
    to_own = thing.matrix_world.inverted_safe()
    return [(one.mesh, Matrix() if one.world == thing.matrix_world else to_own @ one.world) for one in drawn]


def _refuse_too_many(meshes: Sequence[Any]) -> None:
    triangles = sum(len(mesh.loops) - 2 * len(mesh.polygons) for mesh in meshes)
    if triangles > MAX_TRIANGLES:
        raise PoseLabError(
            f"The rig has {triangles:,} triangles; the limit is 2 million. Use the game-resolution meshes."
        )


@contextmanager
def unskinned(objects: Sequence[Any]) -> Iterator[Any]:
    """A depsgraph in which these objects have their shape keys and other modifiers, but no armature."""
    shown = [m for thing in objects for m in thing.modifiers if m.type == "ARMATURE" and m.show_viewport]
    try:
        for modifier in shown:
            modifier.show_viewport = False
        yield bpy.context.evaluated_depsgraph_get()
    finally:
        for modifier in shown:
            modifier.show_viewport = True
        bpy.context.view_layer.update()


def _read(
    thing: Any,
    shape: list[tuple[Any, Matrix]],
    armature: Any | None,
    modifiers: list[Any],
    is_checkable: bool,
    table: NodeTable,
) -> MeshBuffers:
    bones = armature.data.bones if armature else {}
    used = {
        g.index: bones[g.name]
        for g in (thing.vertex_groups if thing.type == "MESH" else ())
        if g.name in bones and bones[g.name].use_deform
    }
    nodes = {group: table.node(armature, bone.name) for group, bone in used.items()}
    rows = [
        (vertex.index, nodes[entry.group], entry.weight)
        for vertex in (shape[0][0].vertices if nodes else ())
        for entry in vertex.groups
        if entry.group in nodes and entry.weight != 0
    ]
    weights = np.array(rows, np.float64).reshape(-1, 3)
    bends = len(weights) > len(np.unique(weights[:, 0]))
    node = table.index[thing.name_full, None]
    info = {
        "name": thing.name,
        "node": node,
        "preserve_volume": any(modifier.use_deform_preserve_volume for modifier in modifiers),
        "reshaped": is_animated(shape_keys_of(thing))
        or (bends and _is_more_than_skinned(thing, list(used.values()))),
    }
    return MeshBuffers(
        object_node=node,
        info=info,
        vertices=np.concatenate(
            [np.empty((0, 3), np.float32), *(placed(positions(m), at) for m, at in shape)]
        ),
        triangles=triangles_of([mesh for mesh, _ in shape]),
        influences=np.ascontiguousarray(weights[:, :2], np.uint32),
        weights=np.ascontiguousarray(weights[:, 2], np.float32),
        colours=np.concatenate([np.empty((0, 3), np.float32), *(_colours(thing, mesh) for mesh, _ in shape)]),
        is_checkable=is_checkable,
    )


def _colours(thing: Any, mesh: Any) -> Floats:
    indices = np.empty(len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("material_index", indices)
    materials = [slot.material for slot in thing.material_slots] or list(mesh.materials) or [None]
    palette = [material.diffuse_color[:3] if material else (0.6,) * 3 for material in materials]
    return np.array(palette, np.float32).take(indices, axis=0, mode="clip")


def _is_more_than_skinned(thing: Any, bones: list[Any]) -> bool:
    """Whether some pose may be drawn otherwise than skinning has it, even if the present one is not."""
    kinds = [m.type for m in thing.modifiers if m.show_viewport or m.type == "ARMATURE"]
    first = kinds.index("ARMATURE") if "ARMATURE" in kinds else 0
    return (
        not set(kinds[:first]) <= _SAME_IN_ANY_POSE
        or not set(kinds[first + 1 :]) <= _KEEPS_PLACES
        or any(m.use_bone_envelopes or m.vertex_group for m in armature_modifiers(thing))
        or any(bone.bbone_segments > 1 for bone in bones)
    )


def _join_twins(objects: Sequence[Any], buffers: list[MeshBuffers]) -> None:
    """Lets one node carry the objects that an exporter split by material, so that their shells weld."""
    first_at: dict[tuple[Any, ...], int] = {}
    for thing, mesh in zip(objects, buffers, strict=True):
        if may_be_twin(thing) and not mesh.info["switched"]:
            place = (thing.parent, thing.parent_bone, np.array(thing.matrix_world).tobytes())
            mesh.info["node"] = first_at.setdefault(place, mesh.object_node)


def may_be_twin(thing: Any) -> bool:
    is_fixed = not is_animated(thing) and not thing.constraints
    return bool(is_fixed and thing.parent and thing.parent.type == "EMPTY" and thing.matrix_basis.is_identity)
