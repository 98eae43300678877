"""Movies, decoded again by Blender."""

import base64
import re
from pathlib import Path

import bpy
import numpy as np
import pytest

import poselab
from poselab.sheets import theme


def decoded(path, frame, folder):
    """The number of frames, and one of them from the top down."""
    scene = bpy.data.scenes.new("Player")
    strip = scene.sequence_editor_create().strips.new_movie("Movie", str(path), 1, 0)
    render, element = scene.render, strip.elements[0]
    render.resolution_x, render.resolution_y, render.resolution_percentage = (
        element.orig_width,
        element.orig_height,
        100,
    )
    render.fps, render.filepath, scene.view_settings.view_transform = (
        round(strip.fps),
        str(folder / "frame.png"),
        "Standard",
    )
    scene.frame_current = frame
    with bpy.context.temp_override(scene=scene):
        bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(render.filepath)
    return bpy.data.movieclips.load(str(path)).frame_duration, np.reshape(
        image.pixels[:], (image.size[1], -1, 4)
    )[::-1, :, :3]


def share_of(pixels, colour):
    return (np.abs(pixels - colour).max(axis=2) < 0.12).mean()


def test_errors_are_marked_while_they_happen_and_not_after_the_mend(sample, tmp_path):
    sample.adjust(clips={"bend": {"clip": "faulty", "frames": [128, 156]}})
    error = next(finding for finding in sample.findings("bend") if finding["severity"] == "error")
    mended = sample.mend("bend")["clips"]["bend"]["clip"]
    before = {kind: len(getattr(bpy.data, kind)) for kind in ("scenes", "images", "objects")}
    reply = sample.render_movie(mended, tmp_path / "a # é.mp4", beside=True)
    assert {kind: len(getattr(bpy.data, kind)) for kind in before} == before
    frames, worst = decoded(reply["path"], round(error["worst_at_s"] * 30), tmp_path)
    assert (frames, worst.shape[1::-1]) == (29, tuple(reply["size"]))
    left, right = np.split(worst[:540], 2, axis=1)
    assert share_of(left, theme.MARK) > 1e-4 > share_of(right, theme.MARK)
    assert share_of(decoded(reply["path"], 0, tmp_path)[1][:540], theme.MARK) < 1e-4

    # The wrist is where the eye's own measure has it, on skin and not on the backdrop.
    sample.pose_clip("bend", error["worst_at_s"])
    wrist = sample.screen("hand_l")
    red, _, blue = left[round((1 - wrist["y"]) * 270), round((1 + wrist["x"]) * 480)]
    assert red > blue + 0.1


def test_a_slowed_movie_is_longer(boxes, tmp_path):
    frames = boxes.describe()["clips"]["bend"]["frames"]
    assert decoded(boxes.render_movie("bend", speed=0.5)["path"], 0, tmp_path)[0] == 2 * frames - 1
    for cause, arguments in {
        ".mp4": {"path": "a.avi"},
        "'speed'": {"speed": 0},
        "no copy": {"beside": True},
    }.items():
        with pytest.raises(poselab.PoseLabError, match=cause):
            boxes.render_movie("bend", **arguments)


def test_the_command_and_the_page(call, monkeypatch):
    rig = Path(__file__).parent / "stored" / "setup-1.blend"
    assert call("movie", rig, "--clip", "bend", "--mend", "--out", "m.mp4").returncode == 0
    assert Path("m.mp4").read_bytes()[4:8] == b"ftyp"
    # A worker that cannot find OpenGL must film all the same.
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "none")
    assert (
        call("mend", rig, "--clip", "bend", "--out", "m.blend", "--html", "m.html", "--movies").returncode < 2
    )
    (movie,) = re.findall(r'<video src="data:video/mp4;base64,([^"]+)', Path("m.html").read_text())
    assert base64.b64decode(movie)[4:8] == b"ftyp"
