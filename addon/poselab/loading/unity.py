"""The clips that Unity cuts from an FBX file's takes, as the .meta file beside it lists them."""

import json
import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from poselab import _core
from poselab.animation.catalogue import RANGES_KEY
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.support.files import find_file, read_limited

# Blender's importer puts a take's time 0 here.
_FIRST_FRAME = 1


def note_ranges(fbx: Path, actions: Iterable[Any]) -> None:
    """Stores the ranges on the actions that have just been imported from the file."""
    try:
        meta = find_file(f"{fbx}.meta")
    except PoseLabError:
        return
    data = read_limited(meta, "Unity .meta")
    try:
        listed = _core.unity_clips(data.decode(json.detect_encoding(data)))
    except (PoseLabError, UnicodeDecodeError) as error:
        raise PoseLabError(
            f"Cannot read {meta}: {error}. Restore it, or move it away to load whole takes."
        ) from error
    takes = {action: _take_names(action) for action in actions}
    for clip in listed:
        # Unity too takes a file's only take for one that it cannot find.
        own = [action for action, names in takes.items() if clip["take_name"] in names]
        own = own or (list(takes) if len({names[-1] for names in takes.values()}) == 1 else [])
        cut = {"name": clip["name"]} | {end: clip[f"{end}_frame"] + _FIRST_FRAME for end in ("first", "last")}
        own = [
            a
            for a in own
            if cut["first"] <= min(cut["last"], a.frame_range[1]) and a.frame_range[0] <= cut["last"]
        ]
        if not own:
            message = f"{meta.name} lists the clip '{clip['name']}', whose take or frames {fbx.name} lacks."
            warnings.warn(message, PoseLabWarning, stacklevel=2)
        for action in own:
            action[RANGES_KEY] = [*(other.to_dict() for other in action.get(RANGES_KEY, ())), cut]


def _take_names(action: Any) -> list[str]:
    """An action is named `object|take` or `object|take|layer`, and a take's name may hold a bar too."""
    parts = re.sub(r"\.\d{3}$", "", action.name).split("|")
    return ["|".join(parts[1:-1]), "|".join(parts[1:])]
