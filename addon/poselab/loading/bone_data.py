"""A .pose.json file's bone data and sliding parts, as a new action on the rig."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from poselab.animation import playback
from poselab.animation.catalogue import ClipSource
from poselab.animation.owners import actions_now
from poselab.animation.writing import Keys, put_curves, write_action
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.loading.clip_files import borrowed_file, carry, own_clip
from poselab.loading.pose_file import PoseFile
from poselab.scene import changes, survey
from poselab.scene.live_rig import LiveRig
from poselab.scene.transforms import channels_of, world_of
from poselab.support.plain import Reply


def load_bone_data(
    rig: LiveRig, name: str, path: Path, bone_map: Mapping[str, str], idle_file: Path | None
) -> tuple[ClipSource, Reply]:
    armatures = sorted(survey.armatures(), key=lambda thing: thing != rig.armature.get())
    file = _renamed(PoseFile.read(path), rig, bone_map, armatures)
    names = file.bone_names()
    parts = {
        part: [rig.table.target_of(node) for node in nodes] for part, nodes in rig.core.part_nodes.items()
    }
    with changes.own_work():
        with rig.player.borrowed() as play:
            play(None)(0.0)
            keys = (
                _carried_keys(file, armatures, idle_file)
                if idle_file and names
                else _bone_keys(file, armatures)
            )
            _add_slides(keys, file, parts, rig.found)
        if not keys:
            raise PoseLabError(f"{path} moves no bone and no part of this rig. Check the rig's 'parts'.")
        curves = file.curves()
        put_curves(write_action(name, keys, file.fps, "bone data"), curves)
        rig.player.refresh()
    moved = {target.name for own in keys.values() for target in own.targets}
    return rig.player.playable[name], {"bones": len(names & moved), "unknown_bones": sorted(names - moved)}


def _renamed(file: PoseFile, rig: LiveRig, bone_map: Mapping[str, str], armatures: list[Any]) -> PoseFile:
    """With the rig's own names in place of those in `bone_map`, and of roles."""
    names, known = file.bone_names(), {bone.name for armature in armatures for bone in armature.pose.bones}
    for bone in bone_map.keys() - names:
        raise PoseLabError(f"'bone_map' names '{bone}', which {file.path} does not have.")
    own = {
        role: bone for role, bone in rig.found["roles"].items() if role in names - known and bone not in names
    }
    own |= {bone: rig.table.target_of(rig.core.node(to)).name for bone, to in bone_map.items()}
    displaced = set(own.values()) - set(own)
    frames = [
        {own.get(bone, bone): v for bone, v in f.items() if bone not in displaced} for f in file.frames if own
    ]
    return replace(file, frames=frames) if own else file


def _carried_keys(file: PoseFile, armatures: Sequence[Any], made_for: Path) -> dict[Any, Keys]:
    """`made_for` is the file whose armature the values refer to."""
    older = actions_now()
    with borrowed_file(made_for) as objects:
        if idle := own_clip(made_for, objects, "idle", older):
            playback.assign(idle, [])
            playback.set_frame(idle.first)
        older = actions_now()
        write_action("clip", _bone_keys(file, objects[:1]), file.fps, "bone data")
        times = [index / file.fps for index in range(len(file.frames))]
        return carry(file.path, objects, own_clip(file.path, objects, "clip", older), armatures, times)


def _bone_keys(file: PoseFile, armatures: Sequence[Any]) -> dict[Any, Keys]:
    names, keys = file.bone_names(), {}
    for armature in armatures:
        if bones := [bone for bone in armature.pose.bones if bone.name in names]:
            keys[armature] = Keys(bones, file.channels(bones))
            names -= {bone.name for bone in bones}
    if not keys and (names or not file.part_travel()):
        raise PoseLabError(f"{file.path} does not fit this rig: it names none of its bones.")
    return keys


def slide_of(target: Any, found: Reply) -> Any:
    """The change in a bone's or object's location that moves it one cm toward the stock, at idle."""
    backward = -np.array(found["forward"]) / found["cm_per_unit"]
    return np.array(target.matrix_basis.to_3x3() @ world_of(target).to_3x3().inverted_safe()) @ backward


def _add_slides(keys: dict[Any, Keys], file: PoseFile, parts: dict[str, list[Any]], found: Reply) -> None:
    travel: dict[Any, Any] = {}
    for part, cm in file.part_travel().items():
        if part not in parts:
            warnings.warn(
                f"{file.path} moves the part '{part}', which the rig does not have.",
                PoseLabWarning,
                stacklevel=2,
            )
        for target in parts.get(part, ()):
            travel[target] = np.maximum(travel.get(target, 0.0), cm)
    for target, cm in travel.items():
        owner = target.id_data
        own = keys.get(owner, Keys([], np.empty((len(cm), 0, 10), np.float32)))
        if target not in own.targets:
            still = np.broadcast_to(channels_of([target]), (len(cm), 1, 10))
            own = keys[owner] = Keys([*own.targets, target], np.concatenate([own.channels, still], axis=1))
        own.channels[:, list(own.targets).index(target), :3] += np.outer(cm, slide_of(target, found))
