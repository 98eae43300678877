"""What a sheet is drawn from. Centimetres, right-handed: X the player's right, Y forward, Z up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from poselab.errors import PoseLabError

Floats = NDArray[np.floating[Any]]
Point = Sequence[float] | Floats


@dataclass(frozen=True)
class Surface:
    """One posed mesh. It may be split at seams, mirrored or wound either way."""

    vertices: Floats
    """(n, 3)."""
    triangles: NDArray[np.integer[Any]]
    """(m, 3) indices into `vertices`."""
    kind: Literal["arms", "weapon"]
    colours: Floats | None = None
    """(m, 3) linear RGB for each triangle. None: clay."""
    depth_cm: Floats | None = None
    """(n,) how deep each vertex is inside the other body, 0 outside. Drawn as a heat map."""
    focus: NDArray[np.bool_] | None = None
    """(n,) the vertices that outside views frame. None: all."""

    def __post_init__(self) -> None:
        # Blender trusts these buffers, and crashes on an index out of range.
        count = len(self.vertices)
        shapes = {
            "vertices": (count, 3),
            "triangles": (len(self.triangles), 3),
            "colours": (len(self.triangles), 3),
            "depth_cm": (count,),
            "focus": (count,),
        }
        if self.kind not in ("arms", "weapon"):
            raise PoseLabError(f"A surface is 'arms' or 'weapon', not {self.kind!r}.")
        for name, shape in shapes.items():
            values = getattr(self, name)
            if values is not None and values.shape != shape:
                raise PoseLabError(f"Cannot draw the {self.kind}: {name} is {values.shape}, not {shape}.")
            if values is not None and not np.isfinite(values).all():
                raise PoseLabError(f"Cannot draw the {self.kind}: {name} holds NaN or infinity.")
        if self.triangles.size and not 0 <= self.triangles.min() <= self.triangles.max() < count:
            raise PoseLabError(f"Cannot draw the {self.kind}: a triangle names a vertex that is not there.")


@dataclass(frozen=True)
class Eye:
    """The player's camera. `fov_deg` is horizontal and `aspect` is width over height."""

    position: Point
    forward: Point
    up: Point
    fov_deg: float
    aspect: float
    near_cm: float

    def __post_init__(self) -> None:
        if not (np.isfinite(self.position).all() and np.linalg.norm(np.cross(self.forward, self.up)) > 0):
            raise PoseLabError("The eye needs a finite position, and a forward and an up that differ.")
        if not (0 < self.fov_deg < 180 and 0 < self.aspect < np.inf and 0 <= self.near_cm < np.inf):
            raise PoseLabError(
                "The eye needs a field of view between 0° and 180°, a positive aspect and a near plane "
                f"in front of it, not {self.fov_deg}°, {self.aspect} and {self.near_cm} cm."
            )


@dataclass(frozen=True)
class Stage:
    """Arms and weapon in one pose, and the eye that sees them."""

    surfaces: list[Surface]
    eye: Eye

    def __post_init__(self) -> None:
        if not any(len(surface.triangles) for surface in self.surfaces):
            raise PoseLabError("There is nothing to draw: no mesh has a face.")


@dataclass(frozen=True)
class Moment:
    """One row of a moments sheet: a fault, or with no `place`, only a pose."""

    stage: Stage
    title: str
    caption: str
    place: Point | None = None
    size_cm: float = 12.0
    """About how large the faulty thing is: 4 for a finger, 12 for a wrist, 25 for an elbow."""
    on_screen: bool = True
    bones: Sequence[tuple[Point, Point]] = ()
    """The limb lines that the fault concerns, drawn over the close-up."""
    seen_mask: NDArray[np.bool_] | None = None
    """The eye's whole frame, top row first: where surfaces visibly cut through each other."""
    severity: str = ""

    def __post_init__(self) -> None:
        if self.place is not None and not (np.isfinite(self.place).all() and 0 < self.size_cm < np.inf):
            raise PoseLabError(f"Cannot mark '{self.title}': it needs a finite place and a positive size.")
