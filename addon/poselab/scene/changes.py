"""Noticing what the user has changed since something was read."""

import atexit
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from poselab.animation.owners import is_animated
from poselab.scene.meshes import deforming_armature, may_be_twin, positions
from poselab.scene.nodes import matrices_of


@dataclass
class _Counts:
    anything: int = 0
    meshes: int = 0
    own_work: int = 0
    scenes: set[int] = field(default_factory=set)
    """Those that rigs were read in. A sheet, for one, is drawn in a scene of its own."""


_counts = _Counts()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _on_update(scene: Any, depsgraph: Any) -> None:
    if not _counts.own_work and scene.session_uid in _counts.scenes:
        updates = list(filter(_is_edit, depsgraph.updates))
        _counts.anything += bool(updates)
        _counts.meshes += any(_is_mesh_edit(update) for update in updates)


def _is_edit(update: Any) -> bool:
    if update.id.id_type == "OBJECT":
        return bool(update.is_updated_geometry or update.is_updated_transform)
    return update.id.id_type in ("MESH", "KEY", "ARMATURE", "ACTION", "CAMERA")


def _is_mesh_edit(update: Any) -> bool:
    return bool(
        update.id.id_type == "MESH" and update.is_updated_geometry and not is_animated(update.id.shape_keys)
    )


# Blender as a module never shuts down while a handler is left in place.
@atexit.register
def stop_watching() -> None:
    if _on_update in bpy.app.handlers.depsgraph_update_post:
        bpy.app.handlers.depsgraph_update_post.remove(_on_update)


def edits() -> tuple[int, int]:
    """Evaluates the scene, and counts the user's edits so far: of anything, and of meshes."""
    if _on_update not in bpy.app.handlers.depsgraph_update_post:
        bpy.app.handlers.depsgraph_update_post.append(_on_update)
        _counts.anything += 1
    _counts.scenes.add(bpy.context.scene.session_uid)
    bpy.context.view_layer.update()
    return _counts.anything, _counts.meshes


@contextmanager
def own_work() -> Iterator[None]:
    """What changes in this block is not counted as an edit."""
    edits()
    _counts.own_work += 1
    try:
        yield
    finally:
        bpy.context.view_layer.update()
        _counts.own_work -= 1


def object_list() -> tuple[Any, ...]:
    """Differs once an object is added, removed or renamed, or another scene or file is opened."""
    scene = bpy.context.scene
    return scene.session_uid, len(scene.objects), bpy.data.objects.keys(), scene.unit_settings.scale_length


def shapes(objects: Sequence[Any]) -> list[Any]:
    """Differs once the bones or meshes of these objects do."""
    return [(thing.parent and thing.parent.name, thing.parent_bone, _shape(thing)) for thing in objects]


def _shape(thing: Any) -> Any:
    if thing.pose:
        segments = np.empty(len(thing.data.bones), np.int32)
        thing.data.bones.foreach_get("bbone_segments", segments)
        return (
            segments.tobytes(),
            thing.mode == "EDIT",
            thing.data.bones.keys(),
            zlib.crc32(matrices_of(thing.data.bones, "matrix_local").data),
        )
    if thing.type == "CAMERA":
        return thing.data.angle
    if thing.type != "MESH":
        return None
    keys = thing.data.shape_keys
    return (
        zlib.crc32(positions(thing.data).data),
        len(thing.data.polygons),
        len(thing.evaluated_get(bpy.context.view_layer.depsgraph).data.vertices),
        (thing.hide_render, thing.visible_get(), len(thing.constraints), may_be_twin(thing)),
        [(m.type, m.show_viewport, getattr(m, "use_deform_preserve_volume", None)) for m in thing.modifiers],
        keys and (is_animated(keys) or [block.value for block in keys.key_blocks]),
        # Skinning fixes a mesh to its armature as it stood when it was read.
        thing.matrix_basis.copy() if deforming_armature(thing) and not is_animated(thing) else None,
    )
