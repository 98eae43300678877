"""Which objects of the scene might belong to a rig."""

from typing import Any

import bpy
import numpy as np

from poselab.errors import PoseLabError
from poselab.scene.meshes import deforming_armature
from poselab.scene.nodes import matrices_of, with_drivers

EYE_OF = "poselab_eye_of"
"""Marks a camera that only shows the eye of a rig."""


def armatures() -> list[Any]:
    return [thing for thing in bpy.context.scene.objects if thing.type == "ARMATURE" and thing.pose]


def selected_armatures() -> list[Any]:
    """The armatures that the active object is, or is moved by, the nearest first."""
    active = bpy.context.view_layer.objects.active
    return [thing for thing in with_drivers([active] if active else []) if thing.pose]


def candidates(named: set[str], first: Any | None) -> tuple[list[Any], list[Any]]:
    """The objects worth reading, armatures first, and the meshes among them. Scenery is left out."""
    rigs = sorted(armatures(), key=lambda thing: (thing != first, -len(thing.pose.bones)))
    if not rigs:
        raise PoseLabError("No arms found: there is no armature. Pose Lab needs a rigged pair of arms.")
    if any(thing.mode == "EDIT" for thing in bpy.context.scene.objects):
        raise PoseLabError("Leave Edit Mode first: Blender does not pose what is being edited.")
    widgets = {bone.custom_shape for rig in rigs for bone in rig.pose.bones}
    reaches = [_reach_of(rig) for rig in rigs if rig.pose.bones]

    def belongs(thing: Any) -> bool:
        if thing.name in named or thing.type == "CAMERA":
            return EYE_OF not in thing
        # An object that is disabled, rather than hidden, is not evaluated.
        is_live = thing.visible_get() or (thing.hide_get() and not thing.hide_viewport)
        if thing.type not in ("MESH", "EMPTY") or thing in widgets or not is_live:
            return False
        return (
            bool(deforming_armature(thing))
            or _is_attached(thing)
            or any(_is_within(thing, *r) for r in reaches)
        )

    found = [thing for thing in bpy.context.scene.objects if belongs(thing)]
    return with_drivers(rigs + found), [thing for thing in found if thing.type == "MESH"]


def _is_attached(thing: Any) -> bool:
    while thing and not (thing.parent_bone or thing.constraints or thing.pose):
        thing = thing.parent
    return thing is not None


def _reach_of(armature: Any) -> tuple[Any, float]:
    """The middle of an armature's joints, and how far they spread."""
    heads = (matrices_of(armature.pose.bones, "matrix") @ np.array(armature.matrix_world).T)[:, 3, :3]
    return np.median(heads, axis=0), float(np.linalg.norm(np.ptp(heads, axis=0)))


def _is_within(thing: Any, centre: Any, spread: float) -> bool:
    world = np.array(thing.matrix_world)
    corners = np.array(thing.bound_box) @ world[:3, :3].T + world[:3, 3]
    return bool(np.linalg.norm(corners - centre, axis=1).max() < 4 * spread)
