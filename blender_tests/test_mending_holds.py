"""A hand that holds is kept in its place, between frames too."""

import numpy as np
import pytest

from planting import Stage
from played import against, cm_apart, played, shown
from reference import Y

FPS = 30


def on_the_gun(lab, clip, seconds):
    lab.pose_clip(clip, seconds)
    return against(shown(lab, ["hand_l", "gun"]), 0, 1)


def strays_cm(lab, clip, frame):
    """The furthest that the left hand goes from the straight line to its place on the next frame."""
    shares = np.linspace(0, 1, 13)
    places = np.array([on_the_gun(lab, clip, (frame + share) / FPS)[:3, 3] for share in shares])
    return np.linalg.norm(places - np.linspace(places[0], places[-1], len(shares)), axis=1).max()


@pytest.fixture
def dipping(sample):
    stage = Stage(sample)
    palm = stage.arm("l").palm
    curves = stage.record("dip", dict.fromkeys([0, 10, 11, 20]))
    # Steep handles, as a sharp key leaves them, take the hand in and out again within the one frame.
    stage.shift("hand_l", palm * 2)
    for axis, dipped in enumerate(stage.bones["hand_l"].location):
        before, after = curves.find('pose.bones["hand_l"].location', index=axis).keyframe_points[1:3]
        handle = before.co.y + (dipped - before.co.y) * 4 / 3
        before.interpolation, before.handle_right_type, after.handle_left_type = "BEZIER", "FREE", "FREE"
        before.handle_right, after.handle_left = (10 + 1 / 3, handle), (11 - 1 / 3, handle)
    stage.reset()
    return sample


def test_a_hand_that_goes_into_its_grip_between_two_frames_is_steadied_and_no_frame_changes(dipping):
    entry = dipping.mend("dip")["clips"]["dip"]
    assert "clipping" in [finding["rule"] for finding in entry["before"]]
    assert entry["after"] == []
    assert strays_cm(dipping, "dip", 10) == pytest.approx(2, abs=0.01)
    assert strays_cm(dipping, entry["clip"], 10) < 0.1
    bones = ["lowerarm_l", "hand_l", "index_03_l"]
    assert cm_apart(*(played(dipping, clip, bones) for clip in ("dip", entry["clip"]))).max() < 0.01
    assert entry["moved"]["hand_l"]["cm"] == pytest.approx(2, abs=0.05)


def test_a_hand_that_is_to_be_kept_is_not_steadied(dipping):
    entry = dipping.mend("dip", sides="r")["clips"]["dip"]
    assert entry["clip"] == "dip"
    assert {"'sides'" in own["reason"] for own in entry["stayed"] if own["rule"] == "clipping"} == {True}


def test_the_shotguns_hand_stays_out_of_its_pump_between_the_frames_of_a_bash(lab, rig_file):
    lab.load_rig(rig_file("shotgun"))
    ((name, entry),) = lab.mend()["clips"].items()
    assert "clipping:palm_l:5.342" in [finding["id"] for finding in entry["before"]]
    assert "palm_l" not in [finding["subject"] for finding in entry["after"]]
    assert min(strays_cm(lab, name, frame) for frame in (160, 161, 162)) > 0.8
    assert max(strays_cm(lab, entry["clip"], frame) for frame in (160, 161, 162)) < 0.15


@pytest.mark.parametrize(("slid_cm", "is_shortened"), [(0.8, True), (1.3, False)])
def test_a_hand_that_settles_a_little_way_off_is_held_back_and_one_that_goes_further_is_left(
    sample, slid_cm, is_shortened
):
    stage = Stage(sample)
    palm = stage.arm("l").palm

    def away():
        stage.shift("clavicle_l", palm * -20)

    def settled():
        stage.shift("clavicle_l", Y * slid_cm)

    stage.record("settle", {0: away, 10: None, 20: None, 24: settled, 34: settled, 38: away, 44: away})
    (slip,) = [finding for finding in sample.findings("settle") if finding["rule"] == "slip"]
    entry = sample.mend("settle", slip["id"])["clips"]["settle"]
    slid = cm_apart(*(on_the_gun(sample, entry["clip"], frame / FPS) for frame in (15, 30)))
    if is_shortened:
        assert 0.1 < slid < 0.5
        assert entry["stayed"] == []
    else:
        assert slid == pytest.approx(slid_cm, abs=0.01)
        assert "taken as meant" in entry["stayed"][0]["reason"]
