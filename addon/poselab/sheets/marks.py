"""What is drawn over a tile: its name, the ring or arrow on a fault, bones, the seen cut and legends."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from poselab.sheets.camera import Camera
from poselab.sheets.canvas import Canvas
from poselab.sheets.heat import heat_colours
from poselab.sheets.lettering import shorten, text_width
from poselab.sheets.photographer import rim
from poselab.sheets.stage import Floats, Point
from poselab.sheets.theme import BONE, INK, MARK, PAPER, SEEN, TEXT, TILE_HEIGHT, TILE_WIDTH, Colour

_CHIP_HEIGHT = 26
_CHIP_TEXT = 14
_CHIP_OPACITY = 0.78
_INSET = 22
_RING_PIXELS = (14.0, 120.0)
_ARROW_PIXELS = 46
_BAR_WIDTH = 120


def tile_of(picture: Canvas, name: str) -> Canvas:
    """The picture, centred on a named tile. An eye of another shape leaves bars at the sides."""
    tile = Canvas.blank(TILE_WIDTH, TILE_HEIGHT, INK)
    tile.paste(picture, (TILE_WIDTH - picture.width) // 2, (TILE_HEIGHT - picture.height) // 2)
    name_picture(tile, name)
    return tile


def name_picture(picture: Canvas, name: str) -> None:
    name = shorten(name, _CHIP_TEXT, picture.width - 2 * _INSET)
    _chip(picture, _INSET, _INSET, text_width(name, _CHIP_TEXT))
    picture.text(name, _INSET, _INSET, _CHIP_TEXT, TEXT)


def mark_place(picture: Canvas, camera: Camera, place: Floats, size_cm: float) -> None:
    """Rings the place, or points at it from the edge when it is out of the picture."""
    local = camera.local(place)
    size = np.array([picture.width, picture.height])
    if local[2] > 0 and (np.abs(camera.pixel(local) - size / 2) <= size / 2).all():
        radius = float(np.clip(size_cm / 2 * camera.focal_pixels / local[2], *_RING_PIXELS)) + 4
        picture.ring(camera.pixel(local), radius, 6, INK, 0.75)
        picture.ring(camera.pixel(local), radius, 3, MARK)
        return
    towards = local[:2] * (1, -1) if local[:2].any() else np.array([0.0, 1.0])
    towards = towards / np.linalg.norm(towards)
    tip = size / 2 + towards / (np.abs(towards) / np.maximum(size / 2 - 12, 1)).max()
    across = towards[::-1] * (1, -1)
    tails = (tip - towards * _ARROW_PIXELS, tip - (towards + across) * 14, tip - (towards - across) * 14)
    _strokes(picture, [(tail, tip) for tail in tails], 5, MARK)


def draw_bones(picture: Canvas, camera: Camera, bones: Sequence[tuple[Point, Point]]) -> None:
    ends = [(camera.local(start), camera.local(end)) for start, end in bones]
    lines = [(camera.pixel(a), camera.pixel(b)) for a, b in ends if min(a[2], b[2]) > camera.near_cm]
    _strokes(picture, lines, 3, BONE)
    _strokes(picture, [(joint, joint) for line in lines for joint in line], 8, BONE)


def tint_seen(picture: Canvas, mask: NDArray[np.bool_]) -> None:
    """A tile pixel is tinted if any mask pixel in it is set, so a hairline cut survives the shrinking."""
    for axis, count in enumerate((picture.height, picture.width)):
        mask = np.logical_or.reduceat(mask, np.arange(count) * mask.shape[axis] // count, axis=axis)
    picture.pixels[rim(mask)] *= 0.55
    picture.pixels[mask] += (np.asarray(SEEN) - picture.pixels[mask]) * 0.8


def colour_legend(tile: Canvas, words: str, colour: Colour) -> None:
    width = 18 + text_width(words, _CHIP_TEXT)
    left = tile.width - _INSET - width
    _chip(tile, left, _INSET, width)
    tile.line((left + 4, _INSET), (left + 4, _INSET), 12, colour)
    tile.text(words, left + 18, _INSET, _CHIP_TEXT, TEXT)


def heat_legend(tile: Canvas, scale_cm: float) -> None:
    low, high = "Depth inside  0", f"{scale_cm:g} cm"
    middle = tile.height - _INSET
    bar = round(_INSET + text_width(low, _CHIP_TEXT) + 7)
    after = bar + _BAR_WIDTH + 7
    _chip(tile, _INSET, middle, after + text_width(high, _CHIP_TEXT) - _INSET)
    tile.pixels[middle - 5 : middle + 5, bar : bar + _BAR_WIDTH] = heat_colours(np.linspace(0, 1, _BAR_WIDTH))
    tile.text(low, _INSET, middle, _CHIP_TEXT, TEXT)
    tile.text(high, after, middle, _CHIP_TEXT, TEXT)


def _chip(tile: Canvas, left: float, middle: float, width: float) -> None:
    tile.line((left + 1, middle), (left + width - 1, middle), _CHIP_HEIGHT, PAPER, _CHIP_OPACITY)


def _strokes(picture: Canvas, lines: Sequence[tuple[Floats, Floats]], width: float, colour: Colour) -> None:
    """Lines with a dark edge, which show on skin and weapon alike."""
    for extra, ink in ((3, INK), (0, colour)):
        for start, end in lines:
            picture.line(start, end, width + extra, ink)
