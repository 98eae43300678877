"""Fixtures for tests in real Blender."""

import logging
import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest

import poselab
from poselab import cli

BESIDE_THE_REPOSITORY = Path(__file__).resolve().parents[2] / "shared" / "data"
# Resolved, as the paths in replies are: the folder may be a link.
DATA = Path(os.environ.get("POSELAB_TEST_DATA") or BESIDE_THE_REPOSITORY).resolve()
STORED = Path(__file__).resolve().with_name("stored")

PUBLISHED = {
    "glock": "fp-glock17/scene.gltf",
    "kriss": "fp-kriss/scene.gltf",
    "ak74": "fp-ak74-djmaesen/scene.gltf",
    "ak47": "fp-ak47-kursat/scene.gltf",
    "akm": "fp-akm-jtoastie/FpsRig.glb",
    "mark23": "fp-mark23/scene.gltf",
    "revolver": "fp-revolver-djmaesen/gun_magnum_revolver.glb",
    "shotgun": "fp-shotgun-djmaesen/arms@shotgun.fbx",
    "pistol": "fp-pistol-unity/Pistol.fbx",
    "bow": "fp-bow-levrai/animated_fps_bow-opt.glb",
    "sword": "fp-sword-pogle/Arms.fbx",
    "xr": "hand-xr/Hand_Glove_R.gltf",
    "wrad.blend": "fp-wrad-ik/arms.blend",
    "wrad.fbx": "fp-wrad-ik/arms.fbx",
    "wrad.glb": "fp-wrad-ik/arms.glb",
    "ak47u": "gun-ak47u/scene.gltf",
    "gsh18": "gun-gsh18/low-poly_gsh-18.glb",
    "ump45": "gun-ump45/scene.gltf",
    "body": "body-quaternius-ue/human-male.glb",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in items:
        slow = item.get_closest_marker("slow")
        if slow and slow.kwargs.get("but_first") and item.function not in seen:
            seen.add(item.function)
            item.own_markers.remove(slow)


def published(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not in ../shared/data")
    return DATA / name


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("POSELAB_OUT", str(tmp_path / "out"))
    monkeypatch.delenv("POSELAB_RIGS", raising=False)


@pytest.fixture
def lab():
    """A Lab with no rig, in an empty file."""
    bpy.ops.wm.read_homefile(use_empty=True)
    return poselab.Lab()


@pytest.fixture
def sample(lab):
    """A Lab with the sample rig at idle."""
    lab.load_rig("sample")
    return lab


@pytest.fixture
def boxes(lab):
    """A Lab with a tiny rig of boxes, for tests that need many rounds. Its clip `bend` has one fault."""
    lab.load_rig(STORED / "setup-1.blend")
    return lab


@pytest.fixture
def call(tmp_path, monkeypatch, capfd):
    """The command line in this process, which spares starting Blender."""
    monkeypatch.chdir(tmp_path)

    # The glTF add-on's log writes to whichever stream it first saw, which here is one of pytest's.
    monkeypatch.setattr(logging.Logger, "isEnabledFor", lambda *_: False)

    def call(*arguments):
        capfd.readouterr()
        code = cli.main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, code, *capfd.readouterr())

    return call


@pytest.fixture(scope="session")
def rig_file():
    """Gives what `load_rig` takes for "sample" or a key of PUBLISHED. Skips the test if that is absent."""
    return lambda name: name if name == "sample" else published(PUBLISHED[name])


@pytest.fixture(scope="session")
def rigify_file(tmp_path_factory):
    """Rigify's human metarig and its rig. Made apart, as a Blender that has loaded Rigify hangs at exit."""
    path = tmp_path_factory.mktemp("rigify") / "human.blend"
    script = f"""
import os, bpy, addon_utils
bpy.ops.wm.read_homefile(use_empty=True)
addon_utils.enable("rigify", default_set=True)
bpy.ops.object.armature_human_metarig_add()
bpy.ops.pose.rigify_generate()
bpy.ops.object.mode_set(mode="OBJECT")
bpy.ops.wm.save_as_mainfile(filepath={str(path)!r})
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)
    return path
