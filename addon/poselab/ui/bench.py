"""What the sidebar knows of one rig. Panels read it; only operators and timers call the Lab."""

from typing import Any

import bpy

from poselab import stored_findings
from poselab.animation.catalogue import resolve_name
from poselab.animation.owners import Ref
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.plain import Reply
from poselab.scene import stored_setup
from poselab.ui.results import OWN, Result

# Settings that change no finding.
_ASIDE = ("title", "styled", "accepted", "goals", "mended_from")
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
        found = (
            next((one for one in self.result.findings if one["id"] == identifier), None)
            if self.result
            else None
        )
        if found is None:
            raise PoseLabError("That finding is not in the list. Check the clip, and choose one.")
        return found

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
