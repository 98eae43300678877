"""Poses and bone data from files, as keys for the rig's armatures."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from poselab.animation import playback
from poselab.animation.catalogue import ClipSource, find_clips, resolve
from poselab.animation.owners import actions_now
from poselab.animation.writing import Keys, write_action
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.loading.importers import add_file, temporary_data
from poselab.loading.pose_file import PoseFile
from poselab.plain import Floats
from poselab.scene.nodes import NodeTable
from poselab.scene.transforms import channels_of, to_channels


@dataclass(frozen=True)
class Motion:
    """Keys for the rig's armatures, not yet in an action."""

    keys: dict[Any, Keys]
    fps: float


@contextmanager
def borrowed_file(path: Path) -> Iterator[list[Any]]:
    """A file's objects, which are gone again afterwards. Meanwhile the scene has its frame rate."""
    scene = bpy.context.scene
    rate, frame = (scene.render.fps, scene.render.fps_base), scene.frame_current_final
    try:
        with temporary_data():
            objects = add_file(path)
            if not any(thing.pose for thing in objects):
                raise PoseLabError(f"{path} holds no armature, so it cannot be a clip.")
            yield sorted(objects, key=lambda thing: -len(thing.pose.bones) if thing.pose else 0)
    finally:
        scene.render.fps, scene.render.fps_base = rate
        playback.set_frame(frame)


def own_clip(
    path: Path, objects: Sequence[Any], name: str, older: set[Any], take: str | None = None
) -> ClipSource | None:
    """A borrowed file's clip: `take`, else one named as `name` or the file, else the playing one."""
    brought = [clip for clip in find_clips(objects, {}).values() if not clip.is_among(older)]
    # Blender numbers an action whose name is taken.
    clips = {re.sub(r"\.\d{3}$", "", clip.name): clip for clip in reversed(brought)}
    if take is not None:
        return resolve(take, clips)
    for wanted in (name, path.stem):
        with suppress(PoseLabError):
            return resolve(wanted, clips)
    chosen = max(brought, key=lambda clip: (playback.is_assigned(clip), clip.seconds), default=None)
    if chosen and sum(clip.source == "action" for clip in brought) > 1:
        warnings.warn(
            f"{path} holds several clips and none called '{name}', so '{chosen.name}' is used.",
            PoseLabWarning,
            stacklevel=2,
        )
    return chosen


def carry(
    path: Path, objects: Sequence[Any], clip: ClipSource | None, armatures: Sequence[Any], times: list[float]
) -> Motion:
    """Lays the motion of borrowed objects on the bones of the same name in the rig's armatures."""
    source, target = NodeTable(objects), NodeTable(armatures)
    present, frames = target.read(), []
    if clip:
        playback.assign(clip, [])
    # A weapon's own bones are at rest only when the bone that carries it is.
    with at_rest([*armatures, *(thing for thing in objects if thing.pose)]):
        source_skeleton, target_skeleton = source.skeleton(), target.skeleton()
    for seconds in times:
        playback.set_frame(clip.scene_frame(seconds) if clip else bpy.context.scene.frame_current)
        frames.append(source.read())
    pairs = _pairs(source, target)
    try:
        worlds, _ = target_skeleton.carry(
            source_skeleton, [(a, b) for b, a in pairs.items()], frames, present
        )
    except PoseLabError as error:
        raise PoseLabError(f"{path} does not fit this rig: {error}.") from error
    keys = {}
    for armature in armatures:
        nodes = [node for node in pairs if target.object_of(node) == armature]
        if nodes:
            bones = [target.target_of(node) for node in nodes]
            keys[armature] = Keys(bones, to_channels(_bases(target, nodes, worlds), bones))
    return Motion(keys, clip.fps if clip else 30.0)


@contextmanager
def at_rest(armatures: Sequence[Any]) -> Iterator[None]:
    positions = {armature.data: armature.data.pose_position for armature in armatures}
    try:
        for data in positions:
            data.pose_position = "REST"
        bpy.context.view_layer.update()
        yield
    finally:
        for data, position in positions.items():
            data.pose_position = position
        bpy.context.view_layer.update()


def _pairs(source: NodeTable, target: NodeTable) -> dict[int, int]:
    """The source's bone for each of the target's. Bones that share a name, like `root`, pair in order."""
    waiting: dict[str, list[int]] = {}
    for node, (_, bone) in enumerate(source.keys):
        if bone:
            waiting.setdefault(_plain_name(bone), []).append(node)
    return {
        node: twins.pop(0)
        for node, (_, bone) in enumerate(target.keys)
        if bone and (twins := waiting.get(_plain_name(bone)))
    }


def _plain_name(bone: str) -> str:
    return bone.rsplit(":", 1)[-1].casefold()


def _bases(table: NodeTable, nodes: list[int], worlds: Floats) -> Floats:
    rest, parents = table.rest().astype(np.float64), [table.parent_of(node) for node in nodes]
    unposed = rest[nodes] @ np.linalg.inv(rest[parents]) @ worlds[:, parents]
    bases: Floats = worlds[:, nodes] @ np.linalg.pinv(unposed)
    return bases


def read_pose_file(file: PoseFile, armatures: Sequence[Any], made_for: Path | None) -> Motion:
    """`made_for` is the file whose armature the values refer to, if that is not the rig's own."""
    if made_for is None:
        return Motion(_bone_keys(file, armatures), file.fps)
    older = actions_now()
    with borrowed_file(made_for) as objects:
        if idle := own_clip(made_for, objects, "idle", older):
            playback.assign(idle, [])
            playback.set_frame(idle.first)
        older = actions_now()
        write_action("clip", _bone_keys(file, objects[:1]), file.fps, "bone data")
        times = [index / file.fps for index in range(len(file.frames))]
        return Motion(
            carry(file.path, objects, own_clip(file.path, objects, "clip", older), armatures, times).keys,
            file.fps,
        )


def _bone_keys(file: PoseFile, armatures: Sequence[Any]) -> dict[Any, Keys]:
    names, keys = file.bone_names(), {}
    for armature in armatures:
        if bones := [bone for bone in armature.pose.bones if bone.name in names]:
            keys[armature] = Keys(bones, file.channels(bones))
            names -= {bone.name for bone in bones}
    if not keys and (names or not file.part_travel()):
        raise PoseLabError(f"{file.path} does not fit this rig: it names none of its bones.")
    return keys


def slide_of(target: Any, backward: Any) -> Any:
    """The change in a bone's or object's location that moves it by `backward` in the world."""
    owner = target.id_data
    world = target.matrix_world if target == owner else owner.matrix_world @ target.matrix
    return np.array(target.matrix_basis.to_3x3() @ world.to_3x3().inverted_safe()) @ backward


def with_parts(motion: Motion, file: PoseFile, parts: dict[str, list[Any]], backward: Any) -> Motion:
    """Adds the file's sliding parts. `backward` is one cm toward the stock, in world space, at idle."""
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
    keys = dict(motion.keys)
    for target, cm in travel.items():
        owner = target.id_data
        own = keys.get(owner, Keys([], np.empty((len(cm), 0, 10), np.float32)))
        if target not in own.targets:
            still = np.broadcast_to(channels_of([target]), (len(cm), 1, 10))
            own = keys[owner] = Keys([*own.targets, target], np.concatenate([own.channels, still], axis=1))
        own.channels[:, list(own.targets).index(target), :3] += np.outer(cm, slide_of(target, backward))
    return Motion(keys, motion.fps)
