"""Measuring leaves the scene alone, and follows what the user does to it."""

import json

import bpy
import pytest

import poselab
from answers import about, flat, places
from exported_sample import curves, edit_bones, open_sample, play
from poselab import PoseLabError

POP = [{"type": "pop", "max_cm_per_s": 1000}]


def settings(struct):
    plain = (p for p in struct.bl_rna.properties if p.type not in ("POINTER", "COLLECTION"))
    values = {p.identifier: getattr(struct, p.identifier) for p in plain}
    return {name: value[:] if hasattr(value, "__getitem__") else value for name, value in values.items()}


def state():
    scene, arms = bpy.context.scene, bpy.data.objects["Sample"]
    data = arms.animation_data
    return {
        "frame": (scene.frame_current, scene.frame_subframe, scene.frame_start, scene.frame_end),
        "animation": data and (data.action, data.action_slot, settings(data)),
        "tracks": data and [(settings(t), [settings(s) for s in t.strips]) for t in data.nla_tracks],
        "actions": [(action.name, action.users, action.use_fake_user) for action in bpy.data.actions],
        "mode": (bpy.context.mode, arms.data.pose_position),
        "selection": (bpy.context.view_layer.objects.active, [t.select_get() for t in scene.objects]),
        "pose": [(bone.matrix_basis.copy(), bone.matrix.copy()) for bone in arms.pose.bones],
        "objects": [
            (t.name, t.matrix_world.copy(), [m.show_viewport for m in t.modifiers]) for t in scene.objects
        ],
        "lens": bpy.data.cameras["Eye"].lens,
        "render": (scene.camera, settings(scene.render), settings(scene.view_settings)),
        "data": sorted(map(repr, bpy.data.user_map())),
        "setup": arms["poselab"],
    }


def in_mid_edit(arms):
    lens = bpy.data.cameras["Eye"]
    lens.keyframe_insert("lens", frame=0)
    play(arms, "reload")
    bpy.context.scene.frame_set(17, subframe=0.25)
    arms.animation_data.action_influence = 0.9
    bpy.context.view_layer.objects.active = arms
    bpy.data.objects["Rifle"].select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    arms.pose.bones["hand_l"].rotation_quaternion.x += 0.1
    lens.lens = 20


def in_the_nla(arms):
    data = arms.animation_data
    data.action = None
    for start, action in [(0, "reload"), (10, "fire")]:
        data.nla_tracks.new().strips.new(action, start, bpy.data.actions[action])
    data.nla_tracks[0].is_solo = True
    bpy.context.scene.frame_set(15)


def tweaking_a_strip(arms):
    data = arms.animation_data
    track = data.nla_tracks.active = data.nla_tracks.new()
    track.strips.new("reload", 10, bpy.data.actions["reload"]).select = True
    data.use_tweak_mode = True
    assert data.action.name == "reload"
    bpy.context.scene.frame_set(40)


def with_no_animation_data(arms):
    arms.animation_data_clear()


def in_rest_position(arms):
    arms.data.pose_position = "REST"


@pytest.mark.parametrize(
    "arrange", [in_mid_edit, in_the_nla, tweaking_a_strip, with_no_animation_data, in_rest_position]
)
def test_measuring_changes_nothing(arrange):
    open_sample()
    lab = poselab.Lab()
    lab.attach()
    expected = lab.scan_clip("fire", POP)
    arrange(open_sample())
    bpy.context.view_layer.update()
    before = state()
    lab.attach()
    assert lab.scan_clip("fire", POP) == expected
    lab.findings()
    lab.clearance(body="skin")
    if arrange is in_mid_edit:
        lab.render_findings("fire")
    assert state() == before


@pytest.fixture
def frames_set():
    """Blender's frame changes. A rig cannot be built, nor a clip read, without some."""
    calls = []

    def count(*_):
        calls.append(1)

    bpy.app.handlers.frame_change_post.append(count)
    yield calls
    if count in bpy.app.handlers.frame_change_post:
        bpy.app.handlers.frame_change_post.remove(count)


def test_nothing_is_read_twice(sample, frames_set):
    first = sample.scan_clip("fire", POP)
    assert frames_set
    sample.pose_clip("reload", 1)
    sample.pose_idle()
    sample.render(["eye"])
    bpy.context.scene.frame_set(7)
    bpy.data.objects["Rifle"].select_set(True)
    frames_set.clear()
    sample.anatomy()
    sample.describe()
    assert sample.scan_clip("fire", POP) == first
    assert not frames_set


def test_posing_a_bone_is_seen_without_reading_the_rig_again(sample, frames_set):
    before = sample.anatomy("l")["l"]["fingers"]["index_02"]
    bpy.data.objects["Sample"].pose.bones["index_02_l"].rotation_quaternion = (1, 0, 0, 0)
    assert sample.anatomy("l")["l"]["fingers"]["index_02"] != before
    assert not frames_set


def location_curve(action, bone, axis):
    return curves(action).find(f'pose.bones["{bone}"].location', index=axis)


