"""Which files may be written, and how a report names those that were read."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from poselab.errors import PoseLabError
from poselab.support.files import PathLike, full_path, refuse_input
from poselab.support.plain import Reply


def checked_outputs(
    wanted: Mapping[str, tuple[PathLike | None, tuple[str, ...]]], inputs: Sequence[Path | None]
) -> dict[str, Path]:
    """Takes each argument's path and the endings it may have. Gives the paths that were asked for."""
    paths: dict[str, Path] = {}
    for name, (given, suffixes) in wanted.items():
        if given is None:
            continue
        path = full_path(given).resolve()
        if path.is_dir() or path.suffix.lower() not in suffixes:
            raise PoseLabError(f"'{name}' must name a {' or '.join(suffixes)} file, unlike {given}.")
        refuse_input(path, inputs)
        if path in paths.values():
            raise PoseLabError(f"{given} is named for two outputs. Give each its own file.")
        paths[name] = path
    return paths


def described(path: Path | None) -> Reply:
    """An input's path and digest. Both are None for one that is no file."""
    if path is None or not path.is_file():
        return {"path": path and str(path), "sha256": None}
    with path.open("rb") as file:
        return {"path": str(path), "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
