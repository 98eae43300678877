"""The location, rotation and scale of bones and objects."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from poselab import _core
from poselab.animation.owners import Ref
from poselab.animation.playback import Values
from poselab.animation.writing import rotation_property
from poselab.support.plain import Floats, to_json

PROPERTIES = {
    "location": 3,
    "rotation_quaternion": 4,
    "rotation_euler": 3,
    "rotation_axis_angle": 4,
    "scale": 3,
}


def world_of(target: Any) -> Any:
    """A bone's or object's matrix in the world."""
    owner = target.id_data
    return target.matrix_world.copy() if target == owner else owner.matrix_world @ target.matrix


def channels_of(targets: Sequence[Any]) -> Floats:
    """(targets, 10): location, rotation in the target's own mode, scale."""
    rows = [[*t.location, *(*getattr(t, rotation_property(t)[0]), 0.0)[:4], *t.scale] for t in targets]
    return np.array(rows, np.float32).reshape(-1, 10)


def set_channels(targets: Sequence[Any], channels: Floats) -> None:
    for target, row in zip(targets, channels, strict=True):
        rotation, length = rotation_property(target)
        target.location, target.scale = row[:3], row[7:]
        setattr(target, rotation, row[3 : 3 + length])


def to_channels(bases: Floats, targets: Sequence[Any]) -> Floats:
    """(frames, targets, 4, 4) basis matrices as channels that carry on smoothly from the present ones."""
    modes = to_json([target.rotation_mode for target in targets])
    return _core.to_channels(np.ascontiguousarray(bases, np.float32), modes, channels_of(targets))


class Overwritten:
    """Sets transforms, and remembers what they were."""

    def __init__(self) -> None:
        self.values = Values({})

    def set(self, target: Any, name: str, values: Floats) -> None:
        self.values.fill_from(Values({Ref.to(target.id_data): [target.path_from_id(name)]}))
        setattr(target, name, values)


class Snapshot:
    """The transforms of some objects and all their bones."""

    def __init__(self, objects: Sequence[Any]) -> None:
        self._objects = {Ref.to(t): {name: tuple(getattr(t, name)) for name in PROPERTIES} for t in objects}
        self._bones = {Ref.to(t): (t.pose.bones.keys(), _read_bones(t.pose.bones)) for t in objects if t.pose}

    def restore(self) -> None:
        for ref, values in self._objects.items():
            thing = ref.get()
            for name, value in values.items():
                if thing and tuple(getattr(thing, name)) != value:
                    setattr(thing, name, value)
        for ref, (names, saved) in self._bones.items():
            if thing := ref.get():
                bones = thing.pose.bones
                rows = np.array([bones.find(name) for name in names], int)
                for name, present in _read_bones(bones).items():
                    present[rows[rows >= 0]] = saved[name][rows >= 0]
                    bones.foreach_set(name, present.ravel())
                thing.update_tag(refresh={"DATA"})

    def changes(self) -> Iterator[tuple[Any, str]]:
        """Each object or bone that has been moved since, with the property that differs."""
        for ref, values in self._objects.items():
            thing = ref.get()
            yield from (
                (thing, n) for n, value in values.items() if thing and _differ(getattr(thing, n), value)
            )
        for ref, (names, saved) in self._bones.items():
            thing = ref.get()
            if thing and thing.pose.bones.keys() == names:
                for name, present in _read_bones(thing.pose.bones).items():
                    rows = np.flatnonzero(_differ(present, saved[name]))
                    yield from ((thing.pose.bones[names[row]], name) for row in rows)


def _differ(a: Any, b: Any) -> Any:
    return ~np.isclose(a, b, rtol=1e-6, atol=1e-6).all(axis=-1)


def _read_bones(bones: Any) -> dict[str, Floats]:
    values = {name: np.empty((len(bones), width), np.float32) for name, width in PROPERTIES.items()}
    for name, array in values.items():
        bones.foreach_get(name, array.ravel())
    return values
