"""Writing the core's keys as an action, and proving that Blender then poses every bone on its target."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from poselab import _core
from poselab.animation.catalogue import scene_fps
from poselab.animation.drafts import Channel
from poselab.animation.performance import BoneProperty, Performance, playing
from poselab.animation.writing import rotation_property
from poselab.keypoints.limb_modes import switches_to_fk
from poselab.keypoints.puppets import Puppet
from poselab.keypoints.refusals import RefusedError
from poselab.scene.transforms import to_channels
from poselab.support.plain import Floats, Reply

EXACT_DEG = 0.01
# Each round of correction settles one more level of bones.
_ROUNDS = 6


def scene_frames(seconds: Any) -> Floats:
    """A file rounds its times, which must not put a key just beside its frame."""
    frames = np.asarray(seconds, float) * scene_fps()
    whole = np.round(frames)
    is_on_frames = np.abs(frames - whole).max() < 0.02 and (np.diff(whole) > 0).all()
    return np.asarray(whole if is_on_frames else frames, np.float32)


class Keyer:
    def __init__(self, puppet: Puppet, drive: _core.Drive, name: str, fps: float) -> None:
        self._puppet, self._drive, self._outline = puppet, drive, drive.outline()
        self.frames = scene_frames(self._outline["times"])
        self.performance = Performance(name, self.frames, fps)
        self.switches = switches_to_fk([puppet.bones[number] for number in self._outline["moved"]])
        self._keyed = sorted({*self._outline["watched"], *puppet.posed_away()})
        self.carried: tuple[Any, set[BoneProperty]] | None = None
        """An idle clip, and those of its tracks that go on."""

    def bake(self, reduce: float | None) -> list[Reply]:
        """Writes the action, and gives each bone's worst miss."""
        for _ in range(_ROUNDS):
            posed = self._play(None)
            landings, refusals = self._drive.verify(posed, EXACT_DEG)
            if not refusals or not landings:
                break
            self._drive.correct(posed)
        if reduce is not None and not refusals:
            landings, refusals = self._reduce(reduce)
        if refusals:
            raise RefusedError(refusals)
        return landings

    def _reduce(self, degrees: float) -> tuple[list[Reply], list[Reply]]:
        """Errors add up along a chain, so each curve gets the largest share of the tolerance that lands."""
        shares = [0.5**halvings for halvings in range(1, 6)]
        if self._puppet.flat:
            # The action then only follows the keys that the motion file gets.
            self._drive.thin(degrees)
            shares = [0.001 / degrees]
        for share in (*shares, None):
            landings, refusals = self._drive.verify(self._play(share and share * degrees), degrees)
            if not refusals:
                break
        return landings, refusals

    def _play(self, tolerance_deg: float | None) -> Floats:
        armature = self._puppet.armature
        carried = self.carried[1] if self.carried else set()
        channels = self._channels(tolerance_deg)
        self.performance.write([each for each in channels if (each.target.name, each.name) not in carried])
        self.performance.key_visibility(self._visibility())
        if self.carried:
            self.performance.carry(self.carried[0], armature, self.carried[1])
        with playing(self.performance.clip(), armature):
            return self._puppet.posed(self._outline["watched"], self.frames)

    def _channels(self, tolerance_deg: float | None) -> Iterator[Channel]:
        """Bones that carry mapped ones, or are posed now, get one key in the setup pose."""
        moved = dict(zip(self._outline["moved"], self._drive.bases(), strict=True))
        distance = self._drive.location_tolerance(tolerance_deg) / 2 if tolerance_deg else 0.0
        for number in self._keyed:
            bone = self._puppet.bones[number]
            bases = moved.get(number, self._puppet.bases[number][None])
            values, (rotation, length) = to_channels(bases[:, None], [bone])[:, 0], rotation_property(bone)
            turn = math.radians(tolerance_deg or 0) / (2 if length == 4 else 1)
            yield Channel(bone, "location", values[:, :3], distance)
            yield Channel(bone, rotation, values[:, 3 : 3 + length], turn)
            yield Channel(bone, "scale", values[:, 7:], 0.0)
        for switch in self.switches:
            yield Channel(switch.holder, switch.name, np.full((1, 1), switch.value, np.float32), 0.0)

    def _visibility(self) -> dict[Any, list[tuple[float, bool]]]:
        """An object shows while any slot shows it."""
        changes: list[tuple[float, str, Any]] = []
        keys: dict[Any, list[tuple[float, bool]]] = {}
        for slot, own in self._outline["slots"].items():
            drawings, setup = self._puppet.drawings(
                slot, {shown for _, shown in own if isinstance(shown, str)}
            )
            keys |= {thing: [] for thing in drawings.values()}
            changes += [(time, slot, drawings.get(setup if shown is True else shown)) for time, shown in own]
        showing = {}
        for time, slot, drawing in sorted(changes, key=lambda change: change[0]):
            showing[slot], frame = drawing, time * scene_fps()
            for thing, own in keys.items():
                if own and own[-1][0] == frame:
                    own.pop()
                if not own or own[-1][1] != (thing in showing.values()):
                    own.append((frame, thing in showing.values()))
        return keys
