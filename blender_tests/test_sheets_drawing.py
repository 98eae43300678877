"""Sheets drawn from boxes, whose pictures can be worked out by hand."""

import itertools
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest

from poselab.errors import PoseLabError
from poselab.sheets import VIEWS, Eye, Moment, Stage, Surface, contact_sheet, moments_sheet, theme

EYE = Eye((0, 0, 0), (0, 1, 0), (0, 0, 1), fov_deg=90, aspect=16 / 9, near_cm=5)
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
GREEN = (0.0, 0.8, 0.0)
# Where the first row's tiles start, under a header with no subtitle.
ROW_TOP = 112


def box(low, high, kind="arms", colour=None, depth=None, focus=None):
    return Surface(
        np.array(list(itertools.product(*zip(low, high, strict=True))), dtype=np.float32),
        np.array([each for a, b, c, d in QUADS for each in ((a, b, c), (a, c, d))], dtype=np.uint32),
        kind,
        colours=None if colour is None else np.tile(colour, (12, 1)),
        depth_cm=None if depth is None else np.full(8, depth, dtype=np.float32),
        focus=None if focus is None else np.full(8, focus),
    )


HAND = box((5, 40, -10), (15, 50, -5), colour=GREEN)
GUN = box((-4, 30, -12), (2, 70, -6), "weapon")
STAGE = Stage([HAND, GUN], EYE)


def read(path):
    image = bpy.data.images.load(str(path))
    pixels = np.empty(len(image.pixels), dtype=np.float32)
    image.pixels.foreach_get(pixels)
    width, height = image.size
    bpy.data.images.remove(image)
    return pixels.reshape(height, width, 4)[::-1, :, :3]


def green(picture):
    return picture[..., 1] > picture[..., [0, 2]].max(axis=-1) + 0.1


def near(picture, colour, tolerance=0.06):
    return np.abs(picture - colour).max(axis=-1) < tolerance


