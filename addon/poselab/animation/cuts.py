"""The ranges between the cuts of a long take, offered as clips."""

from collections.abc import Mapping, Sequence
from typing import Any

from poselab.animation.catalogue import ClipSource
from poselab.support.plain import Reply, plural


def doubt(take: ClipSource, cuts: Sequence[Sequence[float]], ranges: Mapping[str, Any]) -> Reply:
    """`cuts` has the times before and after each. `ranges` are those that the set-up states already."""
    times = [0.0, *(seconds for cut in cuts for seconds in cut), take.seconds]
    frames = [round(take.scene_frame(seconds), 3) for seconds in times]
    spans = [[first, last] for first, last in zip(frames[::2], frames[1::2], strict=True) if first < last]
    offered = {
        f"{take.name.rsplit('|', 1)[-1]}_{number}": {"clip": take.name, "frames": span}
        for number, span in enumerate(spans, 1)
    }
    places = ", ".join(f"{frame:g}" for frame in frames[2::2])
    return {
        "setting": "clips",
        "message": f"'{take.name}' looks like a long take: it cuts to another clip at frame {places}.",
        "chosen": {"label": "One clip", "settings": {}},
        "alternatives": [{"label": plural(len(spans), "clip"), "settings": {"clips": {**ranges, **offered}}}],
    }
