"""An engine pack: a folder with the arms, a weapon, and a file or two for each clip."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from poselab.animation.catalogue import find_clips
from poselab.animation.owners import actions_now
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.loading.clip_files import plain_name
from poselab.loading.importers import SUFFIXES, add_file, rig_files_in
from poselab.loading.rig_list import Entry, FileTake
from poselab.scene.attaching import has_arms
from poselab.scene.geometry import drawn_triangles
from poselab.scene.scratch import rate_kept, temporary_data

# A model's file often has a take of a frame or two that only holds its pose.
_SHORTEST_S = 0.1


@dataclass(frozen=True)
class _File:
    path: Path
    has_arms: bool
    triangles: int
    nodes: frozenset[str]
    takes: tuple[str, ...]


def read_pack(folder: Path) -> Entry:
    """Looks into each file. The present scene must be an empty one."""
    paths = sorted(rig_files_in(folder))
    if not paths:
        raise PoseLabError(f"{folder} is a folder that holds no {', '.join(SUFFIXES)} file.")
    if len(paths) == 1:
        return Entry(str(folder), paths[0])
    files = list(map(_look_into, paths))
    models = [file for file in files if file.has_arms]
    if not models:
        raise PoseLabError(f"No arms found in any of the {len(files)} files of {folder}.")
    arms = min(models, key=lambda file: (not file.triangles, bool(file.takes), -file.triangles))
    # A take with no mesh may come in as empties, and then shows no arms of its own.
    of_arms = [f for f in files if f.has_arms or 2 * len(f.nodes & arms.nodes) > len(arms.nodes)]
    others = [file for file in files if file not in of_arms]
    keyed = frozenset().union(*(file.nodes for file in others if file.takes))
    weapon = max(
        (file for file in others if file.triangles),
        key=lambda file: (len(file.nodes & keyed) > 1, not file.takes, file.triangles),
        default=None,
    )
    of_weapon = [file for file in others if weapon and file.nodes & weapon.nodes]
    model_words = _words(arms.path.stem) + (_words(weapon.path.stem) if weapon else [])
    clips = _named(_takes_of(of_arms, arms), arms, model_words)
    paired = _paired(clips, _takes_of(of_weapon, weapon), model_words)
    used = {arms.path, weapon and weapon.path, *(take.path for take in (*clips.values(), *paired.values()))}
    if unused := [path.name for path in paths if path not in used]:
        warnings.warn(
            f"Left out of the pack: {', '.join(unused)}. It is read as the arms {arms.path.name}, "
            f"{f'the weapon {weapon.path.name}' if weapon else 'no weapon file'} and {len(clips)} clips. "
            "A rigs.json entry can name other files.",
            PoseLabWarning,
            stacklevel=2,
        )
    return Entry(
        str(folder),
        arms.path,
        gun=weapon.path if weapon else None,
        clip_files={name: take for name, take in clips.items() if take.path != arms.path},
        weapon_takes=paired,
        is_pack=True,
    )


def _look_into(path: Path) -> _File:
    older = actions_now()
    with rate_kept(), temporary_data():
        objects = add_file(path)
        armatures = [thing for thing in objects if thing.pose]
        names = [*(thing.name for thing in objects), *(bone.name for a in armatures for bone in a.pose.bones)]
        triangles = sum(len(drawn_triangles(thing)) for thing in objects)
        clips = [
            clip for clip in find_clips(objects, {}).values() if not (clip.is_among(older) or clip.split_into)
        ]
        takes = [clip.name for clip in clips if clip.seconds >= _SHORTEST_S or not triangles]
        return _File(
            path, any(map(has_arms, armatures)), triangles, frozenset(map(plain_name, names)), tuple(takes)
        )


def _takes_of(files: Iterable[_File], model: _File | None) -> dict[FileTake, str]:
    """Each take, and what tells it from the others: its file's name, or its own where a file has several."""
    return {
        FileTake(file.path, take): take if file is model or len(file.takes) > 1 else file.path.stem
        for file in files
        for take in file.takes
    }


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+", name.rsplit("|", 1)[-1])


def _folded(words: Iterable[str]) -> set[str]:
    return {word.casefold() for word in words}


def _shared(labels: Iterable[str]) -> set[str]:
    each = [_folded(_words(label)) for label in labels]
    return set.intersection(*each) if each else set()


def _named(takes: dict[FileTake, str], arms: _File, model_words: Sequence[str]) -> dict[str, FileTake]:
    """`Arms_Rifle_Reload` is `Reload`. A take in the arms' own file keeps its name."""
    shared = _shared(takes.values())
    # In `Reload` and `Reload_Empty`, the word that both have is part of their names.
    is_prefix = all(_folded(_words(label)) - shared for label in takes.values())
    noise, named = _folded(model_words) | (shared if is_prefix else set()), dict[str, FileTake]()
    for take, label in sorted(takes.items(), key=lambda pair: pair[0].path != arms.path):
        short = "_".join(word for word in _words(label) if word.casefold() not in noise)
        choices = [label] if take.path == arms.path else [short, label, f"{take.path.name} {take.name}"]
        named[next(name for name in choices if name and name not in named)] = take
    return named


def _paired(
    clips: dict[str, FileTake], takes: dict[FileTake, str], model_words: Sequence[str]
) -> dict[str, FileTake]:
    """A weapon's take goes with the clip whose name it has, but for words that all takes have."""
    noise = (
        _folded(model_words) | _shared(takes.values()) | _shared(take.path.stem for take in clips.values())
    )
    pairs = [
        (_folded(_words(name)) ^ (_folded(_words(label)) - _folded(model_words)), name, take)
        for name in clips
        for take, label in takes.items()
    ]
    paired: dict[str, FileTake] = {}
    for apart, name, take in sorted(pairs, key=lambda pair: len(pair[0])):
        if apart <= noise and name not in paired and take not in paired.values():
            paired[name] = take
    return paired
