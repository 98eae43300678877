"""Each layer keeps to its own business."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "addon" / "poselab"
CORE = ROOT / "rust" / "core" / "src"
ANIMATION_DATA = {
    "action",
    "action_slot",
    "actions",
    "animation_data",
    "animation_data_clear",
    "animation_data_create",
    "channelbags",
    "fcurves",
    "keyframe_insert",
    "keyframe_points",
    "nla_tracks",
    "slots",
}


def syntax(files):
    return [(path, node) for path in files for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]


def test_the_core_knows_no_python():
    packages = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    needed = ["poselab-core"]
    for name in needed:
        direct = {d.split()[0] for p in packages if p["name"] == name for d in p.get("dependencies", ())}
        needed += direct - set(needed)
    assert "glam" in needed
    assert not [name for name in needed if name.startswith(("pyo3", "numpy"))]


def test_each_folder_of_the_core_uses_only_those_before_it():
    order = re.findall(
        r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text().split("| `addon/")[0], re.MULTILINE
    )
    assert sorted(order) == sorted(path.name for path in CORE.iterdir() if path.is_dir())
    for place, folder in enumerate(order):
        text = "".join(path.read_text(encoding="utf-8") for path in (CORE / folder).rglob("*.rs"))
        used = {name for name in re.findall(r"crate::(\w+)", text) if (CORE / name).is_dir()}
        assert used <= set(order[: place + 1]), folder


def test_each_python_folder_uses_only_those_before_it():
    table = (ROOT / "docs/architecture.md").read_text().split("| `addon/")[1]
    order = re.findall(r"^\| `(\w+)/` \|", table, re.MULTILINE)
    assert sorted(order) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
    assert {path.stem for path in PACKAGE.glob("*.py")} == {"__init__", "__main__", "errors"}
    for place, folder in enumerate(order):
        nodes = [node for _, node in syntax((PACKAGE / folder).rglob("*.py"))]
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        names = [f"{node.module}.{alias.name}" for node in imports for alias in node.names]
        used = {name.split(".")[1] for name in names if name.startswith("poselab.")}
        assert used & set(order) <= set(order[: place + 1]), folder


def test_the_core_knows_json_only_where_requests_and_settings_come_in():
    users = {path.relative_to(CORE) for path in CORE.rglob("*.rs") if "serde_json" in path.read_text("utf-8")}
    outside = {path.as_posix() for path in users if path.parts[0] != "api"}
    assert outside == {"model/limits.rs", "detect/names.rs", "detect/setup.rs"}


def test_only_one_subpackage_touches_animation_data():
    uses = [
        (path.relative_to(PACKAGE), node.lineno)
        for path, node in syntax(PACKAGE.rglob("*.py"))
        if isinstance(node, ast.Attribute) and node.attr in ANIMATION_DATA
    ]
    assert uses
    assert [(str(path), line) for path, line in uses if path.parts[0] != "animation"] == []


def test_the_package_needs_only_what_blender_ships():
    imported = set()
    for _, node in syntax(path for path in PACKAGE.rglob("*.py") if path.parent.name != "server"):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module)
    blender = {"blf", "bmesh", "bpy", "bpy_extras", "gpu", "gpu_extras", "imbuf", "mathutils", "numpy"}
    blender |= {"io_scene_fbx", "io_scene_gltf2"}
    assert {name.split(".")[0] for name in imported} - sys.stdlib_module_names - blender == {"poselab"}
