"""Checking clips."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import bpy

from poselab import _core
from poselab.animation import cuts
from poselab.animation.catalogue import ClipSource, scene_fps
from poselab.errors import PoseLabError
from poselab.findings import causes, first_edition, stored_findings
from poselab.findings.stored_findings import POSE
from poselab.lab.base import LabBase
from poselab.picturing import pictures
from poselab.scene.live_rig import Reading
from poselab.scene.siblings import is_range_of, siblings_of
from poselab.support import work
from poselab.support.plain import Names, Reply, as_list, to_json


class CheckingTools(LabBase):
    @work.tool
    async def scan_clip(
        self, clip: str, checks: Sequence[Mapping[str, Any]], between_frames: bool = True
    ) -> Reply:
        """Run a list of checks over a clip."""
        reply: Reply = await self._scan("scan_clip", clip, checks=checks, between_frames=between_frames)
        return reply

    @work.tool
    async def check_set(
        self,
        clip: str,
        ignore: Names = (),
        clearance_max_cm: float = 0.2,
        hold_sides: Names = (),
        sides: Names = "both",
        body: str = "capsules",
        between_frames: bool = True,
    ) -> Reply:
        """Clearance, anatomy and grip on every frame of a clip."""
        reply: Reply = await self._scan(
            "check_set",
            clip,
            ignore=ignore,
            clearance_max_cm=clearance_max_cm,
            hold_sides=hold_sides,
            sides=sides,
            body=body,
            between_frames=between_frames,
        )
        return reply

    @work.tool
    async def findings(self, clip: str | None = None, between_frames: bool = True) -> list[Reply]:
        """What the default checks find in a clip or the present pose, worst first, less what was accepted."""
        return copy.deepcopy((await self._checked(clip, between_frames)).findings)

    @work.tool
    async def review(self, clips: Names | None = None) -> Reply:
        """The causes of the findings of some clips, or of all, worst first."""
        sources = self._sources(clips)
        checked = await self._all_checked(sources)
        if clips is not None and not sources:
            raise PoseLabError(
                "The list of clips is empty, so nothing would be reviewed. Leave it out for all."
            )
        found = {one.name or POSE: one.findings for one in checked or [await self._checked(None)]}
        listed = self._rig().player.clips.values()
        doubts = [
            cuts.doubt(source, one.cuts, self._rig().setup.get("clips", {}))
            for source, one in zip(sources, checked, strict=True)
            if one.cuts and not any(is_range_of(other, source) for other in listed)
        ]
        return copy.deepcopy(causes.review_of(found) | {"doubts": doubts})

    async def _scan(self, tool: str, clip: str | ClipSource, **args: Any) -> Any:
        rig = self._rig()
        source, asked = rig.clip_source(clip), to_json(args)
        read = await rig.read(source, _looks_between_frames(asked))
        return await work.compute(rig.core.scan(read.clip, tool, asked))

    async def _checked(self, clip: str | ClipSource | None, between_frames: bool = True) -> pictures.Checked:
        """A clip is not checked again while it, its siblings and the question stay the same."""
        rig = self._rig()
        if clip is None:
            frame = bpy.context.scene.frame_current_final
            name, read = None, _core.Clip("pose", scene_fps(), frame, scene_fps(), [(0.0, rig.pose())])
            others = []
        else:
            source = rig.clip_source(clip)
            name, read = source.name, (await self._read_to_check(source)).clip
            others = siblings_of(rig, [source])
        forerunner = self._forerunners.pop(name, None)
        asked = (read, between_frames, [other for other in others if other[-1]])
        if name not in self._last_checked or self._last_checked[name][0] != asked:
            task = rig.core.findings(read, others, between_frames, self._inspected(name), forerunner)
            self._last_checked[name] = asked, *await work.compute(task)
        found = self._last_checked[name][1]
        entries = first_edition.with_ranges(rig.accepted, rig.player.clips)
        findings, accepted = stored_findings.split(entries, name, found["findings"])
        return pictures.Checked(name, read, findings, accepted, found["cuts"])

    async def _read_to_check(self, source: ClipSource) -> Reading:
        """Its check starts meanwhile, unless it had one. After an edit most frames are not checked again."""
        rig = self._rig()
        if source.name not in self._last_checked and source.name not in self._forerunners:
            self._forerunners[source.name] = _core.Forerunner(rig.core)
        return await rig.read(source, forerunner=self._forerunners.get(source.name))

    def _inspected(self, clip: str | None) -> _core.Inspected | None:
        return self._last_checked[clip][2] if clip in self._last_checked else None

    async def _all_checked(self, sources: Sequence[ClipSource]) -> list[pictures.Checked]:
        checked: list[pictures.Checked] = []
        with self._rig().keys_kept():
            # Each is compared with the others' ends, which come with reading those.
            for done, source in enumerate(sources):
                await work.stage("Reading", done, len(sources))
                await self._read_to_check(source)
            for source in sources:
                await work.stage("Checking", len(checked), len(sources))
                checked.append(await self._checked(source))
        return checked

    def _sources(self, clips: Names | None) -> list[ClipSource]:
        rig = self._rig()
        rig.player.refresh()
        names = rig.player.played if clips is None else as_list(clips)
        return list(dict.fromkeys(map(rig.clip_source, names)))


def _looks_between_frames(asked: str) -> bool:
    """Whether a call or any of its checks does. Reading that takes as long again as the frames."""
    return '"between_frames": true' in asked or '"ref_s"' in asked
