"""A copy of the rig at rest, in a scene of its own, for Blender's exporters to write.

It is built in the file's own units and axes, and has no constraints, drivers or animation. Its data-blocks
bear tokens, because the names that they need are taken by the user's; the file's writer swaps them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from poselab.animation import visibility
from poselab.animation.owners import drop_animation
from poselab.exporting.layout import ROOT, Layout, Skin, unweighted_vertices
from poselab.exporting.placement import Placement
from poselab.loading import origin
from poselab.scene import stored_setup
from poselab.scene.armatures import editing_bones
from poselab.scene.geometry import add_instances, is_compound
from poselab.scene.live_rig import LiveRig
from poselab.scene.meshes import unskinned
from poselab.scene.scratch import own_scene, temporary_data
from poselab.support.plain import Reply, to_json

# No format stores a bone's length. A long one keeps its direction best in single precision.
_BONE_SHARE = 0.25


@dataclass
class StandIn:
    tokens: list[str] = field(default_factory=list)
    """One for each node of the layout."""
    mesh_tokens: dict[int, str] = field(default_factory=dict)
    """By the rig's node."""
    names: dict[str, str] = field(default_factory=dict)
    """What each token stands for."""
    credits: list[Reply] = field(default_factory=list)

    def token_for(self, name: str) -> str:
        # Exporters sort by name, so tokens are counted: the same rig then gives the same file.
        token = f"Pose Lab stand-in {len(self.names):05}"
        self.names[token] = name
        return token


def has_modifiers(thing: Any) -> bool:
    return any(modifier.type != "ARMATURE" and modifier.show_viewport for modifier in thing.modifiers)


@contextmanager
def stand_in(rig: LiveRig, layout: Layout, placement: Placement, setup: dict[str, Any]) -> Iterator[StandIn]:
    """Meanwhile the stand-in's scene is the present one."""
    made = StandIn()
    made.tokens = [made.token_for(node.name) for node in layout.nodes]
    made.mesh_tokens = {n.source: made.tokens[row] for row, n in enumerate(layout.nodes) if n.kind == "mesh"}
    made.mesh_tokens |= {skin.mesh.object_node: made.token_for(skin.name) for skin in layout.skins}
    sources = {node: rig.table.object_of(node) for node in {*made.mesh_tokens, *layout.row_of}}
    made.credits = origin.credits_of([rig.armature_object(), *sources.values()])
    with rig.player.borrowed(), temporary_data():
        meshes = _copied_meshes({node: sources[node] for node in made.mesh_tokens})
        with own_scene(made.tokens[ROOT]):
            armature = _armature(layout, placement, made)
            stored_setup.write(armature, setup)
            if made.credits:
                armature[origin.CREDITS_KEY] = to_json(made.credits)
            things = {ROOT: armature}
            for row, node in enumerate(layout.nodes):
                if node.kind == "mesh":
                    things[row] = _mesh(made.tokens[row], meshes[node.source], placement.mesh_to_node(row))
                elif node.kind in ("empty", "camera"):
                    lens = sources[node.source].data.copy() if node.kind == "camera" else None
                    things[row] = _linked(made.tokens[row], lens)
                else:
                    continue
                _hang(things, row, node.parent or ROOT, placement, made)
            for skin in layout.skins:
                node_id = skin.mesh.object_node
                influences = skin.mesh.influences
                carrier = rig.table.node(sources[int(influences[0, 1])]) if len(influences) else node_id
                to_rest = placement.mesh_to_rest(node_id, carrier or 0)
                thing = _mesh(made.mesh_tokens[node_id], meshes[node_id], to_rest)
                _bind(thing, armature, skin, _groups(rig, layout, made, skin), made)
            drop_animation(bpy.context.scene.objects)
            bpy.context.view_layer.update()
            yield made


def _copied_meshes(things: dict[int, Any]) -> dict[int, Any]:
    """Each mesh before any bone moves it, with its other modifiers applied."""
    modified, copies = [thing for thing in things.values() if has_modifiers(thing)], {}
    with visibility.revealed(things.values()), unskinned(modified) as depsgraph:
        for node, thing in things.items():
            if thing.type != "MESH":
                mesh = bpy.data.meshes.new(thing.name)
            elif thing in modified:
                mesh = bpy.data.meshes.new_from_object(
                    thing.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
                )
            else:
                mesh = thing.data.copy()
            copies[node] = mesh
            for index, slot in enumerate(thing.material_slots):
                if slot.link == "OBJECT" and index < len(mesh.materials):
                    mesh.materials[index] = slot.material
            if is_compound(thing):
                add_instances(mesh, thing)
    return copies


def _linked(token: str, data: Any) -> Any:
    if data is not None:
        data.name = token
    thing = bpy.data.objects.new(token, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def _armature(layout: Layout, placement: Placement, made: StandIn) -> Any:
    armature = _linked(made.tokens[ROOT], bpy.data.armatures.new(made.tokens[ROOT]))
    length = _BONE_SHARE * np.abs(placement.rest[:, 3, :3]).max()
    with editing_bones(armature) as bones:
        for row, node in enumerate(layout.nodes):
            if node.kind == "bone":
                bone = bones.new(made.tokens[row])
                bone.tail, bone.parent = (0, length, 0), bones.get(made.tokens[node.parent or ROOT])
                bone.matrix = Matrix(placement.rest[row].T)
    return armature


def _hang(things: dict[int, Any], row: int, parent: int, placement: Placement, made: StandIn) -> None:
    thing = things[row]
    thing.parent, thing.rotation_mode = things.get(parent, things[ROOT]), "QUATERNION"
    if parent not in things:
        thing.parent_type, thing.parent_bone = "BONE", made.tokens[parent]
        # A bone's children hang from its tail.
        length = thing.parent.data.bones[thing.parent_bone].length
        thing.matrix_parent_inverse = Matrix.Translation((0, -length, 0))
    thing.matrix_basis = Matrix((placement.rest[row] @ np.linalg.inv(placement.rest[parent])).T)


def _mesh(token: str, mesh: Any, matrix: Any) -> Any:
    mesh.transform(Matrix(matrix.T), shape_keys=True)
    if np.linalg.det(matrix) < 0:
        mesh.flip_normals()
    return _linked(token, mesh)


def _groups(rig: LiveRig, layout: Layout, made: StandIn, skin: Skin) -> dict[str, str]:
    """The token for each vertex group that a bone deforms by."""
    nodes = np.unique(skin.mesh.influences[:, 1]).tolist()
    return {str(rig.table.keys[node][1]): made.tokens[layout.row_of[node]] for node in nodes}


def _bind(thing: Any, armature: Any, skin: Skin, groups: dict[str, str], made: StandIn) -> None:
    for group in list(thing.vertex_groups):
        if group.name in groups:
            group.name = groups[group.name]
        else:
            thing.vertex_groups.remove(group)
    if skin.carrier is not None:
        thing.vertex_groups.new(name=made.tokens[skin.carrier]).add(unweighted_vertices(skin.mesh), 1, "ADD")
    thing.parent, thing.modifiers.new("Armature", "ARMATURE").object = armature, armature
