""".pose.json: a clip as each bone's location and quaternion, frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from poselab._core import MAX_FRAMES
from poselab.errors import PoseLabError
from poselab.files import read_json
from poselab.plain import Floats, number
from poselab.scene.transforms import to_channels

_PARTS = "_parts"


@dataclass(frozen=True)
class PoseFile:
    path: Path
    fps: float
    frames: list[dict[str, Any]]

    @classmethod
    def read(cls, path: Path) -> "PoseFile":
        match read_json(path):
            case {"frames": list(frames), **rest} if frames and all(isinstance(f, dict) for f in frames):
                fps = _number(path, rest.get("fps", 30), "fps")
            case _:
                raise PoseLabError(
                    f"{path} is not a .pose.json clip: it needs 'frames', a list of one or more objects."
                )
        if not 0 < fps <= 1000:
            raise PoseLabError(f"{path}: 'fps' is {fps:g}; it must be above 0 and at most 1000.")
        if len(frames) > MAX_FRAMES:
            raise PoseLabError(f"{path} has {len(frames):,} frames; the limit is 100,000.")
        return cls(path, fps, frames)

    def bone_names(self) -> set[str]:
        return {name for frame in self.frames for name in frame} - {_PARTS}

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
            case [[x, y, z], [*quaternion]] if len(quaternion) == 4 and any(quaternion):
                row = [x, y, z, *quaternion]
                if all(type(value) in (int, float) and abs(value) < 1e9 for value in row):
                    return row
        raise PoseLabError(
            f"{self.path}, frame {index}, '{bone}': expected [[x, y, z], [w, x, y, z]] with a quaternion "
            f"that is not all 0, not {str(self.frames[index][bone])[:80]}."
        )

    def part_travel(self) -> dict[str, list[float]]:
        """For each part, how far back it is on each frame, in cm."""
        tables = [frame.get(_PARTS) or {} for frame in self.frames]
        if not all(isinstance(table, dict) for table in tables):
            raise PoseLabError(f"{self.path}: '{_PARTS}' must map each part's name to its travel in cm.")
        names = dict.fromkeys(name for table in tables for name in table)
        return {name: [max(_number(self.path, t.get(name, 0), name), 0.0) for t in tables] for name in names}


def _number(path: Path, value: Any, name: str) -> float:
    try:
        return number(value, name)
    except PoseLabError as error:
        raise PoseLabError(f"{path}: {error}") from error


def _rotation_columns(quaternions: Any) -> Any:
    unit = quaternions / np.linalg.norm(quaternions, axis=-1, keepdims=True)
    w, axis = unit[..., None, :1], unit[..., None, 1:]
    turned = np.cross(axis, np.eye(3))
    return np.eye(3) + 2 * (w * turned + np.cross(axis, turned))
