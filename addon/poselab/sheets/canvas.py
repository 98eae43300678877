"""Smooth-edged shapes and text on a picture, in pixels from its top left corner."""

import struct
import zlib
from dataclasses import dataclass, field, replace

import numpy as np

from poselab.sheets.lettering import Label, lettered
from poselab.sheets.stage import Floats, Point
from poselab.sheets.theme import Colour


@dataclass
class Canvas:
    pixels: Floats
    """(height, width, 3) sRGB."""
    labels: list[Label] = field(default_factory=list)

    @classmethod
    def blank(cls, width: int, height: int, colour: Colour) -> "Canvas":
        return cls(np.full((height, width, 3), colour, dtype=np.float32))

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    def paste(self, other: "Canvas", x: int, y: int) -> None:
        self.pixels[y : y + other.height, x : x + other.width] = other.pixels
        self.labels += [replace(label, x=label.x + x, middle=label.middle + y) for label in other.labels]

    def text(self, text: str, x: float, middle: float, size: int, colour: Colour) -> None:
        """Text goes on last, over every shape."""
        self.labels.append(Label(text, x, middle, size, colour))

    def line(self, start: Point, end: Point, width: float, colour: Colour, opacity: float = 1) -> None:
        """Round-ended, so a line of no length is a dot and a thick one is a pill."""
        region, points = self._around(np.minimum(start, end) - width, np.maximum(start, end) + width)
        along, offsets = np.subtract(end, start), points - start
        shares = (offsets @ along / max(float(along @ along), 1e-9)).clip(0, 1)
        _fill(
            region, np.linalg.norm(offsets - shares[..., None] * along, axis=2) - width / 2, colour, opacity
        )

    def ring(self, centre: Point, radius: float, width: float, colour: Colour, opacity: float = 1) -> None:
        region, points = self._around(np.subtract(centre, radius + width), np.add(centre, radius + width))
        _fill(region, np.abs(np.linalg.norm(points - centre, axis=2) - radius) - width / 2, colour, opacity)

    def png(self) -> bytes:
        rows = np.zeros((self.height, 1 + self.width * 3), dtype=np.uint8)
        rows[:, 1:] = (self.pixels.clip(0, 1) * 255 + 0.5).reshape(self.height, -1)
        chunks = (
            b"IHDR" + struct.pack(">IIBBBBB", self.width, self.height, 8, 2, 0, 0, 0),
            b"IDAT" + zlib.compress(rows.tobytes(), 0),
            b"IEND",
        )
        body = (
            struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
        )
        return lettered(b"\x89PNG\r\n\x1a\n" + b"".join(body), self.labels)

    def _around(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """A view of the pixels in a box, and the x and y of their centres."""
        (left, top), (right, bottom) = np.clip([low - 1, high + 2], 0, (self.width, self.height)).astype(int)
        points = np.stack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)), axis=2) + 0.5
        return self.pixels[top:bottom, left:right], points


def _fill(region: Floats, distance_outside: Floats, colour: Colour, opacity: float) -> None:
    region += (np.asarray(colour) - region) * ((0.5 - distance_outside).clip(0, 1) * opacity)[..., None]
