"""Getting a rig to work on, and carrying its set-up between files."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from poselab.animation.owners import Ref
from poselab.errors import PoseLabError
from poselab.exporting.drop_in.patching import open_model
from poselab.lab import Lab
from poselab.loading import origin
from poselab.loading.setup_file import read_settings, rigs_in
from poselab.scene import lost_names, stored_setup, survey
from poselab.support.json_files import parse_json
from poselab.support.plain import plural, unknown
from poselab.ui import fields, kept_results, preferences, roles, session, viewport
from poselab.ui.operators.base import AsksForFile, Operator, RigOperator, Status, warn
from poselab.ui.panel_state import PanelState

# How the errors start that naming bones can mend.
_ARMS_UNKNOWN = ("No arms found", "No bone found")
_NAMING = (
    "bones",
    "arms_meshes",
    "weapon_meshes",
    "parts",
    "point_parts",
    "eye_follows",
    "idle_clip",
    "clips",
    "weapon_rides",
    "weapon_seat",
)


def _adopt(lab: Lab) -> PanelState:
    """Puts a Lab's rig on the panel_state."""
    panel_state = session.panel_state_of(bpy.data.objects[lab.describe()["armature"]], lab)
    panel_state.sync()
    return panel_state


def _frame(context: Any, panel_state: PanelState) -> None:
    """Selects the rig, and shows it from behind its left shoulder."""
    viewport.select_only(context, panel_state.armature.get())
    if view := viewport.view_of(context):
        middle, start = (
            panel_state.lab.to_world(at, "view")["position"] for at in ((0, 30, -18), (-60, -25, 15))
        )
        viewport.look_at(view, middle, 130 / panel_state.rig["cm_per_unit"], start)


def _found(panel_state: PanelState) -> str:
    clips = plural(len(panel_state.rig["clips"]), "clip")
    weapon = "a weapon" if panel_state.rig["weapon_meshes"] else "no weapon"
    arms = "two arms" if len(panel_state.rig["sides"]) == 2 else "one arm"
    doubts = f", with {plural(len(panel_state.rig['doubts']), 'doubt')}" if panel_state.rig["doubts"] else ""
    return f"Found {arms}, {weapon} and {clips}{doubts}"


def _with_found_bones(context: Any) -> Lab:
    lab, stranger, known = Lab(), session.stranger(context), session.rigs(context)
    is_asked_for = stranger and session.shown(context)
    try:
        found = bpy.data.objects[lab.attach()["armature"]]
        # Where the selected armature has no arms, `attach` takes a rig that is set up already.
        if stranger and is_asked_for and found in known:
            lab.attach(armature=stranger.name)
    except PoseLabError as error:
        if str(error).startswith(_ARMS_UNKNOWN) and survey.armatures():
            largest = max(survey.armatures(), key=lambda thing: len(thing.pose.bones))
            session.now.armless = Ref.to(stranger or largest)
        raise
    session.now.armless = None
    return lab


def _with_named_bones(context: Any) -> Lab:
    armature, named = session.armless(context), context.window_manager.poselab.named_bones
    if armature is None:
        raise PoseLabError("Press Set Up Rig first. Bones need naming only if it finds no arms.")
    bones, lab = armature.data.bones, Lab()
    picked = {role: name for role in roles.LABELS if (name := getattr(named, role)) in bones}
    lab.attach(armature=armature.name, bones=roles.completed(picked, bones))
    return lab


def _note_source(panel_state: PanelState) -> None:
    """Blender remembers the file that it last imported only until it imports another."""
    roles, armature = set(panel_state.rig["roles"].values()), panel_state.armature.get()
    for path in origin.last_imports() if origin.file_of(armature) is None else ():
        with suppress(PoseLabError):
            if roles <= set(open_model(path).names):
                origin.note(panel_state.lab._rig().members(), path)


def _prefer_fov(panel_state: PanelState) -> None:
    if panel_state.rig["eye_is_estimate"] and "fov_deg" not in panel_state.settings:
        is_default = preferences.fov_deg() == preferences.DEFAULT_FOV_DEG
        panel_state.lab.adjust(fov_deg=None if is_default else preferences.fov_deg())


