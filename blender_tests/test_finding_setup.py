"""What the set-up overrides, and the errors for scenes and set-ups that will not do."""

from math import nan

import bpy
import pytest

from blueprint import Blueprint, link, mesh_object
from finding import UNREAL, arm_roles, assert_same, attached, original, role_table
from poselab import PoseLabError


@pytest.fixture
def plan():
    return original("sample").plan()


def flatten(plan):
    """Takes the hierarchy and the skin away, so that nothing can be found unaided."""
    plan.meshes.clear()
    for bone in plan.bones.values():
        bone.parent = None


def test_bones_as_patterns(plan):
    names = role_table(lambda s: [None, f"A.{s}", f"B.{s}", f"C.{s}"], lambda s, d, j: f"{s}-0{j}-{d}")
    flatten(plan)
    plan.rename(names)
    plan.build()
    with pytest.raises(PoseLabError, match="No arms found"):
        attached()
    patterns = {"upperarm": "A.{s}", "lowerarm": "B.{s}", "hand": "C.{s}", "finger": "{s}-{j}-{f}"}
    _, found = attached(bones=patterns)
    assert_same(arm_roles(found), names)
    assert "bones" not in found["guessed"]


def test_bones_as_a_role_table(plan):
    flatten(plan)
    names = plan.anonymise()
    plan.build()
    table = {role: names[bone] for role, bone in original("sample").found["roles"].items()}
    assert_same(attached(bones=table)[1]["roles"], table)


def test_a_few_roles_override_those_found(sample):
    stated = {"upperarm_l": "clavicle_l", "lowerarm_twist_01_l": "lowerarm_twist_02_l", "gun": "carrier"}
    roles = sample.attach(bones=stated)["roles"]
    assert {role: roles[role] for role in stated} == stated
    assert "lowerarm_twist_02_l" not in roles
    assert all(roles[role] == role for role in UNREAL if role.endswith("_r"))


def test_meshes(sample):
    found = sample.attach(weapon_meshes=["Rifle", "Rifle Trigger"])
    assert (found["arms_meshes"], found["weapon_meshes"]) == (["Arms"], ["Rifle", "Rifle Trigger"])
    found = sample.attach(arms_meshes=["Arms", "Rifle Magazine"], weapon_meshes=None)
    assert found["arms_meshes"] == ["Arms", "Rifle Magazine"]
    assert found["weapon_meshes"] == ["Rifle", "Rifle Carrier", "Rifle Trigger"]
    assert "arms_meshes" not in found["guessed"]
    found = sample.attach(arms_meshes="Arms", weapon_meshes=[])
    assert found["weapon_meshes"] == []
    assert "clearance" in found["skipped"]


def test_cm_per_unit(sample):
    assert "cm_per_unit" not in sample.attach(cm_per_unit=120)["guessed"]
    assert sample.distance("lowerarm_l", "hand_l")["cm"] == pytest.approx(26.5 * 1.2, abs=0.02)


@pytest.mark.parametrize(
    ("stated", "axes"),
    [
        ({"forward": "+X"}, [(0, 1, 0), (1, 0, 0), (0, 0, 1)]),
        ({"forward": [0, 2, 0], "up": "-z"}, [(1, 0, 0), (0, 1, 0), (0, 0, -1)]),
    ],
)
def test_forward_and_up(sample, stated, axes):
    assert not set(stated) & set(sample.attach(**stated)["guessed"])
    wrist = bpy.data.objects["Sample"].pose.bones["hand_r"].head * 100
    expected = [wrist.dot(axis) for axis in axes]
    assert sample.where("hand_r", frame="arms")["hand_r"] == pytest.approx(expected, abs=0.02)


def test_barrel(sample):
    found = sample.attach(barrel=[3, 4, 0])
    assert found["barrel"] == pytest.approx([0.6, 0.8, 0])
    assert "barrel" not in found["guessed"]


