"""A binary FBX file. Whatever is not animation is left as it stands."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from poselab.errors import PoseLabError
from poselab.exporting import fbx_tree
from poselab.exporting.contents import PARTS, FileClip, ModelFile, Parts, keys_of, parents_first
from poselab.exporting.fbx_transform import PROPERTIES, Transform
from poselab.exporting.fbx_tree import Element
from poselab.exporting.tracks import SAME_TIME_S, Times, Track
from poselab.support.plain import Floats

_AXES = ("d|X", "d|Y", "d|Z")
_LINEAR_KEYS, _CUBIC_KEYS = 1 << 2, 1 << 3
_KEY_VERSION = 4008
_TICKS_A_SECOND = 46_186_158_000
# From FBX 2020 on, unless the header asks for the old count.
_NEWER_TICKS_A_SECOND, _OLD_COUNT = 141_120_000, 127

_Curves = dict[tuple[int, int], Element]
"""A node's curves, by property and axis."""


class FbxFile(ModelFile):
    object_axes = np.eye(4)

    def __init__(self, path: Path) -> None:
        self.path = path
        self.root, self._version = fbx_tree.load(path)
        self._objects = {thing.uid: thing for thing in self.root["Objects"].children}
        self._uids = (uid for uid in count(1_000_000) if uid not in self._objects)
        self._children: dict[int, list[tuple[Element, str]]] = {}
        for link in self.root["Connections"].children:
            child, parent, *name = link.values[1:]
            if child in self._objects:
                self._children.setdefault(parent, []).append((self._objects[child], b"".join(name).decode()))
        flags = next(self.root["FBXHeaderExtension"].all("OtherFlags"), Element(""))
        is_newer = any(flag.values[0] != _OLD_COUNT for flag in flags.all("TCDefinition"))
        self._ticks = _NEWER_TICKS_A_SECOND if is_newer else _TICKS_A_SECOND
        self.cm_per_unit = self.root["GlobalSettings"].get("UnitScaleFactor", [1.0])[0]
        self.y_up = self.root["GlobalSettings"].get("UpAxis", [1]) == [1]
        self._read_nodes()
        self._stacks = list(self.root["Objects"].all("AnimationStack"))
        self._curves = list(map(self._curves_of, self._stacks))
        self.clips = list(map(self._clip, range(len(self._stacks))))

    def under(self, parent: Element, tag: str) -> list[tuple[Element, str]]:
        """The objects that are linked to another, each with the property if it is linked to one."""
        return [pair for pair in self._children.get(parent.uid, ()) if pair[0].tag == tag]

    def _read_nodes(self) -> None:
        models = list(self.root["Objects"].all("Model"))
        parents = {
            child.uid: model.uid for model in models for child, by in self.under(model, "Model") if not by
        }
        self.models = [self._objects[uid] for uid in parents_first([model.uid for model in models], parents)]
        self._rows = {model.uid: row for row, model in enumerate(self.models)}
        self.names = [model.name for model in self.models]
        self.parents = [self._rows.get(parents.get(model.uid, 0)) for model in self.models]
        kinds = (kind for kind in self.root["Definitions"].all("ObjectType") if kind.values[0] == b"Model")
        template = next((own for kind in kinds for own in kind.all("PropertyTemplate")), Element(""))
        self._transforms = [Transform(model, template) for model in self.models]
        self.rest = np.array([own.channels(own.rest[None])[0] for own in self._transforms])

    def _layers(self, stack: Element) -> list[Element]:
        """Those that animate anything, or else the first."""
        layers = [layer for layer, _ in self.under(stack, "AnimationLayer")]
        return [layer for layer in layers if self.under(layer, "AnimationCurveNode")] or layers[:1]

    def _groups(self, stack: Element, target: Element) -> dict[str, Element]:
        """A target's groups of curves in a take, by property."""
        layers = self._layers(stack)
        own = {group.uid for layer in layers[:1] for group, _ in self.under(layer, "AnimationCurveNode")}
        return {name: group for group, name in self.under(target, "AnimationCurveNode") if group.uid in own}

    def _curves_of(self, stack: Element) -> dict[int, _Curves]:
        every = {
            row: {
                (PROPERTIES.index(name), _AXES.index(axis)): curve
                for name, group in self._groups(stack, model).items()
                for curve, axis in self.under(group, "AnimationCurve")
                if name in PROPERTIES and axis in _AXES and len(curve["KeyTime"].values[0])
            }
            for row, model in enumerate(self.models)
        }
        return {row: curves for row, curves in every.items() if curves}

    def _times_of(self, curve: Element) -> Times:
        times: Times = np.array(curve["KeyTime"].values[0], np.float64) / self._ticks
        return times

    def _values(self, clip: int, row: int, times: Times) -> Any:
        values = np.repeat(self._transforms[row].rest[None], len(times), axis=0)
        for (part, axis), curve in self._curves[clip].get(row, {}).items():
            values[:, part, axis] = np.interp(times, self._times_of(curve), curve["KeyValueFloat"].values[0])
        return values

    def _clip(self, place: int) -> FileClip:
        tracks, stack = dict[tuple[int, int], Track](), self._stacks[place]
        for row, curves in self._curves[place].items():
            times = np.unique(np.concatenate(list(map(self._times_of, curves.values()))))
            channels = self._transforms[row].channels(self._values(place, row, times))
            tracks |= {(row, part): Track(times, channels[:, columns]) for part, columns in enumerate(PARTS)}
        ends = [track.times[end] for track in tracks.values() for end in (0, -1)] or [0.0]
        names = dict.fromkeys([stack.name, *(layer.name for layer in self._layers(stack)[:1])])
        return FileClip(stack.name, place, tracks, min(ends), max(ends), "|".join(names))

    def as_played(self, clip: FileClip, times: Times) -> Floats:
        channels = np.repeat(self.rest[None], len(times), axis=0)
        for row in self._curves[clip.place]:
            channels[:, row] = self._transforms[row].channels(self._values(clip.place, row, times))
        return channels

    def geometry_of(self, node: int) -> Any:
        return self._transforms[node].geometry

    def binds(self) -> list[tuple[int, Any]]:
        return [
            (self._rows[model.uid], np.linalg.inv(np.reshape(cluster["Transform"].values[0], (4, 4))))
            for cluster in self.root["Objects"].all("Deformer")
            if cluster.values[2] == b"Cluster"
            for model, _ in self.under(cluster, "Model")
        ]

    def companions(self) -> list[str]:
        videos = self.root["Objects"].all("Video")
        loose = (video for video in videos if not any(any(own.values) for own in video.all("Content")))
        names = (name.values[0] for video in loose for name in video.all("RelativeFilename"))
        return [name.decode(errors="replace").replace("\\", "/") for name in names if name]

    def _add(self, tag: str, name: str, kind: str, *parents: tuple[Element, str]) -> Element:
        added = self.root["Objects"].add(tag, "LSS", next(self._uids), f"{name}\0\1{kind}", "")
        for parent, by in parents:
            ends = ("OP", added.uid, parent.uid, by) if by else ("OO", added.uid, parent.uid)
            self.root["Connections"].add("C", "SLLS"[: len(ends)], *ends)
            self._children.setdefault(parent.uid, []).append((added, by))
        return added

    def add_clip(self, name: str) -> int:
        self._stacks.append(self._add("AnimationStack", name, "AnimStack"))
        self._curves.append({})
        self._add("AnimationLayer", name, "AnimLayer", (self._stacks[-1], ""))
        return len(self._stacks) - 1

    def set_span(self, clip: int, start: float, end: float) -> None:
        stack, takes = self._stacks[clip], self.root.ensured("Takes")
        ticks = round(start * self._ticks), round(end * self._ticks)
        groups = (
            group for layer in self._layers(stack) for group, _ in self.under(layer, "AnimationCurveNode")
        )
        for curve, _ in (pair for group in groups for pair in self.under(group, "AnimationCurve")):
            times = self._times_of(curve)
            if times.max(initial=0) > end + SAME_TIME_S:
                kept = np.r_[times[times < end], end]
                self._fill(curve, kept, np.interp(kept, times, curve["KeyValueFloat"].values[0]))
        take = next((take for take in takes.all("Take") if take.values[0].decode() == stack.name), None)
        take = take or takes.add("Take", "S", stack.name)
        take.children.clear()
        take.add("FileName", "S", f"{stack.name}.tak")
        for span in ("Local", "Reference"):
            take.add(f"{span}Time", "LL", *ticks)
            for name, value in zip(("Start", "Stop"), ticks, strict=True):
                stack.set_property("SSSSL", span + name, "KTime", "Time", "", value)

    def key(self, clip: int, times: Times, channels: Floats, parts: Parts) -> None:
        if len(self._layers(self._stacks[clip])) > 1:
            raise PoseLabError(
                f"The take '{self._stacks[clip].name}' of {self.path.name} blends several layers, so its "
                "keys cannot be replaced. Merge its layers, or export a new file."
            )
        for row in np.flatnonzero(parts.any(axis=1)).tolist():
            transform = self._transforms[row]
            values = transform.values(channels[:, row], self._values(clip, row, times[:1])[0])
            for part in np.flatnonzero(parts[row] | [transform.has_pivots, False, False]).tolist():
                self.key_property(clip, self.models[row], PROPERTIES[part], _AXES, times, values[:, part])

    def key_property(
        self, clip: int, target: Element, name: str, axes: Sequence[str], times: Times, values: Floats
    ) -> None:
        stack, short = self._stacks[clip], name[4] if name in PROPERTIES else name
        group = self._groups(stack, target).get(name)
        group = group or self._add(
            "AnimationCurveNode", short, "AnimCurveNode", (self._layers(stack)[0], ""), (target, name)
        )
        if name in target.properties():
            target.properties()[name].values[3] = b"A+"
        curves = {axis: curve for curve, axis in self.under(group, "AnimationCurve")}
        for axis, own in zip(axes, values.T, strict=True):
            group.set_property("SSSSD", axis, "Number", "", "A", float(own[0]))
            curve = curves.get(axis) or self._add("AnimationCurve", "", "AnimCurve", (group, axis))
            self._fill(curve, *keys_of(times, own))

    def _fill(self, curve: Element, times: Times, values: Any) -> None:
        curve.children.clear()
        curve.add("Default", "D", float(values[0]))
        curve.add("KeyVer", "I", _KEY_VERSION)
        curve.add("KeyTime", "l", np.round(times * self._ticks).astype(np.int64))
        curve.add("KeyValueFloat", "f", np.ascontiguousarray(values, np.float32))
        curve.add("KeyAttrFlags", "i", [_LINEAR_KEYS])
        curve.add("KeyAttrDataFloat", "f", [0.0] * 4)
        curve.add("KeyAttrRefCount", "i", [len(times)])

    def losses(self, clip: FileClip, parts: Parts) -> list[str]:
        is_curved = any(
            parts[row, part] and np.any(np.bitwise_and(curve["KeyAttrFlags"].values[0], _CUBIC_KEYS))
            for row, curves in self._curves[clip.place].items()
            for (part, _), curve in curves.items()
        )
        return [
            f"The curves that changed in '{clip.name}' have lost their tangents, for a key on every frame."
        ] * is_curved

    def save(self, path: Path) -> None:
        # Autodesk's reader passes over the types of object that the file does not declare.
        definitions = self.root["Definitions"]
        declared = {entry.values[0].decode(): entry for entry in definitions.all("ObjectType")}
        for tag, number in Counter(thing.tag for thing in self.root["Objects"].children).items():
            counted = (declared.get(tag) or definitions.add("ObjectType", "S", tag)).ensured("Count", "I", 0)
            definitions["Count"].values[0] += number - counted.values[0]
            counted.values[0] = number
        fbx_tree.save(path, self.root, self._version)
