"""The skin against the weapon and against the other arm, compared with libigl."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from planting import BOX_FACES, Stage, axes_along, box_corners
from reference import (
    ARMED,
    Drawn,
    X,
    Y,
    Z,
    apply,
    deepest,
    is_closed,
    line,
    poses,
    shells,
    signed_distance,
    square_to,
)

TOLERANCE_CM = 0.1
# The weapon's surface is tested at points this far apart.
SAMPLE_SPACING_CM = 0.2


def pieces(meshes):
    return [shell for mesh in meshes for shell in shells(mesh)]


def skin(lab, **args):
    return lab.clearance(body="skin", **args)


def arm_mesh(stage, side):
    """One of the sample's arms, told apart by which shoulder it reaches."""
    shoulder = stage.head(f"upperarm_{side}")
    return min(pieces(stage.arms()), key=lambda shell: np.linalg.norm(shell[0] - shoulder, axis=1).min())


def test_skin_in_the_rifle(sample, record_property):
    stage, random, errors = Stage(sample), np.random.default_rng(2), []
    assert all(is_closed(shell) for shell in pieces(stage.weapon()))
    for _ in range(6):
        stage.reset()
        stage.shift("ik_hand_gun", random.uniform(-3, 3, 3))
        stage.turn("ik_hand_gun", random.normal(size=3), 12)
        reply, expected = skin(sample), deepest(stage.skin_points(), stage.weapon())
        assert expected > 0.5
        errors.append(abs(reply["skin_in_weapon_cm"] - expected))
        assert reply["worst_cm"] == max(reply["skin_in_weapon_cm"], reply["weapon_in_skin_cm"])
    record_property("worst", str(max(errors)))
    assert max(errors) <= TOLERANCE_CM


@pytest.mark.parametrize("name", ARMED)
@pytest.mark.slow(but_first=True)
def test_skin_in_published_weapons(lab, rig_file, name, record_property):
    """Shell by shell, as faces buried in an overlapping shell are no way out of the weapon."""
    lab.load_rig(rig_file(name))
    drawn, errors = Drawn(lab), []
    for _ in poses(lab, 3):
        points, reply = drawn.skin_points(), skin(lab, frame="arms", top=100)
        errors.append(abs(reply["skin_in_weapon_cm"] - deepest(points, pieces(drawn.weapon()))))
        contact = next(each for each in reply["contacts"] if each["kind"] == "skin_in_weapon")
        place = np.multiply(contact["skin_point"], (-1, 1, 1))
        assert np.linalg.norm(points - place, axis=1).min() < 0.1
    record_property("worst", str(max(errors)))
    assert max(errors) <= TOLERANCE_CM


@pytest.mark.parametrize("size", [(20, 0.1, 0.1), (0.06, 12, 12)], ids=["rod", "plate"])
def test_weapon_inside_the_skin_between_its_vertices(sample, size, record_property):
    stage = Stage(sample)
    stage.relax("l")
    arm = stage.arm("l")
    axes, body = axes_along(arm.across if size[0] > 1 else arm.forearm), arm_mesh(stage, "l")
    points = body[0]
    centres = line(arm.elbow + 8 * arm.forearm, arm.wrist - 5 * arm.forearm, 0.1)
    thin = np.flatnonzero(np.less(size, 1))
    centre = max(centres, key=lambda at: np.abs((points - at) @ axes[thin].T).max(1).min())
    stage.arm_with(stage.add_box(centre, size, axes))
    assert deepest(points, stage.weapon()) == 0
    grid = np.stack(np.meshgrid(*(np.linspace(-s / 2, s / 2, int(s / 0.08) + 2) for s in size)), -1)
    inner = grid.reshape(-1, 3)[np.abs(grid.reshape(-1, 3)).max(1) < 1.5]
    expected, reply = deepest(centre + inner @ axes, [body]), skin(sample)
    assert expected > 2
    assert reply["skin_in_weapon_cm"] == 0
    record_property("worst", str(reply["weapon_in_skin_cm"] - expected))
    assert reply["weapon_in_skin_cm"] == reply["worst_cm"] == pytest.approx(expected, abs=TOLERANCE_CM)
    assert reply["contacts"][0]["segment"] == "forearm_l"


