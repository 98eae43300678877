"""Everyday things that must lose nothing, on the sample and on a published pistol."""

import json
import math
import struct

import bpy
import numpy as np
import user
from user import WORK, area, arms, finish, invoke, playing, press, shot, state, until


def titles():
    yield from user.settle(8)
    return {clip.name: clip.clip for clip in state().clips}


def exported():
    bpy.ops.poselab.export(filepath=str(WORK / "all.glb"), file_format="GLB", clips="ALL")
    data = (WORK / "all.glb").read_bytes()
    return sorted(
        clip["name"]
        for clip in json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["animations"]
    )


def refusal(operator, **options):
    try:
        getattr(bpy.ops.poselab, operator)(**options)
    except RuntimeError as error:
        return " ".join(str(error).split())
    raise AssertionError(f"{operator} was not refused")


def eye():
    yield from user.new_file()
    yield from user.push("add_sample")
    yield from until(arms, "the sample")
    invoke("look_through_eye")
    before = yield from shot("eye")
    invoke("set_eye", "EXEC_DEFAULT", fov=math.radians(70), aspect=1.25, near=12)
    assert np.abs((yield from shot("eye-changed")) - before).mean() > 2
    assert math.isclose(area().spaces.active.camera.data.angle_x, math.radians(70), abs_tol=1e-3)
    invoke("contact_sheet", subject="POSE")
    yield from finish()
    (sheet,) = (image for image in bpy.data.images if "pose" in image.name)
    red, _, blue, _ = np.reshape(sheet.pixels[:], (-1, 4)).T
    assert (red > blue + 0.15).mean() > 0.03, "The sheet shows no arms"
    yield from shot("sheet")
    for other in bpy.context.window_manager.windows[1:]:
        with bpy.context.temp_override(window=other):
            bpy.ops.wm.window_close()
    yield from user.settle()
    invoke("look_through_eye")


def keys():
    invoke("check_set")
    yield from finish()
    bpy.context.scene.frame_set(0)
    yield from user.over_view()
    frames = []
    for key in ("DOWN_ARROW", "DOWN_ARROW", "UP_ARROW"):
        yield from press(key, shift=True, alt=True)
        frames.append(bpy.context.scene.frame_current)
    assert frames == [7, 39, 7]
    yield from user.move(500, 450)
    yield from press("Q", shift=True, alt=True)
    yield from shot("pie")
    yield from press("ESC")


def versions():
    def is_quiet():
        invoke("check_clip")
        yield from finish()
        return not any("pop" in row.name for row in state().findings)

    invoke("accept_finding", finding=state().chosen().identifier)
    invoke("mend", use_options=True)
    yield from finish()
    bpy.data.actions["faulty"].name, bpy.data.actions["faulty_fixed"].name = "five", "better"
    assert (yield from titles())["five"] == "better"
    assert (yield from is_quiet())
    invoke("flip")
    assert (playing(), (yield from is_quiet())) == ("five", True)
    invoke("flip")
    invoke("shift_hand", "EXEC_DEFAULT", side="l", offset=(0, 0, 0.1), frames=(60, 62))
    assert ((yield from titles())["five"], (yield from is_quiet())) == ("five_shifted", True)
    assert exported() == ["fire", "five", "idle", "reload"]
    yield from shot("versions")


def renamed_settings():
    for role in ("hand_l", "hand_r"):
        invoke("set_bone", "EXEC_DEFAULT", role=role, bone=role)
    invoke("set_scale", "EXEC_DEFAULT", idle_clip="idle")
    arms().data.bones["hand_l"].name, bpy.data.actions["idle"].name = "Wrist.L", "rest"
    yield from user.settle(8)
    yield from shot("renamed")
    x, y = yield from user.find("restate", "hand_l")
    yield from press("LEFTMOUSE")
    # The dialog opens with its field under the mouse, and OK below that.
    yield from user.click(x, y)
    yield from user.write("Wrist.L")
    yield from shot("chosen-again")
    yield from press("RET")
    yield from user.click(x, y - 1.6 * user.ROW)
    yield from user.push("forget_names")
    setup = json.loads(arms()["poselab"])["setup"]
    assert (setup["bones"], "idle_clip" in setup) == ({"hand_l": "Wrist.L", "hand_r": "hand_r"}, False)


def recording():
    invoke("pose_idle")
    invoke("record_key")
    invoke("move_weapon", "EXEC_DEFAULT", up=2)
    invoke("record_key")
    invoke("check_set")
    yield from finish()
    bpy.ops.wm.save_as_mainfile(filepath=str(WORK / "work.blend"))
    state().clips.clear()
    bpy.ops.wm.open_mainfile(filepath=str(WORK / "work.blend"))
    yield from until(lambda: state().clips, "the set")
    assert all(clip.is_checked and clip.state != "edited" for clip in state().clips)
    invoke("set_up")
    with user.in_view():
        bpy.ops.mesh.primitive_cube_add("EXEC_DEFAULT", True, location=(5, 5, 5))
    for _ in range(2):
        invoke("record_finish", "EXEC_DEFAULT", title="Lift")
        assert playing() == "Lift"
        yield from user.over_view()
        yield from press("Z", ctrl=True)
        assert "Lift" not in (yield from titles())


def own_words():
    yield from user.import_rig(WORK / "fp-glock17" / "scene.gltf")
    invoke("set_up")
    invoke("choose_clip", clip="Draw")
    state().mend.errors_only, state().mend.auto_shoulder, state().mend.shoulder = False, False, 0
    invoke("mend", use_options=True)
    yield from finish()
    yield from press("ESC")
    state().active = next(at for at, row in enumerate(state().findings) if "shoulder_cm" in row.reason)
    assert not any("_cm" in row.message for row in state().findings)
    yield from user.fold("Set")
    yield from user.fold("Doubts")
    yield from shot("remedy")
    yield from user.push("poselab.allow(", "shoulder")
    yield from finish()
    assert (state().mend.shoulder, playing()) == (10, "Draw_fixed")
    invoke("drag", "EXEC_DEFAULT", subject="l", offset=(25, 0, -20))
    assert "Place Hold" in refusal("refit_hold", side="l")
    assert "Reload, Shoot" in refusal("retarget_from", filepath=str(WORK / "fp-kriss" / "scene.gltf"))
    invoke("render_movie", "EXEC_DEFAULT", open_it=False)
    assert list((WORK / "out").rglob("*.mp4"))


def preferences():
    stored = bpy.context.preferences.addons["bl_ext.user_default.poselab"].preferences
    stored.out_dir, stored.fov, stored.threads = str(WORK / "mine"), math.radians(75), 1
    invoke("set_up")
    invoke("render_movie", "EXEC_DEFAULT", open_it=False, beside=False)
    assert (json.loads(arms()["poselab"])["setup"]["fov_deg"], len(list((WORK / "mine").rglob("*.mp4")))) == (
        75,
        1,
    )
    yield


STEPS = (eye, keys, versions, renamed_settings, recording, own_words, preferences)
