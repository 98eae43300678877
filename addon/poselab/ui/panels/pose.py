"""The Pose panel: live readouts, holds and moves."""

from typing import Any

import bpy

from poselab.support.plain import Reply
from poselab.ui import fields, overlay
from poselab.ui.layout import as_form, button, hint, labelled
from poselab.ui.panel_state import PanelState
from poselab.ui.panels.base import RigPanel, check_list, check_menu

# Each readout's label, its key, and how the rules start that it answers for.
_ANGLES = (
    ("Elbow", "elbow_bend_deg", ("elbow",)),
    ("Forearm", "forearm_rotation_deg", ("forearm", "wrist_twist")),
    ("Wrist", "wrist_bend_deg", ("wrist_bend", "wrist_range")),
)
# Even a palm, which may sink where nobody sees it, is too deep from here on.
_TOO_DEEP_CM = 1.0
_FAILURES = {"holding": "gap", "anatomy": "joints", "clearance": "clips"}


def _cells(arm: Reply) -> dict[str, tuple[str, bool]]:
    """Each readout's text, and whether something is wrong there."""

    def broken(*starts: str) -> int:
        return sum(rule.startswith(starts) for rule, _ in arm["broken"])

    cells = {
        label: ("–" if arm[key] is None else f"{arm[key]:.0f}°", bool(broken(*rules)))
        for label, key, rules in _ANGLES
    }
    digits = broken("finger", "thumb")
    cells["Digits"] = (f"{digits} over" if digits else "Fine", bool(digits))
    if arm["depth_cm"] is not None:
        cells["Depth"] = (f"{arm['depth_cm']:.1f} cm", arm["depth_cm"] > _TOO_DEEP_CM)
    if arm["holding"] is not None:
        cells["Grip"] = ("Holds" if arm["holding"] else "Touches" if arm["touching"] else "Free", False)
    return cells


def _draw_readouts(layout: Any, readouts: Reply) -> None:
    arms = {word: _cells(readouts[side]) for side, word in fields.SIDES.items() if readouts.get(side)}
    split = layout.box().split(factor=0.28, align=True)
    split.scale_y = 0.85
    labels, values = split.column(align=True), split.row(align=True)
    labels.active = False
    for label in ("", *next(iter(arms.values()), ())):
        labels.label(text=label)
    for word, cells in arms.items():
        column = values.column(align=True)
        heading = column.row()
        heading.active = False
        heading.label(text=word, icon="BLANK1")
        for text, is_wrong in cells.values():
            column.label(text=text, icon="ERROR" if is_wrong else "BLANK1")


class POSELAB_PT_pose(RigPanel):
    bl_label = "Pose"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        if glance := overlay.present(bpy.context):
            _draw_readouts(layout, glance.readouts)
        row = layout.row(align=True)
        button(row, "move_weapon")
        button(row, "slide_part")
        row = layout.row(align=True)
        button(row, "align_sights")
        row.prop(state, "show_gizmos", toggle=True)
        layout.separator(factor=0.3)
        layout.row().prop(state, "side", expand=True)
        column = layout.column(align=True)
        row = column.split(factor=0.6, align=True)
        button(row, "place_hold", icon="EYEDROPPER", side=state.side, style=state.hold_style)
        row.prop(state, "hold_style", text="")
        row = column.row(align=True)
        button(row, "refit_hold", side=state.side)
        button(row, "wrap_fingers", side=state.side)
        button(column, "reach", "Reach to Cursor", "PIVOT_CURSOR", side=state.side)
        column = layout.column(align=True)
        button(column, "save_grip", "Save Grip...", "ADD", side=state.side)
        for grip in panel_state.settings.get("grips", {}):
            row = column.row(align=True)
            button(row, "use_grip", grip, "VIEW_PAN", grip=grip, side=state.side)
            button(row, "remove_grip", "", "X", grip=grip)


class POSELAB_PT_hold_search(RigPanel):
    bl_label = "Hold Search"
    bl_parent_id = "POSELAB_PT_pose"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        button(layout, "search_hold", icon="EYEDROPPER", side=state.side)
        reply = panel_state.replies.get("solve_grip")
        if not reply:
            return
        layout.label(text=f"{reply['passed']} of {reply['tried']} pass")
        table = layout.box().column(align=True)
        _table_row(table, "Along", "Roll").label(text="Fails On")
        # Of the elbows tried for one place and roll, the best comes first.
        places = [(row["along_cm"], row["roll_deg"]) for row in reply["rows"]]
        for index in map(places.index, dict.fromkeys(places)):
            row = reply["rows"][index]
            last = _table_row(table, f"{row['along_cm']:.0f} cm", f"{row['roll_deg']:.0f}°")
            if row["ok"]:
                button(last, "use_hold", "Use", "CHECKMARK", row=index)
            else:
                last.label(text=", ".join(_FAILURES.get(reason, reason) for reason in row["failed"]))


def _table_row(table: Any, along: str, roll: str) -> Any:
    """Returns the last cell."""
    split = table.split(factor=0.45, align=True)
    figures = split.row(align=True)
    figures.label(text=along)
    figures.label(text=roll)
    return split.row()


class POSELAB_MT_goals(bpy.types.Menu):
    """Add something that the weapon's move must achieve"""

    bl_label = "Add Goal"

    def draw(self, context: Any) -> None:
        check_menu(self.layout, "goals")


class POSELAB_PT_move_search(RigPanel):
    bl_label = "Move Search"
    bl_parent_id = "POSELAB_PT_pose"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        outcomes = panel_state.replies.get("solve", {}).get("goals", ())
        check_list(layout, panel_state, "goals", [(row["goal"], row["met"]) for row in outcomes])
        row = layout.row(align=True)
        row.menu("POSELAB_MT_goals")
        button(row, "search_move", "Search...", "VIEWZOOM")


class POSELAB_PT_snapshots(RigPanel):
    bl_label = "Snapshots"
    bl_parent_id = "POSELAB_PT_pose"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        column = layout.column(align=True)
        button(column, "pose_idle", "Idle", "ARMATURE_DATA")
        for name in panel_state.snapshots:
            button(column, "load_snapshot", name, "ARMATURE_DATA", snapshot=name)
        button(layout, "save_snapshot", icon="ADD")


class POSELAB_PT_measure(RigPanel):
    bl_label = "Measure"
    bl_parent_id = "POSELAB_PT_pose"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        column = as_form(layout.column(align=True))
        column.prop(state, "measure_from")
        column.prop(state, "measure_to")
        glance = overlay.present(bpy.context)
        if span := glance and overlay.measured(state, glance):
            labelled(layout, "Distance").label(text=f"{span[1]:.2f} cm")
        else:
            hint(layout, "Choose two points.")
