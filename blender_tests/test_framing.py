"""Sights on the eye's axis, and the limits of the view."""

import math

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from planting import Stage
from played import against, cm_apart, played
from poselab import PoseLabError
from reference import Y, Z

SIGHTS = ("rear_sight", "front_sight")


def pixels_off_centre(lab):
    """By Blender's own camera."""
    scene, camera = bpy.context.scene, bpy.data.objects[lab.eye_camera()["camera"]]
    scene.render.resolution_x, scene.render.resolution_y = 1920, 1080
    bpy.context.view_layer.update()
    places = (world_to_camera_view(scene, camera, Vector(lab.to_world(name)["position"])) for name in SIGHTS)
    return max(math.hypot((place.x - 0.5) * 1920, (place.y - 0.5) * 1080) for place in places)


def boxes_as_gun(stage, *boxes):
    """A bar and a grip with these boxes on them. Gives its sights, from the boxes' origin."""
    origin = stage.head("ik_hand_gun") + Z * 5
    parts = [((0, 10, 0), (3, 50, 3)), ((0, 0, -6), (3, 4, 10)), *boxes]
    stage.arm_with(*(stage.add_box(origin + centre, size, name="Gun") for centre, size in parts))
    return [np.multiply(place, (-1, 1, 1)) - origin for place in stage.lab.where(SIGHTS, "arms").values()]


POST, NOTCH = [((0, 30, 2.5), (0.3, 0.4, 2))], [((x, -5, 2.7), (0.8, 0.4, 2.4)) for x in (-0.7, 0.7)]
HOOD = [((0, 30, 4.6), (2, 1, 0.2))]
OPTIC = [((0, 0, z), (4, 8, 0.4)) for z in (3.8, 7.2)] + [((0, 0, 2.5), (2, 4, 2.4))]
GLASS = [((0, 2, 5.5), (3.4, 0.1, 3.2))]


@pytest.mark.parametrize(
    ("boxes", "height"),
    [(POST + NOTCH, 3.5), (POST + NOTCH + HOOD, 3.5), (POST + OPTIC, 5.5), (POST + OPTIC + GLASS, 5.5)],
    ids=["post", "hooded post", "open optic", "glazed optic"],
)
def test_the_line_of_sight_is_found(sample, boxes, height):
    rear, front = boxes_as_gun(Stage(sample), *boxes)
    assert [rear[0], front[0], rear[2], front[2]] == pytest.approx([0, 0, height, height], abs=0.02)
    assert front[1] - rear[1] >= 5


@pytest.mark.parametrize("name", ["sample", "glock"])
def test_aligned_sights_are_in_the_middle_of_the_picture_and_the_hands_keep_their_holds(lab, rig_file, name):
    lab.load_rig(rig_file(name))
    lab.pose_idle()
    marks = ["hand_l", "hand_r", "index_tip_l", "index_tip_r"]
    before = list(lab.where(marks).values())
    reply = lab.align_sights()
    assert pixels_off_centre(lab) < 1
    assert np.abs(np.subtract(list(lab.where(marks).values()), before)).max() < 0.03
    assert (reply["through_near_plane_cm"], reply["sleeve_ends_on_screen"]) == (0, [])


def test_stated_sights_win_and_the_check_measures_them(sample):
    sample.adjust(points={"rear_sight": [2, 0, 14], "front_sight": [2, 30, 13]})
    sample.pose_clip("fire", 0)
    (row,) = sample.scan_clip("fire", [{"type": "sights", "during": [0, 0]}])["checks"]
    assert (row["passed"], row["worst_pixels"]) == (False, pytest.approx(pixels_off_centre(sample), abs=1))
    assert sample.align_sights(distance_cm=20)["distance_cm"] == 20
    assert sample.where(["rear_sight"], "view")["rear_sight"] == pytest.approx([0, 20, 0], abs=0.011)


def test_an_aimed_copy_keeps_its_recoil(sample):
    bones = ["gun", "hand_l", "hand_r"]
    old, aimed = played(sample, "fire", bones), sample.align_sights("fire")["clip"]
    new = played(sample, aimed, bones)
    assert cm_apart(old[:, 0], old[0, 0]).max() > 0.5
    assert cm_apart(new[:, 0], new[0, 0]) == pytest.approx(cm_apart(old[:, 0], old[0, 0]), abs=0.06)
    assert max(cm_apart(against(old, hand, 0), against(new, hand, 0)).max() for hand in (1, 2)) < 0.06
    sample.pose_clip(aimed, 0)
    assert pixels_off_centre(sample) < 1


def test_a_prop_with_no_sights_is_refused(sample):
    sample.adjust(is_gun=False)
    with pytest.raises(PoseLabError, match="rear_sight"):
        sample.align_sights()


@pytest.fixture
def reaching(sample):
    """For a moment, the left shoulder comes forward."""
    stage = Stage(sample)
    stage.record("reach", {0: None, 5: None, 10: lambda: stage.shift("clavicle_l", Y * 22), 15: None})
    return sample


def spoilers(lab, clip, **lens):
    lab.adjust(**lens)
    rows = lab.scan_clip(clip, [{"type": "sleeve_end"}, {"type": "near_plane"}], between_frames=False)[
        "checks"
    ]
    return {row["check"]["type"]: row["worst_at_s"] for row in rows if not row["passed"]}


def test_a_view_is_clean_at_its_limit_and_spoilt_just_past_it(reaching):
    limits = reaching.view_limits(["fire", "reach"])
    cause = limits["fov_deg_set_by"]
    assert (cause["clip"], cause["frame"], cause["subject"]) == ("reach", 10, "upperarm_l")
    assert spoilers(reaching, "reach", fov_deg=limits["fov_deg"]) == {}
    assert spoilers(reaching, "reach", fov_deg=limits["fov_deg"] + 0.2) == {"sleeve_end": cause["at_s"]}


def test_a_mend_holds_up_to_a_stated_view_and_leaves_the_set_up(reaching):
    wanted, settings = reaching.view_limits("reach")["fov_deg"] + 8, reaching.settings()
    ids = [f["id"] for f in reaching.findings("reach")]
    entry = reaching.mend("reach", fov_deg=wanted)["clips"]["reach"]
    assert reaching.view_limits(entry["clip"])["fov_deg"] >= wanted
    assert (reaching.settings(), [f["id"] for f in reaching.findings("reach")]) == (settings, ids)
