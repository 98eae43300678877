"""Moving the weapon and the arms. What landed is read from Blender's own evaluation."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from poselab import PoseLabError

ARMED = ["sample", "glock", "kriss", "ak74", "ak47", "akm"]


def world(lab, role):
    found = lab.describe()
    armature, name = bpy.data.objects[found["armature"]], found["roles"].get(role, role)
    bpy.context.view_layer.update()
    if name in armature.pose.bones:
        return armature.matrix_world @ armature.pose.bones[name].matrix
    return bpy.data.objects[name].matrix_world.copy()


def joints_cm(lab, side):
    scale = lab.describe()["cm_per_unit"]
    return [world(lab, f"{role}_{side}").translation * scale for role in ("upperarm", "lowerarm", "hand")]


def weapon_cm(lab):
    """Every vertex that Blender draws of the weapon."""
    found, depsgraph = lab.describe(), bpy.context.evaluated_depsgraph_get()
    meshes = [bpy.data.objects[name].evaluated_get(depsgraph) for name in found["weapon_meshes"]]
    points = [
        thing.matrix_world @ vertex.co for thing in meshes for vertex in list(thing.data.vertices)[::20]
    ]
    return np.array(points) * found["cm_per_unit"]


def degrees_apart(a, b):
    return math.degrees(2 * math.acos(min(abs(a.to_quaternion().dot(b.to_quaternion())), 1)))


def all_matrices():
    bpy.context.view_layer.update()
    bones = [bone.matrix for thing in bpy.data.objects if thing.pose for bone in thing.pose.bones]
    return np.array(bones + [thing.matrix_world for thing in bpy.data.objects])


def reparent(lab, bone, parent):
    armature = bpy.data.objects[lab.describe()["armature"]]
    pose = {each.name: each.matrix.copy() for each in armature.pose.bones}
    bpy.data.batch_remove(bpy.data.actions)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones[bone].parent = armature.data.edit_bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.pose.bones[bone].matrix = pose[bone]
    lab.attach()


@pytest.mark.parametrize("name", ARMED)
def test_the_weapon_moves_as_one_with_both_hands_on_it(lab, rig_file, name):
    found = lab.load_rig(rig_file(name))
    before, arms = weapon_cm(lab), {side: joints_cm(lab, side) for side in "lr"}
    reply = lab.move_gun(forward=-4, up=2)
    shift = 2 * np.array(found["up"]) - 4 * np.array(found["forward"])
    assert np.abs(weapon_cm(lab) - before - shift).max() < 0.01
    assert reply["hands_off_their_hold_cm"] == {"l": 0, "r": 0}
    for side, (shoulder, elbow, wrist) in arms.items():
        now = joints_cm(lab, side)
        assert (now[0] - shoulder).length < 0.01
        assert (now[2] - wrist - Vector(shift)).length < 0.01
        assert (now[1] - now[0]).length == pytest.approx((elbow - shoulder).length, abs=0.01)


@pytest.mark.parametrize("name", ARMED)
def test_a_turned_weapon_keeps_its_holds_and_idle_comes_back(lab, rig_file, name):
    lab.load_rig(rig_file(name))
    idle, hold = all_matrices(), world(lab, "gun").inverted() @ world(lab, "hand_r")
    lab.move_gun(roll=20, swing=6, pitch=5, forward=-4)
    assert degrees_apart(world(lab, "gun").inverted() @ world(lab, "hand_r"), hold) < 0.1
    lab.pose_idle()
    assert np.allclose(all_matrices(), idle, atol=1e-4)


@pytest.mark.parametrize(
    ("move", "point", "axis", "expected"),
    [
        (
            {"pitch": 10},
            "muzzle",
            2,
            86.5 * math.sin(math.radians(10)) + 3.2 * (math.cos(math.radians(10)) - 1),
        ),
        ({"swing": 10}, "muzzle", 0, 86.5 * math.sin(math.radians(10))),
        ({"roll": 90}, "port", 2, 1.9 - 0.2),
        ({"right": 3}, "muzzle", 0, -3),
    ],
)
def test_each_move_goes_the_stated_way(sample, move, point, axis, expected):
    before = sample.where([point], "arms")[point][axis]
    sample.move_gun(**move, keep_hands=[])
    assert sample.where([point], "arms")[point][axis] - before == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("bone", "parent"), [("ik_hand_gun", "hand_r"), ("clavicle_l", "ik_hand_gun")])
def test_the_weapon_may_hang_from_a_hand_or_carry_an_arm(sample, bone, parent):
    reparent(sample, bone, parent)
    weapon, (shoulder, _, wrist) = weapon_cm(sample), joints_cm(sample, "l")
    sample.move_gun(up=10, forward=-2)
    assert np.abs(weapon_cm(sample) - weapon - (0, 2, 10)).max() < 0.01
    assert (joints_cm(sample, "l")[0] - shoulder).length < 0.01
    assert (joints_cm(sample, "l")[2] - wrist - Vector((0, 2, 10))).length < 0.01
    sample.reach("r", [-15, 15, 135], "arms")
    assert np.abs(weapon_cm(sample) - weapon - (0, 2, 10)).max() < 0.01


def test_a_hand_that_cannot_follow_says_how_far_it_stays(sample):
    shoulder, elbow, wrist = joints_cm(sample, "l")
    short = (
        (wrist + Vector((0, -20, 0)) - shoulder).length - (elbow - shoulder).length - (wrist - elbow).length
    )
    assert sample.move_gun(forward=20)["hands_off_their_hold_cm"]["l"] == pytest.approx(short, abs=0.02)


def test_the_elbow_is_steady_through_full_reach(sample):
    def hinge():
        shoulder, elbow, wrist = joints_cm(sample, "l")
        return (elbow - shoulder).cross(wrist - elbow), wrist - shoulder

    before, line_before = hinge()
    sample.move_gun(forward=20)
    hand = sample.where(["hand_l"], "arms")["hand_l"]
    sample.move_gun(forward=-3, keep_hands="l")
    after, line_after = hinge()
    assert sample.where(["hand_l"], "arms")["hand_l"][1] == pytest.approx(hand[1] - 3, abs=0.02)
    # The hinge turns no further than the line from shoulder to wrist does.
    assert before.angle(after) <= line_before.angle(line_after) + math.radians(1)


def test_reach_bends_toward_the_pole_and_keeps_the_hands_turn(sample):
    hand = world(sample, "hand_l")
    assert sample.reach("Left", [5, 40, 140], "arms", pole=[80, 20, 140]) == {"wrist_off_target_cm": 0}
    shoulder, elbow, wrist = joints_cm(sample, "l")
    assert (wrist - Vector((5, -40, 140))).length < 0.01
    assert (
        abs((elbow - shoulder).dot((wrist - shoulder).cross(Vector((80, -20, 140)) - shoulder).normalized()))
        < 0.01
    )
    assert elbow.x > 20
    assert degrees_apart(world(sample, "hand_l"), hand) < 0.1


def test_roll_is_shared_along_the_twist_bones(sample):
    before = sample.anatomy("r")["r"]["forearm_links_deg"]
    sample.move_gun(roll=-40)
    gains = [value - before[link] for link, value in sample.anatomy("r")["r"]["forearm_links_deg"].items()]
    assert abs(sum(gains)) > 15
    assert all(abs(gain) <= 0.5 * abs(sum(gains)) for gain in gains)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "YZX", "AXIS_ANGLE"])
def test_any_rotation_mode_is_written_and_kept(sample, mode):
    sample.move_gun(roll=15, up=3)
    expected = all_matrices()
    sample.pose_idle()
    bones = bpy.data.objects[sample.describe()["armature"]].pose.bones
    bpy.data.batch_remove(bpy.data.actions)
    for bone in bones:
        bone.rotation_mode = mode
    sample.move_gun(roll=15, up=3)
    assert np.allclose(all_matrices(), expected, atol=2e-4)
    assert {bone.rotation_mode for bone in bones} == {mode}


@pytest.mark.parametrize("frame", ["gun", "arms", "view"])
def test_turn_bone_follows_the_right_hand_rule_in_every_frame(sample, frame):
    before = world(sample, "index_01_r")
    sample.turn_bone("index_01_r", [0, 0, 2], 30, frame)
    assert (
        degrees_apart(world(sample, "index_01_r"), Matrix.Rotation(math.radians(30), 4, "Z") @ before) < 0.1
    )


def test_a_part_slides_from_its_idle_place(sample):
    before = world(sample, "carrier").translation
    sample.move_part("carrier", 5)
    assert sample.move_part("carrier", 3) == {"part": "carrier", "back_cm": 3}
    assert (world(sample, "carrier").translation - before - Vector((0, 0.03, 0))).length < 1e-4


def test_a_snapshot_brings_a_pose_back(sample):
    sample.move_gun(swing=8, forward=-3)
    posed = all_matrices()
    sample.snapshot("save", "swung")
    sample.pose_clip("reload", 1.2)
    assert sample.snapshot("load", "swung") == {"loaded": "swung"}
    assert np.allclose(all_matrices(), posed, atol=1e-5)


def test_posing_does_not_change_a_clip_nor_checking_the_pose(sample):
    sample.move_gun(roll=30, up=4)
    posed = all_matrices()
    assert sample.findings("fire") == []
    assert np.allclose(all_matrices(), posed, atol=1e-5)


def reach_nearby(lab, side):
    """Reaches for a point inside the arm's range, and gives the wrist's miss by Blender, in cm."""
    shoulder, _, wrist = joints_cm(lab, side)
    found = lab.describe()
    forward, up = Vector(found["forward"]), Vector(found["up"])
    target = shoulder.lerp(wrist, 0.6) + 12 * forward + 4 * up
    hand = world(lab, f"hand_{side}")
    lab.reach(side, [target.dot(up.cross(forward)), target.dot(forward), target.dot(up)], "arms")
    assert degrees_apart(world(lab, f"hand_{side}"), hand) < 0.5
    return (joints_cm(lab, side)[2] - target).length


def test_an_ik_arm_is_posed_through_its_controls(lab, rig_file):
    lab.load_rig(rig_file("wrad.blend"))
    forearm = bpy.data.objects["arms"].pose.bones["forearm.l"]
    basis = forearm.matrix_basis.copy()
    assert reach_nearby(lab, "l") < 0.1
    assert forearm.matrix_basis == basis


@pytest.mark.parametrize("switches", [{"IK_FK": 0.0}, {"IK_FK": 0.0, "pole_vector": True}, {"IK_FK": 1.0}])
def test_a_rigify_human_is_posed_through_its_controls(lab, rigify_file, switches):
    bpy.ops.wm.open_mainfile(filepath=str(rigify_file))
    rig = bpy.data.objects["rig"]
    for name, value in switches.items():
        rig.pose.bones["upper_arm_parent.R"][name] = value
    rig.update_tag()
    lab.attach(armature="rig")
    assert reach_nearby(lab, "r") < 0.1
    finger = world(lab, "index_02_r")
    lab.turn_bone("index_02_r", [0, 0, 1], 20, "arms")
    assert degrees_apart(world(lab, "index_02_r"), finger) == pytest.approx(20, abs=0.5)
    moved = [bone.name for bone in rig.pose.bones if bone.matrix_basis != Matrix.Identity(4)]
    assert moved
    assert not [name for name in moved if name.startswith(("MCH-", "ORG-", "DEF-"))]


def test_a_write_that_cannot_land_is_rolled_back_with_the_reason(sample):
    hand = bpy.data.objects[sample.describe()["armature"]].pose.bones["hand_l"]
    limit = hand.constraints.new("LIMIT_ROTATION")
    limit.name, limit.owner_space = "Stiff wrist", "LOCAL"
    limit.use_limit_x = limit.use_limit_y = limit.use_limit_z = True
    before = all_matrices()
    with pytest.raises(PoseLabError, match=r"did not land.*'hand_l' is .* held by 'Stiff wrist'"):
        sample.move_gun(roll=30)
    assert np.allclose(all_matrices(), before, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lab: lab.turn_bone("ik_hand_gun", [0, 0, 1], 5), "move_gun"),
        (lambda lab: lab.turn_bone("hand_l", [0, 0, 0], 5), "no length"),
        (lambda lab: lab.move_part("bayonet", 1), "Unknown part 'bayonet'"),
        (lambda lab: lab.move_gun(up=math.nan), "NaN"),
        (lambda lab: lab.snapshot("load", "never"), "Unknown snapshot 'never'"),
        (lambda lab: lab.solve({"yaw": [0, 1]}, [{"type": "barrel"}]), "Unknown move"),
        (lambda lab: lab.solve({"up": [0, 1]}, [{"type": "pop"}]), "needs a clip"),
        (lambda lab: lab.solve({"up": [0, 1]}, [{"type": "barrel"}], samples=10**6 + 1), "1 million"),
    ],
)
def test_bad_calls_are_refused(sample, call, message):
    with pytest.raises(PoseLabError, match=message):
        call(sample)


SHOW_PORT = [
    {"type": "faces_eye", "min": 0.4},
    {"type": "visible"},
    {"type": "clearance", "body": "skin", "max_cm": 0.2},
]
TURNS = {"roll": [0, 100], "swing": [-10, 40], "pitch": [-10, 25], "right": [-15, 5], "forward": [-5, 10]}


def test_solve_shows_the_port_with_both_hands_kept(sample):
    holds = sample.where(["hand_l", "hand_r"])
    assert sample.faces_eye()["facing"] < 0
    reply = sample.solve(TURNS, SHOW_PORT)
    assert reply["all_met"]
    assert reply["never_met"] == []
    assert sample.faces_eye()["facing"] >= 0.399
    assert sample.visible()["visible"] >= 0.5
    assert sample.clearance(body="skin")["worst_cm"] <= 0.21
    assert np.allclose(list(sample.where(["hand_l", "hand_r"]).values()), list(holds.values()), atol=0.07)
    sample.pose_idle()
    assert sample.solve(TURNS, SHOW_PORT) == reply


def test_solve_gives_the_best_value_of_a_goal_out_of_reach(sample):
    goal = {"type": "distance", "a": "muzzle", "b": "upperarm_r", "max_cm": 1}
    muzzle, shoulder = (Vector(point) for point in sample.where(["muzzle", "upperarm_r"], "view").values())
    reply = sample.solve({"forward": [-5, 0]}, [goal, {"type": "barrel"}], samples=10)
    assert (reply["all_met"], reply["never_met"]) == (False, [goal])
    assert [row["met_in_samples"] for row in reply["goals"]] == ["0 of 10", "10 of 10"]
    assert reply["goals"][0]["best_value"] == pytest.approx(
        (muzzle - shoulder - Vector((0, 5, 0))).length, abs=0.03
    )


def test_a_kept_hand_that_cannot_reach_fails_the_sample(sample):
    reply = sample.solve({"forward": [20, 30]}, [{"type": "barrel"}], samples=10)
    assert (reply["all_met"], reply["all_met_in_samples"]) == (False, "0 of 10")


def test_solve_maximizes_once_all_is_met(sample):
    reply = sample.solve({"pitch": [-5, 3]}, [{"type": "barrel", "max_deg": 10}], keep_hands=[], maximize=0)
    assert reply["best"] == {"pitch": -5}
