"""A rigc-rig/1 file as an armature that faces the front view, with an empty for each drawing."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix, Vector

from poselab import _core
from poselab.keypoints.refusals import refuse_any
from poselab.scene.armatures import editing_bones
from poselab.support.json_files import read_json
from poselab.support.plain import Reply, to_json
from poselab.support.versions import refuse_newer_spec

UNIT = 0.01
"""A rig-c unit in Blender's."""

# Custom properties. The rig and its motion are stored as their files, which state their own versions.
_RIG_KEY, _MOTION_KEY = "poselab_rigc", "poselab_rigc_motion"
_SLOT_KEY, _DRAWING_KEY = "poselab_slot", "poselab_drawing"
_LEAST_DRAWN_LENGTH = 10.0


@dataclass(frozen=True)
class FlatRig:
    core: _core.FlatRig
    rig_text: str
    motion_text: str | None

    @classmethod
    def of(cls, source: str, rig_text: str, motion_text: str | None) -> "FlatRig":
        return cls(_core.FlatRig(source, rig_text, motion_text), rig_text, motion_text)

    @classmethod
    def stored_on(cls, armature: Any) -> "FlatRig | None":
        text = armature.get(_RIG_KEY)
        return cls.of(armature.name, text, armature.get(_MOTION_KEY)) if text else None

    @property
    def animations(self) -> Reply:
        return dict(json.loads(self.motion_text)["animations"]) if self.motion_text else {}


def is_built_from_file(thing: Any) -> bool:
    return _RIG_KEY in thing


def is_flat_rig(path: Path) -> bool:
    return path.suffix.lower() == ".json" or (path / "rig.json").is_file()


def read_flat_rig(path: Path) -> tuple[FlatRig, dict[str, Path]]:
    """Takes a rig.json or its folder. A motion.json beside it has the rig's animations."""
    files = {"rig": path / "rig.json" if path.is_dir() else path}
    if (motion := files["rig"].with_name("motion.json")).is_file():
        files["motion"] = motion
    texts = {}
    for name, file in files.items():
        refuse_newer_spec(file, content := read_json(file))
        texts[name] = to_json(content, str(file))
    flat = FlatRig.of(str(files["rig"]), texts["rig"], texts.get("motion"))
    refuse_any(flat.core.gate())
    return flat, files


def build_armature(flat: FlatRig) -> Any:
    """Each bone's Y is its x in the file, and its Z faces the viewer, so that a key is one Z rotation."""
    plan = flat.core.plan()
    armature = _add_object(plan["name"], bpy.data.armatures.new(plan["name"]))
    armature.data.display_type = "STICK"
    armature[_RIG_KEY] = flat.rig_text
    if flat.motion_text:
        armature[_MOTION_KEY] = flat.motion_text
    with editing_bones(armature) as bones:
        for entry in plan["bones"]:
            bone, (x, y), turn = bones.new(entry["name"]), entry["at"], math.radians(entry["degrees"])
            length = entry["length"] if entry["length"] > 0.1 else _LEAST_DRAWN_LENGTH
            bone.head = Vector((x, 0, y)) * UNIT
            bone.tail = bone.head + Vector((math.cos(turn), 0, math.sin(turn))) * length * UNIT
            bone.align_roll((0, -1, 0))
            bone.parent = bones[entry["parent"]] if entry["parent"] else None
            bone.use_inherit_rotation = entry["inherits_turn"]
    for bone in armature.pose.bones:
        bone.rotation_mode = "XYZ"
    for slot in plan["slots"]:
        for name in slot["drawings"]:
            _add_drawing(armature, slot, name)
    bpy.context.view_layer.update()
    return armature


def _add_object(name: str, data: Any) -> Any:
    thing = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def _add_drawing(armature: Any, slot: Reply, name: str) -> None:
    drawing = _add_object(f"{slot['name']}/{name}", None)
    drawing[_SLOT_KEY], drawing[_DRAWING_KEY] = slot["name"], name
    drawing.parent, drawing.parent_type, drawing.parent_bone = armature, "BONE", slot["bone"]
    # A child hangs from a bone's tail, and a slot sits at its head.
    drawing.matrix_parent_inverse = Matrix.Translation((0, -armature.data.bones[slot["bone"]].length, 0))
    drawing.empty_display_size, drawing.show_name = _LEAST_DRAWN_LENGTH * UNIT, True
    drawing.hide_viewport = drawing.hide_render = name != slot["shown"]


def drawings_of(armature: Any, slot: str) -> dict[str, Any]:
    return {child[_DRAWING_KEY]: child for child in armature.children if child.get(_SLOT_KEY) == slot}
