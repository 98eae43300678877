"""A file appears whole or not at all, and a name from a file is only ever a name."""

import json
import os
import shutil
import signal
import subprocess
import sys
import unicodedata
from pathlib import Path

import bpy
import pytest

import poselab
from conftest import STORED
from exported_sample import curves
from poselab.support import files

needs_size_limit = pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on a process's files")
OLD = {
    **dict.fromkeys(("rig.blend", "rig.fbx", "rig.glb", "clips/idle.pose.json", "sheet.png"), b"old"),
    **dict.fromkeys(("points.json", "report.json", "report.xml", "rigs.json"), b"{}"),
    "baseline.json": (STORED / "baseline-1.json").read_bytes(),
}


def contents(folder):
    return {f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def write_again(folder, *arguments):
    (folder / "clips").mkdir()
    for name, data in OLD.items():
        (folder / name).write_bytes(data)
    command = [sys.executable, "-B", Path(__file__).with_name("writing.py"), folder, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


@needs_size_limit
def test_a_full_disk_leaves_old_files_whole_and_nothing_beside_them(tmp_path):
    result = write_again(tmp_path, "full")
    assert result.returncode == 0, result.stderr
    errors = json.loads(result.stdout.splitlines()[-1])
    assert errors.keys() == OLD.keys()
    assert [text for text in errors.values() if not text.startswith("PoseLabError: ")] == []
    assert result.stderr.count("poselab: Cannot write") == 3
    assert contents(tmp_path) == OLD


@needs_size_limit
@pytest.mark.parametrize("name", ["rig.blend", "rig.fbx", "baseline.json"])
def test_a_process_killed_in_a_write_leaves_old_files_whole(tmp_path, name):
    assert write_again(tmp_path, "killed", name).returncode == -signal.SIGXFSZ
    left = contents(tmp_path)
    (begun,) = left.keys() - OLD.keys()
    assert begun.startswith("."), "a hidden file is not taken for a rig"
    assert left == OLD | {begun: left[begun]}


def test_a_file_in_use_is_waited_for_and_then_named(tmp_path, monkeypatch):
    """As on Windows, where an open file cannot be replaced."""
    path, replace, refusals = tmp_path / "sheet.png", Path.replace, [1, 1]

    def replace_unless_in_use(source, target):
        if refusals and refusals.pop():
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(files, "_PAUSES_WHILE_IN_USE_S", (0, 0))
    monkeypatch.setattr(Path, "replace", replace_unless_in_use)
    files.write_whole(path, b"first")
    refusals += [1, 1, 1]
    with pytest.raises(poselab.PoseLabError, match="open in another program"):
        files.write_whole(path, b"second")
    assert contents(tmp_path) == {"sheet.png": b"first"}


def test_accents_are_found_as_macos_spells_them(tmp_path):
    shutil.copy(STORED / "setup-1.blend", tmp_path / unicodedata.normalize("NFD", "épaule.blend"))
    assert poselab.Lab().load_rig(tmp_path / "Épaule.blend")["title"] == "Boxes"


def test_a_tilde_is_a_home_folder_only_where_there_is_one(boxes, call, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    call("check", STORED / "setup-1.blend", "--clip", "idle", "--json=~/report.json")
    assert list(contents(tmp_path)) == ["home/report.json"]
    if os.name != "nt":  # Windows takes any name after a tilde for a user's.
        assert boxes.export_setup("~old.json")["path"] == str(tmp_path / "~old.json")


def test_hostile_clip_names_give_one_plain_file_each(boxes, tmp_path):
    names = [
        "../x",
        "..\\x",
        "/x",
        "C:x",
        "..",
        "<script>",
        "a:stream",
        "AUX",
        "com1",
        "x. ",
        '"]',
        "𠮷" * 70,
    ]
    for name in names:
        made = boxes.load_clip(name, STORED / "clip-1.pose.json")["clip"]
        assert name.startswith(made)
        boxes.save_clip(made)
    written = [Path(name) for name in contents(tmp_path)]
    assert [path.parent.as_posix() for path in written] == ["out/clips"] * len(names)
    stems = [path.name.removesuffix(".pose.json") for path in written]
    assert [stem for stem in stems if not stem.replace("_", "").isalnum() or stem in ("AUX", "com1")] == []


def test_hostile_names_of_rigs_bones_and_objects_stay_names(boxes, call, tmp_path):
    bone, mesh, rig = '<script>"]../b\\', "../<script>", "../../<script>"
    bpy.data.objects["Boxes"].data.bones["index_02_r"].name = bone
    for curve in (*curves("idle"), *curves("bend")):
        curve.data_path = bpy.data.objects["Boxes"].pose.bones[bone].path_from_id("rotation_quaternion")
    bpy.data.objects["Gun"].name = mesh
    boxes.save_rig(tmp_path / "named.blend")
    entry = {"arms": "named.blend", "title": "</title><script>"}
    (tmp_path / "rigs.json").write_text(json.dumps({rig: entry}))

    common = ("--rigs", "rigs.json", "--clip", "bend")
    assert call("check", rig, *common, "--html", "page.html", "--json", "report.json").returncode == 1
    (checked,) = json.loads((tmp_path / "report.json").read_text())["rigs"]
    assert (checked["clips"]["bend"]["findings"][0]["bone"], checked["rig"]["weapon_meshes"][0]) == (
        bone,
        mesh,
    )
    assert b"<script" not in (tmp_path / "page.html").read_bytes()

    lab = poselab.Lab("rigs.json")
    lab.load_rig(rig)
    mended = lab.mend("bend")
    assert mended["all_passed_after"]
    written = lab.save_clip(mended["clips"]["bend"]["clip"], ["pose.json", "fbx", "glb"])["written"]
    assert {Path(path).parents[1] for path in (*written, lab.render("eye")["path"])} == {tmp_path / "out"}
