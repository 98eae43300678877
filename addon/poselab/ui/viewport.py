"""Selecting things, and pointing the 3D view at them."""

import math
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


def look_at(view: Any, place: Any, distance: float, start: Any) -> None:
    """Frames a place, as seen from `start`."""
    region = view.region_3d
    if region.view_perspective == "CAMERA":
        region.view_perspective = "PERSP"
    region.view_rotation = (Vector(start) - Vector(place)).to_track_quat("Z", "Y")
    region.view_location, region.view_distance = place, distance


def preview(context: Any, first: int, last: int) -> None:
    """Sets the preview range, and fits the Timeline and the Dope Sheet to it."""
    scene = context.scene
    scene.use_preview_range = True
    scene.frame_preview_start, scene.frame_preview_end = first, last
    scene.frame_preview_start = first
    for area in (area for area in _areas(context) if area.type == "DOPESHEET_EDITOR"):
        with _within(context.window, area):
            bpy.ops.anim.scene_range_frame()


def is_through_own_camera(view: Any) -> bool:
    return bool(view.use_local_camera and view.region_3d.view_perspective == "CAMERA")


def fit_camera_frame(context: Any, view: Any) -> None:
    """Into what the toolbar and the sidebar leave free: a first-person weapon is in the corner."""
    for area in (area for area in _areas(context) if area.spaces.active == view):
        with _within(context.window, area):
            bpy.ops.view3d.view_center_camera()
        widths = {region.type: region.width for region in area.regions}
        if context.preferences.system.use_region_overlap:
            whole, tools, sidebar, region = widths["WINDOW"], widths["TOOLS"], widths["UI"], view.region_3d
            # Blender's own relation between the zoom and the frame's size.
            size = (
                (math.sqrt(2) + region.view_camera_zoom / 50) ** 2
                / 4
                * max(1 - (tools + sidebar) / whole, 0.3)
            )
            region.view_camera_zoom = (math.sqrt(4 * size) - math.sqrt(2)) * 50
            region.view_camera_offset = ((sidebar - tools) / (4 * size * whole), 0)


def show_image(name: str) -> None:
    """In an Image Editor that is open, else in a new window. An operator that opens one never ends."""

    def show() -> None:
        windows = bpy.context.window_manager.windows
        editors = [(w, area) for w in windows for area in w.screen.areas if area.ui_type == "IMAGE_EDITOR"]
        if not editors:
            with _within(windows[0], max(windows[0].screen.areas, key=lambda area: area.width * area.height)):
                bpy.ops.wm.window_new()
            editors = [(windows[-1], windows[-1].screen.areas[0])]
            editors[0][1].ui_type = "IMAGE_EDITOR"
        editors[0][1].spaces.active.image = bpy.data.images.get(name)
        with _within(*editors[0]):
            bpy.ops.image.view_all(fit_view=True)

    if not bpy.app.background:
        bpy.app.timers.register(show)


def tidy_bones(armature: Any) -> None:
    """The glTF importer draws each bone as a ball, and on a rig in centimetres these hide all else."""
    shapes = {bone.custom_shape for bone in armature.pose.bones} - {None}
    is_importers = [
        one.name.startswith("glTF_not_exported") for shape in shapes for one in shape.users_collection
    ]
    if is_importers and all(is_importers) and armature.data.is_editable:
        armature.data.show_bone_custom_shapes, armature.data.display_type = False, "WIRE"


def _areas(context: Any) -> list[Any]:
    return list(context.screen.areas) if context.screen and not bpy.app.background else []


def _within(window: Any, area: Any) -> Any:
    region = next(region for region in area.regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window, area=area, region=region)
