"""Pieces of layout that panels and dialogs share."""

import time
from typing import Any

import bpy

from poselab.ui import paint, session


def paragraph(layout: Any, text: str, width: float | None = None, icon: str = "NONE") -> None:
    """A label does not wrap, so the text is broken to a width in pixels: by default, the sidebar's."""
    room = (width * paint.scale() if width else bpy.context.region.width - 68 * paint.scale()) - (
        22 * paint.scale() if icon != "NONE" else 0
    )
    size = bpy.context.preferences.ui_styles[0].widget.points
    lines = [""]
    for word in text.split():
        if lines[-1] and paint.text_width(f"{lines[-1]} {word}", size) > room:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(lines):
        column.label(text=line, translate=False, icon="BLANK1" if number and icon != "NONE" else icon)


def hint(layout: Any, text: str, width: float | None = None) -> None:
    quiet = layout.column()
    quiet.active = False
    paragraph(quiet, text, width)


def button(
    layout: Any,
    operator: str,
    text: str | None = None,
    icon: str = "NONE",
    depress: bool = False,
    **options: Any,
) -> None:
    label = {} if text is None else {"text": text}
    properties = layout.operator(f"poselab.{operator}", icon=icon, depress=depress, **label)
    for name, value in options.items():
        setattr(properties, name, value)


def task_button(
    layout: Any, operator: str, text: str | None = None, icon: str = "NONE", **options: Any
) -> None:
    """It turns into a progress bar while its work is under way."""
    running = session.now.running
    if running and running.operator == f"POSELAB_OT_{operator}":
        progress_bar(layout, running)
    else:
        button(layout, operator, text, icon, **options)


def progress_bar(layout: Any, running: session.Running) -> None:
    job, seconds = running.job, time.monotonic() - running.started
    layout.progress(factor=job.share, type="BAR", text=f"{job.label or running.label}, {seconds:.0f} s")


def labelled(layout: Any, label: str, factor: float = 0.4) -> Any:
    """A row beside a label, as Blender lays out a property."""
    split = layout.split(factor=factor, align=True)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    return split.row(align=True)


def as_form(layout: Any) -> Any:
    layout.use_property_split, layout.use_property_decorate = True, False
    return layout
