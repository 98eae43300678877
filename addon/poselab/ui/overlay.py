"""The live overlay in the 3D view. The pose is checked when a view draws it, and only if it has changed."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

from poselab.errors import PoseLabError
from poselab.scene.live import Glance
from poselab.sheets import theme
from poselab.sheets.heat import heat_colours
from poselab.support.plain import Floats
from poselab.ui import paint, session

HOTTEST_CM = 1.5
# Skin that presses in no further than this is only touching.
_FADE_CM = (0.1, 0.35)
_NEAR, _PAST, _CONTACT = (*theme.SEEN, 0.9), (*theme.MARK, 1.0), paint.WHITE
_GHOST = (*theme.SEEN, 0.16)
_handles: list[Any] = []

pointer: list[Any] = []
"""The place on the weapon that a click would pick."""


def present(context: Any) -> Glance | None:
    panel_state = session.ready(context) if session.is_posing(context) else None
    return panel_state.lab.glance(context.window_manager.poselab.show_capsules) if panel_state else None


def to_draw(context: Any) -> Glance | None:
    return present(context) if context.window_manager.poselab.show_overlay else None


def measured(state: Any, glance: Glance) -> tuple[list[list[float]], float] | None:
    """The ends and the length of the distance that the sidebar asks for."""
    with suppress(PoseLabError):
        if state.measure_from and state.measure_to:
            return glance.span(state.measure_from, state.measure_to)
    return None


def _shown_here(context: Any) -> Glance | None:
    return to_draw(context) if context.space_data.overlay.show_overlays else None


def _heat(depths_cm: Floats) -> Any:
    return np.column_stack([heat_colours(depths_cm / HOTTEST_CM), np.interp(depths_cm, _FADE_CM, (0, 0.8))])


def _draw_in_space() -> None:
    glance, state = _shown_here(bpy.context), bpy.context.window_manager.poselab
    if glance is None:
        return
    with paint.see_through():
        if state.show_heat:
            paint.shaded_triangles(glance.heat, _heat(glance.heat_depths))
        paint.lines(glance.capsules, (1, 1, 1, 0.45), 1)
        if state.show_arcs:
            paint.triangles(glance.wedges, (*_PAST[:3], 0.6))
            paint.lines(glance.arcs, (0, 0, 0, 0.4), 2.5)
            paint.lines(glance.arcs, _NEAR, 1)
        if span := measured(state, glance):
            paint.lines(span[0], paint.WHITE, 2)


def _draw_ghost() -> None:
    context = bpy.context
    panel_state = session.ready(context) if context.space_data.overlay.show_overlays else None
    glance = present(context) if panel_state and panel_state.ghost else None
    if panel_state and panel_state.ghost and glance and glance.core is panel_state.ghost.core:
        with paint.see_through(is_hidden_behind=True):
            paint.triangles(panel_state.ghost.corners(glance, context.scene.frame_current_final), _GHOST)


def _draw_on_screen() -> None:
    context, glance = bpy.context, _shown_here(bpy.context)
    if glance is None and not pointer:
        return
    state, near = context.window_manager.poselab, 7 * paint.scale()
    labelled: list[Any] = []

    def on_screen(point: Any) -> Any:
        return location_3d_to_region_2d(context.region, context.region_data, point)

    def mark(points: Any, colour: paint.Colour, radius: float) -> None:
        paint.dots([at for at in map(on_screen, points) if at], colour, radius)

    def label(point: Any, words: str, colour: paint.Colour = paint.WHITE) -> None:
        """Is left out where it would cover an earlier one."""
        at = on_screen(point)
        if at and all(abs(at.x - other.x) > 4 * near or abs(at.y - other.y) > 2 * near for other in labelled):
            labelled.append(at)
            paint.text(words, at.x + near, at.y - near / 2, colour, 12)

    with paint.see_through():
        mark(pointer, _PAST, 5)
        if glance is None:
            return
        if state.show_contacts:
            mark(glance.contacts, _CONTACT, 2.5)
        for point, degrees in sorted(glance.angles if state.show_arcs else (), key=lambda angle: -angle[1]):
            label(point, f"{degrees:.0f}°", _PAST)
        for name, point in glance.points if state.show_points else ():
            mark([point], _NEAR, 3.5)
            label(point, name)
        if span := measured(state, glance):
            label(np.mean(span[0], axis=0), f"{span[1]:.1f} cm")
        _draw_legend(context, state, glance)


def _draw_legend(context: Any, state: Any, glance: Glance) -> None:
    """Names what is drawn, in the bottom corner beside the sidebar."""
    entries = [
        (words, colours)
        for words, colours, is_drawn in (
            ("Contact", [_CONTACT], state.show_contacts and len(glance.contacts)),
            ("Up to limit", [_NEAR], state.show_arcs and len(glance.arcs)),
            ("Past limit", [_PAST], state.show_arcs and len(glance.wedges)),
            (
                f"0 to {HOTTEST_CM:g} cm deep",
                [(*colour, 1) for colour in theme.HEAT],
                state.show_heat and glance.heat_depths.max(initial=0) > _FADE_CM[0],
            ),
        )
        if is_drawn
    ]
    sidebar = next(region.width for region in context.area.regions if region.type == "UI")
    unit = paint.scale()
    right = context.region.width - sidebar * context.preferences.system.use_region_overlap - 8 * unit
    for row, (words, colours) in enumerate(entries):
        bottom = (12 + 16 * row) * unit
        edges = np.linspace(right - 10 * unit * min(len(colours), 4), right, len(colours) + 1)
        for (left, end), colour in zip(pairwise(edges), colours, strict=True):
            paint.triangles(paint.box_corners(left, bottom, end, bottom + 8 * unit), colour)
        paint.text(words, edges[0] - paint.text_width(words) - 6 * unit, bottom)


def hook() -> None:
    for draw, when in (
        (_draw_ghost, "POST_VIEW"),
        (_draw_in_space, "POST_VIEW"),
        (_draw_on_screen, "POST_PIXEL"),
    ):
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", when))


def unhook() -> None:
    pointer.clear()
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
