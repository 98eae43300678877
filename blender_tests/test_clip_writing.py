"""A computed clip becomes a new action that Blender plays as asked."""

import bpy
import numpy as np
import pytest

from exported_sample import curves, open_sample
from played import against, cm_apart, degrees_apart, keys_of, played, shown
from poselab import PoseLabError

SHIFT = [[0.5, [0, 0, 0]], [1.0, [1, -3, 2]], [1.5, [0, 0, 0]]]
WATCHED = ["hand_l", "hand_r", "gun", "index_03_l"]


def shift(lab, clip="reload", side="l", **more):
    return lab.shift_hand(clip, side, SHIFT, mend=False, **more)["clip"]


def assert_shifted(before, after, fps, cm=0.01, degrees=0.02):
    share = np.interp(np.arange(len(before)) / fps, [0.5, 1, 1.5], [0, 1, 0])
    assert cm_apart(before, after)[:, 0] == pytest.approx(share * 14**0.5, abs=cm)
    assert cm_apart(before, after)[:, 1:3].max() < cm
    assert degrees_apart(before, after).max() < degrees


def test_a_new_clip_keeps_its_source_and_the_scene(sample):
    before, keys = played(sample, "reload", WATCHED), keys_of("reload")
    sample.pose_clip("fire", 0.1)
    sample.move_gun(roll=10)
    present = shown(sample, WATCHED)
    assert [shift(sample), shift(sample), shift(sample, out="fire")] == [
        "reload_shifted",
        "reload_shifted_2",
        "fire_2",
    ]
    assert np.allclose(shown(sample, WATCHED), present, atol=1e-4)
    assert sample.describe()["active_clip"] == "fire"
    assert keys_of("reload") == keys
    assert_shifted(before, played(sample, "reload_shifted", WATCHED), 30)
    new = keys_of("reload_shifted")
    changed = [curve for curve in keys if new[curve] != keys[curve]]
    assert {path.split('"')[1].split("_")[0] for path, _ in changed} == {"upperarm", "lowerarm", "hand"}
    assert all(path.endswith('_l"].rotation_quaternion') for path, _ in changed)
    slow = keys_of(shift(sample, "idle"))
    assert max(len(slow[curve]) for curve in changed) < 0.8 * sample.describe()["clips"]["idle"]["frames"]


def test_a_layer_plays_over_its_source_and_can_be_reworked(sample, tmp_path):
    before = played(sample, "reload", WATCHED)
    layer = shift(sample, additive=True)
    assert all('_l"]' in path for path, _ in keys_of(layer))
    assert_shifted(before, played(sample, layer, WATCHED), 30)
    assert np.allclose(played(sample, "reload", WATCHED), before, atol=1e-4)
    back = [[seconds, [-value for value in by]] for seconds, by in SHIFT]
    for additive in (False, True):
        undone = sample.shift_hand(layer, "l", back, mend=False, additive=additive)["clip"]
        assert cm_apart(played(sample, undone, WATCHED, 5), before[::5]).max() < 0.02
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "layered.blend"))
    sample.load_rig(tmp_path / "layered.blend")
    assert_shifted(before, played(sample, layer, WATCHED), 30)


def test_a_retimed_strip_is_a_clip(sample):
    before = played(sample, "fire", WATCHED)
    strip = (
        bpy.data.objects["Sample"]
        .animation_data.nla_tracks.new()
        .strips.new("slow", 40, bpy.data.actions["fire"])
    )
    strip.name, strip.scale = "slow", 2
    assert sample.describe()["clips"]["slow"]["seconds"] == 2 * sample.describe()["clips"]["fire"]["seconds"]
    assert np.allclose(played(sample, "slow", WATCHED, 2), before, atol=1e-3)


