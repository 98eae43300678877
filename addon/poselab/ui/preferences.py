"""The add-on's preferences. Outside an installed extension, each has its default."""

import math
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty

from poselab import _core
from poselab.lab import Lab

DEFAULT_FOV_DEG = 90.0


class POSELAB_preferences(bpy.types.AddonPreferences):
    bl_idname = ""

    if not TYPE_CHECKING:
        out_dir: StringProperty(
            name="Output Folder",
            description="Where sheets, movies and drop-ins go at first. If empty, ~/.poselab",
            subtype="DIR_PATH",
        )
        fov: FloatProperty(
            name="Field of View",
            description="Across the screen, for a rig that is set up with no camera",
            subtype="ANGLE",
            default=math.radians(DEFAULT_FOV_DEG),
            min=math.radians(1),
            max=math.radians(170),
            precision=1,
            step=100,
        )
        threads: IntProperty(
            name="Threads",
            description="How many checks and mends may use. With 0, one for each core",
            min=0,
            max=1024,
            update=lambda own, _: _core.use_threads(own.threads),
        )

    def draw(self, _context: Any) -> None:
        self.layout.use_property_split = True
        for name in ("out_dir", "fov", "threads"):
            self.layout.prop(self, name)


def _stored() -> Any | None:
    add_on = bpy.context.preferences.addons.get(POSELAB_preferences.bl_idname)
    return add_on.preferences if add_on else None


def out_dir() -> str | None:
    stored = _stored()
    return str(bpy.path.abspath(stored.out_dir)) if stored and stored.out_dir else None


def fov_deg() -> float:
    return round(math.degrees(stored.fov), 3) if (stored := _stored()) else DEFAULT_FOV_DEG


def apply_to(lab: Lab) -> None:
    lab._use_out_dir(out_dir())


def register(add_on: str | None) -> None:
    if add_on:
        POSELAB_preferences.bl_idname = add_on
        bpy.utils.register_class(POSELAB_preferences)
        _core.use_threads(stored.threads if (stored := _stored()) else 0)


def unregister() -> None:
    if POSELAB_preferences.is_registered:
        bpy.utils.unregister_class(POSELAB_preferences)
        _core.use_threads(0)
