"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import bpy
import pytest

import poselab
from poselab.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GLB_NAMES = ("arms.glb", "smg.glb", "pistol.glb", "body.glb", "art/viewmodels/arms.glb")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
    calls = [shlex.split(line, comments=True) for line in lines]
    return [call[1:] for call in calls if call and Path(call[0]).name == "poselab"]


@pytest.fixture(scope="module")
def own_files(tmp_path_factory):
    """The files that the examples take a reader to have, made of the sample and its shortest clip."""
    folder, lab = tmp_path_factory.mktemp("reader"), poselab.Lab()
    found = lab.load_rig("sample")
    for name in ("arms.blend", "arms.glb"):
        lab.save_rig(folder / name, {"Reload": "fire"})
    (folder / "art/viewmodels").mkdir(parents=True)
    for name in GLB_NAMES[1:]:
        shutil.copy(folder / "arms.glb", folder / name)
    bpy.context.view_layer.objects.active = bpy.data.objects[found["armature"]]
    bpy.ops.export_anim.bvh(filepath=str(folder / "walk.bvh"), frame_start=0, frame_end=5)
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing.name not in found["weapon_meshes"]])
    bpy.ops.export_scene.gltf(filepath=str(folder / "rifle.glb"), export_animations=False, export_skins=False)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"lab": sample}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands_run(page, own_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(own_files, tmp_path / "project"))
    assert [call for call in commands(page) if main(call) not in (0, 1)] == []


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, link))
    assert broken == []


def test_every_tool_is_in_the_manual():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [
        name for name in dir(poselab.Lab) if name[0] != "_" and not re.search(rf"[`.]{name}[(`]", text)
    ] == []
