"""Faults planted in a published clip where the eye sees them, at times, sizes and sides that a seed picks."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from mathutils import Matrix, Vector

from .playback import DIGITS, Playback
from .rekeying import Placed, rekeyed

PASSING = ("sinks", "lifts", "slides", "stray key", "finger back")
LASTING = ("sunk", "floats")
KINDS = (*PASSING, *LASTING, "twisted forearm", "broken loop")

_LOOP = re.compile("idle|walk|run|sprint", re.IGNORECASE)
_SHARE_SEEN = 0.15
_TRIES = 60


@dataclass(frozen=True)
class Planted:
    kind: str
    clip: Playback
    side: str
    digit: str
    shares: Any
    """How much of the fault each frame has, from 0 to 1."""
    frames: list[Placed]

    @property
    def span(self) -> tuple[float, float]:
        """In seconds, with a frame to spare at each end."""
        times = self.clip.times[self.shares > 0]
        return times[0] - 1 / self.clip.source.fps, times[-1] + 1 / self.clip.source.fps


def plant(kind: str, clips: Sequence[Playback], random: np.random.Generator) -> Planted | None:
    """None if no clip has a place for this kind."""
    lengths = np.array([np.sqrt(clip.times[-1]) for clip in clips])
    for _ in range(_TRIES):
        clip = clips[random.choice(len(clips), p=lengths / lengths.sum())]
        side = str(random.choice(clip.rig.found["sides"]))
        shares = _shares(kind, clip, random)
        fingers = [name for name in DIGITS[1:] if len(clip.digit(name, side)) > 1]
        if shares is None or len(fingers) < 2 or _carries_an_object(clip, side):
            continue
        digit = str(random.choice(fingers)) if kind == "finger back" else ""
        peak = _peak(kind, clip, side, shares, random)
        if peak is not None and _is_seen(kind, clip, side, digit, peak):
            place = _placer(kind, _Arm(clip, side, fingers), digit, random)
            frames = [place(*each) for each in enumerate(shares)]
            with rekeyed(clip, frames):
                if _is_seen(kind, Playback(clip.lab, clip.clip), side, digit, peak):
                    return Planted(kind, clip, side, digit, shares, frames)
    return None


def _shares(kind: str, clip: Playback, random: np.random.Generator) -> Any | None:
    times, seconds = clip.times, clip.times[-1]
    if kind in LASTING:
        return np.ones(len(times))
    if kind == "broken loop":
        return times / seconds if _LOOP.search(clip.clip) and seconds > 0.4 else None
    half = 0.5 / clip.source.fps if kind == "stray key" else random.uniform(0.2, 0.4)
    inside = times[(times > half + 0.15) & (times < seconds - half - 0.15)]
    if not len(inside):
        return None
    return np.cos(np.clip((times - random.choice(inside)) / half, -1, 1) * np.pi / 2).round(6) ** 2


def _peak(kind: str, clip: Playback, side: str, shares: Any, random: np.random.Generator) -> int | None:
    """A frame with the whole fault. None if the hand is hidden meanwhile, or should hold and does not."""
    peaks = np.flatnonzero(shares == shares.max())
    if np.isnan(clip.joints(side)[shares > 0]).any():
        return None
    if kind in ("sinks", "lifts", "slides", *LASTING):
        holding = _holding(clip, side)
        if holding[shares > 0].mean() < (0.5 if kind in LASTING else 1):
            return None
        peaks = peaks[holding[peaks]]
    return int(random.choice(peaks))


def _is_seen(kind: str, clip: Playback, side: str, digit: str, frame: int) -> bool:
    joints = clip.joints(side, digit)[frame]
    if kind == "twisted forearm":
        return clip.share_seen(frame, joints[-1:], skin_cm=5) == 1
    return clip.share_seen(frame, joints) >= (0.6 if digit else _SHARE_SEEN)


@cache
def _holding(clip: Playback, side: str) -> Any:
    if not clip.rig.found["weapon_meshes"]:
        return np.zeros(len(clip.times), bool)
    asked = f'{{"side": "{side}", "body": "skin"}}'
    grips = (clip.rig.core.measure(pose, "grip", asked)[side] for pose in clip.poses)
    return np.array([grip["holding"] or len(grip["digits_touching"]) > 2 for grip in grips])


def _carried(clip: Playback, side: str) -> Iterator[int]:
    """The nodes next under an arm's bones that a prop hangs from."""
    table, roles = clip.rig.table, clip.rig.found["roles"]
    arm = {clip.node(role) for role in roles if role.endswith(f"_{side}")}
    for node in clip.rig.core.weapon_nodes:
        line = [node, *table.above(node)]
        yield from [below for below, above in zip([None, *line], line, strict=False) if above in arm][:1]


def _carries_an_object(clip: Playback, side: str) -> bool:
    """Then the hand cannot be moved on it with keys on bones."""
    return any(
        node is None or not hasattr(clip.rig.table.target_of(node), "bone") for node in _carried(clip, side)
    )


def _unit(vector: Any) -> Any:
    return vector / np.linalg.norm(vector)


def _turned(pivot: Any, turn: Any) -> Any:
    to_pivot = Matrix.Translation(pivot)
    return np.array(to_pivot @ turn.to_4x4() @ to_pivot.inverted())