class POSELAB_OT_set_up(Operator):
    """Find the arms, the weapon, the eye and the clips of the selected rig"""

    bl_idname = "poselab.set_up"
    bl_label = "Set Up Rig"

    if not TYPE_CHECKING:
        frame_view: fields.flag("Frame the Rig", "Select the rig, and point the view at it", True)
        tidy_bones: fields.flag(
            "Tidy Bones", "Draw bones as lines in place of the glTF importer's balls", True
        )
        use_named_bones: BoolProperty(
            description="Take the bones under Name Bones", options={"HIDDEN", "SKIP_SAVE"}
        )

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return (
            ""
            if survey.armatures() or survey.rig_instances()
            else "The scene has no armature. Import a rig, or add the sample"
        )

    def act(self, context: Any) -> str:
        panel_state = _adopt(
            _with_named_bones(context) if self.use_named_bones else _with_found_bones(context)
        )
        _note_source(panel_state)
        _prefer_fov(panel_state)
        if self.tidy_bones:
            viewport.tidy_bones(panel_state.armature.get())
        if self.frame_view:
            _frame(context, panel_state)
        return _found(panel_state)


class POSELAB_OT_import_rig(AsksForFile, Operator):
    """Open a file's rig in a new scene, and set it up. A skin that File > Import tears comes in whole"""

    bl_idname = "poselab.import_rig"
    bl_label = "Import Rig"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.blend;*.fbx;*.glb;*.gltf")

    def act(self, context: Any) -> str:
        lab = Lab()
        lab.load_rig(self.path)
        panel_state = _adopt(lab)
        _prefer_fov(panel_state)
        if self.path.suffix.lower() != ".blend" and (armature := panel_state.armature.get()):
            # An importer guesses each bone's length, and solid bones would hide the hands.
            armature.data.display_type = "WIRE"
        _frame(bpy.context, panel_state)
        return _found(panel_state)


class POSELAB_OT_add_sample(Operator):
    """Add two arms and a rifle to try Pose Lab on, with a clip that has five faults"""

    bl_idname = "poselab.add_sample"
    bl_label = "Add Sample Rig"
    bl_options = {"UNDO"}

    def act(self, context: Any) -> str:
        lab, frame = Lab(), context.scene.frame_current
        faulty = next(name for name in lab.add_sample()["clips"] if name.startswith("faulty"))
        lab.pose_clip(faulty, 0)
        context.scene.frame_set(frame)
        _frame(context, _adopt(lab))
        return ""


class POSELAB_OT_use_rig(Operator):
    """Select this rig, and work on it"""

    bl_idname = "poselab.use_rig"
    bl_label = "Use Rig"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        armature: fields.given("The rig's armature")

    def act(self, context: Any) -> str:
        rigs = {thing.name: thing for thing in session.rigs(context)}
        if self.armature not in rigs:
            raise unknown("rig", self.armature, list(rigs))
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        context.view_layer.objects.active = None
        viewport.select_only(context, rigs[self.armature])
        session.panel_state_of(rigs[self.armature])
        return ""


class POSELAB_OT_settle_doubt(RigOperator):
    """Take this answer to a close guess"""

    bl_idname = "poselab.settle_doubt"
    bl_label = "Settle Doubt"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        settings: fields.given("Keys of the set-up and their values, as JSON")

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"{cls.__doc__}.\nSets {properties.settings}"

    def run(self, context: Any, panel_state: PanelState) -> str:
        settings = parse_json(self.settings, "The doubt's answer")
        if "armature" not in settings:
            panel_state.lab.adjust(**settings)
            return ""
        lab = Lab()
        lab.attach(**settings)
        lab.adjust()
        viewport.select_only(context, _adopt(lab).armature.get())
        return ""


class POSELAB_OT_remove_setup(RigOperator):
    """Forget all that was stated about this rig, and the findings accepted for it. Its clips stay"""

    bl_idname = "poselab.remove_setup"
    bl_label = "Remove Set-Up"
    bl_options = {"UNDO"}

    def act(self, context: Any) -> str:
        armature: Any = session.armature(context)
        stored_setup.erase(armature)
        armature.pop(kept_results.PROPERTY, None)
        session.now.panel_states.pop(armature.session_uid, None)
        return ""


class POSELAB_OT_forget_names(RigOperator):
    """Forget what was stated and is no longer in the scene, and guess that again. All else stays"""

    bl_idname = "poselab.forget_names"
    bl_label = "Guess Again"
    bl_options = {"UNDO"}

    def act(self, context: Any) -> str:
        armature = session.armature(context)
        stated = stored_setup.read(armature)
        lost = lost_names.lost_in(stated)
        for one in lost:
            stated = stored_setup.merged(stated, lost_names.restated(stated, one, ""))
        # What is there and no longer fits cannot be told from the rest.
        stored_setup.write(
            armature, {key: value for key, value in stated.items() if lost or key not in _NAMING}
        )
        return ""


