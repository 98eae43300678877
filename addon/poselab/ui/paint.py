"""Drawing on an editor. No two things differ only as red does from green."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

Colour = Sequence[float]

WHITE = (1.0, 1.0, 1.0, 1.0)
SHADOW = (0.0, 0.0, 0.0, 0.8)
_FONT = 0


def scale() -> float:
    return float(bpy.context.preferences.system.ui_scale)


@contextmanager
def see_through(is_hidden_behind: bool = False) -> Iterator[None]:
    """Over all that is drawn already, or only over what is further away."""
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL" if is_hidden_behind else "NONE")
    try:
        yield
    finally:
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")


def _draw(name: str, kind: str, attributes: dict[str, Any], **uniforms: Any) -> None:
    if len(attributes["pos"]):
        shader = gpu.shader.from_builtin(name)
        buffers = {key: np.ascontiguousarray(values, np.float32) for key, values in attributes.items()}
        shader.bind()
        for key, value in uniforms.items():
            shader.uniform_float(key, value)
        batch_for_shader(shader, kind, buffers).draw(shader)


def triangles(corners: Any, colour: Colour) -> None:
    _draw("UNIFORM_COLOR", "TRIS", {"pos": corners}, color=colour)


def shaded_triangles(corners: Any, colours: Any) -> None:
    _draw("SMOOTH_COLOR", "TRIS", {"pos": corners, "color": colours})


def lines(ends: Any, colour: Colour, width: float) -> None:
    size = gpu.state.viewport_get()[2:]
    _draw(
        "POLYLINE_UNIFORM_COLOR",
        "LINES",
        {"pos": ends},
        color=colour,
        lineWidth=width * scale(),
        viewportSize=size,
    )


def box_corners(left: float, bottom: float, right: float, top: float) -> list[tuple[float, float]]:
    return [(left, bottom), (right, bottom), (right, top), (left, bottom), (right, top), (left, top)]


def dots(centres: Any, colour: Colour, radius: float) -> None:
    """In pixels, each with a dark rim."""
    turns = np.linspace(0, 2 * np.pi, 13)
    rim = np.column_stack([np.cos(turns), np.sin(turns)])
    disc = np.stack([0 * rim[1:], rim[:-1], rim[1:]], axis=1).reshape(-1, 2) * scale()
    for size, shade in ((radius + 1.5, SHADOW), (radius, colour)):
        triangles((np.reshape(centres, (-1, 1, 2)) + disc * size).reshape(-1, 2), shade)


def text_width(words: str, size: float = 11) -> float:
    blf.size(_FONT, size * scale())
    return float(blf.dimensions(_FONT, words)[0])


def text(words: str, x: float, y: float, colour: Colour = WHITE, size: float = 11) -> None:
    blf.size(_FONT, size * scale())
    blf.enable(_FONT, blf.SHADOW)
    blf.shadow(_FONT, 6, *SHADOW)
    blf.color(_FONT, *colour)
    blf.position(_FONT, round(x), round(y), 0)
    blf.draw(_FONT, words)
    blf.disable(_FONT, blf.SHADOW)
    # Drawing text turns blending off.
    gpu.state.blend_set("ALPHA")
