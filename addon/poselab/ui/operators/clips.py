"""Making new clips: recording, importing, retargeting and shifting."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty, IntProperty, IntVectorProperty, StringProperty

from poselab.animation.catalogue import scene_fps
from poselab.ui import fields, session
from poselab.ui.bench import Bench
from poselab.ui.operators.base import LongOperator, RigOperator, Status, warn
from poselab.ui.operators.findings import play

# How far apart recorded keys are offered, in seconds.
_NEXT_KEY_S = 0.5
# A skeleton whose joints are further off than this, in cm, is not quite the rig's.
_MISMATCH_CM = 1.0


def _seconds(bench: Bench, clip: str, frame: float) -> float:
    return float((frame - bench.rig["clips"][clip]["first_frame"]) / scene_fps())


def _frames(name: str, description: str) -> Any:
    return IntVectorProperty(name=name, description=description, size=2)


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


class POSELAB_OT_record_finish(RigOperator):
    """Make a clip that goes through the recorded poses, and play it"""

    bl_idname = "poselab.record_finish"
    bl_label = "Make Clip"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        title: StringProperty(name="Name", description="What to call the clip", default="Recording")
        ease: fields.flag("Ease", "Slow down into each pose", True)

    @classmethod
    def obstacle(cls, context: Any) -> str:
        bench = session.ready(context)
        is_short = bench and len(bench.recorded or ()) < 2
        return super().obstacle(context) or ("Record two poses first" if is_short else "")

    def invoke(self, context: Any, _event: Any) -> Status:
        return self.ask(context)

    def run(self, context: Any, bench: Bench) -> str:
        reply = bench.lab.record_clip("stop", self.title, ease=self.ease)
        bench.recorded, context.window_manager.poselab.record_at = None, 0
        play(context, bench, reply["clip"])
        return f"{reply['clip']}: {reply['frames']} frames"


class POSELAB_OT_record_discard(RigOperator):
    """Forget the recorded poses"""

    bl_idname = "poselab.record_discard"
    bl_label = "Discard Recording"
    bl_options: set[str] = set()

    def run(self, context: Any, bench: Bench) -> str:
        bench.recorded, context.window_manager.poselab.record_at = None, 0
        return ""


class POSELAB_OT_import_clip(RigOperator):
    """Put the motion of an FBX, glTF, BVH, .blend or .pose.json file on this rig, as a new clip"""

    bl_idname = "poselab.import_clip"
    bl_label = "Import Clip"

    if not TYPE_CHECKING:
        filepath: fields.file_path()
        filter_glob: fields.file_filter("*.fbx;*.glb;*.gltf;*.bvh;*.blend;*.json")
        title: StringProperty(
            name="Name", description="What to call the clip; as the file if empty", options={"SKIP_SAVE"}
        )
        take: _take()

    def invoke(self, context: Any, _event: Any) -> Status:
        return self.browse(context)

    def run(self, context: Any, bench: Bench) -> str:
        path = Path(bpy.path.abspath(self.filepath))
        reply = bench.lab.load_clip(
            self.title or path.stem.removesuffix(".pose"), path, take=self.take or None
        )
        play(context, bench, reply["clip"])
        if (reply.get("rest_mismatch_cm") or 0) > _MISMATCH_CM:
            warn(f"The file's skeleton is up to {reply['rest_mismatch_cm']:.1f} cm off this rig's")
        return f"{reply['clip']}: {reply['seconds']:g} s"


class POSELAB_OT_retarget(LongOperator):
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
        free: _frames("Frames", "The first and last frame on which the hand moves as in the clip")

    def offers(self, option: str) -> bool:
        return bool(option != "free" or self.is_freed)

    def invoke(self, context: Any, _event: Any) -> Status:
        return self.ask(context)

    def run(self, context: Any, bench: Bench) -> str:
        clip = self.clip_of(bench)
        start, end = (_seconds(bench, clip, frame) if self.is_freed else None for frame in sorted(self.free))
        reply = bench.lab.retarget_clip(clip, self.side, hold=self.hold, keep_from_s=start, keep_to_s=end)
        play(context, bench, reply["clip"], context.scene.frame_current_final)
        return f"Made {reply['clip']}"


class POSELAB_OT_retarget_from(RigOperator):
    """Carry a clip over from another rig's file, with the hands on this rig's weapon"""

    bl_idname = "poselab.retarget_from"
    bl_label = "Retarget from Rig"
    needs_weapon = True

    if not TYPE_CHECKING:
        filepath: fields.file_path()
        filter_glob: fields.file_filter("*.fbx;*.glb;*.gltf;*.blend")
        take: _take()

    def invoke(self, context: Any, _event: Any) -> Status:
        return self.browse(context)

    def run(self, context: Any, bench: Bench) -> str:
        reply = bench.lab.retarget_clip(self.take, source=bpy.path.abspath(self.filepath))
        play(context, bench, reply["clip"])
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
        offset: FloatVectorProperty(
            name="Offset (cm)",
            description="To the weapon's left, along its barrel and up",
            subtype="XYZ",
            precision=1,
        )
        frames: _frames("Frames", "The first and last frame of the full shift")
        fade: IntProperty(name="Fade Frames", description="Frames to fade in and out over", default=6, min=1)

    def invoke(self, context: Any, _event: Any) -> Status:
        chosen, now = context.window_manager.poselab.chosen(), context.scene.frame_current
        self.frames = [round(frame) for frame in chosen.span] if chosen else (now, now)
        return self.ask(context)

    def run(self, context: Any, bench: Bench) -> str:
        clip, (first, last), offset = self.clip_of(bench), sorted(self.frames), list(self.offset)
        still = [0.0, 0.0, 0.0]
        keys = {first - self.fade: still, first: offset, last: offset, last + self.fade: still}
        reply = bench.lab.shift_hand(
            clip, self.side, [[_seconds(bench, clip, at), by] for at, by in keys.items()]
        )
        play(context, bench, reply["clip"], context.scene.frame_current_final)
        return f"Made {reply['clip']}"


CLASSES = (
    POSELAB_OT_record_key,
    POSELAB_OT_record_finish,
    POSELAB_OT_record_discard,
    POSELAB_OT_import_clip,
    POSELAB_OT_retarget,
    POSELAB_OT_retarget_from,
    POSELAB_OT_shift_hand,
)
