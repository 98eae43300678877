"""Exported files in real, headless Godot, against Blender's evaluation."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest

GODOT = shutil.which(os.environ.get("POSELAB_GODOT", "godot"))
pytestmark = pytest.mark.skipif(not GODOT, reason="There is no godot on the PATH, nor in POSELAB_GODOT")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "game").mkdir()
    (tmp_path / "game" / "project.godot").write_text("config_version=5\n")
    shutil.copy(Path(__file__).with_name("godot") / "play.gd", tmp_path / "game")
    return tmp_path / "game"


def godot(project, *arguments):
    home = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(project.parent / "home"))
    command = [GODOT, "--headless", "--path", project, *arguments]
    subprocess.run(command, env=os.environ | home, check=True, capture_output=True, timeout=120)


def played(project, model, times):
    asked, answer = project.parent / "asked.json", project.parent / "answer.json"
    asked.write_text(json.dumps(times))
    godot(
        project,
        "--quit-after",
        "100",
        "--script",
        "play.gd",
        "--",
        f"res://{model.relative_to(project).as_posix()}",
        asked,
        answer,
    )
    return json.loads(answer.read_text())


def worst_cm(lab, project, model, clips, keeps_empty_start, cm_per_unit):
    """For each clip in the file, how far any joint is from Blender's on any frame."""
    rig, render = lab.describe(), bpy.context.scene.render
    armature, scene_fps = bpy.data.objects[rig["armature"]], render.fps / render.fps_base
    about = {name: rig["clips"][clip] for name, clip in clips.items()}
    frames = {name: np.arange(own["frames"]) / own["fps"] for name, own in about.items()}
    starts = {name: own["first_frame"] / scene_fps * keeps_empty_start for name, own in about.items()}
    found = played(project, model, {name: (own + starts[name]).tolist() for name, own in frames.items()})[
        "clips"
    ]
    assert set(found) == set(clips)
    worst = dict.fromkeys(clips, 0.0)
    for name, clip in clips.items():
        for seconds, skeletons in zip(frames[name], found[name], strict=True):
            lab.pose_clip(clip, seconds)
            (joints,) = (own for own in skeletons if rig["roles"]["hand_r"] in own)
            bones = [bone for bone in armature.pose.bones if bone.name in joints]
            wanted = np.array([armature.matrix_world @ bone.head for bone in bones]) * rig["cm_per_unit"]
            got = np.array([joints[bone.name] for bone in bones])[:, [0, 2, 1]] * (1, -1, 1) * cm_per_unit
            worst[name] = max(worst[name], np.linalg.norm(got - wanted, axis=1).max())
    return worst


@pytest.mark.parametrize("rig", ["glock", "kriss", "mark23", "ak74", "ak47", "akm", "revolver", "bow"])
def test_a_drop_in_takes_the_place_of_its_source(lab, rig_file, project, rig):
    source = rig_file(rig)
    found = lab.load_rig(source)
    clip = max(found["clips"], key=lambda name: ("reload" in name.lower(), -len(name)))
    mended = lab.mend(clip)["clips"][clip]["clip"]
    model = Path(lab.save_rig(project / "new" / source.name, engine="godot", drop_in=True)["path"])
    shutil.copytree(source.parent, project / "old", copy_function=shutil.copyfile)
    godot(project, "--import")
    assert played(project, model, {})["paths"] == played(project, project / "old" / source.name, {})["paths"]
    clips = {name: name for name in found["clips"]} | {clip: mended}
    worst = worst_cm(lab, project, model, clips, True, found["cm_per_unit"])
    assert worst[clip] < 0.01
    # The others have the source's keys, which Blender's importer rounds and blends in its own way.
    assert max(worst.values()) < (0.05 if rig in ("akm", "bow") else 0.01)


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_a_new_file_is_exact_with_our_settings_and_not_without(sample, project, suffix):
    clips = {name: name for name in ("reload", "fire")}
    model = Path(sample.save_rig(project / f"arms.{suffix}", clips, engine="godot")["path"])
    plain = Path(shutil.copy(model, project / f"plain.{suffix}"))
    godot(project, "--import")
    assert max(worst_cm(sample, project, model, clips, False, 100).values()) < 0.01
    assert max(worst_cm(sample, project, plain, clips, False, 100).values()) > 0.01
    settings = Path(f"{model}.import").read_text()
    again = sample.save_rig(model, clips, engine="godot")
    assert "has Godot keep every key" in again["notes"][0]
    assert Path(f"{model}.import").read_text() == settings
