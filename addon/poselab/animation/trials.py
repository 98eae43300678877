"""A mend that is on trial: until it is kept, its strength can be changed.

Its action holds what the mend was asked, and each changed curve's values before and after. So undo and saving
keep the trial too.
"""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from poselab.animation import curves
from poselab.animation.catalogue import TRIAL_KEY, ClipSource
from poselab.animation.owners import bags_of, checksum, slot_of
from poselab.support.plain import Floats, Reply, to_json

Change = tuple[Any, str, Floats, Floats]
"""A bone or object, a property, and its values on each frame before and after."""


def begin(clip: ClipSource, asked: Reply, changes: Iterable[Change]) -> None:
    action: Any = clip.bindings[0].action.get()
    slots = {
        own.owner.get(): own.slot_handle for own in clip.bindings if own.action == clip.bindings[0].action
    }
    frames, entries = [clip.scene_frame(seconds) for seconds in clip.frame_times()], []
    for target, name, before, after in (change for change in changes if change[0].id_data in slots):
        for index, (old, new) in enumerate(zip(before.T, after.T, strict=True)):
            entry = {"slot": slots[target.id_data], "path": target.path_from_id(name), "index": index}
            # A layer holds only the change.
            if curve := _curve_of(action, entry):
                own = np.array(list(map(curve.evaluate, frames))) if clip.is_layered else new
                entries.append(entry | {"full": own.tolist(), "change": (new - old).tolist()})
    trial = {"asked": to_json(asked), "frames": frames, "curves": entries, "strength": 1.0}
    action[TRIAL_KEY] = trial | {"keys": str(checksum(action))}


def _curve_of(action: Any, entry: Any) -> Any | None:
    bags = bags_of(action, slot) if (slot := slot_of(action, entry["slot"])) else []
    return bags[0].fcurves.find(entry["path"], index=entry["index"]) if bags else None


def holder_of(clip: ClipSource) -> Any | None:
    """The clip's action, if that is on trial and has not been edited by hand."""
    action: Any = clip.bindings[0].action.get()
    is_on_trial = (
        TRIAL_KEY in action and not clip.is_range and action[TRIAL_KEY]["keys"] == str(checksum(action))
    )
    return action if is_on_trial else None


def asked_of(action: Any) -> Reply:
    return dict(json.loads(action[TRIAL_KEY]["asked"]))


def strength_of(action: Any) -> float:
    return float(action[TRIAL_KEY]["strength"]) if TRIAL_KEY in action else 1.0


def was_blended(action: Any) -> bool:
    return "blended" in action[TRIAL_KEY]


def set_strength(action: Any, strength: float) -> None:
    """A quick preview, which blends each curve by itself. So a hand may stray a little from its grip."""
    trial = action.get(TRIAL_KEY)
    for entry in trial["curves"] if trial else ():
        if curve := _curve_of(action, entry):
            values = np.array(entry["full"]) - (1 - strength) * np.array(entry["change"])
            points = np.column_stack([trial["frames"], values]).astype(np.float32)
            curves.set_keys(curve, np.repeat(points[:, None], 3, axis=1), [False] * len(points))
    if trial:
        trial["strength"], trial["blended"], trial["keys"] = strength, True, str(checksum(action))
        action.update_tag()


def end(clip: ClipSource) -> None:
    action: Any = clip.bindings[0].action.get()
    action.pop(TRIAL_KEY, None)
