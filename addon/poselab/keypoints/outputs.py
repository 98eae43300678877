"""Which files may be written, and how a report names those that were read."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from poselab.errors import PoseLabError
from poselab.files import PathLike
from poselab.plain import Reply


def checked_outputs(
    wanted: Mapping[str, tuple[PathLike | None, tuple[str, ...]]], inputs: Iterable[Path | None]
) -> dict[str, Path]:
    """Takes each argument's path and the endings it may have. Gives the paths that were asked for."""
    paths: dict[str, Path] = {}
    sources = [path for path in inputs if path and path.exists()]
    for name, (given, suffixes) in wanted.items():
        if given is None:
            continue
        path = Path(given).expanduser().resolve()
        if path.is_dir() or path.suffix.lower() not in suffixes:
            raise PoseLabError(f"'{name}' must name a {' or '.join(suffixes)} file, unlike {given}.")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise PoseLabError(f"{given} is an input, which is never written to. Name another file.")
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


def json_bytes(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n"