def bounds(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def centre(mask):
    return bounds(mask).reshape(2, 2).mean(axis=0)


@pytest.fixture(autouse=True)
def startup_file():
    bpy.ops.wm.read_factory_settings()


@pytest.fixture(params=["", "cycles"], ids=["default", "cycles"])
def _each_renderer(request, monkeypatch):
    monkeypatch.setenv("POSELAB_RENDERER", request.param)


@pytest.fixture
def contact(tmp_path):
    def draw(stage, *views, title=""):
        contact_sheet(stage, views, tmp_path / "contact.png", title)
        return read(tmp_path / "contact.png")

    return draw


@pytest.fixture
def row(tmp_path):
    """Draws one moment, and gives its eye tile, its other tile and all that is under them."""

    def draw(stage, caption="", **details):
        moments_sheet([Moment(stage, "Reload", caption, **details)], tmp_path / "moments.png", "Rig", "")
        sheet = read(tmp_path / "moments.png")
        tiles = sheet[ROW_TOP : ROW_TOP + 360]
        return tiles[:, :640], tiles[:, 640:], sheet[ROW_TOP + 360 :]

    return draw


@pytest.mark.parametrize(("count", "size"), [(1, (360, 640)), (2, (360, 1280)), (5, (1080, 1280))])
def test_tiles_go_two_across(contact, count, size):
    assert contact(STAGE, *VIEWS[:count]).shape[:2] == size


@pytest.mark.usefixtures("_each_renderer")
def test_eye_view_is_a_pinhole_projection(contact):
    # At 90° the focal length is 320 pixels.
    expected = [320 + 320 * 5 / 50, 180 + 320 * 5 / 50, 320 + 320 * 15 / 40, 180 + 320 * 10 / 40]
    assert bounds(green(contact(STAGE, "eye"))) == pytest.approx(expected, abs=1)


def test_a_square_eye_keeps_its_shape(contact):
    picture = contact(replace(STAGE, eye=replace(EYE, aspect=1)), "eye")
    assert bounds(green(picture))[2:] == pytest.approx([320 + 180 * 15 / 40, 180 + 180 * 10 / 40], abs=1)


def test_the_near_plane_cuts_the_eye_view(contact):
    assert not green(contact(replace(STAGE, eye=replace(EYE, near_cm=51)), "eye")).any()


def test_right_looks_at_the_right_side_with_the_muzzle_to_the_right(contact):
    stage = Stage([box((0, 0, 0), (2, 60, 20), "weapon"), box((2, 48, 8), (3, 52, 12), colour=GREEN)], EYE)
    assert centre(green(contact(stage, "right")))[0] > 450
    assert not green(contact(stage, "left")).any()


@pytest.mark.parametrize("view", VIEWS[1:])
def test_outside_views_frame_the_focus_tightly(contact, view):
    legs = box((-40, -90, -190), (-30, -80, -100), focus=False)
    left, top, right, bottom = bounds(green(contact(Stage([HAND, legs], EYE), view)))
    assert min(left, top, 640 - right, 360 - bottom) > 5
    assert max((right - left) / 640, (bottom - top) / 360) > 0.8


def test_winding_and_seams_do_not_show(contact):
    corners = HAND.vertices[HAND.triangles[:, ::-1]].reshape(-1, 3)
    torn = replace(HAND, vertices=corners, triangles=np.arange(36, dtype=np.uint32).reshape(-1, 3))
    assert np.abs(contact(Stage([torn, GUN], EYE), "eye") - contact(STAGE, "eye")).max() < 0.02


def test_cycles_draws_the_same_picture(contact, monkeypatch):
    usual = contact(STAGE, "eye", "top")
    monkeypatch.setenv("POSELAB_RENDERER", "cycles")
    assert np.abs(contact(STAGE, "eye", "top") - usual).mean() < 0.003


def test_the_title_is_written_on_the_first_tile(contact):
    plain, titled = (near(contact(STAGE, "eye", title=title), theme.TEXT, 0.2) for title in ("", "Reload"))
    assert titled[:40].sum() > plain[:40].sum() + 50 > 50


@pytest.mark.usefixtures("_each_renderer")
def test_heat_shows_the_deepest_skin_through_the_weapon(contact):
    shallow = box((-6, 32, -3), (6, 33, 3), depth=0.5)
    deep_behind = box((-1, 40, -1), (1, 41, 1), depth=2)
    picture = contact(Stage([box((-9, 30, -9), (9, 50, 9), "weapon"), shallow, deep_behind], EYE), "eye")
    assert picture[180, 320] == pytest.approx(theme.HEAT[4], abs=0.06)
    assert picture[180, 360] == pytest.approx(theme.HEAT[1], abs=0.06)
    assert near(picture[320:], theme.HEAT[2]).any(), "the legend"


def test_heat_reads_without_colour_vision():
    assert (np.diff(np.array(theme.HEAT) ** 2.2 @ (0.2126, 0.7152, 0.0722)) > 0.05).all()


def test_the_ring_is_on_the_place_in_both_tiles(row):
    eye, close_up, _ = row(STAGE, place=(10, 40, -7.5), size_cm=6)
    assert centre(near(eye, theme.MARK)) == pytest.approx([320 + 80, 180 + 60], abs=1)
    assert centre(near(close_up, theme.MARK)) == pytest.approx([320, 180], abs=1)
    assert green(close_up)[170:190, 310:330].any()


@pytest.mark.parametrize(
    ("place", "edge"),
    [
        ((-90, 20, 0), (0, 180)),
        ((0, 10, -40), (320, 360)),
        ((30, -20, 0), (640, 180)),
        ((0, 0, 0), (320, 360)),
    ],
)
def test_an_arrow_points_at_a_place_out_of_view(row, place, edge):
    eye, _, _ = row(STAGE, place=place, on_screen=False)
    assert np.linalg.norm(centre(near(eye, theme.MARK)) - edge) < 45


def test_the_close_up_looks_in_through_the_only_opening(row):
    walls = [
        box((-8, 32, -8), (-7, 48, 8), "weapon"),
        box((7, 32, -8), (8, 48, 8), "weapon"),
        box((-8, 32, -8), (8, 48, -7), "weapon"),
        box((-8, 32, 7), (8, 48, 8), "weapon"),
        box((-8, 32, -8), (8, 33, 8), "weapon"),
    ]
    finger = box((-1, 39, -1), (1, 41, 1), colour=GREEN)
    eye, close_up, _ = row(Stage([*walls, finger], EYE), place=(0, 40, 0), size_cm=4)
    assert not green(eye).any()
    assert green(close_up)[180, 320]
    assert close_up[180, 320, 2] < 0.3, "seen directly, not through a wall"


def test_the_close_up_faces_a_bend(row):
    elbow = (10, 45, -7)
    bones = [((10, 35, -7), elbow), (elbow, (20, 45, -7))]
    _, close_up, _ = row(STAGE, place=elbow, size_cm=25, bones=bones)
    # The picture is about 53 cm high, so two bones of 10 cm at right angles span 68 pixels or so each way.
    drawn = bounds(near(close_up[40:], theme.BONE, 0.02))
    assert (drawn[2:] - drawn[:2]).min() > 45


def test_a_hairline_cut_is_tinted_where_the_eye_sees_it(row):
    mask = np.zeros((1080, 1920), dtype=bool)
    mask[901, 300:600] = True
    eye, _, _ = row(STAGE, place=(10, 40, -7.5), seen_mask=mask)
    assert list(bounds(near(eye[60:], theme.SEEN, 0.15))) == [100, 300 - 60, 200, 301 - 60]


def test_a_clean_moment_has_no_mark(row):
    eye, beside, _ = row(STAGE)
    assert green(eye).any()
    assert green(beside).any()
    assert not near(np.hstack([eye, beside]), theme.MARK).any()


@pytest.mark.parametrize("word", ["Open the finger. ", "W", "左手 "])
def test_a_long_caption_wraps_inside_the_sheet(row, word):
    short = row(STAGE, word)[2]
    long = row(STAGE, (word * 200)[:200])[2]
    assert len(long) > len(short)
    assert 1100 < bounds(long.min(axis=2) > 0.5)[2] < 1270


@pytest.mark.usefixtures("_each_renderer")
def test_drawing_leaves_the_users_file_as_it_was(contact, row):
    scene, cube = bpy.context.scene, bpy.data.objects["Cube"]
    cube.keyframe_insert("location", frame=1)
    scene.frame_set(17)
    cube.location.x = 3  # Not keyed, so any re-evaluation of the animation would undo it.
    bpy.ops.object.mode_set(mode="EDIT")

    def state():
        blocks = sorted(repr(block) for block in bpy.data.user_map())
        render = (scene.render.engine, scene.render.filepath, scene.render.resolution_x, scene.camera)
        context = (bpy.context.scene, bpy.context.mode, bpy.context.selected_objects)
        return blocks, render, context, scene.frame_current, cube.location.x

    before = state()
    contact(STAGE, "eye")
    row(Stage([box((0, 40, -9), (4, 44, -5), depth=1), GUN], EYE), place=(1, 42, -7))
    assert state() == before


@pytest.mark.skipif(sys.platform != "linux", reason="EGL is how Linux renders with no display")
def test_a_machine_without_egl_still_gets_its_sheet(tmp_path):
    script = "import sys, pathlib, poselab.sheets, test_sheets_drawing as t\n"
    script += "t.contact_sheet(t.STAGE, ['eye'], pathlib.Path(sys.argv[1]), '')"
    folders = [Path(__file__).parent, Path(theme.__file__).parents[2]]
    environment = os.environ | {
        "__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "no-driver.json"),
        "POSELAB_RENDERER": "",
        "PYTHONPATH": os.pathsep.join(map(str, folders)),
    }
    subprocess.run([sys.executable, "-c", script, tmp_path / "sheet.png"], env=environment, check=True)
    assert green(read(tmp_path / "sheet.png")).any()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: replace(HAND, triangles=HAND.triangles + 1), "vertex that is not there"),
        (lambda: replace(HAND, vertices=HAND.vertices * np.nan), "NaN"),
        (lambda: replace(HAND, depth_cm=np.zeros(3)), "depth_cm"),
        (lambda: replace(EYE, up=EYE.forward), "forward and an up"),
        (lambda: replace(EYE, fov_deg=180), "field of view"),
        (lambda: Stage([], EYE), "nothing to draw"),
        (lambda: Moment(STAGE, "Reload", "", place=(0, 0, np.nan)), "finite place"),
    ],
)
def test_bad_data_is_refused(make, message):
    with pytest.raises(PoseLabError, match=message):
        make()


@pytest.mark.parametrize(
    ("views", "renderer", "message"),
    [
        (["eye", "back"], "", "'back'.*front"),
        ([], "", "at least one"),
        (["eye"], "eevee", "POSELAB_RENDERER"),
    ],
)
def test_a_bad_call_writes_nothing(contact, tmp_path, monkeypatch, views, renderer, message):
    monkeypatch.setenv("POSELAB_RENDERER", renderer)
    with pytest.raises(PoseLabError, match=message):
        contact(STAGE, *views)
    assert not list(tmp_path.iterdir())
    assert len(bpy.data.scenes) == 1
