"""Exported files, judged by other readers and by Blender's importers against Blender's own evaluation."""

import json
import math
import os
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import poselab
import readers
from exported_sample import (
    GUN_BONE,
    curves,
    edit_bones,
    open_sample,
    play,
    stated_setup,
    write_arms,
    write_clip,
    write_gun,
)
from poselab.errors import RefusedWriteError
from poselab.exporting import contents

BOTH = ["fbx", "glb"]


def degrees_between(a, b):
    turn = a.to_quaternion().rotation_difference(b.to_quaternion())
    return math.degrees(2 * math.atan2(Vector(turn[1:]).length, abs(turn.w)))


def shown(lab, clip, seconds):
    """The world matrices of the arms' bones, with their places in cm."""
    lab.pose_clip(clip, seconds)
    rig = lab.describe()
    armature = bpy.data.objects[rig["armature"]]
    worlds = {bone.name: armature.matrix_world @ bone.matrix for bone in armature.pose.bones}
    for matrix in worlds.values():
        matrix.translation *= rig["cm_per_unit"]
    return worlds


def assert_plays(lab, clip, path, times, turns=True):
    """Another reader finds the rig's bones, at a scale of 1, where Blender shows them."""
    file = readers.read(path)
    assert len(set(file.names)) == len(file.names)
    assert np.allclose(list(file.scales.values()), 1, atol=1e-4)
    assert file.seconds[clip] == pytest.approx(lab.describe()["clips"][clip]["seconds"], abs=6e-4)
    for bone in bpy.data.objects[lab.describe()["armature"]].data.bones:
        assert not bone.parent or file.parents[bone.name] == bone.parent.name
    for seconds in times:
        found = file.worlds(clip, seconds)
        for name, wanted in shown(lab, clip, seconds).items():
            assert (found[name].translation - wanted.translation).length < 0.01, name
            assert not turns or degrees_between(found[name], wanted) < 0.05, name
    return file


