"""From where Blender shows a node to where its file must have it.

Matrices are column by column. Blender has a node at `axes @ in_file @ space`: importers give each node other
axes, and put the whole in another space.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from poselab.exporting.contents import ModelFile
from poselab.scene.live_rig import LiveRig
from poselab.support.plain import Floats

# A node this much smaller in volume than on other frames is hidden.
_HIDDEN = 1e-2
# A bone's axes lose this much in Blender's single precision.
_ROUNDING = 2e-3


class Spaces:
    def __init__(
        self,
        rig: LiveRig,
        file: ModelFile,
        pairs: Mapping[int, int],
        shown: Floats,
        stored: Floats,
        is_model: bool,
    ) -> None:
        """`shown` and `stored` are the same frames in Blender and in the file.

        A model's own file was imported as it is. Any other file's motion was carried onto the rig.
        """
        self._rig, self._count = rig, len(file.names)
        self._trees: dict[int, list[int]] = {}
        tops: dict[int, int] = {}
        for row, parent in enumerate(file.parents):
            if parent in tops or row in pairs:
                tops[row] = tops.get(-1 if parent is None else parent, row)
        for row in sorted(pairs):
            self._trees.setdefault(tops[row], []).append(row)
        self._pairs, self._to_node, self._to_file = pairs, dict[int, Any](), dict[int, Any]()
        for top, rows in self._trees.items():
            seen, own = self._on_carrier(shown, top), stored[:, rows].astype(np.float64)
            space = None if is_model else _fitted_space(seen, own)
            space = self._imported_space(file, top, seen[:, 0], own[:, 0]) if space is None else space
            self._to_file[top] = np.linalg.pinv(space)
            for column, row in enumerate(rows):
                axes = _typical(seen[:, column], own[:, column] @ space)
                if axes is not None:
                    # An edit on every frame must not be taken for the importer's own axes.
                    geometry = file.geometry_of(row)
                    exact = _squared(axes @ np.linalg.pinv(geometry)) @ geometry if is_model else axes
                    is_rounding = np.abs(axes - exact)[:3].max() < _ROUNDING
                    self._to_node[row] = np.linalg.pinv(
                        np.vstack([axes[:3], exact[3:]]) if is_rounding else exact
                    )
        largest = max(self._trees, key=lambda top: len(self._trees[top]))
        carrier = rig.table.attached_to(pairs[largest])
        onto = np.linalg.pinv(self._to_file[largest]) @ (np.eye(4) if carrier is None else shown[0, carrier])
        self.cm_per_unit = float(rig.found["cm_per_unit"] * abs(np.linalg.det(onto)) ** (1 / 3))
        """Of the file, as the rig is measured."""

    def _on_carrier(self, worlds: Floats, top: int) -> Any:
        """A tree's nodes as seen from what it hangs on, which is no part of the file."""
        own = worlds[:, [self._pairs[row] for row in self._trees[top]]].astype(np.float64)
        carrier = self._rig.table.attached_to(self._pairs[top])
        return own if carrier is None else own @ np.linalg.pinv(worlds[:, [carrier]].astype(np.float64))

    def _imported_space(self, file: ModelFile, top: int, seen: Any, own: Any) -> Any:
        if self._rig.table.keys[self._pairs[top]][1]:
            # The importer has added an armature at the origin.
            return np.linalg.inv(file.object_axes)
        flipped = _typical(_flipped(seen), _flipped(file.object_axes @ file.geometry_of(top) @ own))
        return np.eye(4) if flipped is None else flipped.T

    def in_file(self, worlds: Floats) -> Floats:
        """(frames, the file's nodes, 4, 4). A node that the rig has not is NaN."""
        wanted = np.full((len(worlds), self._count, 4, 4), np.nan, np.float32)
        for top, rows in self._trees.items():
            seen = self._on_carrier(worlds, top) @ self._to_file[top]
            for column, row in enumerate(rows):
                if row in self._to_node:
                    wanted[:, row] = self._to_node[row] @ seen[:, column]
        return wanted


def _flipped(matrices: Any) -> Any:
    return np.swapaxes(matrices, -1, -2)


def _typical(products: Any, factors: Any) -> Any | None:
    """The matrix that gives most products when put before the factors. Hidden frames tell nothing."""
    volumes = np.abs(np.linalg.det([products, factors]))
    is_shown = (volumes > _HIDDEN * volumes.max(axis=1, keepdims=True)).all(axis=0)
    return (
        np.median(products[is_shown] @ np.linalg.inv(factors[is_shown]), axis=0) if is_shown.any() else None
    )


def _squared(axes: Any) -> Any:
    """With each axis along the nearest of X, Y and Z, and all of one length."""
    length, squared = np.median(np.linalg.norm(axes[:3, :3], axis=1)), np.diag([0.0, 0, 0, 1])
    left = np.abs(axes[:3, :3])
    for _ in range(3):
        row, column = np.unravel_index(left.argmax(), left.shape)
        squared[row, column] = np.copysign(1 if abs(length - 1) < _ROUNDING else length, axes[row, column])
        left[row], left[:, column] = -1, -1
    return squared


def _fitted_space(seen: Any, own: Any) -> Any | None:
    """What brings the file's joints onto Blender's, unless they are too few to tell."""
    space, _, rank, _ = np.linalg.lstsq(own[..., 3, :].reshape(-1, 4), seen[..., 3, :].reshape(-1, 4), 1e-4)
    return space if rank == 4 else None
