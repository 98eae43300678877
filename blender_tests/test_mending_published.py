"""Mending published clips. benchmarks/quality.py measures all of them."""

import re

import numpy as np
import pytest
from benchmarks.scoreboard import scores
from benchmarks.scoreboard.rekeying import rekeyed

from played import against, cm_apart, degrees_apart, played

BONES = [f"{bone}_{side}" for side in "lr" for bone in ("upperarm", "lowerarm", "hand", "middle_01")] + [
    "gun"
]


def bends(frames, first):
    """In degrees on each frame, between this one of `BONES` and the next."""
    before, after = np.diff(frames[:, first : first + 3, :3, 3], axis=1).transpose(1, 0, 2)
    return np.degrees(
        np.arctan2(np.linalg.norm(np.cross(before, after), axis=1), (before * after).sum(axis=1))
    )


def broken_arm_frames(frames):
    count = 0
    for first in (0, 4):
        drop = frames[:, first, 2, 3] - frames[:, first + 1, 2, 3]
        count += ((bends(frames, first + 1).round() > 30) | (drop.round(1) < 2)).sum()
    return count


def hand_shifts_cm(lab, name, entry, hand):
    old, new = (against(played(lab, clip, [hand, "gun"]), 0, 1) for clip in (name, entry["clip"]))
    return cm_apart(old, new)


def assert_no_elbow_races(old, new, fps):
    for elbow in (1, 5):
        before, after = (cm_apart(clip[1:, elbow], clip[:-1, elbow]).max() * fps for clip in (old, new))
        assert after <= max(1.1 * before, before + 30)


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
    assert_no_elbow_races(old, new, fps)
    assert cm_apart(old, new)[:, [0, 4]].max() < 15.01


@pytest.mark.slow
def test_an_elbow_keeps_its_pace_where_a_slid_arm_bends_fast(lab, rig_file):
    clips = lab.load_rig(rig_file("pistol"))["clips"]
    for name, entry in lab.mend()["clips"].items():
        old, new = (played(lab, clip, BONES)[:-1] for clip in (name, entry["clip"]))
        assert_no_elbow_races(old, new, clips[name]["fps"])


def test_the_glocks_wrists_are_straightened_with_its_elbows_bent_and_apart(lab, rig_file):
    lab.load_rig(rig_file("glock"))
    old, new = (played(lab, clip, BONES) for clip in ("Shoot", lab.mend()["clips"]["Shoot"]["clip"]))
    assert bends(old, 5).min() > 40
    assert bends(new, 5).max() < 30.5
    assert bends(new, 4).min() > 12
    assert cm_apart(new[:, 1], new[:, 5]).min() > 7


def test_a_forearms_turn_that_would_stay_does_not_cost_the_wrist_or_the_picture(lab, rig_file):
    lab.load_rig(rig_file("akm"))
    entry = lab.mend("Armature|Idle")["clips"]["Armature|Idle"]
    old, new = (played(lab, clip, BONES) for clip in ("Armature|Idle", entry["clip"]))
    assert bends(old, 1).min() > 33
    assert bends(new, 1).max() < 30.5
    assert cm_apart(old, new)[:, 1].max() < 10
    assert "forearm_rotation" in [finding["rule"] for finding in entry["stayed"]]


def test_a_forearm_is_turned_back_for_all_of_a_still_hold_though_its_arm_is_then_nearly_straight(
    lab, rig_file
):
    lab.load_rig(rig_file("akm"))
    entry = lab.mend()["clips"]["Armature|Idle"]
    before, after = ([own["id"] for own in entry[when] if own["on_screen"]] for when in ("before", "after"))
    assert "forearm_rotation:forearm_l:0.000" in before
    assert after == []
    old, new = (played(lab, clip, BONES) for clip in ("Armature|Idle", entry["clip"]))
    # The elbow that has been moved stays there.
    assert np.ptp(cm_apart(old, new)[:, 1]) < 0.1
    assert bends(new, 0).min() > 12


