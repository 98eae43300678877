"""A glTF file, read and written with Khronos's library. Whatever is not animation is left as it stands."""

import base64
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from poselab import _core
from poselab.exporting.contents import PARTS, FileClip, ModelFile, Parts, keys_of, parents_first
from poselab.exporting.placement import Y_UP
from poselab.exporting.tracks import Times, Track
from poselab.loading.origin import gltf_reader
from poselab.support.plain import Floats, Reply

_PATHS = ("translation", "rotation", "scale")
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_FLOAT = 5126
_EMBEDDED = "data:application/octet-stream;base64,"


class GltfFile(ModelFile):
    cm_per_unit, y_up, object_axes = 100.0, True, Y_UP

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reader, self.json = gltf_reader(path)
        self._reader.read()
        nodes = self.json.get("nodes", [])
        parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}
        self._ids = parents_first(range(len(nodes)), parents)
        self._rows = {index: row for row, index in enumerate(self._ids)}
        self.names = list(map(self._name_of, self._ids))
        self.parents = [self._rows[parents[index]] if index in parents else None for index in self._ids]
        self.rest = np.array([_channels_of(nodes[index]) for index in self._ids], np.float32)
        self.clips = [self._clip(*pair) for pair in enumerate(self.json.get("animations", ()))]
        self._reader.load_buffer(0)
        self._binary = bytearray(self._reader.buffers[0])
        self._inputs = {
            self._numbers(sampler["input"]).tobytes(): sampler["input"] for sampler in self._samplers()
        }
        self._uses = Counter(sampler[end] for sampler in self._samplers() for end in ("input", "output"))

    def _name_of(self, index: int) -> str:
        """Blender's importer makes up these where there are none."""
        node = self.json["nodes"][index]
        of_mesh = "mesh" in node and self.json["meshes"][node["mesh"]].get("name", f"Mesh_{node['mesh']}")
        return str(node.get("name") or of_mesh or f"Node_{index}")

    def _samplers(self) -> Iterator[Reply]:
        return (sampler for animation in self.json.get("animations", ()) for sampler in animation["samplers"])

    def _numbers(self, accessor: int) -> Any:
        from io_scene_gltf2.io.imp.gltf2_io_binary import BinaryData

        return BinaryData.decode_accessor(self._reader, accessor)

    def _clip(self, place: int, animation: Reply) -> FileClip:
        tracks, ends = {}, []
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            times = self._numbers(sampler["input"])[:, 0].astype(np.float64)
            ends += [times[0], times[-1]]
            if target["path"] in _PATHS and "node" in target:
                values, how = (
                    self._numbers(sampler["output"]).astype(np.float64),
                    sampler.get("interpolation"),
                )
                values = np.roll(values, 1, axis=1) if target["path"] == "rotation" else values
                tracks[self._rows[target["node"]], _PATHS.index(target["path"])] = (
                    Track(times, values[1::3], tangents=np.array([values[::3], values[2::3]]))
                    if how == "CUBICSPLINE"
                    else Track(times, values, how == "STEP")
                )
        name = animation.get("name") or f"Anim_{place}"
        return FileClip(name, place, tracks, min(ends, default=0.0), max(ends, default=0.0), name)

    def binds(self) -> list[tuple[int, Any]]:
        return [
            (self._rows[joint], np.linalg.inv(inverse.reshape(4, 4).astype(np.float64)))
            for skin in self.json.get("skins", ())
            for joint, inverse in zip(skin["joints"], self._numbers(skin["inverseBindMatrices"]), strict=True)
        ]

    def node(self, row: int) -> Reply:
        node: Reply = self.json["nodes"][self._ids[row]]
        return node

    def add_clip(self, name: str) -> int:
        self.json.setdefault("animations", []).append({"name": name, "samplers": [], "channels": []})
        return len(self.json["animations"]) - 1

    def key(self, clip: int, times: Times, channels: Floats, parts: Parts) -> None:
        for row, part in np.argwhere(parts).tolist():
            values = channels[:, row, PARTS[part]]
            if self.node(row).pop("matrix", None):
                rest = (self.rest[row, columns] for columns in PARTS)
                self.node(row).update(
                    {p: _as_stored(own).tolist() for p, own in zip(_PATHS, rest, strict=True)}
                )
            self.key_path(clip, row, _PATHS[part], times, _as_stored(_without_flips(values)))

    def losses(self, clip: FileClip, parts: Parts) -> list[str]:
        fixed = [self.names[row] for row in np.flatnonzero(parts.any(axis=1)) if "matrix" in self.node(row)]
        return [
            f"'{name}' moves now, so its matrix has become a translation, rotation and scale."
            for name in fixed
        ]

    def key_path(self, clip: int, row: int, path: str, times: Times, values: Floats) -> None:
        animation, target = self.json["animations"][clip], {"node": self._ids[row], "path": path}
        samplers, channels = animation["samplers"], animation["channels"]
        times, values = keys_of(times, values)
        channel = next((own for own in channels if target.items() <= own["target"].items()), None)
        if channel is None:
            channels.append(channel := {"sampler": len(samplers), "target": target})
        elif sum(other["sampler"] == channel["sampler"] for other in channels) > 1:
            channel["sampler"] = len(samplers)
        if channel["sampler"] == len(samplers):
            samplers.append({})
        sampler, stored_times = samplers[channel["sampler"]], times.astype("<f4")[:, None]
        if stored_times.tobytes() not in self._inputs:
            self._inputs[stored_times.tobytes()] = self._stored(stored_times, None)
        output = self._stored(values.reshape(-1, 1) if path == "weights" else values, sampler.get("output"))
        sampler |= {
            "input": self._inputs[stored_times.tobytes()],
            "output": output,
            "interpolation": "LINEAR",
        }

    def _stored(self, values: Any, replaced: int | None) -> int:
        """An accessor for the numbers. They take the place of those they replace where they can."""
        rows, accessors = np.ascontiguousarray(values, "<f4"), self.json.setdefault("accessors", [])
        accessor: Reply = {"componentType": _FLOAT, "count": len(rows), "type": _TYPES[rows.shape[1]]}
        index = replaced if replaced is not None and self._uses[replaced] == 1 else len(accessors)
        old, views = next(iter(accessors[index:]), Reply()), self.json.setdefault("bufferViews", [])
        view = views[old["bufferView"]] if "bufferView" in old and "sparse" not in old else {}
        is_packed = view.get("byteStride", rows[0].nbytes) == rows[0].nbytes and "extensions" not in view
        if (
            view.get("buffer") == 0
            and is_packed
            and old["componentType"] == _FLOAT
            and old["count"] >= len(rows)
        ):
            accessor |= {key: old[key] for key in ("bufferView", "byteOffset") if key in old}
            start = view.get("byteOffset", 0) + old.get("byteOffset", 0)
        else:
            self._binary += bytes(-len(self._binary) % 4)
            start, accessor["bufferView"] = len(self._binary), len(views)
            views.append({"buffer": 0, "byteOffset": start, "byteLength": rows.nbytes})
        self._binary[start : start + rows.nbytes] = rows.tobytes()
        if rows.shape[1] == 1:
            accessor |= {"min": [float(rows.min())], "max": [float(rows.max())]}
        accessors[index : index + 1] = [accessor]
        return index

    def companions(self) -> list[str]:
        uris = (entry.get("uri") for entry in (*self.json["buffers"][1:], *self.json.get("images", ())))
        return [unquote(uri) for uri in uris if uri and not uri.startswith("data:")]

    @property
    def binary_file(self) -> Path | None:
        uri = self.json["buffers"][0].get("uri", _EMBEDDED)
        return None if uri.startswith("data:") else self.path.parent / unquote(uri)

    def save(self, path: Path) -> None:
        from io_scene_gltf2.io.exp.export import save_gltf

        first = self.json["buffers"][0] | {"byteLength": len(self._binary)}
        uri, own = first.pop("uri", ""), self.binary_file
        document = self.json | {"buffers": [first, *self.json["buffers"][1:]]}
        if path.suffix.lower() == ".glb":
            settings = {"gltf_format": "GLB", "gltf_filepath": str(path), "gltf_user_extensions": []}
            save_gltf(document, settings, json.JSONEncoder, self._binary)
            return
        if uri.startswith("data:"):
            first["uri"] = _EMBEDDED + base64.b64encode(self._binary).decode()
        else:
            # Under the source's name, the pair is to be copied over the source's.
            name = own.name if own and path.name == self.path.name else f"{path.stem}.bin"
            first["uri"] = quote(name)
            path.with_name(name).write_bytes(self._binary)
        path.write_bytes(json.dumps(document, separators=(",", ":")).encode())


def _channels_of(node: Reply) -> Any:
    if "matrix" in node:
        return _core.Tree([None]).channels(np.array(node["matrix"], np.float32))[0]
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    return [*node.get("translation", (0, 0, 0)), w, x, y, z, *node.get("scale", (1, 1, 1))]


def _as_stored(values: Floats) -> Floats:
    """glTF has a quaternion's W last."""
    return np.roll(values, -1, axis=-1) if values.shape[-1] == 4 else values


def _without_flips(values: Floats) -> Floats:
    if values.shape[1] != 4:
        return values
    signs = np.cumprod(np.where((values[1:] * values[:-1]).sum(axis=1) < 0, -1, 1))
    unit: Floats = values / np.linalg.norm(values, axis=1, keepdims=True) * np.r_[1, signs][:, None]
    return unit
