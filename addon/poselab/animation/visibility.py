"""Objects that keys or drivers show and hide."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from poselab.animation import curves
from poselab.animation.owners import bags_of, played_by

PROPERTIES = ("hide_viewport", "hide_render")


def switches_of(objects: Iterable[Any]) -> dict[Any, list[str]]:
    """Which of its two properties are animated, for each object that has any that is."""
    keyed = [
        (action, bag.slot, name)
        for action in bpy.data.actions
        for bag in bags_of(action)
        for name in PROPERTIES
        if bag.fcurves.find(name)
    ]

    def animated(thing: Any) -> list[str]:
        played, drivers = played_by(thing), thing.animation_data and thing.animation_data.drivers
        names = {name for action, slot, name in keyed if (action, slot) in played or _is_for(slot, thing)}
        return [name for name in PROPERTIES if name in names or (drivers and drivers.find(name))]

    return {
        thing: names for thing in objects if (keyed or thing.animation_data) and (names := animated(thing))
    }


def _is_for(slot: Any, thing: Any) -> bool:
    return bool(slot.name_display == thing.name)


@contextmanager
def revealed(objects: Iterable[Any]) -> Iterator[None]:
    """Blender does not evaluate what is hidden in the viewport, so meanwhile these objects are not."""
    hidden = [thing for thing in objects if thing.hide_viewport]
    with ExitStack() as undo:
        if hidden:
            undo.callback(bpy.context.view_layer.update)
        for thing in hidden:
            undo.callback(setattr, thing, "hide_viewport", True)
            if driver := thing.animation_data and thing.animation_data.drivers.find("hide_viewport"):
                undo.callback(setattr, driver, "mute", driver.mute)
                driver.mute = True
            thing.hide_viewport = False
        if hidden:
            bpy.context.view_layer.update()
        yield


def key_shown(bag: Any, changes: Sequence[tuple[float, bool]]) -> None:
    """Takes the frames on which an object appears or goes."""
    for name in PROPERTIES:
        curve = curves.curve_in(bag, name, 0, None)
        points = np.array([(frame, not shows) for frame, shows in changes], np.float32)
        curves.set_keys(curve, np.repeat(points[:, None], 3, axis=1), [False] * len(points))
        curve.keyframe_points.foreach_set("interpolation", np.zeros(len(points), np.int32))
