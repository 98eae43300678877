"""The Rig panel: which rig, and what is drawn over it."""

from typing import Any

import bpy

from poselab.findings import causes
from poselab.scene import survey
from poselab.support.plain import to_json
from poselab.ui import roles, rows, session
from poselab.ui.layout import button, hint, labelled, paragraph, progress_bar
from poselab.ui.panel_state import PanelState
from poselab.ui.panels.base import Panel
from poselab.ui.results import OWN
from poselab.ui.wording import in_sidebar


class POSELAB_PT_rig(Panel):
    bl_label = "Rig"

    def draw(self, context: Any) -> None:
        layout, panel_state, armature = self.layout, session.shown(context), session.armature(context)
        if armature is None:
            _draw_welcome(layout)
            return
        state, row = context.window_manager.poselab, layout.split(factor=0.54)
        row.menu("POSELAB_MT_rigs", text=armature.name, icon="OUTLINER_OB_ARMATURE", translate=False)
        overlay = row.row(align=True)
        overlay.prop(state, "show_overlay", text="", icon="OVERLAY")
        overlay.popover("POSELAB_PT_overlay", text="Overlay")
        if panel_state and (stranger := session.stranger(context)):
            button(layout, "set_up", f"Set Up '{stranger.name}'")
        if context.mode.startswith("EDIT"):
            hint(layout, "Leave Edit Mode to go on.")
        elif panel_state and panel_state.lost:
            _draw_lost(layout, panel_state)
        elif panel_state and panel_state.error:
            paragraph(layout.box(), in_sidebar(panel_state.error), icon="ERROR")
            button(layout, "forget_names", icon="FILE_REFRESH")
        elif panel_state and panel_state.rig:
            _draw_next_step(layout, state, panel_state)
            if not panel_state.rig["weapon_meshes"]:
                hint(layout, "No weapon was found.")
                button(layout, "give_weapon", "Give Weapon...", "IMPORT")


def _draw_lost(layout: Any, panel_state: PanelState) -> None:
    for lost in panel_state.lost:
        box = layout.box()
        use = roles.LABELS.get(lost.entry) or lost.entry or lost.setting.replace("_", " ")
        paragraph(box, f"'{lost.name}' ({use}) was renamed or removed.", icon="ERROR")
        button(box, "restate", "Choose Again...", setting=lost.setting, entry=lost.entry)
    button(
        layout, "forget_names", "Guess It" if len(panel_state.lost) == 1 else "Guess These", "FILE_REFRESH"
    )


def _draw_next_step(layout: Any, state: Any, panel_state: PanelState) -> None:
    """Any long work shows its progress here."""
    row, clips = layout.row(), list(state.clips)
    row.scale_y = 1.5
    if session.now.running:
        progress_bar(row, session.now.running)
    elif not clips:
        button(row, "import_clip", "Next: Import Clip...", "IMPORT")
    elif any(
        not clip.is_checked or (clip.state == "edited" and clip.clip not in panel_state.trials)
        for clip in clips
    ):
        button(row, "check_set", "Next: Check Set", "VIEWZOOM")
    elif any(_is_worth_mending(state, panel_state, clip) for clip in clips):
        button(row, "mend_set", "Next: Mend Set", "MODIFIER", use_options=True)
    elif panel_state.source():
        button(row, "export", "Next: Export Drop-In...", "EXPORT", file_format="DROP_IN")
    else:
        button(row, "export", "Next: Export...", "EXPORT")


def _is_worth_mending(state: Any, panel_state: PanelState, row: Any) -> bool:
    """Not a clip that a mend has had its try at."""
    findings = [one for one in rows.open_findings(state, panel_state, row.clip) if one["check"] != OWN]
    wanted = [one for one in findings if causes.is_error(one) or not state.mend.errors_only]
    return not panel_state.is_mended(row.clip) and any(not one.get("reason") for one in wanted)


