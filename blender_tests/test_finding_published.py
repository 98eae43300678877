"""Each published rig is found with no set-up. The expected values are read off the files."""

import re

import bpy
import pytest

from finding import DIGITS, UNREAL, arm_roles, assert_measures_alike, assert_same, original, role_table

WORD = {"l": "Left", "r": "Right"}
MIXAMO_LIKE = role_table(
    lambda s: [f"{WORD[s]}{limb}1" for limb in ("Shoulder", "Arm", "ForeArm", "Hand")],
    lambda s, d, j: f"{WORD[s]}Hand{d.title()}{j}_1",
)
WRAD = role_table(
    lambda s: [f"{limb}.{s}" for limb in ("shoulder", "bicep", "forearm", "wrist")],
    lambda s, d, j: f"finger_{d}{j}.{s}",
)
AKM_SUFFIX = {"l": ".L", "r": ".R.001"}
AKM_DIGITS = {"thumb": "Thumb", "index": "Index", "middle": "DoubleFingers"}
ROLES = {
    "sample": UNREAL,
    "glock": MIXAMO_LIKE,
    "kriss": MIXAMO_LIKE,
    "ak74": role_table(
        lambda s: [None] + [f"{s.upper()}_{joint}" for joint in ("arm", "elbow", "wrist")],
        lambda s, d, j: f"{s.upper()}_{d.replace('index', 'point').replace('pinky', 'pink')}{j}",
    ),
    "ak47": role_table(
        lambda s: [None] + [f"{limb}.{s.upper()}" for limb in ("upper_arm", "forearm", "hand")],
        lambda s, d, j: f"{'' if d == 'thumb' else 'f_'}{d}.0{j}.{s.upper()}",
    ),
    "akm": role_table(
        lambda s: [None] + [limb + AKM_SUFFIX[s] for limb in ("UpperArm", "LowerArm", "Hand")],
        lambda s, d, j: AKM_DIGITS[d] + "Tip" * (j - 1) + AKM_SUFFIX[s],
        DIGITS[:3],
        joints=2,
    ),
    "wrad.blend": WRAD,
    "wrad.fbx": WRAD,
    "wrad.glb": WRAD,
    "body": UNREAL,
}
GLOVED = {"Hand_Mesh_Hand_D_0", "Hand_Mesh_Glove_D_0"}
AK74_PARTS = {"bolt", "release", "trigger", "mag"}
# The arms meshes, the weapon meshes, the gun's node and its parts.
MESHES = {
    "sample": (
        {"Arms"},
        {"Rifle", "Rifle Carrier", "Rifle Magazine", "Rifle Trigger"},
        "ik_hand_gun",
        {"carrier", "magazine", "trigger"},
    ),
    "glock": (
        GLOVED,
        {f"{piece}_Glock17_D_0" for piece in ("main", "Side", "mag")},
        "main_j_02",
        {"side_j_03", "mag_j_04"},
    ),
    "kriss": (GLOVED, {"main_Vector_D_0", "mag_Vector_D_0"}, "main_j_02", {"mag_j_03"}),
    "ak74": (
        {"Object_7"},
        {f"{piece}_ak74_0" for piece in AK74_PARTS | {"base", "bullet"}},
        "ak",
        AK74_PARTS,
    ),
    "ak47": (
        {"Object_82", "Object_83"},
        {"Object_80"},
        "gun_049",
        {"slider_050", "trigger_00", "magazine_051", "magazine_button_052"},
    ),
    "akm": ({"ArmModel"}, {"AKM_model"}, "Root", {"Trigger", "Magazine", "Bolt"}),
    "body": ({"Mannequin"}, set(), None, set()),
} | {f"wrad.{kind}": ({"arms_mesh"}, set(), None, set()) for kind in ("blend", "fbx", "glb")}
USUAL_UNITS = {"sample": 100, "glock": 1, "kriss": 1, "ak74": 1, "body": 100}
NUMBERED = ("glock", "kriss", "ak74", "ak47")


