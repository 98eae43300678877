"""Planted feet, scaled legs and merged tracks, on Blender's evaluation and by trigonometry."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest

from conftest import published
from footage import write_json
from poselab import PoseLabError, keypoints
from poselab.keypoints import JOINTS

LEG = 1.5
"""The walk rig's, in Blender's units."""


@pytest.fixture
def walk():
    return published("pose-rigc-walk")


def ankles(frames):
    """(frames, right and left, x and height)"""
    armature, places = next(thing for thing in bpy.data.objects if thing.pose), []
    for frame in range(frames):
        bpy.context.scene.frame_set(frame)
        places.append([armature.pose.bones[f"leg_{side}1"].tail.xz[:] for side in "rl"])
    return np.array(places)


def altered(walk, change):
    """The walk's first pose for two seconds, with its joints moved by `change(frame, joint)`."""
    sequence = json.loads((walk / "pose.json").read_text())
    joints = sequence["frames"][0]["people"][0]["joints"]
    for point in ("knee", "ankle"):
        joints[f"l_{point}"]["at"][1] = joints[f"r_{point}"]["at"][1] - 2

    def moved(frame):
        return {
            name: own | {"at": np.add(own["at"], change(frame, name)).tolist()}
            for name, own in joints.items()
        }

    sequence["frames"] = [
        {"t": frame / 24, "people": [{"id": "a", "joints": moved(frame)}]} for frame in range(48)
    ]
    sequence["cleaned"]["params"]["loop"] = False
    del sequence["travel"]
    return sequence


def test_the_published_walk_keeps_its_supporting_ankle(walk, call):
    files = ["--rig", walk / "rig.json", "--map", walk / "map.json", "--pose", walk / "pose.json"]
    line = "--out f.json --name walk --plant-feet --leg-scale 0.8,1.05 --build walk-build"
    result = call("keypoints", "retarget", *files, *line.split())
    assert (result.returncode, "FEET" in result.stdout, "LEG-SCALE" in result.stdout) == (0, True, True)
    bpy.ops.wm.open_mainfile(filepath=str(Path("walk-build/walk.blend").absolute()))
    places, seen = ankles(25), keypoints.read(walk / "pose.json").positions
    supports = json.loads(Path("f.report.json").read_text())["feet"]["supports"]
    assert {support["ankle"] for support in supports} == {"r_ankle", "l_ankle"}
    for support in supports:
        (first, last), side = support["frames"], "rl".index(support["ankle"][0])
        assert np.ptp(places[first : last + 1, side], axis=0).max() < 0.01 * LEG
        own, other = (seen[first : last + 1, JOINTS.index(f"{'rl'[at]}_ankle"), 1] for at in (side, 1 - side))
        assert (own > other - 3).all()
    assert places[24] == pytest.approx(places[0], abs=1e-4)

    # The motion file gives the same ankles, posed here as rig-c poses them.
    bones = {bone["name"]: bone for bone in json.loads((walk / "rig.json").read_text())["bones"]}
    tracks = json.loads(Path("f.json").read_text())["animations"]["walk"]["tracks"]
    for frame in (3, 9, 17):
        keys = {(track["bone"], track["property"]): track["keys"][frame]["v"] for track in tracks}
        matrix, place = np.eye(2), np.add((0, bones["hip"]["y"]), keys["hip", "translate"])
        for name in ("leg_l0", "leg_l1"):
            place, turn = (
                place + matrix @ (bones[name]["x"], 0),
                np.radians(bones[name]["rotation"] + keys[name, "rotate"][0]),
            )
            matrix = (
                matrix
                @ [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]
                @ np.diag([*keys[name, "scalex"], 1])
            )
        assert (place + matrix @ (70, 0)) / 100 == pytest.approx(places[frame, 1], abs=2e-4)
        lengths = np.linalg.norm(seen[:, JOINTS.index("l_knee")] - seen[:, JOINTS.index("l_ankle")], axis=1)
        wanted = np.clip(lengths[frame] / np.percentile(lengths, 95), 0.8, 1.05)
        assert np.linalg.norm(matrix[:, 0]) == pytest.approx(wanted, abs=1e-4)


def test_a_jump_leaves_the_floor_and_a_step_travels(walk):
    def change(frame, _joint):
        return 8 * np.clip(frame - 30, 0, 5), -40 * (10 <= frame < 16)

    report = keypoints.retarget(walk / "rig.json", altered(walk, change), walk / "map.json", plant_feet=True)
    assert [jump["frames"] for jump in report["feet"]["jumps"]] == [[10, 15]]
    assert [step["frames"] for step in report["feet"]["steps"]] == [[31, 35]]
    right, scale = ankles(48)[:, 0], report["scale"]["factor"] / 100
    assert right[13] - right[0] == pytest.approx((0, 40 * scale), abs=0.01)
    assert right[47] - right[0] == pytest.approx((40 * scale, 0), abs=0.01)


def test_a_stance_sets_the_free_foot_down(walk):
    still = altered(walk, lambda _, joint: (9 * (joint == "l_ankle"), 0))
    gaps = []
    for stance in (None, 0.1):
        report = keypoints.retarget(
            walk / "rig.json", still, walk / "map.json", plant_feet=True, stance=stance
        )
        gaps.append(abs(np.diff(ankles(3)[2, :, 1])[0]))
    assert gaps[1] < 1e-4 < 0.005 < gaps[0]
    assert any(line.startswith("STANCE l_ankle") for line in report["lines"])


def test_tracks_are_merged_or_refused(walk, tmp_path):
    def merged(*tracks, spec="rig-pose-tracks/1"):
        file = write_json(tmp_path / "tracks.json", {"spec": spec, "tracks": tracks})
        return keypoints.retarget(
            walk / "rig.json", walk / "pose.json", walk / "map.json", merge=file, out=tmp_path / "m.json"
        )

    blink = {"bone": "eye_l", "property": "scaley", "keys": [{"t": 0.13, "v": [1]}, {"t": 0.2, "v": [0.1]}]}
    assert merged(blink)["merged"] == [{"bone": "eye_l", "property": "scaley", "keys": 2}]
    assert blink in json.loads((tmp_path / "m.json").read_text())["animations"]["dance"]["tracks"]
    for code, tracks in {
        "MERGE_CONFLICT": [blink | {"bone": "head", "property": "rotate"}],
        "MERGE_TIME": [blink | {"keys": [{"t": 2, "v": [1]}]}],
        "MERGE_SPEC": [{"bone": "eye_l"}],
    }.items():
        with pytest.raises(keypoints.RefusedError, match=code):
            merged(*tracks)
    with pytest.raises(keypoints.RefusedError, match="MERGE_SPEC"):
        merged(blink, spec="other/1")


def test_what_the_leg_options_refuse(walk):
    mapping, files = json.loads((walk / "map.json").read_text()), (walk / "rig.json", walk / "pose.json")
    with pytest.raises(keypoints.RefusedError, match="LEGS_MAP"):
        keypoints.retarget(*files, mapping | {"chains": mapping["chains"][:-1]}, plant_feet=True)
    for cause, options in {
        "--plant-feet": {"stance": 0.1},
        "--reduce": {"leg_scale": (0.8, 1), "reduce": 1},
    }.items():
        with pytest.raises(PoseLabError, match=cause):
            keypoints.retarget(*files, mapping, **options)
    mapping["chains"][-1]["range"] = {"leg_l0": [-20, 20]}
    with pytest.raises(keypoints.RefusedError, match="LEGS_RANGE"):
        keypoints.retarget(*files, mapping, leg_scale=(0.8, 1))
