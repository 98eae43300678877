"""One person's 2D joints over time: reading, cleaning and saving them."""

import json
import os
from collections import abc
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from poselab import _core
from poselab.errors import PoseLabError
from poselab.keypoints.outputs import checked_outputs
from poselab.keypoints.refusals import RefusedError
from poselab.support.files import PathLike, find_file, write_whole
from poselab.support.json_files import read_json
from poselab.support.plain import Names, Reply, number, to_json
from poselab.support.versions import refuse_newer_spec

JOINTS = tuple(_core.Keypoints.joint_names())

Size = abc.Sequence[float]


@dataclass(frozen=True)
class Sequence:
    """Made by `read`, `from_array` and `clean`."""

    core: _core.Keypoints
    path: Path | None = None
    """The file or folder that holds it."""
    lines: tuple[str, ...] = ()
    """What cleaning did."""
    origins: tuple[Path, ...] = ()
    """The files that it was made from, which are never written to."""

    @property
    def times(self) -> NDArray[np.float64]:
        return self.core.times()

    @property
    def positions(self) -> NDArray[np.float64]:
        """(frames, 18, 2) pixels from the top left, in the order of JOINTS. NaN where a joint is missing."""
        return self.core.joints()[..., :2]

    @property
    def scores(self) -> NDArray[np.float64]:
        """(frames, 18). NaN where there is none."""
        return self.core.joints()[..., 2]

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.core.header()["size"]
        return width, height

    @property
    def fps(self) -> float | None:
        """The mean frame rate. None for a single frame."""
        times = self.times
        return round((len(times) - 1) / float(times[-1] - times[0]), 3) if len(times) > 1 else None

    @property
    def cleaned(self) -> Reply | None:
        """The rig-pose-clean/1 record."""
        record: Reply | None = self.core.header()["cleaned"]
        return record

    @cached_property
    def is_cleaned(self) -> bool:
        return self.cleaned is not None

    def to_dict(self) -> Reply:
        return dict(json.loads(self.core.to_json()))

    def save(self, path: PathLike) -> Path:
        """Write a rig-pose-sequence/1 file."""
        target = checked_outputs({"out": (path, (".json",))}, self.origins)["out"]
        write_whole(target, self.core.to_json().encode() + b"\n")
        return target


SequenceLike = Sequence | PathLike | Reply


def read(
    source: PathLike | Reply,
    *,
    fps: float | None = None,
    size: Size | None = None,
    layout: Names | None = None,
    person: str | int | None = None,
) -> Sequence:
    """Read a sequence, or an estimator's file or folder. Options supply what it lacks."""
    path = find_file(source) if isinstance(source, str | os.PathLike) else None
    files = _frame_files(path) if path and path.is_dir() else [path] if path else []
    # Estimators are written in Python, whose json module saves a missing joint as NaN.
    parsed = [(file.name, read_json(file, nan_as_null=True)) for file in files] or [("The sequence", source)]
    for file, content in parsed:
        refuse_newer_spec(file, content)
        refuse_newer_spec(file, content, "format")
    name = path.name if path else "The sequence"
    options = {"source": name, "fps": fps, "size": size, "layout": layout, "person": _text(person)}
    texts = [(name, to_json(content, name)) for name, content in parsed]
    return Sequence(_core.Keypoints.from_files(texts, to_json(options)), path, origins=tuple(files))


def _text(person: str | int | None) -> str | None:
    return None if person is None else str(person)


def _frame_files(folder: Path) -> list[Path]:
    """OpenPose's files if there are any, so that others beside them do no harm."""
    try:
        files = [f for f in sorted(folder.iterdir()) if f.suffix.lower() == ".json" and f.name[0] != "."]
    except OSError as error:
        raise PoseLabError(f"Cannot read {folder}: {error.strerror}.") from error
    if not files:
        raise PoseLabError(f"{folder} holds no .json files. Give the folder that has one for each frame.")
    return [file for file in files if file.stem.lower().endswith("_keypoints")] or files


def from_array(
    joints: ArrayLike,
    *,
    fps: float | None = None,
    size: Size | None = None,
    layout: Names | None = None,
    source: str = "an array",
) -> Sequence:
    """Take frames × joints × (x, y) or (x, y, score), in pixels from the top left. NaN is a missing joint."""
    try:
        # A masked array hides what is missing.
        hidden = getattr(joints, "mask", False)
        values = np.ascontiguousarray(np.where(hidden, np.nan, np.asarray(joints, np.float64)))
    except (TypeError, ValueError) as error:
        raise PoseLabError(f"The joints must be numbers, frames × joints × 2 or 3: {error}") from error
    options = {"source": source.strip() or "an array", "fps": fps, "size": size, "layout": layout}
    return Sequence(_core.Keypoints.from_array(values, to_json(options)))


def as_sequence(sequence: SequenceLike) -> Sequence:
    return sequence if isinstance(sequence, Sequence) else read(sequence)


def clean(
    sequence: SequenceLike,
    *,
    loop: bool = False,
    legs: int = 5,
    rest: int = 7,
    hold: bool = True,
    hold_speed: float = 0.015,
    hold_reach: float = 0.03,
    hips_inferred: bool = False,
    fill_gaps: int = 0,
    fix_swaps: bool = False,
    fix_limbs: bool = False,
    trunk: float | None = None,
) -> Sequence:
    """A copy without the estimator's spikes and shake. Its `lines` say what was done."""
    options = {
        "loop": loop,
        "legs": legs,
        "rest": rest,
        "hold": hold,
        "hold_speed": hold_speed,
        "hold_reach": hold_reach,
        "hips_inferred": hips_inferred,
        "fill_gaps": fill_gaps,
        "fix_swaps": fix_swaps,
        "fix_limbs": fix_limbs,
        "trunk": trunk,
    }
    for name in ("hold_speed", "hold_reach", "trunk"):
        if options[name] is not None and number(options[name], name) <= 0:
            raise PoseLabError(f"'{name}' must be above 0, not {options[name]}.")
    raw = as_sequence(sequence)
    cleaned, told = raw.core.clean(to_json(options))
    if cleaned is None:
        raise RefusedError(told)
    return Sequence(cleaned, lines=tuple(told), origins=raw.origins)
