"""The import settings with which Godot keeps a clip exact."""

import math
import re
from collections.abc import Collection
from pathlib import Path

from poselab.support.files import write_whole
from poselab.support.plain import Reply

_MOST_FPS = 240
_OPTIMIZER_OFF = '"optimizer/enabled": false'
_ADVICE = (
    "Godot loops a clip only if its Loop Mode is set in the import settings, or its name ends in -loop.",
    "A rig that faces -Y in Blender is behind a Godot camera: turn its instance by 180 degrees about Y.",
)


def offer_settings(model: Path, rates: Collection[float]) -> tuple[Reply, list[str]]:
    """Writes `model`.import, unless there is one. Returns that for a reply, and notes."""
    path, fps = Path(f"{model}.import"), _common_rate(rates)
    text = (
        f'[remap]\n\nimporter="scene"\n\n[params]\n\nanimation/fps={fps:g}\n'
        f'_subresources={{\n"nodes": {{\n"PATH:AnimationPlayer": {{\n{_OPTIMIZER_OFF}\n}}\n}}\n}}\n'
    )
    # Without these, Godot takes the file for an old project's, and imports it in an older way.
    text += "fbx/importer=0\nfbx/" if model.suffix.lower() == ".fbx" else "gltf/"
    text += "naming_version=2\n"
    is_new, settings = (
        not path.exists(),
        f"Animation > FPS at {fps:g}, and the AnimationPlayer's Optimizer off",
    )
    if is_new:
        write_whole(path, text.encode())
        note = f"{path.name} has Godot keep every key. Where the project has its own, set {settings}."
    elif _is_exact(path.read_text("utf-8", "replace"), fps):
        note = f"{path.name} was there, and has Godot keep every key."
    else:
        note = f"{path.name} was there, and is left as it is. To keep the clips exact, set {settings}."
    return {"path": str(path), "written": is_new, "fps": fps}, [note, *_ADVICE]


def _common_rate(rates: Collection[float]) -> float:
    """Godot samples all of a file's clips at one rate, which must fall on the frames of each."""
    whole = math.lcm(*map(round, rates))
    is_whole = all(abs(rate - round(rate)) < 1e-3 for rate in rates)
    return float(whole) if is_whole and whole <= _MOST_FPS else round(max(rates), 4)


def _is_exact(text: str, fps: float) -> bool:
    stated = re.search(r"^animation/fps=(\d+(?:\.\d+)?)", text, re.MULTILINE)
    times = (float(stated[1]) if stated else 30) / fps
    return _OPTIMIZER_OFF in text and times > 0.5 and abs(times - round(times)) < 1e-4
