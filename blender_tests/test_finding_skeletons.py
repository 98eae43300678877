"""Skeletons built in other ways than the published ones."""

from itertools import pairwise

import bpy
import pytest
from mathutils import Matrix, Vector

from blueprint import Blueprint, hang, mesh_object, skin
from finding import (
    DIGITS,
    UNREAL,
    arm_roles,
    assert_found_alike,
    assert_measures_alike,
    assert_same,
    attached,
    original,
    role_table,
)

named_or_not = pytest.mark.parametrize("named", [True, False], ids=["named", "unnamed"])
skinned_or_not = pytest.mark.parametrize("skinned", [True, False], ids=["skinned", "bare"])


def found_in(plan, named, skinned=True):
    """Builds and attaches a plan. Roles come back under the plan's own names."""
    if not skinned:
        plan.meshes.clear()
    names = {} if named else {new: old for old, new in plan.anonymise().items()}
    plan.reroll()
    plan.build()
    lab, found = attached()
    found["roles"] = {role: names.get(bone, bone) for role, bone in found["roles"].items()}
    for key in ("arms_meshes", "weapon_meshes", "parts"):
        found[key] = [names.get(name, name) for name in found[key]]
    return lab, found


def rigify_roles(prefix):
    return role_table(
        lambda s: [f"{prefix}{limb}.{s.upper()}" for limb in ("shoulder", "upper_arm", "forearm", "hand")],
        lambda s, d, j: f"{prefix}{'' if d == 'thumb' else 'f_'}{d}.0{j}.{s.upper()}",
    )


def fleshed(armature):
    """An armature's plan, with a box round each deforming bone."""
    plan, bones = Blueprint.of_scene(armature.name, []), armature.data.bones
    for bone in bones:
        plan.bones[bone.name].deforms = bone.use_deform
    for bone in (bone for bone in bones if bone.use_deform):
        plan.add_flesh("Body", bone.name, bone.tail_local, min(bone.length / 4, 0.04))
    return plan


@skinned_or_not
def test_a_generated_rigify_human_wins_over_its_metarig(lab, rigify_file, skinned):
    bpy.ops.wm.open_mainfile(filepath=str(rigify_file))
    rig = bpy.data.objects["rig"]
    bpy.context.view_layer.objects.active = None
    if skinned:
        skin("Body", fleshed(rig).meshes["Body"], rig)
    found = lab.attach()
    assert found["armature"] == "rig"
    clavicles = {"clavicle_l": "ORG-shoulder.L", "clavicle_r": "ORG-shoulder.R"}
    assert_same(arm_roles(found), rigify_roles("DEF-") | clavicles)
    assert found["roles"]["lowerarm_twist_01_l"] == "DEF-forearm.L.001"
    assert (found["arms_meshes"], found["weapon_meshes"]) == (["Body"] * skinned, [])
    assert (found["forward"], found["up"], found["cm_per_unit"]) == ([0, -1, 0], [0, 0, 1], 100)

    bend = lab.anatomy("l")["l"]["elbow_bend_deg"]
    rig.pose.bones["hand_ik.L"].matrix = (
        Matrix.Translation((-0.2, -0.1, 0)) @ rig.pose.bones["hand_ik.L"].matrix
    )
    assert lab.anatomy("l")["l"]["elbow_bend_deg"] > bend + 30


@named_or_not
@skinned_or_not
@pytest.mark.parametrize(("armature", "prefix"), [("metarig", ""), ("rig", "DEF-")])
def test_rigify_skeletons_as_exported(rigify_file, armature, prefix, named, skinned):
    bpy.ops.wm.open_mainfile(filepath=str(rigify_file))
    _, found = found_in(fleshed(bpy.data.objects[armature]), named, skinned)
    clavicles = {f"clavicle_{s}": f"ORG-shoulder.{s.upper()}" for s in "lr" if prefix}
    assert_same(arm_roles(found), rigify_roles(prefix) | clavicles)
    assert (found["forward"], found["up"], found["weapon_meshes"]) == ([0, -1, 0], [0, 0, 1], [])


def add_metacarpals(plan):
    for side in "lr":
        for finger in DIGITS[1:]:
            knuckle = f"{finger}_01_{side}"
            plan.insert_above(
                knuckle, f"{finger}_metacarpal_{side}", plan.between(f"hand_{side}", knuckle, 0.38)
            )
            plan.share_skin(knuckle, f"{finger}_metacarpal_{side}")


