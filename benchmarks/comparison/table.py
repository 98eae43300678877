"""Two tools' times as one line."""

import statistics
from collections.abc import Sequence

from timing import Time, duration, median


def heading(title: str, other: str) -> str:
    ratios = f"{'wall ratio (range)':>24}{'CPU ratio (range)':>24}"
    return f"\n{title:30}{other:>10}{'CPU':>10}{'Pose Lab':>10}{'CPU':>10}{ratios}  required"


def times(rounds: Sequence[Time]) -> str:
    return "".join(f"{duration(seconds):>10}" for seconds in median(rounds)) if rounds else " " * 20


def line(name: str, theirs: Sequence[Time], ours: Sequence[Time], required: float | None) -> str:
    """Each round gives one ratio. The verdict goes by the median of those in wall time."""
    text = f"{name:30}{times(theirs)}{times(ours)}"
    if not theirs:
        return text
    rounds = list(zip(theirs, ours, strict=True))
    walls, cpus = [a.wall / b.wall for a, b in rounds], [a.cpu / b.cpu for a, b in rounds]
    verdict = (
        f"  {required:g}: {'met' if statistics.median(walls) >= required else 'MISSED'}" if required else ""
    )
    return f"{text}{_spread(walls):>24}{_spread(cpus):>24}{verdict}"


def _spread(ratios: Sequence[float]) -> str:
    middle, least, most = (
        f"{ratio:.{int(ratio < 20)}f}" for ratio in (statistics.median(ratios), min(ratios), max(ratios))
    )
    return f"{middle} ({least}-{most})"
