"""Both arms as one skinned mesh."""

from typing import Any

import numpy as np

from .hand_mesh import hand_skin
from .skeleton import SIDES, hand_space_at_rest
from .sleeve import add_sleeve
from .space import METRES_PER_CM, apply
from .surface import Surface
from .weights import arm_weights


def make_arms() -> Any:
    arm = hand_skin()
    add_sleeve(arm)
    both = Surface()
    vertices = {}
    for side in SIDES:
        space = hand_space_at_rest(side)
        vertices[side] = both.add_points(apply(space, arm.points) * METRES_PER_CM)
        winding = 1 if np.linalg.det(space) > 0 else -1
        for face, paint in zip(arm.faces, arm.materials, strict=True):
            both.add_face([vertices[side][corner] for corner in face[::winding]], paint)
    arms = both.to_object("Arms")
    arms.data.shade_smooth()
    for bone, weights in arm_weights(arm).items():
        for side in SIDES:
            group = arms.vertex_groups.new(name=f"{bone}_{side}")
            for index in np.flatnonzero(weights):
                group.add([vertices[side][index]], weights[index], "REPLACE")
    return arms
