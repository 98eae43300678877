"""Placing holds, wrapping fingers, the hold search, and giving arms a weapon."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix, Quaternion

from drawn_meshes import deepest_skin_cm, drawn, gap_cm
from poselab import PoseLabError
from poselab.cli import main
from poselab.loading.weapons import import_weapon

DIGITS = ("thumb", "index", "middle", "ring", "pinky")
ON_MAGAZINE = [1.4, 10.5, -11]
TURN, SCALE = Euler((2.0, 0.7, -1.1)).to_matrix(), 37


@pytest.fixture(scope="module")
def loose_rifle(tmp_path_factory):
    """The sample's rifle alone, turned anyhow and far too large."""
    import poselab

    names = poselab.Lab().load_rig("sample")["weapon_meshes"]
    return written_alone(list(map(drawn, names)), names, TURN * SCALE, tmp_path_factory.mktemp("weapon"))


def written_alone(meshes, names, matrix, folder):
    bpy.ops.wm.read_homefile(use_empty=True)
    for name, (points, triangles) in zip(names, meshes, strict=True):
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata((points @ np.array(matrix).T).tolist(), [], triangles.tolist())
        bpy.context.scene.collection.objects.link(bpy.data.objects.new(name, mesh))
    path = folder / "loose rifle.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def at(lab, name):
    return np.array(lab.where([name])[name])


def touching(found, side):
    return {d for d in DIGITS if min(gap_cm(found, f"{d}_0{joint}_{side}") for joint in "23") <= 0.2}


@pytest.mark.parametrize("arms", ["wrad.blend", "sample"])
@pytest.mark.parametrize(("weapon", "real_cm"), [("ak47u", 73), ("gsh18", 18.4)])
@pytest.mark.slow(but_first=True)
def test_open_hands_take_a_weapon_from_another_file(lab, rig_file, arms, weapon, real_cm):
    lab.load_rig(rig_file(arms))
    assert lab.give_weapon(rig_file(weapon))["length_cm"] == pytest.approx(real_cm, rel=0.15)
    fits = [lab.fit_hold("r", "grip"), lab.fit_hold("l", "support")]
    assert [(fit["style"], fit["bad"]) for fit in fits] == [("grip", []), ("support", [])]
    found = lab.describe()
    assert deepest_skin_cm(found) <= 0.2
    assert lab.anatomy()["ok"]
    # On the pistol the second hand lies on the first.
    for digits in [
        touching(found, "r"),
        touching(found, "l") if weapon == "ak47u" else fits[1]["digits_touching"],
    ]:
        assert "thumb" in digits
        assert len(digits) >= 4
    assert lab.clearance(body="skin")["hand_in_hand_cm"] <= 0.4
    assert at(lab, "thumb_tip_r")[0] > at(lab, "bore")[0] > at(lab, "index_01_r")[0]
    assert lab.screen("muzzle")["on_screen"]


def test_a_weapon_is_stood_upright_at_the_stated_length(sample, loose_rifle):
    old = sample.describe()["weapon_meshes"]
    before = np.concatenate([drawn(name)[0] for name in old])
    reply = sample.give_weapon(loose_rifle, length_cm=np.ptp(before[:, 1]) * 90)
    after = np.concatenate([drawn(f"{name}.001")[0] for name in old])
    assert np.allclose(after - after.mean(axis=0), 0.9 * (before - before.mean(axis=0)), atol=0.003)
    assert reply["hidden"] == old
    assert not any(bpy.data.objects[name].visible_get() for name in old)
    muzzle = sample.where(["muzzle"], "arms")
    sample.pose_clip("reload", 1)
    assert sample.where(["muzzle"], "arms") != muzzle


LOOSE_BARRELS = {"ump45": [-1, 0, 0], "gsh18": [1, 0, 0], "ak47u": [0, -1, 0]}
HELD = ("glock", "kriss", "ak74", "akm", "mark23", "ak47", "revolver", "shotgun", "pistol")