def drawn(names=None):
    """The vertices that Blender draws, in world space."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    meshes = [t for t in bpy.context.scene.objects if t.type == "MESH" and (not names or t.name in names)]
    evaluated = [thing.evaluated_get(depsgraph) for thing in meshes]
    points = []
    for thing in evaluated:
        own, world = np.empty((len(thing.data.vertices), 3), np.float32), np.array(thing.matrix_world)
        thing.data.vertices.foreach_get("co", own.ravel())
        points.append(own @ world[:3, :3].T + world[:3, 3])
    return np.concatenate(points)


def look(lab, clip, seconds):
    """The arms and the weapon as drawn, in metres."""
    lab.pose_clip(clip, seconds)
    rig = lab.describe()
    return drawn(rig["arms_meshes"] + rig["weapon_meshes"]) * rig["cm_per_unit"] / 100


def assert_imports_as(path, seconds, wanted):
    """Blender's own importer draws the meshes within 0.01 cm."""
    bpy.ops.wm.read_homefile(use_empty=True)
    if str(path).endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    else:
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True, loglevel=50)
    render = bpy.context.scene.render
    whole, part = divmod(seconds * render.fps / render.fps_base + 1e-6, 1)
    bpy.context.scene.frame_set(int(whole), subframe=part)
    found, some = drawn().astype(float), wanted[:: len(wanted) // 300].astype(float)
    squares = (some**2).sum(axis=1)[:, None] + (found**2).sum(axis=1) - 2 * some @ found.T
    assert squares.min(axis=1).max() < 1e-4**2, path


def assert_loads_again(lab, clip, seconds):
    """A .pose.json file has the clip's length, and draws every vertex where the clip does."""
    wanted, length = look(lab, clip, seconds), lab.describe()["clips"][clip]["seconds"]
    (path,) = lab.save_clip(clip)["written"]
    file = json.loads(Path(path).read_text())
    assert (len(file["frames"]) - 1) / file["fps"] == pytest.approx(length, abs=6e-4)
    assert np.allclose(look(lab, lab.load_clip("again", path)["clip"], seconds), wanted, atol=1e-4)
    return file


def assert_round_trip(lab, clip, seconds, engine=None, turns=True, with_json=False):
    written = lab.save_clip(clip, BOTH, engine=engine)["written"]
    files = [assert_plays(lab, clip, path, [seconds], turns) for path in written]
    wanted = look(lab, clip, seconds)
    if with_json:
        assert_loads_again(lab, clip, seconds)
    for path in written:
        assert_imports_as(path, seconds, wanted)
    return files


@pytest.fixture
def armature():
    """The sample with its short clips, open but not attached, for a test to change."""
    armature = open_sample()
    bpy.data.batch_remove([bpy.data.actions["faulty"], bpy.data.actions["reload"]])
    return armature


def attached(**setup):
    lab = poselab.Lab()
    lab.attach(**setup)
    return lab


@pytest.mark.parametrize(
    ("rig", "clip", "seconds"),
    [("glock", "Reload", 97 / 30), ("kriss", "Reload", 3.3), ("ak74", "allanims", 8.1)],
)
@pytest.mark.slow(but_first=True)
def test_published_clips(lab, rig_file, rig, clip, seconds):
    lab.load_rig(rig_file(rig))
    for path in lab.save_clip(clip, BOTH)["written"]:
        file = assert_plays(lab, clip, path, [1.2])
        assert file.seconds[clip] == pytest.approx(seconds, abs=1e-4)
        assert rig != "ak74" or (file.parents["bolt"], file.parents["bolt_ak74_0"]) == ("ak", "bolt")
    if rig == "ak74":
        lab.adjust(clips={"start": {"clip": clip, "frames": [20, 44]}})
        assert_round_trip(lab, "start", 0.5, with_json=True)


def test_each_engine_gets_its_units_axes_and_root(sample):
    bones = set(bpy.data.objects["Sample"].data.bones.keys())
    expected = {
        "unreal": (1, False, "Armature"),
        "unity": (100, True, "Sample"),
        "godot": (100, True, "Sample"),
    }
    for engine, (cm_per_unit, y_up, root) in expected.items():
        reply = sample.save_clip("fire", "glb" if engine == "godot" else "fbx", engine=engine)
        file = assert_plays(sample, "fire", reply["written"][0], [0.1])
        assert (file.cm_per_unit, file.y_up, file.parents["root"]) == (pytest.approx(cm_per_unit), y_up, root)
        assert (file.bones, "Eye" in file.names) == (bones, False)
        assert 0 < reply["verified"]["joint_cm"] < 0.01


@pytest.mark.parametrize("scaled", ["object", "scene"])
def test_centimetre_bones_leave_at_a_scale_of_1(armature, scaled):
    wanted = shown(attached(), "fire", 0.1)
    for thing in (thing for thing in bpy.data.objects if thing.type in ("MESH", "ARMATURE")):
        thing.data.transform(Matrix.Scale(100, 4))
    for curve in (c for action in bpy.data.actions for c in curves(action.name) if "location" in c.data_path):
        for key in curve.keyframe_points:
            key.co.y, key.handle_left.y, key.handle_right.y = (
                100 * point.y for point in (key.co, key.handle_left, key.handle_right)
            )
    if scaled == "object":
        armature.scale = (0.01,) * 3
    else:
        bpy.context.scene.unit_settings.scale_length = 0.01
        bpy.data.objects["Eye"].location *= 100
    for file in assert_round_trip(attached(), "fire", 0.1):
        assert (file.worlds("fire", 0.1)["hand_l"].translation - wanted["hand_l"].translation).length < 0.01
        assert file.scales["Sample"] == [1, 1, 1]


def loosen_rifle(armature):
    """Makes the rifle an object of its own, which only a Child Of constraint holds in the right hand."""
    rifle = bpy.data.objects["Rifle"]
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing.name.startswith("Rifle ")])
    play(armature, "idle")
    with bpy.context.temp_override(object=rifle):
        bpy.ops.object.modifier_apply(modifier="Armature")
    rifle.parent = None
    constraint = rifle.constraints.new("CHILD_OF")
    constraint.target, constraint.subtarget = armature, "hand_r"
    constraint.inverse_matrix = armature.pose.bones["hand_r"].matrix.inverted()
    del armature["poselab"]
    return rifle


@pytest.mark.parametrize("engine", [None, "unreal"])
def test_an_unkeyed_child_of_weapon_stays_in_the_hand(armature, engine):
    rifle = loosen_rifle(armature)
    # Mirrored, as a left-handed weapon often is.
    rifle.data.transform(Matrix.Scale(-1, 4, (1, 0, 0)))
    rifle.scale.x = -1
    for file in assert_round_trip(attached(), "fire", 0.1, engine):
        assert (file.parents["Rifle"], "Rifle" in file.bones) == ("hand_r", engine == "unreal")


