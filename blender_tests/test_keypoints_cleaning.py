"""Cleaning takes out the estimator's errors, and leaves the motion."""

import numpy as np
import pytest

from footage import at, raw, real, set_arm, standing
from poselab import keypoints
from poselab.keypoints import JOINTS, example

ONLY_MEDIANS = {"legs": 1, "rest": 1, "hold": False}


def jitter(sequence):
    return np.nanmean(np.abs(np.diff(sequence.positions[..., 1], 2, axis=0)))


def error(sequence, truth):
    return np.linalg.norm(sequence.positions - truth, axis=2)


def shaken(joints, pixels):
    return joints + np.random.default_rng(5).normal(0, pixels, joints.shape)


@pytest.mark.parametrize("name", ["openpose", "coco17"])
def test_real_footage_loses_most_of_its_jitter(name):
    footage = real(name)
    cleaned = keypoints.clean(footage)
    assert jitter(cleaned) <= 0.55 * jitter(footage)
    recorded = cleaned.cleaned["jitter"]
    assert [recorded["before"], recorded["after"]] == pytest.approx(
        [jitter(footage), jitter(cleaned)], abs=1e-4
    )


def test_a_known_motion_comes_nearer_the_truth_and_keeps_its_size():
    truth = example.wave()
    footage = raw(shaken(truth, 2))
    cleaned, wrist = keypoints.clean(footage), JOINTS.index("r_wrist")
    assert error(cleaned, truth).mean() < 0.5 * error(footage, truth).mean()
    assert error(cleaned, truth)[:, wrist].mean() < 0.75 * error(footage, truth)[:, wrist].mean()
    assert np.ptp(cleaned.positions[25:65, wrist, 0]) == pytest.approx(
        np.ptp(truth[25:65, wrist, 0]), rel=0.05
    )


def test_smoothing_is_the_best_parabola_of_each_window():
    joints = shaken(standing(12), 3)
    at(joints, "nose")[6] = np.nan
    cleaned = keypoints.clean(raw(joints), hold=False).positions
    for name, half in (("nose", 3), ("l_knee", 2)):
        seen = np.flatnonzero(np.isfinite(at(joints, name)[:, 0]))
        for frame in seen:
            window = seen[np.abs(seen - frame) <= half]
            fitted = np.polyfit(window - frame, at(joints, name)[window], 2)[-1]
            assert at(cleaned, name)[frame] == pytest.approx(fitted, abs=0.006)
    assert np.isnan(at(cleaned, "nose")[6]).all()


def test_spikes_and_weak_joints_take_the_median():
    truth = standing(12)
    joints = np.dstack([truth, np.ones((12, 18))])
    at(joints, "l_wrist")[[0, 5], 0] += 60
    at(joints, "r_wrist")[7] += (9, 0, -0.8)
    cleaned = keypoints.clean(raw(joints), hips_inferred=True, **ONLY_MEDIANS)
    assert cleaned.cleaned["spikes"] == {
        "found": [{"frame": 5, "joint": "l_wrist"}],
        "untested": [0, 1, 10, 11],
    }
    assert error(cleaned, truth)[1:].max() < 0.01
    written = cleaned.to_dict()["frames"][7]["people"][0]["joints"]
    assert (written["r_wrist"]["score"], written["r_hip"]["state"]) == (0.2, "inferred")


def test_a_loop_has_no_seam_and_keeps_its_floor():
    joints = shaken(example.wave(), 2)
    cleaned, rolled = (
        keypoints.clean(raw(np.roll(joints, by, axis=0)), loop=True, hold=False) for by in (0, 31)
    )
    assert np.roll(cleaned.positions, 31, axis=0) == pytest.approx(rolled.positions, abs=0.011)
    lowest = [
        max(at(each, f"{side}_ankle")[:, 1].max() for side in "lr") for each in (joints, cleaned.positions)
    ]
    assert lowest[1] == pytest.approx(lowest[0], abs=0.01)
    assert cleaned.to_dict()["travel"] == "in-place"


def test_a_planted_foot_is_pinned_and_its_tap_survives():
    truth = standing(90)
    at(truth, "l_ankle")[:, 0] += np.interp(np.arange(90), [40, 50], [0, 80])
    at(truth, "r_ankle")[30:33, 1] -= (10, 16, 10)
    cleaned = keypoints.clean(raw(shaken(truth, 0.4)), legs=1)
    stepping, tapping = at(cleaned.positions, "l_ankle"), at(cleaned.positions, "r_ankle")
    assert np.ptp(stepping[:35], axis=0).max() == np.ptp(stepping[56:], axis=0).max() == 0
    assert stepping[-1, 0] - stepping[0, 0] == pytest.approx(80, abs=0.5)
    (hold,) = (hold for hold in cleaned.cleaned["holds"] if hold["joint"] == "r_ankle")
    assert hold["excursion"][0] <= 30 < 32 <= hold["excursion"][1]
    assert (tapping[5] == tapping[80]).all()
    assert tapping[5, 1] - tapping[31, 1] == pytest.approx(16, abs=2)


def test_long_errors_are_repaired_when_asked():
    truth = example.wave()
    joints, legs = truth.copy(), [JOINTS.index(f"{s}_{j}") for s in "rl" for j in ("hip", "knee", "ankle")]
    joints[20:29, legs] = truth[20:29, np.roll(legs, 3)]
    at(joints, "l_wrist")[50:54] += (50, 45)
    at(joints, "l_elbow")[70:73] = at(joints, "nose")[30:36] = np.nan
    assert np.nanmax(error(keypoints.clean(raw(joints), **ONLY_MEDIANS), truth)) > 50
    cleaned = keypoints.clean(raw(joints), fix_swaps=True, fix_limbs=True, fill_gaps=4, **ONLY_MEDIANS)
    assert [line.split(":")[0] for line in cleaned.lines[:3]] == [
        "SWAP legs, frames 20-28",
        "LIMB l_wrist, frames 50-53",
        "GAP l_elbow, frames 70-72",
    ]
    assert np.nanmax(error(cleaned, truth)) < 1
    assert np.isnan(cleaned.positions[..., 0]).sum() == 6


def test_repairs_leave_passing_legs_and_a_foreshortened_arm_alone():
    joints, swing = standing(60), np.sin(np.arange(60) * np.pi / 15)
    for side, sign in (("r", 1), ("l", -1)):
        for name, reach in (("hip", 3), ("knee", 45), ("ankle", 90)):
            at(joints, f"{side}_{name}")[:, 0] = 320 + sign * reach * swing
    set_arm(joints, "r", 250, 200, forearm=np.interp(np.arange(60), [24, 30, 36], [78, 10, 78]))
    footage = raw(shaken(joints, 1))
    assert keypoints.clean(footage, fix_swaps=True, fix_limbs=True).lines == keypoints.clean(footage).lines


def test_all_refusals_are_listed():
    joints = standing(4)
    at(joints, "l_hip")[:] = np.nan
    with pytest.raises(keypoints.RefusedError) as raised:
        keypoints.clean(raw(joints), legs=4, loop=True)
    assert [reason["code"] for reason in raised.value.reasons] == [
        "CLEAN_WINDOW",
        "CLEAN_LOOP",
        "CLEAN_TRUNK",
    ]
    assert keypoints.clean(raw(joints[:1]), trunk=150).cleaned["jitter"] == {"before": None, "after": None}
