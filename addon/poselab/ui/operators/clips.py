"""Making new clips: recording, importing, retargeting and shifting."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, IntVectorProperty, StringProperty

from poselab.animation.catalogue import scene_fps
from poselab.animation.saving import actions_in
from poselab.batch.report import text_of_unfitted
from poselab.errors import PoseLabError
from poselab.exporting.drop_in.patching import open_model
from poselab.loading.motion_files import clip_name_of
from poselab.scene.recording import Recording
from poselab.support import work
from poselab.support.plain import plural
from poselab.ui import fields
from poselab.ui.operators.base import AsksFirst, AsksForFile, LongOperator, RigOperator, Status, warn
from poselab.ui.panel_state import PanelState

# How far apart recorded keys are offered, in seconds.
_NEXT_KEY_S = 0.5
# A skeleton whose joints are further off than this, in cm, is not quite the rig's.
_MISMATCH_CM = 1.0


def _seconds(panel_state: PanelState, clip: str, frame: float) -> float:
    return float((frame - panel_state.rig["clips"][clip]["first_frame"]) / scene_fps())


def _frames(description: str) -> Any:
    return IntVectorProperty(name="Frames", description=description, size=2)


def _takes_in(operator: Any, _context: Any = None, _typed: str = "") -> list[str]:
    path = Path(bpy.path.abspath(operator.filepath))
    try:
        return _listed_takes(path, path.stat().st_mtime)
    except (PoseLabError, OSError):
        return []


@lru_cache(maxsize=8)
def _listed_takes(path: Path, _modified: float) -> list[str]:
    if path.suffix.lower() == ".blend":
        return sorted(actions_in(path))
    return [clip.imported_as.rpartition("|")[2] for clip in open_model(path).clips]


def _take() -> Any:
    return StringProperty(
        name="Take", description="Which of the file's clips", search=_takes_in, options={"SKIP_SAVE"}
    )


class POSELAB_OT_record_key(RigOperator):
    """Add the present pose to the recording, at this time. The first key starts one"""

    bl_idname = "poselab.record_key"
    bl_label = "Record Pose"
    bl_options = {"UNDO"}

    def run(self, context: Any, panel_state: PanelState) -> str:
        state = context.window_manager.poselab
        recording = Recording.stored_on(panel_state.armature.get()) or Recording(None, scene_fps())
        recording.add_key(panel_state.lab._rig(), round(state.record_at, 3))
        recording.store_on(panel_state.armature.get())
        state.record_at = max(recording.keys) + _NEXT_KEY_S
        return ""


class POSELAB_OT_record_finish(AsksFirst, RigOperator):
    """Make a clip that goes through the recorded poses, and play it"""

    bl_idname = "poselab.record_finish"
    bl_label = "Make Clip"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        title: StringProperty(name="Name", description="What to call the clip", default="Recording")
        ease: fields.flag("Ease", "Slow down into each pose", True)

    @classmethod
    def lack(cls, panel_state: PanelState) -> str:
        return "Record two poses first" if len(panel_state.recorded or ()) < 2 else ""

    def run(self, context: Any, panel_state: PanelState) -> str:
        panel_state.lab._recording = Recording.stored_on(panel_state.armature.get())
        reply = panel_state.lab.record_clip("stop", self.title, ease=self.ease)
        Recording.erase_from(panel_state.armature.get())
        context.window_manager.poselab.record_at = 0
        panel_state.play(reply["clip"])
        return f"{reply['clip']}: {reply['frames']} frames"


class POSELAB_OT_record_discard(RigOperator):
    """Forget the recorded poses"""

    bl_idname = "poselab.record_discard"
    bl_label = "Discard Recording"
    bl_options = {"UNDO"}

    def run(self, context: Any, panel_state: PanelState) -> str:
        Recording.erase_from(panel_state.armature.get())
        context.window_manager.poselab.record_at = 0
        return ""


class POSELAB_OT_import_clip(AsksForFile, RigOperator):
    """Put the motion of an FBX, glTF, BVH, .blend or .pose.json file on this rig, as a new clip"""

    bl_idname = "poselab.import_clip"
    bl_label = "Import Clip"

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.fbx;*.glb;*.gltf;*.bvh;*.blend;*.json")
        title: StringProperty(
            name="Name", description="What to call the clip; as the file if empty", options={"SKIP_SAVE"}
        )
        take: _take()

    def run(self, context: Any, panel_state: PanelState) -> str:
        title = self.title or clip_name_of(self.path)
        reply = panel_state.lab.load_clip(title, self.path, take=self.take or None)
        panel_state.play(reply["clip"])
        if (reply.get("rest_mismatch_cm") or 0) > _MISMATCH_CM:
            warn(f"The file's skeleton is up to {reply['rest_mismatch_cm']:.1f} cm off this rig's")
        return f"{reply['clip']}: {reply['seconds']:g} s"


class POSELAB_OT_retarget(AsksFirst, LongOperator):
    """Make a copy of the clip in which one hand keeps another hold on the weapon"""

    bl_idname = "poselab.retarget"
    bl_label = "Retarget Hand"
    busy_label = "Retargeting"
    needs_clip = needs_weapon = True

    if not TYPE_CHECKING:
        clip: fields.given("The clip; the one that is playing if empty")
        side: fields.side()
        hold: EnumProperty(
            name="Hold",
            description="The hold that the hand is to keep",
            items=[
                ("current", "As Posed Now", "The hold it has now"),
                ("idle", "As at Idle", "Its hold at idle"),
            ],
        )
        is_freed: fields.flag("Leave a Span", "Keep the clip's own motion for some frames, as for a reload")
        free: _frames("The first and last frame on which the hand moves as in the clip")

    def offers(self, option: str) -> bool:
        return bool(option != "free" or self.is_freed)

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        clip = self.clip_of(panel_state)
        start, end = (
            _seconds(panel_state, clip, frame) if self.is_freed else None for frame in sorted(self.free)
        )
        reply = await work.call(
            panel_state.lab.retarget_clip, clip, self.side, hold=self.hold, keep_from_s=start, keep_to_s=end
        )
        panel_state.play(reply["clip"], keep_frame=True)
        return f"Made {reply['clip']}"


class POSELAB_OT_retarget_from(AsksForFile, LongOperator):
    """Carry clips over from another rig's file, with the hands on this rig's weapon"""

    bl_idname = "poselab.retarget_from"
    bl_label = "Retarget from Rig"
    busy_label = "Fitting"
    needs_weapon = True

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.fbx;*.glb;*.gltf;*.blend")
        whole_set: BoolProperty(
            name="All Takes", description="Fit the file's whole set", options={"SKIP_SAVE"}
        )
        take: _take()

    def offers(self, option: str) -> bool:
        return option != "take" or not self.whole_set

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        if not (self.take or self.whole_set) and len(takes := _takes_in(self)) > 1:
            raise PoseLabError(f"Choose a Take, or tick All Takes. {self.path.name} has: {', '.join(takes)}.")
        chosen = self.take if self.take and not self.whole_set else None
        replies = list((await work.call(panel_state.lab.fit_clips, self.path, chosen))["clips"].values())
        for reply in replies:
            for line in [*(doubt["message"] for doubt in reply["doubts"]), *text_of_unfitted(reply)]:
                warn(line)
        panel_state.play(replies[0]["clip"])
        return f"Made {replies[0]['clip'] if len(replies) == 1 else plural(len(replies), 'clip')}"


class POSELAB_OT_shift_hand(LongOperator):
    """Make a copy of the clip with one hand moved over some frames. The arm follows"""

    bl_idname = "poselab.shift_hand"
    bl_label = "Shift Hand"
    busy_label = "Shifting"
    needs_clip = True

    if not TYPE_CHECKING:
        clip: fields.given("The clip; the one that is playing if empty")
        side: fields.side()
        offset: fields.gun_vector("Offset")
        frames: _frames("The first and last frame of the full shift")
        fade: IntProperty(name="Fade Frames", description="Frames to fade in and out over", default=6, min=1)

    def invoke(self, context: Any, _event: Any) -> Status:
        chosen, now = context.window_manager.poselab.chosen(), round(context.scene.frame_current_final)
        self.frames = [round(frame) for frame in chosen.span] if chosen else (now, now)
        return self.ask(context)

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        clip, (first, last), offset = self.clip_of(panel_state), sorted(self.frames), list(self.offset)
        still = [0.0, 0.0, 0.0]
        keys = {first - self.fade: still, first: offset, last: offset, last + self.fade: still}
        reply = await work.call(
            panel_state.lab.shift_hand,
            clip,
            self.side,
            [[_seconds(panel_state, clip, at), by] for at, by in keys.items()],
        )
        panel_state.play(reply["clip"], keep_frame=True)
        return f"Made {reply['clip']}"
