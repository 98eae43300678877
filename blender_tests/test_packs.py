"""Engine packs, Unity's clip ranges, stances, and each clip's own frame rate."""

import json
import shutil

import bpy
import numpy as np
import pytest

import poselab
from conftest import published
from drawn_meshes import drawn, gap_cm
from exported_sample import PARTS, open_sample, play, write_arms, write_clip, write_gun
from finding import doubted
from kinds import GUN, RIFLE, UPRIGHT, facing, rules
from poselab import PoseLabError, PoseLabWarning

TAKES = {"Idle": "idle", "Reload": "reload", "Reload_Empty": "faulty"}


def write_gun_take(path, clip):
    """The rifle's own skeleton, with no mesh. Its root stands still."""
    lab = poselab.Lab()
    frames = lab.load_rig("sample")["clips"][clip]["frames"]
    bones = bpy.data.objects["Sample"].pose.bones
    poses = []
    for frame in range(frames):
        lab.pose_clip(clip, frame / 30)
        poses.append({part: bones[GUN].matrix.inverted() @ bones[part].matrix for part in PARTS})
    write_gun(path, has_armature=True)
    gun = bpy.data.objects["Gun"]
    bpy.data.batch_remove(set(bpy.data.objects) - {gun} | set(bpy.data.actions))
    for frame, pose in enumerate(poses):
        for part, matrix in pose.items():
            gun.pose.bones[part].matrix = gun.pose.bones["root"].matrix @ matrix
            for channel in ("location", "rotation_quaternion"):
                gun.pose.bones[part].keyframe_insert(channel, frame=frame)
    bpy.context.scene.frame_end = frames - 1
    one_take = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
    bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0, **one_take)


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rifle pack")
    (folder / "Animations").mkdir()
    write_arms(folder / "SK_Arms.fbx")
    write_gun(folder / "SK_Rifle.FBX", has_armature=True)
    for name, clip in TAKES.items():
        write_clip(folder / f"Animations/Arms_Rifle_{name}.fbx", clip, PARTS)
        if name != "Idle":
            write_gun_take(folder / f"Animations/Rifle_{name}.fbx", clip)
    return folder


def magazine_at(lab, clip, seconds):
    lab.pose_clip(clip, seconds)
    return drawn("Rifle Magazine")[0].mean(axis=0)


def assert_plays_as_the_sample(lab, names):
    moments = [(name, seconds) for name in names for seconds in (0, 1.0, 1.3)]
    found = [magazine_at(lab, name, seconds) for name, seconds in moments]
    lab.load_rig("sample")
    assert np.allclose(
        found, [magazine_at(lab, TAKES[name], seconds) for name, seconds in moments], atol=5e-4
    )


def test_a_folder_loads_as_one_rig(lab, pack):
    found = lab.load_rig(pack)
    assert (set(found["clips"]), set(found["weapon_meshes"]), facing(found)) == (set(TAKES), RIFLE, UPRIGHT)
    assert (set(doubted(found)), set(found["parts"])) == ({"eye"}, set(PARTS))
    assert lab.findings("Reload") == []
    assert {"slip", "pop", "clipping"} <= rules(lab.findings("Reload_Empty"))
    assert_plays_as_the_sample(lab, TAKES)


def test_a_listed_clip_may_have_two_files(pack, tmp_path):
    clips = {"Reload": ["Animations/Arms_Rifle_Reload.fbx", "Animations/Rifle_Reload.fbx"]}
    files = {"arms": "SK_Arms.fbx", "idle": "Animations/Arms_Rifle_Idle.fbx", "gun": "SK_Rifle.FBX"}
    (tmp_path / "rigs.json").write_text(json.dumps({"rifle": files | {"folder": str(pack), "clips": clips}}))
    lab = poselab.Lab(tmp_path / "rigs.json")
    lab.load_rig("rifle")
    assert_plays_as_the_sample(lab, ["Reload"])


def test_the_command_line_takes_a_pack_and_an_eye(call, pack, tmp_path):
    result = call("check", "--pack", pack, "--clip", "Idle", "--json", "guessed.json")
    assert (result.returncode, "Doubt: There is no camera at the eye" in result.stdout) == (0, True)
    lens = ["--fov", "70", "--aspect", "21:9", "--eye=0,0,160", "--set", "near_cm=3"]
    result = call(
        "mend", "--pack", pack, "--clip", "Reload", "--out", "mended", "--json", "report.json", *lens
    )
    (entry,) = json.loads((tmp_path / "report.json").read_text())["rigs"]
    stated = [entry["rig"][key] for key in ("fov_deg", "aspect", "eye_arms_cm", "near_cm", "doubts")]
    assert (result.returncode, stated) == (0, [70, 2.3333, [0, 0, 160], 3, []])
    assert (tmp_path / f"mended/{pack.name}.blend").is_file()
    assert "a folder" in call("describe", "--pack", pack / "SK_Arms.fbx").stderr