def _listed_rigs(operator: Any, _context: Any, _typed: str) -> list[str]:
    try:
        return rigs_in(Path(bpy.path.abspath(operator.filepath)))
    except PoseLabError:
        return []


class POSELAB_OT_import_setup(AsksForFile, Operator):
    """Take a rig's settings, or the whole rig, from a rigs.json file"""

    bl_idname = "poselab.import_setup"
    bl_label = "Import rigs.json"
    bl_options = {"UNDO"}

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.json")
        rig: StringProperty(
            name="Rig",
            description="The entry to take. It can stay empty if the file has only one",
            search=_listed_rigs,
            options={"SKIP_SAVE"},
        )
        take: EnumProperty(
            name="Take",
            description="What to take from the entry",
            items=[
                ("SETTINGS", "Settings", "Replace the settings of the present rig"),
                ("RIG", "Whole Rig", "Load the entry's arms, weapon and clips into a new scene"),
            ],
        )

    def invoke(self, context: Any, event: Any) -> Status:
        self.take = "SETTINGS" if survey.armatures() else "RIG"
        return super().invoke(context, event)

    def act(self, context: Any) -> str:
        path, armature = self.path, session.armature(context)
        if self.take == "SETTINGS" and armature is None:
            # A rig that cannot be found without them gets its settings this way.
            lab = Lab()
            lab.attach(**read_settings(path, self.rig or None, ""))
            return _found(_adopt(lab))
        if self.take == "SETTINGS":
            panel_state = session.panel_state_of(armature)
            panel_state.sync()
            panel_state.lab.import_setup(path, self.rig or None)
            return f"Took the settings from {path.name}"
        names = rigs_in(path)
        if not self.rig and len(names) != 1:
            raise PoseLabError(
                f"Choose the rig to load from {path.name}: {', '.join(names) or 'it has none'}."
            )
        lab = Lab(path)
        lab.load_rig(self.rig or names[0])
        panel_state = _adopt(lab)
        _frame(bpy.context, panel_state)
        return _found(panel_state)


class POSELAB_OT_export_setup(AsksForFile, RigOperator):
    """Write this rig's settings and accepted findings to a rigs.json file. The file's other rigs are kept"""

    bl_idname = "poselab.export_setup"
    bl_label = "Export rigs.json"
    bl_options: set[str] = set()

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.json")
        rig: StringProperty(
            name="Rig", description="The entry's name; the armature's if empty", options={"SKIP_SAVE"}
        )

    def invoke(self, context: Any, event: Any) -> Status:
        self.filepath = self.filepath or "rigs.json"
        return super().invoke(context, event)

    def run(self, context: Any, panel_state: PanelState) -> str:
        reply = panel_state.lab.export_setup(self.path, self.rig or None)
        return f"Wrote '{reply['rig']}' to {reply['path']}"


def _axis(name: str, description: str) -> Any:
    axes = [(sign + axis, sign + axis, "") for axis in "XYZ" for sign in "+-"]
    return EnumProperty(name=name, description=description, items=[("AUTO", "By Shape", ""), *axes])


class POSELAB_OT_give_weapon(AsksForFile, RigOperator):
    """Import a weapon, and put it in the rig's hands"""

    bl_idname = "poselab.give_weapon"
    bl_label = "Give Weapon"

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.blend;*.fbx;*.glb;*.gltf")
        side: fields.side("Firing Hand", "r")
        length: fields.cm("Length", "The weapon's length from stock to muzzle. With 0 it is guessed", min=0)
        barrel: _axis("Barrel", "The way that it points in its file")
        up: _axis("Up", "The way that is up in its file")

    def run(self, context: Any, panel_state: PanelState) -> str:
        barrel, up = (None if axis == "AUTO" else axis for axis in (self.barrel, self.up))
        for doubt in panel_state.lab.give_weapon(self.path, self.length or None, self.side, barrel, up)[
            "doubts"
        ]:
            warn(f"{doubt['message']} If it stands wrong, undo, and give it again with Barrel and Up")
        panel_state.forget_poses()
        return "Now give each hand its hold, with Pose > Place Hold"


class POSELAB_OT_bake_rig(RigOperator):
    """Copy the rig and its clips to a new scene, with plain bones in place of constraints. The rig is kept"""

    bl_idname = "poselab.bake_rig"
    bl_label = "Copy with Plain Bones"
    bl_options = {"UNDO"}

    def run(self, context: Any, panel_state: PanelState) -> str:
        scene = panel_state.lab.bake_rig()["scene"]
        del session.now.panel_states[panel_state.armature.uid]
        _adopt(panel_state.lab)
        return f"The copy is in the scene '{scene}'"
