"""Pictures to an H.264 movie, through Blender's sequencer and its encoder."""

from collections.abc import Sequence
from pathlib import Path

import bpy

from poselab.errors import PoseLabError, cause_of
from poselab.sheets.studio import rendering
from poselab.support.files import staged


def encode(pictures: Sequence[Path], size: tuple[int, int], fps: float, path: Path) -> None:
    """The pictures lie in one folder."""
    if not bpy.app.build_options.codec_ffmpeg:
        raise PoseLabError("This Blender was built without FFmpeg, so it cannot write a movie.")
    scene = bpy.data.scenes.new("Pose Lab Movie")
    try:
        strip = scene.sequence_editor_create().strips.new_image("Frames", str(pictures[0]), 1, 1)
        for picture in pictures[1:]:
            strip.elements.append(picture.name)
        render = scene.render
        scene.frame_start, scene.frame_end = 1, len(pictures)
        render.resolution_x, render.resolution_y, render.resolution_percentage = *size, 100
        render.fps = max(round(fps), 1)
        render.fps_base, render.dither_intensity, render.use_file_extension = render.fps / fps, 0, False
        scene.view_settings.view_transform = "Standard"
        if hasattr(render.image_settings, "media_type"):
            render.image_settings.media_type = "VIDEO"
        render.image_settings.file_format = "FFMPEG"
        render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.constant_rate_factor = (
            "MPEG4",
            "H264",
            "HIGH",
        )
        with staged(path) as scratch, rendering(scene):
            # Blender puts frame numbers in place of a # in the name that it is given.
            render.filepath = str(pictures[0].with_name("movie.mp4"))
            bpy.ops.render.render(animation=True, scene=scene.name)
            scratch.write_bytes(Path(render.filepath).read_bytes())
    except RuntimeError as error:
        raise PoseLabError(f"Blender could not encode {path}: {cause_of(error)}.") from error
    finally:
        bpy.data.scenes.remove(scene)
