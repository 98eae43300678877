"""Finds the direction from which a fault is best seen."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from poselab.sheets.camera import Camera, axes_facing
from poselab.sheets.heat import buried_triangles
from poselab.sheets.stage import Floats, Moment, Stage
from poselab.sheets.theme import TILE_HEIGHT, TILE_WIDTH

_FOV_DEG = 32.0
_DIRECTIONS = 96
# The picture's height: the fault, and enough around it to tell which hand or finger it is.
_HEIGHT_IN_SIZES = 1.7
_CONTEXT_CM = 11.0
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_RAYS = 16
_SKIN_CM = 0.3


@dataclass(frozen=True)
class CloseUp:
    camera: Camera
    see_through: bool
    """Whether the weapon hides some of the fault even so."""


def choose_close_up(moment: Moment, place: Floats) -> CloseUp:
    height = moment.size_cm * _HEIGHT_IN_SIZES + _CONTEXT_CM
    distance = height / 2 * TILE_WIDTH / TILE_HEIGHT / math.tan(math.radians(_FOV_DEG) / 2)
    directions = _directions()
    cameras = [
        Camera(place + towards * distance, axes_facing(-towards, (0, 0, 1)), _FOV_DEG, distance / 20)
        for towards in directions
    ]
    arms, weapon = _trees(moment.stage, "arms"), _trees(moment.stage, "weapon")
    to_eye = np.asarray(moment.stage.eye.position) - place
    # Between equally clear views, a level one from the player's side is easiest to make sense of.
    familiar = directions @ to_eye / max(float(np.linalg.norm(to_eye)), 1e-6) - 3 * directions[:, 2] ** 2
    scores = 1.5 * _bones_shown(moment, directions) + 0.25 * familiar
    discs = [place + _disc(moment.size_cm / 2) @ camera.axes[:2] for camera in cameras]
    # A joint lies inside its limb, whose own skin does not hide it.
    scores -= 3 * _hidden_shares(arms, cameras, discs, moment.size_cm / 2)
    behind_weapon = _hidden_shares(weapon, cameras, discs, moment.size_cm / 4)
    # Anything far in the foreground looms large, and turns a see-through picture to mud.
    frames = [place + _disc(height / 2) @ camera.axes[:2] for camera in cameras]
    scores -= 4 * _hidden_shares(arms + weapon, cameras, frames, height * 0.6)
    buried = _deepest_near(moment, place)
    if len(buried):
        # A weapon is easiest to recognise from the side.
        scores += np.abs(directions[:, 0]) - _hidden_shares(arms, cameras, [buried] * len(cameras), _SKIN_CM)
    best = int((scores - behind_weapon * (0.4 if len(buried) else 2)).argmax())
    see_through = arms and weapon and (len(buried) or behind_weapon[best] > 0.25)
    return CloseUp(cameras[best], bool(see_through))


def _directions() -> Floats:
    """Evenly spread, short of the poles, where up would be undefined."""
    heights = np.linspace(0.95, -0.95, _DIRECTIONS)
    turns = np.arange(_DIRECTIONS) * _GOLDEN_ANGLE
    across = np.sqrt(1 - heights**2)
    return np.stack([across * np.cos(turns), across * np.sin(turns), heights], axis=1)


def _trees(stage: Stage, kind: str) -> list[Any]:
    surfaces = (surface for surface in stage.surfaces if surface.kind == kind and len(surface.triangles))
    return [BVHTree.FromPolygons(each.vertices.tolist(), each.triangles.tolist()) for each in surfaces]


def _disc(radius: float) -> Floats:
    turns = np.arange(_RAYS) * _GOLDEN_ANGLE
    return np.asarray(
        np.stack([np.cos(turns), np.sin(turns)], axis=1) * np.linspace(0, radius, _RAYS)[:, None]
    )


def _hidden_shares(trees: list[Any], cameras: list[Camera], targets: list[Floats], slack_cm: float) -> Floats:
    """For each camera, the share of its targets that have a surface more than `slack_cm` in front."""

    def hidden(start: Floats, target: Floats) -> bool:
        ray = (start.tolist(), (target - start).tolist(), math.dist(start, target) - slack_cm)
        return any(tree.ray_cast(*ray)[0] is not None for tree in trees)

    views = zip(cameras, targets, strict=True)
    return np.array([np.mean([hidden(camera.position, each) for each in points]) for camera, points in views])


def _bones_shown(moment: Moment, directions: Floats) -> Floats:
    """0 to 1: how little the bones are foreshortened, and how squarely their bend is seen."""
    lines = np.array([np.subtract(end, start) for start, end in moment.bones], dtype=float).reshape(-1, 3)
    lengths = np.linalg.norm(lines, axis=1)
    lines = lines[lengths > 0] / lengths[lengths > 0, None]
    if not len(lines):
        return np.zeros(len(directions))
    shown = 1 - ((directions @ lines.T) ** 2).max(axis=1)
    hinges = np.cross(lines[:-1], lines[1:])
    bend = np.abs(directions @ hinges.T).sum(axis=1) / max(float(np.linalg.norm(hinges, axis=1).sum()), 0.2)
    return np.asarray((shown + bend) / 2)


def _deepest_near(moment: Moment, place: Floats) -> Floats:
    """The centres of the most deeply buried triangles about the place."""
    corners, depths = buried_triangles(moment.stage)
    near = np.linalg.norm(corners - place, axis=2).min(axis=1) < moment.size_cm * 0.75
    return np.asarray(corners[near].mean(axis=1)[np.argsort(-depths[near].sum(axis=1))[:_RAYS]])
