"""Correcting what was guessed about a rig."""

import math
from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, FloatProperty, StringProperty

from poselab.errors import PoseLabError
from poselab.scene import lost_names, stored_setup
from poselab.support.plain import Reply
from poselab.ui import fields, session
from poselab.ui.operators.base import AsksFirst, RigOperator, Status
from poselab.ui.panel_state import PanelState

_AXES = [(axis, axis, f"The world's {axis} axis") for axis in ("+X", "-X", "+Y", "-Y", "+Z", "-Z")]


def axis_name(direction: list[float]) -> str:
    """The nearest of the world's axes."""
    along = max(range(3), key=lambda axis: abs(direction[axis]))
    return ("+" if direction[along] > 0 else "-") + "XYZ"[along]


def _bones_and_objects(_owner: Any, context: Any, _typed: str) -> list[str]:
    return lost_names.nodes_in_scene()


def _selected_names(context: Any) -> list[str]:
    """The selected bones in Pose Mode, else the selected objects."""
    chosen = context.selected_pose_bones if context.mode == "POSE" else context.selected_objects
    return [one.name for one in chosen or ()]


def _restate(context: Any, setting: str, entry: str, name: str) -> bool:
    """Puts a name in a lost one's place, and says whether there was one."""
    armature = session.armature(context)
    stated = stored_setup.read(armature)
    lost = next(
        (one for one in lost_names.lost_in(stated) if (one.setting, one.entry) == (setting, entry)), None
    )
    if lost:
        changed = stored_setup.merged(stated, lost_names.restated(stated, lost, name))
        if any(
            (one.setting, one.entry, one.name) == (setting, entry, name)
            for one in lost_names.lost_in(changed)
        ):
            raise PoseLabError(f"The scene has no '{name}'. Choose one from the list.")
        stored_setup.write(armature, changed)
    return lost is not None


def _choices(operator: Any, _context: Any, _typed: str) -> list[str]:
    is_clip = lost_names.Lost(operator.setting, "", "").is_clip
    return lost_names.clips_in_scene() if is_clip else lost_names.nodes_in_scene()


class POSELAB_OT_restate(AsksFirst, RigOperator):
    """Say what this is called now. All else that was stated stays"""

    bl_idname = "poselab.restate"
    bl_label = "Choose Again"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        setting: fields.given("The key of the set-up")
        entry: fields.given("The entry, if that is a table")
        now: StringProperty(
            name="Now Called", description="Guessed if empty", search=_choices, options={"SKIP_SAVE"}
        )

    def act(self, context: Any) -> str:
        if not _restate(context, self.setting, self.entry, self.now):
            raise PoseLabError("That is not missing any more.")
        return ""


class Correction(RigOperator):
    """Shows a present value, and says in its tooltip how that was guessed."""

    @classmethod
    def guesses(cls, properties: Any) -> tuple[str, ...]:
        return ()

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        panel_state = session.ready(context)
        guessed = panel_state.rig["guessed"] if panel_state else {}
        notes = (f"Guessed: {guessed[key]}" for key in cls.guesses(properties) if key in guessed)
        return ".\n".join([cls.__doc__ or "", *notes])

    def invoke(self, context: Any, _event: Any) -> Status:
        if panel_state := session.ready(context):
            self.start_from(context, panel_state.rig)
        return self.ask(context)

    def start_from(self, context: Any, rig: Reply) -> None:
        """Fills the dialog in."""


class POSELAB_OT_set_bone(Correction):
    """Choose the bone that has this role"""

    bl_idname = "poselab.set_bone"
    bl_label = "Set Bone"

    if not TYPE_CHECKING:
        role: fields.given("The role, such as hand_l")
        bone: StringProperty(
            name="Bone", description="The bone for the role. Guessed if empty", search=_bones_and_objects
        )

    @classmethod
    def guesses(cls, properties: Any) -> tuple[str, ...]:
        return ("bones",)

    def start_from(self, context: Any, rig: Reply) -> None:
        self.bone = rig["roles"].get(self.role, "")

    def act(self, context: Any) -> str:
        return "" if _restate(context, "bones", self.role, self.bone) else super().act(context)

    def run(self, context: Any, panel_state: PanelState) -> str:
        panel_state.lab.adjust(bones={self.role: self.bone or None})
        return ""


