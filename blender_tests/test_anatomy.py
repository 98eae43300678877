"""Joint angles against trigonometry, and each rule against a planted pose."""

import bpy
import numpy as np
import pytest

import poselab
from planting import Stage
from reference import ARMED, UNARMED, Drawn, Z, angle, asin, atan2, poses, square_to, unit

TWIST_BONES = ("lowerarm_twist_02", "lowerarm_twist_01")  # from the elbow


def gap(a, b):
    return abs((a - b + 180) % 360 - 180)


@pytest.mark.parametrize("name", ["sample", *ARMED, *UNARMED])
def test_angles_agree_with_trigonometry(lab, rig_file, name, record_property):
    lab.load_rig(rig_file(name))
    drawn, errors = Drawn(lab), []
    for _ in poses(lab, 8):
        reply = lab.anatomy()
        for side in "lr":
            arm, ours, expected = drawn.arm(side), reply[side], drawn.arm_angles(side)
            errors += [gap(ours[key], value) for key, value in expected.items()]
            assert ("forearm_rotation_deg" in ours) == ("forearm_rotation_deg" in expected)
            assert ours["elbow_under_shoulder_cm"] == pytest.approx((arm.shoulder - arm.elbow)[2], abs=0.06)
    record_property("worst", str(max(errors)))
    assert max(errors) <= 1


def test_digit_angles_agree_with_trigonometry(sample):
    drawn = Drawn(sample)

    def directions(digit, side):
        tip = np.multiply(sample.where(f"{digit}_tip_{side}", "arms")[f"{digit}_tip_{side}"], (-1, 1, 1))
        points = [*(drawn.head(f"{digit}_0{joint}_{side}") for joint in (1, 2, 3)), tip]
        return [unit(step) for step in np.diff(points, axis=0)]

    for _ in poses(sample, 4):
        for side in "lr":
            arm, ours = drawn.arm(side), sample.anatomy(side)[side]
            for finger in drawn.digits(side):
                chain = [arm.along, *directions(finger, side)]
                for joint in (1, 2, 3):
                    u, v = chain[joint - 1 : joint + 1]
                    curl, sideways = ours["fingers"][f"{finger}_0{joint}"]
                    assert gap(curl, atan2(arm.sign * np.cross(u, v) @ arm.across, u @ v)) <= 1
                    assert joint == 3 or gap(sideways, asin(v @ square_to(arm.across, u))) <= 1
            chain, thumb = directions("thumb", side), ours["thumb"]
            assert (
                gap(thumb["cmc_spread_deg"], angle(chain[0], drawn.head(f"index_01_{side}") - arm.wrist)) <= 1
            )
            assert gap(thumb["cmc_palmar_deg"], asin(chain[0] @ arm.palm)) <= 1
            for joint in (2, 3):
                u, v = chain[joint - 2 : joint]
                w = square_to(arm.palm - arm.across, u)
                expected = [atan2(v @ w, v @ u), asin(v @ np.cross(u, w))]
                assert thumb[f"thumb_0{joint}"] == pytest.approx(expected, abs=1)


def keep_twist_bones(lab, count):
    armature = bpy.data.objects["Sample"]
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for name in (f"{bone}_{side}" for bone in TWIST_BONES[count:] for side in "lr"):
        armature.data.edit_bones.remove(armature.data.edit_bones[name])
    bpy.ops.object.mode_set(mode="OBJECT")
    lab.attach()
    lab.pose_idle()


def straighten_wrist(stage, side):
    """The arm at rest, with the hand on the forearm's line."""
    stage.relax(side)
    arm = stage.arm(side)
    stage.aim(f"hand_{side}", arm.along, arm.forearm)


def elbow_height(stage, side, cm):
    arm = stage.arm(side)
    upper = arm.elbow - arm.shoulder
    stage.aim(f"upperarm_{side}", upper, square_to(upper, Z) * np.sqrt(upper @ upper - cm**2) - cm * Z)


def elbow(stage, side, degrees):
    arm = stage.arm(side)
    upper = arm.elbow - arm.shoulder
    stage.turn(f"lowerarm_{side}", np.cross(upper, arm.forearm), degrees - angle(upper, arm.forearm))


def flex(stage, side, degrees):
    arm = stage.arm(side)
    stage.turn(f"hand_{side}", np.cross(arm.along, arm.palm), degrees)


def deviate(stage, side, degrees):
    arm = stage.arm(side)
    stage.turn(f"hand_{side}", np.cross(arm.along, arm.across), degrees)


def supinate(stage, side, degrees):
    arm = stage.arm(side)
    present = stage.arm_angles(side)["forearm_rotation_deg"]
    stage.turn(f"lowerarm_{side}", arm.forearm, arm.sign * (degrees - present))


def wring(stage, side, degrees):
    stage.turn(f"hand_{side}", stage.arm(side).forearm, degrees)


