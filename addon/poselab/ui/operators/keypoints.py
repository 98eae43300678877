"""Loading, cleaning, mapping, retargeting and comparing keypoints."""

import math
import re
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import FloatProperty, IntProperty, IntVectorProperty, StringProperty

from poselab import keypoints
from poselab.animation.catalogue import scene_fps
from poselab.animation.drafts import unused_name
from poselab.animation.playback import is_assigned
from poselab.errors import PoseLabError
from poselab.keypoints import example, flat_rigs, maps
from poselab.keypoints.puppets import Puppet
from poselab.keypoints.retargeting import worst_miss_deg
from poselab.support.files import file_stem, find_file
from poselab.support.json_files import json_bytes, read_json
from poselab.support.plain import Reply, to_json
from poselab.ui import fields, footage, viewport
from poselab.ui.operators.base import AsksFirst, AsksForFile, Operator

_LAYOUTS = "coco17 coco18 body25 halpe26 halpe136 wholebody133 h36m17 mpii16 mpi15 mediapipe33"


class _Step(Operator):
    """`step` returns the lines for the panel. The last is also reported."""

    needs_sequence = True

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return "Load keypoints first" if cls.needs_sequence and footage.now.sequence is None else ""

    def step(self, context: Any, options: Any) -> list[str]:
        raise NotImplementedError

    def act(self, context: Any) -> str:
        try:
            lines = self.step(context, context.window_manager.poselab_keypoints)
        except keypoints.RefusedError as error:
            footage.now.lines, footage.now.is_refused = [reason["message"] for reason in error.reasons], True
            raise
        footage.now.lines, footage.now.is_refused = lines, False
        footage.place_figure(context)
        return lines[-1]

    @property
    def sequence(self) -> keypoints.Sequence:
        assert footage.now.sequence
        return footage.now.sequence


def _use_map(options: Any, name: str, content: Reply) -> None:
    text = bpy.data.texts.new(name)
    text.from_string(json_bytes(content).decode())
    options.map_text = text.name


def _add_flat_rig(context: Any, flat: flat_rigs.FlatRig) -> Any:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for thing in context.selected_objects:
        thing.select_set(False)
    armature = context.view_layer.objects.active = flat_rigs.build_armature(flat)
    armature.select_set(True)
    return armature


class POSELAB_OT_load_keypoints(AsksForFile, _Step):
    """Read a pose estimator's JSON. For OpenPose, choose the folder or any file in it"""

    bl_idname = "poselab.load_keypoints"
    bl_label = "Load Keypoints"
    bl_options = {"REGISTER"}
    needs_sequence = False

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.json")
        fps: FloatProperty(name="Frame Rate", description="The video's, if the file does not say", min=0)
        size: IntVectorProperty(
            name="Picture Size", description="The video's, if the file does not say", size=2, min=0
        )
        joints: StringProperty(
            name="Layout",
            description="The order of the joints, if the file does not say",
            search=lambda _owner, _context, _typed: _LAYOUTS.split(),
        )
        person: StringProperty(name="Person", description="Whom to take, of several", options={"SKIP_SAVE"})

    def step(self, context: Any, options: Any) -> list[str]:
        path = self.path.parent if re.search(r"\d_keypoints$", self.path.stem) else self.path
        size = tuple(self.size) if all(self.size) else None
        sequence = keypoints.read(
            path, fps=self.fps or None, size=size, layout=self.joints or None, person=self.person or None
        )
        footage.take(path.stem, sequence)
        return [f"Loaded {len(sequence.times)} frames"]


class POSELAB_OT_keypoints_example(_Step):
    """Add a doll, with its map and the shaky keypoints of a wave"""

    bl_idname = "poselab.keypoints_example"
    bl_label = "Add Wave Example"
    needs_sequence = False

    def step(self, context: Any, options: Any) -> list[str]:
        _add_flat_rig(context, flat_rigs.FlatRig.of("The example", to_json(example.doll()), None))
        _use_map(options, "doll map.json", example.doll_map())
        footage.take("wave", example.shaky_wave())
        return ["Press Clean, then Retarget"]


class POSELAB_OT_add_flat_rig(AsksForFile, _Step):
    """Add a rig-c rig.json to the scene as an armature"""

    bl_idname = "poselab.add_flat_rig"
    bl_label = "Add rig-c Rig"
    needs_sequence = False

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.json")

    def step(self, context: Any, options: Any) -> list[str]:
        return [f"Added '{_add_flat_rig(context, flat_rigs.read_flat_rig(find_file(self.path))[0]).name}'"]