def test_a_weapon_with_an_armature_of_its_own_joins_the_skeleton(armature):
    rifle = loosen_rifle(armature)
    gun = bpy.data.objects.new("Gun", bpy.data.armatures.new("Gun"))
    bpy.context.scene.collection.objects.link(gun)
    edit_bones(gun, lambda bones: setattr(bones.new("root"), "tail", (0, 0.1, 0)))
    gun.constraints.copy(rifle.constraints[0])
    rifle.constraints.clear()
    rifle.parent, rifle.modifiers.new("Armature", "ARMATURE").object = gun, gun
    # The rest of its vertices have no weight at all.
    rifle.vertex_groups.new(name="root").add(range(len(rifle.data.vertices) // 2), 1, "ADD")
    for file in assert_round_trip(attached(armature="Sample"), "fire", 0.1):
        assert (file.parents["Gun"], file.parents["root_1"]) == ("hand_r", "Gun")


def test_the_hierarchy_is_exact(armature):
    def part_arms(bones):
        bones["clavicle_l"].parent = bones["clavicle_r"].parent = None

    edit_bones(armature, part_arms)
    bpy.data.objects["Arms"].name = "hand_l"
    lab, bones = attached(arms_meshes=["hand_l"]), armature.data.bones
    parents = {bone.name: bone.parent.name if bone.parent else "Viewmodel" for bone in bones}
    meshes = {"hand_l_mesh", "Rifle", "Rifle Carrier", "Rifle Magazine", "Rifle Trigger"}
    for path in lab.save_clip("fire", BOTH, root_name="Viewmodel")["written"]:
        file = assert_plays(lab, "fire", path, [0.1])
        assert {name: file.parents[name] for name in file.bones} == parents
        assert set(file.names) - file.bones == {"Viewmodel", "Eye", *meshes}
    file = assert_plays(lab, "fire", lab.save_clip("fire", "fbx", engine="unreal")["written"][0], [0.1])
    assert [name for name in file.bones if file.parents[name] == "Armature"] == ["root_1"]
    assert lab.load_rig(path)["arms_meshes"] == ["hand_l_mesh"]


def test_a_faint_sway_at_29_97_fps_keeps_every_key_and_its_length(armature):
    render, bone = bpy.context.scene.render, armature.pose.bones["root"]
    render.fps, render.fps_base = 30, 1.001
    armature.animation_data.action, bone.rotation_mode = None, "XYZ"
    for frame in range(61):
        bone.rotation_euler.x = math.radians(0.3) * math.sin(frame / 60 * math.tau)
        bone.keyframe_insert("rotation_euler", frame=frame)
    armature.animation_data.action.name = "sway"
    lab = attached()
    for path in lab.save_clip("sway", BOTH)["written"]:
        file = assert_plays(lab, "sway", path, [frame * 1.001 / 30 for frame in (7, 15, 44)])
        assert file.seconds["sway"] == pytest.approx(2.002, abs=1e-5)
        assert path.endswith("glb") or file.fps == pytest.approx(29.97, abs=1e-3)
    assert (render.fps, render.fps_base) == (30, pytest.approx(1.001))


def test_root_motion_shape_keys_and_a_part_hidden_by_its_scale(armature):
    arms = bpy.data.objects["Arms"]
    arms.shape_key_add()
    bulge, magazine = arms.shape_key_add(name="Bulge"), armature.pose.bones["magazine"]
    bulge.data.foreach_set("co", [x + 0.01 for point in bulge.data for x in point.co])
    play(armature, "fire")
    arms.data.shape_keys.animation_data_create().action = bpy.data.actions["fire"]
    for frame, amount in ((0, 0), (3, 1)):
        armature.location.y, bulge.value, magazine.scale = amount, amount / 2, (1 - amount,) * 3
        for holder, name in ((armature, "location"), (bulge, "value"), (magazine, "scale")):
            holder.keyframe_insert(name, frame=frame)
    assert_round_trip(attached(), "fire", 0.2, turns=False)


def test_an_ik_rig_is_baked(lab, rig_file):
    lab.load_rig(rig_file("wrad.blend"))
    armature = bpy.data.objects["arms"]
    targets = [c.subtarget for bone in armature.pose.bones for c in bone.constraints if c.type == "IK"]
    for frame in (0, 6):
        for target in (armature.pose.bones[name] for name in targets):
            target.location += Vector((0.1, 0.1, 0.1)) * frame
            target.keyframe_insert("location", frame=frame)
    armature.animation_data.action.name = "wave"
    assert targets
    assert_round_trip(lab, "wave", 3 / bpy.context.scene.render.fps, with_json=True)


def test_uneven_scale_moves_no_joint_and_is_noted(armature):
    armature.pose.bones["lowerarm_l"].scale = (0.9, 1.2, 1)
    armature.data.bones["hand_l"].inherit_scale = "NONE"
    play(armature, "fire")
    armature.pose.bones["lowerarm_l"].keyframe_insert("scale", frame=0)
    lab = attached()
    reply = lab.save_clip("fire", "glb")
    assert_plays(lab, "fire", reply["written"][0], [0.1], turns=False)
    assert "shears" in reply["notes"][0]


def test_pose_json_gives_a_sliding_part_as_its_travel(sample):
    sample.record_clip("start", "rack")
    for seconds, cm in ((0, 0), (0.2, 5)):
        sample.move_part("carrier", cm)
        sample.record_clip("key", seconds=seconds)
    sample.record_clip("stop")
    file = assert_loads_again(sample, "rack", 0.2)
    assert (file["version"], "properties" in file) == (1, False)
    assert file["frames"][-1]["_parts"]["carrier"] == pytest.approx(5, abs=1e-3)
    assert set(file["frames"][0]) == {"_parts", *bpy.data.objects["Sample"].pose.bones.keys()}


def test_pose_json_flattens_an_additive_layer(sample):
    assert_loads_again(sample, sample.shift_hand("fire", "l", [[0, [0, 0, 1]]], additive=True)["clip"], 0.1)


def test_pose_json_keeps_scale_euler_bones_and_a_constraint_that_lets_go(armature):
    rifle, bone = loosen_rifle(armature), armature.pose.bones["hand_l"]
    play(armature, "fire")
    rifle.animation_data_create().action, bone.rotation_mode = bpy.data.actions["fire"], "ZXY"
    for frame, amount in ((0, 1), (6, 0.5)):
        rifle.constraints[0].influence, bone.scale, bone.rotation_euler.x = amount, (amount,) * 3, amount
        for holder, name in ((rifle.constraints[0], "influence"), (bone, "scale"), (bone, "rotation_euler")):
            holder.keyframe_insert(name, frame=frame)
    properties = assert_loads_again(attached(), "fire", 0.1)["properties"]
    assert {name: list(own) for name, own in properties.items()} == {
        "Rifle": ['constraints["Child Of"].influence'],
        "Sample": ['pose.bones["hand_l"].scale'],
    }


def test_pose_json_of_a_listed_rig_refers_to_its_idle_file(tmp_path):
    write_arms(tmp_path / "arms.fbx")
    write_gun(tmp_path / "gun.fbx", has_armature=True)
    for clip in ("idle", "fire"):
        write_clip(tmp_path / f"{clip}.fbx", clip, without=["carrier", "magazine", "trigger"])
    files = {name: f"{name}.fbx" for name in ("arms", "idle", "gun")} | {"clips": {"fire": "fire.fbx"}}
    (tmp_path / "rigs.json").write_text(json.dumps({"mine": files | stated_setup()}))
    lab = poselab.Lab(tmp_path / "rigs.json")
    lab.load_rig("mine")
    assert_round_trip(lab, "fire", 0.1, "unreal", with_json=True)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"properties": [1]}, "'properties' must"),
        ({"properties": {"Sample": {"location": [[1, "x"]]}}}, "needs 3 numbers"),
    ],
)
def test_a_newer_or_damaged_pose_json_is_refused(sample, tmp_path, more, cause):
    frames = {"frames": [{"hand_l": [[0, 0, 0], [1, 0, 0, 0]]}]}
    (tmp_path / "a.pose.json").write_text(json.dumps(frames | more))
    with pytest.raises(poselab.PoseLabError, match=cause):
        sample.load_clip("a", tmp_path / "a.pose.json")
    assert "a" not in sample.describe()["clips"]


