"""The Clip panel: check, go through the findings, and mend."""

from typing import Any

import bpy

from poselab.batch import report
from poselab.ui import mend_options, session
from poselab.ui.layout import button, hint, paragraph, task_button
from poselab.ui.panel_state import PanelState
from poselab.ui.panels.base import RigPanel, check_list, check_menu
from poselab.ui.results import KINDS, OWN

_ROWS = 4


class POSELAB_UL_findings(bpy.types.UIList):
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
        row = layout.split(factor=0.72)
        row.active = not item.is_accepted
        sight = "ERROR" if item.is_error else "HIDE_OFF" if item.on_screen else "HIDE_ON"
        sight = "CHECKMARK" if item.is_accepted else sight
        row.label(text=item.name, icon=sight, translate=False)
        frames = row.row()
        frames.alignment = "RIGHT"
        frames.label(text=item.frames.split()[-1])


class POSELAB_MT_clips(bpy.types.Menu):
    """The clip that the rig plays"""

    bl_label = "Clip"

    def draw(self, context: Any) -> None:
        layout, panel_state = self.layout, session.ready(context)
        layout.operator_context = "INVOKE_DEFAULT"
        for name in panel_state.rig["clips"] if panel_state else ():
            button(layout, "choose_clip", name, "ACTION", clip=name, keep_frame=False, preview=True)
        layout.separator()
        button(layout, "import_clip", "Import Clip...", "IMPORT")


class POSELAB_PT_clip(RigPanel):
    bl_label = "Clip"
    bl_options: set[str] = set()

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        column = layout.column(align=True)
        column.menu("POSELAB_MT_clips", text=panel_state.clip or "No clip", icon="ACTION", translate=False)
        if pair := panel_state.before_and_after():
            _draw_copy(column, state, panel_state, pair)
        _draw_main_buttons(layout, state, panel_state)
        if panel_state.result is None:
            return
        _draw_summary(layout, state, panel_state)
        if state.findings:
            shown = min(max(len(state.findings), 2), _ROWS)
            layout.template_list(
                "POSELAB_UL_findings",
                "",
                state,
                "findings",
                state,
                "active",
                item_dyntip_propname="message",
                rows=shown,
            )
            if chosen := state.chosen():
                _draw_finding(layout.box(), state, chosen, panel_state)
            else:
                hint(layout, "Click a finding to go there.")
        for line in report.skips_of(panel_state.rig["skipped"]):
            hint(layout, line.replace("_", " ").split(". ")[0] + ".")


def _draw_copy(column: Any, state: Any, panel_state: PanelState, pair: tuple[str, str]) -> None:
    row = column.row(align=True)
    for text, clip in zip(("Before", "After"), pair, strict=True):
        button(
            row,
            "choose_clip",
            text,
            depress=clip == panel_state.clip,
            clip=clip,
            keep_frame=True,
            preview=False,
        )
    row.prop(state, "show_ghost", text="", icon="GHOST_ENABLED" if state.show_ghost else "GHOST_DISABLED")
    if holder := pair[1] in panel_state.trials and panel_state.trials[pair[1]].get():
        column.prop(holder, "poselab_strength", slider=True)
        row = column.row(align=True)
        task_button(row, "keep", icon="CHECKMARK")
        button(row, "discard", icon="TRASH")
    else:
        button(row, "discard", "", "TRASH")


def _draw_main_buttons(layout: Any, state: Any, panel_state: PanelState) -> None:
    row = layout.row(align=True)
    button(row, "check_clip", "Check" if panel_state.clip else "Check Pose", "VIEWZOOM")
    if panel_state.clip and any(row.kind != OWN and not row.is_accepted for row in state.findings):
        button(row, "mend", "Mend All", "MODIFIER", use_options=True)


def _draw_summary(layout: Any, state: Any, panel_state: PanelState) -> None:
    found = [
        {"severity": "error" if row.is_error else "warning"} for row in state.findings if not row.is_accepted
    ]
    if panel_state.result and panel_state.result.is_stale:
        layout.label(text="Changed since this check", icon="FILE_REFRESH")
    else:
        layout.label(text=report.counted(found).capitalize(), icon="ERROR" if found else "CHECKMARK")


def _draw_finding(box: Any, state: Any, finding: Any, panel_state: PanelState) -> None:
    paragraph(box, finding.message)
    for remedy, words in mend_options.remedies_for(state.mend, finding.reason).items():
        button(box, "allow", words, "UNLOCKED", remedy=remedy)
    row = box.row(align=True)
    if finding.kind == OWN:
        button(row, "mend_checks", "Mend", "MODIFIER", use_options=True)
    elif finding.is_accepted:
        button(row, "reopen_finding", "Reopen", "LOOP_BACK", finding=finding.identifier)
    else:
        if panel_state.clip:
            button(row, "mend", "Mend", "MODIFIER", finding=finding.identifier, use_options=True)
        button(row, "accept_finding", "Accept", "CHECKMARK", finding=finding.identifier)


class POSELAB_MT_checks(bpy.types.Menu):
    """Add a check of your own, which every clip of this rig must pass"""

    bl_label = "Add Check"

    def draw(self, context: Any) -> None:
        check_menu(self.layout, "checks")


class POSELAB_PT_checks(RigPanel):
    bl_label = "Checks"
    bl_parent_id = "POSELAB_PT_clip"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        for names in ([f"check_{kind}" for kind in KINDS], ["check_unseen", "show_accepted"]):
            column = layout.column(align=True)
            for name in names:
                column.prop(state, name)
        outcomes = (
            panel_state.result.own_checks if panel_state.result and not panel_state.result.is_stale else ()
        )
        check_list(layout, panel_state, "checks", [(row["check"], row["passed"]) for row in outcomes])
        layout.menu("POSELAB_MT_checks")
        button(layout, "view_limits", icon="VIEW_CAMERA")


class POSELAB_PT_edit(RigPanel):
    bl_label = "New Clip"
    bl_parent_id = "POSELAB_PT_clip"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        column = layout.column(align=True)
        button(column, "import_clip", "Import Clip...", "IMPORT")
        button(column, "retarget_from", "Retarget from Rig...", "ARMATURE_DATA")
        button(column, "retarget_from", "Fit Set from Rig...", "ARMATURE_DATA", whole_set=True)
        button(column, "fit_variant", "Fit to Selected...", "MOD_SHRINKWRAP")
        button(column, "retarget", "Retarget Hand...", "CON_CHILDOF")
        button(column, "shift_hand", "Shift Hand...", "VIEW_PAN")
        button(column, "aimed_copy", icon="PIVOT_CURSOR")
        column = layout.column(align=True)
        column.prop(state, "record_at")
        button(column, "record_key", icon="REC")
        if panel_state.recorded is not None:
            row = column.row(align=True)
            button(row, "record_finish", f"Make Clip of {len(panel_state.recorded)}...", "ACTION")
            button(row, "record_discard", "", "X")
