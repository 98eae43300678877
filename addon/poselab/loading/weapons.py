"""Bringing a weapon from another file to arms that are in the scene."""

from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from poselab.animation.owners import actions_now, drop_animation, remove_actions_since
from poselab.errors import PoseLabError
from poselab.loading.importers import add_file
from poselab.scene.attaching import attach
from poselab.scene.geometry import drawn_corners, drawn_triangles
from poselab.scene.live_rig import LiveRig
from poselab.scene.scratch import rate_kept, removed_on_failure
from poselab.support.plain import Reply, to_json

_OF_OLD_WEAPON = ("points", "normals", "point_parts", "parts", "is_gun", "weapon_rides", "weapon_seat")
_ROOT_SIZE_CM = 6


def import_weapon(path: Path) -> tuple[list[Any], list[Any]]:
    """A file's objects, without their animation, cameras and lights, and the meshes among them."""
    older = actions_now()
    with rate_kept():
        added = add_file(path)
    drop_animation(added)
    remove_actions_since(older)
    objects = [thing for thing in added if thing.type not in ("CAMERA", "LIGHT") or thing.children]
    bpy.data.batch_remove(set(added) - set(objects))
    widgets = {bone.custom_shape for thing in objects if thing.pose for bone in thing.pose.bones}
    meshes = [t for t in objects if t not in widgets and len(drawn_triangles(t))]
    if not meshes:
        raise PoseLabError(f"{path} holds no mesh, so it cannot be the weapon.")
    return objects, [mesh for mesh in meshes if not mesh.hide_render] or meshes


def give(rig: LiveRig, path: Path, how: dict[str, Any]) -> tuple[LiveRig, Reply]:
    """Stands the weapon before the eye of a rig at idle. One that the rig had is hidden, not removed."""
    found, pose, armature = rig.found, rig.pose(), rig.armature_object()
    gun = _free_gun_node(rig)
    with removed_on_failure():
        objects, meshes = import_weapon(path)
        matrix, reply = rig.core.mount(pose, drawn_corners(meshes), to_json(how))
        root = bpy.data.objects.new("Weapon", None)
        root.empty_display_size = _ROOT_SIZE_CM / found["cm_per_unit"]
        bpy.context.scene.collection.objects.link(root)
        place = Matrix.Translation(reply.pop("origin"))
        _hang(root, gun or armature, place)
        for thing in (thing for thing in objects if thing.parent is None):
            thing.parent, thing.matrix_parent_inverse = root, place.inverted() @ Matrix(matrix.T)
        bpy.context.view_layer.update()
        # The facing is stated, as a weapon that no hand holds yet would mislead the search for it.
        setup = dict.fromkeys(_OF_OLD_WEAPON) | {
            "armature": armature.name,
            "bones": {"gun": (gun or root).name},
            "weapon_meshes": [mesh.name for mesh in meshes],
            "barrel": [0, 1, 0],
            "forward": found["forward"],
            "up": found["up"],
        }
        if found["weapon_meshes"]:
            setup["arms_meshes"] = found["arms_meshes"]
        armed = attach(setup)
    hidden = [name for name in found["weapon_meshes"] if name not in found["arms_meshes"]]
    for thing in (bpy.data.objects[name] for name in hidden):
        thing.hide_render = True
        thing.hide_set(True)
    return armed, dict(reply) | {"weapon_meshes": setup["weapon_meshes"], "hidden": hidden}


def _free_gun_node(rig: LiveRig) -> Any | None:
    """The bone or object that the rig's clips move a weapon with, unless that is part of an arm."""
    roles = dict(rig.found["roles"])
    gun = roles.pop("gun", None)
    return rig.table.target_of(rig.core.node("gun")) if gun and gun not in roles.values() else None


def _hang(thing: Any, holder: Any, world: Matrix) -> None:
    thing.parent = holder.id_data
    if holder != holder.id_data:
        thing.parent_type, thing.parent_bone = "BONE", holder.name
    bpy.context.view_layer.update()
    thing.matrix_parent_inverse = thing.matrix_world.inverted_safe()
    thing.matrix_basis = world
