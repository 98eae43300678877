"""Finding files however they are spelt, and writing them whole or not at all."""

import os
import re
import tempfile
import time
import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from poselab.errors import PoseLabError

MAX_TEXT_BYTES = 256 * 1024 * 1024

PathLike = str | os.PathLike[str]

# Windows replaces no file that is open, and a virus scanner or an engine opens each new one for a moment.
_PAUSES_WHILE_IN_USE_S = (0.05, 0.1, 0.2, 0.4, 0.8) if os.name == "nt" else ()
_DEVICES_OF_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)
_only_folders: list[Path] = []


def full_path(name: PathLike) -> Path:
    """Unlike `Path.expanduser`, this takes a name such as `~old.blend`, which is nobody's home, as it is."""
    return Path(os.path.expanduser(name)).absolute()


def find_file(name: PathLike, base: Path | None = None) -> Path:
    """The absolute path of a file or folder, which may be written with another system's slashes or case."""
    path = (base or Path.cwd()) / os.path.expanduser(name)
    if os.path.exists(path):
        return path.resolve()
    found = Path(path.anchor)
    for part in Path(str(path).replace("\\", "/")).parts[1:]:
        if not os.path.exists(found / part) and os.path.isdir(found):
            alike = _entries_like(part, found)
            part = alike[0] if len(alike) == 1 else part  # noqa: PLW2901
        found /= part
    if not os.path.exists(found):
        raise PoseLabError(f"{path} does not exist. Check the name and the folder.")
    return found.resolve()


def is_one_of(path: Path, others: Iterable[PathLike | None]) -> bool:
    """On macOS two names that differ in case are one file, and resolving them does not show it."""
    return any(
        path.resolve() == other.resolve()
        or (path.exists() and os.path.exists(other) and path.samefile(other))
        for other in map(full_path, filter(None, others))
    )


def refuse_input(path: Path, inputs: Iterable[PathLike | None]) -> None:
    if is_one_of(path, inputs):
        raise PoseLabError(f"{path} is an input, which is never written to. Name another file.")


def name_from(folder: Path, file: Path) -> str:
    """What a file in `folder` calls another, on any system."""
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # On another drive.
        return file.as_posix()


def _entries_like(name: str, folder: Path) -> list[str]:
    """Those that Windows or macOS would take for this name: in any case, with accents composed or not."""

    def folded(text: str) -> str:
        return unicodedata.normalize("NFD", text).casefold()

    try:
        return [entry for entry in os.listdir(folder) if folded(entry) == folded(name)]
    except OSError:
        return []


def read_limited(path: Path, kind: str) -> bytes:
    """A text file's bytes, unless it is too large. `kind` names its format in the refusal."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise PoseLabError(f"{path} is over the limit of 256 MB for a {kind} file.")
        return path.read_bytes()
    except OSError as error:
        raise PoseLabError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def writing_only_in(folder: Path) -> Iterator[None]:
    """Meanwhile no file is written elsewhere, wherever links lead."""
    _only_folders.append(folder)
    try:
        yield
    finally:
        _only_folders.pop()


def _refuse_elsewhere(path: Path) -> None:
    for folder in (folder for folder in _only_folders if not path.resolve().is_relative_to(folder.resolve())):
        raise PoseLabError(f"{path} is outside the output folder {folder}. Name a place inside it.")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A scratch path beside `path`, which takes its place once the block has finished."""
    _refuse_elsewhere(path)
    scratch = path.parent / f".{uuid.uuid4().hex[:12]}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            _replace(scratch, path)
        finally:
            with suppress(OSError):
                scratch.unlink()
    except OSError as error:
        raise PoseLabError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def staged_folder(folder: Path, last: Iterable[Path]) -> Iterator[Path]:
    """A scratch folder, whose files take their places in `folder` once the block has finished.

    Those named in `last` refer to the others, and so appear after them.
    """
    _refuse_elsewhere(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder, ignore_cleanup_errors=True) as scratch:
            yield Path(scratch)
            names = [path.relative_to(scratch) for path in Path(scratch).rglob("*") if path.is_file()]
            for name in sorted(names, key=set(last).__contains__):
                with staged(folder / name) as place:
                    (scratch / name).replace(place)
    except OSError as error:
        raise PoseLabError(f"Cannot write in {folder}: {error.strerror or error}.") from error


def _replace(scratch: Path, path: Path) -> None:
    for pause in _PAUSES_WHILE_IN_USE_S:
        with suppress(PermissionError):
            scratch.replace(path)
            return
        time.sleep(pause)
    try:
        scratch.replace(path)
    except PermissionError as error:
        raise PoseLabError(
            f"Cannot replace {path}: it is read-only or open in another program. Unlock or close it."
        ) from error


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. One that cannot be removed, as a file in it is still open, fails nothing."""
    try:
        with tempfile.TemporaryDirectory(prefix="poselab-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise PoseLabError(
            f"Cannot use the temporary folder: {error.strerror or error}. Free some space, or set TMPDIR."
        ) from error


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that it appears whole or not at all."""
    with staged(path) as scratch:
        scratch.write_bytes(data)


def file_stem(name: str) -> str:
    """A name from a file, made safe as one part of a path on any system."""
    stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:60].encode()[:180].decode(errors="ignore")
    return f"{stem}_" if _DEVICES_OF_WINDOWS.fullmatch(stem) else stem or "unnamed"
