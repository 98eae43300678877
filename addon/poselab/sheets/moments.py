"""The moments sheet: each fault from the player's eye and close up, with what to do about it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from poselab.sheets import marks
from poselab.sheets.camera import eye_camera
from poselab.sheets.canvas import Canvas
from poselab.sheets.close_up import CloseUp, choose_close_up
from poselab.sheets.contact import view_tile
from poselab.sheets.heat import heat_scale
from poselab.sheets.lettering import shorten, text_width, wrap
from poselab.sheets.photographer import Photographer, photographer_of
from poselab.sheets.stage import Floats, Moment
from poselab.sheets.studio import open_studio
from poselab.sheets.theme import (
    INK,
    MARK,
    PANEL,
    PAPER,
    QUIET_TEXT,
    SEEN,
    TEXT,
    TILE_HEIGHT,
    TILE_WIDTH,
    Colour,
)
from poselab.support.files import write_whole

_WIDTH = 2 * TILE_WIDTH
_MARGIN = 20
_TEXT_WIDTH = _WIDTH - 2 * _MARGIN
_HEADING_HEIGHT = 46
_CAPTION_TEXT = 18
_LINE_HEIGHT = 26
_GAP = 14


def moments_sheet(moments: Sequence[Moment], path: Path, title: str, subtitle: str) -> None:
    """Writes a PNG 1280 wide: a header, then a row for each moment. All rows share one heat scale."""
    scale_cm = heat_scale(moment.stage for moment in moments if moment.place is not None)
    strips = [header(title, subtitle)]
    with open_studio() as studio:
        for number, moment in enumerate(moments, start=1):
            with photographer_of(studio, moment.stage) as photographer:
                pictures = _pictures(photographer, moment, scale_cm)
            strips += [heading(number, moment), pictures, caption(moment.caption)]
    write_strips(strips, path)


def write_strips(strips: Sequence[Canvas], path: Path) -> None:
    sheet = Canvas.blank(_WIDTH, sum(strip.height for strip in strips), PAPER)
    top = 0
    for strip in strips:
        sheet.paste(strip, 0, top)
        top += strip.height
    write_whole(path, sheet.png())


def header(title: str, subtitle: str) -> Canvas:
    lines = wrap(subtitle, 16, _TEXT_WIDTH)
    strip = Canvas.blank(_WIDTH, 66 + 22 * len(lines), PAPER)
    strip.text(shorten(title, 26, _TEXT_WIDTH), _MARGIN, 32, 26, TEXT)
    for index, line in enumerate(lines):
        strip.text(line, _MARGIN, 63 + 22 * index, 16, QUIET_TEXT)
    return strip


def heading(number: int, moment: Moment, verdict: tuple[str, Colour] | None = None) -> Canvas:
    strip = Canvas.blank(_WIDTH, _HEADING_HEIGHT, PANEL)
    middle = _HEADING_HEIGHT / 2
    badge = (_MARGIN + 14, middle)
    strip.line(badge, badge, 28, QUIET_TEXT if moment.place is None else MARK)
    strip.text(str(number), badge[0] - text_width(str(number), 17) / 2, middle, 17, INK)
    strip.text(shorten(moment.title, 19, _TEXT_WIDTH - 240), _MARGIN + 40, middle, 19, TEXT)
    if moment.place is not None:
        sight = "on screen" if moment.on_screen else "not on screen"
        is_loud = moment.on_screen and moment.severity != "warning"
        own = ", ".join(filter(None, (moment.severity, sight))).capitalize()
        words, colour = verdict or (own, MARK if is_loud else QUIET_TEXT)
        strip.text(words, _WIDTH - _MARGIN - text_width(words, 16), middle, 16, colour)
    return strip


def _pictures(photographer: Photographer, moment: Moment, scale_cm: float) -> Canvas:
    if moment.place is None:
        beside = view_tile(photographer, "right")
    else:
        close_up = choose_close_up(moment, np.asarray(moment.place, dtype=float))
        beside = close_up_tile(photographer, moment, close_up, scale_cm)
    strip = Canvas.blank(_WIDTH, TILE_HEIGHT, PANEL)
    strip.paste(eye_tile(photographer, moment), 0, 0)
    strip.paste(beside, TILE_WIDTH, 0)
    strip.pixels[:, TILE_WIDTH : TILE_WIDTH + 2] = PANEL
    return strip


def eye_tile(photographer: Photographer, moment: Moment, prefix: str = "") -> Canvas:
    """Shows only what the player sees, so no heat."""
    camera = eye_camera(moment.stage.eye)
    picture = Canvas(photographer.shoot(camera))
    if moment.seen_mask is not None:
        marks.tint_seen(picture, moment.seen_mask)
    if moment.place is not None:
        marks.mark_place(picture, camera, np.asarray(moment.place, dtype=float), moment.size_cm)
    tile = marks.tile_of(picture, f"{prefix}Eye")
    if moment.seen_mask is not None and moment.seen_mask.any():
        marks.colour_legend(tile, "Cut the player sees", SEEN)
    return tile


def close_up_tile(
    photographer: Photographer, moment: Moment, close_up: CloseUp, scale_cm: float, prefix: str = ""
) -> Canvas:
    camera = close_up.camera
    picture = Canvas(photographer.shoot(camera, heat_scale_cm=scale_cm, see_through=close_up.see_through))
    marks.draw_bones(picture, camera, moment.bones)
    if moment.place is not None:
        marks.mark_place(picture, camera, np.asarray(moment.place, dtype=float), moment.size_cm)
    name = f"{prefix}Close-up from {_side(-camera.axes[2])}"
    tile = marks.tile_of(picture, f"{name}, see-through" if close_up.see_through else name)
    if heat_scale([moment.stage]):
        marks.heat_legend(tile, scale_cm)
    return tile


def _side(towards_camera: Floats) -> str:
    axis = int(np.abs(towards_camera).argmax())
    names = (("the left", "the right"), ("behind", "the front"), ("below", "above"))
    return names[axis][int(towards_camera[axis] > 0)]


def caption(words: str) -> Canvas:
    lines = wrap(words, _CAPTION_TEXT, _TEXT_WIDTH)
    strip = Canvas.blank(_WIDTH, _LINE_HEIGHT * len(lines) + 22 + _GAP, PANEL)
    strip.pixels[-_GAP:] = PAPER
    for index, line in enumerate(lines):
        strip.text(line, _MARGIN, 11 + _LINE_HEIGHT * (index + 0.5), _CAPTION_TEXT, TEXT)
    return strip
