"""Choosing a clip, checking it, and going through its findings."""

import math
from typing import TYPE_CHECKING, Any

import bpy

from poselab.animation.catalogue import scene_fps
from poselab.animation.playback import set_frame
from poselab.batch import report
from poselab.errors import PoseLabError
from poselab.findings import stored_findings
from poselab.ui import fields, rows, viewport
from poselab.ui.operators.base import LongOperator, RigOperator
from poselab.ui.panel_state import PanelState
from poselab.ui.results import OWN, frame_to_show

# How far away a finding is looked at from, in cm.
_CLOSE_UP, _WHOLE_ARM = 38.0, 75.0


class POSELAB_OT_choose_clip(RigOperator):
    """Play this clip on the rig"""

    bl_idname = "poselab.choose_clip"
    bl_label = "Choose Clip"

    if not TYPE_CHECKING:
        clip: fields.clip()
        keep_frame: fields.flag(
            "Keep Frame", "Stay on the present frame, in place of going to the clip's start"
        )
        preview: fields.flag(
            "Set Preview Range", "Loop playback over the clip, and fit the Timeline to it", True
        )

    def run(self, context: Any, panel_state: PanelState) -> str:
        clip = self.clip_of(panel_state)
        panel_state.play(clip, self.keep_frame)
        if self.preview:
            _preview(context, panel_state, clip)
        return ""


def _preview(context: Any, panel_state: PanelState, clip: str) -> None:
    first, seconds = (panel_state.rig["clips"][clip][key] for key in ("first_frame", "seconds"))
    viewport.preview(context, math.ceil(first - 1e-3), round(first + seconds * scene_fps()))


class POSELAB_OT_check_clip(LongOperator):
    """List what is wrong with the clip, or with the pose if no clip is playing. This changes nothing"""

    bl_idname = "poselab.check_clip"
    bl_label = "Check Clip"
    bl_options: set[str] = set()
    busy_label = "Checking"

    if not TYPE_CHECKING:
        clip: fields.clip()

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        clip = self.clip_of(panel_state) if self.clip else panel_state.clip
        await panel_state.check(clip)
        findings = rows.open_findings(context.window_manager.poselab, panel_state, clip)
        return f"{clip or 'The pose'}: {report.counted(findings)}"


class POSELAB_OT_go_to_finding(RigOperator):
    """Go to the finding's worst frame, select its bone and frame the place"""

    bl_idname = "poselab.go_to_finding"
    bl_label = "Go to Finding"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        finding: fields.given("The finding's id")
        clip: fields.given("The clip that it is in; the one that is playing if empty")

    def run(self, context: Any, panel_state: PanelState) -> str:
        go_to(context, panel_state, self.finding, self.clip and panel_state.clip_named(self.clip))
        return ""


def go_to(context: Any, panel_state: PanelState, identifier: str, clip: str) -> None:
    if clip and clip != panel_state.clip:
        panel_state.play(clip)
        _preview(context, panel_state, clip)
    finding = panel_state.finding(identifier)
    rows.fill(context.window_manager.poselab, panel_state)
    rows.choose(context.window_manager.poselab, identifier)
    if panel_state.clip:
        set_frame(frame_to_show(finding))
    if finding["check"] == OWN:
        return
    _select(context, panel_state, finding["bone"])
    view = viewport.view_of(context)
    # Whoever looks through the eye sees it from there already.
    if view and not (viewport.is_through_own_camera(view) and finding["on_screen"]):
        place = panel_state.lab.to_world(finding["place_arms_cm"], "arms")["position"]
        is_large = finding["side"] is None or finding["subject"].startswith(
            ("elbow", "arm", "upper", "shoulder")
        )
        distance = (_WHOLE_ARM if is_large else _CLOSE_UP) / panel_state.rig["cm_per_unit"]
        viewport.look_at(view, place, distance, panel_state.lab.to_world((0, 0, 0), "view")["position"])


def _select(context: Any, panel_state: PanelState, name: str) -> None:
    """A bone of the arms, else of another armature, else an object."""
    armatures = [panel_state.armature.get(), *(thing for thing in context.scene.objects if thing.pose)]
    if owner := next((thing for thing in armatures if thing and name in thing.pose.bones), None):
        viewport.select_only(context, owner, name)
    elif name in context.view_layer.objects:
        viewport.select_only(context, bpy.data.objects[name])


class POSELAB_OT_accept_finding(RigOperator):
    """Leave this as it is, and stop reporting it, here and on the command line"""

    bl_idname = "poselab.accept_finding"
    bl_label = "Accept Finding"

    if not TYPE_CHECKING:
        finding: fields.given("The finding's id")
        note: bpy.props.StringProperty(name="Note", description="Why it can stay", options={"SKIP_SAVE"})

    def run(self, context: Any, panel_state: PanelState) -> str:
        finding = panel_state.finding(self.finding)
        if finding["check"] == OWN:
            raise PoseLabError("This is one of your own checks. Edit or remove it under Checks.")
        panel_state.lab.accept_finding(panel_state.clip, finding, self.note)
        return f"Accepted in {panel_state.clip or stored_findings.POSE}"


class POSELAB_OT_reopen_finding(RigOperator):
    """Report this accepted finding again"""

    bl_idname = "poselab.reopen_finding"
    bl_label = "Reopen Finding"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        finding: fields.given("The finding's id")

    def run(self, context: Any, panel_state: PanelState) -> str:
        panel_state.lab.reopen_finding(panel_state.clip, panel_state.finding(self.finding))
        return ""
