"""The checks and goals that the sidebar offers, and what it asks for each."""

from dataclasses import dataclass

from poselab.support.plain import Reply


@dataclass(frozen=True)
class CheckType:
    title: str
    description: str
    defaults: Reply
    """The keys to ask for."""
    needs_clip: bool = False


TYPES = {
    "clearance": CheckType(
        "Clear of Weapon", "The arms stay out of the weapon", {"parts": "both", "body": "skin", "max_cm": 0.2}
    ),
    "seen_clipping": CheckType("No Seen Cut", "The player sees no cut", {"parts": "both", "max_pixels": 0}),
    "anatomy": CheckType(
        "Within Limits", "Joints stay within their limits", {"side": "both", "fingers": True}
    ),
    "grip": CheckType(
        "Good Grip", "The hand grips with its palm side", {"side": "both", "body": "skin", "hold": False}
    ),
    "hold": CheckType(
        "Keeps Hold", "A hand stays put on the weapon", {"side": "r", "max_cm": 0.5, "max_deg": 10}, True
    ),
    "pop": CheckType(
        "No Pop", "The hands never move too fast", {"max_cm_per_s": 300, "max_deg_per_s": 1500}, True
    ),
    "contact": CheckType("Contact", "Two points stay together", {"a": "index_tip_r", "b": "", "max_cm": 0.5}),
    "barrel": CheckType("Aims Ahead", "The barrel points where the eye looks", {"max_deg": 2}),
    "sights": CheckType("Sights Aligned", "Both sights lie on the eye's axis", {"max_deg": 0.25}),
    "faces_eye": CheckType("Faces Eye", "A surface is turned to the eye", {"point": "", "min": 0.5}),
    "visible": CheckType("Visible", "A point is seen, and not covered", {"point": "", "min": 0.5}),
    "on_screen": CheckType("On Screen", "A point is within the screen", {"point": ""}),
    "sleeve_end": CheckType("Sleeve Hidden", "The open end of an arm is off screen", {"side": "both"}),
    "near_plane": CheckType("Not Too Near", "Nothing in view crosses the near plane", {}),
}


def title_of(check: Reply) -> str:
    """Such as `Visible: port`."""
    kind = TYPES.get(check["type"])
    about = [
        str(check[key]) for key in ("point", "a", "b", "side", "parts") if check.get(key, "both") != "both"
    ]
    title = kind.title if kind else check["type"]
    return (
        f"{title}: {', '.join(name.upper() if len(name) == 1 else name for name in about)}"
        if about
        else title
    )
