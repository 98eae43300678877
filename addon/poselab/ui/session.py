"""Which rig the sidebar works on, and keeping up with the scene. Nothing here runs on a change of frame."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import bpy

from poselab.animation.owners import Ref
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.scene import stored_setup
from poselab.support import work
from poselab.ui import eye_view, rows
from poselab.ui.panel_state import PanelState

_SETTLE_S = 0.15


@dataclass
class Running:
    """The long work that is under way."""

    operator: str
    label: str
    job: work.Job[str]
    started: float


@dataclass
class _Session:
    panel_states: dict[int, PanelState] = field(default_factory=dict)
    """By the armature's session_uid, the one used last at the end."""
    is_behind: bool = True
    running: Running | None = None
    armless: Ref | None = None
    """The armature in which Set Up Rig last found no arms."""


now = _Session()


def is_set_up(thing: Any) -> bool:
    is_linked = not thing.is_editable and thing.session_uid in now.panel_states
    return thing.type == "ARMATURE" and (stored_setup.PROPERTY in thing or is_linked)


def is_posing(context: Any) -> bool:
    """In other modes each stroke would have the rig read again."""
    return context.mode in ("OBJECT", "POSE")


def rigs(context: Any) -> list[Any]:
    return [thing for thing in context.scene.objects if is_set_up(thing)]


def selected_armatures(context: Any) -> list[Any]:
    """The armatures that the active object is, hangs from or is deformed by, the nearest first."""
    thing, found = context.view_layer.objects.active, []
    while thing:
        found += [one for one in (thing, thing.find_armature()) if one and one.type == "ARMATURE"]
        thing = thing.parent
    return found


def armature(context: Any) -> Any | None:
    """The selected rig, else the one used last, else the scene's first."""
    if selected := next(filter(is_set_up, selected_armatures(context)), None):
        return selected
    for known in reversed(now.panel_states.values()):
        thing = known.armature.get()
        if thing and is_set_up(thing) and context.scene in thing.users_scene:
            return thing
    return next(iter(rigs(context)), None)


def panel_state_of(thing: Any, lab: Lab | None = None) -> PanelState:
    """Makes this the rig that was used last."""
    known = now.panel_states.pop(thing.session_uid, None)
    now.panel_states[thing.session_uid] = known if known and lab is None else PanelState(thing, lab, known)
    return now.panel_states[thing.session_uid]


def shown(context: Any) -> PanelState | None:
    """The present rig as last seen. Drawing may not touch the scene, so catching up is left to a timer."""
    # With no window a timer never runs, and one that opening a file has dropped keeps Blender from ending.
    if now.is_behind and not bpy.app.background and not bpy.app.timers.is_registered(_catch_up_when_idle):
        bpy.app.timers.register(_catch_up_when_idle, first_interval=_SETTLE_S)
    thing = armature(context) if now.panel_states else None
    return now.panel_states.get(thing.session_uid) if thing else None


def ready(context: Any) -> PanelState | None:
    """The same, if its rig could be read."""
    panel_state = shown(context)
    return panel_state if panel_state and panel_state.rig and not panel_state.error else None


def stranger(context: Any) -> Any | None:
    """The selected armature, if it is no part of the present rig or of any other that is set up."""
    selected, panel_state = selected_armatures(context), shown(context)
    is_known = (
        not selected or any(map(is_set_up, selected)) or (panel_state and panel_state.uses(selected[0]))
    )
    return None if is_known else selected[0]


def armless(context: Any) -> Any | None:
    """The armature whose bones the user is asked to name."""
    thing = now.armless and now.armless.get()
    return thing if thing and context.scene in thing.users_scene and not is_set_up(thing) else None


def catch_up(context: Any) -> None:
    thing = armature(context)
    panel_state = panel_state_of(thing) if thing else None
    # The panel shows the error, and the operator that met a warning has reported it.
    with suppress(PoseLabError), warnings.catch_warnings(action="ignore"):
        if panel_state:
            panel_state.sync()
            panel_state.show_ghost(context.window_manager.poselab.show_ghost)
            eye_view.follow(context, panel_state)
    rows.fill(context.window_manager.poselab, panel_state)
    now.is_behind = False
    redraw(context)


def _catch_up_when_idle() -> float | None:
    """Reading a rig plays its clips, which must not happen under a drag or during playback."""
    context = bpy.context
    windows = context.window_manager.windows
    is_dragging = any(op and "UNDO" in op.bl_options for w in windows for op in w.modal_operators)
    is_playing = bool(now.panel_states) and any(window.screen.is_animation_playing for window in windows)
    if now.running or is_dragging or is_playing or bpy.app.is_job_running("RENDER"):
        return 2 * _SETTLE_S
    with context.temp_override(window=windows[0]):
        if is_posing(context) and (now.panel_states or armature(context)):
            catch_up(context)
        now.is_behind = False
    return None


def redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in (area for area in window.screen.areas if area.type in ("VIEW_3D", "DOPESHEET_EDITOR")):
            area.tag_redraw()


def stop_work() -> None:
    if now.running:
        now.running.job.close()
    now.running = None


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _fall_behind(*_: Any) -> None:
    now.is_behind = True


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _forget(*_: Any) -> None:
    stop_work()
    now.panel_states.clear()
    now.is_behind, now.armless = True, None


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _store_results(*_: Any) -> None:
    for panel_state in now.panel_states.values():
        panel_state.store_results()


_HANDLERS = {
    "save_pre": _store_results,
    "depsgraph_update_post": _fall_behind,
    "undo_post": _fall_behind,
    "redo_post": _fall_behind,
    "load_post": _forget,
}


def hook() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unhook() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_catch_up_when_idle):
        bpy.app.timers.unregister(_catch_up_when_idle)
    _forget()