@pytest.mark.parametrize("bone", ["index_02_l", "thumb_02_l"])
def test_a_wire_through_a_finger(sample, bone, record_property):
    stage = Stage(sample)
    stage.relax("l")
    centre, through = (
        (stage.head(bone) + stage.head(bone[:-3] + f"{int(bone[-3]) + 1}_l")) / 2,
        stage.arm("l").palm,
    )
    stage.arm_with(stage.add_box(centre, (4, 0.02, 0.02), axes_along(through)))
    expected = deepest(line(centre - 2 * through, centre + 2 * through, 0.02), [arm_mesh(stage, "l")])
    reply = skin(sample)
    record_property("worst", str(reply["weapon_in_skin_cm"] - expected))
    assert expected - SAMPLE_SPACING_CM <= reply["weapon_in_skin_cm"] <= expected + 0.02
    assert reply["contacts"][0]["segment"] == f"{bone[:-5]}{bone[-3]}_l"


@pytest.mark.parametrize("moved", ["root", "ik_hand_gun"], ids=["as one", "bent"])
def test_a_long_cord_between_two_bones_is_followed_through_a_forearm(sample, moved):
    stage = Stage(sample)
    stage.relax("l")
    arm = stage.arm("l")
    corners = box_corners((arm.elbow + arm.wrist) / 2, (120, 0.1, 0.1), axes_along(arm.across))
    cord = stage.add_mesh("Cord", corners, BOX_FACES)
    cord.parent = None
    for bone, end in (("ik_hand_gun", range(4)), ("root", range(4, 8))):
        cord.vertex_groups.new(name=bone).add(list(end), 1, "REPLACE")
    skinned = cord.modifiers.new("Armature", "ARMATURE")
    skinned.object = stage.armature
    stage.arm_with(cord)
    stage.shift(moved, 2 * arm.palm)
    ((points, _),) = stage.weapon()
    expected = deepest(line(points[:4].mean(0), points[4:].mean(0), 0.02), [arm_mesh(stage, "l")])
    assert expected > 0.5
    assert skin(sample)["weapon_in_skin_cm"] == pytest.approx(expected, abs=SAMPLE_SPACING_CM)


def test_an_allowed_press_on_a_pad_does_not_hide_a_cut_on_its_back(sample):
    stage = Stage(sample)
    stage.relax("l")
    arm, body = stage.arm("l"), arm_mesh(stage, "l")
    middle = arm.centre + arm.across / 2
    inside = line(middle - 5 * arm.palm, middle + 5 * arm.palm, 0.01)
    inside = inside[signed_distance(inside, [body]) < 0]
    wires = [inside[-1] + (1.5 - 0.95) * arm.palm, inside[0] - (1.5 - 0.6) * arm.palm]
    corners = [box_corners(centre, (3, 0.02, 0.02), axes_along(arm.palm)) for centre in wires]
    stage.arm_with(
        stage.add_mesh("Wires", np.concatenate(corners), BOX_FACES + (np.array(BOX_FACES) + 8).tolist())
    )
    (cut,) = [f for f in sample.findings() if (f["rule"], f["subject"]) == ("clipping", "palm_l")]
    assert cut["value"] == pytest.approx(deepest(inside[:61], [body]), abs=SAMPLE_SPACING_CM)


def test_one_hand_in_the_other(sample, record_property):
    stage = Stage(sample)
    assert skin(sample)["hand_in_hand_cm"] == 0
    stage.relax("l")
    stage.relax("r")
    stage.shift("clavicle_l", stage.arm("r").centre - stage.arm("l").centre + Z)
    left, right = pieces(stage.arms())
    expected, reply = max(deepest(left[0], [right]), deepest(right[0], [left])), skin(sample)
    assert expected > 1
    record_property("worst", str(reply["hand_in_hand_cm"] - expected))
    assert reply["hand_in_hand_cm"] == pytest.approx(expected, abs=TOLERANCE_CM)
    assert reply["hand_contacts"][0]["depth_cm"] == reply["hand_in_hand_cm"]
    assert reply["worst_cm"] == 0


