"""Another hold in a clip, and another rig's clip."""

import bpy
import numpy as np
import pytest

from played import against, cm_apart, degrees_apart, keys_of, played, shown
from poselab import PoseLabError
from poselab.cli import main

HANDS = ["hand_l", "hand_r", "gun"]


def fastest(frames):
    return cm_apart(frames[1:], frames[:-1]).max(axis=0)


def test_a_new_hold_is_taken_except_while_the_hand_is_away(sample):
    before = played(sample, "reload", [*HANDS, "index_02_l"])
    sample.pose_idle()
    sample.reach("l", np.add(sample.where("hand_l")["hand_l"], [0, -5, 0]))
    sample.turn_bone("index_02_l", [0, 1, 0], 8)
    hold = shown(sample, [*HANDS, "index_02_l"])
    made = sample.retarget_clip("reload", "l", hold="current")
    after, seconds = played(sample, made["clip"], [*HANDS, "index_02_l"]), np.arange(len(before)) / 30
    start, end = made["kept_s"]["l"][0][0], made["kept_s"]["l"][-1][1]
    away = cm_apart(against(before, 0, 2), against(before[0], 0, 2)) > 0.5
    assert [start, end] == pytest.approx(seconds[away][[0, -1]], abs=0.1)
    held = (seconds < start - 0.01) | (seconds > end + 0.01)
    for bone in (0, 3):
        assert cm_apart(against(after, bone, 2), against(hold, bone, 2))[held].max() < 0.02
        assert degrees_apart(against(after, bone, 2), against(hold, bone, 2))[held].max() < 0.05
    assert cm_apart(before, after)[(seconds > start + 0.3) & (seconds < start + 0.6)].max() < 0.01
    assert cm_apart(before, after)[:, 1:3].max() < 0.01
    assert fastest(after)[0] < fastest(before)[0] + 1


def test_a_mark_a_weapon_move_and_a_stated_span(sample):
    before, mark = played(sample, "idle", HANDS), np.add(sample.where("hand_l")["hand_l"], [0, -4, 0])
    made = sample.retarget_clip(
        "idle", "Left", mark, "marked", keep_from_s=0.6, keep_to_s=0.9, gun_move={"up": 3}
    )
    after = played(sample, "marked", HANDS)
    assert (made["frames"], made["out_of_reach"]) == (len(before), [])
    assert cm_apart(before, after)[18:28].max() < 0.01
    assert cm_apart(before, after)[0, 1:] == pytest.approx([3, 3], abs=0.01)
    sample.pose_clip("marked", 0.2)
    assert sample.where("hand_l")["hand_l"] == pytest.approx(mark, abs=0.02)
    far = sample.retarget_clip("fire", "l", [0, 200, 0], mend=False)["out_of_reach"]
    assert far[0]["worst_short_cm"] > 100
    for wrong, message in [
        ({"keep_from_s": 2, "keep_to_s": 1}, "is empty"),
        ({"gun_move": {"spin": 1}}, "'spin'"),
        ({"hold": "best"}, "Unknown hold"),
        ({"mark": [0, 0, 0]}, "for one hand"),
        ({"out": ""}, "needs a name"),
        ({"source": "sample", "part_map": {"wing": "wing"}}, "'wing'"),
    ]:
        with pytest.raises(PoseLabError, match=message):
            sample.retarget_clip("idle", **wrong)


def test_a_wrist_that_a_shift_would_break_is_eased(sample):
    rule = [{"type": "anatomy", "side": "l"}]
    deltas = [[0, [0, 0, 0]], [0.5, [22, -14, -4]], [1.0, [22, -14, -4]], [1.5, [0, 0, 0]]]
    raw, eased = (sample.shift_hand("idle", "l", deltas, mend=mend)["clip"] for mend in (False, True))
    failing = [sample.scan_clip(clip, rule)["checks"][0]["failing_frames"] for clip in (raw, eased)]
    assert failing[1] < failing[0]
    assert cm_apart(played(sample, raw, HANDS), played(sample, eased, HANDS)).max() < 0.05


def test_the_glocks_reload_plays_on_the_kriss_with_its_own_grips(lab, rig_file):
    watched = [*HANDS, "mag_j_03"]
    lab.load_rig(rig_file("kriss"))
    idle, objects = shown(lab, watched), bpy.data.objects.keys()
    made = lab.retarget_clip("Reload", source=rig_file("glock"))
    assert (made["seconds"], made["out_of_reach"], made["parts"]["mag_j_04"]) == (3.233, [], "mag_j_03")
    assert bpy.data.objects.keys() == objects
    frames = played(lab, made["clip"], watched)
    assert cm_apart(against(frames, 1, 2), against(idle, 1, 2)).max() < 0.1
    assert degrees_apart(against(frames, 1, 2), against(idle, 1, 2)).max() < 1
    for moving in (0, 3):
        off = cm_apart(against(frames, moving, 2), against(idle, moving, 2))
        assert off[[0, -1]].max() < 0.1 < 15 < off.max()
    assert degrees_apart(frames[:, 2], idle[2]).max() > 30
    lab.pose_clip(made["clip"], 1.5)
    assert lab.grip("r", body="skin")["r"]["holding"]


def test_the_command_puts_a_clip_on_ik_controls(lab, rig_file, tmp_path):
    def turns():
        hands = played(lab, "Reload", ["hand_r"], 1)[:, 0]
        return degrees_apart(hands, hands[0]).max()

    out = tmp_path / "reload.blend"
    arguments = [rig_file("wrad.blend"), "--from", rig_file("glock"), "--clip", "Reload", "--out", out]
    assert main(["retarget", *map(str, arguments)]) == 0
    assert lab.load_rig(out)["clips"]["Reload"]["seconds"] == 3.233
    keyed = {path.split('"')[1] for path, _ in keys_of(bpy.data.actions[0].name)}
    assert {"wrist_ik.l", "wrist_ik.r", "arm_target.l"} <= keyed
    assert not [bone for bone in keyed if bone.startswith("forearm")]
    own = turns()
    before = played(lab, "Reload", ["hand_l", "hand_r"], 10)
    lab.pose_idle()
    bpy.data.objects["arms"].animation_data_clear()
    layer = lab.shift_hand("Reload", "l", [[0, [0, 0, -2]]], mend=False, additive=True)["clip"]
    assert np.allclose(cm_apart(played(lab, layer, ["hand_l", "hand_r"], 10), before), [2, 0], atol=0.1)
    lab.load_rig(rig_file("glock"))
    assert own == pytest.approx(turns(), abs=2)
