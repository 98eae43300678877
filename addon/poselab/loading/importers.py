"""Opening .blend, .fbx, .glb and .gltf files."""

import codecs
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from poselab.animation.owners import actions_now, appending_with_actions
from poselab.errors import PoseLabError, cause_of
from poselab.loading import origin, unity
from poselab.scene import survey
from poselab.scene.armatures import editing_bones
from poselab.scene.geometry import drawn_vertices
from poselab.scene.scratch import all_data
from poselab.support.files import scratch_folder
from poselab.support.plain import Floats

SUFFIXES = (".blend", ".fbx", ".glb", ".gltf")


def is_rig_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def rig_files_in(folder: Path, besides: Path | None = None) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise PoseLabError(f"Cannot look into {error.filename}: {error.strerror}.")

    seen = {folder, besides}
    for inside, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = {name: Path(inside, name).resolve() for name in sorted(folders) if not name.startswith(".")}
        folders[:] = [name for name, path in real.items() if path not in seen]
        seen.update(real.values())
        yield from filter(is_rig_file, (Path(inside, name) for name in files))


def check_file(path: Path) -> None:
    if path.is_dir() or path.suffix.lower() not in SUFFIXES:
        what = "a folder" if path.is_dir() else "not a kind of file that Pose Lab reads"
        raise PoseLabError(f"{path} is {what}. Give a {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]} file.")
    try:
        with path.open("rb") as file:
            start = file.read(32)
    except OSError as error:
        raise PoseLabError(f"Cannot read {path}: {error.strerror}.") from error
    if not start:
        raise PoseLabError(f"{path} is empty. Save or export it again.")
    if start.startswith(b"version https://git-lfs"):
        raise PoseLabError(f"{path} is only a Git LFS pointer. Run 'git lfs pull' to fetch the file itself.")
    if path.suffix.lower() == ".fbx" and start.removeprefix(codecs.BOM_UTF8).startswith(b"; FBX"):
        raise PoseLabError(
            f"{path} is a text FBX file, which Blender does not read. Export it as binary FBX."
        )


def open_file(path: Path) -> None:
    """Makes a file's contents the scene. In a window that is a new scene, beside the user's work."""
    check_file(path)
    is_blend = path.suffix.lower() == ".blend"
    with _reading(path):
        if bpy.app.background and is_blend:
            bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
        elif is_blend:
            with _appendable(path) as source, appending_with_actions(source) as (stored, appended):
                appended.scenes = stored.scenes
            bpy.context.window.scene = max(
                appended.scenes, key=lambda s: sum(bool(t.pose) for t in s.objects)
            )
        else:
            open_empty(path.stem)
    if bpy.context.mode.startswith("EDIT"):
        bpy.ops.object.mode_set(mode="OBJECT")
    if not is_blend:
        add_file(path)
    elif not survey.armatures():
        for instance in survey.rig_instances():
            _make_real(instance)


def _make_real(instance: Any) -> None:
    """What a collection instance shows cannot be posed, so the collection itself takes its place."""
    scene, collection = bpy.context.scene, instance.instance_collection
    instance.instance_type, instance.instance_collection = "NONE", None
    if library := collection.library:
        with appending_with_actions(Path(bpy.path.abspath(library.filepath))) as (_, appended):
            appended.collections = [collection.name]
        (collection,) = appended.collections
    if collection not in scene.collection.children_recursive:
        scene.collection.children.link(collection)
    for thing in (thing for thing in collection.all_objects if thing.parent is None):
        thing.parent, thing.matrix_parent_inverse = instance, Matrix.Translation(-collection.instance_offset)
    bpy.context.view_layer.update()


def open_empty(name: str) -> None:
    """An empty file, or in a window a new scene of this name."""
    if bpy.app.background:
        # Not read_factory_settings, which would uninstall the extension's own wheel.
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    else:
        bpy.context.window.scene = bpy.data.scenes.new(name)


def add_file(path: Path) -> list[Any]:
    """Imports a file into the scene, and returns its objects."""
    check_file(path)
    before = set(bpy.data.objects)
    with _reading(path):
        match path.suffix.lower():
            case ".blend":
                _append(path)
            case ".fbx":
                older = actions_now()
                bpy.ops.import_scene.fbx(filepath=str(path))
                unity.note_ranges(path, actions_now() - older)
                _disconnect_bones([t for t in bpy.data.objects if t not in before and t.type == "ARMATURE"])
            case _:
                _import_gltf(path)
    bpy.context.view_layer.update()
    added = [thing for thing in bpy.context.scene.objects if thing not in before]
    if path.suffix.lower() != ".blend":
        origin.note(added, path)
    return added


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError, ValueError) as error:
        raise PoseLabError(
            f"Cannot read {path}: it is damaged, cut short or missing a companion file ({cause_of(error)}). "
            "Save or export it again."
        ) from error


def _disconnect_bones(armatures: list[Any]) -> None:
    """In an FBX file any bone can slide. The importer connects those that lie in line, which then cannot."""
    for armature in armatures:
        if any(bone.use_connect for bone in armature.data.bones):
            with editing_bones(armature) as bones:
                for bone in bones:
                    bone.use_connect = False


@contextmanager
def _appendable(path: Path) -> Iterator[Path]:
    """The file, or a copy if it is the open one, from which Blender will not append."""
    if not bpy.data.filepath or Path(bpy.data.filepath).resolve() != path.resolve():
        yield path
        return
    with scratch_folder() as folder:
        yield Path(shutil.copyfile(path, folder / path.name))


def _append(path: Path) -> None:
    with _appendable(path) as source, appending_with_actions(source) as (stored, appended):
        appended.objects, appended.scenes = stored.objects, stored.scenes[:1]
    # As the FBX importer does, so that the file's frames keep their meaning.
    render = bpy.context.scene.render
    for scene in filter(None, appended.scenes):
        render.fps, render.fps_base = scene.render.fps, scene.render.fps_base
        bpy.data.scenes.remove(scene)
    for thing in filter(None, appended.objects):
        bpy.context.scene.collection.objects.link(thing)


def _import_gltf(path: Path) -> None:
    """Uses the file's bind pose as the rest pose, unless that tears a skin apart.

    Without the bind pose, Blender bakes the file's present pose into the meshes. That pose is then exact and
    every other slightly off, so it serves to judge the better import by.
    """
    before = all_data()

    def skins(use_bind_pose: bool) -> dict[str, Floats]:
        bpy.data.batch_remove(all_data() - before)
        bpy.ops.import_scene.gltf(
            filepath=str(path), guess_original_bind_pose=use_bind_pose, disable_bone_shape=True, loglevel=50
        )
        added = (thing for thing in bpy.data.objects if thing not in before and thing.type == "MESH")
        return {t.name: drawn_vertices(t) for t in added if t.find_armature() and t.data.vertices}

    exact = skins(use_bind_pose=False)
    if exact and not _are_alike(skins(use_bind_pose=True), exact):
        skins(use_bind_pose=False)


def _are_alike(meshes: dict[str, Floats], exact: dict[str, Floats]) -> bool:
    return all(
        name in meshes
        and meshes[name].shape == vertices.shape
        and np.allclose(meshes[name], vertices, atol=0.03 * np.ptp(vertices, axis=0).max() + 1e-6)
        for name, vertices in exact.items()
    )
