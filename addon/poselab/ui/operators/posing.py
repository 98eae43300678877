"""Posing the weapon and the arms."""

import math
from typing import TYPE_CHECKING, Any

from bpy.props import FloatVectorProperty, IntProperty, StringProperty

from poselab.support import work
from poselab.ui import fields, layout, session
from poselab.ui.operators.base import AsksFirst, LongOperator, RigOperator, Status, warn
from poselab.ui.panel_state import PanelState

_TURNS = {
    "roll": "Lifts the weapon's right side",
    "pitch": "Lifts the muzzle",
    "swing": "Takes the muzzle left",
}
_SHIFTS = {"right": "To the player's right", "forward": "Away from the eye", "up": "Up the screen"}
# A wrist that is this far from where it should be did not get there.
_MISS_CM = 0.1


def _holding_options() -> dict[str, Any]:
    return {
        "pivot": fields.place("Pivot", "The point that the weapon pitches and swings about", default="stock"),
        "keep_l": fields.flag("Left", "The left hand keeps its hold", True),
        "keep_r": fields.flag("Right", "The right hand keeps its hold", True),
    }


def _draw_holding(form: Any, operator: Any) -> None:
    form.prop(operator, "pivot")
    hands = form.row(heading="Keep Hands")
    for side in fields.SIDES:
        hands.prop(operator, f"keep_{side}")


def _kept(operator: Any) -> list[str]:
    return [side for side in fields.SIDES if getattr(operator, f"keep_{side}")]


class POSELAB_OT_move_weapon(RigOperator):
    """Turn and shift the weapon. The hands stay on it, and the arms follow"""

    bl_idname = "poselab.move_weapon"
    bl_label = "Move Weapon"
    needs_weapon = True
    __annotations__ = (
        {name: fields.angle(name.title(), text, options={"SKIP_SAVE"}) for name, text in _TURNS.items()}
        | {name: fields.cm(name.title(), text, options={"SKIP_SAVE"}) for name, text in _SHIFTS.items()}
        | _holding_options()
    )

    def invoke(self, context: Any, event: Any) -> Status:
        status: Status = context.window_manager.invoke_props_popup(self, event)
        return status

    def draw(self, context: Any) -> None:
        form = layout.as_form(self.layout)
        for names in (_TURNS, _SHIFTS):
            column = form.column(align=True)
            for name in names:
                column.prop(self, name)
        _draw_holding(form, self)

    def run(self, context: Any, panel_state: PanelState) -> str:
        by = {name: math.degrees(getattr(self, name)) for name in _TURNS} | {
            n: getattr(self, n) for n in _SHIFTS
        }
        with panel_state.lab.auto_keying():
            reply = panel_state.lab.move_gun(**by, pivot=self.pivot, keep_hands=_kept(self))
        for side, cm in reply["hands_off_their_hold_cm"].items():
            if cm > _MISS_CM:
                warn(
                    f"The {fields.SIDES[side].lower()} arm is too short: its hand is {cm:.1f} cm off its hold"
                )
        return ""


class POSELAB_OT_search_move(AsksFirst, LongOperator):
    """Try moves of the weapon within some ranges, and take the smallest that meets every goal"""

    bl_idname = "poselab.search_move"
    bl_label = "Search Moves"
    busy_label = "Searching"
    needs_weapon = True
    __annotations__ = (
        {
            name: FloatVectorProperty(
                name=f"{name.title()} ({unit})",
                description=f"From the least to the most. {text}",
                size=2,
                default=(-span, span),
                precision=0,
                step=100,
            )
            for moves, unit, span in ((_TURNS, "°", 45), (_SHIFTS, "cm", 5))
            for name, text in moves.items()
        }
        | _holding_options()
        | {
            "samples": IntProperty(
                name="Tries", description="How many moves to try", default=120, min=1, max=10**6
            )
        }
    )

    @classmethod
    def lack(cls, panel_state: PanelState) -> str:
        return "" if panel_state.listed("goals") else "Add a goal first"

    def draw(self, context: Any) -> None:
        column = self.layout.column(align=True)
        for name in (*_TURNS, *_SHIFTS):
            layout.labelled(column, self.properties.bl_rna.properties[name].name).prop(self, name, text="")
        form = layout.as_form(self.layout.column())
        _draw_holding(form, self)
        form.prop(self, "samples")

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        ranges = {name: sorted(getattr(self, name)) for name in (*_TURNS, *_SHIFTS)}
        with panel_state.lab.auto_keying():
            reply = await work.call(
                panel_state.lab.solve,
                ranges,
                panel_state.listed("goals"),
                _kept(self),
                self.pivot,
                self.samples,
            )
        panel_state.replies["solve"] = reply
        if not reply["all_met"]:
            warn("No move meets every goal, so the nearest is shown. Widen the ranges, or ease a goal")
        return ", ".join(f"{name} {value:.1f}" for name, value in reply["best"].items() if value).capitalize()


