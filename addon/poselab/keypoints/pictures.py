"""Sheets of stick figures: a comparison's findings, and a rig under the footage that drives it."""

import math
import warnings
from collections import abc
from typing import Any

import bpy
import numpy as np

from poselab.animation.playback import set_frame
from poselab.errors import PoseLabWarning
from poselab.keypoints.projecting import Projection, project
from poselab.keypoints.puppets import Puppet
from poselab.keypoints.sequences import JOINTS, Sequence
from poselab.keypoints.sticks import STICKS
from poselab.scene.geometry import drawn_triangles, drawn_vertices
from poselab.scene.meshes import deforming_armature
from poselab.sheets.camera import Camera, axes_facing
from poselab.sheets.canvas import Canvas
from poselab.sheets.lettering import shorten
from poselab.sheets.photographer import photographer_of
from poselab.sheets.stage import Eye, Floats, Stage, Surface
from poselab.sheets.studio import Studio, open_studio
from poselab.sheets.theme import INK, MARK, PANEL, PAPER, QUIET_TEXT, TEXT
from poselab.support.plain import Reply

_HEIGHT = 320
_GAP = 4
_MOST_ROWS = 60
_MOMENTS = 6
_MIDPOINTS = {"mid_hip": ("r_hip", "l_hip"), "mid_shoulder": ("r_shoulder", "l_shoulder")}


class _Framing:
    """Fits points into a tile."""

    def __init__(self, points: Floats, width: int, fill: float) -> None:
        seen = points[np.isfinite(points).all(axis=-1)].reshape(-1, 2)
        low, high = (seen.min(axis=0), seen.max(axis=0)) if len(seen) else (np.zeros(2), np.ones(2))
        self.size = np.array([width, _HEIGHT])
        self.scale = fill * float((self.size / np.maximum(high - low, 1e-6)).min())
        self._centre = (low + high) / 2

    def __call__(self, points: Floats) -> Floats:
        return np.asarray((points - self._centre) * self.scale + self.size / 2)


def _draw_figure(tile: Canvas, joints: Floats, width: float, marked: abc.Sequence[str] = ()) -> None:
    for colour, pairs in STICKS.items():
        for start, end in (joints[pair] for pair in pairs if np.isfinite(joints[pair]).all()):
            tile.line(start, end, width + 2, INK, 0.6)
            tile.line(start, end, width, colour)
    places = [
        joints[[JOINTS.index(n) for n in _MIDPOINTS.get(name, (name,))]].mean(axis=0) for name in marked
    ]
    places = [place for place in places if np.isfinite(place).all()]
    if len(places) == 2:
        tile.line(places[0], places[1], width + 2, MARK)
    for place in places:
        tile.ring(place, 2 * width + 1, 2, MARK)


def compare_sheet(reference: Sequence, render: Sequence, findings: list[Reply], lines: list[str]) -> bytes:
    """One row for each finding, with both figures on its worst frame."""
    width, title_height = 400, 56
    if len(findings) > _MOST_ROWS:
        message = f"The sheet shows the first {_MOST_ROWS} of {len(findings)} findings."
        warnings.warn(message, PoseLabWarning, stacklevel=3)
    rows = list(zip(findings, lines, strict=True))[:_MOST_ROWS]
    sheet = Canvas.blank(2 * width + _GAP, (title_height + _HEIGHT) * len(rows), PAPER)
    sides = {"Reference": reference.positions, "Render": render.positions}
    for row, (finding, line) in enumerate(rows):
        top, worst = row * (title_height + _HEIGHT), finding["worst"]
        sheet.text(shorten(line, 15, sheet.width - 24), 12, top + 18, 15, TEXT)
        advice = f"Fix: {finding['fix']}. {finding['fixWhy'].capitalize()}."
        sheet.text(shorten(advice, 13, sheet.width - 24), 12, top + 40, 13, QUIET_TEXT)
        for column, (name, positions) in enumerate(sides.items()):
            tile, joints = Canvas.blank(width, _HEIGHT, PANEL), positions[worst["frame"]]
            _draw_figure(tile, _Framing(joints, width, 0.84)(joints), 4, finding["points"])
            tile.text(f"{name}  {worst[name.lower()]:g}", 10, 16, 13, QUIET_TEXT)
            sheet.paste(tile, column * (width + _GAP), top + title_height)
    return sheet.png()