@pytest.mark.parametrize("gun", [*LOOSE_BARRELS, *HELD])
@pytest.mark.slow(but_first=True)
def test_any_gun_turned_at_random_is_held_muzzle_forward_and_upright(lab, rig_file, gun, tmp_path):
    if gun in HELD:
        found = lab.load_rig(rig_file(gun))
        names, barrel = found["props"][0]["meshes"], found["forward"]
    else:
        names, barrel = [mesh.name for mesh in import_weapon(rig_file(gun))[1]], LOOSE_BARRELS[gun]
    turn = Quaternion(np.random.default_rng(list(gun.encode())).normal(size=4)).normalized().to_matrix()
    path = written_alone(list(map(drawn, names)), names, turn, tmp_path)
    lab.load_rig("sample")
    reply = lab.give_weapon(path)
    assert np.dot(reply["barrel"], np.array(turn) @ barrel) > 0.98
    assert np.dot(reply["up"], np.array(turn)[:, 2]) > 0.98
    assert reply["doubts"] == []


def rod(folder):
    """A baton 3 cm thick, with a guard near one end."""
    for size in ((0.015, 0.015, 0.3), (0.04, 0.04, 0.005)):
        bpy.ops.mesh.primitive_cylinder_add(vertices=16, scale=size, location=(0, 0, -0.15 * (size[2] < 0.1)))
    return written_alone(
        [drawn("Cylinder"), drawn("Cylinder.001")], ["Rod", "Guard"], Matrix.Identity(3), folder
    )


def test_a_shape_that_is_no_clear_gun_is_doubted_and_a_fist_takes_it(lab, tmp_path):
    path = rod(tmp_path)
    lab.load_rig("sample")
    (doubt,) = lab.give_weapon(path, 60)["doubts"]
    other = next(each for each in doubt["alternatives"] if each["label"] == "Back to front")["settings"]
    assert np.dot(other["barrel"], doubt["chosen"]["settings"]["barrel"]) == pytest.approx(-1, abs=0.01)
    lab.load_rig("sample")
    assert lab.give_weapon(path, 8, barrel="+X", up="+Z")["doubts"] == []
    lab.move_gun(up=45, keep_hands=())
    low = min(drawn("Rod")[0], key=lambda point: point[2])
    mark = np.add(lab.from_world(list(low))["point"], [0, 0, 7])
    reply, found = lab.fit_hold("r", list(mark), "fist"), lab.describe()
    assert (reply["holding"], len(touching(found, "r")) >= 4) == (True, True)
    assert deepest_skin_cm(found) <= 0.2
    assert at(lab, "index_01_r")[2] > at(lab, "pinky_01_r")[2] + 4


def test_a_hand_goes_round_a_foregrip(lab, rig_file):
    found = lab.load_rig(rig_file("kriss"))
    artists = at(lab, "middle_01_l")
    assert lab.fit_hold("l", "support", "foregrip")["bad"] == []
    assert len(touching(found, "l")) == 5
    assert np.linalg.norm(at(lab, "middle_01_l") - artists) < 4


def test_a_stated_barrel_and_up_are_kept(sample, loose_rifle):
    backward, down = (list(TURN @ Matrix.Identity(3)[axis] * sign) for axis, sign in ((1, 1), (2, -1)))
    reply = sample.give_weapon(loose_rifle, 80, barrel=backward, up=down)
    assert np.allclose([reply["barrel"], reply["up"]], [backward, down], atol=0.002)


def test_a_refused_weapon_leaves_nothing_behind(sample, loose_rifle):
    objects, found = set(bpy.data.objects), sample.describe()
    for options, cause in (({"length_cm": 0}, "length_cm"), ({"barrel": "X", "up": "-X"}, "one line")):
        with pytest.raises(PoseLabError, match=cause):
            sample.give_weapon(loose_rifle, **options)
    assert (set(bpy.data.objects), sample.describe()) == (objects, found)


def test_each_style_holds_in_its_own_way(sample):
    found = sample.describe()

    def fit(side, mark, style):
        assert sample.fit_hold(side, mark, style)["bad"] == []
        assert deepest_skin_cm(found) <= 0.2
        assert sample.anatomy()["ok"]

    fit("r", "grip", "grip")
    assert at(sample, "index_tip_r")[0] < -1
    assert sample.anatomy()["r"]["fingers"]["index_02"][0] < 30
    fit("r", "grip", "trigger")
    assert at(sample, "index_tip_r")[0] > 0
    fit("l", ON_MAGAZINE, "pinch")
    assert at(sample, "thumb_tip_l")[0] * at(sample, "index_tip_l")[0] < 0
    assert sample.grip("l", body="skin")["l"]["grasping"]
    fit("l", ON_MAGAZINE, "auto")
    assert len(touching(found, "l")) == 5
    fit("l", [0, 24, 8.5], "rest")
    assert at(sample, "middle_01_l")[2] > 8


