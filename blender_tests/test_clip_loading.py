"""Clips from files, on the rig's own skeleton and on others."""

import json

import bpy
import numpy as np
import pytest

from conftest import DATA
from exported_sample import open_sample, play
from played import cm_apart, degrees_apart, played
from poselab import PoseLabError

ARM = ["upperarm_l", "lowerarm_l", "hand_l"]
WATCHED = [*ARM, "hand_r", "index_03_r", "gun"]


def bvh(names=("Shoulder", "Arm", "ForeArm", "Hand"), frame_time="0.033926"):
    """A T-pose in inches whose left arm swings 90° forward at the shoulder, then bends 90° at the elbow."""

    def arm(side, sign):
        joints = zip(names, (2, 5, 11, 10), strict=True)
        text = "".join(
            f"JOINT {side}{name}\n{{\nOFFSET {sign * x} 0 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n"
            for name, x in joints
        )
        return text + f"End Site\n{{\nOFFSET {sign * 4} 0 0\n}}\n" + "}\n" * 4

    rows = np.zeros((31, 30))
    rows[:, 11] = np.interp(range(31), [0, 15], [0, -90])
    rows[:, 14] = np.interp(range(31), [15, 30], [0, -90])
    channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
    root = f"ROOT Chest\n{{\nOFFSET 0 50 0\n{channels}\n"
    motion = "\n".join(" ".join(f"{value:.3f}" for value in row) for row in rows)
    hierarchy = f"HIERARCHY\n{root}{arm('Left', 1)}{arm('Right', -1)}}}"
    return f"{hierarchy}\nMOTION\nFrames: 31\nFrame Time: {frame_time}\n{motion}\n"


def directions(frames):
    limbs = np.diff(frames[..., :3, 3], axis=-2)
    return limbs / np.linalg.norm(limbs, axis=-1, keepdims=True)


def test_a_t_pose_bvh_points_the_limbs_and_keeps_its_length(sample, tmp_path):
    render = bpy.context.scene.render
    render.fps, render.fps_base = 30, 1.001
    forms = {
        "clean.bvh": bvh().encode(),
        "Windows é.BVH": bvh().replace("\n", "\r\n").encode("utf-16"),
        "commas.bvh": bvh()
        .replace(".", ",")
        .replace(" ", "\t")
        .replace("Frames:\t", "FRAMES :")
        .encode("utf-8-sig"),
        "mapped.bvh": bvh(names="abcd").encode(),
    }
    roles = {
        f"{side}{name}": f"{role}_{side[0].lower()}"
        for side in ("Left", "Right")
        for name, role in zip("bcd", ("upperarm", "lowerarm", "hand"), strict=True)
    }
    for name, data in forms.items():
        (tmp_path / name).write_bytes(data)
        made = sample.load_clip("swing", tmp_path / name, roles if name == "mapped.bvh" else None)
        assert (made["frames"], made["seconds"], made["source"]) == (31, round(30 * 0.033926, 3), "bvh")
        assert (made["fit"], "index_01_l" in made["unmatched_roles"]) == ("other build", True)
        left, ahead = np.array([1, 0, 0]), np.array([0, -1, 0])
        wanted = np.array([[left, left], [ahead, ahead], [ahead, -left]])
        assert directions(played(sample, made["clip"], ARM, 15)) == pytest.approx(wanted, abs=2e-3)
    assert (render.fps, render.fps_base) == (30, pytest.approx(1.001))


