"""Capsule depths against finely sampled references."""

from functools import partial

import numpy as np
import pytest

import poselab
from planting import Stage, axes_along
from reference import (
    ARMED,
    Drawn,
    Z,
    box_distance,
    line,
    poses,
    shells,
    signed_distance,
)

TOLERANCE_CM = 0.05
STEP_CM = 0.02


def capsules(lab, drawn):
    """Each segment's ends and radius. Only the fingertips, which are no joints, come from the Lab."""
    found = {}
    for side in "lr":
        arm = drawn.arm(side)
        found[f"forearm_{side}"] = (arm.elbow, arm.wrist, 3.0)
        found[f"palm_{side}"] = (arm.wrist, arm.knuckle, 1.8)
        for digit in ("thumb", *drawn.digits(side)):
            roles, tip = [f"{digit}_0{joint}_{side}" for joint in (1, 2, 3)], f"{digit}_tip_{side}"
            points = [drawn.head(role) for role in roles if role in drawn.found["roles"]]
            points.append(np.multiply(lab.where(tip, "arms")[tip], (-1, 1, 1)))
            for joint in range(1, len(points)):
                found[f"{digit}{joint}_{side}"] = (points[joint - 1], points[joint], 0.75)
    return found


def errors(lab, drawn, distance, step=STEP_CM):
    """For each segment, the Lab's depth less the reference's; and the deepest of the reference."""
    reply, axes = lab.clearance(top=100), capsules(lab, drawn)
    ours = {contact["segment"]: contact["depth_cm"] for contact in reply["contacts"]}
    assert list(ours.values()) == sorted(ours.values(), reverse=True)
    assert reply["worst_cm"] == max(ours.values(), default=0)
    assert set(ours) <= set(axes)
    samples = [line(start, end, step) for start, end, _ in axes.values()]
    distances = np.split(distance(np.concatenate(samples)), np.cumsum([len(each) for each in samples]))
    expected = {name: max(0, axes[name][2] - each.min()) for name, each in zip(axes, distances, strict=False)}
    return {name: ours.get(name, 0) - depth for name, depth in expected.items()}, max(expected.values())


def to_weapon(drawn):
    """Shell by shell, as faces buried in an overlapping shell are no way out of the weapon."""
    pieces = [shell for mesh in drawn.weapon() for shell in shells(mesh)]
    return lambda points: signed_distance(points, pieces, reach=3.0)


def worst(errors):
    return max(map(abs, errors.values()))


def test_the_rifle_pushed_into_the_arms(sample, record_property):
    stage, random, found = Stage(sample), np.random.default_rng(1), []
    for _ in range(4):
        stage.reset()
        stage.shift("ik_hand_gun", random.uniform(-3, 3, 3))
        stage.turn("ik_hand_gun", random.normal(size=3), 12)
        off, depth = errors(sample, stage, to_weapon(stage))
        assert depth > 1
        found.append(worst(off))
    record_property("worst", str(max(found)))
    assert max(found) <= TOLERANCE_CM


def test_boxes(sample, record_property):
    stage, found, axes = Stage(sample), [], axes_along((1, 2, 0.5))
    arm = stage.arm("r")
    for size in ((12, 12, 12), (0.05, 9, 9), (0.2, 0.2, 25)):
        stage.reset()
        stage.arm_with(stage.add_box(arm.centre, size, axes))
        for place in (arm.centre, (arm.elbow + arm.wrist) / 2 + Z, stage.head("index_02_l")):
            stage.reset()
            stage.shift("ik_hand_gun", place - arm.centre)
            off, depth = errors(
                sample, stage, partial(box_distance, centre=place, size=size, axes=axes), 0.002
            )
            assert depth > 0.5
            found.append(worst(off))
    record_property("worst", str(max(found)))
    assert max(found) <= TOLERANCE_CM