def test_a_pad_in_the_other_arm_does_not_hide_a_fingers_back_that_is_nearly_as_deep(sample):
    stage = Stage(sample)
    stage.relax("l")
    stage.relax("r")
    hand, other = stage.arm("l"), stage.arm("r")
    inward = square_to(Z, other.forearm)
    stage.aim("clavicle_l", hand.along + 3 * hand.palm, inward)
    points = arm_mesh(stage, "l")[0]
    stage.shift(
        "clavicle_l", (other.elbow + other.wrist) / 2 - 1.8 * inward - points[np.argmax(points @ inward)]
    )
    pad_cm = deepest(arm_mesh(stage, "l")[0], [arm_mesh(stage, "r")])
    (finding,) = [each for each in sample.findings() if each["rule"] == "hand_in_hand"]
    assert 2 < finding["value"] < pad_cm - 0.05 < 2.5
    assert finding["excess"] > 1


def test_upper_arms_count(sample):
    stage = Stage(sample)
    arm = stage.arm("l")
    stage.arm_with(stage.add_box((arm.shoulder + arm.elbow) / 2 - 5 * Z, (6, 6, 6)))
    reply = skin(sample)
    assert reply["skin_in_weapon_cm"] == pytest.approx(deepest(stage.skin_points(), stage.weapon()), abs=0.02)
    assert reply["skin_in_weapon_cm"] > 1
    assert set(reply["by_segment"]) == {"upperarm_l"}
    assert sample.clearance()["worst_cm"] == skin(sample, parts="r")["worst_cm"] == 0
    assert skin(sample, ignore=["upperarm"])["worst_cm"] == 0


def depths(lab):
    reply = skin(lab)
    return lab.clearance()["worst_cm"], reply["skin_in_weapon_cm"], reply["weapon_in_skin_cm"]


def mirrored(stage, corners):
    """The same corners, reached through a scale of -1."""
    thing = stage.add_mesh("Flawed", corners * (-1, 1, 1), BOX_FACES)
    thing.scale.x = -1
    return thing


def with_faces(faces):
    return lambda stage, corners: stage.add_mesh("Flawed", corners, faces)


def with_inner_shell(stage, corners):
    inner = corners.mean(0) + (corners - corners.mean(0)) * (0.9, 0.5, 0.7)
    return stage.add_mesh("Flawed", [*corners, *inner], BOX_FACES + (np.array(BOX_FACES) + 8).tolist())


def split_at_edges(stage, corners):
    return stage.add_mesh("Flawed", corners[np.ravel(BOX_FACES)], np.arange(24).reshape(6, 4).tolist())


WITHOUT_ADJACENT_FACES = with_faces(BOX_FACES[:1] + BOX_FACES[3:])
FLAWS = {
    **{f"no face {gone}": with_faces(BOX_FACES[:gone] + BOX_FACES[gone + 1 :]) for gone in (0, 3, 5)},
    "no opposite faces": with_faces(BOX_FACES[2:]),
    "flipped": with_faces([face[::-1] for face in BOX_FACES]),
    "half flipped": with_faces([face[::-1] for face in BOX_FACES[:3]] + BOX_FACES[3:]),
    "inner shell": with_inner_shell,
    "split": split_at_edges,
    "mirrored": mirrored,
}


def assert_flaws_change_no_depth(lab, flaws):
    stage = Stage(lab)
    corners = box_corners(stage.arm("r").centre + X, (12, 12, 12))
    stage.arm_with(stage.add_mesh("Clean", corners, BOX_FACES))
    clean = depths(lab)
    assert clean[1] == pytest.approx(deepest(stage.skin_points(), stage.weapon()), abs=0.02)
    for flaw, make in flaws.items():
        stage.arm_with(make(stage, corners))
        assert depths(lab) == pytest.approx(clean, abs=TOLERANCE_CM), flaw


def test_a_flawed_box_gives_the_clean_depths(sample):
    assert_flaws_change_no_depth(sample, FLAWS)