def test_a_moved_key_is_seen(sample):
    assert sample.scan_clip("fire", POP)["all_passed"]
    location_curve("fire", "root", 0).keyframe_points[-1].co.y += 12
    (row,) = sample.scan_clip("fire", POP)["checks"]
    assert row["worst"] == pytest.approx(1200 / 0.4, rel=0.05)


def test_a_changed_idle_clip_gives_the_answers_of_a_new_attach(sample):
    for key in curves("idle").find('pose.bones["ik_hand_gun"].rotation_quaternion', index=3).keyframe_points:
        key.co.y += 0.05
    sample.pose_clip("fire", 0)
    fresh = poselab.Lab()
    fresh.attach()
    assert flat(places(sample)) == about(places(fresh), 0.011)


def test_new_renamed_and_deleted_actions_are_seen(sample):
    bpy.data.actions["fire"].copy().name = "burst"
    bpy.data.actions["reload"].name = "refill"
    bpy.data.actions.remove(bpy.data.actions["faulty"])
    bpy.data.actions["idle"].name = "rest"
    assert set(sample.describe()["clips"]) == {"burst", "fire", "refill", "rest"}
    expected = places(sample)
    sample.pose_clip("refill", 1)
    sample.pose_idle()
    assert flat(places(sample)) == about(expected, 0.011)


def move_the_rifle():
    bpy.data.objects["Rifle"].location.x += 0.02


def move_vertices():
    for vertex in bpy.data.meshes[bpy.data.objects["Rifle"].data.name].vertices:
        vertex.co.x += 0.02


def change_weights():
    arms = bpy.data.objects["Arms"]
    arms.vertex_groups["lowerarm_l"].add(range(len(arms.data.vertices)), 0.05, "ADD")


def move_a_joint():
    def lengthen(bones):
        bones["hand_l"].translate((bones["hand_l"].head - bones["lowerarm_l"].head) * 0.1)

    edit_bones(bpy.data.objects["Sample"], lengthen)


@pytest.mark.parametrize("edit", [move_the_rifle, move_vertices, change_weights, move_a_joint])
def test_an_edit_gives_the_answers_of_a_new_attach(sample, edit):
    def depths(lab):
        return lab.clearance(body="skin"), lab.scan_clip("fire", [{"type": "clearance", "body": "skin"}])

    before = depths(sample)
    edit()
    after = depths(sample)
    fresh = poselab.Lab()
    fresh.attach()
    assert before != after == depths(fresh)


def test_an_edit_that_a_change_of_frame_evaluates_is_seen(sample):
    before = sample.clearance()
    move_vertices()
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    assert not bpy.app.handlers.frame_change_post
    after = sample.clearance()
    fresh = poselab.Lab()
    fresh.attach()
    assert before != after == fresh.clearance()


def test_renaming_is_followed(sample):
    before = sample.where("hand_l")
    bpy.data.objects["Sample"].data.bones["hand_l"].name = "Hand.L"
    bpy.data.objects["Sample"].name = "Zed"
    bpy.data.objects["Arms"].name = "Skin"
    described = sample.describe()
    assert (described["roles"]["hand_l"], described["arms_meshes"]) == ("Hand.L", ["Skin"])
    assert sample.where("hand_l") == before


def test_undo_is_followed(sample):
    before = sample.clearance(body="skin")
    bpy.ops.ed.undo_push(message="before")
    change_weights()
    bpy.ops.ed.undo_push(message="after")
    assert sample.clearance(body="skin") != before
    bpy.ops.ed.undo()
    assert sample.clearance(body="skin") == before


def test_a_rig_that_is_gone_is_an_error(sample):
    bpy.ops.wm.read_homefile(use_empty=True)
    with pytest.raises(PoseLabError, match="no longer in the scene"):
        sample.anatomy()


def test_the_setup_is_saved_with_the_file(sample, tmp_path):
    sample.attach(fov_deg=70, points={"sight": [0, 5, 9]})
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    lab = poselab.Lab()
    described = lab.load_rig(tmp_path / "mine.blend")
    assert (described["fov_deg"], described["points"]["sight"]) == (70, [0, 5, 9])
    assert "port" in described["points"]
    assert lab.attach(fov_deg=None)["fov_deg"] == 90


def test_a_refused_setting_is_not_stored(sample):
    stored = bpy.data.objects["Sample"]["poselab"]
    with pytest.raises(PoseLabError, match="fov_deg"):
        sample.attach(fov_deg=700)
    assert bpy.data.objects["Sample"]["poselab"] == stored


@pytest.mark.parametrize(
    ("stored", "message"), [(json.dumps({"version": 2, "setup": {}}), "Update Pose Lab"), ("[]", "damaged")]
)
def test_a_setup_that_cannot_be_read_is_refused_and_kept(stored, message):
    arms = open_sample()
    arms["poselab"] = stored
    with pytest.raises(PoseLabError, match=message):
        poselab.Lab().attach()
    assert arms["poselab"] == stored


def test_a_blend_opens_with_its_scripts_off(tmp_path):
    open_sample()
    text = bpy.data.texts.new("on_load.py")
    text.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    text.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scripted.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scripted.blend"), use_scripts=True)
    (tmp_path / "ran").unlink()
    poselab.Lab().load_rig(tmp_path / "scripted.blend")
    assert not (tmp_path / "ran").exists()
