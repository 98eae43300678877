"""What a weapon's own bones and objects do in a clip, from a file apart from the arms'."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from poselab.animation import playback
from poselab.animation.catalogue import ClipSource
from poselab.animation.owners import actions_now
from poselab.animation.writing import Keys, add_to_clip
from poselab.errors import PoseLabError
from poselab.loading import clip_files
from poselab.loading.rig_list import FileTake
from poselab.loading.visiting import visiting
from poselab.scene.nodes import NodeTable
from poselab.scene.transforms import to_channels
from poselab.support.plain import Floats


def add_weapon_take(clip: ClipSource, file: FileTake, weapon: Sequence[Any]) -> None:
    """Keys the weapon's objects, which still lie as their file has them, in the clip's action."""
    times = clip.frame_times()
    names, rest, frames = _read(file, clip.name, times)
    table = NodeTable(weapon)
    own_rest = table.rest().astype(np.float64)
    twins = {
        node: names[key]
        for node in range(len(table.keys))
        # An exporter writes bones that carry no skin as plain nodes.
        if (key := clip_files.plain_name(table.target_of(node).name)) in names
    }
    moving = [node for node, twin in twins.items() if np.ptp(frames[:, twin], axis=0).max() > 1e-6]
    if not twins:
        raise PoseLabError(
            f"{file.path} names none of the weapon's bones or objects, so it is no take of it."
        )
    # The first bone tells whether both files turn and scale bones alike. If not, only motion is taken.
    first = next((node for node in twins if table.keys[node][1]), next(iter(twins)))
    are_alike = np.allclose(
        own_rest[first, :3, :3], rest[twins[first], :3, :3], atol=1e-3 * np.abs(own_rest[first, :3, :3]).max()
    )
    worlds = np.repeat(own_rest[None], len(times), axis=0)
    keyed = [node for node in twins if table.keys[node][1] or node in moving]
    for node, parent in ((node, table.parent_of(node)) for node in range(len(table.keys))):
        if node in keyed:
            offset = np.eye(4) if are_alike else own_rest[node] @ np.linalg.pinv(rest[twins[node]])
            worlds[:, node] = offset @ frames[:, twins[node]]
        elif parent is not None:
            worlds[:, node] = own_rest[node] @ np.linalg.pinv(own_rest[parent]) @ worlds[:, parent]
    keys = {}
    for thing in weapon:
        if nodes := [node for node in keyed if table.object_of(node) == thing]:
            targets = list(map(table.target_of, nodes))
            bases = np.stack([_basis(table, node, own_rest, worlds) for node in nodes], axis=1)
            keys[thing] = Keys(targets, to_channels(bases, targets))
    add_to_clip(clip, keys)


def _read(file: FileTake, name: str, times: list[float]) -> tuple[dict[str, int], Floats, Floats]:
    """The nodes by name, their matrices at rest, and those at each time. A short take holds its end."""
    older = actions_now()
    with visiting(None), clip_files.borrowed_file(file.path, needs_armature=False) as objects:
        take = clip_files.own_clip(file.path, objects, name, older, file.name)
        if take is None:
            raise PoseLabError(f"{file.path} holds no animation. Export it with animation baked.")
        table, frames = NodeTable(objects), []
        playback.assign(take, [])
        playback.set_frame(take.first)
        rest = table.rest()
        for seconds in times:
            playback.set_frame(take.scene_frame(min(seconds, take.seconds)))
            frames.append(table.read())
        names = {clip_files.plain_name(table.target_of(node).name): node for node in range(len(table.keys))}
        return names, rest, np.array(frames)


def _basis(table: NodeTable, node: int, rest: Any, worlds: Any) -> Any:
    parent, target = table.parent_of(node), table.target_of(node)
    carried = np.eye(4) if parent is None else np.linalg.pinv(rest[parent]) @ worlds[:, parent]
    at_rest = np.eye(4) if table.keys[node][1] else np.array(target.matrix_basis).T
    return worlds[:, node] @ np.linalg.pinv(rest[node] @ carried) @ at_rest
