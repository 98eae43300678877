"""Closed primitives in the gun frame (left, forward, up), and the booleans that join them."""

from collections.abc import Sequence
from itertools import pairwise

import bpy
import numpy as np
from numpy.typing import ArrayLike

from .space import Array, from_gun_axes, unit
from .surface import Surface, discard, evaluated

Outline = Sequence[tuple[float, float]] | Array
Span = tuple[float, float]


def loft(rings: Sequence[ArrayLike], paint: str) -> Surface:
    solid = Surface()
    indices = [solid.add_points(from_gun_axes(ring)) for ring in rings]
    solid.add_face(indices[0][::-1], paint)
    for ring, following in pairwise(indices):
        solid.bridge(ring, following, paint)
    solid.add_face(indices[-1], paint)
    points = np.array(solid.points)
    volume = sum(
        np.linalg.det(points[[face[0], a, b]]) for face in solid.faces for a, b in pairwise(face[1:])
    )
    if volume < 0:
        solid.faces = [face[::-1] for face in solid.faces]
    return solid


def _inset(outline: Array, distance: float) -> Array:
    following = np.roll(outline, -1, axis=0)
    winding = np.sign(np.sum(outline[:, 0] * following[:, 1] - outline[:, 1] * following[:, 0]))
    inward = winding * unit(following - outline)[:, ::-1] * (-1, 1)
    previous = np.roll(inward, 1, axis=0)
    return np.asarray(outline + distance * (inward + previous) / (1 + np.sum(inward * previous, 1))[:, None])


def prism(axis: str, outline: Outline, span: Span, paint: str, chamfer: float = 0.0) -> Surface:
    """An outline in the other two axes, drawn out along `axis`."""
    flat, (start, end) = np.array(outline, dtype=float), sorted(span)
    layers = [(flat, start), (flat, end)]
    if chamfer:
        cap = _inset(flat, chamfer)
        layers = [(cap, start), (flat, start + chamfer), (flat, end - chamfer), (cap, end)]
    return loft([np.insert(ring, "xyz".index(axis), at, axis=1) for ring, at in layers], paint)


def rectangle(first: Span, second: Span, corner: float = 0.0, steps: int = 1) -> Array:
    """A rectangle whose corners are cut in `steps` facets."""
    (a, b), (c, d) = sorted(first), sorted(second)
    centres = (
        (b - corner, d - corner),
        (a + corner, d - corner),
        (a + corner, c + corner),
        (b - corner, c + corner),
    )
    angles = np.linspace(0, np.pi / 2, steps + 1 if corner else 1)
    return np.array(
        [
            (u + corner * np.cos(angle), v + corner * np.sin(angle))
            for quarter, (u, v) in enumerate(centres)
            for angle in angles + quarter * np.pi / 2
        ]
    )


def box(x: Span, y: Span, z: Span, paint: str, chamfer: float = 0.0) -> Surface:
    return prism("y", rectangle(x, z, chamfer * 1.01), y, paint, chamfer)


def lathe(axis: str, centre: Span, profile: Outline, paint: str, sides: int = 16) -> Surface:
    """A round part from (position along `axis`, radius) pairs."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return loft(
        [np.insert(centre + radius * circle, "xyz".index(axis), at, axis=1) for at, radius in profile], paint
    )


def rod(axis: str, centre: Span, span: Span, radius: float, paint: str, sides: int = 16) -> Surface:
    return lathe(axis, centre, [(span[0], radius), (span[1], radius)], paint, sides)


def _boolean(operation: str, base: Surface, others: Sequence[Surface]) -> Surface:
    target = base.to_object("Target")
    tools = [other.to_object("Tool") for other in others]
    for tool in tools:
        modifier = target.modifiers.new("Boolean", "BOOLEAN")
        modifier.operation, modifier.object = operation, tool
        modifier.solver, modifier.material_mode = "MANIFOLD", "TRANSFER"
    bpy.context.view_layer.update()
    result = evaluated(target)
    discard(target, *tools)
    return result


def join(base: Surface, *others: Surface) -> Surface:
    return _boolean("UNION", base, others)


def cut(base: Surface, *cutters: Surface) -> Surface:
    """The cut faces take the cutter's paint."""
    return _boolean("DIFFERENCE", base, cutters)
