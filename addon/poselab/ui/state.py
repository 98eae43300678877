"""The sidebar's own options. They are kept on the window manager, so they are neither saved nor undone."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from poselab.animation import trials
from poselab.ui import fields, mend_options, roles, rows, session
from poselab.ui.results import KINDS


class POSELAB_finding(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        identifier: StringProperty(name="Identifier", description="The finding's id")
        kind: StringProperty(name="Kind", description="The group of checks that found it")
        message: StringProperty(name="Message", description="What is wrong, and what to do")
        reason: StringProperty(name="Reason", description="Why a mend left it")
        frames: StringProperty(name="Frames", description="When it happens")
        span: FloatVectorProperty(name="Span", description="Its first and last frame", size=2)
        is_error: BoolProperty(name="Error", description="Whether a player would notice it")
        on_screen: BoolProperty(name="On Screen", description="Whether the player sees it")
        is_accepted: BoolProperty(name="Accepted", description="Whether it is to stay as it is")


class POSELAB_clip(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        clip: StringProperty(name="Clip", description="Its newest version")
        state: StringProperty(name="State", description="Whether it is mended, or edited since its check")
        about: StringProperty(name="About", description="All this in words")
        is_checked: BoolProperty(name="Checked", description="Whether it has been checked")
        errors: IntProperty(name="Errors", description="Findings that a player would notice")
        warnings: IntProperty(name="Warnings", description="The other findings")
        is_chosen: BoolProperty(
            name="Export", description="Write this clip when the ticked clips are exported"
        )


class POSELAB_cause(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        identifier: StringProperty(name="Identifier", description="The cause's id")
        message: StringProperty(name="Message", description="What is wrong at its worst, and what to do")
        count: IntProperty(name="Findings", description="How many findings it has")
        is_error: BoolProperty(name="Error", description="Whether a player would notice it")
        is_open: BoolProperty(name="Show Findings", description="List this cause's findings")


class POSELAB_mend_options(bpy.types.PropertyGroup):
    __annotations__ = mend_options.properties(errors_only=True)


def strength() -> Any:
    return FloatProperty(
        name="Strength",
        description="How much of the mend to take. This is a preview, which Keep makes exact",
        subtype="FACTOR",
        min=0,
        max=1,
        default=1,
        options=set(),
        get=trials.strength_of,
        set=trials.set_strength,
    )


def _choose_clip(state: Any, _context: Any) -> None:
    if 0 <= state.playing_row < len(state.clips) and bpy.ops.poselab.choose_clip.poll():
        bpy.ops.poselab.choose_clip("EXEC_DEFAULT", True, clip=state.clips[state.playing_row].clip)


def _catch_up(_state: Any, context: Any) -> None:
    session.now.is_behind = True
    session.redraw(context)


def _go_to_finding(state: Any, _context: Any) -> None:
    if state.chosen() and bpy.ops.poselab.go_to_finding.poll():
        bpy.ops.poselab.go_to_finding("EXEC_DEFAULT", True, finding=state.chosen().identifier)


def _refill(state: Any, context: Any) -> None:
    rows.fill(state, session.ready(context))
    session.redraw(context)


def _redraw(_state: Any, context: Any) -> None:
    session.redraw(context)


def _shows(name: str, description: str, default: bool = True) -> Any:
    return BoolProperty(name=name, description=description, default=default, update=_redraw)


def _lists(name: str, description: str, default: bool = True) -> Any:
    return BoolProperty(name=name, description=description, default=default, update=_refill)


class POSELAB_named_bones(bpy.types.PropertyGroup):
    """Not an operator's options, which Blender forgets when it refuses them."""

    __annotations__ = {
        role: StringProperty(name=label, description=f"The bone for '{role}'")
        for role, label in roles.LABELS.items()
    }


class POSELAB_state(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        findings: CollectionProperty(type=POSELAB_finding, description="What the last check found")
        chosen_row: IntProperty(default=-1, description="The row of the finding that is shown")
        # Only a click goes through this, so that refilling the list goes nowhere.
        active: IntProperty(
            name="Finding",
            description="Click to go to its worst frame",
            get=lambda state: state.chosen_row,
            set=lambda state, row: setattr(state, "chosen_row", row),
            update=_go_to_finding,
        )

        clips: CollectionProperty(type=POSELAB_clip, description="The set")
        playing_row: IntProperty(default=-1, description="The row of the clip that is playing")
        active_clip: IntProperty(
            name="Clip",
            description="Click to play it",
            get=lambda state: state.playing_row,
            set=lambda state, row: setattr(state, "playing_row", row),
            update=_choose_clip,
        )
        causes: CollectionProperty(type=POSELAB_cause, description="The causes of the set's findings")
        show_warnings: BoolProperty(name="Warnings", description="List the causes that have only warnings")
        mend: PointerProperty(type=POSELAB_mend_options, description="How far a mend may go")

        check_clipping: _lists(*KINDS["clipping"])
        check_joints: _lists(*KINDS["joints"])
        check_motion: _lists(*KINDS["motion"])
        check_view: _lists(*KINDS["view"])
        check_unseen: _lists("Include Out of Sight", "List and mend what the player does not see, too")
        show_accepted: _lists("Show Accepted", "List the findings that were accepted, to reopen them", False)

        show_overlay: _shows("Live Overlay", "Check the pose as it changes, and draw the result over the rig")
        show_heat: _shows(
            "Depth", "Colour the skin that is in the weapon or the other arm, brighter if deeper"
        )
        show_arcs: _shows("Joint Limits", "Outline a joint's angle near its limit, and fill what is past it")
        show_contacts: _shows("Contacts", "Dot where each digit and palm touches")
        show_points: _shows("Named Points", "Mark the weapon's named points", False)
        show_capsules: _shows("Capsules", "Draw the capsules that stand for the arms in quick checks", False)
        show_gizmos: _shows(
            "Drag Handles", "Show a ring on the weapon and on each hand, to drag it by", False
        )
        show_ghost: BoolProperty(
            name="Ghost", description="Draw the clip from before where it differs", update=_catch_up
        )
        show_bands: _shows("Timeline Bands", "Draw each finding's frames in the Timeline and the Dope Sheet")

        measure_from: fields.place("From", "A named point, a fingertip or a bone", update=_redraw)
        measure_to: fields.place("To", "A named point, a fingertip or a bone", update=_redraw)
        named_bones: PointerProperty(type=POSELAB_named_bones, description="For arms that were not found")
        side: fields.side()
        hold_style: fields.hold_style()
        record_at: FloatProperty(
            name="Time (s)", description="When in the clip the next key is", min=0, step=10
        )

    def chosen(self) -> Any | None:
        state: Any = self
        return state.findings[state.chosen_row] if 0 <= state.chosen_row < len(state.findings) else None
