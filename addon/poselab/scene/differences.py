"""The channels in which a copy differs from the clip that it was made from."""

from collections.abc import Iterator

import numpy as np

from poselab.animation.catalogue import ClipSource
from poselab.animation.trials import Change
from poselab.animation.writing import transform_properties
from poselab.scene.live_rig import LiveRig

_ROUNDING = 1e-6


def changes_between(rig: LiveRig, old: ClipSource, new: ClipSource) -> Iterator[Change]:
    before, after = (rig.reading(clip).channels for clip in (old, new))
    differs = np.abs(after - before).max(axis=0) > _ROUNDING
    for node in np.flatnonzero(differs.any(axis=1)).tolist():
        target = rig.table.target_of(node)
        for name, columns in transform_properties(target):
            if differs[node, columns].any():
                start, end = before[:, node, columns], after[:, node, columns]
                # A quaternion and its negative are one rotation, and halfway between them is none.
                is_flipped = ((start * end).sum(axis=1, keepdims=True) < 0) & (name == "rotation_quaternion")
                yield target, name, np.where(is_flipped, -start, start), end
