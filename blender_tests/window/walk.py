"""From an empty scene to an exported clip, by clicks. scripts/window_test.py runs this."""

import bpy
import numpy as np
import user
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector
from user import ROW, WORK, area, click, finish, press, push, region, shot, state, until

# How far above the Check button's edge the clip menu and the Pose panel's header are.
TO_CLIP_MENU, TO_POSE_HEADER = 16, 75


def arms():
    return next((thing for thing in bpy.data.objects if thing.type == "ARMATURE"), None)


def playing():
    return arms().animation_data.action.name


def left_hand():
    return arms().matrix_world @ arms().pose.bones["LeftHand1_00"].head


def over_view():
    view = region("WINDOW")
    yield from user.move(view.x + 150, view.y + 150)


def import_rig():
    yield from press("ESC")
    yield from over_view()
    yield from press("A")
    yield from press("DEL")
    yield from press("F3")
    yield from user.write("Import glTF")
    yield from press("RET")
    yield from user.choose_file(WORK / "rig" / "scene.gltf")
    yield from until(arms, "the rig")


def set_up():
    yield from user.open_sidebar()
    yield from shot("imported")
    yield from push("set_up")
    yield from until(lambda: "poselab" in arms(), "the set-up")
    with_overlay = yield from shot("set-up")
    state().show_overlay = False
    changed = np.abs((yield from shot("no-overlay")) - with_overlay).max(axis=2) > 40
    assert changed[:, : region().x].sum() > 500, "The overlay draws nothing"
    state().show_overlay = True


def check():
    x, y = yield from user.top_of("check_clip")
    yield from click(x, y + TO_CLIP_MENU)
    yield from shot("clips")
    yield from press("THREE")
    yield from until(lambda: bpy.context.scene.use_preview_range, "the third clip")
    assert playing() == "Reload"
    yield from click(x, y - ROW / 2)
    yield from finish()
    assert len(state().findings) > 10


def jump():
    yield from push("poselab.active")
    yield from until(state().chosen, "a finding to be chosen")
    first, last = state().chosen().span
    assert first - 1 < bpy.context.scene.frame_current < last + 1
    assert (arms().mode, arms().data.bones.active.name) == ("POSE", "LeftHand1_00")
    assert (area().spaces.active.region_3d.view_location - left_hand()).length < 3
    yield from shot("finding")


def mend():
    found, actions, bent = len(state().findings), len(bpy.data.actions), left_hand()
    x, y = yield from user.find("poselab.mend(", across=(0.65,))
    yield from click(x, y)
    yield from until(user.is_busy, "the mend to start")
    yield from shot("mending")
    yield from press("ESC")
    yield from finish()
    assert (playing(), len(bpy.data.actions), left_hand()) == ("Reload", actions, bent), (
        "Esc changed something"
    )

    yield from click(x, y)
    yield from finish()
    assert playing() != "Reload"
    assert len(state().findings) < found
    yield from shot("mended")

    yield from over_view()
    yield from press("Z", ctrl=True)
    yield from until(lambda: len(state().findings) == found, "the list of before")
    assert (playing(), len(bpy.data.actions)) == ("Reload", actions), "The mend is more than one undo step"
    yield from press("Z", ctrl=True, shift=True)
    yield from until(lambda: len(state().findings) < found, "the list of after")


def place_hold():
    bpy.context.scene.frame_set(1)
    x, y = yield from user.top_of("poselab.choose_clip")
    yield from click(x, y + TO_POSE_HEADER - 6)
    weapon = bpy.data.objects["main_Vector_D_0"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.array([weapon.matrix_world @ vertex.co for vertex in weapon.data.vertices])
    # The weapon points along -Y. This is a quarter of the way back from its muzzle.
    place = Vector(
        points[np.abs(points[:, 1] - points[:, 1].min() - np.ptp(points[:, 1]) / 4) < 2].mean(axis=0)
    )
    view = area().spaces.active.region_3d
    view.view_location, view.view_distance = place, 70
    view.view_rotation = Vector((1, 0, -0.4)).to_track_quat("Z", "Y")
    before = left_hand()
    yield from push("place_hold")
    at = location_3d_to_region_2d(region("WINDOW"), view, place)
    yield from user.move(region("WINDOW").x + at.x, region("WINDOW").y + at.y)
    yield from shot("picking")
    yield from press("LEFTMOUSE")
    yield from finish()
    assert (left_hand() - before).length > 1
    assert (left_hand() - place).length < 20
    yield from shot("hold")
    yield from click(x, y + TO_POSE_HEADER - 6)


def export():
    file = WORK / "reload.fbx"
    yield from push("poselab.export(")
    yield from user.choose_file(file)
    yield from finish()
    assert file.read_bytes().startswith(b"Kaydara FBX Binary")
    yield from shot("exported")


def steps():
    for step in (import_rig, set_up, check, jump, mend, place_hold, export):
        print("Step:", step.__name__, flush=True)
        yield from step()


if __name__ == "chosen":
    user.run(steps())
