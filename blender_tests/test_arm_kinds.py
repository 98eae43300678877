"""Arms with whatever bones they have."""

import copy

import bpy
import pytest

from altering import Altered
from blueprint import hang
from finding import DIGITS, UNREAL, arm_roles, assert_same, attached, doubted, performed
from kinds import RIFLE, UPRIGHT, assert_every_tool_runs, facing, rules, sample_plan, strip_digits
from poselab import PoseLabError


def roles_left(plan, but=()):
    return {role: bone for role, bone in UNREAL.items() if bone in plan.bones and not role.startswith(but)}


@pytest.mark.parametrize("sides", ["lr", "l"])
@pytest.mark.slow(but_first=True)
def test_hands_with_no_finger_bones(sides, tmp_path):
    plan = sample_plan("idle", "faulty")
    strip_digits(plan, sides)
    plan.build()
    lab, found = attached()
    assert_same(arm_roles(found), roles_left(plan))
    assert (set(found["weapon_meshes"]), facing(found)) == (RIFLE, UPRIGHT)
    assert any("finger" in rule for rule in found["skipped"])
    entry = assert_every_tool_runs(lab, "faulty", tmp_path)
    assert {"slip", "pop"} <= rules(entry["before"])
    assert "pop" not in rules(entry["after"])


@pytest.mark.parametrize(
    ("gone", "skipped"),
    [
        ((), "hand_in_hand"),
        (("clavicle_r", "upperarm_r"), "elbow_bend"),
        (
            ("clavicle_r", "upperarm_r", "lowerarm_r", "lowerarm_twist_01_r", "lowerarm_twist_02_r"),
            "wrist_range",
        ),
    ],
    ids=["one arm", "a forearm and hand", "a hand alone"],
)
@pytest.mark.slow(but_first=True)
def test_part_of_a_pair(gone, skipped, tmp_path):
    plan = sample_plan("idle", "faulty")
    plan.cut_off([*plan.under("clavicle_l"), *gone])
    plan.build()
    lab, found = attached()
    assert_same(arm_roles(found), roles_left(plan))
    assert (found["sides"], set(found["weapon_meshes"]), facing(found)) == (["r"], RIFLE, UPRIGHT)
    assert skipped in found["skipped"]
    entry = assert_every_tool_runs(lab, "faulty", tmp_path)
    assert {finding["side"] for finding in entry["before"]} <= {"r", None}
    assert "pop" in rules(entry["before"]) - rules(entry["after"])
    assert set(lab.anatomy()) >= {"r"}
    with pytest.raises(PoseLabError, match="no left arm"):
        lab.reach("l", [0, 0, 0])


def test_a_published_hand_with_no_arm(lab, rig_file):
    found = lab.load_rig(rig_file("xr"))
    assert (found["sides"], len(arm_roles(found))) == (["r"], 16)
    assert {"forward", "eye"} <= set(doubted(found))
    lab.turn_bone("index_02_r", [1, 0, 0], 70, frame="arms")
    assert any(finding["subject"].startswith("index") for finding in lab.findings())


def test_digits_that_hang_from_the_forearm(tmp_path):
    plan = sample_plan()
    for bone in (
        f"{name}_{side}" for name in ("hand", "lowerarm_twist_01", "lowerarm_twist_02") for side in "lr"
    ):
        plan.remove(bone)
    plan.build()
    lab, found = attached()
    assert_same(arm_roles(found), roles_left(plan))
    assert "wrist_range" in found["skipped"]
    assert_every_tool_runs(lab, "reload", tmp_path)


def test_one_armature_for_each_arm(tmp_path):
    right = sample_plan("idle", "faulty")
    left = copy.deepcopy(right)
    left.cut_off([bone for bone in left.bones if not bone.endswith("_l")])
    left.rename({"Arms": "Left arm"})
    right.cut_off(right.under("clavicle_l"))
    right.build("Right")
    left.build("Left", alone=False)
    lab, found = attached()
    assert_same(arm_roles(found), UNREAL)
    assert (set(found["arms_meshes"]), set(doubted(found))) == ({"Arms", "Left arm"}, {"eye"})
    entry = assert_every_tool_runs(lab, "faulty", tmp_path)
    assert {finding["side"] for finding in entry["before"]} >= {"l", "r"}
    assert len(entry["after"]) < len(entry["before"])


def test_deforming_bones_alone_with_no_parents(tmp_path):
    plan = sample_plan("idle", "faulty")
    limbs = {"upperarm": "upper_arm", "lowerarm": "forearm", "hand": "hand", "clavicle": "shoulder"}
    names = {f"{role}_{s}": f"DEF-{name}.{s.upper()}" for role, name in limbs.items() for s in "lr"}
    names |= {f"{d}_0{j}_{s}": f"DEF-f_{d}.0{j}.{s.upper()}" for d in DIGITS for j in (1, 2, 3) for s in "lr"}
    for role in UNREAL:
        if role.startswith(("lowerarm", "hand")) or "_01_" in role:
            plan.bones[role].parent = None
    plan.rename(names)
    plan.build()
    lab, found = attached()
    assert_same(arm_roles(found), names)
    entry = assert_every_tool_runs(lab, "faulty", tmp_path)
    assert len(entry["after"]) < len(entry["before"])


