"""The animator stays in charge of a mend."""

import re

import bpy
import numpy as np
import pytest
from benchmarks.scoreboard import scores
from benchmarks.scoreboard.playback import Playback
from benchmarks.scoreboard.rekeying import rekeyed

import poselab
from played import cm_apart, played
from poselab import PoseLabError

ARM = ("upperarm", "lowerarm", "hand", "ring_03")
BONES = [f"{bone}_{side}" for side in "lr" for bone in ARM] + ["gun"]
LEFT, RIGHT, ELBOW_L, RING_L, GUN = slice(0, 4), slice(4, 8), 1, 3, 8
FPS = 30
AFTER_THE_POP = slice(15, None)


@pytest.fixture(scope="module")
def shared():
    bpy.ops.wm.read_homefile(use_empty=True)
    lab = poselab.Lab()
    lab.load_rig("sample")
    return lab


@pytest.fixture(scope="module")
def mended(shared):
    """Gives the entry of `faulty`, and how far each bone has moved on each frame."""
    source = played(shared, "faulty", BONES)

    def mended(**options):
        entry = shared.mend("faulty", **options)["clips"]["faulty"]
        return entry, cm_apart(source, played(shared, entry["clip"], BONES))

    return mended


@pytest.fixture(scope="module")
def whole(mended):
    return mended()


def ids(findings):
    return sorted(finding["id"] for finding in findings)


def test_errors_can_be_mended_alone(mended):
    entry, _ = mended(severity="error")
    warnings = [finding for finding in entry["before"] if finding["severity"] == "warning"]
    assert 0 < len(warnings) < len(entry["before"])
    assert (ids(entry["after"]), entry["stayed"]) == (ids(warnings), [])


def test_the_other_side_stays(mended):
    entry, moved = mended(sides="l")
    assert moved[:, RIGHT].max() < 0.01
    assert sorted(finding["subject"] for finding in entry["after"]) == ["forearm_r", "weapon"]
    assert all("'sides'" in finding["reason"] for finding in entry["stayed"])


def test_nothing_changes_outside_during(mended):
    entry, moved = mended(during=[2.9, 4.2])
    assert max(moved[: int(2.9 * FPS) + 1].max(), moved[int(4.2 * FPS) + 1 :].max()) < 0.01
    assert ids(entry["after"]) == ids(f for f in entry["before"] if f["rule"] != "wrist_bend")
    assert all("'during'" in finding["reason"] for finding in entry["stayed"])


@pytest.mark.parametrize("kind", ["sunk", "floats"])
def test_a_hand_is_not_put_right_for_only_a_part_of_its_hold(shared, kind):
    idle = Playback(shared, "idle")
    (planted,) = scores.planted_faults([idle], [0], [kind])
    with rekeyed(idle, planted.frames):
        part, whole = (shared.mend("idle", during=span)["clips"]["idle"] for span in ([0.4, 1.6], [0, 2]))
    assert ids(part["after"]) == ids(part["before"]) != []
    assert all("'during'" in finding["reason"] for finding in part["stayed"])
    assert whole["after"] == []


def test_strength_makes_a_share_of_the_change(mended, whole):
    assert mended(strength=0.5)[1].max(axis=0) == pytest.approx(whole[1].max(axis=0) / 2, rel=0.15, abs=0.01)
    entry, _ = mended(strength=0)
    assert (entry["clip"], entry["changed_frames"]) == ("faulty", 0)


def test_what_is_kept_does_not_move(mended):
    entry, moved = mended(keep=["lowerarm_l", "ring_l"])
    assert moved[:, [ELBOW_L, RING_L]].max() < 0.01
    assert "forearm_r" not in [finding["subject"] for finding in entry["after"]]
    assert all("'keep'" in finding["reason"] for finding in entry["stayed"])


def test_the_reply_says_what_moved_and_how_far(whole):
    entry, moved = whole
    assert entry["moved"]["elbow_l"]["cm"] == pytest.approx(moved[:, ELBOW_L].max(), abs=0.02)
    assert entry["moved"]["weapon"]["at_s"] == pytest.approx(moved[:, GUN].argmax() / FPS, abs=0.001)
    assert "index_r" not in entry["moved"]
    assert moved[AFTER_THE_POP, GUN].max() < 0.01


def test_a_fault_that_stays_names_its_bound_and_a_second_mend_leaves_it(shared, mended):
    tight = {"shoulder_cm": 1, "max_swing_deg": 2}
    entry, _ = mended(**tight)
    (reason,) = (finding["reason"] for finding in entry["stayed"] if finding["rule"] == "wrist_bend")
    assert re.match(r"At 3\.\d+ s it cannot lose the last \d+°, as the left .* Allow more with \w+_", reason)
    again = shared.mend(entry["clip"], **tight)["clips"][entry["clip"]]
    assert again["clip"] == entry["clip"]
    assert reason in [finding["reason"] for finding in again["stayed"]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"severity": "errors"}, "Unknown severity"),
        ({"sides": "up"}, "sides"),
        ({"during": [2, 1]}, "during"),
        ({"strength": 1.5}, "strength"),
        ({"keep": ["elbw"]}, "elbw"),
    ],
)
def test_a_bad_option_is_refused(shared, options, words):
    with pytest.raises(PoseLabError, match=words):
        shared.mend("faulty", **options)


def test_a_hold_may_take_its_place_from_the_middle_of_the_clip(shared):
    assert shared.fix_clip("faulty", [{"type": "hold", "side": "l", "ref_s": 1.3}])["all_passed_after"]


@pytest.fixture(scope="module")
def missed(shared):
    """Records `rolled`, and gives how far the left hand falls short of its hold on each key."""
    shared.record_clip("start", "rolled")
    missed = []
    for seconds, roll in ((0, 0), (0.7, 75), (1.4, 0)):
        shared.pose_idle()
        missed.append(shared.move_gun(roll=roll)["hands_off_their_hold_cm"]["l"])
        shared.record_clip("key", seconds=seconds)
    shared.record_clip("stop")
    return missed


@pytest.mark.parametrize("checks", [None, [{"type": "hold", "side": "l"}, {"type": "anatomy"}]])
def test_all_the_steps_of_a_mend_together_slide_a_shoulder_no_further_than_allowed(shared, missed, checks):
    allowed = max(missed) / 4
    if checks:
        clip = shared.fix_clip("rolled", checks, shoulder_cm=allowed)["clip"]
    else:
        clip = shared.mend("rolled", shoulder_cm=allowed)["clips"]["rolled"]["clip"]
    slid = cm_apart(*(played(shared, name, ["upperarm_l"]) for name in ("rolled", clip)))
    assert slid.max() == pytest.approx(allowed, abs=0.01)


def test_a_rolled_rifle_keeps_both_holds_and_clears_the_forearms(shared, missed):
    forearms = {"type": "clearance", "ignore": ["palm", "thumb", "index", "middle", "ring", "pinky"]}
    checks = [{"type": "hold", "side": "l"}, {"type": "hold", "side": "r"}, {"type": "pop"}, forearms]
    reply = shared.fix_clip("rolled", checks)
    assert not np.all([row["passed"] for row in reply["before"]])
    # The left arm is too short for that roll, and says so.
    (stayed,) = reply["stayed"]
    assert (stayed["check"], "shoulder_cm" in stayed["reason"]) == (checks[0], True)
    assert reply["after"][0]["worst"] == pytest.approx(max(missed), abs=0.011)
    assert shared.fix_clip("rolled", checks, shoulder_cm=2)["all_passed_after"]