def bone_direction(stage, bone):
    return unit(stage.matrix(bone)[:3, 1])


def hinge(digit, joint, sideways=False):
    """Sets one joint's curl, or its sideways bend, with the other at 0."""

    def plant(stage, side, degrees):
        arm, bone = stage.arm(side), f"{digit}_0{joint}_{side}"
        before = arm.along if joint == 1 else bone_direction(stage, f"{digit}_0{joint - 1}_{side}")
        if digit == "thumb":
            inward = square_to(arm.palm - arm.across, before)
        else:
            inward = arm.sign * unit(np.cross(arm.across, before))
        toward = np.cross(before, inward) if sideways else inward
        wanted = before * np.cos(np.radians(degrees)) + toward * np.sin(np.radians(degrees))
        stage.aim(bone, bone_direction(stage, bone), wanted)

    return plant


def thumb_base(spread):
    def plant(stage, side, degrees):
        arm, bone = stage.arm(side), f"thumb_01_{side}"
        start = unit(stage.head(f"index_01_{side}") - arm.wrist) if spread else arm.along
        toward = square_to(arm.across, start) if spread else arm.palm
        wanted = start * np.cos(np.radians(degrees)) + toward * np.sin(np.radians(degrees))
        stage.aim(bone, bone_direction(stage, bone), wanted)

    return plant


def limits(**keys):
    return {"limits": keys}


def fingers(joint, *triple):
    return {"finger_limits": {joint: triple}}


def thumbs(key, value):
    return {"thumb_limits": {key: value}}


# How to plant it, a value that passes, one that fails, words of the message, and an override that allows it.
RULES = [
    (elbow_height, 2, 1.5, "under the shoulder", limits(elbow_under_shoulder_cm=1)),
    (elbow, 150, 152, "elbow is bent", limits(elbow_bend_max_deg=155)),
    (elbow, 5, 3, "elbow is locked", limits(elbow_bend_min_deg=2)),
    (flex, 30, 32, "off the forearm's line", limits(wrist_max_deg=35)),
    (flex, 80, 82, "flexed", limits(wrist_flexion_deg=85)),
    (flex, -70, -72, "extended", limits(wrist_extension_deg=75)),
    (deviate, 20, 22, "toward the thumb", limits(wrist_radial_deg=25)),
    (deviate, -30, -32, "toward the little finger", limits(wrist_ulnar_deg=35)),
    (supinate, 80, 82, "palm up", limits(supination_deg=85)),
    (supinate, -80, -82, "palm down", limits(pronation_deg=85)),
    (wring, 50, 52, "at the wrist", limits(forearm_link_max_deg=55)),
    (hinge("index", 1), 98, 103, "knuckle bends 103° inward", fingers("01", -30, 105, 40)),
    (hinge("index", 1), -28, -33, "backward", fingers("01", -35, 100, 40)),
    (hinge("index", 1, True), 38, 43, "knuckle bends 43° sideways", fingers("01", -30, 100, 45)),
    (hinge("middle", 2), 108, 113, "inward", fingers("02", -5, 115, 15)),
    (hinge("middle", 2), -3, -8, "backward", fingers("02", -10, 110, 15)),
    (hinge("middle", 2, True), 13, 18, "middle joint bends 18° sideways", fingers("02", -5, 110, 20)),
    (hinge("ring", 3), 80, 100, "inward", fingers("03", -10, 110, 25)),
    (hinge("ring", 3), 0, -20, "backward", fingers("03", -30, 90, 25)),
    (hinge("ring", 3, True), 5, 40, "sideways", fingers("03", -10, 90, 90)),
    (thumb_base(True), 80, 82, "thumb is spread", thumbs("cmc_spread_max_deg", 85)),
    (thumb_base(False), -20, -22, "behind the palm", thumbs("cmc_palmar_min_deg", -25)),
    (hinge("thumb", 2), 60, 62, "knuckle bends 62° inward", thumbs("02", [-10, 65, 30])),
    (hinge("thumb", 2), -10, -12, "knuckle bends 12° backward", thumbs("02", [-15, 60, 30])),
    (hinge("thumb", 2, True), 30, 32, "knuckle bends 32° sideways", thumbs("02", [-10, 60, 35])),
    (hinge("thumb", 3), 80, 100, "inward", thumbs("03", [-15, 110, 25])),
    (hinge("thumb", 3), -5, -25, "backward", thumbs("03", [-35, 90, 25])),
    (hinge("thumb", 3, True), 15, 35, "sideways", thumbs("03", [-15, 90, 45])),
]


