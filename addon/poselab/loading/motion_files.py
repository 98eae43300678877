"""A clip from a .pose.json, BVH, FBX, glTF or .blend file, as a new action on the rig."""

import json
from collections.abc import Mapping
from pathlib import Path

from poselab import _core
from poselab.animation import playback
from poselab.animation.catalogue import ClipSource
from poselab.animation.drafts import unused_name
from poselab.animation.owners import actions_now
from poselab.errors import PoseLabError
from poselab.loading import clip_files
from poselab.loading.bone_data import load_bone_data
from poselab.loading.importers import SUFFIXES
from poselab.loading.visiting import visiting
from poselab.scene import changes, controls, survey
from poselab.scene.armatures import at_rest
from poselab.scene.clip_baking import bake_clip
from poselab.scene.live_rig import LiveRig
from poselab.scene.nodes import NodeTable
from poselab.support import work
from poselab.support.files import read_limited
from poselab.support.plain import Reply, to_json

CLIP_SUFFIXES = (".json", ".bvh", *SUFFIXES)


def clip_name_of(path: Path) -> str:
    return path.stem.removesuffix(".pose")


def load_clip(
    rig: LiveRig,
    name: str,
    path: Path,
    bone_map: Mapping[str, str],
    idle_file: Path | None,
    take: str | None = None,
) -> tuple[ClipSource, Reply]:
    """The new clip, and how well the file fits. `idle_file` has the armature that bone data refers to."""
    suffix = path.suffix.lower()
    if path.is_dir() or suffix not in CLIP_SUFFIXES:
        raise PoseLabError(f"{path} is not a clip's file. Give one that ends in {', '.join(CLIP_SUFFIXES)}.")
    if take is not None and suffix not in SUFFIXES:
        raise PoseLabError(f"{path} holds only one clip, so leave out 'take'.")
    rig.player.refresh()
    name = unused_name(name, rig.player.playable)
    if suffix == ".json":
        return load_bone_data(rig, name, path, bone_map, idle_file)
    motion = _read_bvh(path) if suffix == ".bvh" else _read_3d(rig, path, name, take)
    with changes.own_work(), at_rest(survey.armatures()):
        rest = rig.table.rest()
    try:
        clip, placed, fit = motion.onto(
            rig.core, rest, to_json({"bone_map": bone_map, "driven": _driven(rig)})
        )
    except PoseLabError as error:
        raise PoseLabError(f"{path} does not fit this rig: {str(error).rstrip('.')}.") from error
    baked = work.finish(
        bake_clip(rig, clip, placed, name, None, origin=suffix[1:], rest_mismatch_cm=fit["rest_mismatch_cm"])
    )
    return baked, fit


def _driven(rig: LiveRig) -> list[int]:
    """The nodes that a file has no say over: the rig's own mechanism, and other rigs."""
    roles = {rig.core.node(role) for role in rig.found["roles"] if "twist" not in role}
    wanted, members, table = roles | set(rig.core.weapon_nodes), set(rig.members()), rig.table
    return [
        node
        for node in range(len(table.keys))
        if table.object_of(node) not in members
        or (node not in wanted and controls.is_driven(table.target_of(node)))
    ]


def _read_bvh(path: Path) -> _core.Motion:
    data = read_limited(path, "BVH")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    try:
        return _core.Motion.from_bvh(text)
    except PoseLabError as error:
        raise PoseLabError(f"Cannot read {path} as BVH: {error}. Export it again.") from error


def _read_3d(rig: LiveRig, path: Path, name: str, take: str | None) -> _core.Motion:
    older = actions_now()
    with visiting(rig), clip_files.borrowed_file(path, needs_armature=take is None) as objects:
        clip = clip_files.own_clip(path, objects, name, older, take)
        if clip is None:
            raise PoseLabError(f"{path} holds no animation. Export it with animation baked.")
        table, frames = NodeTable(objects), []
        playback.assign(clip, [])
        playback.set_frame(clip.first)
        with at_rest([thing for thing in objects if thing.pose]):
            skeleton = table.skeleton()
        for seconds in clip.frame_times():
            playback.set_frame(clip.scene_frame(seconds))
            frames.append((seconds, table.read()))
        return _core.Motion(skeleton, clip.fps, frames)
