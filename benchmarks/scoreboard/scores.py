"""Quiet, recall, recovery, contact kept and twitches, for one rig."""

import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

import poselab
from poselab.scene.siblings import is_range_of

from .faults import KINDS, LASTING, PASSING, Planted, plant
from .playback import Playback
from .rekeying import rekeyed

_TOUCHES_CM, _STILL_TOUCHES_CM = 0.2, 0.4
_CALM_DEG, _TWITCH_DEG = 1, 3


@dataclass
class Trial:
    planted: Planted
    errors: list[str]
    """The ids of the errors that the fault got."""
    recovery_cm: float | None = None


@dataclass
class Scores:
    seconds: float
    error_causes: int
    on_screen: int
    trials: list[Trial] = field(default_factory=list)
    mended: dict[str, float] = field(default_factory=dict)


def played_clips(lab: poselab.Lab) -> list[Playback]:
    """A long take is first cut where Pose Lab offers to. The sample's planted faults are no artist's work."""
    for doubt in lab.review()["doubts"]:
        lab.attach(**doubt["alternatives"][0]["settings"])
    clips = [Playback(lab, name) for name in lab.review()["clips"] if name != "faulty"]
    return [clip for clip in clips if not any(is_range_of(other.source, clip.source) for other in clips)]


def quiet(lab: poselab.Lab, clips: Sequence[Playback]) -> Scores:
    names = [clip.clip for clip in clips]
    errors = sum(cause["severity"] == "error" for cause in lab.review(names)["causes"])
    seen = sum(finding["on_screen"] for name in names for finding in lab.findings(name))
    return Scores(sum(clip.times[-1] for clip in clips), errors, seen)


def planted_faults(
    clips: Sequence[Playback], seeds: Sequence[int], kinds: Sequence[str] = KINDS
) -> list[Planted]:
    randoms = (
        (kind, np.random.default_rng([seed, zlib.crc32(kind.encode())])) for kind in kinds for seed in seeds
    )
    return [planted for kind, random in randoms if (planted := plant(kind, clips, random))]


def trial(lab: poselab.Lab, planted: Planted, is_mended: bool) -> Trial:
    name, (start, end) = planted.clip.clip, planted.span

    def errors() -> list[Any]:
        return [
            finding
            for finding in lab.findings(name)
            if finding["severity"] == "error" and finding["side"] in (planted.side, None)
            if finding["from_s"] <= end and start <= finding["to_s"]
        ]

    def is_new(error: Any) -> bool:
        alike = (old for old in own if (old["rule"], old["subject"]) == (error["rule"], error["subject"]))
        return all(error["excess"] > old["excess"] + 0.2 for old in alike)

    own = errors()
    with rekeyed(planted.clip, planted.frames), _new_actions_removed():
        result = Trial(planted, [error["id"] for error in errors() if is_new(error)])
        if is_mended and planted.kind in (*PASSING, *LASTING):
            result.recovery_cm = _recovery(planted, Playback(lab, lab.mend(name)["clips"][name]["clip"]))
    return result


def _recovery(planted: Planted, mended: Playback) -> float:
    """On the worst frame of a passing fault, and over the whole clip for a lasting one."""
    old, new = (clip.joints(planted.side, planted.digit) for clip in (planted.clip, mended))
    apart = np.linalg.norm(new - old, axis=2)[planted.shares > 0]
    by_frame = apart.max(axis=1) if planted.digit else apart.mean(axis=1)
    return float(by_frame.mean() if planted.kind in LASTING else by_frame.max())


def mend_of_set(lab: poselab.Lab, clips: Sequence[Playback]) -> dict[str, float]:
    with _new_actions_removed():
        start = time.perf_counter()
        entries = lab.mend([clip.clip for clip in clips])["clips"]
        seconds = time.perf_counter() - start
        mended = [Playback(lab, entry["clip"]) for entry in entries.values()]
        pairs, after = list(zip(clips, mended, strict=True)), quiet(lab, mended)
        gaps = [np.concatenate([clip.gaps().ravel() for clip in each]) for each in (clips, mended)]
        jerks = [np.concatenate([clip.digit_accelerations() for clip in each]) for each in (clips, mended)]
        again = lab.mend([clip.clip for clip in mended])["clips"]
        twice = [(once, Playback(lab, again[once.clip]["clip"])) for once in mended]
        steady = [pair for pair in pairs if not _has_weapon_pop(entries[pair[0].clip]["before"])]
        return {
            "errors": after.error_causes,
            "on_screen": after.on_screen,
            "contact": np.mean(gaps[1][gaps[0] <= _TOUCHES_CM] <= _STILL_TOUCHES_CM),
            "twitches": 100 * np.sum((jerks[0] < _CALM_DEG) & (jerks[1] > _TWITCH_DEG)) / len(jerks[0]),
            "weapon_cm": max(
                (_moved_cm(*pair, clips[0].rig.core.weapon_nodes) for pair in steady), default=0
            ),
            "again_cm": max(_moved_cm(*pair, clips[0].last_bones()) for pair in twice),
            "frames_a_second": sum(len(clip.times) for clip in clips) / seconds,
        }


def _has_weapon_pop(findings: Sequence[Any]) -> bool:
    return any(finding["check"] == "pop" and finding["side"] is None for finding in findings)


def _moved_cm(old: Playback, new: Playback, nodes: Sequence[int]) -> float:
    moved = np.linalg.norm((new.worlds - old.worlds)[:, nodes, :3, 3], axis=2)
    return float(moved.max(initial=0) * old.rig.found["cm_per_unit"])


@contextmanager
def _new_actions_removed() -> Iterator[None]:
    before = set(bpy.data.actions)
    try:
        yield
    finally:
        bpy.data.batch_remove(set(bpy.data.actions) - before)
