"""Other geometry for a rifle's set. Each function adds meshes to the scene, and returns the variant."""

from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector

import poselab


def _copy(name: str) -> Any:
    copy = bpy.data.objects[name].copy()
    copy.data = copy.data.copy()
    bpy.context.scene.collection.objects.link(copy)
    return copy


def _is_magazine(name: str) -> bool:
    return "mag" in bpy.data.objects[name].parent.name.lower()


def thick_magazine(lab: poselab.Lab) -> dict[str, list[str]]:
    """30% thicker across its thinnest way."""
    meshes = lab.describe()["weapon_meshes"]
    copies = [_copy(name) for name in meshes if _is_magazine(name)]
    for copy in copies:
        points = np.array([vertex.co for vertex in copy.data.vertices])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        thinnest = Vector(np.linalg.svd(points - middle, full_matrices=False)[2][-1])
        about = Matrix.Translation(middle)
        copy.data.transform(about @ Matrix.Scale(1.3, 4, thinnest) @ about.inverted())
    return {
        "weapon_meshes": [*(name for name in meshes if not _is_magazine(name)), *(c.name for c in copies)]
    }


def foregrip(lab: poselab.Lab) -> dict[str, list[str]]:
    """A rod 3.4 cm thick and 13 long, straight down from where the left hand holds at idle."""
    found = lab.describe()
    lab.pose_idle()
    wrist, knuckle = lab.where(["hand_l", "middle_01_l"]).values()
    muzzle = lab.where("muzzle")["muzzle"]
    top = np.array([muzzle[0], 0.3 * wrist[1] + 0.7 * knuckle[1], muzzle[2] - 1])
    ends = [Vector(lab.to_world(list(top - [0, 0, down]))["position"]) for down in (0, 13)]
    shape, mesh, radius = bmesh.new(), bpy.data.meshes.new("Foregrip"), 1.7 / found["cm_per_unit"]
    place = Matrix.LocRotScale((ends[0] + ends[1]) / 2, (ends[0] - ends[1]).to_track_quat("Z", "Y"), None)
    length = (ends[0] - ends[1]).length
    bmesh.ops.create_cone(
        shape, cap_ends=True, segments=16, radius1=radius, radius2=radius, depth=length, matrix=place
    )
    shape.to_mesh(mesh)
    thing = bpy.data.objects.new("Foregrip", mesh)
    bpy.context.scene.collection.objects.link(thing)
    thing.parent = bpy.data.objects[found["props"][0]["node"]]
    thing.matrix_parent_inverse = thing.parent.matrix_world.inverted()
    return {"weapon_meshes": [*found["weapon_meshes"], thing.name]}


def gloves(lab: poselab.Lab) -> dict[str, list[str]]:
    """The skin 0.3 cm further out."""
    found = lab.describe()
    copies = [_copy(name) for name in found["arms_meshes"]]
    for copy in copies:
        drawn = copy.evaluated_get(bpy.context.evaluated_depsgraph_get())
        lengths = [
            np.median([(mesh.vertices[a].co - mesh.vertices[b].co).length for a, b in mesh.edge_keys])
            for mesh in (copy.data, drawn.data)
        ]
        cm_per_unit = found["cm_per_unit"] * copy.matrix_world.median_scale * lengths[1] / lengths[0]
        points, normals = (
            np.array([getattr(v, key) for v in copy.data.vertices]) for key in ("co", "normal")
        )
        # Vertices that a seam has split move as one.
        _, welded = np.unique(points.round(5), axis=0, return_inverse=True)
        summed = np.zeros_like(normals)
        np.add.at(summed, welded.ravel(), normals)
        out = summed[welded.ravel()] / np.linalg.norm(summed[welded.ravel()], axis=1, keepdims=True)
        copy.data.vertices.foreach_set("co", (points + out * 0.3 / cm_per_unit).ravel())
        copy.data.update()
    return {"arms_meshes": [copy.name for copy in copies]}


VARIANTS = {"magazine": thick_magazine, "foregrip": foregrip, "gloves": gloves}
