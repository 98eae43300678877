"""A copy of a rig with plain bones only, for one whose controls cannot be worked out."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from poselab import _core
from poselab.animation.catalogue import BAKED_KEY, IDLE_POSE, ClipSource
from poselab.animation.owners import drop_animation, is_moved_by_driver
from poselab.animation.writing import claim_name
from poselab.loading.assembly import store_idle
from poselab.scene import changes, riding, stored_setup
from poselab.scene.armatures import editing_bones
from poselab.scene.attaching import attach
from poselab.scene.clip_baking import bake_clip
from poselab.scene.live_rig import LiveRig
from poselab.scene.nodes import NodeKey
from poselab.scene.scratch import main_window, removed_on_failure, scene_like
from poselab.scene.shots import Shot
from poselab.support import work
from poselab.support.plain import Floats

_FOUND_KEYS = ("cm_per_unit", "forward", "up")
_NAMING_KEYS = ("arms_meshes", "weapon_meshes", "eye_follows", "parts")


def bake(rig: LiveRig) -> LiveRig:
    """Makes the copy in a new scene, which becomes the present one."""
    window = main_window()
    rig.player.refresh()
    takes = {clip: _worlds(rig, rig.reading(clip).clip) for clip in rig.player.clips.values()}
    shown, armature = window.scene, rig.armature_object()
    copy = _Copy(rig)
    with changes.own_work(), removed_on_failure():
        scene = scene_like(shown, f"{armature.name} baked")
        scene.unit_settings.scale_length, scene.world = shown.unit_settings.scale_length, shown.world
        try:
            window.scene = scene
            baked = copy.build()
            for clip, worlds in takes.items():
                copy.add_clip(baked, clip, worlds)
            return attach(baked.setup)
        except BaseException:
            window.scene = shown
            bpy.data.scenes.remove(scene)
            raise


def _worlds(rig: LiveRig, clip: _core.Clip) -> Floats:
    return np.array([rig.core.world_matrices(clip.pose_at(rig.core, seconds)) for seconds in clip.times])


class _Copy:
    def __init__(self, rig: LiveRig) -> None:
        """Takes all it needs of the rig, whose table is no use once objects are added."""
        table = rig.table
        self._found, self._setup, self._index = rig.found, rig.setup, table.index
        self._idle = rig.core.world_matrices(rig.core.idle)
        self._originals = [table.object_of(node) for node in rig.core.members]
        needed = [*map(rig.core.node, rig.found["roles"]), *rig.core.weapon_nodes]
        self._needed: set[NodeKey] = {table.keys[node] for node in needed}
        self._needed |= {(t.parent.name_full, t.parent_bone) for t in self._originals if t.parent}
        keyed = {binding.owner.get() for clip in rig.player.clips.values() for binding in clip.bindings}
        self._animated = {t for t in self._originals if t in keyed or t.constraints or is_moved_by_driver(t)}
        self._moving: list[Any] = []
        self._copies: dict[Any, Any] = {}

    def build(self) -> LiveRig:
        for thing in self._originals:
            self._copies[thing] = _plain_copy(thing)
        for thing, copy in self._copies.items():
            inverse = copy.matrix_parent_inverse.copy()
            copy.parent, copy.matrix_parent_inverse = self._copies.get(thing.parent), inverse
            if thing.parent:
                copy.parent_type, copy.parent_bone = thing.parent_type, thing.parent_bone
            for modifier in copy.modifiers:
                if getattr(modifier, "object", None) in self._copies:
                    modifier.object = self._copies[modifier.object]
            if thing.pose:
                self._keep_deforming(thing, copy)
        bpy.context.scene.camera = next((c for c in self._copies.values() if c.type == "CAMERA"), None)
        self._pose_idle()
        return attach(self._own_setup())

    def _keep_deforming(self, original: Any, copy: Any) -> None:
        bones, owner = original.data.bones, original.name_full
        kept = {b.name for b in bones if b.use_deform or (owner, b.name) in self._needed}
        kept |= {self._found["eye_follows"]} & set(bones.keys())
        parents = {name: _kept_above(bones[name], kept) for name in kept}
        for bone, above in _limb_links(self._found["roles"]):
            if {bone, above} <= kept and not (
                _is_under(bone, above, parents) or _is_under(above, bone, parents)
            ):
                parents[bone] = above
        for bone in copy.pose.bones:
            bone.custom_shape, bone.rotation_mode = None, "QUATERNION"
            while bone.constraints:
                bone.constraints.remove(bone.constraints[0])
        with editing_bones(copy) as edited:
            for bone in edited:
                bone.use_connect, bone.use_inherit_rotation, bone.use_local_location = False, True, True
                bone.inherit_scale, bone.bbone_segments, bone.parent = "FULL", 1, None
            for name, parent in parents.items():
                edited[name].parent = edited[parent] if parent else None
            for name in set(edited.keys()) - kept:
                edited.remove(edited[name])
        for collection in copy.data.collections_all:
            collection.is_visible = True
        copy.data.pose_position = "POSE"

    def _pose_idle(self) -> None:
        """Parents come first, each evaluated before what hangs from it is placed."""

        def world(thing: Any, bone: str | None = None) -> Matrix:
            return Matrix(self._idle[self._index[thing.name_full, bone]].T)

        for thing, copy in self._copies.items():
            bpy.context.view_layer.update()
            if not thing.find_armature():
                copy.matrix_world = world(thing)
            for bone in copy.pose.bones if copy.pose else ():
                above = world(thing, bone.parent and bone.parent.name)
                rest = bone.parent.bone.matrix_local.inverted() if bone.parent else Matrix.Identity(4)
                bone.matrix_basis = (above @ rest @ bone.bone.matrix_local).inverted_safe() @ world(
                    thing, bone.name
                )
        bpy.context.view_layer.update()
        self._moving = [copy for thing, copy in self._copies.items() if thing in self._animated]
        store_idle([*(bone for c in self._copies.values() if c.pose for bone in c.pose.bones), *self._moving])

    def _own_setup(self) -> dict[str, Any]:
        names = {thing.name: copy.name for thing, copy in self._copies.items()}
        for armature in (thing for thing in self._copies if thing.pose):
            names = {
                old: new
                for old, new in names.items()
                if old == armature.name or old not in armature.pose.bones
            }

        def renamed(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: renamed(each) for key, each in value.items()}
            return list(map(renamed, value)) if isinstance(value, list) else names.get(value, value)

        found = self._found
        setup = {key: value for key, value in self._setup.items() if key not in ("clips", *riding.SETTINGS)}
        setup |= {key: found[key] for key in _FOUND_KEYS} | {key: renamed(found[key]) for key in _NAMING_KEYS}
        own = {"armature": names[found["armature"]], "bones": renamed(found["roles"]), "idle_clip": IDLE_POSE}
        return setup | own | {"eye": found["eye_arms_cm"]}

    def add_clip(self, baked: LiveRig, clip: ClipSource, worlds: Floats) -> None:
        table, originals = baked.table, {copy.name_full: thing for thing, copy in self._copies.items()}
        columns = [self._index[originals[name].name_full, bone] for name, bone in table.keys]
        # A bone cannot be sheared, as one under a stretched parent would have to be.
        tree = _core.Tree([table.parent_of(node) for node in range(len(columns))])
        frames = tree.worlds(tree.channels(np.ascontiguousarray(worlds[:, columns])))
        frames = frames.reshape(len(worlds), -1, 4, 4)
        poses = [
            (seconds, baked.core.pose(Shot(frame, [], []), [], 0))
            for seconds, frame in zip(clip.frame_times(), frames, strict=True)
        ]
        wanted = _core.Clip(clip.name, clip.fps, 0.0, clip.scene_fps, poses)
        moves = ~np.isclose(worlds[:, columns], self._idle[columns], atol=1e-6).all(axis=(0, 2, 3))
        placed = [
            node
            for node in np.flatnonzero(moves).tolist()
            if table.keys[node][1] or table.object_of(node) in self._moving
        ]
        claim_name(
            work.finish(bake_clip(baked, wanted, placed, f"{clip.name} baked", None, origin="baked")),
            clip.name,
        )


def _plain_copy(thing: Any) -> Any:
    copy = thing.copy()
    copy.name, copy[BAKED_KEY] = f"{thing.name} baked", True
    if thing.data:
        copy.data = thing.data.copy()
    copy.constraints.clear()
    copy.pop(stored_setup.PROPERTY, None)
    copy.hide_viewport = False
    drop_animation([copy])
    bpy.context.scene.collection.objects.link(copy)
    return copy


def _kept_above(bone: Any, kept: set[str]) -> str | None:
    """In Rigify a deforming bone hangs from an ORG bone, for which the DEF bone of that name stands."""
    for above in bone.parent_recursive:
        for name in (above.name, above.name.replace("ORG-", "DEF-", 1)):
            twin = bone.id_data.bones.get(name)
            if name in kept and twin != bone and bone not in twin.parent_recursive:
                return str(name)
    return None


def _limb_links(roles: dict[str, str]) -> list[tuple[str, str]]:
    """Each bone of an arm, with the one that it must be under."""
    links = [
        (f"{a}_{s}", f"{b}_{s}") for s in "lr" for a, b in (("lowerarm", "upperarm"), ("hand", "lowerarm"))
    ]
    links += [(role, f"hand_{role[-1]}") for role in roles if "_01_" in role and "twist" not in role]
    return [(roles[bone], roles[above]) for bone, above in links if bone in roles and above in roles]


def _is_under(bone: str | None, above: str, parents: dict[str, str | None]) -> bool:
    for _ in parents:
        if bone is None or bone == above:
            break
        bone = parents[bone]
    return bone == above
