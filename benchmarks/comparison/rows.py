"""The work that is timed. Both tools get the same calls."""

from dataclasses import dataclass, field
from typing import Any

CLIP, FRAMES, FPS = "bench", 43, 30
DENSE, PLAIN = 50_000, 7_680
"""Triangles in the rifle. It comes with the smaller number."""
POSES_S = tuple(frame / FPS for frame in range(0, FRAMES, 6))

_CHECKS = [
    {"type": "hold", "side": "l"},
    {"type": "hold", "side": "r"},
    {"type": "pop"},
    {"type": "clearance", "ignore": ["palm", "thumb", "index", "middle", "ring", "pinky"], "max_cm": 0.2},
]
_SEARCH = {
    "dofs": {"roll": [-20, 90], "swing": [-20, 40], "pitch": [-15, 20], "up": [-6, 8]},
    "goals": [
        {"type": "faces_eye", "min": 0.5},
        {"type": "visible"},
        {"type": "on_screen", "point": "port"},
        _CHECKS[3],
    ],
}


@dataclass(frozen=True)
class Row:
    tool: str
    args: dict[str, Any]
    required: float | None
    """The least ratio of the peer's time to ours."""
    shown: tuple[str, ...] = ()
    """The keys of the reply that say how much was done."""
    triangles: int = DENSE
    calls: int = 1
    """Each is timed just after a change of pose to the idle."""
    own_args: dict[str, Any] = field(default_factory=dict)
    """What the peer does not take."""


_FRAMES_ONLY = {"between_frames": False}
ROWS = {
    "clearance": Row("clearance", {}, 50, calls=8),
    "grip": Row("grip", {}, 50, calls=8),
    "scan_clip": Row("scan_clip", {"clip": CLIP, "checks": _CHECKS}, 300, ("frames",), own_args=_FRAMES_ONLY),
    "check_set": Row(
        "check_set", {"clip": CLIP}, 300, ("anatomy_break_frames", "grip_break_frames"), own_args=_FRAMES_ONLY
    ),
    "solve": Row("solve", _SEARCH, 300, ("evaluations", "all_met")),
    "fix_clip": Row(
        "fix_clip",
        {"clip": CLIP, "checks": _CHECKS},
        100,
        ("changed_frames", "all_passed_after"),
        own_args=_FRAMES_ONLY,
    ),
    "solve_grip": Row("solve_grip", {"side": "l", "mark": [0, 27, 0]}, 100, ("tried", "passed"), PLAIN),
    "render": Row("render", {}, 3, triangles=PLAIN),
}
BETWEEN_FRAMES = {
    f"{name}, between frames too": Row(name, ROWS[name].args, None)
    for name in ("scan_clip", "check_set", "fix_clip")
}
"""Work that only Pose Lab does."""