def test_each_piece_that_stays_of_a_long_finding_has_a_reason_from_its_own_time(lab, rig_file):
    lab.load_rig(rig_file("shotgun"))
    (entry,) = lab.mend()["clips"].values()
    timed = [(own, re.match(r"At (\S+) s", own["reason"])) for own in entry["stayed"]]
    timed = [(own, float(at[1])) for own, at in timed if at]
    assert len(timed) > 6
    assert [own["id"] for own, at in timed if not own["from_s"] - 0.2 < at < own["to_s"] + 0.2] == []


@pytest.mark.parametrize(
    ("rig", "errors"), [("kriss", 1), ("akm", 0), pytest.param("bow", 0, marks=pytest.mark.slow)]
)
def test_a_set_is_mended_and_its_performance_kept(lab, rig_file, rig, errors):
    lab.load_rig(rig_file(rig))
    clips = scores.played_clips(lab)
    before, after = scores.quiet(lab, clips), scores.mend_of_set(lab, clips)
    assert (before.error_causes, after["errors"]) == (errors, 0)
    assert after["on_screen"] <= before.on_screen / 3
    assert after["contact"] >= 0.97
    assert after["twitches"] <= 5
    assert max(after["weapon_cm"], after["again_cm"]) <= 0.1


@pytest.mark.slow
def test_two_arms_that_lie_close_are_mended_whatever_the_rounding_of_their_keys(lab, rig_file):
    lab.load_rig(rig_file("glock"))
    # Planting a fault and taking it out again moves the arms by rounding alone.
    scores.planted_faults(scores.played_clips(lab), [210, 211, 212])
    after = [own for entry in lab.mend()["clips"].values() for own in entry["after"] if own["on_screen"]]
    assert len([own for own in after if own["check"] == "anatomy"]) <= 1


def test_a_finger_that_grazes_the_weapon_in_passing_is_not_splayed_to_clear_it(lab, rig_file):
    lab.load_rig(rig_file("kriss"))
    entry = lab.mend()["clips"]["Reload"]
    old, new = (played(lab, clip, ["index_03_l", "hand_l"]) for clip in ("Reload", entry["clip"]))
    assert "clipping:index_l:0.000" in [finding["id"] for finding in entry["before"]]
    assert cm_apart(against(old, 0, 1), against(new, 0, 1)).max() < 1.5


def test_a_hand_in_passing_gives_way_and_a_thumb_that_would_be_trapped_is_left(lab, rig_file):
    lab.load_rig(rig_file("kriss"))
    entry = lab.mend()["clips"]["Reload"]
    before, after = (
        [own["subject"] for own in entry[when] if own["on_screen"]] for when in ("before", "after")
    )
    assert (before.count("palm_l"), after.count("palm_l")) == (2, 0)
    old, new = (played(lab, clip, ["thumb_03_l", "hand_l"]) for clip in ("Reload", entry["clip"]))
    assert 0.1 < cm_apart(old, new)[:, 1].max() < 1
    assert cm_apart(against(old, 0, 1), against(new, 0, 1)).max() < 0.5


@pytest.mark.slow
def test_a_shared_grip_is_corrected_for_its_worst_moment_however_brief(lab, rig_file):
    lab.load_rig(rig_file("pistol"))
    clips = lab.mend()["clips"]
    for name in ("source_shoot_empty", "source_shoot_not_empty"):
        before, after = ([own["subject"] for own in clips[name][when]] for when in ("before", "after"))
        assert "palm_r" in before
        assert "palm_r" not in after


def test_a_clip_that_is_mended_alone_keeps_the_grip_that_it_shares_with_others(lab, rig_file):
    lab.load_rig(rig_file("pistol"))
    name = "source_shoot_empty"
    entry = lab.mend(name)["clips"][name]
    assert hand_shifts_cm(lab, name, entry, "hand_r").max() < 0.05
    (palm,) = (own for own in entry["stayed"] if own["subject"] == "palm_r")
    assert "Mend them together" in palm["reason"]