def add_one_palm_bone(plan):
    for side in "lr":
        plan.insert_above(
            f"ring_01_{side}", f"cup_{side}", plan.between(f"hand_{side}", f"ring_01_{side}", 0.65)
        )
        plan.share_skin(f"ring_01_{side}", f"cup_{side}")


def add_correctives(plan):
    """Skinned helpers round each joint, some of them two bones deep, and unskinned IK targets."""
    for role in [role for role in UNREAL if not role.startswith("clavicle")]:
        head, is_digit = plan.bones[role].head, role.startswith(DIGITS)
        plan.add(f"half_{role}", role, head)
        for label, way in (("bulge", 1), ("inner", -1)):
            plan.add(
                f"{label}_{role}", f"half_{role}", head + Vector((0, 0, way * (0.008 if is_digit else 0.03)))
            )
            plan.share_skin(role, f"{label}_{role}")
        plan.share_skin(role, f"half_{role}")
    for side in "lr":
        plan.add(f"ik_hand_{side}", "ik_hand_gun", plan.bones[f"hand_{side}"].head, deforms=False)
        plan.add(f"weapon_{side}", f"hand_{side}", plan.between(f"hand_{side}", f"middle_01_{side}", 0.7))


def add_wrist_helpers(plan):
    for side in "lr":
        for label, way in (("inner", 1), ("outer", -1)):
            name = f"wrist_{label}_{side}"
            plan.add(name, f"hand_{side}", plan.bones[f"hand_{side}"].head + Vector((0, 0, 0.02 * way)))
            plan.share_skin(f"hand_{side}", name)


def chain_twists(plan):
    for side in "lr":
        upper, lower = f"upperarm_{side}", f"lowerarm_{side}"
        plan.insert_above(lower, f"upperarm_twist_{side}", plan.between(upper, lower, 0.5))
        plan.share_skin(upper, f"upperarm_twist_{side}")
        plan.bones[f"lowerarm_twist_01_{side}"].parent = f"lowerarm_twist_02_{side}"
        plan.bones[f"hand_{side}"].parent = f"lowerarm_twist_01_{side}"


def add_tips(plan):
    for side in "lr":
        for digit in DIGITS:
            last = f"{digit}_03_{side}"
            plan.add(f"{digit}_nub_{side}", last, plan.between(f"{digit}_02_{side}", last, 1.8))


def add_body(plan):
    """A spine, a head, and legs with five toes of three bones each, all skinned."""

    def chain(parent, stops, radius):
        for (name, head), (_, end) in pairwise(stops):
            plan.add(name, parent, head)
            plan.add_flesh("Arms", name, Vector(end), radius)
            parent = name

    heights = {"pelvis": 0.95, "spine": 1.1, "chest": 1.28, "neck": 1.46, "head": 1.55, "": 1.72}
    chain("root", [(name, (0, 0.08, z)) for name, z in heights.items()], 0.08)
    for side, x in (("l", 1), ("r", -1)):
        plan.bones[f"clavicle_{side}"].parent = "chest"
        plan.share_skin(f"clavicle_{side}", "chest")
        leg = {
            "thigh": (0.08, 0.92),
            "calf": (0.06, 0.5),
            "foot": (0.09, 0.08),
            "ball": (-0.02, 0.02),
            "": (-0.04, 0.02),
        }
        chain("pelvis", [(f"{name}_{side}", (0.1 * x, *at)) for name, at in leg.items()], 0.04)
        for toe in range(5):
            stops = [(x * (0.07 + 0.016 * toe), -0.05 + 0.006 * toe - 0.02 * j, 0.015) for j in range(4)]
            chain(f"ball_{side}", [(f"toe{toe}{j}_{side}", at) for j, at in enumerate(stops)], 0.006)


STRUCTURES = {
    "metacarpals": [add_metacarpals],
    "metacarpals and tips": [add_metacarpals, add_tips],
    "tips": [add_tips],
    "one palm bone": [add_one_palm_bone],
    "metacarpals and helpers": [add_metacarpals, add_wrist_helpers, add_correctives],
    "twist bones in the chain": [chain_twists],
    "a body with toes": [add_body],
}


@named_or_not
@skinned_or_not
@pytest.mark.parametrize("structure", STRUCTURES)
def test_extra_bones_change_no_role(structure, named, skinned):
    source = original("sample")
    plan = source.plan()
    for alter in STRUCTURES[structure]:
        alter(plan)
    _, found = found_in(plan, named, skinned)
    assert_same(arm_roles(found), UNREAL)
    assert (found["forward"], found["up"]) == ([0, -1, 0], [0, 0, 1])
    if skinned:
        assert_found_alike(found, source.found)


