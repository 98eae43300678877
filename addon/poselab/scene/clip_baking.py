"""Writing a clip to a new action on the rig's controls, and proving that Blender then plays that clip."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

import numpy as np

from poselab import _core
from poselab.animation.catalogue import ClipSource, scene_fps
from poselab.animation.drafts import Channel, Draft, unused_name
from poselab.animation.owners import Ref
from poselab.animation.playback import keyed_paths
from poselab.animation.writing import transform_properties
from poselab.errors import PoseLabError
from poselab.scene import changes
from poselab.scene.baking import EXACT, Miss, Rounds, not_verified
from poselab.scene.control_plan import ControlPlan
from poselab.scene.live_rig import LiveRig, Reading
from poselab.support.plain import Floats

ReadAhead = Callable[[ClipSource], Awaitable[Reading]]
"""Reads a new clip as the next step needs it, while it plays anyway."""

_UNTURNED = {"QUATERNION": (1, 0, 0, 0), "AXIS_ANGLE": (0, 0, 1, 0)}


async def bake_clip(
    rig: LiveRig,
    clip: _core.Clip,
    placed: Sequence[int],
    name: str,
    base: ClipSource | None,
    additive: bool = False,
    origin: str = "mended",
    tolerance: tuple[float, float] | None = None,
    rest_mismatch_cm: float | None = None,
    read_ahead: ReadAhead | None = None,
) -> ClipSource:
    """Makes a new clip of `base`, or of idle, and leaves the scene's pose and frame as they were.

    `origin` is what `describe` gives as its source. `tolerance`, in cm and degrees, allows fewer keys.
    """
    if additive and base is None:
        raise PoseLabError("An additive layer needs a clip to lie over.")
    with changes.own_work():
        name = unused_name(name, rig.player.playable)
        seconds = np.array(clip.times)
        frames = (base.scene_frame(0) if base else 0) + seconds * scene_fps()
        draft = Draft(name, frames.astype(np.float32), clip.fps, origin, base)
        try:
            baker = _ClipBaker(rig, clip, placed, base, additive, tolerance or EXACT)
            misses = await baker.settle(draft, read_ahead)
            if misses:
                raise not_verified(rig, f"The clip '{name}'", misses, lambda at: f" on frame {frames[at]:g}")
            if rest_mismatch_cm is not None:
                draft.note_mismatch(rest_mismatch_cm)
                rig.player.refresh()
        except BaseException:
            draft.discard()
            rig.player.refresh()
            raise
    return rig.player.playable[name]


class _ClipBaker:
    def __init__(
        self,
        rig: LiveRig,
        clip: _core.Clip,
        placed: Sequence[int],
        base: ClipSource | None,
        additive: bool,
        tolerance: tuple[float, float],
    ) -> None:
        self._rig, self._additive = rig, additive
        self._base_paths = keyed_paths([base] if base else rig.player.playable.values())
        # With no curves to keep, a clip holds all that others key, to play alike after any of them.
        holds_all = base is None or (base.is_layered and not additive)
        self._plan = ControlPlan(rig, placed, self._keyed_nodes() if holds_all else ())
        self._always = [
            [
                (holds_all and keyed) or (base is None and index in self._plan.of_placed and part < 2)
                for part, keyed in enumerate(self._keyed(target))
            ]
            for index, target in enumerate(self._plan.targets)
        ]
        self._times = clip.times
        start = rig.reading_at(base, self._times) if base else rig.unplayed_reading()
        self._start = self._channels(start)
        self._rounds = Rounds(rig, self._plan, clip, start.clip, self._start, tolerance)

    async def settle(self, draft: Draft, read_ahead: ReadAhead | None) -> list[Miss]:
        """Keys, reads back and corrects until the clip is verified. Returns what has not."""
        rig = self._rig
        while True:
            (draft.write_layer if self._additive else draft.write)(self._changed())
            rig.player.refresh()
            written = rig.player.playable[draft.name]
            await (read_ahead(written) if read_ahead else rig.read(written, between_frames=False))
            shown = rig.reading_at(written, self._times)
            if (misses := self._rounds.judge(shown.clip, self._channels(shown))) is not None:
                return misses
            # A clip that misses once, as through IK, takes several rounds.
            read_ahead = None

    def _channels(self, reading: Reading) -> Floats:
        return np.ascontiguousarray(reading.channels[:, self._plan.nodes])

    def _keyed(self, target: Any) -> list[bool]:
        paths: Collection[str] = self._base_paths.get(Ref.to(target.id_data), ())
        return [target.path_from_id(name) in paths for name, _ in transform_properties(target)]

    def _keyed_nodes(self) -> list[int]:
        table = self._rig.table
        return [node for node in range(len(table.keys)) if any(self._keyed(table.target_of(node)))]

    def _changed(self) -> list[Channel]:
        """The properties that differ from the base's. Never none, as an action with no curves is no clip."""
        channels = self._rounds.core.channels()
        change = np.abs(channels - self._start).max(axis=0)
        values = channels - self._under_layer() if self._additive else channels
        every, changed = [], []
        for index, target in enumerate(self._plan.targets):
            for part, (name, columns) in enumerate(transform_properties(target)):
                tolerance = self._rounds.tolerances[index, part]
                every.append(Channel(target, name, values[:, index, columns], tolerance))
                if self._always[index][part] or change[index, columns].max() > tolerance:
                    changed.append(every[-1])
        return changed or (every[:1] if self._additive or not self._base_paths else [])

    def _under_layer(self) -> Floats:
        """What the NLA adds a layer to: the base where that has keys, and else the default."""
        lower = self._start.copy()
        for index, target in enumerate(self._plan.targets):
            default = np.array([0, 0, 0, *_UNTURNED.get(target.rotation_mode, (0, 0, 0, 0)), 1, 1, 1])
            for (_, columns), is_keyed in zip(transform_properties(target), self._keyed(target), strict=True):
                if not is_keyed:
                    lower[:, index, columns] = default[columns]
        return lower
