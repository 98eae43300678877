"""Whether the two tools give the same answers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from processes import Remote
from timing import Say

from comparison.rows import POSES_S

_SIDES, _DIGITS = ("l", "r"), ("thumb", "index", "middle", "ring", "pinky")
_NAMES = ["port", "muzzle"] + [
    f"{name}_{side}" for name in ("lowerarm", "hand", *(f"{d}_02" for d in _DIGITS)) for side in _SIDES
]
_RADII_CM = {"forearm": 3.0, "palm": 1.8}
_DIGIT_RADIUS_CM = 0.75

_ANGLES, _POSITIONS, _DEPTHS = "joint angles, degrees", "positions, cm", "depths, cm"
# The peer reads an end joint's bend at rest as 0. Its hand bone points 5 degrees off the line to the middle
# knuckle, from which twist is measured here. Its inside test miscounts overlapping shells.
_END_JOINTS, _TWIST = "end joints of digits, degrees", "wrist twist, degrees"
_INSIDE = "depths of an axis inside the rifle, cm"
_LIMITS = {_ANGLES: 1.0, _POSITIONS: 0.05, _DEPTHS: 0.15, _END_JOINTS: None, _TWIST: None, _INSIDE: None}

Pair = tuple[str, str, float, float]
"""The kind of measure, its name, the peer's value and ours."""


def compare_answers(peer: Remote, ours: Remote, say: Say) -> bool:
    differences = defaultdict(list)
    for seconds in POSES_S:
        for kind, name, theirs, own in _pairs(peer, ours, seconds):
            differences[kind].append(
                (abs(own - theirs), f"{name} at {seconds:.1f} s: {theirs:g} and {own:g}")
            )
    say(f"\n{'Answers':40}{'values':>7}{'worst':>7}{'limit':>7}")
    agree = True
    for kind, limit in _LIMITS.items():
        worst, where = max(differences[kind], default=(0.0, ""))
        is_over = limit is not None and worst > limit + 1e-9
        agree &= not is_over
        verdict = "defined otherwise" if limit is None else "DIFFERS" if is_over else "agrees"
        figures = f"{len(differences[kind]):7}{worst:7.2f}{limit or '':>7}"
        say(f"{kind:40}{figures}  {verdict:19}{where if worst else ''}")
    return agree


def _pairs(peer: Remote, ours: Remote, seconds: float) -> Iterator[Pair]:
    def both(tool: str, **args: Any) -> tuple[Any, Any]:
        return peer.ask(seconds, tool, **args), ours.ask(seconds, tool, **args)

    theirs, own = (dict(_numbers({side: reply[side] for side in _SIDES})) for reply in both("anatomy"))
    for name, value in theirs.items():
        if not name.endswith("_cm"):
            kind = _END_JOINTS if "_03" in name else _TWIST if "twist" in name else _ANGLES
            yield kind, name, value, own[name]
    for frame in ("gun", "arms", "view"):
        theirs, own = (dict(_numbers(reply)) for reply in both("where", names=_NAMES, frame=frame))
        yield from ((_POSITIONS, f"{frame} {name}", value, own[name]) for name, value in theirs.items())
    theirs, own = ({c["segment"]: c["depth_cm"] for c in r["contacts"]} for r in both("clearance", top=99))
    for segment in theirs | own:
        depths = theirs.get(segment, 0.0), own.get(segment, 0.0)
        is_inside = max(depths) > _RADII_CM.get(segment[:-2], _DIGIT_RADIUS_CM)
        yield _INSIDE if is_inside else _DEPTHS, segment, *depths


def _numbers(value: Any, name: str = "") -> Iterator[tuple[str, float]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(part, f"{name} {key}".strip())
    elif isinstance(value, int | float):
        yield name, value
