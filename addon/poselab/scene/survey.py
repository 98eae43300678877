"""Which objects of the scene might belong to a rig."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from poselab.animation import visibility
from poselab.errors import PoseLabError
from poselab.scene.geometry import drawn_by, is_compound, placed
from poselab.scene.meshes import deforming_armature
from poselab.scene.nodes import matrices_of, with_drivers

EYE_OF = "poselab_eye_of"
"""Marks a camera that only shows the eye of a rig."""

_NEVER_DRAWN = ("ARMATURE", "LATTICE", "LIGHT", "LIGHT_PROBE", "SPEAKER")
_NO_SURFACE = {
    "CURVES": "hair",
    "POINTCLOUD": "a point cloud",
    "VOLUME": "a volume",
    "GREASEPENCIL": "a drawing",
}


def armatures() -> list[Any]:
    return [thing for thing in bpy.context.scene.objects if thing.type == "ARMATURE" and thing.pose]


def selected_armatures() -> list[Any]:
    """The armatures that the active object is, or is moved by, the nearest first."""
    active = bpy.context.view_layer.objects.active
    return [thing for thing in with_drivers([active] if active else []) if thing.pose]


@dataclass(frozen=True)
class Survey:
    objects: list[Any]
    """Armatures come first."""
    meshes: list[Any]
    """Those of them that have a surface."""
    switches: dict[Any, list[str]]
    warnings: list[str]


def candidates(named: set[str], first: Any | None) -> Survey:
    """The objects worth reading. Scenery is left out."""
    scene = bpy.context.scene
    rigs = sorted(armatures(), key=lambda thing: (thing != first, -len(thing.pose.bones)))
    if not rigs:
        raise PoseLabError(f"No arms found: {_why_no_armature()}")
    if any(thing.mode == "EDIT" for thing in scene.objects):
        raise PoseLabError("Leave Edit Mode first: Blender does not pose what is being edited.")
    widgets = {bone.custom_shape for rig in rigs for bone in rig.pose.bones}
    switches = visibility.switches_of(scene.objects)

    def is_near(thing: Any) -> bool:
        boxes = [placed(one.box, one.world) for one in drawn.get(thing, ())]
        corners = np.concatenate(boxes) if boxes else placed(np.array(thing.bound_box), thing.matrix_world)
        return any(np.linalg.norm(corners - centre, axis=1).max() < 4 * spread for centre, spread in reaches)

    def belongs(thing: Any) -> bool:
        if thing.name in named or thing.type == "CAMERA":
            return EYE_OF not in thing
        # An object that is disabled, rather than hidden, is not evaluated.
        is_live = thing.visible_get() or (thing.hide_get() and not thing.hide_viewport)
        if thing.type in _NEVER_DRAWN or thing in widgets or not is_live:
            return False
        return bool(deforming_armature(thing)) or _is_attached(thing) or is_near(thing)

    with visibility.revealed(switches):
        reaches = [_reach_of(rig) for rig in rigs if rig.pose.bones]
        drawn = drawn_by(list(filter(is_compound, scene.objects)))
        found = list(filter(belongs, scene.objects))
    meshes = [thing for thing in found if thing.type == "MESH" or drawn.get(thing)]
    unread = [t for t in found if t.type in _NO_SURFACE and t not in meshes and t.visible_get()]
    objects = with_drivers(
        rigs
        + [
            thing
            for thing in found
            if thing in meshes or thing.type in ("EMPTY", "CAMERA") or thing.name in named
        ]
    )
    warnings = [
        f"'{t.name}' is {_NO_SURFACE[t.type]}, so it is neither checked nor exported." for t in unread
    ]
    if scene.render.frame_map_old != scene.render.frame_map_new:
        warnings.append(
            "Time Stretching is on. Clips are checked and exported with the timing of their keys."
        )
    return Survey(
        objects, meshes, {thing: switches[thing] for thing in objects if thing in switches}, warnings
    )


def rig_instances() -> list[Any]:
    """The objects that instance a collection with an armature in it."""
    instances = [thing for thing in bpy.context.scene.objects if thing.instance_type == "COLLECTION"]
    return [
        thing
        for thing in instances
        if thing.instance_collection
        and any(t.type == "ARMATURE" for t in thing.instance_collection.all_objects)
    ]


def _why_no_armature() -> str:
    if instances := rig_instances():
        return (
            f"the only armature is inside the collection instance '{instances[0].name}', which cannot "
            "be posed. Use Object > Library Override > Make, or Object > Apply > Make Instances Real."
        )
    return "there is no armature. Pose Lab needs a rigged arm or hand."


def _is_attached(thing: Any) -> bool:
    while thing and not (thing.parent_bone or thing.constraints or thing.pose):
        thing = thing.parent
    return thing is not None


def _reach_of(armature: Any) -> tuple[Any, float]:
    """The middle of an armature's joints, and how far they spread."""
    heads = (matrices_of(armature.pose.bones, "matrix") @ np.array(armature.matrix_world).T)[:, 3, :3]
    return np.median(heads, axis=0), float(np.linalg.norm(np.ptp(heads, axis=0)))
