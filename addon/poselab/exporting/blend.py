"""A rig as a .blend file. Nothing is converted, so there is no drift to measure."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import bpy

from poselab.animation import saving
from poselab.animation.catalogue import ClipSource
from poselab.errors import PoseLabError
from poselab.exporting.proof import Proof
from poselab.scene.live_rig import LiveRig


def write_blend(path: Path, rig: LiveRig, clips: Mapping[str, ClipSource] | None, proof: Proof) -> None:
    """A copy of the open file. With a list of clips it plays the first, and the rig's others are left out."""
    every = rig.player.playable.values()
    # The set-up's ranges and idle pose refer to these.
    needed = [clip for clip in every if clip.source == "range" or clip == rig.idle_clip]
    kept = saving.actions_of(every if clips is None else [*clips.values(), *needed])
    with ExitStack() as meanwhile:
        meanwhile.enter_context(saving.kept_on_saving(kept, dropped=saving.actions_of(every) - kept))
        if clips:
            # A clip whose name goes to another may be in the file all the same.
            displaced = {f"{c.name}_source": c for c in every if c.name in clips and c not in clips.values()}
            meanwhile.enter_context(saving.named({**displaced, **clips}))
            meanwhile.enter_context(rig.player.borrowed())(next(iter(clips.values())))(0.0)
        save_copy(path, proof.file)
    for name in {action.name for action in kept if not action.library} - saving.actions_in(path):
        raise proof.refuse(f"it lacks the action '{name}'")


def save_copy(path: Path, name: str) -> None:
    """The open file as it stands. `name` is what an error calls it."""
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)
    except RuntimeError as error:
        Path(f"{path}@").unlink(missing_ok=True)
        raise PoseLabError(f"Cannot write {name}: {str(error).strip()}") from error