def test_a_palm_that_is_past_the_middle_of_a_receiver_is_lifted_out_alike_in_all_its_clips(lab, rig_file):
    lab.load_rig(rig_file("akm"))
    clips, shifts = lab.mend()["clips"], []
    for name in ("Armature|Idle", "Armature|Shoot"):
        before, after = ([own["subject"] for own in clips[name][when]] for when in ("before", "after"))
        assert "palm_l" in before
        assert "palm_l" not in after
        shifts.extend(hand_shifts_cm(lab, name, clips[name], "hand_l"))
    # The palm is 2.3 cm in, and may press by 1. A slight turn takes it part of that way.
    assert 0.7 < min(shifts) < 2
    assert np.ptp(shifts) < 0.05


def test_a_deep_palm_that_is_picked_by_its_id_is_lifted_out_of_one_clip(lab, rig_file):
    lab.load_rig(rig_file("akm"))
    (entry,) = lab.mend("Armature|Idle", findings=["clipping:palm_l:0.000"])["clips"].values()
    assert "palm_l" not in [own["subject"] for own in entry["after"]]


def test_a_firm_grip_that_the_other_hand_closes_over_stays_where_it_is(lab, rig_file):
    lab.load_rig(rig_file("glock"))
    entry = lab.mend()["clips"]["Draw"]
    assert "palm_r" in [own["subject"] for own in entry["stayed"]]
    assert hand_shifts_cm(lab, "Draw", entry, "hand_r").max() < 0.05


def thumb_cut_pixels(lab, clip):
    lab.pose_clip(clip, 0)
    return sum(count for name, count in lab.seen_clipping()["by_segment"].items() if name.startswith("thumb"))


def thumb_moves_cm(lab, name, entry):
    old, new = (against(played(lab, clip, ["thumb_03_r", "hand_r"]), 0, 1) for clip in (name, entry["clip"]))
    return cm_apart(old, new)


def test_a_thumb_that_is_too_deep_to_free_takes_its_cut_out_of_the_picture(lab, rig_file):
    lab.load_rig(rig_file("mark23"))
    clips = lab.mend()["clips"]
    idle = clips["Idle"]
    assert thumb_cut_pixels(lab, "Idle") > 600
    assert thumb_cut_pixels(lab, idle["clip"]) < 60
    # The press behind it stays, and so does the hand.
    assert "clipping:thumb_r:0.000" in [own["id"] for own in idle["stayed"]]
    assert cm_apart(*(played(lab, clip, ["hand_r"]) for clip in ("Idle", idle["clip"]))).max() < 0.05
    # It is the grip that changes, on frames that the player does not see too.
    moves = thumb_moves_cm(lab, "Hide", clips["Hide"])
    assert moves.min() > moves.max() / 2


def test_a_thumb_whose_cut_stays_in_the_picture_is_put_back(lab, rig_file):
    lab.load_rig(rig_file("ak74"))
    ((name, entry),) = lab.mend()["clips"].items()
    assert "thumb_r" in [own["subject"] for own in entry["stayed"] if own["on_screen"]]
    assert thumb_moves_cm(lab, name, entry).max() < 0.5


def test_a_clip_that_is_mended_alone_keeps_the_thumb_of_a_grip_that_it_shares(lab, rig_file):
    lab.load_rig(rig_file("mark23"))
    entry = lab.mend("Idle")["clips"]["Idle"]
    assert thumb_moves_cm(lab, "Idle", entry).max() < 0.05


@pytest.mark.slow
def test_a_fist_that_is_lifted_off_a_bow_does_not_sink_back(lab, rig_file):
    lab.load_rig(rig_file("bow"))
    entry = lab.mend()["clips"]["Bow_IDLE"]
    before, after = (
        max((own["value"] for own in entry[when] if own["subject"] == "palm_r"), default=0)
        for when in ("before", "after")
    )
    assert before > 3.5
    assert after < before / 2


