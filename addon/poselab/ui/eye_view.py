"""A 3D view that looks through the rig's eye, and follows the eye's settings."""

from typing import Any

import bpy

from poselab.scene.eye_camera import own_camera_of
from poselab.ui import viewport
from poselab.ui.panel_state import PanelState

# A camera's frame has the shape of the scene's renders, so that is changed while a view looks through.
_HEIGHT_KEY = "poselab_render_height"
_SHOWN = ("eye_arms_cm", "eye_follows", "fov_deg", "aspect", "near_cm", "cm_per_unit", "forward", "up")
_shown: dict[int, list[Any]] = {}


def enter(context: Any, panel_state: PanelState, view: Any) -> None:
    _point(context.scene, panel_state, [view])
    view.region_3d.view_perspective = "CAMERA"
    viewport.fit_camera_frame(context, view)


def leave(context: Any, view: Any) -> None:
    view.use_local_camera, view.region_3d.view_perspective = False, "PERSP"
    if not _looking(context):
        _restore_shape(context.scene)


def follow(context: Any, panel_state: PanelState) -> None:
    """Call it after `PanelState.sync`."""
    views, state = _looking(context), [panel_state.rig[key] for key in _SHOWN]
    if not views:
        _restore_shape(context.scene)
    if _shown.setdefault(panel_state.armature.uid, state) != state and (
        views or own_camera_of(panel_state.armature.get())
    ):
        _point(context.scene, panel_state, views)
    _shown[panel_state.armature.uid] = state


def _looking(context: Any) -> list[Any]:
    areas = (area for window in context.window_manager.windows for area in window.screen.areas)
    views = (area.spaces.active for area in areas if area.type == "VIEW_3D")
    return list(filter(viewport.is_through_own_camera, views))


def _point(scene: Any, panel_state: PanelState, views: list[Any]) -> None:
    camera, render = bpy.data.objects[panel_state.lab.eye_camera()["camera"]], scene.render
    for view in views:
        view.use_local_camera, view.camera = True, camera
    height = round(
        render.resolution_x * render.pixel_aspect_x / render.pixel_aspect_y / panel_state.rig["aspect"]
    )
    if views and abs(height - render.resolution_y) > 1:
        scene[_HEIGHT_KEY], render.resolution_y = scene.get(_HEIGHT_KEY, render.resolution_y), height
    _shown[panel_state.armature.uid] = [panel_state.rig[key] for key in _SHOWN]


def _restore_shape(scene: Any) -> None:
    if _HEIGHT_KEY in scene:
        scene.render.resolution_y = scene.pop(_HEIGHT_KEY)