def test_a_missing_face_that_would_run_through_the_hand_counts(sample):
    assert_flaws_change_no_depth(sample, {"no adjacent faces": WITHOUT_ADJACENT_FACES})


def test_a_box_without_two_adjacent_faces_is_as_deep_for_capsules_and_skin(sample):
    stage = Stage(sample)
    corners = box_corners(stage.arm("r").centre + X, (12, 12, 12))
    stage.arm_with(stage.add_mesh("Clean", corners, BOX_FACES))
    clean = depths(sample)
    stage.arm_with(WITHOUT_ADJACENT_FACES(stage, corners))
    assert depths(sample)[:2] == pytest.approx(clean[:2], abs=0.01)


@pytest.mark.parametrize("flaw", ["holes", "flipped", "doubled", "mirrored"])
def test_a_flawed_rifle_gives_the_clean_depths(sample, flaw):
    stage, rifle = Stage(sample), bpy.data.objects["Rifle"]
    stage.shift("ik_hand_gun", (1.5, -1, -1))
    clean, mesh = depths(sample), bmesh.new()
    mesh.from_mesh(rifle.data)
    faces = list(mesh.faces)
    if flaw == "holes":
        bmesh.ops.delete(mesh, geom=faces[::23], context="FACES_ONLY")
    elif flaw == "flipped":
        bmesh.ops.reverse_faces(mesh, faces=faces[::2])
    elif flaw == "doubled":
        bmesh.ops.duplicate(mesh, geom=faces)
    else:
        mesh.transform(Matrix.Diagonal((-1, 1, 1, 1)))
        rifle.scale.x = -1
    mesh.to_mesh(rifle.data)
    mesh.free()
    stage.attach()
    assert min(clean) > 0.5
    assert depths(sample) == pytest.approx(clean, abs=TOLERANCE_CM)


def move_hand(drawn, side, motion):
    """Moves a whole arm rigidly, whatever its bones are parented to."""
    bones = drawn.armature.pose.bones
    for_side = [bones[name] for role, name in drawn.found["roles"].items() if role.endswith(f"_{side}")]
    change = np.linalg.inv(drawn.from_world @ np.array(drawn.armature.matrix_world))
    motion = Matrix((change @ np.array(motion) @ np.linalg.inv(change)).tolist())
    tops = [bone for bone in for_side if not set(bone.parent_recursive) & set(for_side)]
    for bone, matrix in [(bone, motion @ bone.matrix) for bone in tops]:
        bone.matrix = matrix


@pytest.mark.parametrize("name", ["sample", *ARMED])
def test_resting_grips_hold_and_spoiled_ones_do_not(lab, rig_file, name):
    lab.load_rig(rig_file(name))
    drawn, reply = Drawn(lab), lab.grip(body="skin")
    assert (reply["l"]["holding"], reply["r"]["holding"]) == (True, True), reply
    arm = drawn.arm("l")
    to_centre = Matrix.Translation(arm.centre)
    away = Matrix.Translation(-15 * arm.palm - 15 * X)
    backward = to_centre @ Matrix.Rotation(np.pi, 4, arm.along) @ to_centre.inverted()
    for motion in (away, backward):
        lab.pose_idle()
        move_hand(drawn, "l", motion)
        assert drawn.arm("l").centre == pytest.approx(apply(motion, arm.centre), abs=0.01)
        reply = lab.grip("l", body="skin", hold=True)
        assert not reply["l"]["holding"], str((motion is away, reply))
        assert not reply["ok"]


def test_the_skin_gap_is_the_nearest_vertex(sample):
    stage = Stage(sample)
    stage.relax("l")
    arm = stage.arm("l")
    stage.arm_with(stage.add_box(arm.knuckle - arm.palm * 6, (4, 4, 4), axes_along(arm.palm + 0.1 * Y)))
    grip = sample.grip("l", body="skin")["l"]
    assert grip["gap_cm"] == pytest.approx(
        signed_distance(stage.skin_points(), stage.weapon()).min(), abs=0.02
    )
    assert (grip["touching"], grip["holding"], grip["digits_touching"]) == (False, False, [])
