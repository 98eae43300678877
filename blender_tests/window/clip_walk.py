"""One published reload: its findings, a mend on trial, the handles and the keys."""

import bpy
import numpy as np
import user
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector
from user import WORK, area, arms, click, finish, playing, press, push, region, shot, state, until


def left_hand():
    return arms().matrix_world @ arms().pose.bones["LeftHand1_00"].head


def on_screen(place):
    view = region("WINDOW")
    return location_3d_to_region_2d(view, area().spaces.active.region_3d, place) + Vector((view.x, view.y))


def check():
    yield from user.import_rig(WORK / "fp-kriss" / "scene.gltf")
    yield from push("set_up")
    yield from until(lambda: "poselab" in arms(), "the set-up")
    state().active_clip = state().clips.find("Reload")
    yield from until(lambda: playing() == "Reload", "the reload")
    yield from push("check_clip")
    yield from finish()
    assert len(state().findings) > 10
    yield from user.fold("Set")
    yield from push("poselab.active")
    yield from until(state().chosen, "a finding to be chosen")
    first, last = state().chosen().span
    assert first - 1 < bpy.context.scene.frame_current < last + 1
    bone = arms().pose.bones[arms().data.bones.active.name]
    assert arms().mode == "POSE"
    assert (area().spaces.active.region_3d.view_location - arms().matrix_world @ bone.head).length < 10
    yield from shot("finding")


def mend():
    found, actions, bent = len(state().findings), len(bpy.data.actions), left_hand()
    state().mend.errors_only = False
    x, y = yield from user.find("poselab.mend(", across=(0.65,))
    yield from click(x, y)
    yield from until(user.is_busy, "the mend to start")
    yield from press("ESC")
    yield from finish()
    assert (playing(), len(bpy.data.actions), left_hand()) == ("Reload", actions, bent), (
        "Esc changed something"
    )

    yield from click(x, y)
    yield from finish()
    assert (playing(), len(state().findings) < found) == ("Reload_fixed", True)
    yield from user.over_view()
    yield from press("Z", ctrl=True)
    yield from until(lambda: len(state().findings) == found, "the list of before")
    assert (playing(), len(bpy.data.actions)) == ("Reload", actions), "The mend is more than one undo step"
    yield from press("Z", ctrl=True, shift=True)
    yield from until(lambda: len(state().findings) < found, "the list of after")
    state().mend.errors_only = True


def trial():
    def elbow():
        return arms().matrix_world @ arms().pose.bones["LeftHand1_00"].parent.head

    view = area().spaces.active.region_3d
    state().show_overlay, state().show_ghost = False, True
    state().active = next(at for at, row in enumerate(state().findings) if row.reason)
    bpy.context.scene.frame_set(32)
    view.view_location, view.view_distance = elbow(), 110
    yield from shot("ghost")
    full = elbow()
    x, y = yield from user.find("poselab_strength", across=(0.7,))
    yield from user.drag((x, y), (x - 90, y))
    assert bpy.data.actions["Reload_fixed"].poselab_strength < 0.8
    assert (elbow() - full).length > 0.05
    yield from shot("weakened")
    yield from push("poselab.keep(")
    yield from finish()
    assert (playing(), bpy.data.actions["Reload_fixed"].poselab_strength) == ("Reload_fixed", 1)
    state().show_overlay, state().show_ghost = True, False
    yield from user.fold("Clip")
    yield from user.fold("Mend Options")
    yield from shot("options")
    yield from user.fold("Mend Options")


def handles():
    bpy.context.scene.frame_set(1)
    state().show_gizmos = True
    view = area().spaces.active.region_3d
    view.view_location, view.view_distance = left_hand(), 70
    view.view_rotation = Vector((1, 0, -0.4)).to_track_quat("Z", "Y")
    yield from shot("handles")
    before, at = left_hand(), on_screen(left_hand())
    yield from user.drag(at, at + Vector((0, -120)))
    assert (left_hand() - before).z < -3
    yield from shot("dragged")
    state().show_gizmos = False


def place_hold():
    yield from user.fold("Pose")
    weapon = bpy.data.objects["main_Vector_D_0"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.array([weapon.matrix_world @ vertex.co for vertex in weapon.data.vertices])
    # The weapon points along -Y. This is a quarter of the way back from its muzzle.
    place = Vector(
        points[np.abs(points[:, 1] - points[:, 1].min() - np.ptp(points[:, 1]) / 4) < 2].mean(axis=0)
    )
    before = left_hand()
    yield from push("place_hold")
    yield from user.move(*on_screen(place))
    yield from press("LEFTMOUSE")
    yield from finish()
    assert (left_hand() - before).length > 1
    assert (left_hand() - place).length < 20
    yield from shot("hold")


STEPS = (check, mend, trial, handles, place_hold)
