"""A check of whole rigs, as data and as text."""

import json
from collections.abc import Iterator, Sequence

from poselab.animation.catalogue import resolve_name
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.plain import Reply
from poselab.stored_findings import POSE

SPEC = "poselab-report/1"


def check_rig(lab: Lab, clips: Sequence[str] = (), checks: Sequence[Reply] | None = None) -> Reply:
    """The loaded rig's entry in a report: the named clips, or else all, or else its pose."""
    rig = lab.describe()
    names = list(dict.fromkeys(resolve_name(name, list(rig["clips"])) for name in clips)) or list(
        rig["clips"]
    )
    if checks is not None and not names:
        raise PoseLabError(f"{rig['rig']} has no clip to run the list of checks on.")
    checked = {}
    for name in names:
        scanned = {} if checks is None else {"checks": lab.scan_clip(name, checks)["checks"]}
        timing = {key: rig["clips"][name][key] for key in ("frames", "fps")}
        checked[name] = timing | {"findings": lab.findings(name)} | scanned
    checked = checked or {POSE: {"frames": 1, "fps": None, "findings": lab.findings()}}
    return {"rig": rig, "clips": {name: clip | {"skipped": rig["skipped"]} for name, clip in checked.items()}}


def report_of(rigs: list[Reply]) -> Reply:
    clips = [clip for rig in rigs for clip in rig["clips"].values()]
    passed = all(
        not clip["findings"] and all(row["passed"] for row in clip.get("checks", ())) for clip in clips
    )
    return {"spec": SPEC, "passed": passed, "rigs": rigs}


def frames_of(finding: Reply) -> str:
    first, last = round(finding["from_frame"]), round(finding["to_frame"])
    return f"frame {first}" if first == last else f"frames {first}-{last}"


def counted(findings: Sequence[Reply]) -> str:
    if not findings:
        return "no findings"
    seen = sum(finding["on_screen"] for finding in findings)
    return f"{len(findings)} finding{'s' * (len(findings) > 1)}, {seen} on screen"


def skips_of(skipped: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(skipped.values()):
        yield f"Skipped: {', '.join(check for check, why in skipped.items() if why == reason)}. {reason}"


def text_of(entry: Reply) -> Iterator[str]:
    """One rig's entry, line by line."""
    rig = entry["rig"]
    yield rig["rig"]
    yield from (f"  {line}" for line in skips_of(rig["skipped"]))
    for name, clip in entry["clips"].items():
        yield f"  {name} ({clip['frames']} frame{'s' * (clip['frames'] > 1)}): {counted(clip['findings'])}"
        for rank, finding in enumerate(clip["findings"], 1):
            sight = "on screen" if finding["on_screen"] else "unseen"
            yield f"  {rank:4}. {frames_of(finding):15} {sight:9}  {finding['message']}"
        for row in clip.get("checks", ()):
            verdict = "passed" if row["passed"] else f"FAILED on {row['failing_frames']} frames"
            yield f"    {json.dumps(row['check'])} {verdict}; worst {row['worst']:g} at {row['worst_at_s']} s"


def text_of_mend(mended: Reply) -> Iterator[str]:
    """The reply of `mend`, line by line."""
    for name, entry in mended["clips"].items():
        if entry["clip"] == name:
            yield f"  {name}: unchanged, {counted(entry['before'])}"
        else:
            yield f"  {name} -> {entry['clip']}: {entry['changed_frames']} frames changed"
            yield f"    Before: {counted(entry['before'])}. After: {counted(entry['after'])}."
        for rank, finding in enumerate(entry["stayed"], 1):
            yield f"  {rank:4}. {frames_of(finding):15} {finding['message'].split('. ')[0]}. {finding['reason']}"
