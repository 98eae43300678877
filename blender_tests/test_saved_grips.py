"""Grips that are stored by name."""

import bpy
import numpy as np
import pytest

import poselab
from drawn_meshes import deepest_skin_cm
from played import against, cm_apart, degrees_apart, played, shown
from poselab import PoseLabError

LEFT = ["gun", "hand_l", "thumb_03_l", "index_03_l", "pinky_03_l"]


def on_gun(frames):
    return np.stack([against(frames, bone, 0) for bone in range(1, len(LEFT))], axis=-3)


def test_a_grip_comes_back_in_a_saved_file_and_throughout_a_clip(sample, tmp_path):
    sample.fit_hold("l", [1.4, 10.5, -11])
    saved = on_gun(shown(sample, LEFT))
    sample.save_grip("magwell", "left")
    sample.pose_idle()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"), copy=True)
    lab = poselab.Lab()
    lab.load_rig(tmp_path / "rig.blend")
    lab.move_gun(roll=20, up=2)
    assert lab.use_grip("magwell")["holding"]
    posed, made = shown(lab, LEFT), lab.retarget_clip("idle", hold="magwell", mend=False)
    for taken in (on_gun(posed), on_gun(played(lab, made["clip"], LEFT, 10))):
        assert cm_apart(taken, saved).max() < 0.03
        assert degrees_apart(taken, saved).max() < 0.2


def test_the_other_hand_mirrors_a_grip(sample):
    joints = ["hand", "thumb_tip", "index_tip", "pinky_tip"]
    right = np.array(list(sample.where([f"{joint}_r" for joint in joints]).values()))
    assert sample.save_grip("firing", "r")["mark"] == "grip"
    sample.use_grip("firing", "l")
    left = np.array(list(sample.where([f"{joint}_l" for joint in joints]).values()))
    assert np.allclose(left, right * [-1, 1, 1], atol=0.15)


def test_a_grip_is_the_start_on_another_rig_and_weapon(sample, rig_file):
    sample.save_grip("firing", "r")
    grips = sample.settings()["grips"]
    sample.load_rig(rig_file("wrad.blend"))
    sample.give_weapon(rig_file("ak47u"))
    found = sample.adjust(grips=grips)
    sample.use_grip("firing")
    assert deepest_skin_cm(found) > 0.8
    reply = sample.use_grip("firing", refit=True)
    assert (reply["holding"], len(reply["digits_touching"]), reply["wrist_moved_cm"] < 3) == (True, 5, True)
    assert deepest_skin_cm(found) <= 0.3


def test_a_bad_name_or_a_damaged_grip_is_refused(sample):
    sample.save_grip("firing", "r")
    with pytest.raises(PoseLabError, match="needs a name"):
        sample.save_grip("idle", "r")
    with pytest.raises(PoseLabError, match=r"'fring'.*firing"):
        sample.use_grip("fring")
    sample.adjust(grips={"firing": {"palm": [0, 0, 0]}})
    with pytest.raises(PoseLabError, match="damaged"):
        sample.use_grip("firing")
    with pytest.raises(PoseLabError, match="'grips' must map"):
        sample.adjust(grips=["firing"])
    sample.adjust(grips={"firing": None})
    assert "grips" not in sample.settings()
