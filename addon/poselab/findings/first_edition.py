"""What baselines and accepted findings from before findings had a severity could not have listed.

They go on holding for a file that has not changed, though there are more rules now, some measure
otherwise, and clips are read at their own frame rate.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from poselab.animation.catalogue import ClipSource
from poselab.findings.stored_findings import is_of_clip, matches
from poselab.support.plain import Reply

_LATER_RULES = ("floating", "sunken", "loop", "ends")
_FASTEST_THEN = {"cm/s": 300, "deg/s": 1500}
# Between two samples a measure can rise by this much.
_SAMPLING = {"cm": 0.5, "deg": 10, "%": 10}
# A fault this brief can fall between two samples.
_GRAZES_S = 0.05
# How far the ends of a span may have moved.
_SLACK_S = 0.15


def is_of_first_edition(entry: Reply) -> bool:
    return "severity" not in entry


def _could_miss(finding: Reply) -> bool:
    if finding["rule"] in _LATER_RULES:
        return True
    if finding["rule"] == "pop":
        return bool(finding["value"] <= 1.25 * _FASTEST_THEN[finding["unit"]])
    # Angles are measured as they were, and every rate has the first frame.
    if finding["check"] == "anatomy" and finding["unit"] == "deg" and finding["from_s"] == 0:
        return False
    is_slight = _overshoot(finding["value"], finding) <= _SAMPLING[finding["unit"]]
    is_brief = finding["to_s"] - finding["from_s"] < _GRAZES_S
    return finding["severity"] == "warning" and (is_slight or is_brief or finding["rule"] == "slip")


def change(clip: str, finding: Reply, entries: Iterable[Reply]) -> str | None:
    """Whether a finding is "new" or "worse". The measure itself decides, as `excess` had another scale."""
    widened = finding | {"from_s": finding["from_s"] - _SLACK_S, "to_s": finding["to_s"] + _SLACK_S}
    matched = [entry for entry in entries if matches(entry, clip, widened)]
    if not matched:
        return None if _could_miss(finding) else "new"
    before = max(_overshoot(entry.get("value", finding["value"]), finding) for entry in matched)
    is_worse = _overshoot(finding["value"], finding) > 1.5 * before + _SAMPLING.get(finding["unit"], 0)
    return "worse" if is_worse and finding["severity"] == "error" else None


def _overshoot(value: Any, finding: Reply) -> float:
    return float(abs(value - finding["limit"]))


def with_ranges(entries: list[Reply], clips: Mapping[str, ClipSource]) -> list[Reply]:
    """What was stored of a long take also stands for the clips that Unity cuts from it."""
    cut = []
    for take in (clip for clip in clips.values() if clip.split_into):
        own = [entry for entry in entries if is_of_first_edition(entry) and is_of_clip(entry, take.name)]
        for part in (clips[name] for name in take.split_into if name in clips):
            start = (part.first - take.first) / take.scene_fps
            cut += [
                entry | {"clip": part.name} | {end: entry[end] - start for end in ("from_s", "to_s")}
                for entry in own
            ]
    return entries + cut
