"""A renamed, re-rolled, rescaled, mirrored or turned copy of a rig is found and measured as the rig is."""

from math import radians

import bpy
import pytest
from mathutils import Matrix, Vector

from blueprint import move_scene
from finding import DIGITS, UNREAL, assert_found_alike, assert_measures_alike, attached, original, role_table

WORD = {"l": "Left", "r": "Right"}
MIRROR = Matrix.Scale(-1, 4, (1, 0, 0))


def biped(prefix, gap):
    return role_table(
        lambda s: [gap.join([prefix, s.upper(), n]) for n in ("Clavicle", "UpperArm", "Forearm", "Hand")],
        lambda s, d, j: gap.join([prefix, s.upper(), f"Finger{DIGITS.index(d)}{j - 1 or ''}"]),
    )


CONVENTIONS = {
    "Mixamo": role_table(
        lambda s: [f"mixamorig:{WORD[s]}{n}" for n in ("Shoulder", "Arm", "ForeArm", "Hand")],
        lambda s, d, j: f"mixamorig:{WORD[s]}Hand{d.title()}{j}",
    ),
    "Biped": biped("Bip01", " "),
    "ValveBiped": biped("ValveBiped.Bip01", "_"),
    "Daz": role_table(
        lambda s: [s + n for n in ("Collar", "ShldrBend", "ForearmBend", "Hand")],
        lambda s, d, j: f"{s}{d.title().replace('Middle', 'Mid')}{j}",
    ),
    "Unity": role_table(
        lambda s: [WORD[s] + n for n in ("Shoulder", "UpperArm", "LowerArm", "Hand")],
        lambda s, d, j: (
            WORD[s] + d.title().replace("Pinky", "Little") + ("Proximal", "Intermediate", "Distal")[j - 1]
        ),
    ),
    "joints": role_table(
        lambda s: [f"j_{n}_{WORD[s][:2].lower()}" for n in ("clavicle", "shoulder", "elbow", "wrist")],
        lambda s, d, j: f"j_{d}_{WORD[s][:2].lower()}_{j}",
    ),
    "MMD": role_table(
        lambda s: ["左右"[s == "r"] + n for n in ("肩", "腕", "ひじ", "手首")],
        lambda s, d, j: "左右"[s == "r"] + "親人中薬小"[DIGITS.index(d)] + f"指{j}",
    ),
    "base, mid, tip": role_table(
        lambda s: [f"{n}.{s}" for n in ("collar", "arm1", "arm2", "palm")],
        lambda s, d, j: f"finger{DIGITS.index(d)}_{('base', 'mid', 'tip')[j - 1]}.{s}",
    ),
}
RIGS = ["sample", "glock", "ak74", "ak47", "akm", "wrad.glb", "body"]


@pytest.fixture(params=RIGS)
def source(request, rig_file):
    return original(rig_file(request.param))


@pytest.mark.parametrize(
    ("rig", "convention"),
    [
        *(("sample", each) for each in CONVENTIONS),
        ("glock", "Biped"),
        ("wrad.glb", "Daz"),
        ("body", "Mixamo"),
    ],
)
def test_other_naming_conventions(convention, rig_file, rig):
    source = original(rig_file(rig))
    names = {source.found["roles"][role]: CONVENTIONS[convention][role] for role in UNREAL}
    plan = source.plan()
    plan.rename(names)
    plan.build()
    lab, found = attached()
    assert_found_alike(found, source.found, names)
    assert_measures_alike(lab, source.measured)


@pytest.mark.parametrize("mirrored", [False, True])
def test_no_names_in_any_order_with_any_axes(source, mirrored):
    plan = source.plan()
    names = plan.anonymise(seed=mirrored)
    plan.reroll(seed=mirrored)
    if mirrored:
        plan.apply(MIRROR)
    plan.build()
    lab, found = attached()
    assert_found_alike(found, source.found, names, mirrored)
    assert_measures_alike(lab, source.measured, mirrored)


