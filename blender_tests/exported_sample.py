"""The sample rig taken apart into the files that a rigs.json lists, by Blender's own exporters."""

import json

import bpy
from mathutils import Matrix

from poselab.loading.rig_list import SAMPLE_FILE

PARTS = ("carrier", "magazine", "trigger")
GUN_BONE = "ik_hand_gun"


def open_sample():
    bpy.ops.wm.open_mainfile(filepath=str(SAMPLE_FILE))
    return bpy.data.objects["Sample"]


def play(thing, action, frame=0):
    data = thing.animation_data or thing.animation_data_create()
    data.action = bpy.data.actions[action]
    data.action_slot = data.action.slots[0]
    bpy.context.scene.frame_set(frame)


def curves(action, slot=0):
    action = bpy.data.actions[action]
    return action.layers[0].strips[0].channelbag(action.slots[slot]).fcurves


def edit_bones(armature, edit):
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    edit(armature.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def remove_bones(armature, names):
    edit_bones(armature, lambda bones: [bones.remove(bones[name]) for name in names])


def _keep_only(*objects):
    bpy.data.batch_remove(set(bpy.data.objects) - set(objects))


def write_arms(path, **options):
    """The arms in their rest pose, with no animation and none of the rifle's bones."""
    armature = open_sample()
    _keep_only(armature, bpy.data.objects["Arms"])
    remove_bones(armature, PARTS)
    armature.animation_data_clear()
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix()
    bpy.ops.export_scene.fbx(filepath=str(path), bake_anim=False, **options)


def write_clip(path, clip, without=(), fps=30, **options):
    """A skeleton with no mesh, saved in the middle of its clip. That becomes the file's rest pose."""
    armature = open_sample()
    _keep_only(armature)
    remove_bones(armature, without)
    scene = bpy.context.scene
    scene.frame_end, scene.render.fps = int(bpy.data.actions[clip].frame_range[1]), fps
    play(armature, clip, scene.frame_end // 2)
    one_take = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
    bpy.ops.export_scene.fbx(filepath=str(path), **(one_take | {"bake_anim_simplify_factor": 0} | options))


def write_gun(path, has_armature, **options):
    """The rifle as it points at idle, with the gun bone at the origin."""
    arms = open_sample()
    home = Matrix.Translation(-arms.pose.bones[GUN_BONE].head)
    places = {name: home @ arms.pose.bones[name].matrix for name in (GUN_BONE, *PARTS)}
    meshes = [thing for thing in bpy.data.objects if thing.name.startswith("Rifle")]
    for thing in meshes:
        with bpy.context.temp_override(object=thing):
            bpy.ops.object.modifier_apply(modifier="Armature")
        thing.data.transform(home)
    _keep_only(*meshes)
    if has_armature:
        gun = bpy.data.objects.new("Gun", bpy.data.armatures.new("Gun"))
        bpy.context.scene.collection.objects.link(gun)

        def build(bones):
            for name, place in places.items():
                bone = bones.new(name if name in PARTS else "root")
                bone.tail, bone.parent = (0, 0.05, 0), bones["root"] if name in PARTS else None
                bone.matrix = place

        edit_bones(gun, build)
        for thing in meshes:
            thing.parent, thing.modifiers.new("Armature", "ARMATURE").object = gun, gun
            if GUN_BONE in thing.vertex_groups:
                thing.vertex_groups[GUN_BONE].name = "root"
    bpy.ops.export_scene.fbx(filepath=str(path), bake_anim=False, **options)


def write_pose_json(path, fbx, fps=30):
    """An FBX clip as a .pose.json file for the armature that Blender's importer makes of it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(fbx))
    armature = bpy.data.objects["Sample"]
    first, last = map(round, armature.animation_data.action.frame_range)
    frames = []
    for frame in range(first, last + 1):
        bpy.context.scene.frame_set(frame)
        frames.append({b.name: [list(b.location), list(b.rotation_quaternion)] for b in armature.pose.bones})
    path.write_text(json.dumps({"fps": fps, "frames": frames}))


def stated_setup():
    """What the sample states about itself, as rigs.json keys."""
    setup = json.loads(open_sample()["poselab"])["setup"]
    return {key: setup[key] for key in ("points", "normals", "parts", "poles")} | {"eye": [0, 0, 160]}
