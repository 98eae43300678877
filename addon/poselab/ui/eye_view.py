"""A 3D view that looks through the rig's eye, and follows the eye's settings."""

from typing import Any

import bpy

from poselab.scene.eye_camera import own_camera_of
from poselab.ui import viewport
from poselab.ui.bench import Bench

# A camera's frame has the shape of the scene's renders, so that is changed while a view looks through.
_HEIGHT_KEY = "poselab_render_height"
_SHOWN = ("eye_arms_cm", "eye_follows", "fov_deg", "aspect", "near_cm", "cm_per_unit", "forward", "up")
_shown: dict[int, list[Any]] = {}


def enter(context: Any, bench: Bench, view: Any) -> None:
    _point(context.scene, bench, [view])
    view.region_3d.view_perspective = "CAMERA"
    viewport.fit_camera_frame(context, view)


def leave(context: Any, view: Any) -> None:
    view.use_local_camera, view.region_3d.view_perspective = False, "PERSP"
    if not _looking(context):
        _restore_shape(context.scene)


def follow(context: Any, bench: Bench) -> None:
    """Call it after `Bench.sync`."""
    views, state = _looking(context), [bench.rig[key] for key in _SHOWN]
    if not views:
        _restore_shape(context.scene)
    if _shown.setdefault(bench.armature.uid, state) != state and (
        views or own_camera_of(bench.armature.get())
    ):
        _point(context.scene, bench, views)
    _shown[bench.armature.uid] = state


def _looking(context: Any) -> list[Any]:
    areas = (area for window in context.window_manager.windows for area in window.screen.areas)
    views = (area.spaces.active for area in areas if area.type == "VIEW_3D")
    return list(filter(viewport.is_through_own_camera, views))


def _point(scene: Any, bench: Bench, views: list[Any]) -> None:
    camera, render = bpy.data.objects[bench.lab.eye_camera()["camera"]], scene.render
    for view in views:
        view.use_local_camera, view.camera = True, camera
    height = round(render.resolution_x * render.pixel_aspect_x / render.pixel_aspect_y / bench.rig["aspect"])
    if views and abs(height - render.resolution_y) > 1:
        scene[_HEIGHT_KEY], render.resolution_y = scene.get(_HEIGHT_KEY, render.resolution_y), height
    _shown[bench.armature.uid] = [bench.rig[key] for key in _SHOWN]


def _restore_shape(scene: Any) -> None:
    if _HEIGHT_KEY in scene:
        scene.render.resolution_y = scene.pop(_HEIGHT_KEY)
