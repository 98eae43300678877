"""Pictures of a pose or a clip's worst moments, drawn from plain data, never from the user's objects."""

import bpy  # noqa: F401 (as a module, Blender provides blf, imbuf and mathutils only once bpy has loaded)

from poselab.sheets.changes import Change, changes_sheet
from poselab.sheets.contact import VIEWS, contact_sheet
from poselab.sheets.moments import moments_sheet
from poselab.sheets.stage import Eye, Moment, Stage, Surface

__all__ = [
    "VIEWS",
    "Change",
    "Eye",
    "Moment",
    "Stage",
    "Surface",
    "changes_sheet",
    "contact_sheet",
    "moments_sheet",
]
