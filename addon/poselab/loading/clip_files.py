"""Borrowing a 3D file for its clip, and carrying that onto bones of the same names."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from poselab.animation import playback
from poselab.animation.catalogue import ClipSource, find_clips, resolve
from poselab.animation.writing import Keys
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.loading.importers import add_file
from poselab.scene.armatures import at_rest
from poselab.scene.nodes import NodeTable
from poselab.scene.scratch import rate_kept, temporary_data
from poselab.scene.transforms import to_channels
from poselab.support.plain import Floats


@contextmanager
def borrowed_file(path: Path, needs_armature: bool = True) -> Iterator[list[Any]]:
    """A file's objects, which are gone again afterwards. Meanwhile the scene has its frame rate."""
    frame = bpy.context.scene.frame_current_final
    try:
        with rate_kept(), temporary_data():
            objects = add_file(path)
            if needs_armature and not any(thing.pose for thing in objects):
                raise PoseLabError(f"{path} holds no armature, so it cannot be a clip.")
            yield sorted(objects, key=lambda thing: -len(thing.pose.bones) if thing.pose else 0)
    finally:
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
) -> dict[Any, Keys]:
    """Lays the motion of borrowed objects on the bones of the same name in the rig's armatures."""
    source, target = NodeTable(objects), NodeTable(armatures)
    present, frames = target.read(), []
    if clip:
        playback.assign(clip, [])
    # A weapon's own bones are at rest only when the bone that carries it is.
    with at_rest([*armatures, *(thing for thing in objects if thing.pose)]):
        source_skeleton, target_skeleton = source.skeleton(), target.skeleton()
    for seconds in times:
        playback.set_frame(clip.scene_frame(seconds) if clip else bpy.context.scene.frame_current_final)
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
            keys[armature] = Keys(bones, to_channels(bases_of(target, nodes, worlds), bones))
    return keys


def _pairs(source: NodeTable, target: NodeTable) -> dict[int, int]:
    """The source's bone for each of the target's. Bones that share a name, like `root`, pair in order."""
    waiting: dict[str, list[int]] = {}
    for node, (_, bone) in enumerate(source.keys):
        if bone:
            waiting.setdefault(plain_name(bone), []).append(node)
    return {
        node: twins.pop(0)
        for node, (_, bone) in enumerate(target.keys)
        if bone and (twins := waiting.get(plain_name(bone)))
    }


def plain_name(bone: str) -> str:
    return bone.rsplit(":", 1)[-1].casefold()


def bases_of(table: NodeTable, nodes: list[int], worlds: Floats) -> Floats:
    rest, parents = table.rest().astype(np.float64), [table.parent_of(node) for node in nodes]
    unposed = rest[nodes] @ np.linalg.inv(rest[parents]) @ worlds[:, parents]
    bases: Floats = worlds[:, nodes] @ np.linalg.pinv(unposed)
    return bases
