"""Findings gathered by their cause, across clips."""

from collections.abc import Iterable, Mapping, Sequence

from poselab.support.plain import Reply

Located = tuple[str, Reply]
"""A clip's name, and a finding in it."""

_OF_WORST = ("id", "rule", "subject", "side", "worst_at_s", "worst_frame", "value", "unit", "on_screen")


def is_error(finding: Reply) -> bool:
    return bool(finding["severity"] == "error")


def rank(finding: Reply) -> tuple[bool, bool, float]:
    """Sorts the worst first."""
    return not is_error(finding), not finding["on_screen"], -finding["excess"]


def grouped(findings: Mapping[str, Sequence[Reply]]) -> list[list[Located]]:
    """Each cause's findings, worst cause first. First in each is the one that the others follow from."""
    located = sorted(((clip, f) for clip, own in findings.items() for f in own), key=lambda at: rank(at[1]))
    groups: dict[str, list[Located]] = {}
    for clip, finding in located:
        groups.setdefault(finding["cause"], []).append((clip, finding))
    return [
        sorted(group, key=lambda at: (not is_error(at[1]), not cause.startswith(f"{at[1]['rule']}:")))
        for cause, group in groups.items()
    ]


def review_of(findings: Mapping[str, Sequence[Reply]]) -> Reply:
    causes = [_cause(group, findings) for group in grouped(findings)]
    errors = sum(map(is_error, causes))
    return {"clips": list(findings), "errors": errors, "warnings": len(causes) - errors, "causes": causes}


def _cause(group: Sequence[Located], clips: Iterable[str]) -> Reply:
    clip, lead = group[0]
    by_clip = {name: [finding["id"] for own, finding in group if own == name] for name in clips}
    return {
        "id": lead["cause"],
        "severity": lead["severity"],
        "message": lead["summary"],
        "advice": lead["message"].removeprefix(lead["summary"]).strip(),
        "clips": [name for name, ids in by_clip.items() if ids],
        "worst": {"clip": clip} | {key: lead[key] for key in _OF_WORST},
        "findings": {name: ids for name, ids in by_clip.items() if ids},
    }