def test_rotation_modes_are_kept_and_curves_do_not_jump(lab):
    bones = open_sample().pose.bones
    bones["upperarm_l"].rotation_mode, bones["lowerarm_l"].rotation_mode = "ZXY", "AXIS_ANGLE"
    bones["upperarm_l"].rotation_euler.x += 4 * np.pi
    for curve in (
        curve for curve in curves("reload") if curve.data_path.endswith('"hand_l"].rotation_quaternion')
    ):
        curve.keyframe_points[10].co.y *= -1
    lab.attach()
    before, clip = played(lab, "reload", WATCHED), shift(lab, side="l", out="mixed")
    after = played(lab, clip, WATCHED)
    assert cm_apart(before, after)[30, 0] == pytest.approx(14**0.5, abs=0.01)
    assert degrees_apart(before, after).max() < 0.02
    assert [bones[name].rotation_mode for name in ("upperarm_l", "lowerarm_l")] == ["ZXY", "AXIS_ANGLE"]
    turning = (
        '"upperarm_l"].rotation_euler',
        '"lowerarm_l"].rotation_axis_angle',
        '"hand_l"].rotation_quaternion',
    )
    written = [curve for curve in curves(clip) if curve.data_path.endswith(turning)]
    assert len(written) == 11
    assert (
        max(np.abs(np.diff([c.evaluate(frame) for frame in range(len(after))])).max() for c in written) < 0.5
    )


def test_a_range_keeps_its_frames_and_a_constrained_weapon_its_place(lab):
    arms = open_sample()
    gun = next(bone for bone in arms.pose.bones if "gun" in bone.name)
    follow = gun.constraints.new("CHILD_OF")
    follow.target, follow.subtarget = arms, "hand_r"
    follow.inverse_matrix = (arms.matrix_world @ arms.pose.bones["hand_r"].matrix).inverted()
    follow.set_inverse_pending = False
    lab.attach(clips={"part": {"clip": "reload", "frames": [10, 60]}})
    watched = ["hand_r", "hand_l", "gun"]
    before, clip = played(lab, "part", watched), shift(lab, "part", "r")
    assert tuple(bpy.data.actions[clip].frame_range) == (10, 60)
    assert_shifted(before, played(lab, clip, watched), 30)


def test_a_take_of_several_actions_becomes_one(lab):
    open_sample()
    magazine = bpy.data.objects["Rifle Magazine"]
    for frame in (0, 40):
        magazine.keyframe_insert("location", frame=frame)
        magazine.location.z -= 0.1
    magazine.animation_data.action.name = "Rifle Magazine|reload"
    curves("Rifle Magazine|reload")[0].modifiers.new("NOISE").strength = 0.05
    lab.attach()
    before, clip = played(lab, "reload", [magazine.name]), shift(lab)
    assert len(bpy.data.actions[clip].slots) == 2
    assert cm_apart(before, before[0]).max() > 5
    assert np.allclose(played(lab, clip, [magazine.name]), before, atol=1e-3)


def test_objects_keep_their_slots(lab, rig_file):
    rig = lab.load_rig(rig_file("ak74"))
    (take,), watched = rig["clips"], ["hand_l", "hand_r", "gun", *(part[0] for part in rig["parts"].values())]
    before, clip = played(lab, take, watched)[:-1], shift(lab, take)
    assert len(bpy.data.actions[clip].slots) == len(bpy.data.actions[take].slots) > 1
    after = played(lab, clip, watched)[:-1]
    assert_shifted(before, after, 30)
    assert cm_apart(before, after)[:, 3:].max() < 0.01


