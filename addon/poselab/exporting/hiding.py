"""Visibility keys in a file that has none: what they hide is scaled away."""

import numpy as np

from poselab.exporting.contents import SCALE
from poselab.exporting.layout import Layout
from poselab.exporting.proof import Proof
from poselab.exporting.takes import Take
from poselab.scene.live_rig import LiveRig
from poselab.support.plain import Floats


def scale_away(rig: LiveRig, layout: Layout, take: Take, channels: Floats, proof: Proof) -> bool:
    """Changes a take's (frames, nodes, 10) channels, and says whether it did."""
    if not take.hidden.any():
        return False
    carriers = _carriers(rig, layout)
    # A node can go only while every mesh that it, or anything under it, carries is hidden.
    is_needed = np.zeros(channels.shape[:2], bool)
    for mesh, rows in carriers.items():
        is_needed[:, rows] |= ~take.hidden[:, [mesh]]
    for row, node in reversed(list(enumerate(layout.nodes))):
        is_needed[:, row] |= node.kind in ("root", "camera")
        if node.parent is not None:
            is_needed[:, node.parent] |= is_needed[:, row]
    for mesh, rows in carriers.items():
        frames, name = np.flatnonzero(take.hidden[:, mesh]), rig.meshes[mesh].info["name"]
        if is_needed[frames][:, rows].any():
            proof.note(
                f"'{name}' shares bones with what stays shown, so the file cannot hide it as its keys do."
            )
        elif len(frames):
            tops = [row for row in rows if layout.nodes[row].parent not in rows]
            channels[frames[:, None], tops, SCALE] = 0
            proof.note(f"'{name}' has visibility keys, which are written as a scale of 0.")
    return True


def _carriers(rig: LiveRig, layout: Layout) -> dict[int, list[int]]:
    """For each mesh that is in the file, the nodes there that move it."""
    skins, carriers = {skin.mesh.object_node: skin for skin in layout.skins}, {}
    for index, mesh in enumerate(rig.meshes):
        if skin := skins.get(mesh.object_node):
            rows = [layout.row_of[node] for node in np.unique(mesh.influences[:, 1]).tolist()]
            carriers[index] = rows + ([] if skin.carrier is None else [skin.carrier])
        elif mesh.object_node in layout.row_of:
            carriers[index] = [layout.row_of[mesh.object_node]]
    return carriers