def test_idle_clip(sample):
    armature = bpy.data.objects["Sample"]
    sample.pose_idle()
    lowered = armature.animation_data.action.copy()
    lowered.name = "lowered"
    armature.animation_data.action = lowered
    root = armature.pose.bones["root"]
    root.location.z = -0.1
    for frame in lowered.frame_range:
        root.keyframe_insert("location", frame=frame)
    assert "idle_clip" not in sample.attach(idle_clip="lowered")["guessed"]
    sample.pose_clip("idle", 0)
    height = sample.where("hand_r", frame="arms")["hand_r"][2]
    sample.pose_idle()
    assert sample.where("hand_r", frame="arms")["hand_r"][2] == pytest.approx(height - 10, abs=0.02)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"armature": "Nobody"}, "Unknown armature 'Nobody'.*Sample"),
        ({"armature": "Arms"}, "Unknown armature 'Arms'.*Sample"),
        ({"bones": {"hand_l": "hnd_l"}}, "Unknown bone 'hnd_l'.*hand_l"),
        ({"bones": {"hand": "Paw.{s}"}}, "Unknown bone 'Paw.l'"),
        ({"bones": {"gun": "cannon"}}, "Unknown bone 'cannon'"),
        ({"bones": {"lowerarm_twist_01_l": "screw"}}, "Unknown bone 'screw'"),
        ({"bones": {"hand_left": "hand_l"}}, "Unknown role in 'bones' 'hand_left'.*hand_l"),
        ({"bones": {"twisty": "hand_l"}}, "Unknown role in 'bones' 'twisty'"),
        ({"bones": {"hand_l": "hand_r"}}, "'hand_r' is both 'hand_l' and 'hand_r'"),
        ({"arms_meshes": ["Legs"]}, "Unknown mesh in 'arms_meshes' 'Legs'.*Arms"),
        ({"weapon_meshes": "Eye"}, "Unknown mesh in 'weapon_meshes' 'Eye'"),
        ({"idle_clip": "nap"}, "Unknown clip in 'idle_clip' 'nap'.*idle"),
        ({"cm_per_unit": 0}, "'cm_per_unit' is 0"),
        ({"cm_per_unit": "big"}, "cm_per_unit"),
        ({"cm_per_unit": nan}, "NaN"),
        ({"forward": "north"}, "'forward'.*an axis"),
        ({"forward": "Z", "up": "-Z"}, "on one line"),
        ({"barrel": [0, 0, 0]}, "'barrel' has no length"),
    ],
)
def test_a_bad_set_up_is_refused_and_the_rig_is_kept(sample, stated, message):
    before = sample.describe()
    with pytest.raises(PoseLabError, match=message):
        sample.attach(**stated)
    assert sample.attach() | {"rig": ""} == before | {"rig": ""}


def stick(bones):
    plan = Blueprint()
    for number in range(bones):
        plan.add(f"Bone{number}", "Bone0" if number else None, (0, 0.1, number / 100))
    return plan


def test_scenes_without_arms(lab):
    bpy.ops.mesh.primitive_cube_add()
    with pytest.raises(PoseLabError, match="No arms found: there is no armature"):
        lab.attach()
    link("Boneless", bpy.data.armatures.new("Boneless"))
    with pytest.raises(PoseLabError, match="No arms found"):
        lab.attach()
    stick(3).build()
    with pytest.raises(PoseLabError, match="No arms found among 3 bones"):
        lab.attach()


def test_a_named_armature_without_arms(sample):
    stick(3).build("Stick", alone=False)
    with pytest.raises(PoseLabError, match="No arms found among 3 bones"):
        sample.attach(armature="Stick")


@pytest.mark.parametrize(
    ("parent", "child"),
    [("upperarm_l", "lowerarm_l"), ("lowerarm_r", "hand_r"), ("index_01_l", "index_02_l")],
)
def test_a_limb_of_no_length(plan, parent, child):
    plan.bones[parent].rest, plan.bones[parent].motion = plan.bones[child].rest, plan.bones[child].motion
    plan.build()
    with pytest.raises(PoseLabError, match=f"'{parent}' and '{child}' start at the same point"):
        attached(bones={"finger": "{f}_{j}_{s}"} if parent.startswith("index") else {})


def test_nan_in_a_bone_or_a_vertex(plan):
    plan.build().pose.bones["hand_l"].location.x = nan
    with pytest.raises(PoseLabError, match=r"'hand_l'.*NaN"):
        attached()
    plan.meshes["Rifle"].points[5].x = nan
    plan.build()
    with pytest.raises(PoseLabError, match=r"'Rifle'.*NaN"):
        attached()


@pytest.mark.parametrize("key", ["arms_meshes", "weapon_meshes"])
def test_an_empty_mesh(sample, key):
    mesh_object("Nothing", [], [])
    with pytest.raises(PoseLabError, match=f"'Nothing' in '{key}' has no faces"):
        sample.attach(**{key: "Nothing"})


def test_too_many_bones():
    stick(2001).build()
    with pytest.raises(PoseLabError, match="2001 bones; the limit is 2,000"):
        attached()