def test_a_prop_deep_in_a_fist_is_put_down_to_the_palm_and_not_to_a_fingertip(lab, rig_file):
    lab.load_rig(rig_file("mark23"))
    lab.pose_clip("Reload", 1.05)
    depths = lab.clearance(parts="l", body="skin")["by_segment"]
    assert depths.pop("palm_l")["weapon_in_skin_cm"] > 3
    # No point is this far inside a finger, however thick its glove.
    assert max(depth.get("weapon_in_skin_cm", 0) for depth in depths.values()) < 1.5


@pytest.mark.parametrize(
    ("rig", "kind", "seed", "rule", "most_cm"),
    [
        pytest.param("ak74", "lifts", 0, "slip", 0.5, id="lifts after its fingers have shifted"),
        pytest.param("ak74", "lifts", 10, "slip", 0.5, id="lifts as its fingers close"),
        pytest.param("shotgun", "lifts", 41, "slip", 0.5, id="lifts off a pump that starts to move"),
        pytest.param("shotgun", "lifts", 103, "slip", 0.8, id="lifts as soon as it has taken hold"),
        pytest.param("shotgun", "sinks", 120, "slip", 0.5, id="sinks while its fingers flex"),
        pytest.param("shotgun", "slides", 124, "slip", 0.5, id="slides while its fingers flex"),
        pytest.param("ak74", "stray key", 102, "pop", 0.5, id="a stray key among sharp ones"),
        pytest.param("ak74", "stray key", 183, "pop", 0.3, id="a stray key where a fast hand changes course"),
        pytest.param("pistol", "stray key", 182, "pop", 0.3, id="a stray key where a hand sets off"),
        pytest.param("pistol", "stray key", 183, "pop", 0.5, id="a stray key just after a sharp one"),
        pytest.param("glock", "slides", 80, "slip", 0.5, id="slides the way that the magazine goes"),
        pytest.param("ak74", "sunk", 0, "sunken", 1.2, id="sunk in a take with no other clip"),
        pytest.param("kriss", "floats", 10, "floating", 0.6, id="floats off two grips"),
        pytest.param("revolver", "floats", 42, "floating", 0.6, id="floats with its fingers in the grip"),
        pytest.param("revolver", "sunk", 40, "sunken", 1.2, id="sunk round its fingertips' holds"),
        pytest.param("kriss", "finger back", 1, "finger_curl", 1.5, id="a finger of a busy hand"),
        pytest.param("kriss", "finger back", 67, "finger_curl", 1.2, id="a finger that goes on closing"),
    ],
)
@pytest.mark.slow(but_first=True)
def test_a_planted_fault_is_mended_back_to_the_artists_clip(lab, rig_file, rig, kind, seed, rule, most_cm):
    lab.load_rig(rig_file(rig))
    (planted,) = scores.planted_faults(scores.played_clips(lab), [seed], [kind])
    trial = scores.trial(lab, planted, is_mended=True)
    assert rule in [error.partition(":")[0] for error in trial.errors]
    assert trial.recovery_cm < most_cm


def test_a_floating_hand_that_is_picked_by_its_id_goes_back_with_the_artists_press(lab, rig_file):
    lab.load_rig(rig_file("glock"))
    (planted,) = scores.planted_faults(scores.played_clips(lab), [50], ["floats"])
    name, bones = planted.clip.clip, [f"{bone}_{planted.side}" for bone in ("hand", "thumb_03", "index_03")]
    artists = played(lab, name, bones)
    with rekeyed(planted.clip, planted.frames):
        picked = [finding["id"] for finding in lab.findings(name) if finding["rule"] == "floating"]
        entry = lab.mend(name, findings=picked)["clips"][name]
    mended = played(lab, entry["clip"], bones)
    assert cm_apart(artists, mended).max() < 0.3
    assert degrees_apart(artists, mended)[:, 0].max() < 1
    assert "error" not in [finding["severity"] for finding in entry["after"]]
