"""A set on another weapon, with other attachments, or in other hands."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from drawn_meshes import deepest_skin_cm, gap_cm
from played import against, cm_apart, keys_of, played
from poselab import PoseLabError

DIGITS = ("thumb", "index", "middle", "ring", "pinky")
RIFLE = ["Rifle", "Rifle Carrier", "Rifle Trigger"]


def digits_on(lab, clip, seconds, side):
    lab.pose_clip(clip, seconds)
    found = lab.describe()
    return sum(min(gap_cm(found, f"{digit}_0{bone}_{side}") for bone in "123") <= 0.4 for digit in DIGITS)


def errors(lab, clip):
    return [finding["id"] for finding in lab.findings(clip) if finding["severity"] == "error"]


def hidden_copy(name, new):
    copy = bpy.data.objects[name].copy()
    copy.name, copy.data, copy.hide_render = new, copy.data.copy(), True
    bpy.context.scene.collection.objects.link(copy)
    return copy


def thick_magazine():
    mesh = hidden_copy("Rifle Magazine", "Thick").data
    middle = Matrix.Translation(np.mean([vertex.co for vertex in mesh.vertices], axis=0))
    mesh.transform(middle @ Matrix.Scale(1.5, 4, (1, 0, 0)) @ middle.inverted())
    return {"weapon_meshes": [*RIFLE, "Thick"]}


def way_out(lab, clip, magazine):
    """The way that a magazine has gone on its weapon when it is first 4 cm from its place."""
    places = against(played(lab, clip, [magazine, "gun"]), 0, 1)[:, :3, 3]
    travel = places - places[0]
    first = travel[np.linalg.norm(travel, axis=1) > 4][0]
    return first / np.linalg.norm(first)


def test_a_pistols_reload_holds_another_guns_magazine_and_uses_its_well(lab, rig_file):
    moments = (1.3, 1.6, 1.9)
    lab.load_rig(rig_file("glock"))
    before = [digits_on(lab, "Reload", seconds, "l") for seconds in moments]
    lab.load_rig(rig_file("kriss"))
    made = lab.fit_clips(rig_file("glock"), "Reload")["clips"]["Reload"]
    after = [digits_on(lab, made["clip"], seconds, "l") for seconds in moments]
    assert min(before) >= 3
    assert np.subtract(before, after).max() <= 1
    left = errors(lab, made["clip"])
    assert len(left) <= 2
    assert {error.split(":")[1] for error in left} <= {each["subject"] for each in made["unfitted"]}
    own, fitted = (way_out(lab, clip, "mag_j_03") for clip in ("Reload", made["clip"]))
    assert np.degrees(np.arccos(own @ fitted)) < 8


@pytest.mark.slow
def test_a_hand_on_a_pump_goes_with_it(lab, rig_file):
    (clip,) = lab.load_rig(rig_file("shotgun"))["clips"]
    made = lab.retarget_clip(clip, source=rig_file("shotgun"), mend=False)
    before, after = (played(lab, each, ["hand_l", "pump", "gun"]) for each in (clip, made["clip"]))
    pumps = cm_apart(against(before, 1, 2), against(before[0], 1, 2)) > 3
    assert pumps.any()
    assert cm_apart(against(before, 0, 1), against(after, 0, 1))[pumps].max() < 1


def test_parts_are_paired_by_what_they_do_and_a_close_pair_is_doubted(sample, rig_file):
    def carried(**more):
        return sample.retarget_clip("Shoot", source=rig_file("glock"), mend=False, **more)

    made = carried()
    assert (made["parts"], made["doubts"]) == ({"side_j_03": "carrier", "mag_j_04": "magazine"}, [])
    # The trigger's bone now carries a second magazine.
    spare = hidden_copy("Rifle Magazine", "Spare")
    spare.vertex_groups[0].name = "trigger"
    parts = {"trigger": None, "spare_mag": ["trigger"]}
    sample.adjust(weapon_meshes=[*RIFLE[:2], "Rifle Magazine", "Spare"], parts=parts)
    (doubt,) = carried()["doubts"]
    other = doubt["alternatives"][0]["settings"]
    assert {doubt["chosen"]["settings"]["part_map"]["mag_j_04"], other["part_map"]["mag_j_04"]} == {
        "magazine",
        "spare_mag",
    }
    stated = carried(**other)
    assert (stated["parts"]["mag_j_04"], stated["doubts"]) == (other["part_map"]["mag_j_04"], [])


def test_only_the_frames_at_a_thicker_magazine_change(sample):
    variant, settings, keys = thick_magazine(), sample.settings(), keys_of("reload")
    fitted = sample.fit_variants({"thick": variant}, ["fire", "reload"])["variants"]["thick"]
    assert (sample.settings(), keys_of("reload")) == (settings, keys)
    assert [entry["clip"] for entry in fitted["clips"].values()] == ["fire", "reload_thick"]
    assert not fitted["needs_animator"]
    watched = ["hand_l", "middle_03_l", "hand_r", "gun", "magazine"]
    moved = cm_apart(played(sample, "reload", watched), played(sample, "reload_thick", watched))
    assert moved[:, 2:].max() < 0.01
    assert moved[[0, 1, -2, -1]].max() < 0.01 < 0.3 < moved.max()

    found, seconds = sample.adjust(**variant), np.median(np.flatnonzero(moved[:, 1] > 0.2)) / 30
    sample.pose_clip("reload", seconds)
    assert deepest_skin_cm(found) > 0.5
    assert digits_on(sample, "reload_thick", seconds, "l") >= 4
    assert deepest_skin_cm(found) < 0.25
    assert errors(sample, "reload_thick") == []


def test_the_command_writes_a_set_for_gloves(sample, call, tmp_path):
    gloves = hidden_copy("Arms", "Gloves").data
    gloves.vertices.foreach_set(
        "co", np.ravel([vertex.co + 0.003 * vertex.normal for vertex in gloves.vertices])
    )
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rifle.blend"), copy=True)
    (tmp_path / "variants.json").write_text(json.dumps({"gloves": {"arms_meshes": ["Gloves"]}}))
    done = call(
        "variants", "rifle.blend", "--variants", "variants.json", "--clip", "fire", "--out", "set.glb"
    )
    assert (done.returncode, "gloves: fitted" in done.stdout) == (0, True), done
    found = sample.load_rig(tmp_path / "set_gloves.glb")
    assert (list(found["clips"]), found["arms_meshes"]) == (["fire"], ["Gloves"])
    sample.pose_clip("fire", 0)
    assert sample.clearance(body="skin")["worst_cm"] < 0.35


def test_a_bad_variant_is_refused_and_changes_nothing(sample):
    settings, actions = sample.settings(), set(bpy.data.actions)
    for variants, cause in [
        ({}, "must map"),
        ({"a": ["Rifle"]}, "must map"),
        ({"a": {"meshes": ["Rifle"]}}, "'meshes'"),
        ({"a": {"weapon_meshes": ["Drum"]}}, "'Drum'"),
    ]:
        with pytest.raises(PoseLabError, match=cause):
            sample.fit_variants(variants, "fire")
    assert (sample.settings(), set(bpy.data.actions)) == (settings, actions)
