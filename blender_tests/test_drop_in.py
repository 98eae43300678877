"""Drop-ins, judged by other readers and by importing them afresh."""

import json
import shutil
import struct
from pathlib import Path

import bpy
import pygltflib
import pytest
from mathutils import Matrix

import poselab
import readers
from exported_sample import PARTS, curves, open_sample, write_arms, write_clip, write_gun
from poselab.exporting import fbx_tree
from poselab.exporting.drop_in import patching

GLTF_RIGS = ["akm", "glock", "kriss", "mark23", "ak74", "ak47", "revolver", "bow"]
NUDGE = [[0, [0, 0, 0]], [0.2, [1, 0.5, 1]]]


def document(path):
    data = Path(path).read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]] if data[:4] == b"glTF" else data)


def keys(path):
    """The bytes of every channel's times and values, by clip."""
    gltf = pygltflib.GLTF2().load(str(path))
    binary = gltf.get_data_from_buffer_uri(gltf.buffers[0].uri)

    def stored(index):
        accessor = gltf.accessors[index]
        # An accessor with no view is all zeros.
        if accessor.bufferView is None:
            return accessor.count
        start = gltf.bufferViews[accessor.bufferView].byteOffset + accessor.byteOffset
        return binary[start : start + accessor.count * 4 * {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor.type]]

    return {
        clip.name: {
            (channel.target.node, channel.target.path): (
                stored(own.input),
                stored(own.output),
                own.interpolation,
            )
            for channel in clip.channels
            for own in [clip.samplers[channel.sampler]]
        }
        for clip in gltf.animations
    }


def size(path):
    return sum(file.stat().st_size for file in (path, path.with_suffix(".bin")) if file.exists())


def joints(lab, clip, seconds):
    lab.pose_clip(clip, seconds)
    rig = lab.describe()
    armature = bpy.data.objects[rig["armature"]]
    return {bone.name: armature.matrix_world @ bone.head * rig["cm_per_unit"] for bone in armature.pose.bones}


def assert_same_joints(found, wanted, cm=0.01):
    assert max((found[name] - place).length for name, place in wanted.items()) < cm


def source_of(tmp_path, suffix, is_curved=False, **options):
    """The sample's short clips, as Blender's own exporters write them."""
    open_sample()
    bpy.data.batch_remove([bpy.data.actions["faulty"], bpy.data.actions["reload"]])
    for curve in (curve for name in ("idle", "fire") for curve in curves(name) if is_curved):
        for key in curve.keyframe_points:
            key.interpolation = "BEZIER"
    path = tmp_path / "source" / f"arms.{suffix}"
    path.parent.mkdir(exist_ok=True)
    if suffix == "fbx":
        bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_use_nla_strips=False, **options)
    else:
        form = "GLB" if suffix == "glb" else "GLTF_SEPARATE"
        bpy.ops.export_scene.gltf(filepath=str(path), export_format=form, **options)
    return path


@pytest.mark.parametrize("rig", GLTF_RIGS)
@pytest.mark.slow(but_first=True)
def test_a_published_gltf_changes_in_one_clip_alone(lab, rig_file, tmp_path, rig):
    source = rig_file(rig)
    clip = max(lab.load_rig(source)["clips"], key=lambda name: ("reload" in name.lower(), -len(name)))
    wanted = joints(lab, lab.mend(clip)["clips"][clip]["clip"], 0.5)
    out = tmp_path / "out" / source.name
    assert lab.save_rig(out, drop_in=True)["changed"] == [clip]
    old, new = document(source), document(out)
    assert {key for key in old | new if old[key] != new[key]} <= {
        "animations",
        "accessors",
        "bufferViews",
        "buffers",
    }
    before, after = keys(source), keys(out)
    assert (list(after), [name for name in before if before[name] != after[name]]) == (list(before), [clip])
    assert size(out) <= 1.3 * size(source)
    lab.load_rig(out)
    # Blender's importer rounds the axes of bones.
    assert_same_joints(joints(lab, clip, 0.5), wanted, cm=0.05)