class _Arm:
    def __init__(self, clip: Playback, side: str, fingers: list[str]) -> None:
        self.clip, self.side = clip, side
        self.upper, self.lower, self.hand = (
            clip.node(f"{b}_{side}") for b in ("upperarm", "lowerarm", "hand")
        )
        self._knuckles = [clip.digit(name, side)[0] for name in fingers]
        self._carried = set(_carried(clip, side))

    def at(self, frame: int, node: Any) -> Any:
        return self.clip.worlds[frame, node, :3, 3]

    def axes(self, frame: int) -> Any:
        """Toward the thumb's side, toward the knuckles, and out of the palm."""
        knuckles = self.at(frame, self._knuckles)
        along = _unit(knuckles.mean(axis=0) - self.at(frame, self.hand))
        palm = _unit(np.cross(knuckles[0] - knuckles[-1], along))
        return np.array([np.cross(along, palm), along, palm if self.side == "r" else -palm])

    def moved(self, frame: int, motions: Placed) -> Placed:
        """The props stay where they are."""
        worlds = self.clip.worlds[frame]
        return {n: worlds[n] for n in self._carried} | {n: by @ worlds[n] for n, by in motions.items()}

    def shifted(self, frame: int, cm: Any) -> Placed:
        """The hand moved along its own axes, and the elbow bent to suit. An arm too short slides."""
        shift = cm @ self.axes(frame) / self.clip.rig.found["cm_per_unit"]
        motion = np.array(Matrix.Translation(shift))
        if self.upper is None or self.lower is None:
            return self.moved(frame, {node: motion for node in (self.lower, self.hand) if node is not None})
        shoulder, elbow, wrist = (self.at(frame, node) for node in (self.upper, self.lower, self.hand))
        upper, lower, reach = (np.linalg.norm(v) for v in (elbow - shoulder, wrist - elbow, wrist - shoulder))
        line, distance = _unit(wrist + shift - shoulder), np.linalg.norm(wrist + shift - shoulder)
        slide = line * max(distance - max(reach, 0.995 * (upper + lower)), 0)
        distance -= np.linalg.norm(slide)
        along = (distance**2 + upper**2 - lower**2) / (2 * distance)
        out = _unit(elbow - shoulder - line * ((elbow - shoulder) @ line))
        new_elbow = shoulder + slide + line * along + out * np.sqrt(max(upper**2 - along**2, 0))

        def aimed(start: Any, end: Any, new_start: Any, new_end: Any) -> Any:
            turn = Vector(end - start).rotation_difference(Vector(new_end - new_start)).to_matrix()
            return np.array(Matrix.Translation(new_start - start)) @ _turned(start, turn)

        return self.moved(
            frame,
            {
                self.upper: aimed(shoulder, elbow, shoulder + slide, new_elbow),
                self.lower: aimed(elbow, wrist, new_elbow, wrist + shift),
                self.hand: motion,
            },
        )


def _placer(kind: str, arm: _Arm, digit: str, random: np.random.Generator) -> Callable[[int, float], Placed]:
    size, heading = random.uniform(0.9, 1.2), random.uniform(0, 2 * np.pi)
    anywhere = _unit(random.normal(size=3))
    if kind == "finger back":
        return lambda frame, share: _bent_back(arm, digit, int(heading > np.pi), frame, share, 40 * size)
    if kind == "twisted forearm":
        degrees = np.copysign(100 * size, heading - np.pi)
        return lambda frame, share: _twisted(arm, frame, share * degrees)
    cm = {
        "sinks": (0, 0, 3),
        "sunk": (0, 0, 3),
        "lifts": (0, 0, -3),
        "floats": (0, 0, -4),
        "slides": 3 * np.array([np.cos(heading), np.sin(heading), 0]),
        "stray key": 5 * anywhere,
        "broken loop": 3 * anywhere,
    }[kind]
    return lambda frame, share: arm.shifted(frame, np.multiply(cm, size * share))


def _bent_back(arm: _Arm, digit: str, joint: int, frame: int, share: float, degrees: float) -> Placed:
    """The knuckle or the middle joint, until it is that far past straight."""
    bones = arm.clip.digit(digit, arm.side)
    joint = min(joint, len(bones) - 2)
    across, along, palm = arm.axes(frame)
    hinge = np.cross(along, palm)
    before = arm.at(frame, bones[1]) - arm.at(frame, bones[0]) if joint else along
    after = arm.at(frame, bones[joint + 1]) - arm.at(frame, bones[joint])
    curl = np.arctan2(np.cross(before, after) @ hinge, before @ after - (before @ across) * (after @ across))
    turn = Matrix.Rotation(-share * (curl + np.radians(degrees)), 3, hinge)
    return arm.moved(frame, {bones[joint]: _turned(arm.at(frame, bones[joint]), turn)})


def _twisted(arm: _Arm, frame: int, degrees: float) -> Placed:
    elbow, wrist = arm.at(frame, arm.lower), arm.at(frame, arm.hand)
    roll = _turned(elbow, Matrix.Rotation(np.radians(degrees), 3, _unit(wrist - elbow)))
    return arm.moved(frame, {arm.lower: roll, arm.hand: np.eye(4)})
