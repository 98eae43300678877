"""Adding the sample rig to a scene that has work in it."""

from typing import Any

import bpy

from poselab.animation.owners import actions_now, address_slots_to, appending_with_actions
from poselab.loading.rig_list import SAMPLE_FILE
from poselab.scene import survey

# Between two rigs, in the sample's metres.
_APART = 3.0


def add_sample() -> dict[str, Any]:
    """Puts the sample in a collection of its own, beside any other rig. Returns the settings that pick it."""
    scene, older = bpy.context.scene, actions_now()
    taken = [thing.matrix_world.translation.x + _APART for thing in survey.armatures()]
    with appending_with_actions(SAMPLE_FILE) as (stored, appended):
        appended.objects = stored.objects
    collection = bpy.data.collections.new("Pose Lab Sample")
    scene.collection.children.link(collection)
    shift = max(taken, default=0.0)
    for thing in appended.objects:
        collection.objects.link(thing)
        if thing.parent is None:
            thing.location.x += shift
    bpy.context.view_layer.update()
    (armature,) = (thing for thing in appended.objects if thing.pose)
    address_slots_to(armature, actions_now() - older)
    meshes = sorted(thing.name for thing in appended.objects if thing.type == "MESH")
    settings = {
        "armature": armature.name,
        "arms_meshes": [name for name in meshes if name.startswith("Arms")],
        "weapon_meshes": [name for name in meshes if not name.startswith("Arms")],
        "eye_follows": next(thing.name for thing in appended.objects if thing.type == "CAMERA"),
    }
    # Poles are counted from the world's origin.
    return settings | ({"poles": None} if shift else {})
