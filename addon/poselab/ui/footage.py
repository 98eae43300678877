"""The keypoints that the sidebar has loaded, and their stick figure over the rig."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty

from poselab import keypoints
from poselab.animation.catalogue import scene_fps
from poselab.errors import PoseLabError
from poselab.keypoints.puppets import Puppet, main_armature, view_choice
from poselab.keypoints.sticks import STICKS
from poselab.support.json_files import parse_json
from poselab.support.plain import Floats, Reply, to_json
from poselab.ui import paint, session


@dataclass
class Footage:
    name: str = ""
    raw: keypoints.Sequence | None = None
    sequence: keypoints.Sequence | None = None
    """The cleaned one, once there is one."""
    lines: list[str] = field(default_factory=list)
    """What the last step had to tell."""
    is_refused: bool = False
    places: Floats | None = None
    """(frames, 18, 3), in the world."""
    scene: int = 0


now = Footage()
_handles: list[Any] = []


def take(name: str, sequence: keypoints.Sequence | None) -> None:
    vars(now).update(vars(Footage(name, sequence, sequence)))


def armature(context: Any) -> Any:
    return next(iter(session.selected_armatures(context)), None) or main_armature("The scene")


def chosen_map(context: Any) -> Reply | None:
    """None asks for a proposed one."""
    name = context.window_manager.poselab_keypoints.map_text
    if name and name not in bpy.data.texts:
        raise PoseLabError(f"There is no text '{name}'. Choose another map, or clear the field.")
    return parse_json(bpy.data.texts[name].as_string(), name) or {} if name else None


def place_figure(context: Any) -> None:
    """There is no figure while there is no rig to lay it over."""
    options, now.places = context.window_manager.poselab_keypoints, None
    with suppress(PoseLabError):
        if now.sequence:
            figure, core = Puppet(armature(context), options.start).core, now.sequence.core
            used = chosen_map(context) or figure.propose(core, 0.3)
            now.places = figure.lay_over(core, to_json(used), to_json(view_choice(options.view)))
            now.scene = context.scene.session_uid
    session.redraw(context)


def joints_to_draw(context: Any) -> Floats | None:
    """The figure on the present frame."""
    is_shown = context.window_manager.poselab_keypoints.show_figure and context.scene.session_uid == now.scene
    if now.sequence is None or now.places is None or not is_shown:
        return None
    times = now.sequence.times
    seconds = context.scene.frame_current_final / scene_fps()
    return np.asarray(now.places[np.abs(times - times[0] - seconds).argmin()])


def _draw() -> None:
    joints = joints_to_draw(bpy.context) if bpy.context.space_data.overlay.show_overlays else None
    if joints is None:
        return
    with paint.see_through():
        for colour, pairs in STICKS.items():
            ends = joints[pairs]
            ends = ends[np.isfinite(ends).all(axis=(1, 2))].reshape(-1, 3)
            paint.lines(ends, paint.SHADOW, 5)
            paint.lines(ends, (*colour, 1), 3)


def _place_anew(_options: Any, context: Any) -> None:
    place_figure(context)


class POSELAB_keypoints(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        show_figure: BoolProperty(
            name="Stick Figure",
            description="Draw the keypoints over the rig: red is the subject's right, blue their left",
            default=True,
            update=_place_anew,
        )
        map_text: StringProperty(
            name="Map",
            description="The text that says which bones follow which joints. If empty, a map is proposed",
            update=_place_anew,
        )
        view: EnumProperty(
            name="Seen From",
            description="Where the footage's camera stands",
            items=[
                ("auto", "Automatic", "The side that shows most of the limbs"),
                *(
                    (side, side.title(), f"Blender's {side} view")
                    for side in ("front", "back", "left", "right", "top", "bottom")
                ),
                ("camera", "Camera", "The scene's camera"),
            ],
            update=_place_anew,
        )
        start: EnumProperty(
            name="Start From",
            description="The pose from which the bones turn, and whose depth they keep",
            items=[
                ("rest", "Rest Pose", "The armature's rest pose"),
                ("pose", "This Pose", "The pose it has now"),
            ],
            update=_place_anew,
        )


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _forget(*_: Any) -> None:
    take("", None)


def hook() -> None:
    bpy.utils.register_class(POSELAB_keypoints)
    bpy.types.WindowManager.poselab_keypoints = bpy.props.PointerProperty(type=POSELAB_keypoints)
    bpy.app.handlers.load_post.append(_forget)
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unhook() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    bpy.app.handlers.load_post.remove(_forget)
    del bpy.types.WindowManager.poselab_keypoints
    bpy.utils.unregister_class(POSELAB_keypoints)
    _forget()