def test_a_canted_weapon_does_not_turn_a_rig_that_faces_no_axis():
    plan = original("sample").plan()
    for name in ("ik_hand_gun", "carrier", "magazine", "trigger"):
        pivot = Matrix.Translation(plan.bones["ik_hand_gun"].head)
        plan.bones[name].motion = pivot @ Matrix.Rotation(radians(8), 4, "Z") @ pivot.inverted()
    plan.apply(MOVES["yawed 37"])
    plan.build()
    assert attached()[1]["forward"] == pytest.approx(MOVES["yawed 37"] @ Vector((0, -1, 0)), abs=0.01)


@pytest.mark.parametrize("rig", ["sample", "ak74", "akm"])
def test_arms_in_a_shooting_pose_with_the_weapon_taken_away(rig, rig_file):
    source = original(rig_file(rig))
    plan = source.plan()
    plan.meshes = {name: plan.meshes[name] for name in source.found["arms_meshes"]}
    plan.build()
    _, found = attached()
    assert (found["forward"], found["up"]) == (source.found["forward"], [0, 0, 1])


MOVES = {
    "mirrored": MIRROR,
    "yawed 90": Matrix.Rotation(radians(90), 4, "Z"),
    "yawed 180, far away": Matrix.Rotation(radians(180), 4, "Z") @ Matrix.Translation((3, -7, 2)),
    "yawed 37": Matrix.Rotation(radians(37), 4, "Z"),
    "Y up": Matrix.Rotation(radians(-90), 4, "X"),
}


@pytest.mark.parametrize(
    ("move", "applied"),
    [
        ("mirrored", False),
        ("mirrored", True),
        ("yawed 90", True),
        ("yawed 180, far away", False),
        ("yawed 37", False),
        ("Y up", True),
    ],
)
def test_turned_and_mirrored(source, move, applied):
    plan, matrix = source.plan(), MOVES[move]
    if applied:
        plan.apply(matrix)
    plan.build().matrix_basis = Matrix() if applied else matrix
    lab, found = attached()
    assert_found_alike(found, source.found, mirrored=matrix.is_negative)
    for key in ("up", "forward"):
        assert found[key] == pytest.approx(matrix.to_3x3() @ Vector(source.found[key]), abs=0.01), key
    assert_measures_alike(lab, source.measured, matrix.is_negative)


@pytest.mark.parametrize(
    ("bones", "object_scale", "scene_unit", "cm_per_unit"),
    [
        (100, 0.01, 1, 100),
        (100, 1, 0.01, 1),
        (100, 1, 1, 1),
        (1, 1, 0.01, 100),
        (100 / 2.54, 1, 1, 2.54),
        (7.3, 1, 1, 100 / 7.3),
        (1, 0.013, 1, 100 / 0.013),
        (3, 336, 1, 100 / 1008),
    ],
)
def test_units(bones, object_scale, scene_unit, cm_per_unit):
    source = original("sample")
    plan = source.plan()
    plan.apply(Matrix.Scale(bones, 4))
    plan.build().scale = [object_scale] * 3
    bpy.context.scene.unit_settings.scale_length = scene_unit
    lab, found = attached()
    assert found["cm_per_unit"] == pytest.approx(cm_per_unit, rel=1e-4)
    assert_found_alike(found, source.found)
    assert_measures_alike(lab, source.measured)


@pytest.mark.parametrize(
    ("rig", "scale"), [("sample", 100), ("kriss", 0.01), ("ak74", 1 / 2.54), ("akm", 0.37)]
)
def test_a_whole_file_with_its_clips_scaled_turned_and_mirrored(lab, rig, scale, rig_file):
    source = original(rig_file(rig))
    lab.load_rig(rig_file(rig))
    for thing in bpy.data.objects:
        thing.pop("poselab", None)
    move_scene(MOVES["yawed 90"] @ MIRROR @ Matrix.Scale(scale, 4))
    lab, found = attached()
    assert found["cm_per_unit"] * scale == pytest.approx(source.found["cm_per_unit"], rel=1e-4)
    assert_found_alike(found, source.found, mirrored=True)
    assert_measures_alike(lab, source.measured, mirrored=True)
