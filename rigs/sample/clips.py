"""The four clips, each a pose for every frame."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import faulty_clip, reload_clip
from .curves import curve
from .digits import all_seven
from .holds import PISTOL_GRIP
from .posing import Pose
from .rifle_parts import CARRIER_TRAVEL_CM
from .skeleton import PART_HEADS
from .stance import IDLE, move, with_arm_moved, with_digits, with_gun_moved


class Clip(NamedTuple):
    pose_at: Callable[[int], Pose]
    last_frame: int


_BREATH_FRAMES = 60
_SHOULDER_POCKET = (0, -27, 2)

_KICK = {0: 0, 1: 0.05, 2: 1, 3: 0.9, 8: -0.08, 12: 0}
_CLIMB = {1: 0, 3: 1, 9: -0.12, 12: 0}
_CARRIER = {1: 0, 2: 0.85, 3: 1, 5: 0}
_SQUEEZE = {0: 0, 1: 1, 5: 1, 9: 0}
_TRIGGER_PULL_DEG = 11
_INDEX_SQUEEZED = {
    "index": tuple(np.add(all_seven(PISTOL_GRIP.digits["index"]), all_seven((-1, 7, 2, 0, 0))))
}


def idle(frame: int) -> Pose:
    phase = 2 * np.pi * frame / _BREATH_FRAMES
    breath, sway = (1 - np.cos(phase)) / 2, np.sin(phase)
    offset = (0.12 * sway, 0.15 * breath, 0.3 * breath)
    pose = with_gun_moved(IDLE, move(offset, (0.4 * sway, 0.25 * breath - 0.12 * sway, 0), _SHOULDER_POCKET))
    for side in pose.arms:
        pose = with_arm_moved(pose, side, (0, 0, 0.5 * breath), (0, 0, 0))
    return pose


def fire(frame: int) -> Pose:
    kick, climb, squeeze = (float(curve(keys, frame)) for keys in (_KICK, _CLIMB, _SQUEEZE))
    pose = with_gun_moved(
        IDLE, move((0, -3.2 * kick, 0), np.multiply(climb, (-1.5, 1.8, -0.3)), _SHOULDER_POCKET)
    )
    for side in pose.arms:
        pose = with_arm_moved(pose, side, (0, -2.4 * kick, climb), (0, -2.4 * kick, 0))
    parts = {
        "carrier": move((0, -CARRIER_TRAVEL_CM * float(curve(_CARRIER, frame)), 0)),
        "trigger": move((0, 0, 0), (0, -_TRIGGER_PULL_DEG * squeeze, 0), PART_HEADS["trigger"]),
    }
    return with_digits(replace(pose, parts=pose.parts | parts), "r", _INDEX_SQUEEZED, squeeze)


CLIPS = {
    "idle": Clip(idle, _BREATH_FRAMES),
    "fire": Clip(fire, max(_KICK)),
    "reload": Clip(reload_clip.reload, reload_clip.LAST_FRAME),
    "faulty": Clip(faulty_clip.faulty, faulty_clip.LAST_FRAME),
}
