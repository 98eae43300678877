"""One frame of a movie: each clip from the eye, over a caption and a timeline of its errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from poselab.sheets import clay, marks, theme
from poselab.sheets.camera import eye_camera
from poselab.sheets.canvas import Canvas
from poselab.sheets.lettering import shorten, text_width
from poselab.sheets.stage import Eye, Floats, Point

_MOST_WIDTH, _MOST_HEIGHT = 960, 540
_FOOT, _MARGIN, _TEXT = 76, 16, 17
_MOVED_CM = (0.15, 1.0)
_SRGB_STEPS = 4096
_LINEAR = np.linspace(0, 1, _SRGB_STEPS)
_TO_SRGB = np.where(_LINEAR < 0.0031308, 12.92 * _LINEAR, 1.055 * _LINEAR ** (1 / 2.4) - 0.055).astype(
    np.float32
)

LOOK = clay.LIGHTING | theme.LINEAR_CLAY
LOOK |= {
    "backdrop": np.interp([theme.BACKDROP_TOP, theme.BACKDROP_BOTTOM], _TO_SRGB, _LINEAR),
    "moved": (0.25, 0.62, 0.78),
    "moved_cm": _MOVED_CM,
}


@dataclass(frozen=True)
class View:
    """One clip at one moment."""

    picture: Floats
    """Linear colours, top row first."""
    eye: Eye
    title: str
    errors: Sequence[tuple[Point, float, str]]
    """The place, size and words of each that is happening."""
    spans: Sequence[tuple[float, float]]
    """Those of all its errors, as shares of the clip."""
    legend: str = ""


def width_for(aspect: float) -> int:
    return max(2 * round(min(_MOST_WIDTH, _MOST_HEIGHT * aspect) / 2), 2)


def frame_of(views: Sequence[View], share: float, clock: str) -> Canvas:
    """H.264 needs an even width and height."""
    height, width = views[0].picture.shape[:2]
    frame = Canvas.blank(width * len(views), height + height % 2 + _FOOT, theme.PAPER)
    for place, view in enumerate(views):
        frame.paste(_picture(view), place * width, 0)
        frame.paste(_foot(view, width, share, clock), place * width, height)
        frame.pixels[:, place * width : place * width + 2 * bool(place)] = theme.PAPER
    return frame


def _picture(view: View) -> Canvas:
    picture = Canvas(_TO_SRGB[(view.picture.clip(0, 1) * (_SRGB_STEPS - 1)).astype(np.int16)])
    camera = replace(eye_camera(view.eye), width=picture.width, height=picture.height)
    for place, size_cm, _ in view.errors:
        marks.mark_place(picture, camera, np.asarray(place, float), size_cm)
    marks.name_picture(picture, view.title)
    if view.legend:
        marks.colour_legend(picture, view.legend, tuple(np.interp(LOOK["moved"], _LINEAR, _TO_SRGB)))
    return picture


def _foot(view: View, width: int, share: float, clock: str) -> Canvas:
    foot, left, right = Canvas.blank(width, _FOOT, theme.PAPER), _MARGIN, width - _MARGIN
    foot.text(clock, right - text_width(clock, _TEXT), 22, _TEXT, theme.QUIET_TEXT)
    if view.errors:
        more = f" (+{len(view.errors) - 1})" * (len(view.errors) > 1)
        room = right - left - text_width(f"{clock}{more}", _TEXT) - _MARGIN
        foot.text(shorten(view.errors[0][2], _TEXT, room) + more, left, 22, _TEXT, theme.MARK)

    def at(along: float, y: float = 54) -> tuple[float, float]:
        return left + along * (right - left), y

    foot.line(at(0), at(1), 10, theme.PANEL)
    for start, end in view.spans:
        foot.line(at(start), at(end), 10, theme.MARK)
    foot.line(at(share, 44), at(share, 64), 3, theme.TEXT)
    return foot
