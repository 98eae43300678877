"""The default checks: what they find, what they leave alone, and in which order."""

import time

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from rigs.sample.faults import FAULTS, PLATEAU_S

import poselab
from planting import Stage
from reference import ARMED, Y, busiest_clip

FPS = 30
# The check that should find each planted fault, and the part it should name.
FOUND_BY = {
    "pop": ({"pop"}, "weapon"),
    "drifting_hand": ({"hold"}, "hand_l"),
    "forearm_in_rifle": ({"clearance", "seen_clipping"}, "forearm_r"),
    "bent_wrist": ({"anatomy"}, "wrist_l"),
    "backward_finger": ({"anatomy"}, "ring_l"),
}


def test_the_good_clips_have_no_findings(sample):
    for clip in (None, "idle", "fire", "reload"):
        assert sample.findings(clip) == [], clip


def test_each_planted_fault_is_found_at_its_time_and_nothing_else(sample):
    found = sorted(sample.findings("faulty"), key=lambda finding: finding["worst_at_s"])
    assert len(found) == len(FAULTS), [finding["id"] for finding in found]
    for finding, (name, fault) in zip(found, FAULTS.items(), strict=True):
        checks, subject = FOUND_BY[name]
        assert finding["check"] in checks
        assert (finding["side"], finding["subject"]) == (fault.side, subject)
        plateau = 0 if name == "pop" else PLATEAU_S
        assert finding["worst_at_s"] == pytest.approx(fault.peak_s, abs=plateau / 2 + 0.001), finding
        assert fault.from_s <= finding["from_s"] <= finding["worst_at_s"] <= finding["to_s"] <= fault.to_s


def test_the_present_pose_has_the_fault_of_its_moment(sample):
    sample.pose_clip("faulty", FAULTS["bent_wrist"].peak_s)
    (finding,) = sample.findings()
    assert (finding["rule"], finding["limit"]) == ("wrist_bend", 30)
    assert finding["value"] == sample.anatomy()["l"]["wrist_bend_deg"]


@pytest.mark.parametrize("is_stale", [True, False])
def test_a_child_of_switch_pops_only_with_a_stale_inverse(sample, is_stale):
    stage = Stage(sample)
    magazine = bpy.data.objects["Rifle Magazine"]
    magazine.modifiers.clear()
    magazine.vertex_groups.clear()
    magazine.parent = None
    stage.record("swap", {0: None, 12: None})
    animation = magazine.animation_data_create()
    animation.action = bpy.data.actions["swap"]
    animation.action_slot = animation.action.slots.new("OBJECT", magazine.name)
    for bone, first in (("ik_hand_gun", 1), ("hand_l", 0)):
        child_of = magazine.constraints.new("CHILD_OF")
        child_of.target, child_of.subtarget, child_of.set_inverse_pending = stage.armature, bone, False
        inverse_from = stage.bones[bone].matrix.copy()
        inverse_from.translation.z += 0.08 * (is_stale and bone == "hand_l")
        child_of.inverse_matrix = inverse_from.inverted()
        for frame, influence in ((0, first), (6, 1 - first), (12, 1 - first)):
            child_of.influence = influence
            child_of.keyframe_insert("influence", frame=frame)
    for curve in animation.action.layers[0].strips[0].channelbag(animation.action_slot).fcurves:
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"
    bpy.context.scene.frame_set(0)
    sample.attach(parts={"magazine": None})
    pops = [finding for finding in sample.findings("swap") if finding["check"] == "pop"]
    assert [(pop["subject"], pop["to_frame"]) for pop in pops] == [(magazine.name, 6)] * is_stale
    assert all(magazine.name in pop["message"] for pop in pops)


def test_a_fault_that_returns_later_is_a_second_finding(sample):
    stage = Stage(sample)

    def bent():
        stage.turn("ring_02_l", stage.matrix("ring_02_l")[:3, 2], 40)

    stage.record("twice", {0: None, 5: bent, 10: None, 30: None, 35: bent, 40: None})
    found = [finding for finding in sample.findings("twice") if finding["rule"] == "finger_sideways"]
    # The worst moment is taken from what the eye sees, so only the spans are known beforehand.
    assert sorted(round((finding["from_s"] + finding["to_s"]) / 2 * FPS) for finding in found) == [5, 35]
    assert len({finding["id"] for finding in found}) == 2


def test_a_fault_behind_the_eye_is_not_on_screen(sample):
    stage = Stage(sample)
    stage.turn("hand_l", stage.arm("l").across, 60)
    assert {f["on_screen"] for f in sample.findings() if f["rule"] == "wrist_bend"} == {True}
    stage.shift("root", -150 * Y)
    assert {finding["on_screen"] for finding in sample.findings()} == {False}


@pytest.mark.parametrize("name", ARMED)
@pytest.mark.slow(but_first=True)
def test_a_published_reload_gives_a_short_ranked_list(lab, rig_file, name, record_property):
    lab.load_rig(rig_file(name))
    if name == "ak74":
        lab.attach(clips={"Reload": {"frames": [14, 78]}})  # The file is one long take.
    clip = busiest_clip(lab)
    found, seconds = lab.findings(clip), lab.describe()["clips"][clip]["seconds"]
    record_property("worst", str((clip, len(found), sum(f["on_screen"] for f in found))))
    assert 1 <= len(found) <= 99
    ranks = [(finding["severity"] == "error", finding["on_screen"], finding["excess"]) for finding in found]
    assert ranks == sorted(ranks, reverse=True)
    assert len({finding["id"] for finding in found}) == len(found)
    for finding in found:
        assert 0 <= finding["from_s"] <= finding["worst_at_s"] <= finding["to_s"] <= seconds


def test_after_an_edit_the_findings_are_those_of_a_fresh_check(sample):
    before = sample.findings("faulty")
    sample.pose_clip("faulty", 1)
    bone = bpy.data.objects[sample.describe()["armature"]].pose.bones["index_02_r"]
    for frame, degrees in ((28, 0), (30, 170), (32, 0)):
        bpy.context.scene.frame_set(frame)
        bone.matrix_basis @= Matrix.Rotation(np.radians(degrees), 4, "Y")
        bone.keyframe_insert("rotation_quaternion")
    after = sample.findings("faulty")
    fresh = poselab.Lab()
    fresh.attach()
    assert before != after == fresh.findings("faulty")


def test_frames_checked_while_they_are_read_give_the_findings_of_a_clip_read_before(sample):
    # Blender is held up, so that the check keeps pace with it. Loading a file drops the handler.
    bpy.app.handlers.frame_change_post.append(lambda *_: time.sleep(0.005))
    while_read = sample.findings("faulty")
    other = poselab.Lab()
    other.attach()
    other.scan_clip("faulty", [{"type": "pop"}])
    assert other.findings("faulty") == while_read != []
