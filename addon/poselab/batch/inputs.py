"""From what was typed to a list of rigs, the same on every machine."""

import glob
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from poselab.errors import PoseLabError
from poselab.loading.importers import SUFFIXES, is_rig_file, rig_files_in
from poselab.support.files import find_file


@dataclass(frozen=True)
class Input:
    name: str
    """What `load_rig` takes."""
    path: Path | None
    """None for a listed rig."""
    was_named: bool = True
    """It was asked for by name, and not merely found in a folder."""


def expand(
    names: Sequence[str], listed: Collection[str], besides: Path | None = None, packs: Sequence[str] = ()
) -> list[Input]:
    """Each rig once. `besides` is a folder to stay out of."""
    found: dict[str | Path, Input] = {}
    for one in (one for name in names for one in _meant(name, listed, besides)):
        if (key := one.path or one.name) not in found or one.was_named:
            found[key] = one
    if not (found or packs):
        raise PoseLabError("Give a RIG, a folder of rigs, or a pack with --pack.")
    return [*found.values(), *(Input(name, pack_folder(name)) for name in dict.fromkeys(packs))]


def pack_folder(name: str) -> Path:
    if not find_file(name).is_dir():
        raise PoseLabError(f"--pack takes a folder, and {name} is a file.")
    return find_file(name)


def _meant(name: str, listed: Collection[str], besides: Path | None) -> list[Input]:
    if name in listed:
        return [Input(name, None)]
    try:
        path = find_file(name)
    except PoseLabError:
        # Windows' shells leave wildcards to the program. Any other name fails by itself, when its turn comes.
        matches = [match for match in sorted(glob.glob(name, recursive=True)) if is_rig_file(Path(match))]
        return [_file(match) for match in matches] or [Input(name, Path(name).absolute())]
    if not path.is_dir():
        return [Input(name, path)]
    inside = sorted(file.relative_to(path).as_posix() for file in rig_files_in(path, besides))
    if not inside:
        raise PoseLabError(f"{path} is a folder that holds no {', '.join(SUFFIXES)} file.")
    return [_file(str((Path(name) if Path(name).is_dir() else path) / file)) for file in inside]


def _file(name: str) -> Input:
    return Input(name, Path(name).resolve(), was_named=False)


def shard_of(text: str | None, count: int) -> range:
    """The places in a list that `I/N` stands for: every Nth, so that a heavy folder is shared out."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", "1/1" if text is None else text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise PoseLabError(f"--shard must be I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return range(int(match[1]) - 1, count, int(match[2]))
