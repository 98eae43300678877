"""Key poses, taken from the scene one at a time, that become a clip."""

import json
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from poselab import _core
from poselab.animation.catalogue import ClipSource, scene_fps
from poselab.animation.drafts import Channel, Draft, unused_name
from poselab.animation.owners import Ref
from poselab.animation.playback import keyed_paths
from poselab.animation.writing import transform_properties
from poselab.errors import PoseLabError
from poselab.scene import changes
from poselab.scene.baking import EXACT
from poselab.scene.live_rig import LiveRig
from poselab.support.plain import Floats, to_json

PROPERTY = "poselab_recording"
# For a location in cm, then for a rotation and a scale.
_TOLERANCES = (5e-4, 5e-6, 1e-5)


@dataclass
class Recording:
    """It holds the controls' own values, so IK and constraints work between the keys as they do at them."""

    name: str | None
    fps: float
    keys: dict[float, dict[str, list[float]]] = field(default_factory=dict)
    """By their time: the channels, and then the matrix, of each of the rig's own nodes."""

    @classmethod
    def stored_on(cls, armature: Any) -> "Recording | None":
        try:
            stored = json.loads(_holder(armature)[PROPERTY])
            return cls(None, float(stored["fps"]), dict(stored["keys"]))
        except (KeyError, TypeError, ValueError):
            return None

    def store_on(self, armature: Any) -> None:
        """There it is saved and undone with the rig."""
        _holder(armature)[PROPERTY] = to_json({"fps": self.fps, "keys": list(self.keys.items())})

    @staticmethod
    def erase_from(armature: Any) -> None:
        _holder(armature).pop(PROPERTY, None)

    def add_key(self, rig: LiveRig, seconds: float) -> None:
        if not 0 <= seconds * self.fps < _core.MAX_FRAMES - 1:
            raise PoseLabError(f"A key's time must be from 0 s to frame 100,000, not {seconds:g} s.")
        self._require_same(rig)
        rows = np.hstack([rig.table.channel_reader()(), rig.table.read().reshape(-1, 16)])
        self.keys[seconds] = {name: rows[node].tolist() for node, name in _own_nodes(rig).items()}

    def _require_same(self, rig: LiveRig) -> None:
        names = _own_nodes(rig)
        needed = {names[node] for node in map(rig.core.node, rig.found["roles"]) if node in names}
        if any(not needed <= key.keys() for key in self.keys.values()):
            raise PoseLabError("The rig's bones have changed since the recording began. Start it again.")

    def _rows(self, rig: LiveRig, seconds: float) -> tuple[Floats, Floats]:
        """Every node's channels and matrix. What has been added since stays as it is."""
        rows = np.hstack(
            [rig.table.channel_reader()(), np.full((len(rig.table.keys), 16), np.nan, np.float32)]
        )
        for node, name in _own_nodes(rig).items():
            rows[node] = self.keys[seconds].get(name, rows[node])
        return np.ascontiguousarray(rows[:, :10]), rows[:, 10:].reshape(-1, 4, 4)

    def finish(self, rig: LiveRig, name: str, ease: bool) -> ClipSource:
        self._require_same(rig)
        if not self.keys:
            raise PoseLabError('The recording has no keys. Add some with record_clip("key", seconds=...).')
        targets = [rig.table.target_of(node) for node in range(len(rig.table.keys))]
        keys = [(seconds, self._rows(rig, seconds)[0]) for seconds in sorted(self.keys)]
        values = _core.between_keys(keys, to_json([t.rotation_mode for t in targets]), self.fps, ease)
        frames = (np.arange(len(values)) * scene_fps() / self.fps).astype(np.float32)
        with changes.own_work():
            rig.player.refresh()
            draft = Draft(unused_name(name, rig.player.playable), frames, self.fps, "recorded", None)
            try:
                draft.write(_worth_keying(rig, targets, values))
                rig.player.refresh()
                self._verify(rig, rig.player.playable[draft.name])
            except BaseException:
                draft.discard()
                raise
            finally:
                rig.player.refresh()
        return rig.player.playable[draft.name]

    def _verify(self, rig: LiveRig, source: ClipSource) -> None:
        """Each key that lies on a frame must come back as it was seen."""
        clip = rig.reading(source).clip
        nodes = sorted({*map(rig.core.node, rig.found["roles"]), *rig.core.weapon_nodes})
        for seconds, (_, seen) in ((seconds, self._rows(rig, seconds)) for seconds in self.keys):
            if abs(seconds * self.fps - round(seconds * self.fps)) < 1e-6:
                shown = rig.core.world_matrices(clip.pose_at(rig.core, seconds))
                drift = _core.drift(seen[nodes], shown[nodes])[:, :2] * (rig.found["cm_per_unit"], 1)
                if off := [
                    rig.table.target_of(nodes[row]).name
                    for row in np.flatnonzero((drift > EXACT).any(axis=1))
                ]:
                    raise PoseLabError(
                        f"The key at {seconds:g} s does not play back, so no clip was made: "
                        f"{', '.join(off[:6])} would be elsewhere. Only location, rotation and scale are "
                        "recorded, so keep switches and constraints as they are between keys."
                    )


def _holder(armature: Any) -> Any:
    return armature if armature.is_editable else bpy.context.scene


def _own_nodes(rig: LiveRig) -> dict[int, str]:
    """Named so that the arms' armature may be renamed."""
    members, arms = {thing.name_full for thing in rig.members()}, rig.armature_object().name_full
    keys = enumerate(rig.table.keys)
    return {
        node: f"{thing * (thing != arms)}/{bone or ''}" for node, (thing, bone) in keys if thing in members
    }


def _worth_keying(rig: LiveRig, targets: list[Any], values: Floats) -> list[Channel]:
    """What leaves idle, what other clips key, and the arms' rotations."""
    members, keyed = set(rig.members()), keyed_paths(rig.player.playable.values())
    change = np.abs(values - rig.unplayed_reading().channels).max(axis=0)
    arms = {rig.core.node(role) for role in rig.found["roles"]}
    channels = []
    for node, target in (pair for pair in enumerate(targets) if pair[1].id_data in members):
        cm_per_unit = rig.found["cm_per_unit"] * max(target.id_data.matrix_world.median_scale, 1e-6)
        for part, (name, columns) in enumerate(transform_properties(target)):
            tolerance = _TOLERANCES[part] / (1 if part else cm_per_unit)
            is_keyed = target.path_from_id(name) in keyed.get(Ref.to(target.id_data), ())
            if is_keyed or (node in arms and part == 1) or change[node, columns].max() > tolerance:
                channels.append(Channel(target, name, values[:, node, columns], tolerance))
    return channels
