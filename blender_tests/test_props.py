"""What the hands hold: any number of things, which need be no guns, nor attached to anything."""

import copy
import json
import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import poselab
from blueprint import hang, mesh_object
from drawn_meshes import drawn, gap_cm
from exported_sample import write_arms, write_clip, write_gun
from finding import attached, doubted
from kinds import (
    GUN,
    PARTS,
    RIFLE,
    UPRIGHT,
    add_rod,
    assert_every_tool_runs,
    at_idle,
    disarm,
    facing,
    rules,
    sample_plan,
)
from played import cm_apart, played
from poselab import PoseLabError


def in_use(found):
    return [prop["name"] for prop in found["props"] if prop["in_use"]]


@pytest.mark.parametrize(
    ("name", "way", "length"),
    [("Sword", (0, 0, 1), 0.9), ("Pencil", (1, 0, 0), 0.16), ("Thing", (1, 0, 0.2), 1.2)],
)
@pytest.mark.slow(but_first=True)
def test_a_prop_that_is_no_gun_leaves_the_facing_alone(name, way, length, tmp_path):
    plan = sample_plan()
    disarm(plan)
    palm, way = at_idle(plan, "hand_r").lerp(at_idle(plan, "middle_01_r"), 0.9), Vector(way).normalized()
    add_rod(plan, name, "hand_r", palm - 0.08 * way, palm + length * way, 0.008)
    plan.build()
    lab, found = attached()
    assert (facing(found), found["weapon_meshes"], found["barrel"]) == (UPRIGHT, [name], None)
    assert "muzzle" not in found["points"]
    with pytest.raises(PoseLabError, match="no barrel"):
        lab.scan_clip("idle", [{"type": "barrel", "max_deg": 5}])
    assert_every_tool_runs(lab, "idle", tmp_path)


@pytest.mark.parametrize("axis", "XZ")
def test_a_misplaced_gun_leaves_the_facing_alone(axis):
    plan = sample_plan()
    head = plan.bones[GUN].head
    turn = Matrix.Translation(head) @ Matrix.Rotation(math.pi / 2, 4, axis) @ Matrix.Translation(-head)
    for mesh in map(plan.meshes.get, RIFLE):
        mesh.points = [turn @ point for point in mesh.points]
    plan.build()
    assert facing(attached()[1]) == UPRIGHT


def test_a_published_bow_and_its_arrow(lab, rig_file):
    found = lab.load_rig(rig_file("bow"))
    assert (facing(found), found["cm_per_unit"]) == (UPRIGHT, 100)
    assert [(prop["name"], prop["barrel"]) for prop in found["props"]] == [
        ("arc_023", None),
        ("fleche_069", None),
    ]
    assert not [f for f in lab.findings("Bow_IDLE(no arrow)") if "fleche" in f["message"]]
    # Its arms are slid 25 cm to the right of the trunk, which stands at the origin.
    assert found["eye_arms_cm"][0] == pytest.approx(0, abs=0.1)


def test_an_archers_raised_elbow_is_no_fault(lab, rig_file):
    assert "no gun" in lab.load_rig(rig_file("bow"))["skipped"]["elbow_height"]
    lab.pose_clip("Bow_FALL", 0.22)
    assert lab.anatomy("r")["r"]["elbow_under_shoulder_cm"] < 0
    assert "elbow_height" not in [finding["rule"] for finding in lab.findings("Bow_FALL")]
    lab.adjust(is_gun=True)
    assert "elbow_height" in [finding["rule"] for finding in lab.findings("Bow_FALL")]


def still_gun(at_origin):
    """The rifle as loose objects that follow nothing, while the hands move with the gun bone."""
    plan = sample_plan("idle", "fire", "reload")
    meshes = {name: plan.meshes.pop(name) for name in RIFLE}
    idle = plan.bones[GUN].motion
    place = plan.bones[GUN].rest.inverted() if at_origin else idle
    plan.build()
    things = {
        name: mesh_object(name, [place @ p for p in mesh.points], mesh.faces) for name, mesh in meshes.items()
    }
    for name in RIFLE - {"Rifle"}:
        things[name].parent = things["Rifle"]
    return [idle @ point for point in meshes["Rifle"].points]


