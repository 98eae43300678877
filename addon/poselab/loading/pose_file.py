""".pose.json: a clip as each bone's location and quaternion, frame by frame."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from poselab._core import MAX_FRAMES
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.scene.transforms import to_channels
from poselab.support.json_files import read_json
from poselab.support.plain import Floats, number
from poselab.support.versions import refuse_newer

PARTS = "_parts"
VERSION = 1
MIN_FPS, MAX_FPS = 0.01, 1000
# Past this, single precision overflows on the way through a skeleton.
_LARGEST = 1e9


@dataclass(frozen=True)
class PoseFile:
    path: Path
    fps: float
    frames: list[dict[str, Any]]
    properties: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each object's name and data path, the values on each frame."""

    @classmethod
    def read(cls, path: Path) -> "PoseFile":
        content = read_json(path)
        refuse_newer(path, content, VERSION)
        match content:
            case {"frames": list(frames), **rest} if frames and all(isinstance(f, dict) for f in frames):
                fps = _number(path, rest.get("fps", 30), "fps")
            case _:
                raise PoseLabError(
                    f"{path} is not a .pose.json clip: it needs 'frames', a list of one or more objects."
                )
        if not MIN_FPS <= fps <= MAX_FPS:
            raise PoseLabError(f"{path}: 'fps' is {fps:g}; it must be from {MIN_FPS} to {MAX_FPS}.")
        if len(frames) > MAX_FRAMES:
            raise PoseLabError(f"{path} has {len(frames):,} frames; the limit is 100,000.")
        properties = rest.get("properties") or {}
        if not isinstance(properties, dict) or not all(isinstance(own, dict) for own in properties.values()):
            raise PoseLabError(f"{path}: 'properties' must map each object's name to a table of data paths.")
        return cls(path, fps, frames, properties)

    def curves(self) -> dict[Any, dict[str, Floats]]:
        """The properties that the scene has, by object and data path, as (frames, width)."""
        curves: dict[Any, dict[str, Floats]] = {}
        for name, path, rows in ((n, *pair) for n, own in self.properties.items() for pair in own.items()):
            owner = bpy.context.scene.objects.get(name)
            if not (width := owner and width_of(owner, path)):
                message = f"{self.path} animates {path} of '{name}', which the scene does not have."
                warnings.warn(message, PoseLabWarning, stacklevel=2)
                continue
            try:
                with np.errstate(over="ignore"):
                    values = np.array(rows, np.float32).reshape(len(self.frames), width)
            except (TypeError, ValueError, OverflowError):
                values = np.full(1, np.nan, np.float32)
            if not (np.abs(values) < _LARGEST).all():
                raise PoseLabError(f"{self.path}: {path} of '{name}' needs {width} numbers for each frame.")
            curves.setdefault(owner, {})[path] = values
        return curves

    def bone_names(self) -> set[str]:
        return {name for frame in self.frames for name in frame} - {PARTS}

    def channels(self, bones: Sequence[Any]) -> Floats:
        """(frames, bones, 10). A bone that a frame leaves out stays as it was, and scale is not stored."""
        values = np.empty((len(self.frames), len(bones), 7))
        for column, bone in enumerate(bones):
            location, rotation, _ = bone.matrix_basis.decompose()
            row = [*location, *rotation]
            for index, frame in enumerate(self.frames):
                values[index, column] = row = self._row(index, bone.name) if bone.name in frame else row
        bases = np.zeros((*values.shape[:2], 4, 4), np.float32)
        bases[..., :3, :3] = (
            _rotation_columns(values[..., 3:]) * np.array([bone.scale for bone in bones])[..., None]
        )
        bases[..., 3, :3], bases[..., 3, 3] = values[..., :3], 1
        return to_channels(bases, bones)

    def _row(self, index: int, bone: str) -> list[float]:
        match self.frames[index][bone]:
            case [[x, y, z], [*quaternion]] if len(quaternion) == 4:
                row = [x, y, z, *quaternion]
                are_numbers = all(type(value) in (int, float) and abs(value) < _LARGEST for value in row)
                if are_numbers and max(map(abs, quaternion)) > 1 / _LARGEST:
                    return row
        raise PoseLabError(
            f"{self.path}, frame {index}, '{bone}': expected [[x, y, z], [w, x, y, z]] with a quaternion "
            f"that is not all 0, not {str(self.frames[index][bone])[:80]}."
        )

    def part_travel(self) -> dict[str, list[float]]:
        """For each part, how far back it is on each frame, in cm."""
        tables = [frame.get(PARTS) or {} for frame in self.frames]
        if not all(isinstance(table, dict) for table in tables):
            raise PoseLabError(f"{self.path}: '{PARTS}' must map each part's name to its travel in cm.")
        names = dict.fromkeys(name for table in tables for name in table)
        return {name: [max(_number(self.path, t.get(name, 0), name), 0.0) for t in tables] for name in names}


def width_of(owner: Any, path: str) -> int:
    """How many numbers a data path leads to. It is 0 if there is no such property, or it holds none."""
    try:
        value = owner.path_resolve(path)
        parts = [value] if isinstance(value, int | float) else list(value)
    except (ValueError, TypeError):
        return 0
    return len(parts) if all(isinstance(part, int | float) for part in parts) else 0


def _number(path: Path, value: Any, name: str) -> float:
    try:
        checked = number(value, name)
    except PoseLabError as error:
        raise PoseLabError(f"{path}: {error}") from error
    if abs(checked) >= _LARGEST:
        raise PoseLabError(f"{path}: '{name}' is {checked:g}, which is far too large.")
    return checked


def _rotation_columns(quaternions: Any) -> Any:
    unit = quaternions / np.linalg.norm(quaternions, axis=-1, keepdims=True)
    w, axis = unit[..., None, :1], unit[..., None, 1:]
    turned = np.cross(axis, np.eye(3))
    return np.eye(3) + 2 * (w * turned + np.cross(axis, turned))
