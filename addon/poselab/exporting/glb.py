"""Binary glTF. Blender's exporter writes the model, and the clips are added to its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from poselab.exporting.contents import Animation
from poselab.exporting.gltf_file import GltfFile
from poselab.exporting.placement import Y_UP
from poselab.exporting.presets import Preset
from poselab.exporting.stand_in import StandIn
from poselab.support.plain import Reply

ADD_ON = "io_scene_gltf2"
# An object's own axes are Y up too, as Blender's exporter and importer have it. A bone's stay as they are.
TURNS = {"mesh": Y_UP.T, "empty": Y_UP.T}
FILE_TURNS: dict[str, Any] = {}
read = GltfFile


def write(path: Path, model: StandIn, animations: Sequence[Animation], preset: Preset, _fps: float) -> None:
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        export_yup=False,
        export_animations=False,
        export_cameras=True,
        export_extras=True,
        export_all_influences=preset.most_influences is None,
        export_influence_nb=preset.most_influences or 4,
    )
    file = GltfFile(path)
    for animation in animations:
        clip = file.add_animation(animation)
        for token, shapes in animation.shapes.items():
            row = file.names.index(token)
            if names := file.json["meshes"][file.node(row)["mesh"]].get("extras", {}).get("targetNames"):
                file.key_path(
                    clip, row, "weights", animation.times, np.column_stack([shapes[n] for n in names])
                )
    for kind in ("scenes", "nodes", "meshes", "skins", "cameras"):
        for entry in file.json.get(kind, ()):
            entry["name"] = model.names.get(entry["name"], entry["name"])
    file.json["asset"] |= _asset_of(model.credits)
    file.save(path)


def _asset_of(listed: Sequence[Reply]) -> Reply:
    """The first credit stands where it stood. Those of further files are listed within it."""
    first, *others = listed or [{}]
    if others and not isinstance(first.get("extras", {}), dict):
        first, others = {}, list(listed)
    return first | ({"extras": first.get("extras", {}) | {"credits": others}} if others else {})