def scene_state():
    scene, armature = bpy.context.scene, bpy.data.objects["Sample"]
    kinds = ("objects", "meshes", "armatures", "actions", "materials", "cameras", "scenes", "shape_keys")
    return (
        {kind: [(block.name, block.users) for block in getattr(bpy.data, kind)] for kind in kinds},
        (scene.name, scene.frame_current_final, bpy.context.mode, bpy.data.filepath),
        (bpy.context.active_object, bpy.context.selected_objects, armature.animation_data.action),
        [np.round(bone.matrix, 5).tolist() for bone in armature.pose.bones],
    )


def test_saving_while_posed_gives_the_same_file_and_leaves_the_scene(sample, tmp_path):
    (path,) = sample.save_clip("fire", "glb")["written"]
    at_idle = readers.read(path).gltf.binary_blob()
    sample.pose_clip("reload", 1.0)
    sample.move_gun(up=5, keep_hands=["r"])
    bpy.context.view_layer.objects.active = bpy.data.objects["Sample"]
    bpy.ops.object.mode_set(mode="POSE")
    before = scene_state()
    written = sample.save_clip("fire", BOTH)["written"]
    sample.save_rig(tmp_path / "rig.blend", {"shot": "fire"})
    sample.save_clip("fire")
    assert scene_state() == before
    assert readers.read(path).gltf.binary_blob() == at_idle
    assert_plays(sample, "fire", written[0], [0.1])