@pytest.mark.parametrize("third", range(3))
def test_each_rule_breaks_past_its_limit_unless_its_own_key_allows_it(sample, third):
    stage, chosen = Stage(sample), RULES[third::3]

    def broken(plant, side, value, words):
        straighten_wrist(stage, side)
        assert sample.anatomy(side)[side]["bad"] == []
        plant(stage, side, value)
        reply = sample.anatomy(side)
        assert reply["ok"] == (reply[side]["bad"] == [])
        return sum(words in text for text in reply[side]["bad"])

    overrides = {}
    for plant, good, bad, words, override in chosen:
        counts = [broken(plant, side, value, words) for side in "lr" for value in (good, bad)]
        assert counts == [0, 1, 0, 1], override
        for table, keys in override.items():
            overrides.setdefault(table, {}).update(keys)
    sample.attach(**overrides)
    for rule in RULES:
        plant, _, bad, words, override = rule
        assert broken(plant, "l", bad, words) == (rule not in chosen), override


def test_wrist_twist_is_measured_from_idle_without_twist_bones(sample):
    keep_twist_bones(sample, 0)
    stage = Stage(sample)
    assert sample.anatomy()["l"]["wrist_twist_deg"] == 0
    wring(stage, "l", -35)
    assert sample.anatomy()["l"]["wrist_twist_deg"] == 35
    assert any("twisted 35°" in text for text in sample.anatomy()["l"]["bad"])
    sample.attach(limits={"wrist_twist_max_deg": 35})
    assert not any("twisted" in text for text in sample.anatomy()["l"]["bad"])


@pytest.mark.parametrize(("count", "side"), [(0, "l"), (0, "r"), (1, "r"), (2, "l")])
def test_twist_and_bend_are_reported_apart(sample, count, side):
    keep_twist_bones(sample, count)
    stage = Stage(sample)
    if count:
        stage.relax(side)
    arm = stage.arm(side)
    stage.aim(f"hand_{side}", arm.along, arm.forearm)
    flex(stage, side, 40)
    # Straightening the idle wrist along one arc and bending it along another adds a little roll.
    start = sample.anatomy(side)[side].get("wrist_twist_deg", 0)
    assert start < 10
    for roll in range(0, 171, 10):
        ours = sample.anatomy(side)[side]
        assert ours["wrist_bend_deg"] == pytest.approx(40, abs=1)
        assert ours["wrist_flexion_deg"] == pytest.approx(40, abs=1)
        if count:
            share = roll / (count + 1)
            links = {"elbow": 0, **{f"{bone}_{side}": share for bone in TWIST_BONES[:count]}, "wrist": share}
            assert list(ours["forearm_links_deg"]) == list(links)
            assert ours["forearm_links_deg"] == pytest.approx(links, abs=1)
            assert ours["forearm_roll_deg"] == pytest.approx(roll, abs=1)
        else:
            assert min(gap(ours["wrist_twist_deg"], abs(roll + way * start)) for way in (1, -1)) <= 1
        wring(stage, side, 10)
        for place, bone in enumerate(TWIST_BONES[:count], start=1):
            stage.turn(f"{bone}_{side}", arm.forearm, 10 * place / (count + 1))


def test_the_four_wrist_ranges_share_one_fault(sample):
    stage = Stage(sample)
    straighten_wrist(stage, "r")
    flex(stage, "r", 85)
    deviate(stage, "r", 40)
    sample.attach(
        limits={
            "wrist_max_deg": 180,
            "forearm_link_max_deg": 180,
            "pronation_deg": 180,
            "supination_deg": 180,
        }
    )
    expected = stage.arm_angles("r")
    assert expected["wrist_flexion_deg"] > 80 or expected["wrist_radial_deg"] > 20
    assert len(sample.anatomy("r")["r"]["bad"]) == 1


def test_an_end_joint_bent_at_rest_reads_its_bend(sample):
    stage = Stage(sample)
    straighten_wrist(stage, "r")
    bend = angle(bone_direction(stage, "middle_02_r"), bone_direction(stage, "middle_03_r"))
    assert bend > 5
    assert sample.anatomy()["r"]["fingers"]["middle_03"][0] == pytest.approx(bend, abs=3)


def test_fingers_can_be_left_out(sample):
    hinge("index", 2)(Stage(sample), "l", -40)
    assert not sample.anatomy()["ok"]
    assert sample.anatomy(fingers=False)["ok"]
    assert sample.anatomy("r")["ok"]
    assert "l" not in sample.anatomy("r")


def test_overrides_merge_key_by_key_and_are_checked(sample):
    defaults = sample.anatomy()["limits"]
    sample.attach(limits={"forearm_elbow_share": 0.3})
    assert sample.anatomy()["limits"] == defaults | {"forearm_elbow_share": pytest.approx(0.3)}
    with pytest.raises(poselab.PoseLabError, match="wrist_max_deg"):
        sample.attach(limits={"wrist_max_deg": "wide"})
    with pytest.warns(poselab.PoseLabWarning, match="wrist_most_deg"):
        sample.attach(limits={"wrist_most_deg": 40})
