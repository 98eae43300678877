"""Putting a rigs.json entry or a pack together in the scene: arms, idle pose, weapon and clips."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from poselab.animation.catalogue import IDLE_POSE, scene_fps
from poselab.animation.owners import Ref, actions_now, drop_animation
from poselab.animation.playback import keyed_paths
from poselab.animation.writing import Keys, claim_name, transform_properties, write_action
from poselab.errors import PoseLabError
from poselab.loading import clip_files
from poselab.loading.arming import LooseWeapon
from poselab.loading.importers import open_file
from poselab.loading.motion_files import load_clip
from poselab.loading.rig_list import Entry, FileTake
from poselab.loading.weapon_takes import add_weapon_take
from poselab.scene import riding, stored_setup
from poselab.scene.armatures import editing_bones
from poselab.scene.attaching import attach
from poselab.scene.live_rig import LiveRig
from poselab.scene.transforms import channels_of, set_channels

# Settings that may name things which only the other files bring.
_NEEDS_ALL_FILES = (
    "parts",
    "point_parts",
    "weapon_meshes",
    "clips",
    "idle_clip",
    "eye_follows",
    *riding.SETTINGS,
)


@dataclass(frozen=True)
class Assembled:
    rig: LiveRig
    adopted_groups: dict[str, list[str]]
    """For each bone, the vertex groups of missing bones that it took over."""


def assemble(entry: Entry, bring: Callable[[Path], object] = open_file) -> Assembled:
    """`bring` puts the arms' file into the scene."""
    bring(entry.arms)
    if not (entry.idle or entry.gun or entry.clip_files):
        return Assembled(_attach(entry, entry.setup), {})
    setup, adopted = dict(entry.setup), {}
    early = {key: value for key, value in setup.items() if key not in _NEEDS_ALL_FILES}
    if isinstance(early.get("bones"), dict):
        early["bones"] = {role: bone for role, bone in early["bones"].items() if role != "gun"}
    if not entry.idle and setup.get("idle_clip") not in (None, *entry.clip_files, *setup.get("clips", ())):
        early["idle_clip"] = setup["idle_clip"]
    rig = _attach(entry, early)
    armature: Any = rig.armature.get()
    setup["armature"] = armature.name
    if entry.idle:
        adopted = _take_idle(entry.idle, armature)
    else:
        rig.show_idle()
    if entry.is_pack:
        return Assembled(_attach(entry, _of_pack(entry, early | {"armature": armature.name}) | setup), {})
    moved, as_posed = [], {"armature": armature.name, "idle_clip": ""}
    if entry.gun:
        rig = _attach(entry, early | as_posed) if entry.idle else rig
        weapon = LooseWeapon(entry)
        if entry.weapon_takes:
            moved = _add_clips(entry, early | as_posed | {"weapon_meshes": []}, weapon)
        setup = stored_setup.merged(weapon.hang_on_gun_bone(rig), setup)
    if not entry.weapon_takes:
        moved = _add_clips(
            entry, {key: value for key, value in setup.items() if key != "clips"} | as_posed, None
        )
    # The weapon was put in the hands in this pose, so it has to stay the idle one.
    if (entry.idle or entry.gun) and not setup.get("idle_clip"):
        store_idle([*armature.pose.bones, *moved])
        setup["idle_clip"] = IDLE_POSE
    return Assembled(_attach(entry, setup), adopted)


def _of_pack(entry: Entry, early: dict[str, Any]) -> dict[str, Any]:
    """Returns the set-up. Clips come before the weapon, as only they show how the hands hold it."""
    _add_clips(entry, early | {"idle_clip": ""}, None)
    if not entry.gun:
        return {}
    unarmed = _attach(entry, early)
    weapon = LooseWeapon(entry)
    for name, take in entry.weapon_takes.items():
        add_weapon_take(unarmed.player.clips[name], take, weapon.objects)
    found = _attach(entry, early).found
    is_held = {mesh.name for mesh in weapon.meshes} & set(found["weapon_meshes"])
    if (
        entry.weapon_takes
        and is_held
        and all(doubt["setting"] != "weapon_rides" for doubt in found["doubts"])
    ):
        return {}
    return weapon.hang_where_it_fits(unarmed)