@pytest.mark.parametrize("at_origin", [False, True])
@pytest.mark.slow(but_first=True)
def test_a_gun_that_follows_nothing_is_offered_its_bone(at_origin, tmp_path):
    seated = still_gun(at_origin)
    lab, found = attached()
    assert (in_use(found), facing(found)) == ([], UPRIGHT)
    assert "clipping" not in rules(lab.findings("reload"))
    offer = doubted(found)["weapon_rides"]["alternatives"][0]["settings"]
    assert offer == {"weapon_rides": GUN}
    loose = drawn("Rifle")[0]

    found = lab.adjust(**offer)
    lab.pose_idle()
    assert (set(found["weapon_meshes"]), set(doubted(found))) == (RIFLE, {"eye"})
    assert np.abs(drawn("Rifle")[0] - seated).max() < 1e-4
    assert lab.findings("fire") == []
    lab.save_rig(tmp_path / "rig.blend")
    assert lab.save_rig(tmp_path / "rig.glb")["verified"]["hand_to_weapon_cm"] < 0.01

    with pytest.raises(PoseLabError, match="Unknown bone 'nose'"):
        lab.adjust(weapon_rides="nose")
    assert np.abs(drawn("Rifle")[0] - seated).max() < 1e-4
    lab.adjust(weapon_rides=None)
    assert np.abs(drawn("Rifle")[0] - loose).max() < 1e-6
    lab.load_rig(tmp_path / "rig.blend")
    assert np.abs(drawn("Rifle")[0] - seated).max() < 1e-4


def test_a_gun_on_a_still_bone_of_the_arms_can_ride_the_hand():
    plan = sample_plan("idle", "reload")
    for bone in map(plan.bones.get, (GUN, *PARTS)):
        bone.clips = {}
    plan.build()
    lab, found = attached()
    assert doubted(found)["weapon_rides"]["alternatives"][0]["settings"] == {"weapon_rides": "hand_r"}
    lab.adjust(weapon_rides="hand_r")
    apart = cm_apart(*np.moveaxis(played(lab, "reload", ["hand_r", GUN], step=10), 1, 0))
    assert np.ptp(apart) < 0.01


@pytest.mark.parametrize(
    "turn",
    [Matrix.Rotation(math.pi / 2, 4, "Z"), Matrix.Rotation(2, 4, (1, 2, 3)) @ Matrix.Translation((1, 2, 0))],
)
def test_a_weapon_file_in_an_orientation_of_its_own(lab, tmp_path, turn):
    write_gun(tmp_path / "gun.fbx", has_armature=False)
    for thing in bpy.data.objects:
        thing.data.transform(turn)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "gun.fbx"))
    write_arms(tmp_path / "arms.fbx")
    write_clip(tmp_path / "idle.fbx", "idle", PARTS)
    entry = {"arms": "arms.fbx", "idle": "idle.fbx", "gun": "gun.fbx"}
    (tmp_path / "rigs.json").write_text(json.dumps({"rifle": entry}))
    found = poselab.Lab(tmp_path / "rigs.json").load_rig("rifle")
    assert facing(found) == UPRIGHT
    assert found["barrel"] == pytest.approx([0, 1, 0], abs=0.05)
    assert gap_cm(found, "middle_02_r") < 0.5
    assert ("weapon_seat" in doubted(found)) == bool(turn.translation.length)


def test_of_many_weapons_in_one_hand_one_is_in_use():
    plan = sample_plan()
    for number in range(13):
        mesh = plan.meshes[f"Gun {number}"] = copy.deepcopy(plan.meshes["Rifle"])
        head = plan.bones[GUN].head
        mesh.points = [head + (point - head) * (0.55 + 0.03 * number) for point in mesh.points]
    plan.build()
    lab, found = attached()
    assert (len(found["props"]), len(in_use(found))) == (14, 1)
    other = doubted(found)["weapon_meshes"]["alternatives"][-1]
    assert lab.adjust(**other["settings"])["weapon_meshes"] == other["settings"]["weapon_meshes"]


def test_a_loose_sight_that_lies_on_the_gun_is_part_of_it():
    plan = sample_plan()
    top = max(
        (plan.bones[GUN].motion @ point for point in plan.meshes["Rifle"].points), key=lambda point: point.z
    )
    armature = plan.build()
    bpy.ops.mesh.primitive_cube_add(size=0.03, location=top + Vector((0, 0, 0.015)))
    hang(bpy.context.object, armature, "root")
    (gun,) = attached()[1]["props"]
    assert set(gun["meshes"]) == RIFLE | {"Cube"}


def test_a_gun_in_each_hand(tmp_path):
    plan = sample_plan("idle", "fire")
    plan.cut_off(plan.under("clavicle_l"))
    left = copy.deepcopy(plan)
    left.apply(Matrix.Scale(-1, 4, (1, 0, 0)))
    left.rename(
        {
            name: name[:-1] + "l" if name.endswith("_r") else f"{name} 2"
            for name in (*left.bones, *left.meshes)
            if name != "root"
        }
    )
    plan.bones, plan.meshes = left.bones | plan.bones, left.meshes | plan.meshes
    plan.build()
    lab, found = attached()
    assert sorted(set(prop["meshes"]) for prop in found["props"] if prop["barrel"]) in (
        [RIFLE, {f"{name} 2" for name in RIFLE}],
        [{f"{name} 2" for name in RIFLE}, RIFLE],
    )
    assert facing(found) == UPRIGHT
    assert not {"slip", "clipping"} & rules(lab.findings("fire"))
    assert all(lab.grip(side, body="skin")[side]["holding"] for side in "lr")