class POSELAB_OT_clean_keypoints(AsksFirst, _Step):
    """Take the estimator's spikes and shake out of the keypoints as they were loaded"""

    bl_idname = "poselab.clean_keypoints"
    bl_label = "Clean Keypoints"

    if not TYPE_CHECKING:
        loop: fields.flag("Loop", "The last frame leads into the first")
        legs: IntProperty(
            name="Smooth Legs", description="Frames: 1, or odd from 5", default=5, min=1, max=99
        )
        rest: IntProperty(
            name="Smooth Others", description="Frames: 1, or odd from 5", default=7, min=1, max=99
        )
        hold: fields.flag("Pin Still Joints", "Hold a joint that stands still for half a second", True)
        fill_gaps: IntProperty(name="Fill Gaps", description="The longest gap to fill, in frames", min=0)
        fix_swaps: fields.flag("Fix Swaps", "Put swapped left and right limbs back")
        fix_limbs: fields.flag("Fix Limbs", "Mend errors of up to four frames, found by limb length")
        trunk: FloatProperty(name="Trunk (px)", description="Neck to hips, if the hips are never seen", min=0)

    def step(self, context: Any, options: Any) -> list[str]:
        names = ("loop", "legs", "rest", "hold", "fill_gaps", "fix_swaps", "fix_limbs")
        chosen = {name: getattr(self, name) for name in names}
        footage.now.sequence = keypoints.clean(
            footage.now.raw or self.sequence, trunk=self.trunk or None, **chosen
        )
        return list(self.sequence.lines)


class POSELAB_OT_propose_map(_Step):
    """Find the armature's limbs, and write their map to a text that you can edit"""

    bl_idname = "poselab.propose_map"
    bl_label = "Propose Map"

    def step(self, context: Any, options: Any) -> list[str]:
        armature = footage.armature(context)
        proposed = keypoints.propose_map(armature, self.sequence)
        _use_map(options, f"{armature.name} map.json", proposed)
        return [*maps.lines_of(proposed), f"The map is in the text '{options.map_text}'"]


class POSELAB_OT_load_map(AsksForFile, _Step):
    """Read a map file into a text"""

    bl_idname = "poselab.load_map"
    bl_label = "Load Map"
    needs_sequence = False

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.json")

    def step(self, context: Any, options: Any) -> list[str]:
        _use_map(options, self.path.name, read_json(find_file(self.path)))
        return [f"The map is in the text '{options.map_text}'"]


class POSELAB_OT_retarget_keypoints(AsksFirst, _Step):
    """Key the selected armature to follow the keypoints, as a new action"""

    bl_idname = "poselab.retarget_keypoints"
    bl_label = "Retarget Keypoints"

    if not TYPE_CHECKING:
        animation: StringProperty(
            name="Name", description="The new action's; the footage's if empty", options={"SKIP_SAVE"}
        )
        clamp_bends: fields.flag("Straighten Hinges", "Straighten an elbow or knee that bends the wrong way")
        calm: fields.flag(
            "Calm End-On Limbs", "Bridge limbs that point at the camera, and spread sudden flips"
        )
        carry_idle: fields.flag("Carry Idle", "Loop the idle animation's other tracks into the new one")
        reduce: fields.angle(
            "Reduce Keys", "How far a bone may miss for fewer keys. 0 keys every frame", min=0
        )
        out: StringProperty(
            name="Motion File",
            description="Also write a rig-c motion to this .json file",
            subtype="FILE_PATH",
        )

    @classmethod
    def obstacle(cls, context: Any) -> str:
        sequence = footage.now.sequence
        return super().obstacle(context) or (
            "" if sequence and sequence.is_cleaned else "Clean the keypoints first"
        )

    def offers(self, option: str) -> bool:
        return option != "out" or any(map(flat_rigs.is_built_from_file, bpy.context.scene.objects))

    def step(self, context: Any, options: Any) -> list[str]:
        armature = footage.armature(context)
        puppet = Puppet(armature, options.start)
        result = keypoints.retarget(
            armature,
            self.sequence,
            footage.chosen_map(context),
            animation=unused_name(self.animation or file_stem(footage.now.name), puppet.animation_names()),
            view=options.view,
            start=options.start,
            bends="clamp" if self.clamp_bends else None,
            short=0.35 if self.calm else None,
            flip=90 if self.calm else None,
            carry_idle=self.carry_idle,
            reduce=math.degrees(self.reduce) or None,
            out=bpy.path.abspath(self.out) if self.out and puppet.flat else None,
        )
        if (fps := self.sequence.fps) and abs(fps - scene_fps()) > 0.005:
            result["lines"].append(
                f"The keys keep the footage's {fps:g} fps. The scene runs at {scene_fps():g}."
            )
        viewport.preview(bpy.context, 0, math.ceil(puppet.clips()[result["animation"]].last))
        worst = worst_miss_deg(result)
        return [*result["lines"], f"'{result['animation']}' lands within {worst:.3f}°"]


class POSELAB_OT_compare_keypoints(_Step):
    """List where the animation that is playing departs from the keypoints"""

    bl_idname = "poselab.compare_keypoints"
    bl_label = "Compare with Keypoints"
    bl_options = {"REGISTER"}

    def step(self, context: Any, options: Any) -> list[str]:
        armature = footage.armature(context)
        clips = Puppet(armature, "rest").clips()
        name = next((name for name, clip in clips.items() if is_assigned(clip)), None)
        if name is None:
            raise PoseLabError(f"'{armature.name}' plays no action. Retarget first, or assign one.")
        chosen = footage.chosen_map(context)
        lines = keypoints.compare(
            self.sequence, None, chosen, rig=armature, animation=name, view=options.view
        )["lines"]
        return [*lines, f"Findings in '{name}': {len(lines)}"]