def test_a_gltf_brings_its_textures_and_may_become_a_glb(lab, rig_file, tmp_path):
    lab.load_rig(source := rig_file("kriss"))
    lab.shift_hand("Shoot", "l", NUDGE, mend=False)
    (tmp_path / "textures").mkdir()
    (tmp_path / "textures" / "Glove_D_baseColor.png").write_text("another rig's")
    reply = lab.save_rig(tmp_path / "é 1.glb", drop_in=True)
    assert document(reply["path"])["images"] == document(source)["images"]
    assert (tmp_path / "textures" / "Hand_D_baseColor.png").is_file()
    assert (tmp_path / "textures" / "Glove_D_baseColor.png").read_text() == "another rig's"
    assert "Another textures/Glove_D_baseColor.png" in reply["notes"][0]
    lab.save_rig(tmp_path / "é 1.gltf", drop_in=True)
    assert list(lab.load_rig(tmp_path / "é 1.gltf")["clips"]) == ["Draw", "Hide", "Reload", "Shoot"]


def test_a_range_of_a_unity_take_goes_back_into_it(lab, rig_file, tmp_path):
    lab.load_rig(source := rig_file("pistol"))
    shifted = lab.shift_hand("source_draw", "l", NUDGE, mend=False)["clip"]
    wanted = {"source_draw": joints(lab, shifted, 0.5), "source_idle": joints(lab, "source_idle", 0.0)}
    out = tmp_path / "Pistol.fbx"
    assert lab.save_rig(out, drop_in=True)["changed"] == ["source_draw"]
    old, new = readers.Fbx(source), readers.Fbx(out)
    for kept in ("names", "parents", "cm_per_unit", "y_up", "fps", "seconds", "scales"):
        assert getattr(new, kept) == getattr(old, kept)
    lab.load_rig(out)
    assert_same_joints(joints(lab, "source_draw", 0.5), wanted["source_draw"])
    assert_same_joints(joints(lab, "source_idle", 0.0), wanted["source_idle"])


def test_an_fbx_with_pivots_and_other_rotation_orders(lab, tmp_path):
    source = source_of(tmp_path, "fbx", add_leaf_bones=False)
    root, version = fbx_tree.load(source)
    for model in (
        model for model in root["Objects"].all("Model") if model.name in ("upperarm_l", "lowerarm_l")
    ):
        model.set_property("SSSSI", "RotationActive", "bool", "", "", 1)
        model.set_property("SSSSI", "RotationOrder", "enum", "", "", 4)
        for name, value in {"PreRotation": 4.0, "PostRotation": -3.0, "RotationPivot": 0.01}.items():
            model.set_property("SSSSDDD", name, "Vector3D", "Vector", "", value, value / 2, 0.0)
    fbx_tree.save(source, root, version)
    lab.load_rig(source)
    wanted = joints(lab, lab.shift_hand("fire", "l", NUDGE, mend=False)["clip"], 0.2)
    out = readers.Fbx(lab.save_rig(tmp_path / "out.fbx", drop_in=True)["path"])
    found = out.worlds("Sample|fire", 0.2)
    assert_same_joints({name: matrix.translation for name, matrix in found.items()}, wanted)


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_work_done_by_hand_in_a_scene_that_was_imported_moved_and_renamed(lab, tmp_path, suffix):
    source = source_of(tmp_path, suffix)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    (bpy.ops.import_scene.fbx if suffix == "fbx" else bpy.ops.import_scene.gltf)(filepath=str(source))
    armature = bpy.data.objects["Sample"]
    lab.attach()
    with pytest.raises(poselab.PoseLabError, match="none is known"):
        lab.save_rig(tmp_path / f"out.{suffix}", drop_in=True)
    # On every frame of every clip, as if it were the bone's own axes.
    for action in (action for action in bpy.data.actions if not action.name.startswith("Eye")):
        for key in (
            curves(action.name).find('pose.bones["hand_l"].rotation_quaternion', index=1).keyframe_points
        ):
            key.co.y += 0.1
    wanted = joints(lab, "fire", 0.2)
    holder = bpy.data.objects.new("Holder", None)
    bpy.context.scene.collection.objects.link(holder)
    holder.matrix_world = Matrix.Translation((1, 2, 0)) @ Matrix.Rotation(1, 4, "Z")
    armature.parent, armature.name, armature.data.bones["lowerarm_r"].name = holder, "Mine", "forearm"
    lab.attach()
    lab.load_rig(lab.save_rig(tmp_path / f"out.{suffix}", drop_in=source)["path"])
    assert_same_joints(joints(lab, "fire", 0.2), wanted)


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_a_new_clip_is_added_and_a_shorter_one_replaces(lab, tmp_path, suffix):
    lab.load_rig(source_of(tmp_path, suffix))
    names = [name.split("|")[-1] for name in lab.describe()["clips"]]
    wanted = joints(lab, "fire", 0.2)
    lab.load_rig(
        lab.save_rig(tmp_path / f"out.{suffix}", {"idle": "fire", "shot": "fire"}, drop_in=True)["path"]
    )
    clips = {name.split("|")[-1]: clip["seconds"] for name, clip in lab.describe()["clips"].items()}
    assert clips == dict.fromkeys([*names, "shot"], 0.4)
    for clip in ("idle", "shot"):
        assert_same_joints(joints(lab, clip, 0.2), wanted)