@pytest.mark.parametrize("name", ARMED)
def test_published_weapons(lab, rig_file, name, record_property):
    lab.load_rig(rig_file(name))
    drawn = Drawn(lab)
    found = [errors(lab, drawn, to_weapon(drawn), 0.04) for _ in poses(lab, 2)]
    record_property("worst", str(max(worst(off) for off, _ in found)))
    assert all(depth > 0 for _, depth in found)
    assert max(worst(off) for off, _ in found) <= TOLERANCE_CM


def test_the_contact_is_on_the_surface_in_every_frame(sample):
    stage = Stage(sample)
    stage.relax("l")
    arm = stage.arm("l")
    axes = axes_along(arm.palm)
    stage.arm_with(stage.add_box(arm.centre + arm.palm * 1.5, (1, 1, 1), axes))
    contacts = {frame: sample.clearance(frame=frame)["contacts"][0] for frame in ("gun", "arms", "view")}
    assert (contacts["arms"]["segment"], contacts["arms"]["depth_cm"]) == ("palm_l", 0.8)
    point = np.multiply(contacts["arms"]["rifle_point"], (-1, 1, 1))
    assert (point - arm.centre) @ arm.palm == pytest.approx(1, abs=0.1)
    assert contacts["gun"]["rifle_point"] == pytest.approx(stage.seen_from_gun(point), abs=0.11)
    assert contacts["view"]["rifle_point"] == pytest.approx(point - 160 * Z, abs=0.11)


def test_parts_ignore_and_top(sample):
    stage = Stage(sample)
    stage.arm_with(stage.add_box(stage.head("hand_r"), (200, 200, 200)))

    def segments(**args):
        return {contact["segment"] for contact in sample.clearance(**{"top": 100} | args)["contacts"]}

    everything = set(capsules(sample, stage))
    assert segments() == everything
    assert (
        segments(parts="left") == segments(parts="l") == {name for name in everything if name.endswith("_l")}
    )
    assert everything - segments(ignore=["palm", "*3_r"]) == {
        name for name in everything if name.startswith("palm") or name.endswith("3_r")
    }
    assert len(sample.clearance()["contacts"]) == 5
    for args in (
        {"parts": "middle"},
        {"ignore": ["toe"]},
        {"body": "bones"},
        {"frame": "world"},
        {"top": -1},
    ):
        with pytest.raises(poselab.PoseLabError):
            sample.clearance(**args)


@pytest.mark.parametrize("side", "lr")
def test_grip_against_a_slab(sample, side):
    stage = Stage(sample)
    stage.relax(side)
    arm = stage.arm(side)
    size, axes, centre = (2, 3, 3), axes_along(arm.palm), arm.centre + arm.palm * 3.3
    stage.arm_with(stage.add_box(centre, size, axes))
    hand = [
        axis for name, axis in capsules(sample, stage).items() if name[-1] == side and "forearm" not in name
    ]
    gap = min(box_distance(line(a, b, 0.01), centre, size, axes).min() - radius for a, b, radius in hand)
    grip = sample.grip(side)[side]
    assert grip["gap_cm"] == pytest.approx(gap, abs=TOLERANCE_CM)
    assert (grip["palm_gap_cm"], grip["palm_faces_rifle"]) == pytest.approx((0.5, 1), abs=0.01)
    assert (grip["holding"], grip["grasping"], grip["back_contact_cm"]) == (True, False, 0)
    assert not sample.grip(side, palm_within_cm=0.4, hold=True)["ok"]

    stage.shift("ik_hand_gun", -arm.palm * 5.7)
    grip = sample.grip(side)[side]
    assert (grip["back_contact_cm"], grip["palm_faces_rifle"]) == pytest.approx((0.4, -1), abs=0.02)
    assert (grip["holding"], grip["back_contact"]["segment"], len(grip["bad"])) == (False, f"palm_{side}", 2)
    assert len(sample.grip(side, back_max_cm=0.5)[side]["bad"]) == 1