@pytest.mark.parametrize("suffix", ["blend", "fbx", "glb"])
def test_a_rig_is_saved_with_the_clips_asked_for(sample, tmp_path, suffix):
    names = ["hand_l", "muzzle", "index_tip_r"]
    sample.pose_clip("fire", 0.1)
    wanted, found = sample.where(names, "view"), sample.describe()
    sample.save_rig(tmp_path / f"rig.{suffix}", {"shot": "fire", "idle": "idle"})
    again = sample.load_rig(tmp_path / f"rig.{suffix}")
    clips = {name.split("|")[-1]: clip["seconds"] for name, clip in again["clips"].items()}
    assert (clips, again["parts"], again["fov_deg"]) == ({"shot": 0.4, "idle": 2}, found["parts"], 90)
    sample.pose_clip("shot", 0.1)
    assert np.allclose(list(sample.where(names, "view").values()), list(wanted.values()), atol=0.02)


def test_with_no_clips_the_present_pose_is_saved(sample, tmp_path):
    sample.move_gun(up=4)
    wanted = bpy.data.objects["Sample"].pose.bones[GUN_BONE].head * 100
    file = readers.read(sample.save_rig(tmp_path / "pose.glb", [])["path"])
    assert (file.worlds("Pose", 0)[GUN_BONE].translation - wanted).length < 0.01


def test_a_file_that_drifts_is_refused_and_the_old_ones_stay(sample, monkeypatch, call):
    written = [Path(path) for path in sample.save_clip("fire", BOTH)["written"]]
    before = [path.read_bytes() for path in written]
    # An exporter that takes small motion for none.
    monkeypatch.setattr(contents, "_STILL", 0.05)
    with pytest.raises(
        RefusedWriteError, match=r"was not written.*'fire' on frame \d+ is .* cm out of place"
    ):
        sample.save_clip("fire", BOTH)
    result = call("export", "sample", "--clip", "fire", "--engine", "godot")
    assert (result.returncode, "fire.glb was not written" in result.stderr) == (1, True)
    assert {path: path.read_bytes() for path in written[0].parent.iterdir()} == dict(
        zip(written, before, strict=True)
    )


def test_inputs_are_never_written_to_and_names_stay_in_the_folder(sample, tmp_path):
    bpy.data.actions["fire"].name = "../fire"
    (path,) = sample.save_clip("../fire", "glb")["written"]
    assert Path(path) == tmp_path / "out" / "clips" / "fire.glb"
    sample.load_rig(path)
    assert sample.save_clip("../fire", "glb")["written"] == [path.replace("fire.glb", "fire_2.glb")]
    with pytest.raises(poselab.PoseLabError, match="is an input"):
        sample.save_rig(path)


