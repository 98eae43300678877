"""The command line, as a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest

from exported_sample import open_sample
from poselab import cli
from poselab.loading.rig_list import SAMPLE_FILE

PNG = b"\x89PNG"


@pytest.fixture(scope="module")
def start_up_notes():
    """How many lines Blender has to say about this computer, such as that it has no /etc/mtab."""
    command = [sys.executable, "-c", "import poselab, os; os._exit(0)"]
    started = subprocess.run(command, env=dict(os.environ), capture_output=True, text=True, check=True)
    return len(started.stderr.splitlines())


@pytest.fixture
def run(tmp_path, start_up_notes):
    def run(*arguments, **environment):
        source = {"PYTHONPATH": str(Path(cli.__file__).parents[2])}
        result = subprocess.run(
            [sys.executable, "-m", "poselab", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | source | environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        result.stderr = "".join(result.stderr.splitlines(keepends=True)[start_up_notes:])
        return result

    return run


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("broken")
    open_sample()
    bpy.ops.export_scene.fbx(filepath=str(folder / "whole.fbx"), bake_anim=False)
    bpy.ops.export_scene.gltf(filepath=str(folder / "whole.glb"), export_animations=False)
    for name in ("whole", "short_bin", "no_bin"):
        options = {"export_format": "GLTF_SEPARATE", "export_animations": False}
        bpy.ops.export_scene.gltf(filepath=str(folder / f"{name}.gltf"), **options)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "whole.blend"), compress=False)
    for suffix in (".fbx", ".glb", ".gltf", ".blend"):
        data = (folder / f"whole{suffix}").read_bytes()
        (folder / f"cut{suffix}").write_bytes(data[: len(data) // 2])
        (folder / f"empty{suffix}").touch()
    (folder / "cut_packed.blend").write_bytes(SAMPLE_FILE.read_bytes()[:100_000])
    os.truncate(folder / "short_bin.bin", 1000)
    (folder / "no_bin.bin").unlink()
    (folder / "text.fbx").write_text("; FBX 7.4.0 project file\nFBXHeaderExtension:  {\n}\n")
    (folder / "pointer.fbx").write_text("version https://git-lfs.github.com/spec/v1\n")
    (folder / "list.gltf").write_text("[]")
    (folder / "notes.txt").touch()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.export_scene.gltf(filepath=str(folder / "cube.glb"))
    bpy.ops.object.armature_add()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "one_bone.blend"))
    return folder


def assert_refused(result, *words):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("poselab: ")
    assert "Traceback" not in line
    assert all(word in line for word in words), line


@pytest.mark.slow
def test_demo(run, tmp_path):
    result = run("demo")
    assert (result.returncode, result.stderr) == (0, "")
    assert "faulty (169 frames): 5 findings" in result.stdout
    pictures = list((tmp_path / "out" / "renders").iterdir())
    assert [(str(path) in result.stdout, path.read_bytes()[:4]) for path in pictures] == [(True, PNG)] * 3


@pytest.mark.parametrize("file", ["whole.blend", "whole.fbx", "whole.glb"])
def test_describe_prints_json_and_nothing_else(run, broken, file):
    result = run("describe", broken / file)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout)["roles"]["hand_l"] == "hand_l"


def test_a_studios_colour_settings_stay_out_of_the_output(run):
    config = Path(bpy.utils.system_resource("DATAFILES")) / "colormanagement" / "config.ocio"
    assert json.loads(run("describe", "sample", OCIO=str(config)).stdout)["armature"] == "Sample"


def test_findings_exit_1_and_reach_the_report_and_the_sheet(run, tmp_path):
    result = run(
        "check", "sample", "--clip", "faulty", "--clip", "fire", "--json", "new/r.json", "--sheet", "s.png"
    )
    assert (result.returncode, result.stderr) == (1, "")
    report = json.loads((tmp_path / "new" / "r.json").read_text())
    assert (report["spec"], report["passed"]) == ("poselab-report/1", False)
    clips = report["rigs"][0]["clips"]
    assert {name: len(clip["findings"]) for name, clip in clips.items()} == {"faulty": 5, "fire": 0}
    assert all(finding["message"] in result.stdout for finding in clips["faulty"]["findings"])
    kinds = [line.split(":")[0].strip() for line in result.stdout.splitlines()[1:11:2]]
    assert kinds == [finding["severity"].capitalize() for finding in clips["faulty"]["findings"]]
    assert (tmp_path / "s.png").read_bytes()[:4] == PNG


def test_a_good_clip_exits_0(call):
    result = call("check", "sample", "--clip", "fire")
    assert (result.returncode, result.stdout) == (0, "sample\n  fire (13 frames): no findings\n")


def test_a_failed_check_from_a_list_exits_1(call, tmp_path):
    (tmp_path / "checks.json").write_text('[{"type": "pop", "max_cm_per_s": 1}, {"type": "anatomy"}]')
    result = call("check", "sample", "--clip", "fire", "--checks", "checks.json", "--json", "r.json")
    rows = json.loads((tmp_path / "r.json").read_text())["rigs"][0]["clips"]["fire"]["checks"]
    assert (result.returncode, [row["passed"] for row in rows]) == (1, [False, True])
    assert "FAILED" in result.stdout


def test_sheet_prints_its_path(call, tmp_path):
    result = call("sheet", "sample", "--clip", "fire", "--at", 0.1, "--views", "eye,top", "--out", "s.png")
    assert (result.returncode, result.stdout) == (0, f"{tmp_path / 's.png'}\n")
    assert (tmp_path / "s.png").read_bytes()[:4] == PNG


def test_a_warning_goes_to_standard_error(call, tmp_path):
    (tmp_path / "rigs.json").write_text('{"mine": {"builtin": true, "eyes": [0, 0, 1]}}')
    result = call("describe", "mine", "--rigs", "rigs.json")
    assert (result.returncode, json.loads(result.stdout)["rig"]) == (0, "mine")
    assert ["'eyes'" in line for line in result.stderr.splitlines()] == [True]


@pytest.mark.parametrize("file", ["cut.blend", "cut.fbx", "short_bin.gltf"])
def test_the_process_ends_cleanly_after_a_damaged_file(run, broken, file):
    assert_refused(run("check", broken / file), file, "Cannot read")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        *((f"empty{suffix}", "is empty") for suffix in (".blend", ".fbx", ".glb", ".gltf")),
        *((file, "Cannot read") for file in ("cut.glb", "cut.gltf", "cut_packed.blend", "list.gltf")),
        ("no_bin.gltf", "no_bin.bin"),
        ("text.fbx", "binary"),
        ("pointer.fbx", "git lfs pull"),
        ("absent.fbx", "does not exist"),
        ("notes.txt", ".gltf file"),
        ("cube.glb", "No arms"),
        ("one_bone.blend", "No arms"),
    ],
)
def test_a_file_that_cannot_be_used(call, broken, file, cause):
    assert_refused(call("check", broken / file), file, cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["inspect"], "inspect"),
        (["check"], "RIG"),
        (["check", "smaple"], "sample"),
        (["check", "sample", "--clip", "jump"], "Unknown clip 'jump'"),
        (["check", "sample", "--json", "sample.blend"], "never written"),
        (["check", "sample", "--json", "."], "folder"),
        (["check", "sample", "--sheet", "s.jpg"], ".png"),
        (["check", "sample", "--checks", "absent.json"], "absent.json"),
        (["check", "sample", "--rigs", "absent.json"], "absent.json"),
        (["sheet", "sample", "--views", "below"], "below"),
        (["sheet", "sample", "--at", "1"], "--clip"),
        (["sheet", "sample", "--clip", "fire", "--at", "nan"], "finite"),
    ],
)
def test_a_bad_call(call, arguments, cause):
    assert_refused(call(*arguments), cause)


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ([{"type": "wobble"}], "wobble"),
        ([{"type": "pop", "bones": ["paw"]}], "paw"),
        (None, "list"),
        ([], "list"),
    ],
)
def test_a_bad_list_of_checks(call, tmp_path, checks, cause):
    (tmp_path / "checks.json").write_text(json.dumps(checks))
    assert_refused(call("check", "sample", "--clip", "fire", "--checks", "checks.json"), cause)


def test_a_job_shows_the_details_that_it_offers(call, tmp_path, monkeypatch):
    (tmp_path / "job.json").write_text(json.dumps([{"tool": "render_findings", "args": {"clips": 7}}]))
    brief = call("run", "job.json").stderr
    assert ("POSELAB_VERBOSE" in brief, "Traceback" in brief) == (True, False)
    monkeypatch.setenv("POSELAB_VERBOSE", "1")
    assert "Traceback" in call("run", "job.json").stderr
