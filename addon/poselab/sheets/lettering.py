"""Text, measured and drawn with Blender's own interface font."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass

import blf
import imbuf

from poselab.sheets.theme import Colour
from poselab.support.files import scratch_folder

_FONT = 0


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    middle: float
    """Pixels from the top to half the height of a capital."""
    size: int
    colour: Colour


def text_width(text: str, size: int) -> float:
    blf.size(_FONT, size)
    return float(blf.dimensions(_FONT, text)[0])


def shorten(text: str, size: int, width: float) -> str:
    """One line that fits, ending in an ellipsis if it had to be cut."""
    text = " ".join(text.splitlines())
    return text if text_width(text, size) <= width else _head(text, size, width - size).rstrip() + "…"


def wrap(text: str, size: int, width: float) -> list[str]:
    lines = []
    rest = " ".join(text.split())
    while rest:
        line = _head(rest, size, width)
        if line != rest and " " in line:
            line = line.rpartition(" ")[0]
        lines.append(line)
        rest = rest[len(line) :].lstrip()
    return lines


def lettered(png: bytes, labels: Sequence[Label]) -> bytes:
    """The same PNG with the labels on it. Blender 4.5 gives up an image buffer's pixels only to a file."""
    image = imbuf.load_from_buffer(png)
    try:
        with blf.bind_imbuf(_FONT, image):
            for label in labels:
                blf.size(_FONT, label.size)
                blf.color(_FONT, *label.colour, 1)
                baseline = image.size[1] - label.middle - 0.36 * label.size
                blf.position(_FONT, round(label.x), round(baseline), 0)
                blf.draw_buffer(_FONT, label.text)
        with scratch_folder() as folder:
            file = folder / "sheet.png"
            imbuf.write(image, filepath=str(file))
            return file.read_bytes()
    finally:
        image.free()


def _head(text: str, size: int, width: float) -> str:
    """The longest start of the text that fits, and at least one character."""
    fitting = bisect.bisect(range(1, len(text) + 1), width, key=lambda end: text_width(text[:end], size))
    return text[: max(fitting, 1)]
