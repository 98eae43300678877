"""Looking into another file without touching the open scene."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

import bpy

from poselab.animation.catalogue import SET_ASIDE
from poselab.animation.owners import actions_now
from poselab.scene.live_rig import LiveRig
from poselab.scene.scratch import own_scene, temporary_data


@contextmanager
def visiting(rig: LiveRig | None) -> Iterator[None]:
    """An empty scene, of which nothing is left afterwards.

    Meanwhile the user's objects and actions bear other names, so that what is imported keeps its own.
    """
    with rig.player.borrowed() if rig else nullcontext(), ExitStack() as undo:
        for block in [block for block in (*bpy.data.objects, *actions_now()) if not block.library]:
            undo.callback(setattr, block, "name", block.name)
            block.name = SET_ASIDE + uuid.uuid4().hex
        with temporary_data(), own_scene("Pose Lab"):
            yield