def retarget_sheet(puppet: Puppet, footage: Sequence, used_map: Reply, view: str | Reply, name: str) -> bytes:
    """Six moments: the footage above, and below it the playing rig with its own joints."""
    width, title_height = 260, 34
    projection = project(puppet, footage, used_map, view)
    times = footage.times - footage.times[0]
    chosen = np.unique(np.linspace(0, len(times) - 1, _MOMENTS).round().astype(int))
    wanted, own = footage.positions[chosen], projection.joints.positions[chosen]
    framing = _Framing(np.concatenate([wanted, own]), width, 0.76)
    sheet = Canvas.blank(len(chosen) * (width + _GAP) - _GAP, title_height + 2 * _HEIGHT + _GAP, PAPER)
    title = f"{name} on {puppet.armature.name}: the footage above, the rig below"
    sheet.text(shorten(title, 16, sheet.width - 24), 12, title_height / 2, 16, TEXT)
    with open_studio() as studio:
        for column, frame in enumerate(chosen):
            set_frame(float(projection.frames[frame]))
            above = Canvas.blank(width, _HEIGHT, PANEL)
            below = _photograph(studio, puppet.armature, projection, framing) or Canvas(above.pixels.copy())
            _draw_figure(above, framing(wanted[column]), 4)
            _draw_figure(below, framing(own[column]), 2.5)
            above.text(f"Frame {frame}  ·  {times[frame]:.2f} s", 10, 16, 13, QUIET_TEXT)
            sheet.paste(above, column * (width + _GAP), title_height)
            sheet.paste(below, column * (width + _GAP), title_height + _HEIGHT + _GAP)
    return sheet.png()


def _photograph(studio: Studio, armature: Any, projection: Projection, framing: _Framing) -> Canvas | None:
    """The meshes are projected first, a pixel to a centimetre, and then shot through a very long lens."""
    distance, (width, height) = 20_000.0, framing.size.tolist()
    surfaces = [_surface(thing, projection, framing) for thing in _meshes_on(armature)]
    if not any(len(surface.triangles) for surface in surfaces):
        return None
    middle = float(np.median(np.concatenate([surface.vertices[:, 2] for surface in surfaces])))
    position, forward, up = np.array([width / 2, -height / 2, middle + distance]), (0, 0, -1), (0, 1, 0)
    fov_deg, near = math.degrees(2 * math.atan(width / 2 / distance)), distance - 2500
    with photographer_of(
        studio, Stage(surfaces, Eye(position, forward, up, fov_deg, 1, near))
    ) as photographer:
        return Canvas(
            photographer.shoot(Camera(position, axes_facing(forward, up), fov_deg, near, width, height))
        )


def _meshes_on(armature: Any) -> list[Any]:
    children = set(armature.children_recursive)
    meshes = (thing for thing in bpy.context.scene.objects if thing.type == "MESH" and thing.visible_get())
    return [thing for thing in meshes if thing in children or deforming_armature(thing) == armature]


def _surface(thing: Any, projection: Projection, framing: _Framing) -> Surface:
    triangles = drawn_triangles(thing)
    seen = drawn_vertices(thing) @ projection.to_picture[:3] + projection.to_picture[3]
    is_ahead = seen[:, 3] > 1e-3
    seen /= np.where(is_ahead, seen[:, 3], 1)[:, None]
    vertices = np.column_stack([framing(seen[:, :2]) * (1, -1), seen[:, 2] * framing.scale])
    return Surface(vertices, triangles[is_ahead[triangles].all(axis=1)], "arms")
