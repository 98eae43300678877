"""Selecting things, and pointing the 3D view at them."""

from typing import Any

import bpy
from mathutils import Vector


def view_of(context: Any) -> Any | None:
    """The 3D view that the button is in, else the window's first."""
    areas = [context.area, *(context.screen.areas if context.screen else ())]
    return next((area.spaces.active for area in areas if area and area.type == "VIEW_3D"), None)


def select_only(context: Any, thing: Any, bone: str = "") -> None:
    """A bone is selected in Pose Mode. What is hidden stays hidden."""
    if not thing.visible_get():
        return
    if context.view_layer.objects.active != thing and context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in list(context.view_layer.objects.selected):
        other.select_set(False)
    thing.select_set(True)
    context.view_layer.objects.active = thing
    if bone and thing.is_editable:
        if thing.mode != "POSE":
            bpy.ops.object.mode_set(mode="POSE")
        # Blender 5 moved selection from the bone to the pose bone.
        bones = thing.pose.bones if hasattr(thing.pose.bones[bone], "select") else thing.data.bones
        for other in bones:
            other.select = other.name == bone
        thing.data.bones.active = thing.data.bones[bone]


def look_at(view: Any, place: Any, distance: float, start: Any | None) -> None:
    """Frames a place, as seen from `start` if that is given. A view through a camera is left as it is."""
    region = view.region_3d
    if region.view_perspective == "CAMERA":
        return
    if start is not None:
        region.view_rotation = (Vector(start) - Vector(place)).to_track_quat("Z", "Y")
    region.view_location, region.view_distance = place, distance


def preview(context: Any, first: int, last: int) -> None:
    """Sets the preview range, and fits the Timeline and the Dope Sheet to it."""
    scene = context.scene
    scene.use_preview_range = True
    scene.frame_preview_start, scene.frame_preview_end = first, last
    scene.frame_preview_start = first
    for area in context.screen.areas if context.screen and not bpy.app.background else ():
        if area.type == "DOPESHEET_EDITOR":
            with context.temp_override(area=area, region=next(r for r in area.regions if r.type == "WINDOW")):
                bpy.ops.action.view_all()


def is_through_own_camera(view: Any) -> bool:
    return bool(view.use_local_camera and view.region_3d.view_perspective == "CAMERA")


def fit_camera_frame(context: Any, view: Any) -> None:
    for area in context.screen.areas if not bpy.app.background else ():
        if area.spaces.active == view:
            with context.temp_override(area=area, region=next(r for r in area.regions if r.type == "WINDOW")):
                bpy.ops.view3d.view_center_camera()


def show_image(context: Any, image: Any) -> None:
    """In an Image Editor that is open, else in a new window."""
    if bpy.app.background:
        return
    windows = context.window_manager.windows
    editors = [
        (window, area) for window in windows for area in window.screen.areas if area.ui_type == "IMAGE_EDITOR"
    ]
    if not editors:
        bpy.ops.wm.window_new()
        editors = [(windows[-1], windows[-1].screen.areas[0])]
        editors[0][1].ui_type = "IMAGE_EDITOR"
    window, area = editors[0]
    area.spaces.active.image = image
    with context.temp_override(
        window=window, area=area, region=next(r for r in area.regions if r.type == "WINDOW")
    ):
        bpy.ops.image.view_all(fit_view=True)
