"""The last check, as the panel shows it. It is kept on the window manager, so it is not saved."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, StringProperty

from poselab import report
from poselab.animation.playback import set_frame
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.plain import Reply

_checked_in: list[Lab] = []
"""The Lab of the last check."""


class POSELAB_finding(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        message: StringProperty(name="Message", description="What is wrong, and what to do")
        frames: StringProperty(name="Frames", description="When it happens")
        worst_frame: FloatProperty(name="Worst Frame", description="When it is at its worst")
        on_screen: BoolProperty(name="On Screen", description="Whether the player sees it")


def _go_to_finding(results: Any, _context: Any) -> None:
    if not 0 <= results.active < len(results.findings) or results.is_pose:
        return
    # The rig or the clip may be gone by now. The frame is then all there is to go to.
    with suppress(PoseLabError):
        if _checked_in and _checked_in[0].describe()["active_clip"] != results.clip:
            _checked_in[0].pose_clip(results.clip, 0)
    set_frame(results.findings[results.active].worst_frame)


class POSELAB_results(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        clip: StringProperty(name="Clip", description="The clip that was checked")
        is_pose: BoolProperty(name="Pose", description="Whether one pose was checked, and not a clip")
        summary: StringProperty(name="Summary", description="How many findings there are")
        skipped: StringProperty(name="Skipped", description="The checks that this rig cannot have")
        findings: CollectionProperty(type=POSELAB_finding)
        active: IntProperty(
            name="Finding", description="Click to go to its worst frame", update=_go_to_finding
        )

    def show(self, lab: Lab, clip: str | None, findings: list[Reply], skipped: dict[str, str]) -> None:
        results: Any = self
        results.findings.clear()
        results.active, results.clip, results.is_pose = 0, clip or "The present pose", not clip
        _checked_in[:] = [lab]
        results.summary = report.counted(findings).capitalize()
        results.skipped = " ".join(report.skips_of(skipped))
        for finding in findings:
            row = results.findings.add()
            row.name, row.frames = _headline(finding), report.frames_of(finding)
            row.message, row.worst_frame, row.on_screen = (
                finding[k] for k in ("message", "worst_frame", "on_screen")
            )


def _headline(finding: Reply) -> str:
    """Short enough for a sidebar: `L index curl`."""
    subject, side = finding["subject"], finding["side"]
    if side and subject.endswith(f"_{side}"):
        subject = f"{side.upper()} {subject[:-2]}"
    rule = [word for word in finding["rule"].split("_") if word not in ("finger", *subject.split())]
    return " ".join([subject[0].upper() + subject[1:], *rule]).replace("Hands hand in hand", "Hands overlap")


def forget() -> None:
    _checked_in.clear()


CLASSES = (POSELAB_finding, POSELAB_results)
