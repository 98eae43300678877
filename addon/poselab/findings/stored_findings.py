"""Findings kept for later, as accepted or in a baseline, and how a new finding is matched with them."""

from collections.abc import Iterable
from typing import Any

from poselab.errors import PoseLabError
from poselab.support.plain import Reply, is_finite_number

POSE = "(pose)"
"""What stands for a clip's name where one pose was checked."""

# Times are stored to the millisecond.
_ROUNDING_S = 0.001
_KEPT = ("rule", "subject", "from_s", "to_s")
_SHAPE = '{"clip": NAME, "rule": RULE, "subject": SUBJECT, "from_s": SECONDS, "to_s": SECONDS}'


def stored(clip: str | None, finding: Reply) -> Reply:
    """What is kept of a finding."""
    kept = {key: finding[key] for key in _KEPT}
    return {"clip": clip or POSE} | kept | {"severity": finding.get("severity", "warning")}


def validated(entries: Any, source: str) -> list[Reply]:
    """Stored findings as read from a file. `source` names them in errors. Other keys are kept."""
    if not isinstance(entries, list):
        raise PoseLabError(f"{source} must be a list of {_SHAPE}.")
    for number, entry in enumerate(entries, 1):
        match entry:
            case {
                "clip": str(),
                "rule": str(),
                "subject": str(),
                "from_s": start,
                "to_s": end,
            } if is_finite_number(start) and is_finite_number(end):
                if start > end:
                    raise PoseLabError(f"{source}, entry {number}: 'from_s' is after 'to_s'. Swap them.")
            case _:
                raise PoseLabError(f"{source}, entry {number}, must be {_SHAPE}.")
    return entries


def is_same_fault(entry: Reply, finding: Reply) -> bool:
    """The same rule and subject, over spans that overlap."""
    return bool(
        (entry["rule"], entry["subject"]) == (finding["rule"], finding["subject"])
        and entry["from_s"] <= finding["to_s"] + _ROUNDING_S
        and finding["from_s"] <= entry["to_s"] + _ROUNDING_S
    )


def lasts(finding: Reply, others: Iterable[Reply]) -> bool:
    """Whether any of the others is the same fault."""
    return any(is_same_fault(other, finding) for other in others)


def matches(entry: Reply, clip: str | None, finding: Reply) -> bool:
    return is_same_fault(entry, finding) and is_of_clip(entry, clip)


def is_of_clip(entry: Reply, clip: str | None) -> bool:
    """As everywhere, the name may differ in case, or leave out what an exporter put before a `|`."""
    name = (clip or POSE).casefold()
    return entry["clip"].casefold() in (name, name.rsplit("|", 1)[-1])


def split(
    entries: list[Reply], clip: str | None, findings: Iterable[Reply]
) -> tuple[list[Reply], list[Reply]]:
    """The findings that no entry matches, and those that one does, each in their order."""
    new: list[Reply] = []
    known: list[Reply] = []
    for finding in findings:
        (known if any(matches(entry, clip, finding) for entry in entries) else new).append(finding)
    return new, known
