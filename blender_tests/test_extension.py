"""The extension zip, built here and installed into a Blender that has never seen Pose Lab."""

import json
import os
import subprocess
import sys
import sysconfig
import textwrap
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MODULE = "bl_ext.user_default.poselab"

# Python starts without `site`, so it finds bpy and numpy but reads no .pth file that leads to this tree.
PRELUDE = f"""
import importlib.util, json, sys
sys.path.append({sysconfig.get_path("platlib")!r})
assert importlib.util.find_spec("poselab") is None, "poselab can be imported without the extension"
import bpy
"""


def build(*arguments):
    command = [sys.executable, ROOT / "scripts" / "build_extension.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def in_clean_blender(home, script):
    """Runs the script in a new background Blender, and gives the value it left in `reply`."""
    reply = home / "reply.json"
    reply.unlink(missing_ok=True)
    ending = f"\nwith open({str(reply)!r}, 'w') as file: json.dump(reply, file)"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BLENDER_")}
    environment |= {"BLENDER_USER_RESOURCES": str(home), "POSELAB_OUT": str(home / "out"), "POSELAB_RIGS": ""}
    command = [sys.executable, "-I", "-S", "-c", PRELUDE + textwrap.dedent(script) + ending]
    run = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    return json.loads(reply.read_text())


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    if given := os.environ.get("POSELAB_TEST_ZIP"):
        return Path(given).resolve()
    run = build("--out", tmp_path_factory.mktemp("dist"))
    assert run.returncode == 0, run.stderr
    return Path(run.stdout.strip())


@pytest.fixture(scope="module")
def home(archive, tmp_path_factory):
    """Blender's user folder, with the extension installed and enabled."""
    folder = tmp_path_factory.mktemp("blender")
    script = f"""
        bpy.ops.extensions.package_install_files(
            filepath={str(archive)!r}, repo="user_default", enable_on_install=True
        )
        bpy.ops.wm.save_userpref()
        reply = bpy.context.preferences.addons.keys()
    """
    assert MODULE in in_clean_blender(folder, script)
    return folder


def test_the_zip_holds_one_wheel_and_names_its_version_and_platform(archive):
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    with zipfile.ZipFile(archive) as contents:
        manifest = tomllib.loads(contents.read("blender_manifest.toml").decode())
        files = {name for name in contents.namelist() if not name.endswith("/")}
    (wheel,), (platform,) = manifest["wheels"], manifest["platforms"]
    assert archive.name == f"poselab-{version}-{platform}.zip"
    assert "-abi3-" in wheel
    assert files == {"__init__.py", "blender_manifest.toml", "LICENSE", wheel.removeprefix("./")}


def test_a_background_script_checks_a_clip(home):
    script = """
        bpy.ops.wm.read_userpref()
        import poselab
        lab = poselab.Lab()
        lab.load_rig("sample")
        reply = {"file": poselab.__file__, "faulty": lab.findings("faulty"), "idle": lab.findings("idle")}
        reply["sheet"] = lab.render()["path"]
    """
    reply = in_clean_blender(home, script)
    assert Path(reply["file"]).resolve().is_relative_to(home.resolve() / "extensions")
    assert len(reply["faulty"]) >= 5, "the sample has five planted faults"
    assert reply["idle"] == []
    assert Path(reply["sheet"]).read_bytes().startswith(b"\x89PNG")


def test_the_sidebar_comes_and_goes_with_the_extension(home):
    script = f"""
        def panels():
            kinds = bpy.types.Panel.__subclasses__()
            return [kind.__name__ for kind in kinds if kind.is_registered and "poselab" in kind.__module__]

        bpy.ops.wm.read_userpref()
        reply = [panels()]
        bpy.ops.preferences.addon_disable(module={MODULE!r})
        reply.append(panels())
    """
    enabled, disabled = in_clean_blender(home, script)
    assert enabled
    assert not disabled


@pytest.mark.parametrize(
    ("name", "message"),
    [("poselab-0.0.0-cp311-abi3-win_amd64.whl", "Make them agree"), ("poselab-0.0.0-any.whl", "platform")],
)
def test_the_wrong_wheel_is_refused(tmp_path, name, message):
    (tmp_path / name).touch()
    run = build("--wheel", tmp_path / name, "--out", tmp_path / "dist")
    assert run.returncode != 0
    assert message in run.stderr
    assert not (tmp_path / "dist").exists()
