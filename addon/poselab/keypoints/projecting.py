"""A playing rig's own joints, in the picture of a sequence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from poselab.keypoints.keying import scene_frames
from poselab.keypoints.puppets import Puppet
from poselab.keypoints.refusals import refuse_any
from poselab.keypoints.sequences import Sequence
from poselab.support.plain import Floats, Reply, to_json


@dataclass(frozen=True)
class Projection:
    joints: Sequence
    frames: Floats
    """The scene's frame for each of the sequence's."""
    to_picture: NDArray[np.float64]
    """(4, 4), for rows: from the world to pixels and nearness, all over the fourth number."""


def project(
    puppet: Puppet, footage: Sequence, used_map: Reply, view: str | Reply, first: float = 0
) -> Projection:
    arguments = footage.core, to_json(used_map, "The map"), to_json(view)
    watched, refusals = puppet.core.watched(*arguments)
    refuse_any(refusals)
    frames = scene_frames(footage.times - footage.times[0]) + np.float32(first)
    joints, to_picture = puppet.core.project(*arguments, puppet.posed(watched, frames))
    return Projection(Sequence(joints), frames, np.array(to_picture))
