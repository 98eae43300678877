"""The sidebar for a whole set: its results, its mends on trial, and work that must not be lost."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

import readers
from exported_sample import curves, open_sample
from poselab.ui import mend_options, session
from test_panel import arms, head, ops, playing, refused, registered, rig, row_of, state, stored  # noqa: F401


@pytest.fixture
def bent(arms):  # noqa: F811
    """Two short clips, of which `fire` has a finger that is bent far back in its middle."""
    for curve in curves("faulty"):
        values = [curve.evaluate(144 + 4 * (frame - 6) * ("ring" in curve.data_path)) for frame in range(13)]
        curve.keyframe_points.clear()
        for frame, value in enumerate(values):
            curve.keyframe_points.insert(frame, value)
    bpy.data.batch_remove([bpy.data.actions[name] for name in ("fire", "reload")])
    bpy.data.actions["faulty"].use_frame_range, bpy.data.actions["faulty"].name = False, "fire"
    ops.choose_clip(clip="fire")
    bpy.context.scene.frame_set(6)
    for name in ("errors_only", "hands", "in_preview", "keep_selected", "weapon"):
        state().mend.property_unset(name)
    return arms


def panel_state():
    session.catch_up(bpy.context)
    return session.shown(bpy.context)


def table():
    panel_state()
    return {row.name: (row.clip, row.state, row.errors if row.is_checked else None) for row in state().clips}


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def exported(path, clips="ALL"):
    ops.export(filepath=str(path), file_format="GLB", clips=clips)
    return readers.read(path)


def test_a_set_is_checked_mended_saved_and_exported(bent, tmp_path):
    assert table() == {"fire": ("fire", "original", None), "idle": ("idle", "original", None)}
    ops.check_set()
    errors = table()["fire"][2]
    assert (errors > 0, table()["idle"][2], state().causes[0].is_error) == (True, 0, True)
    ops.choose_clip(clip="idle")
    ops.next_error()
    assert (playing(), state().chosen().is_error) == ("fire", True)
    ops.mend_set(use_options=True)
    mended = {"fire": ("fire_fixed", "mended", 0), "idle": ("idle", "original", 0)}
    assert (table(), playing()) == (mended, "fire_fixed")
    reopen(tmp_path / "work.blend")
    assert (table(), list(panel_state().trials)) == (mended, ["fire_fixed"])
    curves("fire_fixed")[0].keyframe_points[0].co.y += 0.001
    assert (table()["fire"][1], panel_state().trials) == ("edited", {})
    state().clips["idle"].is_chosen = False
    assert list(exported(tmp_path / "some.glb", "CHOSEN").seconds) == ["fire"]
    state().clips["idle"].is_chosen = True


def test_a_cause_is_accepted_whole(bent):
    ops.check_set()
    cause, count, others = state().causes[0].identifier, state().causes[0].count, len(state().causes) - 1
    ops.accept_cause(cause=cause)
    assert (len(stored(bent)["accepted"]), len(state().causes)) == (count, others)
    with refused("not in the list"):
        ops.accept_cause(cause=cause)


def test_a_mend_on_trial_is_weakened_flipped_kept_and_discarded(bent):
    before = head("ring_03_l")
    ops.mend(use_options=True)
    after = head("ring_03_l")
    bpy.data.actions["fire_fixed"].poselab_strength = 0
    bpy.context.scene.frame_set(6)
    assert (head("ring_03_l") - before).length < 1e-5 < 0.01 < (after - before).length
    bpy.data.actions["fire_fixed"].poselab_strength = 0.5
    bpy.context.scene.frame_set(6)
    half = head("ring_03_l")
    assert (half - before).length == pytest.approx((half - after).length, rel=0.3)

    state().show_ghost = True
    ghost = panel_state().ghost.corners(panel_state().lab.glance(), 6)
    state().show_ghost = False
    assert np.linalg.norm(ghost - before, axis=1).min() < 0.012
    assert np.linalg.norm(ghost - head("hand_r"), axis=1).min() > 0.05

    ops.flip()
    assert playing() == "fire"
    ops.flip()
    ops.keep()
    assert (playing(), panel_state().trials, sorted(rig()["clips"])) == (
        "fire_fixed",
        {},
        ["fire", "fire_fixed", "idle"],
    )
    assert (head("ring_03_l") - half).length < 0.005
    ops.discard()
    assert (playing(), sorted(rig()["clips"])) == ("fire", ["fire", "idle"])


def test_options_hold_a_mend_back_and_a_button_lifts_them(bent):
    state().mend.hands = "r"
    ops.check_clip()
    with refused("Nothing could be mended.*Keep Selected Bones or Hands"):
        ops.mend(use_options=True)
    assert mend_options.remedies_for(state().mend, state().chosen().reason) == {"hands": "Mend Both Hands"}
    ops.allow(remedy="hands")
    assert (state().mend.hands, table()["fire"]) == ("both", ("fire_fixed", "mended", 0))
    ops.allow(remedy="weapon")
    assert (playing(), len(rig()["clips"]), panel_state().asked_of("fire_fixed")["gun_cm"]) == (
        "fire_fixed",
        3,
        2,
    )
    ops.discard()

    state().mend.in_preview = True
    bpy.context.scene.frame_preview_start, bpy.context.scene.frame_preview_end = 10, 12
    ops.go_to_finding(finding=row_of("ring").identifier)
    place = head("ring_03_l")
    with refused("Nothing could be mended"):
        ops.mend(use_options=True)
    state().mend.in_preview, state().mend.keep_selected = False, True
    ops.mend(use_options=True)
    assert panel_state().asked_of("fire_fixed")["keep"] == ["ring_02_l"]
    assert (head("ring_03_l") - place).length < 1e-4


@pytest.mark.parametrize(
    ("renames", "title"),
    [
        ({"fire": "shot"}, "shot"),
        ({"fire_fixed": "final"}, "fire"),
        ({"fire": "old", "fire_fixed": "fire"}, "fire"),
    ],
)
def test_renaming_either_action_loses_nothing(bent, tmp_path, renames, title):
    ops.check_clip()
    ops.accept_finding(finding=row_of("ring").identifier)
    ops.shift_hand(side="r", offset=(0, 0, 0.1), frames=(5, 7))
    bpy.data.actions["fire_shifted"].name = "fire_fixed"
    for old, new in renames.items():
        bpy.data.actions[old].name = new
    reopen(tmp_path / "work.blend")
    pair = panel_state().before_and_after()
    assert pair == (renames.get("fire", "fire"), renames.get("fire_fixed", "fire_fixed"))
    for clip in pair:
        assert any("ring" in finding["subject"] for finding in panel_state().lab.accepted_findings(clip))
    assert set(exported(tmp_path / "all.glb").seconds) == {title, "idle"}


def test_work_on_a_copy_is_that_clips_newest_version(bent, tmp_path):
    ops.mend()
    ops.shift_hand(side="l", offset=(0, 0, 2), frames=(5, 7))
    assert panel_state().before_and_after() == ("fire_fixed", "fire_shifted")
    ops.mend()
    assert table()["fire"][:2] == ("fire_fixed_2", "mended")
    # A duplicate that the user makes is a clip of its own.
    bpy.data.actions["fire_fixed_2"].copy().name = "fire_last"
    assert set(exported(tmp_path / "all.glb").seconds) == {"fire", "fire_last", "idle"}


def test_only_a_renamed_setting_is_asked_for_again(bent):
    for role in ("hand_l", "hand_r", "clavicle_l"):
        ops.set_bone(role=role, bone=role)
    ops.set_scale(idle_clip="idle")
    before = stored(bent)
    bent.data.bones["hand_l"].name, bent.data.bones["hand_r"].name = "Wrist.L", "Wrist.R"
    bpy.data.actions["idle"].name = "rest"
    assert [lost.name for lost in panel_state().lost] == ["hand_l", "hand_r", "idle"]
    ops.set_bone(role="hand_l", bone="Wrist.L")
    with refused("has no 'nothing'"):
        ops.restate(setting="idle_clip", now="nothing")
    ops.restate(setting="idle_clip", now="rest")
    ops.forget_names()
    assert stored(bent) == before | {
        "idle_clip": "rest",
        "bones": {"hand_l": "Wrist.L", "clavicle_l": "clavicle_l"},
    }
    assert (panel_state().error, rig()["roles"]["hand_r"]) == ("", "Wrist.R")


def test_recorded_poses_stay(bent, tmp_path):
    start = head("hand_r")
    state().record_at = 0
    ops.record_key()
    ops.move_weapon(up=2)
    ops.record_key()
    reopen(tmp_path / "work.blend")
    ops.set_up()
    bpy.ops.mesh.primitive_cube_add(location=(5, 5, 5))
    bpy.ops.ed.undo_push()
    ops.record_finish(title="Lift")
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert (panel_state().recorded, "Lift" in rig()["clips"]) == ([0, 0.5], False)
    ops.record_finish(title="Lift")
    bpy.context.scene.frame_set(15)
    assert (head("hand_r") - start).z == pytest.approx(0.02, abs=1e-4)


def test_the_view_follows_the_eye(bent):
    render = bpy.context.scene.render
    height, view = (
        render.resolution_y,
        next(a for a in bpy.context.screen.areas if a.type == "VIEW_3D").spaces.active,
    )
    ops.look_through_eye()
    bpy.context.scene.cursor.location = (0.1, 0.2, 1.6)
    ops.set_eye(place="CURSOR", fov=math.radians(60), aspect=1.25, near=9)
    bpy.context.view_layer.update()
    corner = view.camera.data.view_frame(scene=bpy.context.scene)[0]
    assert tuple(view.camera.matrix_world.translation) == pytest.approx((0.1, 0.2, 1.6), abs=1e-4)
    assert (corner.x / corner.y, corner.x / -corner.z) == pytest.approx(
        (1.25, math.tan(math.radians(30))), abs=2e-3
    )
    assert view.camera.data.clip_start == pytest.approx(0.09)
    ops.look_through_eye()
    assert render.resolution_y == height


def test_refusals_name_buttons_and_takes(bent, tmp_path):
    exported(tmp_path / "other.glb")
    with refused(r"Choose a Take.*fire, idle"):
        ops.retarget_from(filepath=str(tmp_path / "other.glb"))
    ops.drag(subject="l", offset=(0.3, 0, -0.2))
    with refused("Place it with Place Hold"):
        ops.refit_hold(side="l")


def test_a_drag_keeps_the_grips(bent):
    ops.choose_clip(clip="idle")
    names, offset = ("index_03_l", "index_03_r", "magazine"), Vector((0.01, 0.02, -0.015))
    before = list(map(head, names))
    ops.drag(subject="gun", offset=offset)
    assert max((head(name) - place - offset).length for name, place in zip(names, before, strict=True)) < 1e-4
    ops.drag(subject="l", offset=(0, 0.015, 0.003))
    assert (head("index_03_l") - before[0] - offset).y == pytest.approx(0.015, abs=0.005)
    assert panel_state().lab.grip("l", body="skin")["l"]["holding"]


def test_an_imported_rig_is_dropped_in(lab, tmp_path):
    open_sample()
    bpy.data.batch_remove([bpy.data.actions[name] for name in ("faulty", "reload")])
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "source.glb"))
    lab.load_rig(tmp_path / "source.glb")
    ops.set_up()
    ops.choose_clip(clip="fire")
    ops.shift_hand(side="l", offset=(0, 0, 1), frames=(4, 5))
    ops.export(filepath=str(tmp_path / "out.glb"), file_format="DROP_IN", clips="ALL")
    assert panel_state().replies["export"]["changed"] == ["fire"]
    assert ops.render_movie() == {"FINISHED"}
    assert [path.name for path in (tmp_path / "out").rglob("*.mp4")] == ["Sample_fire_shifted_001.mp4"]
