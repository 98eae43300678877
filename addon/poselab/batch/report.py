"""A check or a mend of whole rigs, as data and as text."""

import json
import shlex
from collections.abc import Iterator, Sequence

from poselab.animation.catalogue import resolve_name
from poselab.errors import PoseLabError
from poselab.exporting.proof import worst_drift
from poselab.findings import causes, first_edition, stored_findings
from poselab.findings.stored_findings import POSE
from poselab.lab import Lab
from poselab.support.plain import Reply, plural

SPEC = "poselab-report/1"
# A clip's lists of findings that fail nothing.
_QUIET = {"known": "in the baseline", "accepted": "accepted", "mended": "mended"}
# Of a rig's warnings, the text lists this many causes and counts the rest.
_WARNINGS_LISTED = 3
_MOVES_LISTED = 4
_LISTS = ("findings", "checks", *_QUIET)


def check_rig(lab: Lab, clips: Sequence[str] = (), checks: Sequence[Reply] | None = None) -> Reply:
    """The loaded rig's entry in a report: the named clips, or else all, or else its pose."""
    rig = lab.describe()
    known = list(rig["clips"])
    names = list(dict.fromkeys(resolve_name(name, known) for name in clips)) or played_clips(rig)
    if checks is not None and not names:
        raise PoseLabError(f"{rig['rig']} has no clip to run the list of checks on.")
    checks = lab.settings().get("checks") if checks is None and names else checks
    checked = {}
    for name in names:
        scanned = {} if checks is None else {"checks": lab.scan_clip(name, checks)["checks"]}
        timing = {key: rig["clips"][name][key] for key in ("frames", "fps")}
        checked[name] = timing | _found(lab, name) | scanned
    checked = checked or {POSE: {"frames": 1, "fps": None} | _found(lab, None)}
    rig["doubts"] += lab.review(names)["doubts"] if names else []
    return {"rig": rig, "clips": {name: clip | {"skipped": rig["skipped"]} for name, clip in checked.items()}}


def played_clips(rig: Reply) -> list[str]:
    """All but a long take whose ranges stand for it."""
    return [name for name, clip in rig["clips"].items() if "split_into" not in clip]


def _found(lab: Lab, clip: str | None) -> Reply:
    findings, accepted = lab.findings(clip), lab.accepted_findings(clip)
    entries, known = lab.settings().get("accepted", []), []
    if any(map(first_edition.is_of_first_edition, entries)):
        known = [each for each in findings if not first_edition.change(clip or POSE, each, entries)]
    lists = {"accepted": accepted, "known": known}
    return {"findings": [each for each in findings if each not in known]} | {
        k: v for k, v in lists.items() if v
    }


def entry_of_mend(rig: Reply, mended: Reply) -> Reply:
    """A rig's entry from the reply of `mend`. Its findings are those that stayed."""
    clips = {}
    for name, clip in mended["clips"].items():
        left = [stored_findings.stored(name, finding) for finding in clip["stayed"]]
        clips[name] = {key: rig["clips"][name][key] for key in ("frames", "fps")} | {
            "findings": clip["stayed"],
            "skipped": rig["skipped"],
            "mended_as": clip["clip"],
            "changed_frames": clip["changed_frames"],
            "moved": clip["moved"],
            "before": clip["before"],
            "mended": stored_findings.split(left, name, clip["before"])[0],
        }
    return {"rig": rig, "clips": clips}


def failed_checks(clip: Reply) -> list[Reply]:
    return [row for row in clip.get("checks", ()) if not row["passed"] and not row.get("known")]


def passes(clip: Reply) -> bool:
    is_lenient = clip.get("fail_on") == "error"
    failing = [finding for finding in clip["findings"] if not is_lenient or causes.is_error(finding)]
    return not failing and not failed_checks(clip)


def causes_of(entry: Reply) -> list[Reply]:
    return list(causes.review_of({name: clip["findings"] for name, clip in entry["clips"].items()})["causes"])


