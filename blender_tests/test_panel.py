"""The sidebar's button and results, and adding and removing them."""

import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest

import poselab
from exported_sample import open_sample, play


@pytest.fixture
def results():
    """Gives the panel's results, in the sample's file."""
    open_sample()
    poselab.register()
    yield lambda: bpy.context.window_manager.poselab
    poselab.unregister()


def test_check_clip_lists_the_playing_clips_findings(results):
    play(bpy.data.objects["Sample"], "faulty", 3)
    assert bpy.ops.poselab.check_clip() == {"FINISHED"}
    assert (results().clip, len(results().findings), bpy.context.scene.frame_current) == ("faulty", 5, 3)
    wrist = next(row for row, finding in enumerate(results().findings) if "wrist" in finding.name)

    play(bpy.data.objects["Sample"], "idle")
    results().active = wrist
    # The sample's wrist is bent too far around frame 105.
    assert 95 < bpy.context.scene.frame_current < 115
    assert bpy.data.objects["Sample"].animation_data.action.name == "faulty"

    bpy.ops.poselab.check_clip(clip="fire")
    assert (results().summary, len(results().findings)) == ("No findings", 0)


def test_with_no_clip_playing_the_pose_is_checked(results):
    arms = bpy.data.objects["Sample"]
    arms.animation_data.action = None
    arms.pose.bones["hand_l"].rotation_quaternion = (0.5, 0.8, 0, 0)
    bpy.ops.poselab.check_clip()
    assert results().clip == "The present pose"
    assert any("wrist" in finding.name for finding in results().findings)


def test_a_scene_that_cannot_be_checked_says_why(results):
    bpy.ops.wm.read_homefile(use_empty=True)
    with pytest.raises(RuntimeError, match="no armature"):
        bpy.ops.poselab.check_clip()
    bpy.ops.object.armature_add()
    with pytest.raises(RuntimeError, match="No arms"):
        bpy.ops.poselab.check_clip()


def added_to_blender():
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    handlers = [handler for one in lists if isinstance(one, list) for handler in one]
    return [
        *(handler for handler in handlers if handler.__module__.startswith("poselab")),
        *(name for name in dir(bpy.types) if name.startswith("POSELAB")),
        *(name for name in bpy.types.WindowManager.bl_rna.properties.keys() if "poselab" in name),  # noqa: SIM118
        *dir(bpy.ops.poselab),
    ]


def test_unregister_leaves_nothing():
    open_sample()
    for _ in range(2):
        poselab.register()
        poselab.register()
        bpy.ops.poselab.check_clip(clip="fire")
        assert "POSELAB_PT_check" in added_to_blender()
        poselab.unregister()
        poselab.unregister()
        assert added_to_blender() == []


def test_a_script_that_never_unregisters_still_ends():
    script = "import bpy, poselab; poselab.register(); poselab.Lab().load_rig('sample'); raise SystemExit(7)"
    source = {"PYTHONPATH": str(Path(poselab.__file__).parents[1])}
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | source, timeout=120, check=False)
    assert ended.returncode == 7