class POSELAB_OT_slide_part(RigOperator):
    """Slide a moving part back along the barrel from its place at idle"""

    bl_idname = "poselab.slide_part"
    bl_label = "Slide Part"

    if TYPE_CHECKING:
        part: str
    else:
        part: fields.name_among("Part", "The part to slide", lambda rig: rig["parts"])
        back: fields.cm("Back", "How far toward the stock", min=0, soft_max=20)

    @classmethod
    def lack(cls, panel_state: PanelState) -> str:
        return "" if panel_state.rig["parts"] else "The weapon has no parts"

    def invoke(self, context: Any, event: Any) -> Status:
        panel_state = session.ready(context)
        if panel_state and self.part not in panel_state.rig["parts"]:
            self.part = next(iter(panel_state.rig["parts"]))
        status: Status = context.window_manager.invoke_props_popup(self, event)
        return status

    def run(self, context: Any, panel_state: PanelState) -> str:
        with panel_state.lab.auto_keying():
            panel_state.lab.move_part(self.part, self.back)
        return ""


class POSELAB_OT_reach(RigOperator):
    """Bring the wrist to the 3D cursor, or to a named point. The hand keeps its turn"""

    bl_idname = "poselab.reach"
    bl_label = "Reach"

    if not TYPE_CHECKING:
        side: fields.side()
        target: fields.place("Target", "A named point; the 3D cursor if empty", options={"SKIP_SAVE"})

    def run(self, context: Any, panel_state: PanelState) -> str:
        target = self.target or panel_state.lab.from_world(context.scene.cursor.location)["point"]
        with panel_state.lab.auto_keying():
            short = panel_state.lab.reach(self.side, target)["wrist_off_target_cm"]
        if short > _MISS_CM:
            warn(f"The target is out of reach by {short:.1f} cm")
        return ""


class POSELAB_OT_pose_idle(RigOperator):
    """Put the rig in its idle pose"""

    bl_idname = "poselab.pose_idle"
    bl_label = "Go to Idle"
    bl_options = {"UNDO"}

    def run(self, context: Any, panel_state: PanelState) -> str:
        panel_state.lab.pose_idle()
        return ""


class POSELAB_OT_save_snapshot(RigOperator):
    """Remember the present pose until the file is closed"""

    bl_idname = "poselab.save_snapshot"
    bl_label = "Take Snapshot"
    bl_options: set[str] = set()

    if not TYPE_CHECKING:
        snapshot: StringProperty(name="Name", description="What to call the pose", options={"SKIP_SAVE"})

    def run(self, context: Any, panel_state: PanelState) -> str:
        name = self.snapshot or f"Pose {len(panel_state.snapshots) + 1}, frame {context.scene.frame_current}"
        panel_state.lab.snapshot("save", name)
        panel_state.snapshots = list(dict.fromkeys([*panel_state.snapshots, name]))
        return ""


class POSELAB_OT_load_snapshot(RigOperator):
    """Put the rig back in this pose"""

    bl_idname = "poselab.load_snapshot"
    bl_label = "Restore Snapshot"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        snapshot: fields.given("The pose's name")

    def run(self, context: Any, panel_state: PanelState) -> str:
        with panel_state.lab.auto_keying():
            panel_state.lab.snapshot("load", self.snapshot)
        return ""