class POSELAB_OT_set_meshes(Correction):
    """Use the selected meshes, in place of those listed"""

    bl_idname = "poselab.set_meshes"
    bl_label = "Use Selected Meshes"

    if not TYPE_CHECKING:
        setting: EnumProperty(
            name="As",
            description="What the meshes are",
            items=[
                ("arms_meshes", "Arms", "The skin"),
                ("weapon_meshes", "Weapon", "The weapon and its parts"),
            ],
        )

    @classmethod
    def obstacle(cls, context: Any) -> str:
        has_mesh = any(thing.type == "MESH" for thing in context.selected_objects)
        return super().obstacle(context) or ("" if has_mesh else "Select the meshes first")

    def invoke(self, context: Any, _event: Any) -> Status:
        return self.execute(context)

    def run(self, context: Any, panel_state: PanelState) -> str:
        names = sorted(thing.name for thing in context.selected_objects if thing.type == "MESH")
        other = "weapon_meshes" if self.setting == "arms_meshes" else "arms_meshes"
        left = (
            {other: [name for name in panel_state.rig[other] if name not in names]}
            if other in panel_state.settings
            else {}
        )
        panel_state.lab.adjust(**{self.setting: names} | left)
        return ""


class POSELAB_OT_set_part(Correction):
    """Name a moving part of the weapon, and the bone or object that carries it"""

    bl_idname = "poselab.set_part"
    bl_label = "Set Part"

    if not TYPE_CHECKING:
        part: fields.given("The part to change; a new one if empty")
        title: StringProperty(name="Name", description="What to call the part", default="part")
        carriers: StringProperty(
            name="Carried By",
            description="A bone or object, or several with commas between",
            search=_bones_and_objects,
        )

    def start_from(self, context: Any, rig: Reply) -> None:
        self.title = self.part or "part"
        self.carriers = ", ".join(rig["parts"].get(self.part) or _selected_names(context))

    def run(self, context: Any, panel_state: PanelState) -> str:
        known = _bones_and_objects(self, context, "")
        names = (
            [self.carriers] if self.carriers in known else [name.strip() for name in self.carriers.split(",")]
        )
        if not self.title or not set(names) <= set(known):
            raise PoseLabError("Give the part a name, and choose the bone or object that carries it.")
        riders = {
            at: self.title
            for at, part in panel_state.settings.get("point_parts", {}).items()
            if part == self.part
        }
        panel_state.lab.adjust(parts={self.part: None, self.title: names}, point_parts=riders)
        return ""


class POSELAB_OT_set_scale(Correction):
    """Say how large the rig is, which way it faces, and which clip starts in its idle pose"""

    bl_idname = "poselab.set_scale"
    bl_label = "Set Scale and Facing"

    if not TYPE_CHECKING:
        cm_per_unit: FloatProperty(
            name="One Unit (cm)",
            description="Centimetres in one Blender unit",
            default=100,
            min=1e-6,
            precision=3,
        )
        forward: EnumProperty(
            name="Forward", description="The way the player faces", items=_AXES, default="-Y"
        )
        up: EnumProperty(name="Up", description="The player's up", items=_AXES, default="+Z")
        idle_clip: fields.name_among(
            "Idle Clip",
            "The clip whose first frame is the idle pose. Guessed if empty",
            lambda rig: rig["clips"],
        )

    @classmethod
    def guesses(cls, properties: Any) -> tuple[str, ...]:
        return "cm_per_unit", "forward", "idle_clip"

    def start_from(self, context: Any, rig: Reply) -> None:
        self.cm_per_unit, self.forward, self.up = (
            rig["cm_per_unit"],
            axis_name(rig["forward"]),
            axis_name(rig["up"]),
        )
        panel_state = session.ready(context)
        self.idle_clip = panel_state.settings.get("idle_clip", "") if panel_state else ""

    def act(self, context: Any) -> str:
        return "" if _restate(context, "idle_clip", "", self.idle_clip) else super().act(context)

    def run(self, context: Any, panel_state: PanelState) -> str:
        changes = {
            key: getattr(self, key)
            for key in ("forward", "up")
            if getattr(self, key) != axis_name(panel_state.rig[key])
        }
        if not math.isclose(self.cm_per_unit, panel_state.rig["cm_per_unit"], rel_tol=1e-5):
            changes["cm_per_unit"] = round(self.cm_per_unit, 6)
        if self.idle_clip != panel_state.settings.get("idle_clip", ""):
            changes["idle_clip"] = self.idle_clip or None
        panel_state.lab.adjust(**changes)
        return ""


