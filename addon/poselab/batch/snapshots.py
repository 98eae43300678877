"""Sheets, small enough to go inside a page."""

import base64
from pathlib import Path

import bpy

from poselab.files import scratch_folder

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
