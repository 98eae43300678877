"""FBX. Blender's exporter writes the model, and the clips are added to its file."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from poselab.exporting import fbx_tree
from poselab.exporting.contents import Animation, Contents, Curve, Times
from poselab.exporting.fbx_tree import Element
from poselab.exporting.presets import Preset
from poselab.exporting.stand_in import StandIn
from poselab.plain import Floats

ADD_ON = "io_scene_fbx"
EULER = True
TURNS: dict[str, Any] = {}
# An FBX camera looks along X. Blender's exporter makes this turn itself.
FILE_TURNS = {"camera": np.array([[0, 0, -1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]])}
_TICKS_A_SECOND = 46_186_158_000
# Each property's short name, first column, default, and what takes a channel to its unit.
_PROPERTIES = {
    "Lcl Translation": ("T", 0, 0.0, 1.0),
    "Lcl Rotation": ("R", 3, 0.0, 180 / np.pi),
    "Lcl Scaling": ("S", 7, 1.0, 1.0),
}
_AXES = ("d|X", "d|Y", "d|Z")
_Y_UP = {"UpAxis": 1, "UpAxisSign": 1, "FrontAxis": 2, "FrontAxisSign": 1, "CoordAxis": 0, "CoordAxisSign": 1}
_Z_UP = _Y_UP | {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1}
_TIME_MODES = {120: 1, 100: 2, 60: 3, 50: 4, 48: 5, 30: 6, 29.97: 9, 25: 10, 24: 11, 23.976: 13, 59.94: 17}
_CUSTOM_RATE = 14
_LINEAR_KEYS = 1 << 2
_KEY_VERSION = 4008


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
    root, version = fbx_tree.load(path)
    settings = (_Y_UP if preset.y_up else _Z_UP) | {
        "UnitScaleFactor": preset.cm_per_unit,
        "OriginalUnitScaleFactor": preset.cm_per_unit,
        "TimeMode": _TIME_MODES.get(round(fps, 3), _CUSTOM_RATE),
        "CustomFrameRate": float(fps),
        "TimeSpanStop": int(_ticks(animations[0].times)[-1]),
    }
    for name, value in settings.items():
        root["GlobalSettings"].properties()[name].values[4] = value
    writer = _Writer(root)
    for animation in animations:
        writer.add(animation)
    writer.count_objects()
    _rename(root, {token.encode(): name.encode() for token, name in model.names.items()})
    fbx_tree.save(path, root, version)


def _ticks(times: Times) -> Any:
    return np.round(times * _TICKS_A_SECOND).astype(np.int64)


def stored_times(times: Times) -> Times:
    stored: Times = _ticks(times) / _TICKS_A_SECOND
    return stored


def _rename(element: Element, names: dict[bytes, bytes]) -> None:
    for index in (index for index, letter in enumerate(element.types) if letter == "S"):
        token, mark, kind = element.values[index].partition(b"\0\1")
        element.values[index] = names.get(token, token) + mark + kind
    for child in element.children:
        _rename(child, names)


def _links(root: Element) -> list[tuple[int, int, str]]:
    """Each child, its parent, and the parent's property if it is linked to one."""
    return [
        (link.values[1], link.values[2], link.values[3].decode() if len(link.values) > 3 else "")
        for link in root["Connections"].children
    ]