def report_of(rigs: list[Reply], errors: list[Reply], skipped: list[Reply]) -> Reply:
    passed = not errors and all(passes(clip) for rig in rigs for clip in rig["clips"].values())
    return {"spec": SPEC, "passed": passed, "rigs": rigs, "errors": errors, "skipped": skipped}


def summary_of(result: Reply) -> str:
    clips = [clip for rig in result["rigs"] for clip in rig["clips"].values()]
    whole = {key: [each for clip in clips for each in clip.get(key, ())] for key in _LISTS}
    summary = f"{plural(len(result['rigs']), 'rig')}, {plural(len(clips), 'clip')}: {verdict(whole)}."
    for rows, what in ((result["errors"], "failed with an error"), (result["skipped"], "skipped")):
        summary += f" {plural(len(rows), 'file')} {what}." if rows else ""
    return summary


def verdict(clip: Reply) -> str:
    failed = failed_checks(clip)
    found = "no new findings" if clip.get("known") and not clip["findings"] else counted(clip["findings"])
    parts = [found, *([f"{plural(len(failed), 'check')} failed"] if failed else [])]
    return "; ".join(parts + [f"{len(clip[key])} {words}" for key, words in _QUIET.items() if clip.get(key)])


def frames_of(finding: Reply) -> str:
    first, last = round(finding["from_frame"]), round(finding["to_frame"])
    return f"frame {first}" if first == last else f"frames {first}-{last}"


def counted(findings: Sequence[Reply]) -> str:
    if not findings:
        return "no findings"
    errors = sum(map(causes.is_error, findings))
    return f"{plural(len(findings), 'finding')} ({plural(errors, 'error')})"


