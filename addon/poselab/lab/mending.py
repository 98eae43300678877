"""Mending clips."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from poselab import _core
from poselab.animation import stayed
from poselab.animation.catalogue import ClipSource
from poselab.errors import PoseLabError
from poselab.findings.causes import is_error
from poselab.findings.stored_findings import is_same_fault, lasts
from poselab.lab.accepting import AcceptingTools
from poselab.lab.framing import FramingTools
from poselab.lab.picturing import PicturingTools, checked_top
from poselab.picturing import mend_pictures
from poselab.scene.siblings import siblings_of
from poselab.support import work
from poselab.support.files import PathLike
from poselab.support.plain import Names, Reply, as_list, to_json, unknown

SEVERITIES = ("error", "warning")
"""The least severity that a mend takes on."""

_SUFFIX = "fixed"
_GRAZE = "It is a graze that only the written keys have. Move a key there, or accept it."


class MendingTools(AcceptingTools, PicturingTools, FramingTools):
    @work.tool
    async def fix_clip(
        self,
        clip: str,
        checks: Sequence[Mapping[str, Any]],
        out: str | None = None,
        max_swing_deg: float = 90,
        spread_frames: int = 4,
        shoulder_cm: float = 0,
        gun_cm: float = 0,
        additive: bool = False,
        between_frames: bool = True,
    ) -> Reply:
        """Make a new clip that passes these checks where it can, and has no new fault."""
        rig = self._rig()
        source = rig.clip_source(clip)
        with rig.keys_kept(), self._all_or_none():
            before = await self._rows(source, checks, between_frames)
            options = {
                "max_swing_deg": max_swing_deg,
                "spread_frames": spread_frames,
                "shoulder_cm": shoulder_cm,
                "gun_cm": gun_cm,
                "between_frames": between_frames,
            }
            ((made, placed, reply),) = await self._mended([source], [{"checks": checks}], options)
            name = self._name_for_copy(source.name, _SUFFIX) if out is None else out
            read_ahead = rig.read if between_frames else None
            baked = await self._bake_copy(made, placed, name, source, additive, "mended", read_ahead)
            after = await self._rows(baked, checks, between_frames)
        return {
            "clip": baked.name,
            "changed_frames": reply["changed_frames"],
            "before": [_brief(row) for row in before],
            "after": [_brief(row) for row in after],
            "all_passed_after": all(row["passed"] for row in after),
            "out_of_reach": reply["out_of_reach"],
            "after_detail": after,
            "stayed": [
                {"check": row["check"], "failing_s": row["failing_s"], "reason": reason}
                for row, reason in zip(after, reply["check_reasons"], strict=True)
                if not row["passed"]
            ],
            "moved": reply["moved"],
        }

    @work.tool
    async def mend(
        self,
        clips: Names | None = None,
        findings: Names | None = None,
        shoulder_cm: float | None = None,
        gun_cm: float = 0,
        max_swing_deg: float = 90,
        spread_frames: int = 4,
        additive: bool = False,
        severity: str | None = None,
        sides: Names = "both",
        during: Sequence[float] | None = None,
        strength: float = 1,
        keep: Names = (),
        fov_deg: float | None = None,
        aspect: float | None = None,
    ) -> Reply:
        """Mend what the default checks find in some clips, or in all; or only the findings with these ids."""
        if severity not in (None, *SEVERITIES):
            raise unknown("severity", severity, SEVERITIES)
        options = {
            "max_swing_deg": max_swing_deg,
            "spread_frames": spread_frames,
            "shoulder_cm": shoulder_cm,
            "gun_cm": gun_cm,
            "sides": sides,
            "during": during,
            "strength": strength,
            "keep": keep,
        }
        with self._widened(fov_deg, aspect), self._rig().keys_kept(), self._all_or_none():
            return await self._mend_set(clips, findings, severity, additive, options)

    async def _mend_set(
        self,
        clips: Names | None,
        findings: Names | None,
        severity: str | None,
        additive: bool,
        options: Reply,
    ) -> Reply:
        sources = self._sources(clips)
        if not sources:
            raise PoseLabError("There is no clip to mend. To mend a pose, use fit_hold or reach.")
        before = [checked.findings for checked in await self._all_checked(sources)]
        chosen = before if findings is None else _with_ids(before, findings)
        chosen = [[each for each in found if severity != "error" or is_error(each)] for found in chosen]
        asked = [
            {
                "findings": [each["id"] for each in found if not stayed.reason_noted(source, each, options)],
                "are_picked": findings is not None,
            }
            for source, found in zip(sources, chosen, strict=True)
        ]
        mended = await self._mended(sources, asked, options)
        # All are written before any is checked, as each is compared with the others' mends.
        results: list[ClipSource] = []
        for source, (made, placed, _) in zip(sources, mended, strict=True):
            await work.stage("Writing", len(results), len(sources))
            name = self._name_for_copy(source.name, _SUFFIX)
            results.append(
                await self._bake_copy(made, placed, name, source, additive, "mended", self._read_to_check)
                if placed
                else source
            )
        entries = {}
        for source, result, found, wanted, (_, _, reply), checked in zip(
            sources, results, before, chosen, mended, await self._all_checked(results), strict=True
        ):
            after = checked.findings
            left = [
                each | {"reason": stayed.reason_noted(source, each, options) or _reason(each, reply)}
                for each in after
                if wanted == found or lasts(each, wanted)
            ]
            if result != source and options["strength"] == 1:
                stayed.note(result, left, options)
            entries[source.name] = {
                "clip": result.name,
                "changed_frames": reply["changed_frames"],
                "before": found,
                "after": after,
                "stayed": left,
                "moved": reply["moved"],
            }
        passed = not any(entry["after"] for entry in entries.values())
        return copy.deepcopy({"clips": entries, "all_passed_after": passed})

    @work.tool
    async def render_mend(self, mended: Reply, top: int = 5, path: PathLike | None = None) -> Reply:
        """A sheet of the worst moments before and after a mend, from the reply of `mend`."""
        if not isinstance(mended, Mapping) or not isinstance(mended.get("clips"), Mapping):
            raise PoseLabError("render_mend takes the reply of mend().")
        pairs = [
            (await self._checked(name), await self._checked(entry["clip"]))
            for name, entry in mended["clips"].items()
        ]
        target = self._picture_path(path, "mend")
        mend_pictures.before_and_after(self._rig(), pairs, checked_top(top), target, self._title())
        return {"path": str(target)}

    async def _rows(
        self, source: ClipSource, checks: Sequence[Mapping[str, Any]], between_frames: bool
    ) -> list[Reply]:
        return list(
            (await self._scan("scan_clip", source, checks=checks, between_frames=between_frames))["checks"]
        )

    async def _mended(
        self, sources: Sequence[ClipSource], asked: Sequence[Reply], options: Reply
    ) -> list[tuple[_core.Clip, list[int], Reply]]:
        rig = self._rig()
        clips = [(await rig.read(source)).clip for source in sources]
        others = [siblings_of(rig, [source]) for source in sources]
        checked = [self._inspected(source.name) for source in sources]
        await work.stage("Mending")
        return await work.compute(rig.core.mend(clips, others, checked, to_json(asked), to_json(options)))


def _reason(finding: Reply, reply: Reply) -> str:
    """The core knows the clip as it computed it, whose spans can differ a little from the written one's."""
    alike = [own for own in reply["reasons"] if all(own[key] == finding[key] for key in ("rule", "subject"))]
    return str(next((own for own in alike if is_same_fault(own, finding)), {"reason": _GRAZE})["reason"])


def _brief(row: Reply) -> Reply:
    return {"check": row["check"]["type"]} | {key: row[key] for key in ("passed", "worst", "failing_frames")}


def _with_ids(found: Sequence[Sequence[Reply]], ids: Names) -> list[list[Reply]]:
    wanted = as_list(ids)
    if not wanted:
        raise PoseLabError(
            "The list of findings is empty, so nothing would be mended. Leave it out to mend all."
        )
    known = [finding["id"] for findings in found for finding in findings]
    for name in (name for name in wanted if name not in known):
        raise unknown("finding", name, known)
    return [[finding for finding in findings if finding["id"] in wanted] for findings in found]