def test_bad_files_are_refused_and_leave_nothing(sample, tmp_path):
    actions = bpy.data.actions.keys()
    for text, bone_map, message in [
        ("", None, "ends on line 1"),
        (bvh()[:-40], None, "31 frames of 30 channels need 930"),
        (bvh().replace("OFFSET 0 50", "OFFSET nan 50"), None, "line 4 has 'nan'"),
        (bvh(frame_time="0"), None, "frame time is 0"),
        (bvh(names="abcd"), None, "does not fit this rig: no arms.*bone_map"),
        (bvh(), {"Paw": "hand_l"}, "Unknown bone of the file 'Paw'"),
        (bvh(), {"LeftHand": "paw"}, "Unknown bone 'paw'"),
        (bvh(), ["LeftHand"], "'bone_map' must map"),
    ]:
        (tmp_path / "bad.bvh").write_text(text)
        with pytest.raises(PoseLabError, match=message):
            sample.load_clip("bad", tmp_path / "bad.bvh", bone_map)
    assert bpy.data.actions.keys() == actions


def test_a_renamed_skeleton_in_other_units_plays_exactly(lab, tmp_path):
    arms = open_sample()
    play(arms, "fire")
    for index, bone in enumerate(arms.data.bones):
        bone.name = f"joint{index}"
    arms.scale, arms.rotation_euler = (100,) * 3, (0, 0, 2)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "renamed.glb"), export_animation_mode="ACTIVE_ACTIONS")
    lab.load_rig("sample")
    wanted, objects = played(lab, "fire", WATCHED), bpy.data.objects.keys()
    bpy.context.scene.render.fps = 24
    made = lab.load_clip("copy", tmp_path / "renamed.glb")
    assert (made["fit"], made["matched_by"], made["fps"], made["frames"]) == (
        "same skeleton",
        "role",
        30,
        len(wanted),
    )
    assert made["rest_mismatch_cm"] < 0.05
    found = played(lab, "copy", WATCHED)
    assert cm_apart(found, wanted).max() < 0.05
    assert degrees_apart(found, wanted).max() < 0.1
    assert (bpy.data.objects.keys(), len(bpy.data.scenes)) == (objects, 1)


def test_bone_data_takes_a_bone_map(sample, tmp_path):
    frames = [{"paw": [[0, 0, 0], turn], "tail": [[0, 0, 0], turn]} for turn in ([1, 0, 0, 0], [1, 0, 1, 0])]
    (tmp_path / "wave.pose.json").write_text(json.dumps({"fps": 10, "frames": frames}))
    made = sample.load_clip("wave", tmp_path / "wave.pose.json", {"paw": "hand_l"})
    assert (made["seconds"], made["source"], made["bones"], made["unknown_bones"]) == (
        0.1,
        "bone data",
        1,
        ["tail"],
    )
    assert degrees_apart(*played(sample, "wave", ["hand_l"])) == pytest.approx([90], abs=0.01)


def test_published_motion_capture_moves_a_whole_body(lab, rig_file):
    lab.load_rig(rig_file("body"))
    files = {path.parent.name: path for path in DATA.glob("bvh-*/*.bvh")}
    made = {name: lab.load_clip(name, path) for name, path in files.items()}
    assert (made["bvh-cmu"]["frames"], made["bvh-cmu"]["seconds"]) == (2752, round(2751 * 0.0083333, 3))
    assert made["bvh-makehuman-pose"]["unmatched_roles"] == []
    limbs = {
        "bvh-pymo": (ARM, ["LeftArm", "LeftForeArm", "LeftHand"]),
        "bvh-cmu": (["thigh_r", "calf_r", "foot_r"], ["RightUpLeg", "RightLeg", "RightFoot"]),
    }
    found = {name: directions(played(lab, name, own, 250)) for name, (own, _) in limbs.items()}
    feet = played(lab, "bvh-pymo", ["foot_l", "foot_r"], 50)[..., 2, 3].min(axis=1)
    assert 2 < feet.min() < feet.max() < 20
    # Blender's own importer reads these two files right.
    for name, (_, theirs) in limbs.items():
        bpy.ops.import_anim.bvh(filepath=str(files[name]))
        bones = bpy.context.object.pose.bones
        for index, own in enumerate(found[name]):
            bpy.context.scene.frame_set(1 + 250 * index)
            assert own == pytest.approx(
                directions(np.array([bones[bone].matrix for bone in theirs])), abs=0.02
            )