@named_or_not
@skinned_or_not
@pytest.mark.parametrize(("digits", "joints"), [(4, 3), (3, 3), (5, 2), (3, 2)])
def test_fewer_digits_and_joints(digits, joints, named, skinned):
    plan, roles = original("sample").plan(), dict(UNREAL)
    for role in UNREAL:
        if role.startswith(DIGITS[digits:]) or (joints == 2 and "_03_" in role):
            plan.remove(roles.pop(role))
    lab, found = found_in(plan, named, skinned)
    assert_same(arm_roles(found), roles)
    assert len(lab.anatomy("l")["l"]["fingers"]) == (digits - 1) * joints


@named_or_not
def test_arms_with_no_root_and_no_clavicles(named):
    source = original("sample")
    plan = source.plan()
    for side in "lr":
        plan.bones[f"upperarm_{side}"].parent = None
        plan.bones[f"clavicle_{side}"].parent = f"upperarm_{side}"
        plan.remove(f"clavicle_{side}")
    lab, found = found_in(plan, named)
    assert_same(arm_roles(found), {role: bone for role, bone in UNREAL.items() if "clavicle" not in role})
    assert_measures_alike(lab, source.measured)


@named_or_not
def test_unskinned_bones_that_an_exporter_left_at_the_origin(named):
    plan = original("sample").plan()
    add_tips(plan)
    lost = [name for name in plan.bones if name.startswith(("clavicle", "upperarm")) or "nub" in name]
    for weights in plan.meshes["Arms"].weights:
        for name in set(weights) & set(lost):
            weights[f"lowerarm_{name[-1]}"] = weights.pop(name)
    for bone in map(plan.bones.get, lost):
        bone.rest, bone.motion = Matrix(), bone.motion @ bone.rest
    _, found = found_in(plan, named)
    assert_same(arm_roles(found), UNREAL)
    assert found["guessed"]["fingertips"] == "from tip bones"
    assert (found["forward"], found["up"]) == ([0, -1, 0], [0, 0, 1])


@named_or_not
def test_rigid_pieces_parented_to_bones(lab, named):
    source = original("sample")
    plan = source.plan()
    del plan.meshes["Arms"]
    names = {} if named else plan.anonymise()
    armature, pieces = plan.build(), []
    for bone in (armature.pose.bones[names.get(role, role)] for role in UNREAL):
        end = bone.children[-1].head if bone.children else bone.head.lerp(bone.parent.head, -0.8)
        box = Blueprint()
        box.add("piece", None, bone.head)
        box.add_flesh("piece", "piece", end, 0.008)
        thing = mesh_object("Cube", box.meshes["piece"].points, box.meshes["piece"].faces)
        hang(thing, armature, bone.name)
        pieces.append(thing.name)
    found = lab.attach()
    assert_same(arm_roles(found), {role: names.get(role, role) for role in UNREAL})
    assert set(found["arms_meshes"]) == set(pieces)
    assert set(found["weapon_meshes"]) == {names.get(name, name) for name in source.found["weapon_meshes"]}


@pytest.mark.parametrize("facing", [-1, 1])
def test_flat_hands_in_a_t_pose_with_no_names(facing):
    plan = Blueprint()
    plan.add("root", None, (0, 0, 0))
    for side, x in (("l", -facing), ("r", facing)):
        parent = "root"
        for limb, out in {"clavicle": 0.03, "upperarm": 0.18, "lowerarm": 0.47, "hand": 0.73}.items():
            plan.add(f"{limb}_{side}", parent, (x * out, 0, 1.4))
            parent = f"{limb}_{side}"
        for index, digit in enumerate(DIGITS):
            parent, start, fan = f"hand_{side}", 0.82 if index else 0.755, 0 if index else 0.02
            for joint in range(3):
                ahead = (0.05 - 0.02 * index if index else 0.025) + fan * joint
                plan.add(
                    f"{digit}_0{joint + 1}_{side}", parent, (x * (start + 0.03 * joint), facing * ahead, 1.4)
                )
                parent = f"{digit}_0{joint + 1}_{side}"
    _, found = found_in(plan, named=False)
    assert_same(arm_roles(found), UNREAL)
    assert (found["forward"], found["up"]) == ([0, facing, 0], [0, 0, 1])
