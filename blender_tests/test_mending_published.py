"""Mending published clips. benchmarks/quality.py measures all of them."""

import numpy as np
import pytest
from benchmarks.scoreboard import scores

from played import against, cm_apart, degrees_apart, played

BONES = [f"{bone}_{side}" for side in "lr" for bone in ("upperarm", "lowerarm", "hand", "middle_01")] + [
    "gun"
]


def broken_arm_frames(frames):
    count = 0
    for first in (0, 4):
        shoulder, elbow, wrist, knuckle = frames[:, first : first + 4, :3, 3].transpose(1, 0, 2)
        forearm, hand = wrist - elbow, knuckle - wrist
        bend = np.arctan2(np.linalg.norm(np.cross(forearm, hand), axis=1), (forearm * hand).sum(axis=1))
        count += ((np.degrees(bend).round() > 30) | ((shoulder - elbow)[:, 2].round(1) < 2)).sum()
    return count


def test_the_glocks_arms_are_mended_round_its_grip(lab, rig_file):
    fps = lab.load_rig(rig_file("glock"))["clips"]["Reload"]["fps"]
    checks = [{"type": "anatomy", "fingers": False}, {"type": "hold", "side": "r"}]
    reply = lab.fix_clip("Reload", checks, shoulder_cm=15)
    old, new = (played(lab, clip, BONES)[:-1] for clip in ("Reload", reply["clip"]))
    assert broken_arm_frames(old) > 120
    # For 27 frames the left hand is beyond what its arm can mend, and the reply says so.
    assert broken_arm_frames(new) < broken_arm_frames(old) / 3
    assert "shoulder_cm" in reply["stayed"][0]["reason"]
    assert cm_apart(against(old, 6, 8), against(new, 6, 8)).max() < 0.02
    assert degrees_apart(against(old, 6, 8), against(new, 6, 8)).max() < 0.1
    assert reply["after"][1]["worst"] < 0.1
    for elbow in (1, 5):
        before, after = (cm_apart(clip[1:, elbow], clip[:-1, elbow]).max() * fps for clip in (old, new))
        assert after <= max(1.1 * before, before + 30)
    assert cm_apart(old, new)[:, [0, 4]].max() < 15.01


def test_the_krisss_set_is_mended_and_its_performance_kept(lab, rig_file):
    lab.load_rig(rig_file("kriss"))
    clips = scores.played_clips(lab)
    before, after = scores.quiet(lab, clips), scores.mend_of_set(lab, clips)
    assert (before.error_causes, after["errors"]) == (1, 0)
    assert after["on_screen"] <= before.on_screen / 3
    assert after["contact"] >= 0.97
    assert after["twitches"] <= 5
    assert max(after["weapon_cm"], after["again_cm"]) <= 0.1


@pytest.mark.parametrize(
    ("rig", "kind", "seed", "rule", "most_cm"),
    [
        pytest.param("ak74", "lifts", 0, "slip", 0.5, id="lifts after its fingers have shifted"),
        pytest.param("ak74", "lifts", 10, "slip", 0.5, id="lifts as its fingers close"),
        pytest.param("ak74", "sunk", 0, "sunken", 1.2, id="sunk in a take with no other clip"),
        pytest.param("kriss", "floats", 10, "floating", 0.6, id="floats off two grips"),
        pytest.param("kriss", "finger back", 1, "finger_curl", 1.5, id="a finger of a busy hand"),
    ],
)
def test_a_planted_fault_is_mended_back_to_the_artists_clip(lab, rig_file, rig, kind, seed, rule, most_cm):
    lab.load_rig(rig_file(rig))
    (planted,) = scores.planted_faults(scores.played_clips(lab), [seed], [kind])
    trial = scores.trial(lab, planted, is_mended=True)
    assert rule in [error.partition(":")[0] for error in trial.errors]
    assert trial.recovery_cm < most_cm
