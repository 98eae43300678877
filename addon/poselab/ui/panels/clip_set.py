"""The Set panel: every clip at a glance, the causes of their findings, and how far a mend may go."""

from typing import Any

import bpy

from poselab.batch import report
from poselab.support.plain import plural
from poselab.ui import rows
from poselab.ui.layout import button, hint, paragraph, task_button
from poselab.ui.panel_state import PanelState
from poselab.ui.panels.base import RigPanel
from poselab.ui.wording import in_sidebar

_MOST_CLIPS_SHOWN = 6
_MOST_FINDINGS_SHOWN = 6


class POSELAB_UL_clips(bpy.types.UIList):
    def draw_item(
        self,
        context: Any,
        layout: Any,
        data: Any,
        item: Any,
        icon: int,
        active_data: Any,
        active_property: str,
    ) -> None:
        row = layout.row(align=True)
        row.prop(
            item,
            "is_chosen",
            text="",
            emboss=False,
            icon="CHECKBOX_HLT" if item.is_chosen else "CHECKBOX_DEHLT",
        )
        row.label(text=item.name.rpartition("|")[2], translate=False)
        if (mark := rows.STATES[item.state][0]) != "BLANK1":
            row.label(text="", icon=mark)
        if item.is_checked:
            errors, warnings = row.row(), row.row()
            errors.ui_units_x, warnings.ui_units_x = 0.9, 1.3
            errors.alignment = warnings.alignment = "RIGHT"
            errors.alert, errors.active, warnings.active = bool(item.errors), bool(item.errors), False
            errors.label(text=str(item.errors))
            warnings.label(text=str(item.warnings))


class POSELAB_PT_set(RigPanel):
    bl_label = "Set"
    bl_options: set[str] = set()

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(context.window_manager.poselab.clips)

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        row = layout.row(align=True)
        button(row, "check_set", icon="VIEWZOOM")
        button(row, "mend_set", icon="MODIFIER", use_options=True)
        column = layout.column(align=True)
        if any(clip.is_checked for clip in state.clips):
            heading = column.row()
            heading.alignment, heading.active, heading.scale_y = "RIGHT", False, 0.8
            heading.label(text="Errors, warnings")
        shown = min(max(len(state.clips), 2), _MOST_CLIPS_SHOWN)
        column.template_list(
            "POSELAB_UL_clips",
            "",
            state,
            "clips",
            state,
            "active_clip",
            item_dyntip_propname="about",
            rows=shown,
        )
        if len(panel_state.trials) > 1:
            row = layout.row(align=True)
            task_button(row, "keep", f"Keep All {len(panel_state.trials)}", whole_set=True)
            button(row, "discard", "Discard All", whole_set=True)
        _draw_causes(layout.column(align=True), state, panel_state)


def _draw_causes(column: Any, state: Any, panel_state: PanelState) -> None:
    warnings = [cause for cause in state.causes if not cause.is_error]
    for cause in (cause for cause in state.causes if cause.is_error):
        _draw_cause(column, cause, state, panel_state)
    if warnings:
        _fold(column, state, "show_warnings", f"{plural(len(warnings), 'cause')} of warnings")
    for cause in warnings if state.show_warnings else ():
        _draw_cause(column, cause, state, panel_state)


def _fold(layout: Any, holder: Any, flag: str, text: str) -> Any:
    row = layout.row(align=True)
    row.alignment = "LEFT"
    icon = "DOWNARROW_HLT" if getattr(holder, flag) else "RIGHTARROW"
    row.prop(holder, flag, text=text, icon=icon, emboss=False, translate=False)
    return row


def _draw_cause(column: Any, cause: Any, state: Any, panel_state: PanelState) -> None:
    box = column.box().column(align=True)
    row = box.row(align=True)
    _fold(row, cause, "is_open", cause.name)
    count = row.row()
    count.alignment, count.alert = "RIGHT", cause.is_error
    count.label(text=f"×{cause.count}")
    if not cause.is_open:
        return
    paragraph(box, in_sidebar(cause.message))
    box.separator()
    every = rows.findings_of_set(state, panel_state).items()
    own = [
        (clip, one) for clip, findings in every for one in findings if one.get("cause") == cause.identifier
    ]
    # Each clip's worst comes before any clip's second.
    own = sorted(own, key=lambda pair: [one for clip, one in own if clip == pair[0]].index(pair[1]))
    for clip, finding in own[:_MOST_FINDINGS_SHOWN]:
        words = f"{panel_state.title_of(clip).rpartition('|')[2]}, {report.frames_of(finding).split()[-1]}"
        button(box, "go_to_finding", words, finding=finding["id"], clip=clip)
    if len(own) > _MOST_FINDINGS_SHOWN:
        hint(box, f"And {len(own) - _MOST_FINDINGS_SHOWN} more, listed in their clips.")
    box.separator()
    button(box, "accept_cause", "Accept All", "CHECKMARK", cause=cause.identifier)


class POSELAB_PT_mend_options(RigPanel):
    bl_label = "Mend Options"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        options, column = state.mend, layout.column(align=True)
        for name in ("errors_only", "in_preview", "keep_selected", "additive"):
            column.prop(options, name)
        layout.row().prop(options, "hands", expand=True)
        column = layout.column(align=True)
        column.label(text="May move by up to")
        column.prop(options, "auto_shoulder")
        shoulder = column.row(align=True)
        shoulder.active = not options.auto_shoulder
        shoulder.prop(options, "shoulder")
        column.prop(options, "weapon")
        column.prop(options, "swing")
