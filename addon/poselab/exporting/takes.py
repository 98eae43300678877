"""Clips as Blender evaluates them, frame by frame, with constraints and drivers worked out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poselab._core import MAX_FRAMES
from poselab.animation.catalogue import ClipSource, scene_fps
from poselab.animation.owners import is_animated
from poselab.errors import PoseLabError
from poselab.loading.pose_file import MAX_FPS
from poselab.plain import Floats
from poselab.scene.geometry import shape_keys_of
from poselab.scene.live_rig import LiveRig
from poselab.scene.nodes import undeformed

POSE_TAKE = "Pose"
_MOST_SUBDIVISIONS = 10


@dataclass(frozen=True)
class Take:
    name: str
    fps: float
    seconds: float
    worlds: Floats
    """(frames, nodes, 4, 4)"""
    shapes: dict[int, dict[str, Floats]]
    """For the node of each mesh with animated shape keys, each key's value on every frame."""
    hidden: NDArray[np.bool_]
    """(frames, meshes): what visibility keys hide."""
    zooms: bool = False
    """A camera's lens changes."""

    @property
    def times(self) -> NDArray[np.float64]:
        return np.arange(len(self.worlds), dtype=np.float64) / self.fps


def whole_rate(fps: float, durations: Sequence[float]) -> float | None:
    """The least multiple of a frame rate at which each duration is a whole number of frames."""
    for rate in (fps * times for times in range(1, _MOST_SUBDIVISIONS + 1)):
        frames = [seconds * rate for seconds in durations]
        if rate <= MAX_FPS and all(
            abs(count - round(count)) < 0.005 and count < MAX_FRAMES for count in frames
        ):
            return rate
    return None


def evenly_framed(clip: ClipSource) -> ClipSource:
    """Engines cut or stretch a clip that ends between two frames, so it gets a rate at which it does not."""
    frames = len(clip.frame_times())
    if frames == 1:
        return clip
    return replace(clip, fps=whole_rate(clip.fps, [clip.seconds]) or (frames - 1) / clip.seconds)


def read_take(rig: LiveRig, name: str, clip: ClipSource) -> Take:
    clip, keys = evenly_framed(clip), _animated_shape_keys(rig)
    times = clip.frame_times()
    worlds = np.empty((len(times), len(rig.table.keys), 4, 4), np.float32)
    values = {node: np.empty((len(times), len(blocks)), np.float32) for node, blocks in keys.items()}
    hidden, lenses = np.zeros((len(times), len(rig.meshes)), bool), set()
    with rig.player.borrowed() as play, undeformed([rig.table.object_of(m.object_node) for m in rig.meshes]):
        seek = play(clip)
        for frame, seconds in enumerate(times):
            seek(seconds)
            shot = rig.shots.read()
            worlds[frame], hidden[frame, shot.hidden] = shot.matrices, True
            lenses.add(tuple(shot.zooms))
            for node, blocks in keys.items():
                blocks.foreach_get("value", values[node][frame])
    for frame, node in np.argwhere(~np.isfinite(worlds).all(axis=(2, 3)))[:1]:
        raise PoseLabError(
            f"'{clip.name}', frame {clip.scene_frame(times[frame]):g}: '{rig.table.target_of(node).name}' "
            "has a transform that is not a number. Look at its keys and constraints."
        )
    shapes = {node: dict(zip(keys[node].keys(), own.T, strict=True)) for node, own in values.items()}
    return Take(name, clip.fps, clip.seconds, worlds, shapes, hidden, len(lenses) > 1)


def present_take(rig: LiveRig) -> Take:
    """The present pose, held for one frame, since engines drop a clip of no length."""
    shot, hidden = rig.shots.read(), np.zeros((2, len(rig.meshes)), bool)
    hidden[:, shot.hidden] = True
    return Take(POSE_TAKE, scene_fps(), 1 / scene_fps(), np.stack([shot.matrices] * 2), {}, hidden)


def grips_of(rig: LiveRig) -> list[tuple[int, int]]:
    """The node of each hand with that of the weapon."""
    return [(hand, rig.core.node("gun")) for hand in rig.core.hands if "gun" in rig.found["roles"]]


def _animated_shape_keys(rig: LiveRig) -> dict[int, Any]:
    keys = {mesh.object_node: shape_keys_of(rig.table.object_of(mesh.object_node)) for mesh in rig.meshes}
    return {node: own.key_blocks for node, own in keys.items() if is_animated(own)}
