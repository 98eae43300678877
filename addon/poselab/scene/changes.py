"""Noticing what the user has changed since something was read."""

import atexit
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from poselab.animation.owners import is_animated
from poselab.scene.geometry import positions
from poselab.scene.meshes import deforming_armature, may_be_twin
from poselab.scene.nodes import matrices_of


@dataclass
class _Counts:
    anything: int = 0
    meshes: int = 0
    own_work: int = 0
    evaluations: int = 0
    """Those outside our own work, whether or not they held an edit."""
    own_works_done: int = 0
    scenes: set[int] = field(default_factory=set)
    """Those that rigs were read in. A sheet, for one, is drawn in a scene of its own."""


_counts = _Counts()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _on_update(scene: Any, depsgraph: Any) -> None:
    _counts.evaluations += not _counts.own_work
    if not _counts.own_work and scene.session_uid in _counts.scenes:
        updates = list(filter(_is_edit, depsgraph.updates))
        _counts.anything += bool(updates)
        _counts.meshes += any(_is_mesh_edit(update) for update in updates)


def _on_frame(*_: Any) -> None:
    """A change of frame evaluates edits without `_on_update`. One is enough to know, so this leaves."""
    if not _counts.own_work:
        _counts.evaluations += 1
        # Blender would skip the handler that moved into this one's place.
        if bpy.app.handlers.frame_change_post[-1] is _on_frame:
            bpy.app.handlers.frame_change_post.pop()


def _is_edit(update: Any) -> bool:
    if update.id.id_type == "OBJECT":
        return bool(update.is_updated_geometry or update.is_updated_transform)
    return update.id.id_type in ("MESH", "KEY", "ARMATURE", "ACTION", "CAMERA")


def _is_mesh_edit(update: Any) -> bool:
    is_shape = update.id.id_type in ("MESH", "CURVE", "META") and update.is_updated_geometry
    return bool(is_shape and not is_animated(getattr(update.id, "shape_keys", None)))


# Blender as a module never shuts down while a handler is left in place.
@atexit.register
def stop_watching() -> None:
    if _on_update in bpy.app.handlers.depsgraph_update_post:
        bpy.app.handlers.depsgraph_update_post.remove(_on_update)
    if _on_frame in bpy.app.handlers.frame_change_post:
        bpy.app.handlers.frame_change_post.remove(_on_frame)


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
        _counts.own_works_done += 1


def object_list() -> tuple[Any, ...]:
    """Differs once an object is added, removed or renamed, or another scene or file is opened."""
    scene = bpy.context.scene
    return scene.session_uid, len(scene.objects), bpy.data.objects.keys(), scene.unit_settings.scale_length


class Shapes:
    """The bones and meshes of some objects. They are looked at again only where they could have changed."""

    def __init__(self, objects: Sequence[Any], moving: Sequence[bool], keyed: Collection[Any]) -> None:
        """`keyed` are those whose lens or visibility is animated, and so read with each pose."""
        self._keyed = {thing.session_uid for thing in keyed}
        self._builds = list(map(_build, objects))
        self._states = list(map(self._state, objects))
        self._posable = [
            index
            for index, thing in enumerate(objects)
            if self._states[index] is not None and (moving[index] or not _is_plain_mesh(thing))
        ]
        self._placed = {
            index: thing.matrix_basis.copy()
            for index, thing in enumerate(objects)
            if index not in self._posable and thing.type == "MESH" and deforming_armature(thing)
        }
        self._seen = _evaluations(), _counts.own_works_done

    def are_current(self, object_at: Callable[[int], Any]) -> bool:
        """Call it after `edits`."""
        now = _evaluations(), _counts.own_works_done
        if now[0] != self._seen[0]:
            things = list(map(object_at, range(len(self._builds))))
            is_same = (
                list(map(_build, things)) == self._builds and list(map(self._state, things)) == self._states
            )
        else:
            is_same = now == self._seen or self._are_as_before_posing(object_at)
        self._seen = now if is_same else self._seen
        return is_same

    def _are_as_before_posing(self, object_at: Callable[[int], Any]) -> bool:
        for index, place in self._placed.items():
            if object_at(index).matrix_basis != place:
                return False
        return all(self._state(object_at(index)) == self._states[index] for index in self._posable)

    def _state(self, thing: Any) -> Any:
        return None if thing.session_uid in self._keyed else _state(thing)


def _evaluations() -> int:
    if _on_frame not in bpy.app.handlers.frame_change_post:
        bpy.app.handlers.frame_change_post.append(_on_frame)
        _counts.evaluations += 1
    return _counts.evaluations


def _is_plain_mesh(thing: Any) -> bool:
    """Whether nothing but bones could change its shape."""
    is_only_skinned = all(modifier.type == "ARMATURE" for modifier in thing.modifiers)
    return thing.type == "MESH" and is_only_skinned and not (thing.data.shape_keys or may_be_twin(thing))


def _build(thing: Any) -> Any:
    """What only an edit changes."""
    place = (thing.parent and thing.parent.name, thing.parent_bone)
    if thing.pose:
        segments = np.empty(len(thing.data.bones), np.int32)
        thing.data.bones.foreach_get("bbone_segments", segments)
        rest = zlib.crc32(matrices_of(thing.data.bones, "matrix_local").data)
        return place, segments.tobytes(), thing.mode == "EDIT", thing.data.bones.keys(), rest
    if thing.type != "MESH":
        return place, thing.instance_collection and thing.instance_collection.name
    return place, zlib.crc32(positions(thing.data).data), len(thing.data.polygons)


def _state(thing: Any) -> Any:
    """What posing, or playing a clip, can change too."""
    if thing.type == "CAMERA":
        return thing.data.angle
    if thing.type != "MESH":
        return None
    keys = thing.data.shape_keys
    return (
        len(thing.evaluated_get(bpy.context.view_layer.depsgraph).data.vertices),
        (thing.hide_render, thing.visible_get(), len(thing.constraints), may_be_twin(thing)),
        [(m.type, m.show_viewport, getattr(m, "use_deform_preserve_volume", None)) for m in thing.modifiers],
        keys and (is_animated(keys) or [block.value for block in keys.key_blocks]),
        # Skinning fixes a mesh to its armature as it stood when it was read.
        thing.matrix_basis.copy() if deforming_armature(thing) and not is_animated(thing) else None,
    )