def test_a_new_hold_is_the_same_every_time(sample):
    first, skin = sample.fit_hold("l", "support"), drawn("Arms")[0]
    sample.pose_idle()
    assert sample.fit_hold("l", "support") == first
    assert np.array_equal(drawn("Arms")[0], skin)


def test_a_mark_out_of_reach_says_by_how_much(sample):
    reply = sample.fit_hold("r", [0, 52, 4], "support")
    assert not reply["ok"]
    assert "cm too short to reach" in reply["bad"][0]


def test_open_fingers_wrap_and_the_wrist_stays(sample):
    found = sample.describe()
    for bone in bpy.data.objects["Sample"].pose.bones:
        if bone.name.startswith(DIGITS):
            bone.matrix_basis = Matrix()
    bpy.context.view_layer.update()
    wrists = sample.where(["hand_l", "hand_r"])
    assert [sample.wrap_fingers(side)["bad"] for side in "rl"] == [[], []]
    assert sample.where(["hand_l", "hand_r"]) == wrists
    assert deepest_skin_cm(found) <= 0.2
    assert all(len(touching(found, side)) >= 4 for side in "lr")


def test_the_hold_search_takes_the_nearest_place_that_passes(sample):
    wrist = at(sample, "hand_l")
    mark = ((wrist + at(sample, "middle_01_l")) / 2 - [0, 3, 0]).tolist()
    reply = sample.solve_grip("l", mark, clearance_max_cm=0.8)
    assert (reply["found"], reply["tried"], len(reply["rows"])) == (True, 225, 12)
    passing = [row for row in reply["rows"] if row["ok"]]
    along = reply["best"]["along_cm"]
    assert abs(along) == min(abs(row["along_cm"]) for row in passing) <= 4
    assert reply["best"]["palm_gap_cm"] == 0.15
    assert at(sample, "hand_l")[1] == pytest.approx(wrist[1] - 3 + along, abs=0.5)
    assert sample.anatomy("l")["ok"]
    assert sample.grip("l")["l"]["holding"]
    assert sample.clearance("l", ignore=["palm"])["worst_cm"] == reply["best"]["clearance_cm"]
    assert sample.view_cover() == reply["best"]["view"]
    sample.snapshot("load", "solve_grip_start")
    assert np.array_equal(at(sample, "hand_l"), wrist)

    reply = sample.solve_grip("l", mark, (-2, 2), 3, view_budget={"bottom_middle": 0}, rolls=[0])
    assert (reply["found"], reply["best"]) == (False, None)
    assert [counts["view"] for counts in reply["failed_at"].values()] == [5, 5, 5]
    assert np.array_equal(at(sample, "hand_l"), wrist)


def test_bad_calls_are_refused(sample):
    for call, cause in (
        (lambda: sample.fit_hold("l", [0, 0, 90]), "cm from the weapon"),
        (lambda: sample.fit_hold("l", "nowhere"), "nowhere"),
        (lambda: sample.fit_hold("l", "grip", "claw"), "claw"),
        (lambda: sample.fit_hold("r", "grip", "support"), "Fit the left hand first"),
        (lambda: sample.solve_grip("l", "support", steps=0), "0 holds"),
        (lambda: sample.solve_grip("l", "support", view_budget={"top": 1}), "top"),
    ):
        with pytest.raises(PoseLabError, match=cause):
            call()


@pytest.mark.slow
def test_the_command_writes_a_file_whose_idle_is_the_hold(lab, loose_rifle, tmp_path):
    out, sheet = tmp_path / "armed.blend", tmp_path / "hands.png"
    assert (
        main(["hold", "sample", "--weapon", str(loose_rifle), "--out", str(out), "--sheet", str(sheet)]) == 0
    )
    assert sheet.read_bytes().startswith(b"\x89PNG")
    found = lab.load_rig(out)
    assert {"hold", "reload"} <= set(found["clips"])
    assert deepest_skin_cm(found) <= 0.2
    assert all(len(touching(found, side)) >= 4 for side in "lr")
