"""Each finding's frames as a band in the Timeline and the Dope Sheet, in a labelled lane for each kind."""

from typing import Any

import bpy

from poselab.ui import paint, session
from poselab.ui.results import KINDS, OWN

# Okabe and Ito's colours, which stay apart in every common kind of colour blindness.
_COLOURS = {
    "clipping": (0.80, 0.47, 0.65),
    "joints": (0.94, 0.89, 0.26),
    "motion": (0.34, 0.71, 0.91),
    "view": (0.90, 0.62, 0.0),
    OWN: (0.9, 0.9, 0.9),
}
_TITLES = {kind: title for kind, (title, _) in KINDS.items()} | {OWN: "Your Checks"}
# In pixels: a lane at its tallest and thinnest, then what Blender takes at the bottom and the top.
_LANE, _THINNEST, _SCROLL_BAR, _MARKERS, _NUMBERS = 13, 4, 14, 42, 24
_handles: list[Any] = []


def _draw() -> None:
    context = bpy.context
    state, region, unit = context.window_manager.poselab, context.region, paint.scale()
    panel_state = session.ready(context) if state.show_bands and state.findings else None
    if not (panel_state and panel_state.clip and panel_state.result):
        return
    rows = [row for row in state.findings if not row.is_accepted]
    lanes = [kind for kind in reversed(_COLOURS) if any(row.kind == kind for row in rows)]
    has_markers = context.space_data.show_markers and context.scene.timeline_markers
    floor = (_MARKERS if has_markers else _SCROLL_BAR) * unit
    room = region.height - _NUMBERS * unit
    lane = min(_LANE * unit, (room - floor) / max(len(lanes), 1))
    # The Timeline starts out with only a sliver under its frame numbers, which all kinds then share.
    is_cramped = lane < _THINNEST * unit
    if is_cramped:
        floor, lane = 0, min(max(room, 2 * _THINNEST * unit), _LANE * unit)
    fade = 0.4 if panel_state.result.is_stale else 1.0

    def box(row: Any, bottom: float, top: float) -> list[tuple[float, float]]:
        left, right = (
            region.view2d.view_to_region(frame, 0, clip=False)[0]
            for frame in (row.span[0] - 0.5, row.span[1] + 0.5)
        )
        return paint.box_corners(left, bottom, max(right, left + 2 * unit), top)

    with paint.see_through():
        if chosen := state.chosen():
            paint.triangles(box(chosen, 0, region.height), (*_COLOURS[chosen.kind], 0.13))
        for number, kind in enumerate(lanes):
            bottom = floor + number * lane * (not is_cramped)
            # What the player does not see is a thin band.
            for row in (row for row in rows if row.kind == kind):
                top = bottom + (lane - unit) * (1 if row.on_screen else 0.4)
                paint.triangles(
                    box(row, bottom, top), (*_COLOURS[kind], (0.95 if is_cramped else 0.45) * fade)
                )
            if lane >= 9 * unit and not is_cramped:
                left = region.width - paint.text_width(_TITLES[kind], 10) - 18 * unit
                paint.triangles(
                    paint.box_corners(left - 4 * unit, bottom, region.width, bottom + lane), paint.SHADOW
                )
                paint.text(_TITLES[kind], left, bottom + 2 * unit, (*_COLOURS[kind], 1), 10)


def hook() -> None:
    _handles.append(bpy.types.SpaceDopeSheetEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unhook() -> None:
    while _handles:
        bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
