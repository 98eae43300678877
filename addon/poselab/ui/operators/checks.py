"""Editing a rig's own checks, and the goals of its move search."""

from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty, IntProperty

from poselab.errors import PoseLabError
from poselab.support.plain import Reply
from poselab.ui import fields, session
from poselab.ui.check_types import TYPES
from poselab.ui.operators.base import RigOperator, Status
from poselab.ui.panel_state import PanelState

_ARMS = [
    ("both", "Both", "Both arms"),
    *((key, word, f"The {word.lower()} arm") for key, word in fields.SIDES.items()),
]


def _which_list() -> Any:
    items = [("checks", "Checks", "Run on a clip"), ("goals", "Goals", "Met by the move search")]
    return EnumProperty(description="The list", items=items, options={"HIDDEN"})


def _row() -> Any:
    return IntProperty(
        description="Its place in the list; -1 adds one", default=-1, options={"HIDDEN", "SKIP_SAVE"}
    )


def _listed_at(panel_state: PanelState, setting: str, row: int) -> list[Reply]:
    listed = panel_state.listed(setting)
    if not -1 <= row < len(listed):
        raise PoseLabError(f"There is no row {row} in the rig's {setting}.")
    return listed


class POSELAB_OT_edit_check(RigOperator):
    """Say what must hold"""

    bl_idname = "poselab.edit_check"
    bl_label = "Edit Check"

    if not TYPE_CHECKING:
        setting: _which_list()
        row: _row()
        type: EnumProperty(
            description="What is checked",
            items=[(key, kind.title, kind.description) for key, kind in TYPES.items()],
            options={"HIDDEN"},
        )
        side: EnumProperty(name="Arm", description="Which arm", items=_ARMS)
        parts: EnumProperty(name="Arm", description="Which arm", items=_ARMS)
        body: EnumProperty(
            name="Measure",
            description="What stands for the arms",
            items=[
                ("skin", "Skin", "The deformed mesh"),
                ("capsules", "Capsules", "Fixed capsules, which are quicker"),
            ],
        )
        fingers: fields.flag("Fingers", "Check the digits too", True)
        hold: fields.flag("Must Hold", "Fail where the hand lets go")
        point: fields.place("Point", "A named point, a fingertip or a bone")
        a: fields.place("From", "A named point, a fingertip or a bone")
        b: fields.place("To", "A named point, a fingertip or a bone")
        min: FloatProperty(
            name="At Least", description="From 0, not at all, to 1, fully", min=0, max=1, default=0.5
        )
        max_cm: fields.cm("At Most", "The most that passes", min=0, precision=2, default=0.5)
        max_deg: FloatProperty(
            name="At Most (°)", description="The widest angle that passes", min=0, default=10
        )
        max_pixels: IntProperty(name="At Most (px)", description="Pixels of a screen 1920 wide", min=0)
        max_cm_per_s: FloatProperty(
            name="Speed (cm/s)", description="The fastest that passes", min=0, default=300
        )
        max_deg_per_s: FloatProperty(
            name="Turn (°/s)", description="The fastest that passes", min=0, default=1500
        )
        is_timed: fields.flag("Part of the Clip", "Check only between two times")
        during: FloatVectorProperty(
            name="Seconds", description="From and to, from the clip's start", size=2, min=0
        )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return TYPES[properties.type].description

    def offers(self, option: str) -> bool:
        timing = {"is_timed": self.setting == "checks", "during": self.setting == "checks" and self.is_timed}
        return bool(timing.get(option, option in TYPES[self.type].defaults))

    def invoke(self, context: Any, _event: Any) -> Status:
        panel_state = session.ready(context)
        listed = panel_state.listed(self.setting) if panel_state else []
        check = listed[self.row] if 0 <= self.row < len(listed) else {}
        for key, default in TYPES[self.type].defaults.items():
            # A value from rigs.json may be one that the dialog cannot show, such as coordinates.
            try:
                setattr(self, key, check.get(key, default))
            except (TypeError, ValueError):
                setattr(self, key, default)
        self.is_timed, self.during = "during" in check, check.get("during", (0, 1))
        return self.ask(context, TYPES[self.type].title)

    def run(self, context: Any, panel_state: PanelState) -> str:
        listed = _listed_at(panel_state, self.setting, self.row)
        check = (listed[self.row] if self.row >= 0 else {}) | {"type": self.type}
        for key, default in TYPES[self.type].defaults.items():
            value = getattr(self, key) if self.properties.is_property_set(key) else default
            if value != "" or key not in check:
                check[key] = round(value, 3) if isinstance(value, float) else value
        check.pop("during", None)
        if self.is_timed and self.setting == "checks":
            check["during"] = sorted(round(seconds, 3) for seconds in self.during)
        if "" in check.values():
            raise PoseLabError("Choose a point. To make one, use Place Point under Rig > Set-Up > Points.")
        if self.type == "hold" and check["side"] == "both":
            raise PoseLabError("Choose one arm. Add the check again for the other.")
        panel_state.lab.where([check[key] for key in ("point", "a", "b") if isinstance(check.get(key), str)])
        at = self.row if self.row >= 0 else len(listed)
        panel_state.lab.adjust(**{self.setting: [*listed[:at], check, *listed[at + 1 :]]})
        return ""


class POSELAB_OT_remove_check(RigOperator):
    """Take this off the list"""

    bl_idname = "poselab.remove_check"
    bl_label = "Remove Check"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        setting: _which_list()
        row: _row()

    def run(self, context: Any, panel_state: PanelState) -> str:
        kept = [
            check
            for row, check in enumerate(_listed_at(panel_state, self.setting, self.row))
            if row != self.row
        ]
        panel_state.lab.adjust(**{self.setting: kept or None})
        return ""
