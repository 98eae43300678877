"""Refitting holds. Depths are libigl's, on the meshes that Blender draws after the write."""

import numpy as np
import pytest

from drawn_meshes import deepest_skin_cm, drawn
from poselab import PoseLabError


def broken_digit_rules(lab):
    every, arm_only = lab.anatomy(), lab.anatomy(fingers=False)
    return [rule for side in "lr" for rule in every[side]["bad"] if rule not in arm_only[side]["bad"]]


@pytest.mark.parametrize("name", ["glock", "kriss", "ak74", "akm"])
@pytest.mark.slow(but_first=True)
def test_a_refit_takes_both_hands_out_of_the_weapon(lab, rig_file, name):
    found = lab.load_rig(rig_file(name))
    assert deepest_skin_cm(found) > 1
    weapon = drawn(found["weapon_meshes"][0])[0]
    for side in "rl":
        reply = lab.fit_hold(side)
        assert (reply["ok"], reply["bad"]) == (True, [])
        assert reply["wrist_moved_cm"] < 6
    assert deepest_skin_cm(found) <= 0.2
    assert lab.clearance(body="skin")["weapon_in_skin_cm"] <= 0.3
    assert broken_digit_rules(lab) == []
    grip = lab.grip(body="skin")
    assert all(grip[side]["holding"] and "thumb" in grip[side]["digits_touching"] for side in "lr")
    assert np.allclose(drawn(found["weapon_meshes"][0])[0], weapon, atol=1e-4)


def test_a_hand_pushed_into_the_rifle_comes_back_clean(sample):
    x, y, z = sample.where(["hand_l"])["hand_l"]
    sample.reach("l", [x, y, z + 1.2])
    assert deepest_skin_cm(sample.describe()) > 0.8
    assert sample.fit_hold("l")["ok"]
    assert deepest_skin_cm(sample.describe()) <= 0.2
    assert sample.findings() == []


def test_a_good_hold_barely_moves_and_always_the_same_way(sample):
    first = sample.fit_hold("r")
    skin = drawn("Arms")[0]
    assert first["wrist_moved_cm"] < 0.5
    sample.pose_idle()
    assert sample.fit_hold("r") == first
    assert np.array_equal(drawn("Arms")[0], skin)


def test_press_lets_the_palm_sink_that_far_and_no_further(lab, rig_file):
    found = lab.load_rig(rig_file("kriss"))
    assert all(lab.fit_hold(side, press_cm=1)["ok"] for side in "rl")
    assert 0.3 < deepest_skin_cm(found) <= 1
    assert lab.seen_clipping()["pixels"] == 0


def test_limits_that_allow_no_hold_are_named(sample):
    sample.attach(finger_limits={"02": [-5, -4, 0]})
    reply = sample.fit_hold("r")
    assert not reply["ok"]
    assert any("middle joint" in reason for reason in reply["bad"])


def test_a_hand_far_from_the_weapon_is_refused(sample):
    sample.reach("l", [40, 20, 130], "arms")
    with pytest.raises(PoseLabError, match=r"left hand is [\d.]+ cm from the weapon"):
        sample.fit_hold("l")
    with pytest.raises(PoseLabError, match="press_cm"):
        sample.fit_hold("r", press_cm=-1)
