"""Findings judge a thumb in the plane that it curls in. The `anatomy` tool keeps its fixed one."""

import bpy
import numpy as np
import pytest

from planting import Stage
from reference import square_to, unit

HINGES = {"thumb_curl", "thumb_sideways"}


def pose_thumb(stage, side, lift_deg, bend_deg):
    """Lifts the thumb off the palm, and bends both hinges toward the fingers, square to the tool's plane."""
    stage.relax(side)
    bpy.context.view_layer.update()
    arm, lift = stage.arm(side), np.radians(lift_deg)
    first = unit(arm.along + arm.across) * np.cos(lift) + arm.palm * np.sin(lift)
    aside = np.cross(first, square_to(arm.palm - arm.across, first))
    aside *= np.sign(aside @ arm.along) if lift_deg else np.sign(-aside @ arm.palm)
    for joint in range(3):
        bone, bend = f"thumb_0{joint + 1}_{side}", np.radians(joint * bend_deg)
        stage.aim(bone, stage.matrix(bone)[:3, 1], first * np.cos(bend) + aside * np.sin(bend))


def broken_hinges(lab, side, clip=None):
    return {f["rule"] for f in lab.findings(clip) if f["subject"] == f"thumb_{side}"} & HINGES


@pytest.mark.parametrize("side", "lr")
def test_an_opposed_thumb_may_curl_toward_the_fingers(sample, side):
    pose_thumb(Stage(sample), side, lift_deg=45, bend_deg=45)
    measured = sample.anatomy()[side]
    assert abs(measured["thumb"]["thumb_02"][1]) == pytest.approx(45, abs=1)
    assert any("thumb's knuckle bends 45° sideways" in text for text in measured["bad"])
    assert broken_hinges(sample, side) == set()


@pytest.mark.parametrize("side", "lr")
@pytest.mark.parametrize(("lift_deg", "bend_deg"), [(45, -45), (0, 45)], ids=["away", "flat on the palm"])
def test_a_thumb_that_no_roll_explains_is_found_and_mended(sample, side, lift_deg, bend_deg):
    stage = Stage(sample)
    stage.record("bent", dict.fromkeys((0, 10), lambda: pose_thumb(stage, side, lift_deg, bend_deg)))
    assert broken_hinges(sample, side, "bent")
    picked = [f["id"] for f in sample.findings("bent") if f["rule"] in HINGES]
    mended = sample.mend("bent", findings=picked)["clips"]["bent"]["clip"]
    assert broken_hinges(sample, side, mended) == set()
