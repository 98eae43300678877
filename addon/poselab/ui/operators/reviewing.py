"""Checking the whole set, and going through its causes and errors."""

from typing import TYPE_CHECKING, Any

import bpy

from poselab.errors import PoseLabError
from poselab.findings import causes
from poselab.support import work
from poselab.support.plain import plural
from poselab.ui import fields, rows
from poselab.ui.operators.base import LongOperator, RigOperator
from poselab.ui.operators.findings import go_to
from poselab.ui.panel_state import PanelState


class POSELAB_OT_check_set(LongOperator):
    """List what is wrong in the newest version of every clip. This changes nothing"""

    bl_idname = "poselab.check_set"
    bl_label = "Check Set"
    bl_options: set[str] = set()
    busy_label = "Checking"
    needs_clip = True

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        clips = list(panel_state.newest().values())
        for done, clip in enumerate(clips):
            await work.stage("Checking", done, len(clips))
            await panel_state.check(clip)
        review = causes.review_of(rows.findings_of_set(context.window_manager.poselab, panel_state))
        errors = plural(review["errors"], "cause")
        return f"{plural(len(clips), 'clip')}: {errors} of errors, {review['warnings']} of warnings"


class POSELAB_OT_accept_cause(RigOperator):
    """Leave all findings of this cause as they are, in every clip, and stop reporting them"""

    bl_idname = "poselab.accept_cause"
    bl_label = "Accept Cause"

    if not TYPE_CHECKING:
        cause: fields.given("The cause's id")
        note: bpy.props.StringProperty(name="Note", description="Why it can stay", options={"SKIP_SAVE"})

    def run(self, context: Any, panel_state: PanelState) -> str:
        every = rows.findings_of_set(context.window_manager.poselab, panel_state)
        chosen = [(clip, one) for clip, own in every.items() for one in own if one.get("cause") == self.cause]
        if not chosen:
            raise PoseLabError("That cause is not in the list. Press Check Set, and choose one.")
        for clip, finding in chosen:
            panel_state.lab.accept_finding(clip, finding, self.note)
        return f"Accepted {plural(len(chosen), 'finding')}"


class POSELAB_OT_next_error(RigOperator):
    """Go to the next error in this clip, or else in the set"""

    bl_idname = "poselab.next_error"
    bl_label = "Next Error"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        backwards: fields.hidden_flag("Go to the one before")

    def run(self, context: Any, panel_state: PanelState) -> str:
        state = context.window_manager.poselab
        clips = panel_state.newest() | (
            {panel_state.title_of(panel_state.clip): panel_state.clip} if panel_state.clip else {}
        )
        errors = sorted(
            (place, finding["worst_frame"], finding["id"], clip)
            for place, clip in enumerate(clips.values())
            for finding in rows.open_findings(state, panel_state, clip)
            if causes.is_error(finding)
        )
        if not errors:
            raise PoseLabError("No error is listed." + " Press Check Set." * (not panel_state.results))
        place, chosen = (
            list(clips.values()).index(panel_state.clip) if panel_state.clip else -1,
            state.chosen(),
        )
        is_at_chosen = chosen and chosen.span[0] - 1 < context.scene.frame_current_final < chosen.span[1] + 1
        frame = (
            panel_state.finding(chosen.identifier)["worst_frame"]
            if is_at_chosen
            else context.scene.frame_current_final
        )
        here, errors = (
            (place, frame, chosen.identifier if is_at_chosen else ""),
            errors[:: -1 if self.backwards else 1],
        )
        ahead = (error for error in errors if (error[:3] < here if self.backwards else error[:3] > here))
        _, _, identifier, clip = next(ahead, errors[0])
        go_to(context, panel_state, identifier, clip)
        return str(panel_state.finding(identifier)["message"])
