"""One rig's settings, out to a rigs.json file and back."""

from pathlib import Path

from poselab.errors import PoseLabError
from poselab.loading.rig_list import FILE_KEYS, SPEC, SPEC_KEY, listed_in
from poselab.support.files import name_from, write_whole
from poselab.support.json_files import json_bytes
from poselab.support.plain import Reply, unknown


def rigs_in(path: Path) -> list[str]:
    return [name for name in listed_in(path) if not name.startswith("_")]


def read_settings(path: Path, rig: str | None, usual_name: str) -> Reply:
    """An entry's settings, without its files. With no name: the only entry, or the one of the usual name."""
    names = rigs_in(path)
    name = rig or (names[0] if len(names) == 1 else usual_name)
    if name not in names:
        raise PoseLabError(f"{path}: {unknown('rig', name, names)}")
    entry = listed_in(path)[name]
    settings = {key: value for key, value in entry.items() if key not in (*FILE_KEYS, "armature")}
    if isinstance(settings.get("clips"), dict):
        ranges = {clip: span for clip, span in settings["clips"].items() if clip not in _files_of(entry)}
        settings["clips"] = ranges or None
    return settings


def write_settings(path: Path, rig: str, settings: Reply, source: Path | None) -> bool:
    """Sets one entry's settings, and keeps its files and comments. Says whether the entry names a file."""
    listed: Reply = {SPEC_KEY: SPEC} | (listed_in(path) if path.exists() else {})
    old = listed.get(rig, {})
    entry = {key: value for key, value in old.items() if key in FILE_KEYS or key.startswith("_")}
    if source and not {"arms", "builtin"} & entry.keys():
        entry["arms"] = name_from(path.parent / str(entry.get("folder", ".")), source)
    clips = _files_of(old) | settings.get("clips", {})
    listed[rig] = entry | settings | ({"clips": clips} if clips else {})
    write_whole(path, json_bytes(listed))
    return bool({"arms", "builtin"} & entry.keys())


def _files_of(entry: Reply) -> Reply:
    """The clips that are files, and the comments among them."""
    clips = entry["clips"] if isinstance(entry.get("clips"), dict) else {}
    return {name: clip for name, clip in clips.items() if isinstance(clip, str) or name[:1] == "_"}
