"""Comparing footage with a rig's motion, as an estimator saw it or as its own bones have it."""

import warnings
from typing import Any

from poselab.animation.catalogue import resolve
from poselab.animation.performance import playing
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.keypoints import pictures
from poselab.keypoints.maps import MapLike, read_map
from poselab.keypoints.outputs import checked_outputs, described
from poselab.keypoints.projecting import project
from poselab.keypoints.puppets import Puppet, RigLike, open_rig, view_choice
from poselab.keypoints.refusals import refuse_any
from poselab.keypoints.sequences import SequenceLike, as_sequence
from poselab.support.files import PathLike, write_whole
from poselab.support.json_files import json_bytes
from poselab.support.plain import Reply, to_json

_LIMBS = {"arm": ("shoulder", "elbow", "wrist"), "leg": ("hip", "knee", "ankle")}
# With two sequences a map only says which limbs to look at.
_ALL_LIMBS = {
    "spec": "rig-pose-map/1",
    "chains": [
        {
            "name": f"{limb}_{side}",
            "bones": [f"{side}_{joint}" for joint in joints[:2]],
            "joints": [f"{side}_{joint}" for joint in joints],
        }
        for limb, joints in _LIMBS.items()
        for side in "rl"
    ],
}


def compare(
    reference: SequenceLike,
    render: SequenceLike | None = None,
    map: MapLike | None = None,  # noqa: A002 (the format's own name)
    *,
    rig: RigLike = None,
    animation: str | None = None,
    view: str | Any = "auto",
    out: PathLike | None = None,
    sheet: PathLike | None = None,
) -> Reply:
    """Where `render`, or else a rig's animation, departs from `reference`. Replies with rig-pose-compare/1.

    With no findings there is no sheet.
    """
    if render is not None and (rig is not None or animation is not None):
        raise PoseLabError("Compare with 'render' or with a rig's animation, not with both.")
    footage, (used_map, map_path) = as_sequence(reference), read_map(map)
    inputs = {"map": map_path, "reference": footage.path}
    if render is None:
        opened = open_rig(rig)
        puppet, inputs = Puppet(opened.armature, "rest"), inputs | opened.files
        used_map = puppet.core.propose(footage.core, 0.3) if used_map is None else used_map
        clips = puppet.clips()
        clip = resolve(animation or (next(iter(clips)) if len(clips) == 1 else "dance"), clips)
        with playing(clip, puppet.armature):
            seen = project(puppet, footage, used_map, view_choice(view), clip.first).joints
    else:
        seen = as_sequence(render)
        inputs["render"] = seen.path
    wanted = {"out": (out, (".json",)), "sheet": (sheet, (".png",))}
    paths = checked_outputs(wanted, [*inputs.values(), *footage.origins, *seen.origins])
    map_text = to_json(_ALL_LIMBS if used_map is None else used_map, "The map")
    compared = footage.core.compare(seen.core, map_text, render is not None)
    for warning in compared["warnings"]:
        warnings.warn(warning, PoseLabWarning, stacklevel=2)
    refuse_any(compared["refusals"])
    result: Reply = compared["report"] | {"inputs": {name: described(path) for name, path in inputs.items()}}
    contents = {"out": json_bytes(result)}
    if "sheet" in paths and result["findings"]:
        contents["sheet"] = pictures.compare_sheet(footage, seen, result["findings"], compared["lines"])
    written = [path for name, path in paths.items() if name in contents]
    for name in contents.keys() & paths.keys():
        write_whole(paths[name], contents[name])
    return result | {"lines": compared["lines"], "written": [str(path) for path in written]}