class POSELAB_PT_doubts(Panel):
    bl_label = "Doubts"
    bl_parent_id = "POSELAB_PT_rig"

    @classmethod
    def poll(cls, context: Any) -> bool:
        panel_state = session.ready(context)
        return bool(panel_state and (panel_state.rig["doubts"] or panel_state.rig["warnings"]))

    def draw(self, context: Any) -> None:
        panel_state = session.ready(context)
        for warning in panel_state.rig["warnings"] if panel_state else ():
            paragraph(self.layout.box(), in_sidebar(warning), icon="ERROR")
        for doubt in panel_state.rig["doubts"] if panel_state else ():
            box = self.layout.box()
            paragraph(box, in_sidebar(doubt["message"]), icon="QUESTION")
            column = box.column(align=True)
            for option in [doubt["chosen"], *doubt["alternatives"]]:
                is_chosen, settings = option is doubt["chosen"], to_json(option["settings"])
                button(column, "settle_doubt", option["label"], depress=is_chosen, settings=settings)


def _draw_welcome(layout: Any) -> None:
    main = layout.row()
    main.scale_y = 1.5
    button(main, "set_up", icon="OUTLINER_OB_ARMATURE")
    row = layout.row(align=True)
    button(row, "import_rig", "Import Rig...", "IMPORT")
    button(row, "import_setup", "", "FILE_TEXT")
    button(layout, "add_sample", icon="ADD")
    if survey.armatures():
        hint(layout, "Finds the arms, the weapon and the clips. With several rigs, select one first.")
    else:
        hint(layout, "Import first-person arms, or try the sample.")


class POSELAB_PT_name_bones(Panel):
    bl_label = "Name Bones"
    bl_parent_id = "POSELAB_PT_rig"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return session.armless(context) is not None

    def draw(self, context: Any) -> None:
        layout, state = self.layout, context.window_manager.poselab
        armature: Any = session.armless(context)
        hint(
            layout,
            f"No arm was found in '{armature.name}'. Name its hands, and whatever else it has.",
        )
        hint(layout, "A digit's first bone is enough for a chain, and one side is enough for mirrored names.")
        button(layout, "set_up", "Set Up with These Bones", "OUTLINER_OB_ARMATURE", use_named_bones=True)
        layout.row().prop(state, "side", expand=True)
        for group in roles.groups(state.side):
            column = layout.column(align=True)
            for role, label in group.items():
                labelled(column, label, 0.36).prop_search(
                    state.named_bones, role, armature.data, "bones", text=""
                )


class POSELAB_MT_rigs(bpy.types.Menu):
    """The rig to work on, and its set-up as a file"""

    bl_label = "Rig"

    def draw(self, context: Any) -> None:
        layout, present = self.layout, session.armature(context)
        layout.operator_context = "INVOKE_DEFAULT"
        for thing in session.rigs(context):
            icon = "RADIOBUT_ON" if thing == present else "RADIOBUT_OFF"
            button(layout, "use_rig", thing.name, icon, armature=thing.name)
        layout.separator()
        button(layout, "set_up", "Set Up Selected Rig", "OUTLINER_OB_ARMATURE")
        button(layout, "import_rig", "Import Rig...", "IMPORT")
        button(layout, "add_sample", icon="ADD")
        button(layout, "give_weapon", "Give Weapon...")
        button(layout, "bake_rig")
        layout.separator()
        button(layout, "import_setup", "Import rigs.json...", "IMPORT")
        button(layout, "export_setup", "Export rigs.json...", "EXPORT")
        layout.separator()
        button(layout, "remove_setup", icon="TRASH")


class POSELAB_PT_overlay(bpy.types.Panel):
    """What the live overlay draws"""

    bl_label = "Live Overlay"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = 8

    def draw(self, context: Any) -> None:
        state = context.window_manager.poselab
        self.layout.label(text=self.bl_label)
        column = self.layout.column(align=True)
        column.active = state.show_overlay
        for layer in ("heat", "arcs", "contacts", "points", "capsules"):
            column.prop(state, f"show_{layer}")
        self.layout.prop(state, "show_bands")