class _Writer:
    def __init__(self, root: Element) -> None:
        self.root, self.objects, self.connections = root, root["Objects"], root["Connections"]
        known = {thing.uid: thing for thing in self.objects.children}
        self.uids = (uid for uid in count(1_000_000) if uid not in known)
        self.models = {model.name: model for model in self.objects.all("Model")}
        owner = {child: parent for child, parent, _ in _links(root)}
        self.shapes = {
            (known[owner[owner[shape.uid]]].name, shape.name): shape
            for shape in self.objects.all("Deformer")
            if shape.values[2] == b"BlendShapeChannel"
        }

    def _object(self, tag: str, name: str, kind: str) -> Element:
        return self.objects.add(tag, "LSS", next(self.uids), f"{name}\0\1{kind}", "")

    def _link(self, child: Element, parent: Element, *name: str) -> None:
        self.connections.add(
            "C", "SLL" + "S" * len(name), "OP" if name else "OO", child.uid, parent.uid, *name
        )

    def add(self, animation: Animation) -> None:
        end = int(_ticks(animation.times)[-1])
        stack = self._object("AnimationStack", animation.name, "AnimStack")
        spans, take = stack.add("Properties70"), self.root["Takes"].add("Take", "S", animation.name)
        take.add("FileName", "S", f"{animation.name}.tak")
        for span in ("Local", "Reference"):
            spans.add("P", "SSSSL", f"{span}Start", "KTime", "Time", "", 0)
            spans.add("P", "SSSSL", f"{span}Stop", "KTime", "Time", "", end)
            take.add(f"{span}Time", "LL", 0, end)
        layer = self._object("AnimationLayer", animation.name, "AnimLayer")
        self._link(layer, stack)

        def animate(target: Element, name: str, short: str, parts: Sequence[str], values: Floats) -> None:
            group = self._object("AnimationCurveNode", short, "AnimCurveNode")
            self._link(group, layer)
            self._link(group, target, name)
            defaults = group.add("Properties70")
            for part, own in zip(parts, values.T, strict=True):
                defaults.add("P", "SSSSD", part, "Number", "", "A", float(own[0]))
                self._link(self._curve(*animation.keys(own)), group, part)

        for token, channels in animation.channels.items():
            for name, (short, first, _, unit) in _PROPERTIES.items():
                animate(self.models[token], name, short, _AXES, channels[:, first : first + 3] * unit)
        for (token, key), shape in self.shapes.items():
            if token in animation.shapes:
                percent = animation.shapes[token][key][:, None] * 100
                animate(shape, "DeformPercent", "DeformPercent", ["d|DeformPercent"], percent)

    def _curve(self, times: Times, values: Floats) -> Element:
        curve = self._object("AnimationCurve", "", "AnimCurve")
        curve.add("Default", "D", float(values[0]))
        curve.add("KeyVer", "I", _KEY_VERSION)
        curve.add("KeyTime", "l", _ticks(times))
        curve.add("KeyValueFloat", "f", np.ascontiguousarray(values, np.float32))
        curve.add("KeyAttrFlags", "i", [_LINEAR_KEYS])
        curve.add("KeyAttrDataFloat", "f", [0.0] * 4)
        curve.add("KeyAttrRefCount", "i", [len(times)])
        return curve

    def count_objects(self) -> None:
        """Autodesk's reader passes over the types of object that the file does not declare."""
        definitions = self.root["Definitions"]
        declared = {entry.values[0].decode() for entry in definitions.all("ObjectType")}
        for tag, number in Counter(thing.tag for thing in self.objects.children).items():
            if tag not in declared:
                definitions.add("ObjectType", "S", tag).add("Count", "I", number)
                definitions["Count"].values[0] += number


def read(path: Path) -> Contents:
    root, _ = fbx_tree.load(path)
    objects, links, settings = root["Objects"], _links(root), root["GlobalSettings"]
    models = list(objects.all("Model"))
    row_of = {model.uid: row for row, model in enumerate(models)}
    parents = {child: row_of[parent] for child, parent, _ in links if child in row_of and parent in row_of}
    rest = np.zeros((len(models), 10), np.float32)
    for name, (_, first, default, unit) in _PROPERTIES.items():
        rest[:, first : first + 3] = np.array([model.get(name, [default] * 3) for model in models]) / unit
    clusters = {thing.uid: thing for thing in objects.all("Deformer") if thing.values[2] == b"Cluster"}
    binds = [
        (row_of[child], np.linalg.inv(np.reshape(clusters[parent]["Transform"].values[0], (4, 4))))
        for child, parent, _ in links
        if child in row_of and parent in clusters
    ]
    stacks = {stack.uid: stack for stack in objects.all("AnimationStack")}
    curves: dict[str, list[Curve]] = {stack.name: [] for stack in stacks.values()}
    owner = {child: parent for child, parent, name in links if not name}
    target = {child: (parent, name) for child, parent, name in links if name}
    for curve in objects.all("AnimationCurve"):
        group, part = target[curve.uid]
        model, name = target[group]
        if name in _PROPERTIES:
            _, first, _, unit = _PROPERTIES[name]
            times = np.array(curve["KeyTime"].values[0]) / _TICKS_A_SECOND
            values = np.array(curve["KeyValueFloat"].values[0]) / unit
            own = curves[stacks[owner[owner[group]]].name]
            own.append(Curve(row_of[model], first + _AXES.index(part), times, values))
    return Contents(
        names=[model.name for model in models],
        parents=[parents.get(model.uid) for model in models],
        rest=rest,
        binds=binds,
        curves=curves,
        seconds={stack.name: stack.get("LocalStop")[0] / _TICKS_A_SECOND for stack in stacks.values()},
        cm_per_unit=settings.get("UnitScaleFactor")[0],
        y_up=settings.get("UpAxis") == [1],
    )
