"""The changes sheet: each fault before and after a mend, from the player's eye and close up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from poselab.sheets import moments
from poselab.sheets.canvas import Canvas
from poselab.sheets.close_up import choose_close_up
from poselab.sheets.heat import heat_scale
from poselab.sheets.photographer import photographer_of
from poselab.sheets.stage import Moment
from poselab.sheets.studio import Studio, open_studio
from poselab.sheets.theme import MARK, PANEL, SEEN, TILE_HEIGHT, TILE_WIDTH


@dataclass(frozen=True)
class Change:
    before: Moment
    after: Moment
    is_mended: bool


def changes_sheet(changes: Sequence[Change], path: Path, title: str, subtitle: str) -> None:
    """Writes a PNG 1280 wide. Before is on the left and after on the right, through the same cameras."""
    scale_cm = heat_scale(moment.stage for change in changes for moment in (change.before, change.after))
    strips = [moments.header(title, subtitle)]
    with open_studio() as studio:
        for number, change in enumerate(changes, start=1):
            verdict = ("Mended", SEEN) if change.is_mended else ("Still a finding", MARK)
            strips += [
                moments.heading(number, change.before, verdict),
                _pictures(studio, change, scale_cm),
                moments.caption(change.before.caption),
            ]
    moments.write_strips(strips, path)


def _pictures(studio: Studio, change: Change, scale_cm: float) -> Canvas:
    close_up = choose_close_up(change.before, np.asarray(change.before.place, dtype=float))
    after = replace(change.after, place=None) if change.is_mended else change.after
    strip = Canvas.blank(2 * TILE_WIDTH, 2 * TILE_HEIGHT, PANEL)
    for left, when, moment in ((0, "Before", change.before), (TILE_WIDTH, "After", after)):
        with photographer_of(studio, moment.stage) as photographer:
            strip.paste(moments.eye_tile(photographer, moment, f"{when}  ·  "), left, 0)
            near = moments.close_up_tile(photographer, moment, close_up, scale_cm, f"{when}  ·  ")
            strip.paste(near, left, TILE_HEIGHT)
    strip.pixels[:, TILE_WIDTH : TILE_WIDTH + 2] = strip.pixels[TILE_HEIGHT - 1 : TILE_HEIGHT + 1] = PANEL
    return strip
