"""What the sidebar knows of one rig. Panels read it; only operators and timers call the Lab."""

import math
from typing import Any

import bpy

from poselab import stored_findings
from poselab.animation.catalogue import resolve_name, scene_fps
from poselab.animation.owners import Ref
from poselab.animation.playback import set_frame
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.plain import Reply
from poselab.scene import stored_setup
from poselab.ui.check_types import title_of
from poselab.ui.results import OWN, Result, failing_spans

# Settings that change no finding.
_ASIDE = ("title", "styled", "accepted", "goals", "mended_from", "grips")
_PARTS_OF_A_TAKE = ("range", "markers", "strip")


class Bench:
    def __init__(self, armature: Any, lab: Lab | None = None) -> None:
        """`lab` is one that has this rig already."""
        self.armature = Ref.to(armature)
        self.lab = lab or Lab()
        self.rig: Reply = {}
        """As `describe` last gave it."""
        self.settings: Reply = {}
        self.error = ""
        self.clip: str | None = None
        self.results: dict[str | None, Result] = {}
        self.snapshots: list[str] = []
        self.recorded: list[float] | None = None
        """The times of the keys, while a clip is being recorded."""
        self.replies: dict[str, Reply] = {}
        """The last reply of each tool whose outcome a panel shows."""
        self._is_attached = lab is not None
        self._stored: str | None = None

    def sync(self) -> None:
        """Catches up with the scene, and with a set-up that undo has changed."""
        armature: Any = self.armature.get()
        try:
            if not self._is_attached:
                self.lab.attach(armature=armature.name)
                self._is_attached = True
            is_same = self._stored == armature.get(stored_setup.PROPERTY, "")
            self.rig = self.lab.describe() if is_same else self.lab.adjust()
            self._stored, self.settings = armature.get(stored_setup.PROPERTY, ""), self.lab.settings()
            self.clip = self._present_clip()
            if self.result:
                self.result.is_stale = self.result.stamp != self.stamp(self.clip)
            self.error = ""
        except PoseLabError as error:
            self.error = str(error)
            raise

    def _present_clip(self) -> str | None:
        """Several clips may be parts of one action. The one that was chosen then stays."""
        clips, active = self.rig["clips"], self.rig["active_clip"]
        if active and self.clip and self.clip in clips and self.clip != active:
            is_part = any(clips[name]["source"] in _PARTS_OF_A_TAKE for name in (active, self.clip))
            if is_part and self.lab.clip_checksum(active) == self.lab.clip_checksum(self.clip):
                return self.clip
        return str(active) if active else None

    def uses(self, armature: Any) -> bool:
        """Whether a second armature is the weapon's."""
        weapon = (bpy.data.objects.get(name) for name in self.rig.get("weapon_meshes", ()))
        return any(thing and armature in (thing.parent, thing.find_armature()) for thing in weapon)

    def forget_poses(self) -> None:
        """As the Lab does when the rig gets another weapon."""
        self.snapshots, self.recorded, self.replies = [], None, {}

    def playing_clip(self) -> str:
        if not self.clip:
            raise PoseLabError("No clip is playing. Choose one in the Clip panel.")
        return self.clip

    def play(self, clip: str, keep_frame: bool = False) -> None:
        """Makes a clip the rig's animation. By default it goes to the clip's first whole frame."""
        scene = bpy.context.scene
        before = scene.frame_current_final
        self.lab.pose_clip(clip, 0)
        set_frame(before if keep_frame else math.ceil(scene.frame_current_final - 1e-3))
        self.clip = clip

    def original_of(self, clip: str) -> str:
        """The animator's own clip that this one was mended from, or else itself."""
        return str(self.settings.get("mended_from", {}).get(clip, clip))

    def keep_result(self, clip: str | None, findings: list[Reply]) -> None:
        """Adds those that were accepted, and the spans over which the rig's own checks fail."""
        accepted, checks = self.lab.accepted_findings(clip), self.listed("checks")
        scanned = self.lab.scan_clip(clip, checks)["checks"] if clip and checks else []
        first = self.rig["clips"][clip]["first_frame"] if clip else 0
        own = [
            span for row in scanned for span in failing_spans(row, title_of(row["check"]), first, scene_fps())
        ]
        self.results[clip] = Result([*own, *findings, *accepted], self.stamp(clip), scanned)

    def clip_named(self, name: str) -> str:
        return resolve_name(name, list(self.rig["clips"]))

    def listed(self, setting: str) -> list[Reply]:
        """The rig's own `checks`, or its `goals`."""
        return list(self.settings.get(setting, ()))

    def stamp(self, clip: str | None) -> Any:
        settings = {key: value for key, value in self.settings.items() if key not in _ASIDE}
        return settings, self.lab.clip_checksum(clip) if clip else self.lab.where(self.rig["body_names"])

    @property
    def result(self) -> Result | None:
        return self.results.get(self.clip)

    def is_accepted(self, finding: Reply) -> bool:
        entries = self.settings.get("accepted", ()) if finding["check"] != OWN else ()
        return any(stored_findings.matches(entry, self.clip, finding) for entry in entries)

    def finding(self, identifier: str) -> Reply:
        for finding in self.result.findings if self.result else ():
            if finding["id"] == identifier:
                return finding
        raise PoseLabError("That finding is not in the list. Check the clip, and choose one.")

    def before_and_after(self) -> tuple[str, str] | None:
        """The clip as the animator made it and as it was mended, if the present one is either."""
        pairs = [
            (before, after)
            for after, before in self.settings.get("mended_from", {}).items()
            if self.clip in (before, after)
            and str(before) in self.rig["clips"]
            and after in self.rig["clips"]
        ]
        return pairs[-1] if pairs else None
