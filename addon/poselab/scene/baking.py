"""Writing a pose to the rig's controls, and proving that Blender has it. A pose is a clip of one frame."""

from collections.abc import Callable, Iterator

import bpy
import numpy as np

from poselab import _core
from poselab.animation.writing import transform_properties
from poselab.errors import PoseLabError
from poselab.scene import changes, controls
from poselab.scene.control_plan import ControlPlan
from poselab.scene.live_rig import LiveRig
from poselab.scene.transforms import Overwritten, channels_of
from poselab.support.plain import Floats, to_json

# How near a write must land, in cm and degrees: directly, and through Blender's own IK.
EXACT = (0.01, 0.01)
_THROUGH_IK = (0.1, 0.5)
_WAY_OUT = (
    "Mute what holds these bones, or work on a copy: Lab.bake_rig() makes one, and so does "
    "Copy with Plain Bones in the sidebar's rig menu."
)
_ROUNDS = 20
# Through IK, rounds go on while they help, until this share of the tolerance is left.
_SETTLED = 0.2
_LISTED_MISSES = 12

Miss = tuple[int, float, float, int, float]
"""A node; its cm and degrees off; the frame; and that as a share of the tolerance."""


def bake_pose(rig: LiveRig, pose: _core.Pose, placed: list[int]) -> None:
    """Moves the placed nodes onto the pose. If any does not get there, the scene is left as it was."""
    with changes.own_work(), rig.shots.revealing():
        plan, overwritten = ControlPlan(rig, placed), Overwritten()
        try:
            if misses := _settle(rig, plan, pose, overwritten):
                raise not_verified(rig, "The pose", misses, lambda _: "")
        except BaseException:
            overwritten.values.write()
            raise
        rig.player.put_back_before_playing(overwritten.values)


def _settle(rig: LiveRig, plan: ControlPlan, pose: _core.Pose, overwritten: Overwritten) -> list[Miss]:
    rounds = Rounds(rig, plan, _still(pose), _still(rig.pose()), channels_of(plan.targets)[None])
    while True:
        present, wanted = channels_of(plan.targets), rounds.core.channels()[0]
        for index, target in enumerate(plan.targets):
            for part, (name, columns) in enumerate(transform_properties(target)):
                if np.abs(wanted - present)[index, columns].max() > rounds.tolerances[index, part]:
                    overwritten.set(target, name, wanted[index, columns])
        bpy.context.view_layer.update()
        if (misses := rounds.judge(_still(rig.pose()), channels_of(plan.targets)[None])) is not None:
            return misses


def _still(pose: _core.Pose) -> _core.Clip:
    return _core.Clip("pose", 1.0, 0.0, 1.0, [(0.0, pose)])


class Rounds:
    """The core says what to write, Blender evaluates that, and what is missing corrects the next round."""

    def __init__(
        self,
        rig: LiveRig,
        plan: ControlPlan,
        wanted: _core.Clip,
        start: _core.Clip,
        channels: Floats,
        tolerance: tuple[float, float] = EXACT,
    ) -> None:
        self._rig, self._uses_ik, self._worsts = rig, plan.uses_ik, list[float]()
        cm, degrees = np.maximum(tolerance, _THROUGH_IK if plan.uses_ik else EXACT).tolist()
        limits = {"cm": cm, "degrees": degrees, "key_cm": tolerance[0], "key_degrees": tolerance[1]}
        self.core = _core.Baker(rig.core, to_json(plan.for_core() | limits), wanted, start, channels)
        self.tolerances = np.array(self.core.tolerances(rig.core))
        self._enough = _SETTLED if plan.uses_ik and tolerance == EXACT else 1.0

    def judge(self, shown: _core.Clip, channels: Floats) -> list[Miss] | None:
        """What is still off, or None if there is to be another round."""
        misses, worsts = self.core.misses(shown), self._worsts
        worsts.append(worst := misses[0][4])
        patience = 1 if worst <= 1 else 4
        is_stuck = len(worsts) > patience and worst > 0.8 * worsts[-1 - patience]
        if worst <= self._enough or is_stuck or len(worsts) == _ROUNDS:
            return [miss for miss in misses if not miss[4] <= 1]
        if worst < 4 and not self._uses_ik:
            self.tolerances /= 2
        self.core.correct(self._rig.core, shown, channels)
        return None


def not_verified(rig: LiveRig, what: str, misses: list[Miss], when: Callable[[int], str]) -> PoseLabError:
    reasons = "; ".join(_reasons(rig, misses, when))
    return PoseLabError(f"{what} did not land, so nothing was changed: {reasons}. {_WAY_OUT}")


def _reasons(rig: LiveRig, misses: list[Miss], when: Callable[[int], str]) -> Iterator[str]:
    """What is held comes first, as the rest mostly just hangs from that."""
    held = [(controls.hindrance(rig.table.target_of(miss[0]), miss[1] > EXACT[0]), miss) for miss in misses]
    held.sort(key=lambda pair: ("held" not in pair[0], pair[1][0]))
    for cause, (node, cm, degrees, frame, _) in held[:_LISTED_MISSES]:
        name = rig.table.target_of(node).name
        yield f"'{name}' is {cm:.2f} cm and {degrees:.2f}° off{when(frame)}{cause}"
    if len(held) > _LISTED_MISSES:
        yield f"so are {len(held) - _LISTED_MISSES} more"
