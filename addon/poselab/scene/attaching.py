"""Choosing a rig in the open scene, and its set-up."""

from typing import Any

import bpy

from poselab import _core
from poselab.errors import PoseLabError
from poselab.scene import stored_setup, survey
from poselab.scene.live_rig import LiveRig
from poselab.scene.nodes import NodeTable
from poselab.scene.seating import read_seated
from poselab.scene.shots import Shot
from poselab.support.plain import to_json


def attach(overrides: dict[str, Any]) -> LiveRig:
    """The named armature's rig, else the selected one's, else the scene's best."""
    if not isinstance(overrides.get("clips") or {}, dict):
        raise PoseLabError("'clips' must map each clip's name to its file or its range of frames.")
    if overrides.get("armature") is not None:
        return _rig_of(bpy.data.objects.get(str(overrides["armature"])), overrides)
    armatures = survey.armatures()
    set_up = [thing for thing in armatures if stored_setup.PROPERTY in thing]
    if len(armatures) > 1:
        selected = next(filter(has_arms, survey.selected_armatures()), None)
        if selected in armatures and selected not in set_up:
            return _rig_of(selected, overrides)
        set_up.sort(key=lambda thing: thing != selected)
    return _rig_of(set_up[0] if set_up else None, overrides)


def has_arms(armature: Any) -> bool:
    table, setup = NodeTable([armature]), to_json({"armature": armature.name})
    try:
        _core.Scene(table.skeleton(), [], Shot(table.rest(), [], []), [], 100.0).find_rig(setup)
    except PoseLabError:
        return stored_setup.PROPERTY in armature
    return True


def _rig_of(armature: Any | None, overrides: dict[str, Any]) -> LiveRig:
    stored = stored_setup.read(armature) | {"armature": armature.name} if armature else {}
    return read_seated(stored_setup.merged(stored, overrides))
