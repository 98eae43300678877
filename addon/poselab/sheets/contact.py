"""The contact sheet: one pose from several sides."""

import math
from collections.abc import Sequence
from pathlib import Path

from poselab.errors import PoseLabError
from poselab.sheets.camera import eye_camera, outside_camera
from poselab.sheets.canvas import Canvas
from poselab.sheets.heat import heat_scale
from poselab.sheets.marks import heat_legend, tile_of
from poselab.sheets.photographer import Photographer, photographer_of
from poselab.sheets.stage import Stage
from poselab.sheets.studio import open_studio
from poselab.sheets.theme import PAPER, TILE_HEIGHT, TILE_WIDTH
from poselab.support.files import write_whole
from poselab.support.plain import unknown

# Each view's label, the way it looks and its up. From the top the barrel lies along the tile's long side.
_OUTSIDE = {
    "right": ("Right side", (-1, 0, 0), (0, 0, 1)),
    "left": ("Left side", (1, 0, 0), (0, 0, 1)),
    "top": ("Top, forward →", (0, 0, -1), (-1, 0, 0)),
    "front": ("Front", (0, -1, 0), (0, 0, 1)),
}
VIEWS = ("eye", *_OUTSIDE)


def contact_sheet(stage: Stage, views: Sequence[str], path: Path, title: str) -> None:
    """Writes a PNG of labelled 640x360 tiles, two across. The first also bears the title."""
    for view in (view for view in views if view not in VIEWS):
        raise unknown("view", view, VIEWS)
    if not views:
        raise PoseLabError(f"A sheet needs at least one view. Choose from {', '.join(VIEWS)}.")
    scale_cm = heat_scale([stage])
    # Heat shows through everything, which would hide what the player sees.
    heated = [view for view in views if view != "eye"] or ["eye"]
    with open_studio() as studio, photographer_of(studio, stage) as photographer:
        tiles = [
            view_tile(photographer, view, scale_cm * (view in heated), "" if index else title)
            for index, view in enumerate(views)
        ]
    if scale_cm:
        heat_legend(tiles[list(views).index(heated[0])], scale_cm)
    sheet = Canvas.blank(TILE_WIDTH * min(len(tiles), 2), TILE_HEIGHT * math.ceil(len(tiles) / 2), PAPER)
    for index, tile in enumerate(tiles):
        sheet.paste(tile, index % 2 * TILE_WIDTH, index // 2 * TILE_HEIGHT)
    sheet.pixels[:, TILE_WIDTH : TILE_WIDTH + 2] = PAPER
    for seam in range(TILE_HEIGHT, sheet.height, TILE_HEIGHT):
        sheet.pixels[seam - 1 : seam + 1] = PAPER
    write_whole(path, sheet.png())


def view_tile(photographer: Photographer, view: str, heat_scale_cm: float = 0, title: str = "") -> Canvas:
    if view == "eye":
        name, camera = "Eye", eye_camera(photographer.stage.eye)
    else:
        name, forward, up = _OUTSIDE[view]
        camera = outside_camera(photographer.stage, forward, up)
    picture = Canvas(photographer.shoot(camera, heat_scale_cm=heat_scale_cm))
    return tile_of(picture, f"{name}  ·  {title}" if title else name)
