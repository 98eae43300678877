"""Seeing what the player sees, and getting it out of Blender."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, FloatProperty, StringProperty

from poselab.errors import PoseLabError
from poselab.exporting.proof import worst_drift
from poselab.loading.origin import GLTF_SUFFIXES
from poselab.support import work
from poselab.support.files import file_stem
from poselab.support.plain import Reply
from poselab.ui import eye_view, fields, session, viewport
from poselab.ui.operators.base import AsksFirst, AsksForFile, LongOperator, RigOperator, Status
from poselab.ui.panel_state import PanelState

_SUFFIXES = {"FBX": ".fbx", "GLB": ".glb", "JSON": ".pose.json"}


class POSELAB_OT_look_through_eye(RigOperator):
    """See the rig as the player does, or go back. A camera is added if the eye has none"""

    bl_idname = "poselab.look_through_eye"
    bl_label = "Look Through Eye"
    bl_options = {"UNDO"}

    def run(self, context: Any, panel_state: PanelState) -> str:
        view = viewport.view_of(context)
        if view is None:
            raise PoseLabError("There is no 3D view to look through.")
        if viewport.is_through_own_camera(view):
            eye_view.leave(context, view)
        else:
            eye_view.enter(context, panel_state, view)
        return ""


class POSELAB_OT_contact_sheet(LongOperator):
    """Render a labelled sheet, and open it in the Image Editor"""

    bl_idname = "poselab.contact_sheet"
    bl_label = "Render Sheet"
    bl_options: set[str] = set()
    busy_label = "Rendering"

    if not TYPE_CHECKING:
        subject: EnumProperty(
            name="Of",
            description="What the sheet shows",
            items=[
                ("FINDINGS", "Findings", "The clip's worst moments, from the eye and in close-up"),
                ("POSE", "Pose", "The present pose from the eye, both sides and the top"),
            ],
        )

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        subject = properties.bl_rna.properties["subject"].enum_items[properties.subject].description
        return f"{subject}.\n{cls.__doc__}"

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        path = (
            panel_state.lab.render()
            if self.subject == "POSE"
            else await work.call(panel_state.lab.render_findings, panel_state.clip, top=4)
        )["path"]
        viewport.show_image(bpy.data.images.load(path).name)
        return f"Saved {path}"


class POSELAB_OT_render_movie(AsksFirst, LongOperator):
    """Write an .mp4 of the clip from the eye, with its errors marked as they happen, and play it"""

    bl_idname = "poselab.render_movie"
    bl_label = "Render Movie"
    bl_options: set[str] = set()
    busy_label = "Filming"
    needs_clip = True

    if not TYPE_CHECKING:
        clip: fields.given("The clip; the one that is playing if empty")
        beside: fields.flag("Beside Its Original", "Show a copy next to the clip that it was made from", True)
        speed: FloatProperty(
            name="Speed", description="0.25 is four times as slow", default=1, min=0.05, max=1
        )
        open_it: fields.flag("Play", "Open it in this computer's player", True)

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        clip = self.clip_of(panel_state)
        beside = self.beside and panel_state.parent_of(clip) is not None
        path = (await work.call(panel_state.lab.render_movie, clip, None, beside, round(self.speed, 3)))[
            "path"
        ]
        if self.open_it and not bpy.app.background:
            bpy.ops.wm.path_open(filepath=path)
        return f"Saved {path}"


class POSELAB_OT_export(AsksForFile, LongOperator):
    """Write the rig and its clips for a game engine. The file is read back and compared with what you see"""

    bl_idname = "poselab.export"
    bl_label = "Export"
    bl_options: set[str] = set()
    busy_label = "Exporting"

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.fbx;*.glb;*.gltf;*.json")
        check_existing: bpy.props.BoolProperty(
            description="Warn before replacing", default=True, options={"HIDDEN"}
        )
        file_format: EnumProperty(
            name="Format",
            description="The kind of file",
            items=[
                (
                    "DROP_IN",
                    "Drop-In",
                    "A copy of the imported file in which only the changed clips differ",
                    3,
                ),
                ("FBX", "FBX", "Meshes, bones and clips", 0),
                ("GLB", "glTF Binary", "Meshes, bones and clips", 1),
                ("JSON", "Pose JSON", "This clip's bone data, in a folder 'clips' under the one chosen", 2),
            ],
            default="FBX",
        )
        source: StringProperty(
            name="Source", description="The file that the rig was imported from", options={"SKIP_SAVE"}
        )
        engine: EnumProperty(
            name="Engine",
            description="Whose units and axes to use",
            items=[
                ("any", "Any", "Blender's usual settings"),
                *(
                    (name, name.title(), f"As {name.title()} expects")
                    for name in ("unreal", "unity", "godot")
                ),
            ],
        )
        clips: EnumProperty(
            name="Clips",
            description="Which clips to write. A mended clip takes the name and place of its original",
            items=[
                ("PRESENT", "This Clip", "The one that is playing"),
                ("ALL", "All Clips", "Every clip of the rig"),
                ("CHOSEN", "Ticked Clips", "Those that are ticked in the Set panel"),
            ],
        )

    def offers(self, option: str) -> bool:
        if option == "source":
            return bool(self.file_format == "DROP_IN")
        return bool(option == "file_format" or self.file_format != "JSON")

    def check(self, _context: Any) -> bool:
        """Keeps the name's ending in step with the format."""
        before, path = self.filepath, Path(self.filepath)
        suffix = _SUFFIXES.get(self.file_format) or Path(self.source).suffix
        is_either = self.file_format == "DROP_IN" and {suffix.lower(), path.suffix.lower()} <= set(
            GLTF_SUFFIXES
        )
        if path.name and not (path.is_dir() or is_either):
            endings = (end for end in (*_SUFFIXES.values(), ".gltf") if path.name.lower().endswith(end))
            self.filepath = str(path.with_name(path.name[: len(path.name) - len(next(endings, ""))] + suffix))
        return bool(self.filepath != before)

    def invoke(self, context: Any, event: Any) -> Status:
        panel_state, state = session.ready(context), context.window_manager.poselab
        source = panel_state and panel_state.source()
        folder = (
            Path(self.filepath).parent
            if self.filepath
            else panel_state.lab._out_dir
            if panel_state
            else Path()
        )
        name = file_stem(
            panel_state.title_of(panel_state.clip) if panel_state and panel_state.clip else "rig"
        )
        if source:
            self.source, name = str(source), source.name
            if not self.properties.is_property_set("file_format"):
                self.file_format = "DROP_IN"
        if not self.properties.is_property_set("clips"):
            self.clips = "ALL" if all(row.is_chosen for row in state.clips) else "CHOSEN"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        self.filepath = str(folder / name)
        self.check(context)
        return super().invoke(context, event)

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        engine = None if self.engine == "any" else self.engine
        if self.file_format == "JSON":
            reply = panel_state.lab.save_clip(panel_state.playing_clip(), out_dir=self.path.parent)
            reply["path"] = reply["written"][0]
        else:
            drop_in = self.file_format == "DROP_IN" and self._drop_in(panel_state)
            reply = await work.call(
                panel_state.lab.save_rig, self.path, self._chosen(context, panel_state), engine, None, drop_in
            )
        panel_state.replies["export"] = reply
        return f"Wrote {reply['path']}. {verdict(reply)}"

    def _drop_in(self, panel_state: PanelState) -> Path | bool:
        source = Path(bpy.path.abspath(self.source))
        return True if not self.source or source == panel_state.source() else source

    def _chosen(self, context: Any, panel_state: PanelState) -> dict[str, str]:
        """The clip for each name in the file: the newest version of each, unless another is playing."""
        present = {panel_state.title_of(panel_state.clip): panel_state.clip} if panel_state.clip else {}
        if self.clips == "PRESENT":
            keeps_name = (
                panel_state.clip
                and self.file_format != "DROP_IN"
                and not panel_state.is_mended(panel_state.clip)
            )
            return {clip if keeps_name else title: clip for title, clip in present.items()}
        if self.clips == "ALL":
            return {title: own[-1] for title, own in panel_state.rig["versions"].items()} | present
        ticked = [row.name for row in context.window_manager.poselab.clips if row.is_chosen]
        if not ticked:
            raise PoseLabError("No clip is ticked in the Set panel.")
        return {title: clip for title, clip in (panel_state.newest() | present).items() if title in ticked}


def verdict(reply: Reply) -> str:
    if reply.get("changed") == []:
        return "No clip differs from the source's."
    cm, degrees = worst_drift(reply["verified"])
    return f"Read back, it matches within {max(cm, 0.001):.3f} cm and {max(degrees, 0.001):.3f}°."
