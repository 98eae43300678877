"""What operators share: errors as reports, ways to start, and long work with progress and Esc."""

import textwrap
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty

from poselab.errors import PoseLabError, PoseLabWarning
from poselab.support import work
from poselab.ui import layout, session
from poselab.ui.panel_state import PanelState
from poselab.ui.wording import in_sidebar

Status = set[str]
NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD_")
"""How the events start that still move the view while an operator waits."""
_TICK_S = 0.03
_REDRAW_S = 0.25
"""A redraw takes the processor from the work, most of all where there is no GPU."""
_REPORT_LETTERS = 90


class Operator(bpy.types.Operator):
    """`act` does the work, and returns what to report."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        reason = "Leave Edit Mode first" if context.mode.startswith("EDIT") else cls.obstacle(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    @classmethod
    def obstacle(cls, context: Any) -> str:
        """Why the button is disabled, if it is."""
        return ""

    def act(self, context: Any) -> str:
        raise NotImplementedError

    def execute(self, context: Any) -> Status:
        return self.guarded(context, lambda: self.finish(self.act(context)))

    def finish(self, message: str | None) -> Status:
        if message:
            self.report({"INFO"}, message)
        return {"FINISHED"}

    def guarded(self, context: Any, step: Callable[[], Status]) -> Status:
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always", PoseLabWarning)
            try:
                status = step()
            except PoseLabError as error:
                status = self._refuse(in_sidebar(str(error)))
            except Exception as error:
                traceback.print_exc()
                status = self._refuse(
                    f"Pose Lab has a bug, please report it: {type(error).__name__}: {error}"
                )
        if "RUNNING_MODAL" not in status:
            for message in dict.fromkeys(str(w.message) for w in raised if w.category is PoseLabWarning):
                self.report({"WARNING"}, in_sidebar(message))
            session.catch_up(context)
        return status

    def _refuse(self, message: str) -> Status:
        # Blender shows a report on one line, however long.
        lines = (
            [message]
            if bpy.app.background
            else textwrap.wrap(message, _REPORT_LETTERS, break_long_words=False, drop_whitespace=False)
        )
        self.report({"ERROR"}, "\n".join(lines))
        return {"CANCELLED"}

    def ask(self, context: Any, title: str | None = None, width: int = 300) -> Status:
        """Opens the options as a dialog."""
        status: Status = context.window_manager.invoke_props_dialog(
            self, width=width, title=title or self.bl_label
        )
        return status

    def draw(self, context: Any) -> None:
        form = layout.as_form(self.layout)
        for name, about in self.properties.bl_rna.properties.items():
            if not about.is_hidden and name != "rna_type" and self.offers(name):
                is_row = name in ("side", "hands")
                (form.row() if is_row else form).prop(self.properties, name, expand=is_row)

    def offers(self, option: str) -> bool:
        """Whether an option applies, given the others."""
        return True


class AsksFirst:
    """For an operator that starts with its options as a dialog."""

    def invoke(self: Any, context: Any, _event: Any) -> Status:
        status: Status = self.ask(context)
        return status


class AsksForFile:
    """For an operator that starts with the file browser. Blender inherits only a plain class's options."""

    if TYPE_CHECKING:
        filepath: str
    else:
        filepath: StringProperty(
            name="File Path", description="The file", subtype="FILE_PATH", options={"HIDDEN"}
        )

    def invoke(self, context: Any, _event: Any) -> Status:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    @property
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))


class RigOperator(Operator):
    """Works on the present rig, in `run`."""

    needs_weapon = False
    needs_clip = False

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if session.armature(context) is None:
            return "Set up a rig first"
        panel_state = session.ready(context)
        if panel_state and cls.needs_weapon and not panel_state.rig["weapon_meshes"]:
            return "This rig has no weapon"
        if panel_state and cls.needs_clip and not panel_state.rig["clips"]:
            return "This rig has no clip"
        return cls.lack(panel_state) if panel_state else ""

    @classmethod
    def lack(cls, panel_state: PanelState) -> str:
        """What else the rig needs before the button can be used."""
        return ""

    def run(self, context: Any, panel_state: PanelState) -> str:
        raise NotImplementedError

    def act(self, context: Any) -> str:
        return self.run(context, _synced_panel_state(context))

    def clip_of(self, panel_state: PanelState) -> str:
        """The option `clip`, or else the clip that is playing."""
        return panel_state.clip_named(self.clip or panel_state.playing_clip())


class LongOperator(RigOperator):
    """From a button, `perform` runs as a `work.Job`, and may be stopped with Esc."""

    busy_label = "Working"
    _timer: Any = None
    _redrawn_at = 0.0

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        raise NotImplementedError

    def run(self, context: Any, panel_state: PanelState) -> str:
        return work.finish(self.perform(context, panel_state))

    async def _synced_steps(self) -> str:
        return await self.perform(bpy.context, _synced_panel_state(bpy.context))

    def execute(self, context: Any) -> Status:
        if bpy.app.background or not self.options.is_invoke or self.options.is_repeat:
            return super().execute(context)
        status = self.begin(context)
        if "RUNNING_MODAL" in status:
            context.window_manager.modal_handler_add(self)
        return status

    def begin(self, context: Any) -> Status:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        job = work.Job(self._synced_steps())
        session.stop_work()
        session.now.running = session.Running(self.bl_idname, self.busy_label, job, time.monotonic())
        self._timer = context.window_manager.event_timer_add(_TICK_S, window=context.window)
        context.window.cursor_modal_set("WAIT")
        return self._advance(context)

    def modal(self, context: Any, event: Any) -> Status:
        if event.type == "ESC" or session.now.running is None:
            self.cancel(context)
            session.catch_up(context)
            self.report({"INFO"}, "Stopped. Nothing was changed")
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._advance(context)
        return {"PASS_THROUGH"} if event.type.startswith(NAVIGATION) else {"RUNNING_MODAL"}

    def _advance(self, context: Any) -> Status:
        running = session.now.running
        assert running
        job = running.job
        status = self.guarded(
            context, lambda: self.finish(job.result) if job.advance() else {"RUNNING_MODAL"}
        )
        if "RUNNING_MODAL" not in status:
            self.cancel(context)
        elif time.monotonic() >= self._redrawn_at + _REDRAW_S:
            self._redrawn_at = time.monotonic()
            context.workspace.status_text_set(_draw_status)
            for region in (region for area in context.screen.areas for region in area.regions):
                if region.type == "UI":
                    region.tag_redraw()
        return status

    def cancel(self, context: Any) -> None:
        session.stop_work()
        if self._timer:
            context.window_manager.event_timer_remove(self._timer)
        self._timer = None
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
        session.redraw(context)


def _synced_panel_state(context: Any) -> PanelState:
    panel_state = session.panel_state_of(session.armature(context))
    panel_state.sync()
    return panel_state


def _draw_status(header: Any, _context: Any) -> None:
    if running := session.now.running:
        bar = header.layout.row()
        bar.ui_units_x = 12
        layout.progress_bar(bar, running)
        header.layout.label(text="  Stop", icon="EVENT_ESC")


def warn(message: str) -> None:
    """Reported once the operator has finished."""
    warnings.warn(message, PoseLabWarning, stacklevel=2)
