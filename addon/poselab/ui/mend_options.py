"""How far a mend may go, and the option that would let a fault be mended."""

import math
from typing import Any

from bpy.props import EnumProperty

from poselab.ui import fields

_AUTO_SHOULDER_CM = 15.0
REMEDIES = {
    "shoulder": "shoulder_cm",
    "weapon": "gun_cm",
    "swing": "max_swing_deg",
    "hands": "'sides'",
    "keep_selected": "'keep'",
    "in_preview": "is not allowed",
}
"""Each option, and how a reason names it."""


def properties(errors_only: bool) -> dict[str, Any]:
    hands = [
        ("both", "Both", "Both arms"),
        *((key, word, f"The {word.lower()} arm") for key, word in fields.SIDES.items()),
    ]
    return {
        "errors_only": fields.flag(
            "Errors Only", "Leave the warnings, which a player would hardly notice", errors_only
        ),
        "hands": EnumProperty(name="Hands", description="The arms that may change", items=hands),
        "in_preview": fields.flag(
            "Preview Range Only", "Change nothing outside the Timeline's preview range"
        ),
        "keep_selected": fields.flag(
            "Keep Selected Bones", "The bones that are selected stay where they are"
        ),
        "auto_shoulder": fields.flag(
            "Auto Shoulders", "Let floating arms' shoulders slide, and a body's stay", True
        ),
        "shoulder": fields.cm(
            "Shoulders", "How far a shoulder may slide", default=_AUTO_SHOULDER_CM, min=0, soft_max=30
        ),
        "weapon": fields.cm(
            "Weapon", "How far the weapon may move, with the hands on it", min=0, soft_max=10
        ),
        "swing": fields.angle(
            "Elbows", "How far an elbow may swing", default=math.pi / 2, min=0, max=math.pi
        ),
        "additive": fields.flag("As a Layer", "Keep the change in an additive NLA layer over the clip"),
    }


NAMES = tuple(properties(True))


def _eased(options: Any, remedy: str) -> tuple[Any, str]:
    """The option's next value, and a button's words for that."""
    shoulder, weapon = min(options.shoulder + 10, 100), min(options.weapon + 2, 100)
    swing = min(options.swing + math.pi / 4, math.pi)
    return {
        "shoulder": (shoulder, f"Let Shoulders Slide {shoulder:.0f} cm"),
        "weapon": (weapon, f"Let Weapon Move {weapon:.0f} cm"),
        "swing": (swing, f"Let Elbows Swing {math.degrees(swing):.0f}°"),
        "hands": ("both", "Mend Both Hands"),
        "keep_selected": (False, "Free the Selected Bones"),
        "in_preview": (False, "Mend the Whole Clip"),
    }[remedy]


def remedies_for(options: Any, reason: str) -> dict[str, str]:
    """Those that the reason names and that can be eased, with their words."""
    named = (key for key, name in REMEDIES.items() if name in reason and f"whatever {name}" not in reason)
    return {
        key: words
        for key in named
        for value, words in [_eased(options, key)]
        if value != getattr(options, key)
    }


def allow(options: Any, remedy: str) -> None:
    setattr(options, remedy, _eased(options, remedy)[0])
    options.auto_shoulder = options.auto_shoulder and remedy != "shoulder"
