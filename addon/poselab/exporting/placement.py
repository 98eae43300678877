"""From Blender's world to a file's: its units and axes, with every node at a scale of 1 at rest.

Matrices are column by column, so `a @ b` here is Blender's `b @ a`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from poselab import _core
from poselab.exporting.layout import ROOT, Layout
from poselab.exporting.presets import Preset
from poselab.exporting.takes import Take
from poselab.scene.live_rig import LiveRig
from poselab.scene.nodes import matrices_of
from poselab.support.plain import Floats

Y_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float64)
# An object this much smaller in volume at idle than in a clip is hidden at idle.
_HIDDEN = 1e-3


class Placement:
    def __init__(
        self, rig: LiveRig, layout: Layout, preset: Preset, takes: Sequence[Take], turns: Mapping[str, Any]
    ) -> None:
        """`turns` has the turn that the format gives each kind of node in its own right."""
        self._sources = [node.source for node in layout.nodes]
        scale = rig.found["cm_per_unit"] / preset.cm_per_unit
        self._to_file = np.diag([scale, scale, scale, 1]) @ (Y_UP if preset.y_up else np.eye(4))
        self._idle = rig.idle_matrices().astype(np.float64)
        self._bound = self._bind_pose(rig, layout, takes) @ self._to_file
        self.rest = _rigid(self._bound)
        """(nodes, 4, 4): the pose that the meshes are bound in."""
        for row, node in enumerate(layout.nodes):
            is_added = layout.row_of.get(node.source) != row
            self.rest[row] = np.eye(4) if is_added else turns.get(node.kind, np.eye(4)) @ self.rest[row]
        self._own = self.rest @ np.linalg.inv(self._bound)

    def _bind_pose(self, rig: LiveRig, layout: Layout, takes: Sequence[Take]) -> Any:
        """Bones at rest, and each object where it is on its parent at idle."""
        bound = np.empty((len(layout.nodes), 4, 4))
        self._owners = {self._sources[ROOT]: ROOT} | layout.row_of
        rests: dict[Any, dict[str, Any]] = {}
        for row, node in enumerate(layout.nodes):
            thing, bone = rig.table.object_of(node.source), rig.table.keys[node.source][1]
            if bone is not None:
                bones = thing.data.bones
                if thing not in rests:
                    rests[thing] = dict(zip(bones.keys(), matrices_of(bones, "matrix_local"), strict=True))
                bound[row] = rests[thing][bone] @ bound[self._owners[rig.table.node(thing) or 0]]
                continue
            pose = self._shown(node.source, takes)
            bound[row] = pose[node.source]
            if node.parent is not None and rig.table.attached_to(node.source) is not None:
                bound[row] = (
                    bound[row] @ np.linalg.pinv(pose[self._sources[node.parent]]) @ bound[node.parent]
                )
        return bound

    def _shown(self, source: int, takes: Sequence[Take]) -> Any:
        """The idle pose, unless a scale of 0 hides the object there."""
        volumes = [np.abs(np.linalg.det(take.worlds[:, source].astype(np.float64))) for take in takes]
        take, volume = max(zip(takes, volumes, strict=True), key=lambda pair: pair[1].max())
        if abs(np.linalg.det(self._idle[source])) > _HIDDEN * volume.max():
            return self._idle
        if volume.max() > 0:
            return take.worlds[volume.argmax()].astype(np.float64)
        # It is never seen, so any size serves.
        pose = self._idle.copy()
        pose[source, :3, :3] = np.eye(3)
        return pose

    def worlds(self, take: Take) -> Floats:
        """(frames, nodes, 4, 4)"""
        worlds: Floats = (self._own @ take.worlds[:, self._sources] @ self._to_file).astype(np.float32)
        worlds[:, ROOT] = np.eye(4)
        return worlds

    def mesh_to_node(self, row: int) -> Any:
        """Takes a rigid mesh's vertices into its node's space."""
        return np.linalg.inv(self._own[row])

    def mesh_to_rest(self, mesh: int, carrier: int) -> Any:
        """Takes a skin's vertices to the bind pose. `carrier` is its armature's node, or its own."""
        on_carrier = np.eye(4) if mesh == carrier else self._idle[mesh] @ np.linalg.pinv(self._idle[carrier])
        return on_carrier @ self._bound[self._owners[carrier]]


def _rigid(matrices: Any) -> Any:
    """The same places and turns, with no scale, mirroring or shear."""
    tree = _core.Tree([None])
    channels = tree.channels(np.ascontiguousarray(matrices, np.float32))
    channels[:, 7:] = 1
    return tree.worlds(channels).astype(np.float64)
