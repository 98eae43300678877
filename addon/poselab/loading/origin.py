"""The file that objects were imported from, and the credit in it. Blender's importers keep neither."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from poselab.support.plain import Reply

FILE_KEY = "poselab_file"
CREDITS_KEY = "poselab_credits"
GLTF_SUFFIXES = (".glb", ".gltf")
_IMPORTERS = ("import_scene.gltf", "import_scene.fbx", "wm.fbx_import")


def gltf_reader(path: Path) -> tuple[Any, Reply]:
    """Khronos's reader, which Blender ships; and the JSON as it stands, which its classes would alter."""
    from io_scene_gltf2.io.imp.gltf2_io_gltf import glTFImporter

    reader = glTFImporter(str(path), {"import_user_extensions": [], "loglevel": 50})
    content = memoryview(path.read_bytes())
    return reader, reader.load_glb(content)[0] if bytes(content[:4]) == b"glTF" else reader.load_json(content)


def note(objects: Iterable[Any], path: Path) -> None:
    asset = gltf_reader(path)[1]["asset"] if path.suffix.lower() in GLTF_SUFFIXES else {}
    extras = asset.get("extras")
    others = extras.pop("credits", []) if isinstance(extras, dict) else []
    credit = {key: asset[key] for key in ("copyright", "extras") if asset.get(key)}
    listed = [one for one in (credit, *others) if one and isinstance(one, dict)]
    for thing in (thing for thing in objects if thing.is_editable):
        if thing.type == "ARMATURE":
            thing[FILE_KEY] = str(path)
        if listed and thing.type in ("ARMATURE", "MESH"):
            thing[CREDITS_KEY] = json.dumps(listed)


def file_of(armature: Any) -> Path | None:
    noted = armature.get(FILE_KEY)
    return Path(bpy.path.abspath(noted)) if isinstance(noted, str) and noted else None


def credits_of(objects: Iterable[Any]) -> list[Reply]:
    """Each as a glTF file's `asset` has it: its `copyright` and its `extras`."""
    texts = dict.fromkeys(thing[CREDITS_KEY] for thing in objects if CREDITS_KEY in thing)
    every = {json.dumps(credit): credit for text in texts for credit in json.loads(text)}
    return list(every.values())


def last_imports() -> list[Path]:
    """The files that File > Import was last given."""
    operators = (bpy.context.window_manager.operator_properties_last(name) for name in _IMPORTERS)
    paths = (
        Path(bpy.path.abspath(options.filepath)) for options in operators if options and options.filepath
    )
    return [path for path in paths if path.is_file()]
