"""The sidebar's buttons."""

import warnings
from typing import TYPE_CHECKING, Any

import bpy

from poselab.errors import PoseLabError, PoseLabWarning
from poselab.lab import Lab


class POSELAB_OT_check_clip(bpy.types.Operator):
    """List what is wrong with the clip that the rig is playing, or with its pose if it plays none"""

    bl_idname = "poselab.check_clip"
    bl_label = "Check Clip"
    bl_options = {"REGISTER"}

    if not TYPE_CHECKING:
        clip: bpy.props.StringProperty(
            name="Clip",
            description="The clip to check; the one that is playing if empty",
            options={"SKIP_SAVE"},
        )

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not any(thing.type == "ARMATURE" for thing in context.scene.objects):
            cls.poll_message_set("The scene has no armature")
            return False
        if context.mode.startswith("EDIT"):
            cls.poll_message_set("Leave Edit Mode first")
            return False
        return True

    def execute(self, context: Any) -> set[str]:
        lab = Lab()
        try:
            with warnings.catch_warnings(record=True) as raised:
                warnings.simplefilter("always", PoseLabWarning)
                rig = lab.attach()
            clip = self.clip or rig["active_clip"]
            findings = lab.findings(clip)
        except PoseLabError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for warning in raised:
            self.report({"WARNING"}, str(warning.message))
        results = context.window_manager.poselab
        results.show(lab, clip, findings, rig["skipped"])
        self.report({"INFO"}, f"{results.clip}: {results.summary.lower()}")
        return {"FINISHED"}


CLASSES = (POSELAB_OT_check_clip,)
