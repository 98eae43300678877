"""A set of twelve clips, from its import to a drop-in file, and then onto another weapon."""

import json

import bpy
import numpy as np
import user
from user import WORK, area, arms, finish, press, push, region, shot, state, until

SOURCE, DROP_IN = WORK / "fp-ak47-kursat" / "scene.gltf", WORK / "mended" / "scene.gltf"


def torn_import():
    """Blender's importer tears this rig's sleeves, unless it is told not to guess the bind pose."""
    yield from user.import_rig(SOURCE, guess_original_bind_pose=True)
    yield from push("set_up")
    yield from until(lambda: len(state().clips) == 12, "the set-up")
    yield from shot("torn")
    yield from user.new_file()
    yield from shot("welcome")
    yield from push("import_rig")
    yield from user.choose_file(SOURCE)
    yield from until(lambda: len(state().clips) == 12, "the import")
    yield from shot("whole")


def five_clicks():
    yield from user.import_rig(SOURCE, guess_original_bind_pose=False)
    yield from shot("imported")
    user.clicks.clear()
    yield from push("set_up")
    yield from until(lambda: len(state().clips) == 12, "the set-up")
    with_overlay = yield from shot("set-up")
    state().show_overlay = False
    changed = np.abs((yield from shot("no-overlay")) - with_overlay).max(axis=2) > 40
    assert changed[:, : region().x].sum() > 100, "The overlay draws nothing"

    # The first panel's one large button leads through the rest.
    next_step = yield from user.find("check_set")
    yield from press("LEFTMOUSE")
    yield from finish()
    errors = sum(clip.errors for clip in state().clips)
    assert all(clip.is_checked for clip in state().clips)
    state().causes[0].is_open = True
    yield from shot("set-checked")

    yield from user.click(*next_step)
    yield from until(user.is_busy, "the mend to start")
    view = area().spaces.active.region_3d
    before = view.view_rotation.copy()
    yield from user.over_view()
    yield from press("NUMPAD_4")
    assert (user.is_busy(), view.view_rotation != before) == (True, True), "The view does not turn meanwhile"
    yield from shot("set-mending")
    yield from finish()
    assert sum(clip.errors for clip in state().clips) < errors
    yield from shot("set-mended")

    yield from user.click(*next_step)
    yield from user.choose_file(DROP_IN)
    yield from finish()
    old, new = (json.loads(path.read_text()) for path in (SOURCE, DROP_IN))
    assert old["nodes"] == new["nodes"]
    assert old["animations"] != new["animations"]
    assert len(user.clicks) == 5
    yield from shot("dropped-in")


def another_weapon():
    yield from user.import_rig(WORK / "fp-kriss" / "scene.gltf", guess_original_bind_pose=True)
    yield from push("set_up")
    yield from until(lambda: "poselab" in arms(), "the set-up")
    own = len(state().clips)
    user.invoke("retarget_from", whole_set=True)
    yield from user.choose_file(DROP_IN)
    yield from finish()
    assert len(state().clips) == own + 12
    user.invoke("choose_clip", clip="Reload_retarget")
    bpy.context.scene.frame_set(30)
    user.invoke("look_through_eye")
    yield from shot("fitted")
    user.invoke("check_set")
    yield from finish()
    yield from shot("fitted-checked")


STEPS = (torn_import, five_clicks, another_weapon)
