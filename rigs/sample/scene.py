"""Puts the sample together in an empty Blender file."""

import json
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .actions import make_action
from .arms import make_arms
from .clips import CLIPS
from .curves import FPS
from .rifle import make_rifle
from .rifle_body import BORE_Z, BUTT_Y, MUZZLE_Y, PORT
from .skeleton import BONES, EYE, PART_HEADS
from .space import METRES_PER_CM
from .stance import POLES

SETUP = {
    "title": "Pose Lab sample: arms and rifle",
    "styled": True,
    "points": {
        "port": PORT,
        "bore": (0.0, 0.0, BORE_Z),
        "stock": (0.0, BUTT_Y, 2.0),
        "muzzle": (0.0, MUZZLE_Y, BORE_Z),
    },
    "normals": {"port": (-1.0, 0.0, 0.0)},
    "parts": {name: [name] for name in PART_HEADS},
    "poles": {side: (EYE + pole).tolist() for side, pole in POLES.items()},
}


def _add_object(name: str, data: Any) -> Any:
    made = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(made)
    return made


def _make_armature() -> Any:
    armature = _add_object("Sample", bpy.data.armatures.new("Sample"))
    armature.data.display_type = "STICK"
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for name, bone in BONES.items():
        made = armature.data.edit_bones.new(name)
        made.tail = (0, bone.length * METRES_PER_CM, 0)
        rest = Matrix(bone.rest.tolist())
        rest.translation *= METRES_PER_CM
        made.matrix = rest
        made.parent = armature.data.edit_bones[bone.parent] if bone.parent else None
    bpy.ops.object.mode_set(mode="OBJECT")
    armature["poselab"] = json.dumps({"version": 1, "setup": SETUP})
    return armature


def _make_eye() -> Any:
    eye = _add_object("Eye", bpy.data.cameras.new("Eye"))
    eye.location = EYE * METRES_PER_CM
    eye.rotation_euler = (np.pi / 2, 0, np.pi)
    eye.data.sensor_fit = "HORIZONTAL"
    eye.data.lens = eye.data.sensor_width / 2  # 90 degrees
    eye.data.clip_start = 0.05
    eye.data.display_size = 0.1
    return eye


def _prepare_editors() -> None:
    """The file opens on the player's view, and keeps no path of the machine that built it."""
    bpy.context.scene.render.filepath = "//"
    for screen in bpy.data.screens:
        for space in (space for area in screen.areas for space in area.spaces):
            if space.type == "VIEW_3D":
                space.region_3d.view_perspective = "CAMERA"
            elif space.type == "FILE_BROWSER" and space.params:
                space.params.directory = b"//"


def build_scene() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = FPS
    scene.render.resolution_x, scene.render.resolution_y = 1920, 1080
    scene.frame_start, scene.frame_end = 0, CLIPS["idle"].last_frame
    scene.camera = _make_eye()
    armature = _make_armature()
    for mesh in (make_arms(), *make_rifle()):
        mesh.parent = armature
        mesh.modifiers.new("Armature", "ARMATURE").object = armature
    actions = {name: make_action(name, clip, armature) for name, clip in CLIPS.items()}
    animation = armature.animation_data_create()
    animation.action = actions["idle"]
    animation.action_slot = actions["idle"].slots[0]
    scene.frame_set(0)
    _prepare_editors()
