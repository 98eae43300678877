"""The armature that keypoints drive: finding it, and reading it in its setup pose and as it plays."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from poselab import _core
from poselab.animation.catalogue import ClipSource, find_clips
from poselab.animation.playback import set_frame
from poselab.errors import PoseLabError
from poselab.keypoints import flat_rigs
from poselab.keypoints.flat_rigs import FlatRig
from poselab.lab import Lab
from poselab.loading.importers import open_empty, open_file
from poselab.loading.rig_list import RigList
from poselab.scene.controls import active_constraints
from poselab.scene.meshes import deforming_armature
from poselab.scene.nodes import bones_in_order, matrices_of
from poselab.support.files import PathLike, find_file
from poselab.support.plain import Floats, Reply, to_json, unknown

RigLike = PathLike | Any | None
"""An armature object or its name, a file, a listed rig's name, or None for the scene's armature."""

STARTS = ("rest", "pose")


@dataclass(frozen=True)
class Opened:
    armature: Any
    files: dict[str, Path] = field(default_factory=dict)
    """What it was loaded from just now, as `rig` and perhaps `motion`."""


def load_rig(path: PathLike) -> Any:
    """Open a .blend, .fbx, .glb, .gltf or rigc-rig/1 file, and return its armature object."""
    return open_rig(Path(path)).armature


def open_rig(rig: RigLike | Opened) -> Opened:
    """In background Blender a file replaces the open one. In a window it gets a scene of its own."""
    if isinstance(rig, Opened):
        return rig
    objects = bpy.context.scene.objects
    thing = objects.get(rig) if isinstance(rig, str) else None if isinstance(rig, os.PathLike) else rig
    if thing is not None and getattr(thing, "type", None) == "ARMATURE":
        if thing not in objects.values():
            raise PoseLabError(f"The armature '{thing.name}' is not in the open scene.")
        return Opened(thing)
    if rig is None:
        return Opened(main_armature("The scene"))
    if not isinstance(rig, str | os.PathLike):
        raise PoseLabError(f"'rig' must be an armature, its name or a file, not {rig!r}.")
    if isinstance(rig, str) and is_listed_name(rig):
        return open_listed(Lab(), rig, RigList(os.environ.get("POSELAB_RIGS")))
    path = find_file(rig)
    if flat_rigs.is_flat_rig(path):
        flat, files = flat_rigs.read_flat_rig(path)
        open_empty(path.stem)
        return Opened(flat_rigs.build_armature(flat), files)
    open_file(path)
    return Opened(main_armature(str(path)), {"rig": path})


def is_listed_name(rig: str) -> bool:
    return not Path(rig).suffix and not os.path.exists(rig)


def open_listed(lab: Lab, name: str, rigs: RigList) -> Opened:
    found = lab.load_rig(name)
    return Opened(bpy.context.scene.objects[found["armature"]], {"rig": rigs.find(name).arms})


def main_armature(holder: str) -> Any:
    """Of several, the one that deforms the most vertices, or else has the most bones."""
    objects = bpy.context.scene.objects
    armatures = [thing for thing in objects if thing.type == "ARMATURE"]
    if not armatures:
        raise PoseLabError(f"{holder} has no armature to drive.")
    meshes = [
        (deforming_armature(thing), len(thing.data.vertices)) for thing in objects if thing.type == "MESH"
    ]
    return max(armatures, key=lambda own: (sum(n for by, n in meshes if by == own), len(own.data.bones)))


class Puppet:
    """An armature as the core sees it. Bones are numbered parents first."""

    def __init__(self, armature: Any, start: str) -> None:
        if start not in STARTS:
            raise unknown("start", start, STARTS)
        if armature.mode == "EDIT":
            raise PoseLabError(f"'{armature.name}' is in Edit Mode. Leave it first.")
        if not armature.data.bones:
            raise PoseLabError(f"The armature '{armature.name}' has no bones.")
        bpy.context.view_layer.update()
        self.armature, self.flat = armature, FlatRig.stored_on(armature)
        self.bones = [armature.pose.bones[bone.name] for bone in bones_in_order(armature)]
        self._rows = np.array([armature.pose.bones.find(bone.name) for bone in self.bones])
        # The view keeps to the armature as it stands now, so what moves the whole object does not count.
        self._to_world = np.array(armature.matrix_world, np.float32).T
        if start == "pose":
            world, self.bases = (
                matrices_of(armature.pose.bones, n)[self._rows] for n in ("matrix", "matrix_basis")
            )
        else:
            world = np.array([bone.bone.matrix_local.transposed() for bone in self.bones], np.float32)
            self.bases = np.tile(np.identity(4, np.float32), (len(self.bones), 1, 1))
        numbers = {bone: number for number, bone in enumerate(self.bones)}
        nodes = [
            {
                "name": b.name,
                "kind": "bone",
                "parent": numbers.get(b.parent),
                "owner": 0,
                "deforms": b.bone.use_deform,
            }
            for b in self.bones
        ]
        self.core = _core.Figure(
            to_json(nodes), world @ self._to_world, self.bases, to_json(self._details(start))
        )

    def _details(self, start: str) -> Reply:
        scene, plan = bpy.context.scene, self.flat.core.plan() if self.flat else None
        lengths = {bone["name"]: bone["length"] * flat_rigs.UNIT for bone in plan["bones"]} if plan else {}
        bones = [
            {
                "length": lengths.get(bone.name, bone.bone.length),
                "scale": tuple(bone.scale) if start == "pose" else (1, 1, 1),
                "inherits_turn": bone.bone.use_inherit_rotation,
                "local_location": bone.bone.use_local_location,
                "is_connected": bone.bone.use_connect,
                "held_by": [constraint.name for constraint in active_constraints(bone)],
            }
            for bone in self.bones
        ]
        flat_unit = flat_rigs.UNIT * self.armature.matrix_world.median_scale
        return {
            "bones": bones,
            "unit": flat_unit if plan else 0.01 / scene.unit_settings.scale_length,
            "slots": plan and {slot["name"]: slot["drawings"] for slot in plan["slots"]},
            "objects": [thing.name for thing in scene.objects if thing != self.armature],
        }

    def posed_away(self) -> list[int]:
        """The bones that are not in the setup pose now."""
        present = matrices_of(self.armature.pose.bones, "matrix_basis")[self._rows]
        return [
            int(number) for number in np.flatnonzero(np.abs(present - self.bases).max(axis=(1, 2)) > 1e-5)
        ]

    def clips(self) -> dict[str, ClipSource]:
        return find_clips([self.armature], {})

    def animation_names(self) -> list[str]:
        return [*self.clips(), *(self.flat.animations if self.flat else ())]

    def posed(self, bones: Sequence[int], frames: Floats) -> Floats:
        """(frames, bones, 4, 4) world matrices, as Blender evaluates what is assigned."""
        rows, posed = self._rows[list(bones)], np.empty((len(frames), len(bones), 4, 4), np.float32)
        for matrices, frame in zip(posed, frames.tolist(), strict=True):
            set_frame(frame)
            evaluated = self.armature.evaluated_get(bpy.context.evaluated_depsgraph_get())
            matrices[:] = matrices_of(evaluated.pose.bones, "matrix")[rows]
        return posed @ self._to_world

    def drawings(self, slot: str, names: set[str]) -> tuple[dict[str, Any], Any]:
        """A slot's objects by name, and which shows at setup. On a Blender rig a slot is an object."""
        if self.flat is None:
            return {name: bpy.context.scene.objects[name] for name in (slot, *sorted(names))}, slot
        shown = next(entry["shown"] for entry in self.flat.core.plan()["slots"] if entry["name"] == slot)
        return flat_rigs.drawings_of(self.armature, slot), shown


def view_choice(view: str | Any) -> str | Reply:
    """An axis view's name as it is, and a camera, its name or "camera" as where that stands."""
    scene = bpy.context.scene
    camera = (
        (scene.camera if view == "camera" else scene.objects.get(view)) if isinstance(view, str) else view
    )
    if getattr(camera, "type", None) == "CAMERA":
        columns = np.array(camera.matrix_world).T[:, :3]
        return {"name": camera.name, "columns": columns.tolist(), "perspective": camera.data.type != "ORTHO"}
    if view == "camera" or not isinstance(view, str):
        raise PoseLabError("The view is no camera of this scene. Name a camera, or a side such as 'front'.")
    return view.lower()