@pytest.mark.parametrize("switches", [{"IK_FK": 0.0, "pole_vector": True}, {"IK_FK": 1.0}])
@pytest.mark.slow(but_first=True)
def test_rigify_is_keyed_on_its_controls(lab, rigify_file, switches):
    bpy.ops.wm.open_mainfile(filepath=str(rigify_file))
    rig = bpy.data.objects["rig"]
    for name, value in switches.items():
        for side in "LR":
            rig.pose.bones[f"upper_arm_parent.{side}"][name] = value
    for frame in (0, 12):
        rig.pose.bones["hand_ik.L"].keyframe_insert("location", frame=frame)
    rig.animation_data.action.name = "still"
    lab.attach(armature="rig")
    before = played(lab, "still", ["hand_r"])
    clip = lab.shift_hand("still", "r", [[0, [0, 0, 0]], [0.5, [8, 0, 6]]], mend=False)["clip"]
    assert cm_apart(before, played(lab, clip, ["hand_r"]))[:, 0] == pytest.approx(
        np.linspace(0, 10, 13), abs=0.1
    )
    assert not [path for path, _ in keys_of(clip) if any(kind in path for kind in ("MCH-", "ORG-", "DEF-"))]
    if switches["IK_FK"]:
        fist = lab.retarget_clip("fire", source="sample", mend=False)["clip"]
        assert any('"f_index.01.R"' in path for path, _ in keys_of(fist))
        wanted = played(lab, clip, ["hand_r", "index_03_r"])
        assert clip in lab.bake_rig()["clips"]
        assert cm_apart(played(lab, clip, ["hand_r", "index_03_r"]), wanted).max() < 0.01


def test_a_clip_that_cannot_land_leaves_nothing_and_a_baked_rig_takes_it(sample):
    arms, scene = bpy.data.objects["Sample"], bpy.context.scene
    limit = arms.pose.bones["hand_l"].constraints.new("LIMIT_ROTATION")
    limit.name, limit.owner_space = "Stiff wrist", "LOCAL"
    limit.use_limit_x = limit.use_limit_y = limit.use_limit_z = True
    before, actions, rig = played(sample, "reload", WATCHED), bpy.data.actions.keys(), sample.describe()
    for additive in (False, True):
        with pytest.raises(
            PoseLabError, match=r"'hand_l' is .* on frame \d+, held by 'Stiff wrist'.*bake_rig"
        ):
            shift(sample, additive=additive)
    assert bpy.data.actions.keys() == actions
    assert not arms.animation_data.nla_tracks
    objects, depth = scene.objects.keys(), sample.clearance(body="skin")["worst_cm"]
    baked = sample.bake_rig()
    assert (set(baked["clips"]), set(baked["parts"])) == (set(rig["clips"]), set(rig["parts"]))
    assert baked["scene"] != scene.name
    assert_shifted(before, played(sample, shift(sample), WATCHED), 30, 0.02, 0.03)
    sample.pose_clip("reload", 99)
    assert sample.clearance(body="skin")["worst_cm"] == pytest.approx(depth, abs=0.02)
    assert scene.objects.keys() == objects
    assert arms.pose.bones["hand_l"].constraints
    bpy.context.window.scene = scene
    assert set(sample.attach()["clips"]) == set(rig["clips"])


def test_a_recording_blends_its_keys_with_the_parts(sample):
    part = next(iter(sample.describe()["parts"].items()))
    watched = ["hand_l", "gun", part[1][0]]
    with pytest.raises(PoseLabError, match="Nothing is being recorded"):
        sample.record_clip("key")
    for ease, share in ((True, 0.15625), (False, 0.25)):
        sample.pose_idle()
        assert sample.record_clip("start", f"rack {ease}", fps=20) == {"recording": f"rack {ease}", "fps": 20}
        with pytest.raises(PoseLabError, match="no keys"):
            sample.record_clip("stop")
        first = shown(sample, watched)
        sample.record_clip("key", seconds=0)
        sample.move_gun(roll=20, up=4)
        sample.move_part(part[0], 6)
        last = shown(sample, watched)
        assert sample.record_clip("key", seconds=1) == {"keys": [0, 1]}
        made = sample.record_clip("stop", ease=ease)
        assert (made["frames"], made["seconds"]) == (21, 1)
        frames = played(sample, made["clip"], watched)
        assert np.allclose(frames[[0, -1]], [first, last], atol=0.01)
        assert cm_apart(*against(frames[[0, 5]], 2, 1)) == pytest.approx(6 * share, abs=0.01)
    sample.pose_idle()
    assert np.allclose(shown(sample, watched), first, atol=1e-3)
