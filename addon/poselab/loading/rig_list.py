"""rigs.json: the rigs that can be loaded by name."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from poselab.errors import PoseLabError
from poselab.loading.importers import SUFFIXES
from poselab.support.files import PathLike, find_file, full_path
from poselab.support.json_files import read_json
from poselab.support.plain import as_list, is_finite_number, unknown
from poselab.support.versions import refuse_newer_spec

SAMPLE = "sample"
SAMPLE_TITLE = "Pose Lab's sample: two arms and a rifle"
SAMPLE_FILE = Path(__file__).parents[1] / "assets" / "sample.blend"

# Every other key is a rig's name, so the version has the form of a comment.
SPEC_KEY, SPEC = "_spec", "poselab-rigs/1"

FILE_KEYS = ("folder", "arms", "idle", "gun", "gun_offset", "builtin")
"""The keys of an entry that say how to put the scene together. The rest are the rig's set-up."""


@dataclass(frozen=True)
class FileTake:
    path: Path
    name: str | None = None
    """Which of the file's clips, if it has several."""


@dataclass(frozen=True)
class Entry:
    name: str
    arms: Path
    idle: Path | None = None
    gun: Path | None = None
    gun_offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    clip_files: dict[str, FileTake] = field(default_factory=dict)
    weapon_takes: dict[str, FileTake] = field(default_factory=dict)
    """For a clip, what the weapon's own bones do in it."""
    setup: dict[str, Any] = field(default_factory=dict)
    listed_in: Path | None = None
    is_pack: bool = False

    @property
    def files(self) -> list[Path]:
        takes = [take.path for take in (*self.clip_files.values(), *self.weapon_takes.values())]
        return [path for path in (self.arms, self.idle, self.gun, *takes) if path]

    @property
    def label(self) -> str:
        """What an error about the rig as a whole starts with."""
        return f"{self.listed_in}, rig '{self.name}' ({self.arms.name})" if self.listed_in else str(self.arms)


def listed_in(path: Path) -> dict[str, Any]:
    """A rigs.json file's entries and comments."""
    listed = read_json(path)
    refuse_newer_spec(path, listed, SPEC_KEY)
    if not isinstance(listed, dict):
        raise PoseLabError(f"{path} must be a JSON object that maps each rig's name to its entry.")
    for name, entry in listed.items():
        if not name.startswith("_") and not isinstance(entry, dict):
            raise PoseLabError(
                f"{path}: the rig '{name}' must be a JSON object. Start a comment's key with _."
            )
    return listed


class RigList:
    """Read afresh on each use, so that an edit needs no new Lab."""

    def __init__(self, path: PathLike | None) -> None:
        self.path = full_path(path) if path else None

    def _entries(self) -> dict[str, dict[str, Any]]:
        listed = listed_in(find_file(self.path)) if self.path else {}
        entries = {name: entry for name, entry in listed.items() if not name.startswith("_")}
        return {SAMPLE: {"builtin": True, "title": SAMPLE_TITLE}} | entries

    def titles(self) -> dict[str, str]:
        return {name: str(entry.get("title") or "") for name, entry in self._entries().items()}

    def find(self, rig: PathLike) -> Entry:
        """A listed rig, or else a file or a folder."""
        entries, name = self._entries(), str(rig)
        if name in entries:
            return self._entry(name, entries[name])
        if Path(name).suffix.lower() in SUFFIXES or Path(name).name != name or os.path.exists(name):
            return Entry(name, find_file(name))
        raise unknown("rig", name, [*entries, f"or the path of a {', '.join(SUFFIXES)} file"])

    def _entry(self, name: str, entry: dict[str, Any]) -> Entry:
        where = f"{self.path}, rig '{name}'"

        def locate(key: str, value: Any, base: Path | None) -> Path:
            if not isinstance(value, str):
                raise PoseLabError(f"{where}: '{key}' must name a file or folder, not {value!r}.")
            try:
                return find_file(value, base)
            except PoseLabError as error:
                raise PoseLabError(f"{where}, '{key}': {error}") from error

        entry = {key: value for key, value in entry.items() if value is not None}
        folder = (
            locate("folder", entry.get("folder", "."), find_file(self.path).parent) if self.path else None
        )
        if "arms" not in entry and not entry.get("builtin"):
            raise PoseLabError(f"{where}: 'arms' is missing. It names the file that holds the arms.")
        clips, offset = entry.get("clips", {}), entry.get("gun_offset", [0, 0, 0])
        if not isinstance(clips, dict):
            raise PoseLabError(f"{where}: 'clips' must map each clip's name to its file.")
        if not isinstance(offset, list) or len(offset) != 3 or not all(map(is_finite_number, offset)):
            raise PoseLabError(f"{where}: 'gun_offset' must be three numbers, not {offset!r}.")
        files = {key: locate(key, entry[key], folder) for key in ("idle", "gun") if entry.get(key)}
        setup = {key: value for key, value in entry.items() if key not in FILE_KEYS}
        clips = {clip: value for clip, value in clips.items() if not clip.startswith("_")}
        setup["clips"] = {clip: value for clip, value in clips.items() if not isinstance(value, str | list)}
        takes = {
            clip: [FileTake(locate(f"clips.{clip}", file, folder)) for file in as_list(value)]
            for clip, value in clips.items()
            if clip not in setup["clips"]
        }
        for clip in (clip for clip, own in takes.items() if not 0 < len(own) <= 1 + ("gun" in files)):
            raise PoseLabError(
                f"{where}: the clip '{clip}' must be one file, or with a 'gun', the arms' and the gun's."
            )
        return Entry(
            name=name,
            arms=SAMPLE_FILE if entry.get("builtin") else locate("arms", entry["arms"], folder),
            idle=files.get("idle"),
            gun=files.get("gun"),
            gun_offset=tuple(map(float, offset)),
            clip_files={clip: own[0] for clip, own in takes.items()},
            weapon_takes={clip: own[1] for clip, own in takes.items() if own[1:]},
            setup={key: value for key, value in setup.items() if value != {}},
            listed_in=self.path,
        )
