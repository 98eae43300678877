"""Sheets and movies, small enough to go inside a page."""

import base64
from pathlib import Path

import bpy

from poselab.lab import Lab
from poselab.support.files import scratch_folder

_QUALITY = 80


def embedded(sheet: Path) -> str:
    """A PNG as the data address of a JPEG."""
    with scratch_folder() as folder:
        small = folder / "sheet.jpg"
        image = bpy.data.images.load(str(sheet))
        try:
            image.update()
            image.file_format = "JPEG"
            image.save(filepath=str(small), quality=_QUALITY)
        finally:
            bpy.data.images.remove(image)
        return "data:image/jpeg;base64," + base64.b64encode(small.read_bytes()).decode()


def embedded_movie(lab: Lab, clip: str, beside: str | bool = False) -> str:
    with scratch_folder() as folder:
        movie = Path(lab.render_movie(clip, folder / "movie.mp4", beside)["path"])
        return "data:video/mp4;base64," + base64.b64encode(movie.read_bytes()).decode()
