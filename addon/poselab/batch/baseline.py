"""The findings that a team lives with for now. Against them, only what is new or worse fails."""

import json
import math
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from poselab.batch.inputs import Input
from poselab.errors import PoseLabError
from poselab.findings import first_edition, stored_findings
from poselab.support.files import full_path, name_from, write_whole
from poselab.support.json_files import read_json
from poselab.support.plain import Reply, is_finite_number
from poselab.support.versions import refuse_newer_spec

_SPEC = "poselab-baseline/1"
# Exporting again, or another Blender, moves a measure this much. An excess of 1 is plain to see.
_NOISE_SHARE, _NOISE_EXCESS, _NOISE_FRAMES = 0.05, 0.05, 2
_MORE_IS_BETTER = ("faces_eye", "visible", "on_screen")


class Baseline:
    def __init__(self, path: Path, must_exist: bool) -> None:
        self.path = full_path(path).resolve()
        if must_exist and not self.path.exists():
            raise PoseLabError(f"{self.path} does not exist. Make it with --write-baseline.")
        is_new = not must_exist and not (self.path.exists() and self.path.stat().st_size)
        self._rigs, self._current = ({}, set()) if is_new else _read(self.path)

    def _key(self, rig: Input) -> str:
        """A file is named from the baseline's folder, so that any checkout and working folder will do."""
        if rig.path is None:
            return rig.name
        # macOS may keep a letter and its accent apart.
        return unicodedata.normalize("NFC", name_from(self.path.parent, rig.path))

    def _stored_key(self, rig: Input) -> str:
        """A baseline that was copied elsewhere still knows a file by the rest of its path."""
        key = self._key(rig)
        moved = (
            other
            for other in sorted(self._rigs, key=len, reverse=True)
            if rig.path
            and rig.path.as_posix().endswith("/" + other.replace("../", ""))
            and not (self.path.parent / other).exists()
        )
        return key if key in self._rigs else next(moved, key)

    def entries_of(self, rig: Input) -> list[Reply] | None:
        return self._rigs.get(self._stored_key(rig))

    def predates_severity(self, rig: Input) -> bool:
        return self._stored_key(rig) in self._rigs.keys() - self._current

    def accept(self, rig: Input, clips: dict[str, Reply], is_whole: bool) -> None:
        """Takes a rig's clips from a report. Unless that has them all, the other clips keep their entries."""
        if is_whole or not self.predates_severity(rig):
            self._current.add(self._key(rig))
        before = self._rigs.pop(self._stored_key(rig), [])
        kept = [] if is_whole else before
        kept = [entry for entry in kept if not any(stored_findings.is_of_clip(entry, name) for name in clips)]
        kept += [entry for name, clip in clips.items() for entry in entries_for(name, clip)]
        self._rigs[self._key(rig)] = sorted(
            kept, key=lambda e: (e["clip"], e["rule"], e["subject"], e["from_s"])
        )

    def write(self) -> None:
        """One finding to a line, so that a change reads well in a diff."""

        def rig(key: str) -> str:
            lines = ",".join(f"\n      {json.dumps(entry)}" for entry in self._rigs[key])
            return f"\n    {json.dumps(key)}: [{lines}\n    ]" if lines else f"\n    {json.dumps(key)}: []"

        rigs = ",".join(map(rig, sorted(self._rigs)))
        current = ",".join(f"\n    {json.dumps(key)}" for key in sorted(self._current & self._rigs.keys()))
        text = (
            f'{{\n  "spec": "{_SPEC}",\n  "rigs": {{{rigs}\n  }},\n  "with_severity": [{current}\n  ]\n}}\n'
        )
        write_whole(self.path, text.encode())


def _read(path: Path) -> tuple[dict[str, list[Reply]], set[str]]:
    file = read_json(path)
    refuse_newer_spec(path, file)
    if not isinstance(file, dict) or file.get("spec") != _SPEC or not isinstance(file.get("rigs"), dict):
        raise PoseLabError(f"{path} is not a baseline. Name a file that --write-baseline made, or a new one.")
    for rig, entries in file["rigs"].items():
        for number, entry in enumerate(stored_findings.validated(entries, f"{path}, rig '{rig}'"), 1):
            for key in (k for k in ("value", "excess") if not is_finite_number(entry.get(k, 0))):
                raise PoseLabError(f"{path}, rig '{rig}', entry {number}: '{key}' must be a number.")
    current = file.get("with_severity", [])
    if not isinstance(current, list):
        raise PoseLabError(f"{path}: 'with_severity' must be a list of its rigs.")
    return dict(file["rigs"]), set(map(str, current))


def _faults_of(row: Reply) -> Iterator[Reply]:
    """A row of the user's own checks, as a finding for each span in which it fails."""
    excess = row["worst"] * (-1 if row["check"].get("type") in _MORE_IS_BETTER else 1)
    common = {"rule": "check", "subject": json.dumps(row["check"], sort_keys=True), "on_screen": False}
    for start, end in row["failing_s"] or [[row["worst_at_s"]] * 2] * (not row["passed"]):
        yield common | {"from_s": start, "to_s": end, "value": row["worst"], "excess": excess}


def entries_for(name: str, clip: Reply) -> list[Reply]:
    faults = [*clip["findings"], *clip.get("known", ())]
    faults += [fault for row in clip.get("checks", ()) for fault in _faults_of(row)]
    return [
        stored_findings.stored(name, fault) | {key: fault[key] for key in ("value", "excess", "on_screen")}
        for fault in faults
    ]


def judged(name: str, clip: Reply, entries: list[Reply], predates_severity: bool = False) -> Reply:
    """The clip's part of a report, with only what is new or worse under `findings`."""

    def change(finding: Reply) -> str | None:
        if predates_severity and finding["rule"] != "check":
            return first_edition.change(name, finding, entries)
        return _change(
            finding, [e for e in entries if stored_findings.matches(e, name, finding)], clip["fps"]
        )

    changes = [(finding, change(finding)) for finding in clip["findings"]]
    clip = clip | {
        "findings": [finding | {"change": how} for finding, how in changes if how],
        "known": [*clip.get("known", ()), *(finding for finding, how in changes if not how)],
    }
    if "checks" in clip:
        clip["checks"] = [
            row | {"known": not row["passed"] and not any(map(change, _faults_of(row)))}
            for row in clip["checks"]
        ]
    return clip


def _change(finding: Reply, matched: list[Reply], fps: float | None) -> str | None:
    """How a finding differs from the entries that it matches. An entry with no measures covers any."""
    if not matched:
        return "new"
    if finding["on_screen"] and not any(entry.get("on_screen", True) for entry in matched):
        return "now on screen"
    if finding.get("severity") == "error" and all(entry.get("severity") == "warning" for entry in matched):
        return "worse"
    before = max(float(entry.get("excess", math.inf)) for entry in matched)
    if finding["excess"] > before + max(_NOISE_EXCESS, _NOISE_SHARE * abs(before)):
        return "worse"
    covered = sum(min(e["to_s"], finding["to_s"]) - max(e["from_s"], finding["from_s"]) for e in matched)
    beyond = finding["to_s"] - finding["from_s"] - covered
    # Where spans were joined, the gaps between them count as well.
    return "longer" if beyond > (_NOISE_FRAMES + 0.1) * len(matched) / (fps or 1) else None
