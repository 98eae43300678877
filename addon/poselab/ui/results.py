"""What the check of one clip found, and how the sidebar names and groups that."""

from dataclasses import dataclass, field
from typing import Any

from poselab.support.plain import Reply

KINDS = {
    "clipping": ("Clipping", "Skin in the weapon, or one arm in the other"),
    "joints": ("Joints", "Elbows, wrists and digits past their limits"),
    "motion": ("Slips and Pops", "A hand that slides or floats on its grip, or something that jumps"),
    "view": ("View", "An open sleeve on screen, or a mesh through the near plane"),
}
OWN = "own"
"""The kind of a span over which one of the rig's own checks fails."""

_KIND_OF_CHECK = {
    "clearance": "clipping",
    "anatomy": "joints",
    "hold": "motion",
    "grip": "motion",
    "pop": "motion",
    OWN: OWN,
}
_RULE_WORDS = {"hand_in_hand": "overlap", "near_plane": "too near", "sleeve_end": "end", "clipping": "clips"}


@dataclass
class Result:
    findings: list[Reply]
    """Accepted ones too."""
    stamp: Any
    """Differs from the panel state's once the clip or the set-up has changed."""
    own_checks: list[Reply] = field(default_factory=list)
    """A row of `scan_clip` for each of the rig's own checks."""
    is_stale: bool = False


def kind_of(finding: Reply) -> str:
    return _KIND_OF_CHECK.get(finding["check"], "view")


def headline(finding: Reply) -> str:
    """Short enough for a sidebar: `L index curl`."""
    subject, side = finding["subject"], finding["side"]
    if finding["check"] == OWN:
        return str(subject)
    if side and subject.endswith(f"_{side}"):
        subject = f"{side.upper()} {subject[:-2]}"
    rule = str(_RULE_WORDS.get(finding["rule"], finding["rule"])).split("_")
    words = [word for word in rule if word not in ("finger", *subject.split())]
    return " ".join([subject[0].upper() + subject[1:], *words])


def frame_to_show(finding: Reply) -> float:
    """A whole frame, so that keys set next are on one, unless the fault is only there between two."""
    worst = finding["worst_frame"]
    near = sorted((worst // 1, worst // 1 + 1), key=lambda frame: abs(frame - worst))
    within = [frame for frame in near if finding["from_frame"] - 0.25 <= frame <= finding["to_frame"] + 0.25]
    return float(within[0] if within else worst)


def failing_spans(row: Reply, title: str, first_frame: float, fps: float) -> list[Reply]:
    """The spans over which a check fails, in the shape of findings."""

    def span(start: float, end: float) -> Reply:
        holds_worst = start <= row["worst_at_s"] <= end
        times = {"from": start, "to": end, "worst": row["worst_at_s"] if holds_worst else (start + end) / 2}
        return {
            "id": f"{OWN}:{title}:{start:.3f}",
            "check": OWN,
            "rule": OWN,
            "side": None,
            "subject": title,
            "on_screen": True,
            "severity": "error",
            "message": f"Your check '{title}' fails here. Its worst value in the clip is {row['worst']:g}.",
        } | {f"{name}_frame": first_frame + seconds * fps for name, seconds in times.items()}

    return [span(*times) for times in row["failing_s"]]