def test_what_a_pack_leaves_out_is_named(lab, pack, tmp_path):
    for name in (
        "SK_Arms.fbx",
        "SK_Rifle.FBX",
        "Animations/Arms_Rifle_Idle.fbx",
        "Animations/Rifle_Reload.fbx",
    ):
        shutil.copy(pack / name, tmp_path)
    shutil.copy(pack / "Animations/Arms_Rifle_Idle.fbx", tmp_path / "Arms_Rifle_Walk.fbx")
    shutil.copy(pack / "Animations/Rifle_Reload.fbx", tmp_path / "Rifle_Inspect.fbx")
    with pytest.warns(PoseLabWarning, match="Left out of the pack: Rifle_Inspect.fbx, Rifle_Reload.fbx"):
        assert set(lab.load_rig(tmp_path)["clips"]) == {"Idle", "Walk"}
    for path in tmp_path.glob("*Arms*"):
        path.unlink()
    with pytest.raises(PoseLabError, match="No arms found in any of the 3 files"):
        lab.load_rig(tmp_path)
    assert set(lab.describe()["clips"]) == {"Idle", "Walk"}


def test_a_published_sword_is_held_in_its_own_stance(lab):
    found = lab.load_rig(published("fp-sword-pogle"))
    stances = {
        idle.rsplit("|")[-1]: {clip.rsplit("|")[-1] for clip in own} for idle, own in found["idles"].items()
    }
    assert stances["Sword_Idle"] == {
        f"Sword_{name}" for name in ("Idle", "Block", "Slash1", "Slash2", "Walk")
    }
    assert {"Fists_Idle", "Fists_Block"} <= stances["Fists_Idle"]
    assert (facing(found), found["barrel"]) == (UPRIGHT, None)
    assert gap_cm(found, "middle_02_r") < 0.5
    (sword,) = map(bpy.data.objects.get, found["weapon_meshes"])
    lab.pose_idle("Fists_Block")
    assert sword.hide_render
    assert not [finding for finding in lab.findings("Fists_Idle") if "weapon" in finding["message"]]


def unity_meta(*clips):
    rows = [
        f"    - serializedVersion: 16\n      name: {name}\n      takeName: Scene\n"
        f"      firstFrame: {first}\n      lastFrame: {last}\n      loopTime: 0\n"
        for name, first, last in clips
    ]
    head = "fileFormatVersion: 2\nguid: 00e1\nModelImporter:\n  animations:\n    clipAnimations:\n"
    return head + "".join(rows)


@pytest.fixture
def long_take(tmp_path):
    path = tmp_path / "rig.fbx"
    play(open_sample(), "reload")
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, 80
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
    )
    return path


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.slow(but_first=True)
def test_unitys_ranges_are_clips(lab, long_take, encoding, line_end):
    meta = unity_meta(("Lösen", 0, 30), (1911, 31, 80))
    long_take.with_name("rig.fbx.meta").write_text(meta, encoding, newline=line_end)
    take, first, second = lab.load_rig(long_take)["clips"].items()
    assert [(name, clip["frames"]) for name, clip in (first, second)] == [("Lösen", 31), ("1911", 50)]
    assert take[1]["split_into"] == list(lab.mend()["clips"]) == ["Lösen", "1911"]
    found = magazine_at(lab, "1911", 0.2)
    lab.load_rig("sample")
    assert np.allclose(found, magazine_at(lab, "reload", 37 / 30), atol=1e-4)


def test_a_bad_meta_file_is_named(lab, long_take):
    meta = long_take.with_name("rig.fbx.meta")
    meta.write_text(unity_meta(("late", 200, 230)))
    with pytest.warns(PoseLabWarning, match="rig.fbx.meta lists the clip 'late'"):
        assert len(lab.load_rig(long_take)["clips"]) == 1
    meta.write_text(unity_meta(("soon", "first", 230)))
    with pytest.raises(PoseLabError, match=r"rig.fbx.meta.*firstFrame.*line 9"):
        lab.load_rig(long_take)


def test_a_published_unity_take(lab, rig_file):
    clips = lab.load_rig(rig_file("pistol"))["clips"]
    assert [clip["frames"] for clip in clips.values() if clip["source"] == "unity"] == [
        10,
        56,
        66,
        12,
        36,
        26,
        20,
        10,
    ]


@pytest.mark.parametrize("fps", [24, 25, 30, 60])
@pytest.mark.slow(but_first=True)
def test_a_gltf_clip_has_the_rate_of_its_keys(lab, fps, tmp_path):
    open_sample()
    bpy.context.scene.render.fps = fps
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "rig.glb"), export_optimize_animation_size=True)
    clips = lab.load_rig(tmp_path / "rig.glb")["clips"]
    assert {name: (clip["frames"], clip["fps"]) for name, clip in clips.items()} == {
        name: (frames, fps) for name, frames in {"faulty": 169, "fire": 13, "idle": 61, "reload": 81}.items()
    }


@pytest.mark.parametrize(("rig", "fps"), [("kriss", 30), ("mark23", 30), ("akm", 24), ("revolver", 30)])
def test_published_rates(lab, rig_file, rig, fps):
    assert {clip["fps"] for clip in lab.load_rig(rig_file(rig))["clips"].values()} == {fps}
