"""Properties that several operators share."""

from collections.abc import Callable, Iterable
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, StringProperty

from poselab.lab.holds import STYLES
from poselab.support.plain import Reply
from poselab.ui import session

SIDES = {"l": "Left", "r": "Right"}


def side(name: str = "Hand", default: str = "l") -> Any:
    items = [(key, word, f"The {word.lower()} hand") for key, word in SIDES.items()]
    return EnumProperty(name=name, description="Which hand", items=items, default=default)


def hold_style() -> Any:
    items = [(key, key.title(), text) for key, text in STYLES.items()]
    return EnumProperty(name="Style", description="How the hand takes hold", items=items)


def name_among(name: str, description: str, choices: Callable[[Reply], Iterable[str]], **more: Any) -> Any:
    """Text, with suggestions from the rig's description."""

    def search(_owner: Any, context: Any, _typed: str) -> list[str]:
        panel_state = session.shown(context)
        return list(choices(panel_state.rig)) if panel_state and panel_state.rig else []

    return StringProperty(name=name, description=description, search=search, **more)


def place(name: str, description: str, **more: Any) -> Any:
    return name_among(name, description, lambda rig: [*rig["points"], *rig["body_names"]], **more)


def clip() -> Any:
    text = "The clip to work on; the one that is playing if empty"
    return name_among("Clip", text, lambda rig: rig["clips"], options={"SKIP_SAVE"})


def cm(name: str, description: str, **more: Any) -> Any:
    """A length in real centimetres, whatever the scene's unit and the rig's scale."""
    return FloatProperty(
        name=f"{name} (cm)", description=description, **({"step": 10, "precision": 1} | more)
    )


def angle(name: str, description: str, **more: Any) -> Any:
    return FloatProperty(name=name, description=description, subtype="ANGLE", step=100, precision=1, **more)


def given(description: str) -> Any:
    """Text that the button passes, and the user does not edit."""
    return StringProperty(description=description, options={"HIDDEN", "SKIP_SAVE"})


def flag(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default)


def hidden_flag(description: str) -> Any:
    """One that the button passes."""
    return BoolProperty(description=description, options={"HIDDEN", "SKIP_SAVE"})


def file_filter(patterns: str) -> Any:
    return StringProperty(description="The kinds of file to list", default=patterns, options={"HIDDEN"})


def gun_vector(name: str) -> Any:
    """A place or a shift in the gun frame."""
    text = "To the weapon's left, along its barrel and up"
    return FloatVectorProperty(name=f"{name} (cm)", description=text, subtype="XYZ", precision=1)