@pytest.mark.parametrize("has_digits", [True, False])
def test_upper_arms_under_one_root_are_found_or_named(has_digits):
    plan = sample_plan()
    for bone in ("clavicle_l", "clavicle_r"):
        plan.remove(bone)
    strip_digits(plan, "" if has_digits else "lr")
    expected, names = roles_left(plan), plan.anonymise()
    plan.build()
    expected = {role: names[bone] for role, bone in expected.items()}
    assert_same(arm_roles(attached()[1]), expected)
    found = attached(bones={role: bone for role, bone in expected.items() if "_0" not in role})[1]
    assert_same(arm_roles(found), expected)
    assert "bones" not in doubted(found)


@pytest.mark.parametrize("named", [True, False])
def test_a_bare_helper_at_each_joint(named):
    plan = sample_plan()
    for role in UNREAL:
        plan.insert_above(role, f"{role}_scale", plan.bones[role].head)
    names = {} if named else plan.anonymise()
    plan.build()
    assert_same(arm_roles(attached()[1]), {role: names.get(role, role) for role in UNREAL})


def test_fingertips_with_no_role_are_skin():
    plan = sample_plan()
    for last in (f"{digit}_03_{side}" for digit in DIGITS for side in "lr"):
        head = plan.between(last.replace("_03", "_02"), last, 1.7)
        plan.add(last.replace("_03", "_04"), last, head)
        plan.add_flesh("Arms", last.replace("_03", "_04"), head + (head - plan.bones[last].head) / 2, 0.004)
    plan.build()
    found = attached()[1]
    assert (found["arms_meshes"], set(found["weapon_meshes"])) == (["Arms"], RIFLE)
    assert set(found["parts"]) == {"carrier", "magazine", "trigger"}


def test_a_dolls_ball_joint_does_not_turn_its_fingertip():
    plan = sample_plan()
    skin = plan.meshes["Arms"]
    skin.weights = [{max(weights, key=weights.get): 1.0} for weights in skin.weights]
    armature = plan.build()
    before = attached()[0].anatomy()["r"]["fingers"]["middle_03"]
    joint = armature.matrix_world @ armature.pose.bones["middle_03_r"].head
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.009, location=joint)
    hang(bpy.context.object, armature, "middle_03_r")
    assert attached()[0].anatomy()["r"]["fingers"]["middle_03"] == pytest.approx(before, abs=15)


@pytest.mark.parametrize("is_hidden", [True, False])
def test_a_copy_of_the_rig_is_no_prop_and_is_offered(is_hidden):
    plan = sample_plan()
    spare = plan.build("Backup")
    for thing in (spare, *spare.children):
        thing.name = f"Old {thing.name}"
        thing.hide_set(is_hidden)
    plan.build("Rig", alone=False)
    bpy.context.view_layer.objects.active = None
    lab, found = attached()
    prefix = "Old " * found["armature"].startswith("Old")
    assert not (is_hidden and prefix)
    assert (found["arms_meshes"], len(found["props"])) == ([f"{prefix}Arms"], 1)
    assert set(found["weapon_meshes"]) == {prefix + name for name in RIFLE}
    (other,) = doubted(found)["armature"]["alternatives"]
    assert lab.attach(**other["settings"])["armature"] != found["armature"]


def test_a_hidden_copy_of_the_skin_is_no_prop():
    plan = sample_plan()
    plan.meshes["Arms backup"] = copy.deepcopy(plan.meshes["Arms"])
    plan.build()
    bpy.data.objects["Arms backup"].hide_set(True)
    found = attached()[1]
    assert (found["arms_meshes"], set(found["weapon_meshes"])) == (["Arms"], RIFLE)


def test_the_eye_is_at_the_head_and_not_at_a_neck_named_for_it():
    plan = sample_plan()
    plan.add("connect_head", "root", (0, 0.03, 1.48))
    plan.add("head", "connect_head", (0, 0, 1.6))
    plan.build()
    found = attached()[1]
    assert (found["eye_follows"], found["eye_is_estimate"]) == ("head", False)
    assert found["eye_arms_cm"] == pytest.approx([0, 0, 160], abs=0.1)


def test_a_whole_body_with_no_digits_and_no_names(rig_file):
    source = performed(rig_file("body"))
    plan, roles = source.plan(), arm_roles(source.found)
    for bone in [below for side in "lr" for below in reversed(plan.under(roles[f"hand_{side}"])[1:])]:
        plan.remove(bone)
    names = plan.anonymise()
    plan.build()
    assert_same(
        arm_roles(attached()[1]), {role: names[bone] for role, bone in roles.items() if bone in names}
    )


@pytest.mark.parametrize(
    "rig", ["sample", "glock", "ak74", "akm", "mark23", "pistol", "bow", "sword", "wrad.blend"]
)
@pytest.mark.slow(but_first=True)
def test_an_altered_rig_is_read_rightly_or_doubted(rig, rig_file):
    right = 0
    for seed in range(8):
        altered = Altered(performed(rig_file(rig), frames=5), seed)
        altered.plan.build()
        found = attached()[1]
        assert not altered.silent_mistakes(found), (seed, altered.steps)
        right += not altered.mistakes(found)
    assert right >= 4