def _add_clips(entry: Entry, setup: dict[str, Any], weapon: LooseWeapon | None) -> list[Any]:
    """Makes an action of each clip's files, and returns the bones and objects that the arms' takes move."""
    if not entry.clip_files:
        return []
    rig, moved = _attach(entry, setup), []
    for name, take in entry.clip_files.items():
        moved += _add_clip(rig, name, take, entry.idle)
        rig.player.refresh()
        if weapon and name in entry.weapon_takes:
            add_weapon_take(rig.player.clips[name], entry.weapon_takes[name], weapon.objects)
    return moved


def _attach(entry: Entry, setup: dict[str, Any]) -> LiveRig:
    try:
        return attach(setup)
    except PoseLabError as error:
        raise PoseLabError(f"{entry.label}: {error}") from error


def store_idle(targets: list[Any]) -> None:
    """Keeps the present pose as an action, so that it is still known in a .blend saved in another pose."""
    by_owner: dict[Any, list[Any]] = {}
    for target in dict.fromkeys(targets):
        by_owner.setdefault(target.id_data, []).append(target)
    keys = {owner: Keys(own, channels_of(own)[None]) for owner, own in by_owner.items()}
    write_action(IDLE_POSE, keys, scene_fps(), "idle pose")


def _take_idle(path: Path, armature: Any) -> dict[str, list[str]]:
    """Gives the armature the idle file's bones and first pose. Its rest pose stays, for the skin."""
    drop_animation([armature])
    older = actions_now()
    with clip_files.borrowed_file(path) as objects:
        driver = objects[0]
        # Refuses a file that does not fit before any bone is touched.
        clip_files.carry(path, objects, None, [armature], [0.0])
        adopted = _adopt_orphans(armature, set(driver.data.bones.keys()))
        _match_bones(armature, driver)
        idle = clip_files.own_clip(path, objects, "idle", older)
        keys = clip_files.carry(path, objects, idle, [armature], [0.0])[armature]
    set_channels(keys.targets, keys.channels[0])
    bpy.context.view_layer.update()
    return adopted


def _adopt_orphans(armature: Any, kept: set[str]) -> dict[str, list[str]]:
    """Hands the weights of bones that the idle file lacks to the nearest ancestor that it has."""
    adopted: dict[str, list[str]] = {}
    for thing in (t for t in bpy.context.scene.objects if t.type == "MESH" and t.find_armature() == armature):
        groups, heirs = thing.vertex_groups, {}
        for bone in (bone for bone in armature.data.bones if bone.name not in kept and bone.name in groups):
            if heir := next((above.name for above in bone.parent_recursive if above.name in kept), None):
                heirs[groups[bone.name].index] = groups.get(heir) or groups.new(name=heir)
                adopted[heir] = sorted({*adopted.get(heir, ()), bone.name})
        moves = [
            (v.index, g.group, g.weight) for v in thing.data.vertices for g in v.groups if g.group in heirs
        ]
        for vertex, group, weight in moves:
            heirs[group].add([vertex], weight, "ADD")
        for group in [groups[index] for index in heirs]:
            groups.remove(group)
    return adopted


def _match_bones(armature: Any, driver: Any) -> None:
    """Adds the bones that only `driver` has, and removes the twist bones that it lacks and so never moves."""
    bones, wanted = armature.data.bones, driver.data.bones
    missing = [bone for bone in wanted if bone.name not in bones]
    spare = [bone.name for bone in bones if bone.name not in wanted and "twist" in bone.name.lower()]
    if not missing and not spare:
        return
    with editing_bones(armature) as edited:
        for bone in missing:
            added = edited.new(bone.name)
            added.tail = (0, bone.length, 0)
            added.parent = edited[bone.parent.name] if bone.parent else None
            above = (
                added.parent.matrix @ bone.parent.matrix_local.inverted()
                if bone.parent
                else armature.matrix_world.inverted() @ driver.matrix_world
            )
            location, rotation, _ = (above @ bone.matrix_local).decompose()
            added.matrix = Matrix.LocRotScale(location, rotation, None)
        for name in spare:
            edited.remove(edited[name])


def _add_clip(rig: LiveRig, name: str, take: FileTake, idle_file: Path | None) -> list[Any]:
    """Makes an action of a file, and returns the bones and objects that it moves."""
    clip, _ = load_clip(rig, name, take.path, {}, idle_file, take.name)
    claim_name(clip, name)
    paths, table = keyed_paths([clip]), rig.table
    targets = (table.target_of(node) for node in range(len(table.keys)))
    return [
        target
        for target in targets
        if any(
            target.path_from_id(own) in paths.get(Ref.to(target.id_data), ())
            for own, _ in transform_properties(target)
        )
    ]
