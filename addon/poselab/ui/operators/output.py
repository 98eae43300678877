"""Seeing what the player sees, and getting it out of Blender."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty

from poselab import work
from poselab.errors import PoseLabError
from poselab.exporting.proof import worst_drift
from poselab.files import file_stem
from poselab.plain import Reply
from poselab.ui import fields, session, viewport
from poselab.ui.bench import Bench
from poselab.ui.operators.base import AsksForFile, LongOperator, RigOperator, Status

_SUFFIXES = {"FBX": ".fbx", "GLB": ".glb", "JSON": ".pose.json"}


class POSELAB_OT_look_through_eye(RigOperator):
    """See the rig as the player does, or go back. A camera is added if the eye has none"""

    bl_idname = "poselab.look_through_eye"
    bl_label = "Look Through Eye"
    bl_options = {"UNDO"}

    def run(self, context: Any, bench: Bench) -> str:
        view = viewport.view_of(context)
        if view is None:
            raise PoseLabError("There is no 3D view to look through.")
        if viewport.is_through_own_camera(view):
            view.use_local_camera, view.region_3d.view_perspective = False, "PERSP"
            return ""
        camera = bpy.data.objects[bench.lab.eye_camera()["camera"]]
        view.use_local_camera, view.camera = True, camera
        view.region_3d.view_perspective = "CAMERA"
        viewport.fit_camera_frame(context, view)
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

    async def perform(self, context: Any, bench: Bench) -> str:
        path = (
            bench.lab.render()
            if self.subject == "POSE"
            else await work.call(bench.lab.render_findings, bench.clip, top=4)
        )["path"]
        viewport.show_image(bpy.data.images.load(path).name)
        return f"Saved {path}"


class POSELAB_OT_export(AsksForFile, LongOperator):
    """Write the rig and its clips for a game engine. The file is read back and compared with what you see"""

    bl_idname = "poselab.export"
    bl_label = "Export"
    bl_options: set[str] = set()
    busy_label = "Exporting"

    if not TYPE_CHECKING:
        filter_glob: fields.file_filter("*.fbx;*.glb;*.json")
        check_existing: bpy.props.BoolProperty(
            description="Warn before replacing", default=True, options={"HIDDEN"}
        )
        file_format: EnumProperty(
            name="Format",
            description="The kind of file",
            items=[
                ("FBX", "FBX", "Meshes, bones and clips"),
                ("GLB", "glTF Binary", "Meshes, bones and clips"),
                ("JSON", "Pose JSON", "This clip's bone data, in a folder 'clips' under the one chosen"),
            ],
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
            ],
        )

    def offers(self, option: str) -> bool:
        return bool(option == "file_format" or self.file_format != "JSON")

    def check(self, _context: Any) -> bool:
        """Keeps the name's ending in step with the format."""
        before, path = self.filepath, Path(self.filepath)
        if path.name and not path.is_dir():
            stem = next(
                (path.name[: -len(s)] for s in _SUFFIXES.values() if path.name.lower().endswith(s)), path.name
            )
            self.filepath = str(path.with_name(stem + _SUFFIXES[self.file_format]))
        return bool(self.filepath != before)

    def invoke(self, context: Any, event: Any) -> Status:
        bench = session.ready(context)
        name = bench.original_of(bench.clip) if bench and bench.clip else "rig"
        self.filepath = (
            str(Path(self.filepath).parent / file_stem(name)) if self.filepath else file_stem(name)
        )
        self.check(context)
        return super().invoke(context, event)

    async def perform(self, context: Any, bench: Bench) -> str:
        if self.file_format == "JSON":
            reply = await work.call(bench.lab.save_clip, bench.playing_clip(), out_dir=self.path.parent)
            reply["path"] = reply["written"][0]
        else:
            reply = await work.call(
                bench.lab.save_rig,
                self.path,
                self._chosen(bench),
                None if self.engine == "any" else self.engine,
            )
        bench.replies["export"] = reply
        return f"Wrote {reply['path']}. {verdict(reply)}"

    def _chosen(self, bench: Bench) -> dict[str, str]:
        """The clip for each name in the file: the last mend of each, unless another version is playing."""
        present = [bench.clip] if bench.clip else []
        if self.clips == "PRESENT":
            return {bench.original_of(clip): clip for clip in present}
        mended = [clip for clip in bench.settings.get("mended_from", ()) if clip in bench.rig["clips"]]
        return {bench.original_of(clip): clip for clip in (*bench.rig["clips"], *mended, *present)}


def verdict(reply: Reply) -> str:
    cm, degrees = worst_drift(reply["verified"])
    return f"Read back, it matches within {max(cm, 0.001):.3f} cm and {max(degrees, 0.001):.3f}°."