def test_splines_of_other_clips_stay(lab, tmp_path):
    source = source_of(tmp_path, "gltf", is_curved=True, export_force_sampling=False)
    assert "CUBICSPLINE" in source.read_text()
    lab.load_rig(source)
    assert lab.save_rig(tmp_path / "out.gltf", drop_in=True)["changed"] == []
    wanted = joints(lab, lab.shift_hand("fire", "l", NUDGE, mend=False)["clip"], 0.1)
    lab.load_rig(lab.save_rig(tmp_path / "out.gltf", drop_in=True)["path"])
    assert keys(tmp_path / "out.gltf")["idle"] == keys(source)["idle"]
    assert_same_joints(joints(lab, "fire", 0.1), wanted)


def test_a_pack_comes_back_as_a_pack(lab, tmp_path, call):
    pack = tmp_path / "pack"
    (pack / "clips").mkdir(parents=True)
    write_arms(pack / "Arms.fbx")
    write_gun(pack / "Rifle.fbx", has_armature=True)
    for clip in ("idle", "faulty"):
        write_clip(pack / "clips" / f"Arms_{clip}.fbx", clip, without=PARTS, global_scale=1)
    (pack / "README.txt").write_text("Mine")
    lab.load_rig(pack)
    wanted = joints(lab, lab.shift_hand("faulty", "l", NUDGE, mend=False)["clip"], 0.5)
    lab.save_rig(tmp_path / "new", drop_in=True)
    files = [path.relative_to(pack) for path in pack.rglob("*.*")]
    differing = [
        name for name in files if (pack / name).read_bytes() != (tmp_path / "new" / name).read_bytes()
    ]
    assert differing == [Path("clips/Arms_faulty.fbx")]
    with pytest.raises(poselab.PoseLabError, match="is a folder"):
        lab.save_rig(tmp_path / "new.fbx", drop_in=True)
    lab.load_rig(tmp_path / "new")
    assert_same_joints(joints(lab, "faulty", 0.5), wanted)
    result = call("mend", "--pack", pack, "--clip", "idle", "--drop-in", "--out", tmp_path / "again")
    assert (result.returncode < 2, (tmp_path / "again" / "README.txt").read_text()) == (True, "Mine")


def test_the_command_and_what_it_refuses(lab, tmp_path, call, monkeypatch):
    source = source_of(tmp_path, "gltf")
    before = {path: path.read_bytes() for path in source.parent.iterdir()}
    shutil.copy(source, other := source.with_name("other.gltf"))
    assert call("mend", source.parent, "--drop-in", "--out", "mended", "--clip", "fire").returncode < 2
    assert {path.name for path in (tmp_path / "mended").glob("*.[gb][li]*")} == {
        "arms.gltf",
        "arms.bin",
        "other.gltf",
    }
    for arguments, cause in {
        (source, "--out", "a.fbx"): "must be a .glb or .gltf file",
        (source, "--out", source): "is an input",
        (source, "--out", "folder", "--format", "glb"): "leave out --format",
    }.items():
        assert cause in call("mend", *arguments, "--drop-in").stderr
    lab.load_rig(other)
    source.unlink()
    with pytest.raises(poselab.PoseLabError, match=r"arms\.bin is an input"):
        lab.save_rig(source, drop_in=True)
    assert source.with_suffix(".bin").read_bytes() == before[source.with_suffix(".bin")]
    lab.shift_hand("fire", "l", NUDGE, mend=False)
    monkeypatch.setattr(patching, "_EXACT", (5, 5, 1))
    with pytest.raises(poselab.PoseLabError, match=r"was not written.*out of place"):
        lab.save_rig(tmp_path / "off.gltf", drop_in=True)
    assert not [*tmp_path.glob("off.*"), *tmp_path.glob(".*")]


def test_another_rigs_file_is_refused(sample, rig_file, tmp_path):
    with pytest.raises(poselab.PoseLabError, match="bones are not those of"):
        sample.save_rig(tmp_path / "out.glb", drop_in=rig_file("akm"))