@pytest.mark.parametrize("rig", ROLES)
def test_roles_meshes_and_facing(rig, rig_file):
    found = original(rig_file(rig)).found
    roles = arm_roles(found)
    if rig in NUMBERED:
        roles = {role: re.sub(r"_\d+$", "", bone) for role, bone in roles.items()}
    assert_same(roles, ROLES[rig])
    meshes = set(found["arms_meshes"]), set(found["weapon_meshes"])
    assert (*meshes, found["roles"].get("gun"), set(found["parts"])) == MESHES[rig]
    forward = [1, 0, 0] if rig == "akm" else [0, 1, 0] if rig.startswith("wrad") else [0, -1, 0]
    assert (found["forward"], found["up"]) == (forward, [0, 0, 1])
    assert {"bones", "arms_meshes", "weapon_meshes", "cm_per_unit", "up", "forward"} <= set(found["guessed"])
    if found["weapon_meshes"]:
        assert found["barrel"][1] > 0.99
        assert not found["skipped"]
    else:
        assert all("no weapon" in found["skipped"][check] for check in ("clearance", "grip", "hold"))


@pytest.mark.parametrize("rig", USUAL_UNITS)
def test_a_usual_unit_is_kept(rig, rig_file):
    assert original(rig_file(rig)).found["cm_per_unit"] == USUAL_UNITS[rig]


@pytest.mark.parametrize("rig", ["akm", "wrad.blend"])
def test_with_no_usual_unit_an_arm_is_56_cm(lab, rig, rig_file):
    found = lab.load_rig(rig_file(rig))
    armature = bpy.data.objects[found["armature"]]
    shoulder, elbow, wrist = (
        armature.matrix_world @ armature.pose.bones[ROLES[rig][role]].head
        for role in ("upperarm_l", "lowerarm_l", "hand_l")
    )
    reach = (elbow - shoulder).length + (wrist - elbow).length
    assert reach * found["cm_per_unit"] == pytest.approx(56, abs=0.5)


@pytest.mark.parametrize(
    ("rig", "idle"),
    [
        ("sample", "first frame of 'idle'"),
        ("ak47", "first frame of 'metarig|idle'"),
        ("akm", "first frame of 'Armature|Idle'"),
        ("ak74", "first frame of 'allanims'"),
        ("glock", "first frame of 'Hide'"),
        ("kriss", "first frame of 'Hide'"),
        ("wrad.blend", "the scene's pose"),
    ],
)
def test_idle(rig, idle, rig_file):
    assert idle in original(rig_file(rig)).found["guessed"]["idle_clip"]


@pytest.mark.parametrize("rig", ["glock", "kriss", "ak74", "body"])
def test_a_tip_bone_is_the_fingertip(lab, rig, rig_file):
    found = lab.load_rig(rig_file(rig))
    assert found["guessed"]["fingertips"] == "from tip bones"
    bones = bpy.data.objects[found["armature"]].pose.bones
    for side in "lr":
        for digit in DIGITS:
            tip_bone = bones[found["roles"][f"{digit}_03_{side}"]].children[0].name
            assert lab.distance(f"{digit}_tip_{side}", tip_bone)["cm"] < 0.05


def test_twist_bones_are_counted_from_the_wrist(rig_file):
    roles = original("sample").found["roles"]
    twists = [f"lowerarm_twist_0{number}_{side}" for number in (1, 2) for side in "lr"]
    assert [roles[role] for role in twists] == twists
    roles = original(rig_file("wrad.blend")).found["roles"]
    assert [roles[role] for role in twists] == [f"forearm.Twist{n}.{side}" for n in (1, 0) for side in "lr"]


@pytest.mark.parametrize("kind", ["fbx", "glb"])
def test_one_rig_in_three_formats_has_one_anatomy(lab, kind, rig_file):
    expected = original(rig_file("wrad.blend")).measured
    lab.load_rig(rig_file(f"wrad.{kind}"))
    assert_measures_alike(lab, expected, within=2)
