"""Refusing what a later Pose Lab has stored."""

import re
from typing import Any

from poselab.errors import PoseLabError

NEWEST = {
    "poselab-rigs": "1",
    "poselab-baseline": "1",
    "rig-pose-sequence": "1.2",
    "coco17-sequence": "1",
    "rig-pose-map": "1",
    "rig-pose-tracks": "1",
    "rigc-rig": "1",
    "rigc-motion": "1",
}
"""The last version that is read, of each format that names itself as KIND/VERSION."""


def refuse_newer(source: object, content: Any, newest: int) -> None:
    """For a format with a `version` key."""
    _compare(source, _stated(content, "version"), str(newest))


def refuse_newer_spec(source: object, content: Any, key: str = "spec") -> None:
    """For a format that names itself under `key`."""
    kind, _, version = _stated(content, key).partition("/")
    if kind in NEWEST:
        _compare(f"{source}, a {kind} file,", version, NEWEST[kind])


def _stated(content: Any, key: str) -> str:
    value = content.get(key) if isinstance(content, dict) else None
    return str(value) if isinstance(value, str | int | float) else ""


def _compare(source: object, version: str, newest: str) -> None:
    """Anything that is no version at all is left to the format's own reader."""
    if _parts(version) > _parts(newest):
        raise PoseLabError(
            f"{source} is version {version}, and this Pose Lab reads up to {newest}. Update Pose Lab."
        )


def _parts(version: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,99})(?:\.(\d{1,99}))?", version)
    return (int(match[1]), int(match[2] or 0)) if match else (0, 0)
