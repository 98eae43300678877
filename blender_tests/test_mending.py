"""Mending the sample's clips, judged on what Blender plays."""

import json
import os

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

import poselab
from exported_sample import curves
from planting import Stage, flip_quaternion_key
from played import against, cm_apart, degrees_apart, keys_of, played
from poselab import PoseLabError, cli
from reference import X, Z

BONES = [f"{bone}_{side}" for side in "lr" for bone in ("upperarm", "lowerarm", "hand")] + ["gun"]
SHOULDER_L, ELBOW_L, HAND_L, SHOULDER_R, ELBOW_R, HAND_R, GUN = range(7)
HOLDS = [{"type": "hold", "side": side} for side in "lr"]
FOREARMS = {"type": "clearance", "ignore": ["palm", "thumb", "index", "middle", "ring", "pinky"]}
BENT_WRIST = {"type": "anatomy", "side": "l", "fingers": False, "during": [3.0, 4.0]}


@pytest.fixture(scope="module")
def shared():
    """One sample for the tests that only add clips to it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    lab = poselab.Lab()
    lab.load_rig("sample")
    return lab


def change(lab, before, after, step=1):
    """The two clips as played, and how far each bone is from its old place on each frame."""
    old, new = played(lab, before, BONES, step), played(lab, after, BONES, step)
    return old, new, cm_apart(old, new)


def rules(findings):
    return sorted(finding["rule"] for finding in findings)


def test_faulty_mends_to_no_findings_and_the_rest_stays(shared):
    keys = keys_of("faulty")
    mended = shared.mend("faulty")
    entry = mended["clips"]["faulty"]
    assert (len(entry["before"]), entry["after"], mended["all_passed_after"]) == (5, [], True)
    assert shared.findings(entry["clip"]) == []
    assert keys_of("faulty") == keys
    old, new, moved = change(shared, "faulty", entry["clip"])
    assert moved[[0, 1, 22, 23, 54, 55, 88, 89, 122, 123, 168]].max() < 0.01
    assert cm_apart(against(old, HAND_R, GUN), against(new, HAND_R, GUN)).max() < 0.02
    assert moved[12:, GUN].max() < 0.01


def test_one_finding_is_mended_alone(shared):
    found = shared.findings("faulty")
    slip = next(finding for finding in found if finding["rule"] == "slip")
    entry = shared.mend("faulty", slip["id"])["clips"]["faulty"]
    assert rules(entry["after"]) == [rule for rule in rules(found) if rule != "slip"]
    assert entry["stayed"] == []
    _, new, moved = change(shared, "faulty", entry["clip"], step=5)
    assert cm_apart(against(new, HAND_L, GUN)[:11], against(new, HAND_L, GUN)[0]).max() < 0.02
    assert max(moved[:6].max(), moved[11:].max()) < 0.01


def test_a_clean_clip_gets_no_copy(shared):
    assert shared.mend("fire")["clips"]["fire"]["clip"] == "fire"


def test_each_freedom_keeps_to_its_bound(shared):
    def mended(check=BENT_WRIST, **freedom):
        reply = shared.fix_clip("faulty", [check], **freedom)
        old, new, moved = change(shared, "faulty", reply["clip"], step=15)
        assert cm_apart(against(old, HAND_L, GUN), against(new, HAND_L, GUN)).max() < 0.02
        assert degrees_apart(against(old, HAND_L, GUN), against(new, HAND_L, GUN)).max() < 0.05
        return reply, moved.max(axis=0)

    reply, moved = mended(max_swing_deg=0)
    assert (reply["changed_frames"], reply["all_passed_after"]) == (0, False)
    assert "shoulder_cm" in reply["stayed"][0]["reason"]
    reply, moved = mended(FOREARMS, shoulder_cm=15)
    assert reply["all_passed_after"]
    assert moved[ELBOW_R] > 1
    assert moved[[SHOULDER_R, GUN, ELBOW_L]].max() < 0.01
    _, moved = mended(max_swing_deg=0, shoulder_cm=2)
    assert 1 < moved[SHOULDER_L] < 2.01
    assert moved[GUN] < 0.01
    _, moved = mended(max_swing_deg=0, gun_cm=2)
    assert 1 < moved[GUN] < 2.01
    assert moved[[SHOULDER_L, SHOULDER_R]].max() < 0.01
    reply, moved = mended(shoulder_cm=15, gun_cm=5)
    assert reply["all_passed_after"]
    assert moved[GUN] < 0.01


def test_the_reply_tells_before_and_after(shared):
    checks = [{"type": "pop", "bones": ["gun"]}, *HOLDS, {"type": "barrel", "max_deg": 0.01}]
    reply = shared.fix_clip("faulty", checks, out="calm")
    assert reply["clip"] == "calm"
    assert [(row["check"], row["passed"]) for row in reply["before"]] == [
        ("pop", False),
        ("hold", False),
        ("hold", True),
        ("barrel", False),
    ]
    assert [row["passed"] for row in reply["after"]] == [True, True, True, False]
    assert reply["after_detail"] == shared.scan_clip("calm", checks)["checks"]
    assert "only reported" in reply["stayed"][0]["reason"]


def test_a_mend_can_keep_to_the_frames(shared):
    checks = [{"type": "pop", "bones": ["gun"]}, *HOLDS]
    replies = [shared.fix_clip("faulty", checks, between_frames=flag) for flag in (False, True)]
    assert (
        replies[0]["after_detail"]
        == shared.scan_clip(replies[0]["clip"], checks, between_frames=False)["checks"]
    )
    assert replies[0]["all_passed_after"]
    assert change(shared, *(reply["clip"] for reply in replies), step=4)[2].max() < 0.01


def test_a_contact_is_closed_or_said_to_be_out_of_reach(shared):
    shared.pose_idle()
    wrist = np.array(shared.where(["hand_l"])["hand_l"])
    contact = {"type": "contact", "a": "hand_l", "during": [0.8, 1.2]}
    reply = shared.fix_clip("idle", [contact | {"b": list(np.add(wrist, (1, 0, -3)))}])
    assert reply["out_of_reach"] == []
    shared.pose_clip(reply["clip"], 1.0)
    assert np.linalg.norm(shared.where(["hand_l"])["hand_l"] - wrist - (1, 0, -3)) <= 0.5
    (far,) = shared.fix_clip("idle", [contact | {"b": list(np.add(wrist, (80, 0, 0)))}])["out_of_reach"]
    assert (far["check"], far["frames"], far["from_s"], far["to_s"]) == ("contact hand_l", 13, 0.8, 1.2)
    shared.pose_clip("idle", 1.0)
    shoulder, elbow, hand = np.array(list(shared.where(BONES[:3]).values()))
    gap, upper, lower = np.linalg.norm(
        [np.add(wrist, (80, 0, 0)) - shoulder, elbow - shoulder, hand - elbow], axis=1
    )
    assert far["worst_short_cm"] == pytest.approx(gap - upper - lower, abs=1)


def test_an_elbow_may_go_as_fast_as_a_contact_takes_its_hand(shared):
    shared.pose_idle()
    target = np.add(shared.where(["hand_l"])["hand_l"], (0, -7, -6))
    contact = {"type": "contact", "a": "hand_l", "b": list(target), "during": [0.8, 1.2]}

    def mended(**freedom):
        reply = shared.fix_clip("idle", [contact], **freedom)
        assert reply["all_passed_after"]
        return reply["clip"], rules(shared.findings(reply["clip"]))

    assert "wrist_bend" in mended(max_swing_deg=0)[1]
    clip, found = mended(shoulder_cm=15)
    assert "wrist_bend" not in found
    assert change(shared, "idle", clip)[2][:, SHOULDER_L].max() < 4


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda lab: lab.fix_clip("faulty", []), "empty"),
        (lambda lab: lab.fix_clip("faulty", HOLDS, shoulder_cm=-1), "shoulder_cm"),
        (lambda lab: lab.fix_clip("faulty", HOLDS, spread_frames=1.5), "spread_frames"),
        (lambda lab: lab.mend("fire", ["pop:weapon:9"]), "Unknown finding"),
        (lambda lab: lab.mend("fire", []), "empty"),
        (lambda lab: lab.mend([]), "no clip"),
    ],
)
def test_a_bad_call_is_refused_and_makes_nothing(shared, call, words):
    actions = bpy.data.actions.keys()
    with pytest.raises(PoseLabError, match=words):
        call(shared)
    assert bpy.data.actions.keys() == actions


def test_a_flipped_quaternion_is_mended_with_no_keyed_pose_changed(sample):
    stage = Stage(sample)
    poses = {frame: lambda frame=frame: stage.turn("index_01_r", Z, frame) for frame in range(7)}
    flip_quaternion_key(stage.record("flipped", poses), "lowerarm_l", 3)
    entry = sample.mend("flipped")["clips"]["flipped"]
    assert "pop" in rules(entry["before"])
    assert "pop" not in rules(entry["after"])
    old, new, moved = change(sample, "flipped", entry["clip"])
    assert moved.max() < 0.01
    assert degrees_apart(old, new).max() < 0.02


@pytest.mark.parametrize(("frames", "degrees"), [([10], 40), ([10], 170), ([10, 11], 60)])
def test_a_stray_turn_of_a_travelling_hand_is_taken_back(sample, frames, degrees):
    stage = Stage(sample)

    def travelling(frame, stray_deg):
        stage.relax("l")
        stage.turn("upperarm_l", X, -30 - 2 * frame)
        stage.turn("hand_l", Z, stray_deg * (frame in frames))

    for name, by in (("steady", 0), ("stray", degrees)):
        stage.record(name, {frame: lambda frame=frame, by=by: travelling(frame, by) for frame in range(21)})
    pops = [finding["id"] for finding in sample.findings("stray") if finding["rule"] == "pop"]
    mended = sample.mend("stray", pops)["clips"]["stray"]["clip"]
    right, new = (played(sample, clip, ["hand_l"]) for clip in ("steady", mended))
    assert cm_apart(right, new).max() < 0.05
    assert degrees_apart(right, new).max() < 1


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_stray_key_gives_way_to_its_neighbours_with_the_strain_that_they_have(sample, is_listed):
    stage = Stage(sample)

    def strained():
        stage.relax("l")
        stage.turn("hand_l", X, 50)

    def stray():
        stage.relax("l")
        stage.turn("upperarm_l", X, 30)

    stage.record("stray", {frame: stray if frame == 10 else strained for frame in (0, 9, 10, 11, 20)})
    found = sample.findings("stray")
    assert {"pop", "wrist_bend"} <= set(rules(found))
    if is_listed:
        mended = sample.fix_clip("stray", [{"type": "pop"}], shoulder_cm=15)["clip"]
    else:
        pops = [finding["id"] for finding in found if finding["rule"] == "pop"]
        mended = sample.mend("stray", pops, shoulder_cm=15)["clips"]["stray"]["clip"]
    arms = played(sample, mended, BONES)
    assert cm_apart(arms, arms[0]).max() < 0.02


def test_clips_mended_together_share_a_refit_and_still_join(sample):
    stage = Stage(sample)

    def sunk(sway=0):
        for bone in ("clavicle_l", "clavicle_r", "ik_hand_gun"):
            stage.shift(bone, X * sway)
        stage.shift("clavicle_l", stage.arm("l").palm * 1.5)

    stage.record("loop", {0: sunk, 4: lambda: sunk(1), 8: sunk})
    stage.record("away", {0: sunk, 8: lambda: sunk(-3)})
    entries = sample.mend(["loop", "away"])["clips"]
    for entry in entries.values():
        assert "clipping" in rules(entry["before"])
        assert "clipping" not in rules(entry["after"])
    names = [*BONES, "index_03_l", "thumb_03_l"]
    loop, away = (played(sample, entry["clip"], names) for entry in entries.values())
    for other in (loop[-1], away[0]):
        assert cm_apart(loop[0], other).max() < 0.02
        assert degrees_apart(loop[0], other).max() < 0.05
    holds = against(np.concatenate([loop, away]), HAND_L, GUN)
    assert cm_apart(holds, holds[0]).max() < 0.02
    assert cm_apart(holds[0], against(played(sample, "loop", BONES), HAND_L, GUN)[0]) > 0.2


def test_a_hand_pinned_back_into_a_tight_grip_keeps_its_fingers(sample):
    stage = Stage(sample)
    palm = stage.arm("l").palm
    depths = dict.fromkeys([0, 6, 14, 20], 1.2) | {10: -1.0}
    stage.record(
        "lifted", {f: lambda cm=cm: stage.shift("clavicle_l", palm * cm) for f, cm in depths.items()}
    )
    assert "clipping" in rules(sample.findings("lifted"))
    reply = sample.fix_clip("lifted", HOLDS)
    assert reply["all_passed_after"]
    names = ["gun", "hand_l", *(f"{digit}_03_l" for digit in ("thumb", "index", "middle", "ring", "pinky"))]
    mended = played(sample, reply["clip"], names)
    for bone in range(1, len(names)):
        assert cm_apart(against(mended, bone, 0), against(mended, bone, 0)[0]).max() < 0.02


def test_what_was_accepted_is_left_alone(sample):
    found = {finding["rule"]: finding for finding in sample.findings("faulty")}
    sample.accept_finding("faulty", found["wrist_bend"]["id"])
    entry = sample.mend("faulty")["clips"]["faulty"]
    assert entry["after"] == []
    assert rules(sample.accepted_findings(entry["clip"])) == ["wrist_bend"]


def plant(random, source, name):
    """A copy of a clip in which a few bones jump, or turn away and back."""
    action = bpy.data.actions[source].copy()
    action.name, action.use_fake_user = name, True
    frames = np.arange(int(action.frame_range[0]), int(action.frame_range[1]) + 1)
    for _ in range(3):
        limb = random.choice(["upperarm", "lowerarm", "hand", "index_02", "ring_01", "thumb_02"])
        path = f'pose.bones["{limb}_{random.choice(["l", "r"])}"].rotation_quaternion'
        own = sorted((c for c in curves(name) if c.data_path == path), key=lambda c: c.array_index)
        axis, middle, width = random.normal(size=3), random.choice(frames[2:-2]), random.choice([1, 4, 10])
        radians = random.uniform(0.1, 0.5 if "arm" in limb else 1.1)
        shares = np.cos(np.clip((frames - middle) / width, -1, 1) * np.pi / 2) ** 2
        turns = [
            Quaternion([curve.evaluate(frame) for curve in own]).normalized()
            @ Quaternion(axis, radians * share)
            for frame, share in zip(frames, shares, strict=True)
        ]
        for curve, values in zip(own, np.array(turns).T, strict=False):
            curve.keyframe_points.clear()
            for frame, value in zip(frames, values, strict=True):
                curve.keyframe_points.insert(frame, value, options={"FAST"}).interpolation = "LINEAR"
            curve.update()


@pytest.mark.slow
def test_no_check_is_worse_after_a_mend_of_random_faults(sample):
    askable = [{"type": "anatomy"}, {"type": "pop"}, HOLDS[1], FOREARMS]
    watched = [
        *askable,
        {"type": "sleeve_end"},
        {"type": "near_plane"},
        {"type": "clearance", "body": "skin"},
    ]
    failing = np.zeros(2)
    for seed in range(int(os.environ.get("POSELAB_SEEDS", "5"))):
        random, name = np.random.default_rng(seed), f"planted {seed}"
        plant(random, ["idle", "reload", "fire"][seed % 3], name)
        checks = [check for check in askable if random.random() < 0.7] or askable
        mended = sample.fix_clip(name, checks, shoulder_cm=random.choice([0, 15]))["clip"]
        before, after = (sample.scan_clip(clip, watched)["checks"] for clip in (name, mended))
        for old, new in zip(before, after, strict=True):
            # Pads may press in unseen, so the skin's depth is judged by the findings below.
            allowed = max(old["worst"] + 0.11, 1.0) if "body" in old["check"] else old["worst"] + 0.02
            assert new["passed"] or new["worst"] <= allowed, (seed, old, new)
            assert "body" in old["check"] or new["failing_frames"] <= old["failing_frames"], (seed, old, new)
            failing += np.array([old["failing_frames"], new["failing_frames"]]) * (old["check"] in checks)
        had = {(finding["check"], finding["subject"]) for finding in sample.findings(name)}
        assert [f["id"] for f in sample.findings(mended) if (f["check"], f["subject"]) not in had] == [], seed
    assert failing[1] < 0.25 * failing[0]


def test_the_command_writes_the_rig_and_a_sheet(lab, tmp_path):
    out, report = tmp_path / "mended.glb", tmp_path / "mended.json"
    assert cli.main(["mend", "sample", "--clip", "faulty", "--out", str(out), "--json", str(report)]) == 0
    assert json.loads(report.read_text())["spec"].startswith("poselab-")
    assert (tmp_path / "mended_mend.png").read_bytes()[:4] == b"\x89PNG"
    assert list(lab.load_rig(out)["clips"]) == ["faulty", "fire", "idle", "reload"]
    assert [finding for finding in lab.findings("faulty") if finding["check"] in ("pop", "hold")] == []