def skips_of(skipped: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(skipped.values()):
        yield f"Skipped: {', '.join(check for check, why in skipped.items() if why == reason)}. {reason}"


def text_of_doubt(doubt: Reply) -> Iterator[str]:
    yield f"Doubt: {doubt['message']}"
    for lead, option in [
        ("To keep it", doubt["chosen"]),
        *(("Or", other) for other in doubt["alternatives"]),
    ]:
        yield f"  {lead}: {' '.join(map(_flag, option['settings'].items()))}  ({option['label']})"


def _flag(setting: tuple[str, object]) -> str:
    key, value = setting
    if key == "eye" and isinstance(value, list):
        return f"--eye={','.join(f'{number:g}' for number in value)}"
    text = (
        value if isinstance(value, str) and value[:1].isalpha() else json.dumps(value, separators=(",", ":"))
    )
    return f"--set {shlex.quote(f'{key}={text}')}"


def text_of(entry: Reply, unfolded: bool = False) -> Iterator[str]:
    """One rig's entry, line by line. Unfolded, it lists every finding under its clip."""
    rig = entry["rig"]
    yield rig["rig"]
    yield from (f"  {line}" for doubt in rig["doubts"] for line in text_of_doubt(doubt))
    yield from (f"  {line}" for line in skips_of(rig["skipped"]))
    yield from _text_of_causes(entry, unfolded)
    for name, clip in entry["clips"].items():
        title = name if clip.get("mended_as", name) == name else f"{name} -> {clip['mended_as']}"
        changed = f", {clip['changed_frames']} changed" if "changed_frames" in clip else ""
        yield f"  {title} ({plural(clip['frames'], 'frame')}{changed}): {verdict(clip)}"
        yield from _text_of_moved(clip.get("moved", {}))
        listed = [finding for finding in clip["findings"] if unfolded or "change" in finding]
        yield from lines_of(clip | {"findings": listed})
    if "saved" in entry:
        yield from text_of_saved(entry["saved"])
    if "sheet" in entry:
        yield f"{'Before and after' if 'saved' in entry else 'Sheet'}: {entry['sheet']}"


def _text_of_moved(moved: Reply) -> Iterator[str]:
    furthest = sorted(moved, key=lambda subject: -moved[subject]["cm"])[:_MOVES_LISTED]
    if furthest:
        yield "    Moved most: " + ", ".join(
            f"{subject} {moved[subject]['cm']:.1f} cm" for subject in furthest
        )


def _text_of_causes(entry: Reply, unfolded: bool) -> Iterator[str]:
    every = causes_of(entry)
    errors = sum(map(causes.is_error, every))
    listed = every if unfolded else every[: errors + _WARNINGS_LISTED]
    for cause in listed:
        yield f"  {cause['severity'].capitalize()}: {cause['message']} {remedy_of(entry, cause)}"
        yield f"    {where_of(cause)}"
    if len(listed) < len(every):
        yield f"  And {plural(len(every) - len(listed), 'more cause')} of warnings, which --warnings lists."


def where_of(cause: Reply) -> str:
    worst, count = cause["worst"], sum(map(len, cause["findings"].values()))
    others = [clip for clip in cause["clips"] if clip != worst["clip"]]
    also = f"; also in {', '.join(others) if len(others) < 4 else plural(len(others), 'other clip')}"
    return f"{worst['clip']}, frame {round(worst['worst_frame'])}{also * bool(others)}" + (
        f" ({count} findings)" * (count > 1)
    )


def remedy_of(entry: Reply, cause: Reply) -> str:
    """After a mend, why the cause stayed."""
    findings = entry["clips"][cause["worst"]["clip"]]["findings"]
    worst = next(finding for finding in findings if finding["id"] == cause["worst"]["id"])
    return str(worst.get("reason", cause["advice"]))


def lines_of(clip: Reply) -> Iterator[str]:
    for rank, finding in enumerate(clip["findings"], 1):
        sight = "error" if causes.is_error(finding) else "on screen" if finding["on_screen"] else "unseen"
        text = f"{finding['summary']} {finding['reason']}" if "reason" in finding else finding["message"]
        change = f"({finding['change']}) " if "change" in finding else ""
        yield f"  {rank:4}. {frames_of(finding):15} {sight:9}  {change}{text}"
    yield from (f"    {line_of_check(row)}" for row in clip.get("checks", ()))


def line_of_check(row: Reply) -> str:
    result = "passed" if row["passed"] else f"FAILED on {row['failing_frames']} frames"
    result = "is as in the baseline" if row.get("known") else result
    return f"{json.dumps(row['check'])} {result}; worst {row['worst']:g} at {row['worst_at_s']} s"


def text_of_saved(reply: Reply) -> Iterator[str]:
    """The reply of `save_rig` or `save_clip`, line by line."""
    yield from (f"Written: {path}" for path in reply.get("written") or [reply["path"]])
    if reply["verified"]:
        cm, degrees = worst_drift(reply["verified"])
        yield f"  Read back, it is within {cm:.4f} cm and {degrees:.4f} degrees of the source."
    yield from (f"  Note: {note}" for note in reply["notes"])


def text_of_view_limits(limits: Reply) -> Iterator[str]:
    for key, name, unit in (("fov_deg", "field of view", "°"), ("aspect", "aspect", "")):
        value, cause = limits[key], limits[f"{key}_set_by"]
        head = f"No {name} is narrow enough" if value is None else f"The widest {name} is {value:g}{unit}"
        if cause is None:
            yield f"{head} or more."
        else:
            what = "shows its cut end" if cause["rule"] == "sleeve_end" else "crosses the near plane"
            yield f"{head}: {cause['subject']} {what} in {cause['clip']}, on frame {cause['frame']:g}."


def text_of_unfitted(fitted: Reply) -> list[str]:
    return [
        f"From {each['from_s']:g} to {each['to_s']:g} s: {each['message']} {each['reason']}"
        for each in fitted.get("unfitted", ())
    ]
