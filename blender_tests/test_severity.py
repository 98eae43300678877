"""Errors, warnings and their causes: quiet on good work, and sure on planted faults."""

import json

import bpy
import numpy as np
import pytest
from benchmarks.scoreboard import scores
from benchmarks.scoreboard.faults import KINDS, LASTING

from planting import Stage
from played import cm_apart, played
from reference import X, Z


def errors(findings):
    return [(f["rule"], f["subject"]) for f in findings if f["severity"] == "error"]


@pytest.mark.slow
def test_planted_faults_are_errors_and_are_mended_back_to_the_artists_clip(sample):
    planted = scores.planted_faults(scores.played_clips(sample), [0])
    assert [each.kind for each in planted] == list(KINDS)
    for each in planted:
        trial = scores.trial(sample, each, is_mended=True)
        assert trial.errors, each.kind
        assert (trial.recovery_cm or 0) < (1.2 if each.kind in LASTING else 0.5), each.kind


def test_a_firm_grip_is_no_error_and_a_thumb_in_a_magazine_is(lab, rig_file):
    lab.load_rig(rig_file("glock"))
    assert "clipping" in [finding["rule"] for finding in lab.findings("Shoot")]
    assert errors(lab.findings("Shoot")) == []
    bpy.ops.wm.read_homefile(use_empty=True)
    lab.load_rig(rig_file("mark23"))
    assert errors(lab.findings("Reload")) == [("clipping", "thumb_l")]


def test_a_grip_that_floats_in_two_clips_is_one_cause(sample):
    stage = Stage(sample)
    palm = stage.arm("l").palm
    for name in ("aim", "look"):
        stage.record(name, dict.fromkeys([0, 20], lambda: stage.shift("clavicle_l", palm * -4)))
    review = sample.review(["idle", "aim", "look"])
    cause = review["causes"][0]
    assert (review["errors"], cause["clips"], cause["worst"]["rule"]) == (1, ["aim", "look"], "floating")
    assert cause["worst"]["value"] == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize(("opens_at", "is_slip"), [(5, True), (36, False)])
def test_a_hand_that_lifts_has_slipped_unless_its_fingers_have_just_opened(sample, opens_at, is_slip):
    stage = Stage(sample)
    arm = stage.arm("l")

    def opened(lifted_cm=0):
        for finger in ("ring", "pinky"):
            stage.turn(
                f"{finger}_01_l", np.cross(arm.palm, stage.head("middle_01_l") - stage.head("hand_l")), 45
            )
        stage.shift("clavicle_l", arm.palm * -lifted_cm)

    keys = {0: None, opens_at: None, opens_at + 4: opened, 40: opened, 48: lambda: opened(3), 56: opened}
    stage.record("fidget", keys | {70: opened, 75: None})
    assert (("slip", "hand_l") in errors(sample.findings("fidget"))) == is_slip


def test_a_trigger_finger_that_moves_does_not_excuse_a_slip(sample):
    stage = Stage(sample)
    arm = stage.arm("r")
    hinge = np.cross(arm.palm, stage.head("middle_01_r") - stage.head("hand_r"))

    def off_the_trigger(lifted_cm=0):
        for joint in ("01", "02"):
            stage.turn(f"index_{joint}_r", hinge, 45)
        stage.shift("clavicle_r", arm.palm * -lifted_cm)

    stage.record("fidget", {0: None, 20: None, 28: lambda: off_the_trigger(3), 36: off_the_trigger, 60: None})
    (slip,) = [finding for finding in sample.findings("fidget") if finding["rule"] == "slip"]
    # All of it counts: it is twice the 1.5 cm that are noticed.
    assert (slip["value"], slip["excess"]) == pytest.approx((3, 2), abs=0.05)
    assert "on the weapon" in slip["message"]


@pytest.mark.parametrize(("name", "rule"), [("walk", "loop"), ("inspect", "ends")])
def test_a_clip_that_ends_off_its_place_is_found_and_closed(sample, name, rule):
    stage = Stage(sample)
    stage.record(
        name,
        {0: None, 30: lambda: [stage.shift(b, X * 3) for b in ("clavicle_l", "clavicle_r", "ik_hand_gun")]},
    )
    (entry,) = sample.mend(name)["clips"].values()
    assert (errors(entry["before"]), entry["after"]) == ([(rule, "weapon")], [])
    assert entry["before"][0]["value"] == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize(("last_cm", "middle_cm"), [(3, 3), (0, 0)])
def test_an_empty_hand_that_is_off_alike_at_both_ends_is_moved_all_through(sample, last_cm, middle_cm):
    stage = Stage(sample)

    def aside(up_cm=0, off_cm=0):
        return lambda: stage.shift("clavicle_l", Z * (up_cm - 15) + X * (off_cm - 15))

    stage.record("stand", dict.fromkeys([0, 30], aside()))
    stage.record("wave", {0: aside(0, 3), 30: aside(-8, 3), 60: aside(0, last_cm)})
    stage.attach(idle_clip="stand")
    (entry,) = sample.mend("wave", severity="error")["clips"].values()
    old, new = (played(sample, clip, ["hand_l"]) for clip in ("wave", entry["clip"]))
    assert cm_apart(old, new)[::30, 0] == pytest.approx([3, middle_cm, last_cm], abs=0.1)


def test_a_cut_in_a_long_take_is_offered_as_clips_and_is_no_pop(sample):
    stage = Stage(sample)

    def lowered():
        for bone in ("clavicle_l", "clavicle_r", "ik_hand_gun"):
            stage.shift(bone, Z * -20)
        stage.shift("clavicle_l", X * -10)

    stage.record("take", {0: None, 45: None, 46: lowered, 90: None})
    review = sample.review("take")
    assert "pop" not in [cause["worst"]["rule"] for cause in review["causes"]]
    (doubt,) = review["doubts"]
    clips = sample.attach(**doubt["alternatives"][0]["settings"])["clips"]
    assert [(clips[name]["first_frame"], clips[name]["frames"]) for name in ("take_1", "take_2")] == [
        (0, 46),
        (46, 45),
    ]


def test_the_gate_can_fail_on_errors_alone(sample, call, tmp_path):
    for finding in sample.findings("faulty"):
        if finding["severity"] == "error":
            sample.accept_finding("faulty", finding["id"])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "warned.blend"))
    codes = [
        call("check", rig, "--clip", "faulty", *flags).returncode
        for rig, flags in (
            ("warned.blend", ()),
            ("warned.blend", ("--fail-on", "error")),
            ("sample", ("--fail-on", "error")),
        )
    ]
    assert codes == [1, 0, 1]


def test_a_baseline_with_no_severities_does_not_fail_on_a_later_rule(sample, call, tmp_path):
    stage = Stage(sample)
    stage.record("walk", {0: None, 30: lambda: stage.turn("index_01_r", X, -14)})
    assert "loop" in [finding["rule"] for finding in sample.findings("walk")]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    check = ("check", "rig.blend", "--clip", "walk")
    call(*check, "--write-baseline", "known.json")
    stored = json.loads((tmp_path / "known.json").read_text())
    stored["rigs"] = {
        rig: [each for each in own if each["rule"] != "loop"] for rig, own in stored["rigs"].items()
    }
    for baseline, code in ((stored, 1), ({key: stored[key] for key in ("spec", "rigs")}, 0)):
        (tmp_path / "known.json").write_text(json.dumps(baseline))
        assert call(*check, "--baseline", "known.json").returncode == code