def test_bad_calls(sample, tmp_path):
    calls = {
        "Unknown format 'obj'": lambda: sample.save_clip("fire", ["obj"]),
        "'formats' is empty": lambda: sample.save_clip("fire", []),
        "Unknown engine 'quake'": lambda: sample.save_clip("fire", engine="quake"),
        "'root_name' must be": lambda: sample.save_clip("fire", "fbx", root_name=""),
        "Unknown clip": lambda: sample.save_rig(tmp_path / "a.fbx", ["jump"]),
        "Name a .blend": lambda: sample.save_rig(tmp_path / "a.obj"),
        "not for a .blend": lambda: sample.save_rig(tmp_path / "a.blend", engine="unity"),
    }
    for message, call in calls.items():
        with pytest.raises(poselab.PoseLabError, match=message):
            call()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_command(tmp_path, call):
    out = tmp_path / "new folder" / "Arms é.FBX"
    result = call("export", "sample", "--clip", "fire", "--engine", "Unity", "--out", out)
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, f"Written: {out}")
    assert readers.Fbx(out).seconds == {"fire": pytest.approx(0.4)}


def test_mending_one_clip_keeps_the_others(rig_file, call):
    assert call("mend", rig_file("akm"), "--clip", "Reload", "--out", "m.glb").returncode < 2
    assert set(readers.read("m.glb").seconds) == {"Armature|Idle", "Armature|Reload", "Armature|Shoot"}


@pytest.mark.parametrize("rig", ["sample", "shotgun"])
def test_an_fbx_exported_again_and_again_keeps_its_names(lab, rig_file, tmp_path, rig):
    clips, names = list(lab.load_rig(rig_file(rig))["clips"])[-1:], []
    for path in (tmp_path / "once.fbx", tmp_path / "twice.fbx"):
        lab.save_rig(path, clips)
        clips = list(lab.load_rig(path)["clips"])
        names.append((clips, list(readers.read(path).seconds)))
    assert names[0] == names[1]


def test_a_published_gltf_keeps_its_rate_and_its_credit(lab, rig_file, tmp_path):
    lab.load_rig(rig_file("kriss"))
    credit = json.loads(rig_file("kriss").read_text())["asset"]["extras"]
    file = readers.read(lab.save_rig(tmp_path / "a.glb")["path"])
    counts = {name: max(len(times) for times, _ in own.values()) for name, own in file.tracks.items()}
    assert (counts["Reload"], counts["Draw"], file.gltf.asset.extras) == (100, 16, credit)
    assert readers.read(lab.save_rig(tmp_path / "a.fbx")["path"]).fps == 30
    written = (tmp_path / "a.fbx").read_bytes()
    assert b"Hand_D_baseColor.png" in written
    assert not any(os.fsencode(path) in written for path in (tmp_path, rig_file("kriss").parent, ".fbm"))
    lab.load_rig(tmp_path / "a.fbx")
    assert all(image.size[0] for image in bpy.data.images)
    assert readers.read(lab.save_rig(tmp_path / "b.glb", "Shoot")["path"]).gltf.asset.extras == credit


def test_missing_textures_are_named(lab, rig_file):
    lab.load_rig(rig_file("mark23"))
    (note,) = lab.save_clip("Shoot", BOTH)["notes"]
    assert "Glove_D_baseColor.png, Hand_D_baseColor.png, Mark23_D_baseColor.png" in note


def test_a_constant_key_jumps(armature):
    play(armature, "fire")
    for frame, amount in ((0, 0), (4, 10), (7.5, 0)):
        armature.pose.bones["magazine"].location.z = amount
        armature.pose.bones["magazine"].keyframe_insert("location", index=2, frame=frame)
    curve = curves("fire").find('pose.bones["magazine"].location', index=2)
    for key in curve.keyframe_points:
        key.interpolation = "CONSTANT"
    lab = attached()
    reply = lab.save_clip("fire", [*BOTH, "pose.json"])
    assert (reply["frames"], "jump" in reply["notes"][0]) == (13, True)
    for path in reply["written"][:2]:
        for frame in (3.5, 3.9, 4.1, 7.4, 7.6):
            wanted = shown(lab, "fire", frame / 30)["magazine"].translation
            assert (
                readers.read(path).worlds("fire", frame / 30)["magazine"].translation - wanted
            ).length < 0.1


def test_a_users_own_godot_settings_are_left_alone(sample, tmp_path):
    (tmp_path / "a.glb.import").write_text("mine")
    reply = sample.save_rig(tmp_path / "a.glb", "fire", "godot")
    assert ((tmp_path / "a.glb.import").read_text(), reply["import_settings"][0]["written"]) == (
        "mine",
        False,
    )
    assert "FPS at 30" in reply["notes"][0]
