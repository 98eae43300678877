"""Grips kept and errors gained when a set is fitted to other geometry."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import poselab

from .playback import Playback
from .scores import played_clips
from .variants import VARIANTS

_TOUCHES_CM = 0.4
_GRIP_DIGITS = 3


@dataclass
class Fitted:
    grips_kept: float
    """Of the hand-frames with three digits on the weapon, the share that have at most one fewer."""
    errors: list[tuple[int, int]]
    """For each clip, in the source and in the result."""
    seconds: float


def _errors(lab: poselab.Lab, clip: str) -> int:
    return sum(finding["severity"] == "error" for finding in lab.findings(clip))


def _measured(lab: poselab.Lab, clips: Sequence[str]) -> tuple[Any, list[int]]:
    played = [Playback(lab, clip) for clip in clips]
    frames = [(clip.gaps_of_digits() <= _TOUCHES_CM).sum(axis=2) for clip in played]
    return np.concatenate(frames), [_errors(lab, clip) for clip in clips]


def _compared(old: tuple[Any, list[int]], new: tuple[Any, list[int]], seconds: float) -> Fitted:
    kept = (new[0] >= old[0] - 1)[old[0] >= _GRIP_DIGITS]
    return Fitted(float(kept.mean()), list(zip(old[1], new[1], strict=True)), seconds)


def _loaded(file: Path) -> poselab.Lab:
    bpy.ops.wm.read_homefile(use_empty=True)
    lab = poselab.Lab()
    lab.load_rig(file)
    return lab


def on_other_rig(source: Path, target: Path) -> tuple[Fitted, poselab.Lab]:
    lab = _loaded(source)
    names = lab.review()["clips"]
    before = _measured(lab, names)
    lab, start = _loaded(target), time.perf_counter()
    made = lab.fit_clips(source, names)["clips"]
    seconds = time.perf_counter() - start
    return _compared(before, _measured(lab, [made[name]["clip"] for name in names]), seconds), lab


def on_variant(file: Path, variant: str) -> tuple[Fitted, poselab.Lab]:
    lab = _loaded(file)
    names = [clip.clip for clip in played_clips(lab)]
    before, found = _measured(lab, names), lab.describe()
    lab.adjust(**{key: found[key] for key in ("weapon_meshes", "arms_meshes")}, eye=found["eye_arms_cm"])
    meshes, start = VARIANTS[variant](lab), time.perf_counter()
    made = lab.fit_variants({variant: meshes}, names)["variants"][variant]["clips"]
    seconds = time.perf_counter() - start
    lab.adjust(**meshes)
    return _compared(before, _measured(lab, [made[name]["clip"] for name in names]), seconds), lab
