"""Mending a clip. The result is a new clip, and the old one stays to compare it with."""

import math
from typing import Any

from bpy.props import IntProperty

from poselab import stored_findings, work
from poselab.errors import PoseLabError
from poselab.plain import Reply
from poselab.ui import fields, rows
from poselab.ui.bench import Bench
from poselab.ui.operators.base import LongOperator, warn
from poselab.ui.results import OWN


def _options() -> dict[str, Any]:
    return {
        "clip": fields.given("The clip to mend; the one that is playing if empty"),
        "auto_shoulder": fields.flag(
            "Auto Shoulders", "Let floating arms' shoulders slide, and a body's stay", True
        ),
        "shoulder": fields.cm(
            "Slide Shoulders", "How far a shoulder may slide", default=15, min=0, soft_max=30
        ),
        "weapon": fields.cm(
            "Move Weapon", "How far the weapon may move, with the hands on it", min=0, soft_max=10
        ),
        "swing": fields.angle(
            "Swing Elbows", "How far an elbow may swing", default=math.pi / 2, min=0, max=math.pi
        ),
        "spread": IntProperty(
            name="Fade Frames", description="Frames to fade a change over", default=4, min=0
        ),
        "additive": fields.flag("As a Layer", "Keep the change in an additive NLA layer over the clip"),
    }


def _freedom(operator: Any) -> Reply:
    return {
        "shoulder_cm": None if operator.auto_shoulder else operator.shoulder,
        "gun_cm": operator.weapon,
        "max_swing_deg": min(math.degrees(operator.swing), 180),
        "spread_frames": operator.spread,
        "additive": operator.additive,
    }


def _show_mended(bench: Bench, clip: str, mended: str) -> None:
    """Plays the new clip, and notes which of the animator's own it comes from."""
    bench.lab.adjust(mended_from={mended: bench.original_of(clip)})
    bench.play(mended, keep_frame=True)
    bench.sync()


class Mending(LongOperator):
    busy_label = "Mending"
    needs_clip = True

    def offers(self, option: str) -> bool:
        return bool(option != "shoulder" or not self.auto_shoulder)


class POSELAB_OT_mend(Mending):
    """Make a mended copy of the clip, and play it. The clip itself is kept"""

    bl_idname = "poselab.mend"
    bl_label = "Mend"
    __annotations__ = {"finding": fields.given("The finding's id; all that are listed if empty")} | _options()

    async def perform(self, context: Any, bench: Bench) -> str:
        clip = self.clip_of(bench)
        chosen = self._chosen(context, bench, clip)
        reply = (await work.call(bench.lab.mend, clip, findings=chosen, **_freedom(self)))["clips"][clip]
        reasons = {finding["id"]: finding["reason"] for finding in reply["stayed"]}
        after = [finding | {"reason": reasons.get(finding["id"])} for finding in reply["after"]]
        if reply["clip"] == clip:
            if not reasons:
                raise PoseLabError("There is nothing to mend.")
            raise PoseLabError(
                f"Nothing could be mended. {reasons.get(self.finding) or next(iter(reasons.values()))}"
            )
        _show_mended(bench, clip, reply["clip"])
        bench.keep_result(clip, reply["before"])
        bench.keep_result(reply["clip"], after)
        return f"{reply['clip']}: from {len(reply['before'])} findings to {len(after)}"

    def _chosen(self, context: Any, bench: Bench, clip: str) -> list[str] | None:
        """The ids to mend, as they are now that the clip may have been edited. None is all of them."""
        if clip != bench.clip or bench.result is None:
            return None
        every = [one for one in bench.result.findings if one["check"] != OWN and not bench.is_accepted(one)]
        listed = [one for one in rows.open_findings(context.window_manager.poselab, bench) if one in every]
        if not self.finding and len(listed) == len(every):
            return None
        wanted = [bench.finding(self.finding)] if self.finding else listed
        if bench.result.is_stale:
            entries = [stored_findings.stored(clip, finding) for finding in wanted]
            wanted = stored_findings.split(entries, clip, bench.lab.findings(clip))[1]
        if not wanted:
            raise PoseLabError("That is no longer wrong. Check the clip again.")
        return [finding["id"] for finding in wanted]


class POSELAB_OT_mend_checks(Mending):
    """Make a copy of the clip that passes your own checks, and play it. The clip itself is kept"""

    bl_idname = "poselab.mend_checks"
    bl_label = "Mend for Your Checks"
    __annotations__ = _options()

    @classmethod
    def lack(cls, bench: Bench) -> str:
        return "" if bench.listed("checks") else "Add a check first"

    async def perform(self, context: Any, bench: Bench) -> str:
        clip = self.clip_of(bench)
        reply = await work.call(bench.lab.fix_clip, clip, bench.listed("checks"), **_freedom(self))
        accepted = bench.settings.get("accepted", [])
        inherited = [
            one | {"clip": reply["clip"]} for one in accepted if stored_findings.is_of_clip(one, clip)
        ]
        bench.lab.adjust(accepted=accepted + inherited or None)
        _show_mended(bench, clip, reply["clip"])
        bench.keep_result(reply["clip"], await work.call(bench.lab.findings, reply["clip"]))
        if not reply["all_passed_after"]:
            warn("Some of your checks still fail. Give the mend more room in Adjust Last Operation")
        return f"{reply['clip']}: {reply['changed_frames']} frames changed"
