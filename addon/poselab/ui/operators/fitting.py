"""Saved grips, and fitting a set to other meshes."""

from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, StringProperty

from poselab.batch.report import text_of_unfitted
from poselab.errors import PoseLabError
from poselab.support import work
from poselab.support.plain import plural
from poselab.ui import fields
from poselab.ui.operators.base import AsksFirst, LongOperator, RigOperator, warn
from poselab.ui.panel_state import PanelState


class POSELAB_OT_save_grip(AsksFirst, RigOperator):
    """Store how this hand holds the weapon, to use on other clips and weapons"""

    bl_idname = "poselab.save_grip"
    bl_label = "Save Grip"
    needs_weapon = True

    if not TYPE_CHECKING:
        grip: StringProperty(name="Name", description="What to call the grip", default="Grip")
        side: fields.side()

    def run(self, context: Any, panel_state: PanelState) -> str:
        return f"Saved {panel_state.lab.save_grip(self.grip, self.side)['grip']}"


class POSELAB_OT_use_grip(LongOperator):
    """Put the hand in this grip. One that the other hand saved is mirrored"""

    bl_idname = "poselab.use_grip"
    bl_label = "Use Grip"
    busy_label = "Fitting"
    needs_weapon = True

    if not TYPE_CHECKING:
        grip: fields.given("The saved grip")
        side: fields.side()
        refit: fields.flag("Refit", "Settle the hand on this weapon's surface")

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        with panel_state.lab.auto_keying():
            await work.call(panel_state.lab.use_grip, self.grip, self.side, self.refit)
        return ""


class POSELAB_OT_remove_grip(RigOperator):
    """Forget this grip"""

    bl_idname = "poselab.remove_grip"
    bl_label = "Remove Grip"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        grip: fields.given("The saved grip")

    def run(self, context: Any, panel_state: PanelState) -> str:
        panel_state.lab.adjust(grips={self.grip: None})
        return ""


class POSELAB_OT_fit_variant(AsksFirst, LongOperator):
    """Make a copy of every clip that fits the selected meshes: another magazine, a foregrip or gloves"""

    bl_idname = "poselab.fit_variant"
    bl_label = "Fit to Selected"
    busy_label = "Fitting"
    needs_weapon = True

    if not TYPE_CHECKING:
        variant: StringProperty(name="Name", description="Is added to each clip's name", default="variant")
        meshes: EnumProperty(
            name="Part of",
            description="What the selected meshes belong to",
            items=[
                ("weapon_meshes", "Weapon", "They ride the weapon"),
                ("arms_meshes", "Arms", "They are worn"),
            ],
        )
        replaces: StringProperty(
            name="In Place of",
            description="A mesh that the variant does not have, if there is one",
            search=lambda self, context, text: [
                thing.name for thing in context.scene.objects if thing.type == "MESH"
            ],
        )

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        own = panel_state.rig[self.meshes]
        added = [
            thing.name for thing in context.selected_objects if thing.type == "MESH" and thing.name not in own
        ]
        if not added:
            raise PoseLabError("Select the variant's meshes. They must not be among the rig's own.")
        meshes = [name for name in own if name != self.replaces] + added
        entries = (await work.call(panel_state.lab.fit_variants, {self.variant: {self.meshes: meshes}}))[
            "variants"
        ][self.variant]["clips"]
        for clip, entry in entries.items():
            for line in text_of_unfitted(entry):
                warn(f"{clip}: {line}")
        return f"Fitted {plural(sum(entry['clip'] != clip for clip, entry in entries.items()), 'clip')}"
