"""A camera to look through the eye with."""

import math
from typing import Any

import bpy
from mathutils import Matrix, Vector

from poselab.scene.live_rig import LiveRig
from poselab.scene.survey import EYE_OF
from poselab.scene.transforms import world_of
from poselab.support.plain import to_json


def camera_at_eye(rig: LiveRig) -> Any:
    """The camera that is the eye, or else one of Pose Lab's own, which is never taken for the eye."""
    follows = rig.found["eye_follows"]
    leader = follows and rig.table.target_of(rig.core.node(follows))
    is_camera = leader and leader == leader.id_data and leader.type == "CAMERA"
    if is_camera and not {"eye", "fov_deg", "near_cm"} & rig.setup.keys():
        return leader

    def in_world(*point: float) -> Vector:
        asked = to_json({"point": point, "frame": "view"})
        return Vector(rig.core.measure(rig.pose(), "to_world", asked)["position"])

    eye = in_world(0, 0, 0)
    axes = [(in_world(*far) - eye).normalized() for far in ((100, 0, 0), (0, 0, 100), (0, -100, 0))]
    world = Matrix.LocRotScale(eye, Matrix(axes).transposed(), None)
    camera = _own_camera(rig.armature.get())
    camera.matrix_basis = world
    camera.constraints.clear()
    if leader:
        rides = camera.constraints.new("CHILD_OF")
        rides.target, rides.subtarget = leader.id_data, "" if leader == leader.id_data else leader.name
        rides.inverse_matrix = world_of(leader).inverted_safe()
        rides.set_inverse_pending = False
    lens, cm = camera.data, 1 / rig.found["cm_per_unit"]
    lens.sensor_fit = "HORIZONTAL"
    lens.lens = lens.sensor_width / 2 / math.tan(math.radians(rig.found["fov_deg"]) / 2)
    lens.clip_start, lens.clip_end, lens.display_size = rig.found["near_cm"] * cm, 100_000 * cm, 5 * cm
    return camera


def own_camera_of(armature: Any) -> Any | None:
    return next((thing for thing in bpy.context.scene.objects if thing.get(EYE_OF) == armature), None)


def _own_camera(armature: Any) -> Any:
    scene, camera = bpy.context.scene, own_camera_of(armature)
    if camera is None:
        camera = bpy.data.objects.new("Pose Lab Eye", bpy.data.cameras.new("Pose Lab Eye"))
        camera[EYE_OF], camera.hide_select = armature, True
        scene.collection.objects.link(camera)
    return camera
