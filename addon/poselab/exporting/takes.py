"""Clips as Blender evaluates them, frame by frame, with constraints and drivers worked out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poselab._core import MAX_FRAMES
from poselab.animation.catalogue import ClipSource, scene_fps
from poselab.animation.curves import jump_frames
from poselab.animation.owners import curves_of, is_animated
from poselab.animation.saving import actions_of
from poselab.errors import PoseLabError
from poselab.exporting.tracks import Times, snapped
from poselab.loading.pose_file import MAX_FPS
from poselab.scene.geometry import shape_keys_of
from poselab.scene.live_rig import LiveRig
from poselab.scene.nodes import undeformed
from poselab.support.plain import Floats

POSE_TAKE = "Pose"
_MOST_SUBDIVISIONS = 10
# How long a jump takes. Blender merges keys that are half as far apart.
_JUMP_FRAMES = 0.02


@dataclass(frozen=True)
class Take:
    name: str
    fps: float
    times: Times
    """Those of its frames, and perhaps one just before each jump."""
    worlds: Floats
    """(frames, nodes, 4, 4)"""
    shapes: dict[int, dict[str, Floats]]
    """For the node of each mesh with animated shape keys, each key's value on every frame."""
    hidden: NDArray[np.bool_]
    """(frames, meshes): what visibility keys hide."""
    zooms: bool = False
    """A camera's lens changes."""

    @property
    def seconds(self) -> float:
        return float(self.times[-1])

    @property
    def frames(self) -> int:
        return round(self.seconds * self.fps) + 1

    def spliced(self, part: "Take", start: float) -> "Take":
        """With another's motion in place of its own from a time on. Only the motion is kept."""
        times = snapped(part.times + start, self.times)
        before, after = self.times < times[0], self.times > times[-1]

        def joined(own: Any, other: Any) -> Any:
            return np.concatenate([own[before], other, own[after]])

        worlds, hidden = joined(self.worlds, part.worlds), joined(self.hidden, part.hidden)
        return Take(self.name, self.fps, joined(self.times, times), worlds, {}, hidden)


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


def read_take(rig: LiveRig, name: str, clip: ClipSource, with_jumps: bool = False) -> Take:
    clip, keys = evenly_framed(clip), _animated_shape_keys(rig)
    times = times_with_jumps(clip) if with_jumps else clip.frame_times()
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
    return Take(name, clip.fps, np.array(times), worlds, shapes, hidden, len(lenses) > 1)


def times_with_jumps(clip: ClipSource) -> list[float]:
    """A file slides from key to key, so what Constant keys make jump needs one more just before."""
    times = np.array(clip.frame_times())
    curves = (curve for action in actions_of([clip]) for curve in curves_of(action))
    jumps = (np.unique(np.concatenate([[], *map(jump_frames, curves)])) - clip.first) / clip.scene_fps
    # Strips may play a key at another time.
    jumps = times if len(jumps) and clip.is_layered else snapped(jumps, times)
    lead = _JUMP_FRAMES / clip.scene_fps
    jumps = jumps[(jumps > lead) & (jumps <= clip.seconds)]
    listed: list[float] = np.unique(np.r_[times, jumps, snapped(jumps - lead, times)]).tolist()
    return listed


def worlds_at(rig: LiveRig, clip: ClipSource | None, times: Sequence[float]) -> Floats:
    with rig.player.borrowed() as play:
        seek, worlds = play(clip), []
        for seconds in times:
            seek(seconds)
            worlds.append(rig.shots.read().matrices)
    return np.array(worlds)


def present_take(rig: LiveRig) -> Take:
    """The present pose, held for one frame, since engines drop a clip of no length."""
    shot, hidden = rig.shots.read(), np.zeros((2, len(rig.meshes)), bool)
    hidden[:, shot.hidden] = True
    return Take(
        POSE_TAKE, scene_fps(), np.array([0, 1 / scene_fps()]), np.stack([shot.matrices] * 2), {}, hidden
    )


def grips_of(rig: LiveRig) -> list[tuple[int, int]]:
    """The node of each hand with that of the weapon."""
    return [(hand, rig.core.node("gun")) for hand in rig.core.hands if "gun" in rig.found["roles"]]


def _animated_shape_keys(rig: LiveRig) -> dict[int, Any]:
    keys = {mesh.object_node: shape_keys_of(rig.table.object_of(mesh.object_node)) for mesh in rig.meshes}
    return {node: own.key_blocks for node, own in keys.items() if is_animated(own)}
