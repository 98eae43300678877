"""What the sidebar knows of one rig. Panels read it; only operators and timers call the Lab."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from poselab.animation import trials
from poselab.animation.catalogue import resolve_name, scene_fps
from poselab.animation.owners import Ref
from poselab.animation.playback import set_frame
from poselab.errors import PoseLabError
from poselab.exporting.drop_in import is_pack
from poselab.findings import stored_findings
from poselab.lab import Lab
from poselab.loading import origin
from poselab.scene import lost_names, stored_setup
from poselab.scene.differences import changes_between
from poselab.scene.live import Ghost
from poselab.scene.recording import Recording
from poselab.support import work
from poselab.support.plain import Point, Reply
from poselab.ui import kept_results, preferences
from poselab.ui.check_types import title_of
from poselab.ui.results import OWN, Result, failing_spans

# Settings that change no finding.
_ASIDE = ("title", "styled", "accepted", "goals", "mended_from", "grips")
_PARTS_OF_A_TAKE = ("range", "markers", "strip", "unity")


class PanelState:
    def __init__(self, armature: Any, lab: Lab | None = None, earlier: "PanelState | None" = None) -> None:
        """`lab` is one that has this rig already."""
        self.armature = Ref.to(armature)
        self.lab = lab or Lab()
        self.lab._names_copies_by_original = True
        self.rig: Reply = {}
        """As `describe` last gave it."""
        self.settings: Reply = {}
        self.error = ""
        self.lost: list[lost_names.Lost] = []
        self.clip: str | None = None
        self.results: dict[str | None, Result] = earlier.results if earlier else kept_results.stored(armature)
        self.trials: dict[str, Ref] = {}
        """The action of each mend that is on trial."""
        self.ghost: Ghost | None = None
        self.snapshots: list[str] = []
        self.recorded: list[float] | None = None
        """The times of the keys, while a clip is being recorded."""
        self.replies: dict[str, Reply] = {}
        """The last reply of each tool whose outcome a panel shows."""
        self._is_attached = lab is not None
        self._stored: str | None = None
        self._stamps: dict[str, Any] = {}
        self._last_copy: str | None = None

    def sync(self) -> None:
        """Catches up with the scene, and with a set-up that undo has changed."""
        armature: Any = self.armature.get()
        preferences.apply_to(self.lab)
        try:
            if not self._is_attached:
                self.lab.attach(armature=armature.name)
                self._is_attached = True
            is_same = self._stored == armature.get(stored_setup.PROPERTY, "")
            self.rig = self.lab.describe() if is_same else self.lab.adjust()
            self._stored, self.settings = armature.get(stored_setup.PROPERTY, ""), self.lab.settings()
        except PoseLabError as error:
            self.error, self.lost = str(error), self._lost_names(armature)
            raise
        self.error, self.lost, self.clip = "", [], self._present_clip()
        self._follow_clips()
        recording = Recording.stored_on(armature)
        self.recorded = sorted(recording.keys) if recording else None

    @staticmethod
    def _lost_names(armature: Any) -> list[lost_names.Lost]:
        try:
            return lost_names.lost_in(stored_setup.read(armature))
        except PoseLabError:
            return []

    def _follow_clips(self) -> None:
        """A result goes with its keys when a clip is renamed."""
        clips = self.lab._rig().player.clips
        settings = {key: value for key, value in self.settings.items() if key not in _ASIDE}
        self._stamps = {
            name: [settings, clip.checksums(), clip.first, clip.last, clip.scene_fps]
            for name, clip in clips.items()
        }
        known = list(self.results.values())
        for name, stamp in self._stamps.items():
            own = self.results.get(name)
            if result := next((one for one in (own, *known) if one and one.stamp == stamp), own):
                self.results[name] = replace(result, is_stale=result.stamp != stamp)
        if None in self.results and self.clip is None:
            self.results[None].is_stale = self.results[None].stamp != self._stamp_of_pose()
        holders = {name: trials.holder_of(clip) for name, clip in clips.items() if self.parent_of(name)}
        self.trials = {name: Ref.to(holder) for name, holder in holders.items() if holder}

    def _stamp_of_pose(self) -> Any:
        settings = {key: value for key, value in self.settings.items() if key not in _ASIDE}
        return settings, self.lab.where(self.rig["body_names"])

    def _present_clip(self) -> str | None:
        """Several clips may be parts of one action. The one that was chosen then stays."""
        clips, active = self.rig["clips"], self.rig["active_clip"]
        if active and self.clip and self.clip in clips and self.clip != active:
            is_part = any(clips[name]["source"] in _PARTS_OF_A_TAKE for name in (active, self.clip))
            if is_part and self.lab.clip_checksum(active) == self.lab.clip_checksum(self.clip):
                return self.clip
        return str(active) if active else None

    def show_ghost(self, is_wanted: bool) -> None:
        pair = self.before_and_after() if is_wanted else None
        self.ghost = Ghost.of(self.lab._rig(), pair[0]) if pair and pair[1] == self.clip else None

    def store_results(self) -> None:
        if (armature := self.armature.get()) and self.rig:
            kept_results.store(
                armature, {name: self.results[name] for name in self._stamps if name in self.results}
            )

    def uses(self, armature: Any) -> bool:
        """Whether a second armature is the weapon's."""
        weapon = (bpy.data.objects.get(name) for name in self.rig.get("weapon_meshes", ()))
        return any(thing and armature in (thing.parent, thing.find_armature()) for thing in weapon)

    def source(self) -> Path | None:
        """The file that the rig was imported from, or a pack's folder."""
        loaded = self.lab._loaded
        return loaded.arms.parent if loaded and is_pack(loaded) else origin.file_of(self.armature.get())

    def handle_of(self, subject: str) -> Point | None:
        """The point by which the weapon, `gun`, or a side's hand is dragged."""
        if subject != "gun":
            return f"hand_{subject}" if subject in self.rig["sides"] else None
        return (
            ("bore" if "bore" in self.rig["points"] else (0.0, 0.0, 0.0))
            if self.rig["weapon_meshes"]
            else None
        )

    def forget_poses(self) -> None:
        """As the Lab does when the rig gets another weapon."""
        self.snapshots, self.recorded, self.replies = [], None, {}
        Recording.erase_from(self.armature.get())

    def playing_clip(self) -> str:
        if not self.clip:
            raise PoseLabError("No clip is playing. Choose one in the Clip panel.")
        return self.clip

    def play(self, clip: str, keep_frame: bool = False) -> None:
        """Makes a clip the rig's animation. By default it goes to the clip's first whole frame."""
        scene = bpy.context.scene
        before, self._last_copy = scene.frame_current_final, self.clip
        self.lab.pose_clip(clip, 0)
        set_frame(before if keep_frame else math.ceil(scene.frame_current_final - 1e-3))
        self.clip = clip

    def clip_named(self, name: str) -> str:
        return resolve_name(name, list(self.rig["clips"]))

    def listed(self, setting: str) -> list[Reply]:
        """The rig's own `checks`, or its `goals`."""
        return list(self.settings.get(setting, ()))

    def newest(self) -> dict[str, str]:
        """The set as the game gets it: the newest version of each clip, by its name there."""
        versions, clips = self.rig["versions"], self.rig["clips"]
        return {title: own[-1] for title, own in versions.items() if "split_into" not in clips[own[-1]]}

    def title_of(self, clip: str) -> str:
        return next((title for title, own in self.rig["versions"].items() if clip in own), clip)

    def parent_of(self, clip: str) -> str | None:
        parent: str | None = self.rig["clips"][clip].get("made_from")
        return parent

    def is_mended(self, clip: str) -> bool:
        parent = self.parent_of(clip)
        return self.rig["clips"][clip]["source"] == "mended" or bool(parent and self.is_mended(parent))

    def before_and_after(self) -> tuple[str, str] | None:
        """A copy and the clip that it was made from, if the present one is either."""
        if self.clip not in self.rig["clips"] or self.clip is None:
            return None
        newest_first = [name for own in self.rig["versions"].values() for name in reversed(own)]
        copies = [name for name in newest_first if self.parent_of(name) == self.clip]
        # Just after Before, the copy is the one that was playing.
        if self._last_copy in copies:
            return self.clip, str(self._last_copy)
        if parent := self.parent_of(self.clip):
            return parent, self.clip
        return (self.clip, copies[0]) if copies else None

    def copy_in_view(self) -> str:
        if pair := self.before_and_after():
            return pair[1]
        raise PoseLabError("The clip that is playing is no copy, and has none.")

    async def check(self, clip: str | None, findings: list[Reply] | None = None) -> None:
        """Keeps the findings, the accepted ones, and the spans over which the rig's own checks fail."""
        lab, checks = self.lab, self.listed("checks")
        findings = await work.call(lab.findings, clip) if findings is None else findings
        accepted = await work.call(lab.accepted_findings, clip) if self.settings.get("accepted") else []
        scanned = (await work.call(lab.scan_clip, clip, checks))["checks"] if clip and checks else []
        first = self.rig["clips"][clip]["first_frame"] if clip else 0
        own = [
            span for row in scanned for span in failing_spans(row, title_of(row["check"]), first, scene_fps())
        ]
        stamp = self._stamps[clip] if clip else self._stamp_of_pose()
        self.results[clip] = Result([*own, *findings, *accepted], stamp, scanned)

    async def mend(self, clips: Sequence[str], asked: Reply) -> dict[str, Reply]:
        """Puts each mend on trial, and keeps the findings of before and after."""
        with self.lab._all_or_none():
            entries: dict[str, Reply] = (await work.call(self.lab.mend, clips, **asked))["clips"]
            self.sync()
            rig = self.lab._rig()
            for clip, entry in entries.items():
                reasons = {finding["id"]: finding["reason"] for finding in entry["stayed"]}
                await self.check(clip, entry["before"])
                await self.check(
                    entry["clip"], [one | {"reason": reasons.get(one["id"])} for one in entry["after"]]
                )
                if entry["clip"] != clip:
                    old, new = (rig.player.clips[name] for name in (clip, entry["clip"]))
                    trials.end(old)
                    trials.begin(new, asked, changes_between(rig, old, new))
        return entries

    def asked_of(self, clip: str) -> Reply:
        return trials.asked_of(self.trials[clip].get())

    async def mend_again(self, clip: str, asked: Reply) -> Reply:
        """A mend on trial gives way, name and all, to another of the same clip."""
        parent, is_playing = str(self.parent_of(clip)), self.clip == clip
        (entry,) = (await self.mend([parent], asked)).values()
        self.discard(clip)
        if entry["clip"] != parent:
            self.lab._rename(entry["clip"], clip)
            self.sync()
            entry["clip"] = clip
            if is_playing:
                self.play(clip, keep_frame=True)
        return entry

    async def keep(self, clip: str) -> None:
        holder = self.trials[clip].get() if clip in self.trials else None
        if holder and trials.was_blended(holder):
            asked = self.asked_of(clip) | {"strength": trials.strength_of(holder)}
            clip = (await self.mend_again(clip, asked))["clip"]
        trials.end(self.lab._rig().clip_source(clip))

    def discard(self, clip: str) -> None:
        if self.clip == clip:
            self.play(str(self.parent_of(clip)), keep_frame=True)
        self.lab._discard(self.lab._rig().clip_source(clip))
        self.sync()

    @property
    def result(self) -> Result | None:
        return self.results.get(self.clip)

    def is_stale(self, clip: str) -> bool:
        return clip in self.results and self.results[clip].is_stale

    def is_accepted(self, finding: Reply, clip: str | None = None) -> bool:
        entries = self.settings.get("accepted", ()) if finding["check"] != OWN else ()
        return any(stored_findings.matches(entry, clip or self.clip, finding) for entry in entries)

    def finding(self, identifier: str) -> Reply:
        for finding in self.result.findings if self.result else ():
            if finding["id"] == identifier:
                return finding
        raise PoseLabError("That finding is not in the list. Check the clip, and choose one.")
