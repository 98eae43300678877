"""FBX. Blender's exporter writes the model, and the clips are added to its file."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy
import numpy as np

from poselab.exporting.contents import Animation
from poselab.exporting.fbx_file import FbxFile
from poselab.exporting.fbx_tree import Element
from poselab.exporting.presets import Preset
from poselab.exporting.stand_in import StandIn
from poselab.support.plain import Reply

ADD_ON = "io_scene_fbx"
TURNS: dict[str, Any] = {}
# An FBX camera looks along X. Blender's exporter makes this turn itself.
FILE_TURNS = {"camera": np.array([[0, 0, -1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]])}
read = FbxFile
_Y_UP = {"UpAxis": 1, "UpAxisSign": 1, "FrontAxis": 2, "FrontAxisSign": 1, "CoordAxis": 0, "CoordAxisSign": 1}
_Z_UP = _Y_UP | {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1}
_TIME_MODES = {120: 1, 100: 2, 60: 3, 50: 4, 48: 5, 30: 6, 29.97: 9, 25: 10, 24: 11, 23.976: 13, 59.94: 17}
_CUSTOM_RATE = 14


def write(path: Path, model: StandIn, animations: Sequence[Animation], preset: Preset, fps: float) -> None:
    # With these axes and this scaling the exporter converts nothing.
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        axis_forward="Y",
        axis_up="Z",
        apply_scale_options="FBX_SCALE_ALL",
        add_leaf_bones=False,
        bake_anim=False,
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        use_custom_props=True,
        path_mode="COPY",
        embed_textures=True,
    )
    file = FbxFile(path)
    for animation in animations:
        clip = file.add_animation(animation)
        for token, shapes in animation.shapes.items():
            for shape in _shapes_of(file, token):
                percent = shapes[shape.name][:, None] * 100
                file.key_property(clip, shape, "DeformPercent", ["d|DeformPercent"], animation.times, percent)
    settings = (_Y_UP if preset.y_up else _Z_UP) | {
        "UnitScaleFactor": preset.cm_per_unit,
        "OriginalUnitScaleFactor": preset.cm_per_unit,
        "TimeMode": _TIME_MODES.get(round(fps, 3), _CUSTOM_RATE),
        "CustomFrameRate": float(fps),
        "TimeSpanStop": file.root["Objects"]["AnimationStack"].get("LocalStop")[0],
    }
    for name, value in settings.items():
        file.root["GlobalSettings"].properties()[name].values[4] = value
    _rename(file.root, {token.encode(): name.encode() for token, name in model.names.items()})
    _drop_folders(file.root)
    _credit(file.root["FBXHeaderExtension"]["SceneInfo"]["MetaData"], model.credits)
    file.save(path)


def _shapes_of(file: FbxFile, token: str) -> Iterator[Element]:
    for mesh, _ in file.under(file.models[file.names.index(token)], "Geometry"):
        for deformer, _ in file.under(mesh, "Deformer"):
            yield from (
                one for one, _ in file.under(deformer, "Deformer") if one.values[2] == b"BlendShapeChannel"
            )


def _rename(element: Element, names: dict[bytes, bytes]) -> None:
    for index in (index for index, letter in enumerate(element.types) if letter == "S"):
        token, mark, kind = element.values[index].partition(b"\0\1")
        element.values[index] = names.get(token, token) + mark + kind
    for child in element.children:
        _rename(child, names)


def _drop_folders(root: Element) -> None:
    """The exporter names this computer's folders, though the textures are in the file."""
    textures = [thing for thing in root["Objects"].children if thing.tag in ("Texture", "Video")]
    holders = [*textures, root["FBXHeaderExtension"]["SceneInfo"]]
    paths = [own for thing in textures for own in thing.children if own.tag.lower().endswith("filename")]
    paths += [
        entry
        for holder in holders
        for name, entry in holder.properties().items()
        if name.endswith(("Path", "Url", "FileName", "NativeFile"))
    ]
    for entry in paths:
        entry.values[-1] = PureWindowsPath(entry.values[-1].decode()).name.encode()


def _credit(metadata: Element, listed: Sequence[Reply]) -> None:
    facts = [
        (key, value)
        for credit in listed
        for key, value in (
            credit | (credit["extras"] if isinstance(credit.get("extras"), dict) else {})
        ).items()
        if isinstance(value, str)
    ]
    for tag in ("Title", "Author"):
        metadata[tag].values[0] = "; ".join(value for key, value in facts if key == tag.lower()).encode()
    metadata["Comment"].values[0] = "\n".join(f"{key}: {value}" for key, value in facts).encode()
