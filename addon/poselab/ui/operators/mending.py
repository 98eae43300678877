"""Mending a clip or the set. The result is a new clip, and the old one stays to compare it with."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, IntProperty

from poselab.animation.catalogue import scene_fps
from poselab.errors import PoseLabError
from poselab.findings import causes, stored_findings
from poselab.support import work
from poselab.support.plain import Reply, plural
from poselab.ui import fields, mend_options, rows
from poselab.ui.operators.base import LongOperator, RigOperator, warn
from poselab.ui.panel_state import PanelState
from poselab.ui.results import OWN


def _clip() -> dict[str, Any]:
    return {"clip": fields.given("The clip; the one that is playing if empty")}


def _options() -> dict[str, Any]:
    """A script's call mends everything. A button takes the sidebar's options."""
    return mend_options.properties(errors_only=False) | {
        "use_options": fields.hidden_flag("Take the sidebar's Mend Options"),
        "spread": IntProperty(
            name="Fade Frames", description="Frames to fade a change over", default=4, min=0
        ),
    }


class Mending(LongOperator):
    busy_label = "Mending"
    needs_clip = True
    if TYPE_CHECKING:
        use_options: bool

    def offers(self, option: str) -> bool:
        return bool(option != "shoulder" or not self.auto_shoulder)

    def freedom(self, context: Any) -> Reply:
        if self.use_options:
            for name in mend_options.NAMES:
                setattr(self, name, getattr(context.window_manager.poselab.mend, name))
            self.use_options = False
        return {
            "shoulder_cm": None if self.auto_shoulder else self.shoulder,
            "gun_cm": self.weapon,
            "max_swing_deg": min(math.degrees(self.swing), 180),
            "spread_frames": self.spread,
            "additive": self.additive,
        }

    def limits(self, context: Any, panel_state: PanelState, clip: str | None) -> Reply:
        """All that `mend` takes. The preview range is for one clip only."""
        asked = self.freedom(context) | {
            "sides": self.hands,
            "severity": "error" if self.errors_only else None,
        }
        if self.keep_selected:
            asked["keep"] = [bone.name for bone in context.selected_pose_bones or ()]
            if not asked["keep"]:
                raise PoseLabError("Select the bones to keep in Pose Mode, or turn off Keep Selected Bones.")
        if self.in_preview and clip:
            scene, first = context.scene, panel_state.rig["clips"][clip]["first_frame"]
            if not scene.use_preview_range:
                raise PoseLabError(
                    "Set a preview range with P in the Timeline, or turn off Preview Range Only."
                )
            asked["during"] = [
                (at - first) / scene_fps() for at in (scene.frame_preview_start, scene.frame_preview_end)
            ]
        return asked

    def refuse_unchanged(self, entries: Sequence[Reply], finding: str = "") -> PoseLabError:
        reasons = {one["id"]: one["reason"] for entry in entries for one in entry["stayed"]}
        if reasons:
            return PoseLabError(
                f"Nothing could be mended. {reasons.get(finding) or next(iter(reasons.values()))}"
            )
        if self.errors_only and any(entry["before"] for entry in entries):
            return PoseLabError(
                "There is no error to mend. For the warnings, turn off Errors Only under Mend Options."
            )
        return PoseLabError("There is nothing to mend.")


def _counts(entries: Sequence[Reply]) -> str:
    before, after = ([one for entry in entries for one in entry[key]] for key in ("before", "after"))
    errors = [sum(map(causes.is_error, findings)) for findings in (before, after)]
    return (
        f"from {plural(errors[0], 'error')} to {errors[1]}, and from {len(before)} findings to {len(after)}"
    )


class POSELAB_OT_mend(Mending):
    """Make a mended copy of the clip, and play it. The clip itself is kept"""

    bl_idname = "poselab.mend"
    bl_label = "Mend"
    __annotations__ = (
        {"finding": fields.given("The finding's id; all that are listed if empty")} | _clip() | _options()
    )

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        clip = self.clip_of(panel_state)
        asked = self.limits(context, panel_state, clip) | {
            "findings": await self._chosen(context, panel_state, clip)
        }
        (entry,) = (
            await panel_state.mend([clip], asked | ({"severity": None} if self.finding else {}))
        ).values()
        if entry["clip"] == clip:
            stayed = next((one["id"] for one in entry["stayed"]), None)
            rows.fill(context.window_manager.poselab, panel_state)
            rows.choose(context.window_manager.poselab, self.finding or stayed)
            raise self.refuse_unchanged([entry], self.finding)
        panel_state.play(entry["clip"], keep_frame=True)
        return f"{entry['clip']}: {_counts([entry])}"

    async def _chosen(self, context: Any, panel_state: PanelState, clip: str) -> list[str] | None:
        """The ids to mend, as they are now that the clip may have been edited. None is all of them."""
        if clip != panel_state.clip or panel_state.result is None:
            return None
        every = [
            one
            for one in panel_state.result.findings
            if one["check"] != OWN and not panel_state.is_accepted(one)
        ]
        listed = [
            one for one in rows.open_findings(context.window_manager.poselab, panel_state) if one in every
        ]
        if not self.finding and len(listed) == len(every):
            return None
        wanted = [panel_state.finding(self.finding)] if self.finding else listed
        if panel_state.result.is_stale:
            entries = [stored_findings.stored(clip, finding) for finding in wanted]
            wanted = stored_findings.split(entries, clip, await work.call(panel_state.lab.findings, clip))[1]
        if not wanted:
            raise PoseLabError("That is no longer wrong. Check the clip again.")
        return [finding["id"] for finding in wanted]


class POSELAB_OT_mend_set(Mending):
    """Mend every clip together, so that a grip is mended alike in all. The clips themselves are kept"""

    bl_idname = "poselab.mend_set"
    bl_label = "Mend Set"
    __annotations__ = _options()

    def offers(self, option: str) -> bool:
        return option != "in_preview" and super().offers(option)

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        entries = await panel_state.mend(
            list(panel_state.newest().values()), self.limits(context, panel_state, None)
        )
        mended = {clip: entry["clip"] for clip, entry in entries.items() if entry["clip"] != clip}
        if not mended:
            raise self.refuse_unchanged(list(entries.values()))
        panel_state.play(
            mended.get(panel_state.clip or "") or panel_state.clip or next(iter(mended.values())),
            bool(panel_state.clip),
        )
        return f"Mended {plural(len(mended), 'clip')}: {_counts(list(entries.values()))}"


class POSELAB_OT_allow(Mending):
    """Give the mend this room under Mend Options, and mend again"""

    bl_idname = "poselab.allow"
    bl_label = "Allow and Mend"
    bl_options = {"UNDO"}
    __annotations__ = _options() | {
        "remedy": EnumProperty(
            description="What to allow",
            items=[(key, key, "") for key in mend_options.REMEDIES],
            options={"HIDDEN"},
        )
    }

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        clip, self.use_options = panel_state.playing_clip(), True
        mend_options.allow(context.window_manager.poselab.mend, self.remedy)
        # An allowance counts from the clip that the mend began with.
        start = panel_state.parent_of(clip) if clip in panel_state.trials else None
        asked = self.limits(context, panel_state, start or clip)
        if start:
            earlier = panel_state.asked_of(clip)
            entry = await panel_state.mend_again(
                clip, asked | {key: earlier.get(key) for key in ("findings", "severity")}
            )
        else:
            stayed = [
                one["id"]
                for one in (panel_state.result.findings if panel_state.result else ())
                if one.get("reason")
            ]
            asked |= (
                {"findings": stayed, "severity": None} if stayed and not panel_state.is_stale(clip) else {}
            )
            (entry,) = (await panel_state.mend([clip], asked)).values()
            if entry["clip"] == clip:
                raise self.refuse_unchanged([entry])
        panel_state.play(entry["clip"], keep_frame=True)
        return f"{entry['clip']}: {_counts([entry])}"


class POSELAB_OT_mend_checks(Mending):
    """Make a copy of the clip that passes your own checks, and play it. The clip itself is kept"""

    bl_idname = "poselab.mend_checks"
    bl_label = "Mend for Your Checks"
    __annotations__ = _clip() | _options()

    @classmethod
    def lack(cls, panel_state: PanelState) -> str:
        return "" if panel_state.listed("checks") else "Add a check first"

    def offers(self, option: str) -> bool:
        return option not in ("errors_only", "hands", "in_preview", "keep_selected") and super().offers(
            option
        )

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        with panel_state.lab._all_or_none():
            reply = await work.call(
                panel_state.lab.fix_clip,
                self.clip_of(panel_state),
                panel_state.listed("checks"),
                **self.freedom(context),
            )
            panel_state.sync()
            await panel_state.check(reply["clip"])
        panel_state.play(reply["clip"], keep_frame=True)
        if not reply["all_passed_after"]:
            warn("Some of your checks still fail. Give the mend more room under Mend Options")
        return f"{reply['clip']}: {reply['changed_frames']} frames changed"


class POSELAB_OT_keep(LongOperator):
    """Keep this mend at its present strength. If that was changed, the mend is worked out again"""

    bl_idname = "poselab.keep"
    bl_label = "Keep"
    bl_options = {"UNDO"}
    busy_label = "Keeping"

    if not TYPE_CHECKING:
        whole_set: fields.hidden_flag("Every mend that is on trial")

    @classmethod
    def lack(cls, panel_state: PanelState) -> str:
        return "" if panel_state.trials else "No mend is on trial"

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        for clip in list(panel_state.trials) if self.whole_set else [panel_state.copy_in_view()]:
            await panel_state.keep(clip)
        return ""


class POSELAB_OT_discard(RigOperator):
    """Remove this copy, and go back to the clip that it was made from"""

    bl_idname = "poselab.discard"
    bl_label = "Discard"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        whole_set: fields.hidden_flag("Every mend that is on trial")

    def run(self, context: Any, panel_state: PanelState) -> str:
        for clip in list(panel_state.trials) if self.whole_set else [panel_state.copy_in_view()]:
            panel_state.discard(clip)
        return ""


class POSELAB_OT_flip(RigOperator):
    """Go from a copy to the clip that it was made from, or back, on the same frame"""

    bl_idname = "poselab.flip"
    bl_label = "Before/After"
    bl_options = {"UNDO"}

    @classmethod
    def lack(cls, panel_state: PanelState) -> str:
        return "" if panel_state.before_and_after() else "This clip has no copy"

    def run(self, context: Any, panel_state: PanelState) -> str:
        pair = panel_state.before_and_after() or ()
        for clip in [clip for clip in pair if clip != panel_state.clip]:
            panel_state.play(clip, keep_frame=True)
        return ""