class POSELAB_OT_set_eye(Correction):
    """Say where the player looks from. That decides what counts as on screen"""

    bl_idname = "poselab.set_eye"
    bl_label = "Set Eye"

    if not TYPE_CHECKING:
        place: EnumProperty(
            name="Place",
            description="Where the eye is",
            items=[
                ("KEEP", "As It Is", "Change only the lens"),
                ("FOLLOW", "Camera or Bone", "At a camera, bone or object, moving with it"),
                ("CURSOR", "3D Cursor", "Fixed at the 3D cursor"),
            ],
        )
        follows: StringProperty(
            name="Follows", description="A camera, bone or object", search=_bones_and_objects
        )
        fov: fields.angle(
            "Field of View",
            "Across the screen",
            default=math.pi / 2,
            min=math.radians(1),
            max=math.radians(170),
        )
        aspect: FloatProperty(name="Aspect", description="Width over height", default=16 / 9, min=0.25, max=8)
        near: fields.cm("Near Plane", "The game draws nothing nearer than this", default=5, min=0.01, max=100)

    @classmethod
    def guesses(cls, properties: Any) -> tuple[str, ...]:
        return ("eye",)

    def offers(self, option: str) -> bool:
        return bool(option != "follows" or self.place == "FOLLOW")

    def start_from(self, context: Any, rig: Reply) -> None:
        self.place, self.follows = "FOLLOW" if rig["eye_follows"] else "KEEP", rig["eye_follows"] or ""
        self.fov, self.aspect, self.near = math.radians(rig["fov_deg"]), rig["aspect"], rig["near_cm"]

    def run(self, context: Any, panel_state: PanelState) -> str:
        lens = {
            "fov_deg": ("fov", math.degrees(self.fov)),
            "aspect": ("aspect", self.aspect),
            "near_cm": ("near", self.near),
        }
        changes: Reply = {
            key: round(value, 4)
            for key, (option, value) in lens.items()
            if self.properties.is_property_set(option) and abs(value - panel_state.rig[key]) > 1e-3
        }
        if self.place == "CURSOR":
            changes |= {
                "eye": panel_state.lab.from_world(context.scene.cursor.location, "arms")["point"],
                "eye_follows": None,
            }
        elif self.place == "FOLLOW" and self.follows != panel_state.rig["eye_follows"]:
            changes |= {"eye": None, "eye_follows": self.follows}
        panel_state.lab.adjust(**changes)
        return ""


class POSELAB_OT_clear_setting(RigOperator):
    """Forget what was stated here. Pose Lab guesses again where it can"""

    bl_idname = "poselab.clear_setting"
    bl_label = "Clear Setting"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        settings: fields.given("The keys of the set-up, with spaces between")
        entry: fields.given("One entry of those tables; all of them if empty")

    def run(self, context: Any, panel_state: PanelState) -> str:
        changes: Reply = {key: {self.entry: None} if self.entry else None for key in self.settings.split()}
        if "parts" in changes:
            riders = panel_state.settings.get("point_parts", {})
            changes["point_parts"] = {at: None for at, part in riders.items() if self.entry in ("", part)}
        panel_state.lab.adjust(**changes)
        return ""
