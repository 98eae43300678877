"""Making new clips: recording, importing, retargeting and shifting."""

from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, IntProperty, IntVectorProperty, StringProperty

from poselab import work
from poselab.animation.catalogue import scene_fps
from poselab.loading.motion_files import clip_name_of
from poselab.report import text_of_unfitted
from poselab.ui import fields
from poselab.ui.bench import Bench
from poselab.ui.operators.base import AsksFirst, AsksForFile, LongOperator, RigOperator, Status, warn

# How far apart recorded keys are offered, in seconds.
_NEXT_KEY_S = 0.5
# A skeleton whose joints are further off than this, in cm, is not quite the rig's.
_MISMATCH_CM = 1.0


def _seconds(bench: Bench, clip: str, frame: float) -> float:
    return float((frame - bench.rig["clips"][clip]["first_frame"]) / scene_fps())


def _frames(description: str) -> Any:
    return IntVectorProperty(name="Frames", description=description, size=2)


def _take() -> Any:
    return StringProperty(name="Take", description="Which of the file's clips", options={"SKIP_SAVE"})


class POSELAB_OT_record_key(RigOperator):
    """Add the present pose to the recording, at this time. The first key starts one"""

    bl_idname = "poselab.record_key"
    bl_label = "Record Pose"
    bl_options: set[str] = set()

    def run(self, context: Any, bench: Bench) -> str:
        state = context.window_manager.poselab
        if bench.recorded is None:
            bench.lab.record_clip("start", "Recording", fps=scene_fps())
            bench.recorded = []
        bench.recorded = bench.lab.record_clip("key", seconds=round(state.record_at, 3))["keys"]
        state.record_at = max(bench.recorded or [0]) + _NEXT_KEY_S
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
    def lack(cls, bench: Bench) -> str:
        return "Record two poses first" if len(bench.recorded or ()) < 2 else ""

    def run(self, context: Any, bench: Bench) -> str:
        reply = bench.lab.record_clip("stop", self.title, ease=self.ease)
        bench.recorded, context.window_manager.poselab.record_at = None, 0
        bench.play(reply["clip"])
        return f"{reply['clip']}: {reply['frames']} frames"


class POSELAB_OT_record_discard(RigOperator):
    """Forget the recorded poses"""

    bl_idname = "poselab.record_discard"
    bl_label = "Discard Recording"
    bl_options: set[str] = set()

    def run(self, context: Any, bench: Bench) -> str:
        bench.recorded, context.window_manager.poselab.record_at = None, 0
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

    def run(self, context: Any, bench: Bench) -> str:
        title = self.title or clip_name_of(self.path)
        reply = bench.lab.load_clip(title, self.path, take=self.take or None)
        bench.play(reply["clip"])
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

    async def perform(self, context: Any, bench: Bench) -> str:
        clip = self.clip_of(bench)
        start, end = (_seconds(bench, clip, frame) if self.is_freed else None for frame in sorted(self.free))
        reply = await work.call(
            bench.lab.retarget_clip, clip, self.side, hold=self.hold, keep_from_s=start, keep_to_s=end
        )
        bench.play(reply["clip"], keep_frame=True)
        return f"Made {reply['clip']}"


class POSELAB_OT_retarget_from(AsksForFile, RigOperator):
    """Carry a clip over from another rig's file, with the hands on this rig's weapon"""

    bl_idname = "poselab.retarget_from"
    bl_label = "Retarget from Rig"
    needs_weapon = True

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.fbx;*.glb;*.gltf;*.blend")
        take: _take()

    def run(self, context: Any, bench: Bench) -> str:
        reply = bench.lab.retarget_clip(self.take, source=self.path)
        for line in [*(doubt["message"] for doubt in reply["doubts"]), *text_of_unfitted(reply)]:
            warn(line)
        bench.play(reply["clip"])
        return f"Made {reply['clip']}"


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

    async def perform(self, context: Any, bench: Bench) -> str:
        clip, (first, last), offset = self.clip_of(bench), sorted(self.frames), list(self.offset)
        still = [0.0, 0.0, 0.0]
        keys = {first - self.fade: still, first: offset, last: offset, last + self.fade: still}
        reply = await work.call(
            bench.lab.shift_hand,
            clip,
            self.side,
            [[_seconds(bench, clip, at), by] for at, by in keys.items()],
        )
        bench.play(reply["clip"], keep_frame=True)
        return f"Made {reply['clip']}"
