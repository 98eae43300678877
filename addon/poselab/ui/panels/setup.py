"""What was found in the rig, with a way to correct each thing."""

from typing import Any

from poselab.limits import limit_presets
from poselab.ui import roles
from poselab.ui.layout import button, hint, labelled
from poselab.ui.operators.corrections import axis_name
from poselab.ui.operators.limits import JOINTS, PRESETS
from poselab.ui.panel_state import PanelState
from poselab.ui.panels.base import RigPanel

_LISTED_MESHES = 6


def _reset(
    row: Any, panel_state: PanelState, settings: str, entry: str = "", icon: str = "LOOP_BACK"
) -> None:
    """Is there only beside what the user has stated."""
    stated = [panel_state.settings[key] for key in settings.split() if key in panel_state.settings]
    if any(not entry or entry in table for table in stated):
        button(row, "clear_setting", "", icon, settings=settings, entry=entry)


class POSELAB_PT_setup(RigPanel):
    bl_label = "Set-Up"
    bl_parent_id = "POSELAB_PT_rig"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        rig, column = panel_state.rig, layout.column()
        eye = rig["eye_follows"] or ("Estimated" if rig["eye_is_estimate"] else "Fixed")
        row = labelled(column, "Eye", 0.25)
        button(row, "set_eye", f"{eye}, {rig['fov_deg']:.0f}°", "QUESTION" if eye == "Estimated" else "NONE")
        _reset(row, panel_state, "eye eye_follows fov_deg aspect near_cm")
        row = labelled(column, "Scale", 0.25)
        button(row, "set_scale", f"{rig['cm_per_unit']:.4g} cm, faces {axis_name(rig['forward'])}")
        _reset(row, panel_state, "cm_per_unit forward up idle_clip")
        hint(layout, "Click a value to correct it.")


class POSELAB_PT_bones(RigPanel):
    bl_label = "Bones"
    bl_parent_id = "POSELAB_PT_setup"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        layout.row().prop(state, "side", expand=True)
        for group in ({"gun": "Weapon"}, *roles.groups(state.side, panel_state.rig["roles"])):
            column = layout.column(align=True)
            for role, label in group.items():
                row = labelled(column, label, 0.36)
                button(row, "set_bone", panel_state.rig["roles"].get(role, "None"), role=role)
                _reset(row, panel_state, "bones", role)


class POSELAB_PT_meshes(RigPanel):
    bl_label = "Meshes"
    bl_parent_id = "POSELAB_PT_setup"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        for setting, title in (("arms_meshes", "Arms"), ("weapon_meshes", "Weapon")):
            row, names = layout.row(align=True), panel_state.rig[setting]
            row.label(text=title)
            button(row, "set_meshes", "Use Selected", setting=setting)
            _reset(row, panel_state, setting)
            column = layout.box().column(align=True)
            for name in names[:_LISTED_MESHES]:
                column.label(text=name, icon="MESH_DATA", translate=False)
            if not 0 < len(names) <= _LISTED_MESHES:
                column.label(text=f"and {len(names) - _LISTED_MESHES} more" if names else "None")


class POSELAB_PT_parts(RigPanel):
    bl_label = "Moving Parts"
    bl_parent_id = "POSELAB_PT_setup"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        column = layout.column(align=True)
        for part in panel_state.rig["parts"]:
            row = column.row(align=True)
            button(row, "set_part", part, part=part)
            _reset(row, panel_state, "parts", part)
        button(layout, "set_part", "Add Part...", "ADD")


class POSELAB_PT_points(RigPanel):
    bl_label = "Points"
    bl_parent_id = "POSELAB_PT_setup"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        column = layout.column(align=True)
        for point in panel_state.rig["points"]:
            row = column.row(align=True)
            button(row, "place_point", point, "EYEDROPPER", point=point)
            _reset(row, panel_state, "points normals point_parts", point, "X")
        row = layout.row(align=True)
        button(row, "place_point", icon="ADD")
        row.prop(state, "show_points", text="", icon="HIDE_OFF" if state.show_points else "HIDE_ON")


class POSELAB_PT_limits(RigPanel):
    bl_label = "Joint Limits"
    bl_parent_id = "POSELAB_PT_setup"

    def fill(self, layout: Any, state: Any, panel_state: PanelState) -> None:
        preset = limit_presets.preset_of(panel_state.settings)
        layout.operator_menu_enum(
            "poselab.use_limits", "preset", text=PRESETS[preset][0] if preset else "Custom"
        )
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for joint in JOINTS:
            button(grid, "edit_limits", joint.replace("_", " ").title(), joint=joint)
