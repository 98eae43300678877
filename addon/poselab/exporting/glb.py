"""Binary glTF. Blender's exporter writes the model, and the clips are added to its file."""

import json
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from poselab.exporting.contents import LOCATION, SCALE, Animation, Contents, Curve, Times
from poselab.exporting.placement import Y_UP
from poselab.exporting.presets import Preset
from poselab.exporting.stand_in import StandIn
from poselab.plain import Floats

ADD_ON = "io_scene_gltf2"
EULER = False
# An object's own axes are Y up too, as Blender's exporter and importer have it. A bone's stay as they are.
TURNS = {"mesh": Y_UP.T, "empty": Y_UP.T}
FILE_TURNS: dict[str, Any] = {}
_COLUMNS = {"translation": [0, 1, 2], "rotation": [4, 5, 6, 3], "scale": [7, 8, 9]}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_FLOAT = 5126


class _File:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json = json.loads(data[20 : 20 + length])
        self.binary = bytearray(data[28 + length :])

    def add(self, values: Any) -> int:
        """A new accessor for (count, width) numbers."""
        rows = np.ascontiguousarray(values, "<f4").reshape(len(values), -1)
        views, accessors = self.json.setdefault("bufferViews", []), self.json.setdefault("accessors", [])
        views.append({"buffer": 0, "byteOffset": len(self.binary), "byteLength": rows.nbytes})
        self.binary += rows.tobytes()
        shape = {"componentType": _FLOAT, "count": len(rows), "type": _TYPES[rows.shape[1]]}
        bounds = {"min": [float(rows.min())], "max": [float(rows.max())]} if rows.shape[1] == 1 else {}
        accessors.append({"bufferView": len(views) - 1} | shape | bounds)
        return len(accessors) - 1

    def get(self, index: int) -> Any:
        accessor = self.json["accessors"][index]
        start = self.json["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        width = next(width for width, name in _TYPES.items() if name == accessor["type"])
        return np.frombuffer(self.binary, "<f4", accessor["count"] * width, start).reshape(-1, width)

    def save(self, path: Path) -> None:
        self.json["buffers"] = [{"byteLength": len(self.binary)}]
        text = json.dumps(self.json, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(self.binary), len(text), b"JSON")
        path.write_bytes(head + text + struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary)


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
    file = _File(path)
    nodes = {node["name"]: index for index, node in enumerate(file.json["nodes"])}
    file.json["animations"] = [_animation(file, animation, nodes) for animation in animations]
    for kind in ("scenes", "nodes", "meshes", "skins", "cameras"):
        for entry in file.json.get(kind, ()):
            entry["name"] = model.names.get(entry["name"], entry["name"])
    file.save(path)


def _animation(file: _File, animation: Animation, nodes: dict[str, int]) -> dict[str, Any]:
    samplers: list[dict[str, Any]] = []
    channels: list[dict[str, Any]] = []
    inputs: dict[int, int] = {}

    def add(node: int, path: str, values: Floats) -> None:
        times, keys = animation.keys(values)
        if len(times) not in inputs:
            inputs[len(times)] = file.add(times)
        output = file.add(keys.ravel() if path == "weights" else keys)
        channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        samplers.append({"input": inputs[len(times)], "output": output, "interpolation": "LINEAR"})

    for token, values in animation.channels.items():
        for path, columns in _COLUMNS.items():
            add(nodes[token], path, values[:, columns])
    for token, shapes in animation.shapes.items():
        mesh = file.json["meshes"][file.json["nodes"][nodes[token]]["mesh"]]
        if names := mesh.get("extras", {}).get("targetNames"):
            add(nodes[token], "weights", np.column_stack([shapes[name] for name in names]))
    return {"name": animation.name, "samplers": samplers, "channels": channels}


def stored_times(times: Times) -> Times:
    return times.astype(np.float32).astype(np.float64)


def read(path: Path) -> Contents:
    file = _File(path)
    nodes = file.json["nodes"]
    parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}
    rest = np.empty((len(nodes), 10), np.float32)
    rest[:, LOCATION] = [node.get("translation", (0, 0, 0)) for node in nodes]
    rest[:, _COLUMNS["rotation"]] = [node.get("rotation", (0, 0, 0, 1)) for node in nodes]
    rest[:, SCALE] = [node.get("scale", (1, 1, 1)) for node in nodes]
    binds = [
        pair
        for skin in file.json.get("skins", ())
        for pair in zip(
            skin["joints"],
            np.linalg.inv(file.get(skin["inverseBindMatrices"]).reshape(-1, 4, 4).astype(np.float64)),
            strict=True,
        )
    ]
    curves = {animation["name"]: _curves(file, animation) for animation in file.json["animations"]}
    return Contents(
        names=[node["name"] for node in nodes],
        parents=[parents.get(index) for index in range(len(nodes))],
        rest=rest,
        binds=binds,
        curves=curves,
        seconds={name: max(curve.times[-1] for curve in own) for name, own in curves.items()},
        cm_per_unit=100.0,
        y_up=True,
    )


def _curves(file: _File, animation: dict[str, Any]) -> list[Curve]:
    curves = []
    for channel in animation["channels"]:
        sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
        times, values = file.get(sampler["input"])[:, 0].astype(np.float64), file.get(sampler["output"])
        for index, column in enumerate(_COLUMNS.get(target["path"], ())):
            curves.append(Curve(target["node"], column, times, values[:, index]))
    return curves
