"""Skin weights for one arm, from where each vertex lies in hand space."""

import numpy as np

from . import flesh
from .digits import DIGITS, FINGERS, relaxed_frames
from .skeleton import FOREARM_CM
from .space import Array, X, smoothstep, unit
from .surface import Surface

MAX_INFLUENCES = 4


def _digit_shares(arm: Surface, points: Array) -> dict[str, Array]:
    """How far each vertex belongs to each digit's strip of the hand."""
    nearest = np.argmin([flesh.digit(points, name) for name in FINGERS], axis=0)
    fingers = np.eye(len(FINGERS))[nearest]
    for _ in range(5):
        fingers = (fingers + arm.neighbour_mean(fingers)) / 2
    rest = np.min([flesh.palm(points), *(flesh.digit(points, name) for name in FINGERS)], axis=0)
    thumb = smoothstep(-1.3, 1.3, rest - flesh.thumb(points))[:, None]
    for _ in range(20):
        thumb = (thumb + arm.neighbour_mean(thumb)) / 2
    return {"thumb": thumb[:, 0], **dict(zip(FINGERS, (fingers * (1 - thumb)).T, strict=True))}


def _past_joints(name: str, points: Array) -> list[Array]:
    """For each joint, 0 before it and 1 beyond. The blend is short over a knuckle, to keep it bony."""
    frames = relaxed_frames(name)
    widths = (2.0, 1.1, 0.7) if name == "thumb" else (1.1, 0.7, 0.55)
    before, passed, shares = X, np.ones(len(points)), []
    for joint, width in zip(frames, widths, strict=False):
        offset = points - joint[:3, 3]
        palm_side = smoothstep(0.6, -1.0, offset @ joint[:3, 2])
        along = offset @ unit(before + joint[:3, 1])
        passed = passed * smoothstep(-1, 1, along / (width * (1 + 0.6 * palm_side)))
        shares.append(passed)
        before = joint[:3, 1]
    return shares


def arm_weights(arm: Surface) -> dict[str, Array]:
    """Weights by bone name, without the side."""
    points = np.array(arm.points)
    x = points[:, 0]
    in_hand = smoothstep(-2.6, 1.6, x)
    in_forearm = smoothstep(-FOREARM_CM - 4.5, -FOREARM_CM + 4.5, x)
    weights = {"upperarm": 1 - in_forearm, "hand": in_hand}
    stations = (-0.9 * FOREARM_CM, -0.58 * FOREARM_CM, -0.22 * FOREARM_CM)
    for name, peak in zip(("lowerarm", "lowerarm_twist_02", "lowerarm_twist_01"), np.eye(3), strict=True):
        weights[name] = (in_forearm - in_hand) * np.interp(x, stations, peak)
    shares = _digit_shares(arm, points)
    for name in DIGITS:
        passed = [in_hand * shares[name] * past for past in _past_joints(name, points)]
        weights["hand"] = weights["hand"] - passed[0]
        for number, (here, beyond) in enumerate(zip(passed, [*passed[1:], 0 * x], strict=True), start=1):
            weights[f"{name}_{number:02}"] = here - beyond
    table = np.array(list(weights.values()))
    np.put_along_axis(table, np.argsort(-table, axis=0, kind="stable")[MAX_INFLUENCES:], 0, axis=0)
    table[table < 0.01] = 0
    return dict(zip(weights, table / table.sum(axis=0), strict=True))
