"""Writing a pose to the rig's controls, and proving that Blender then has that pose."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import bpy
from mathutils import Matrix, Quaternion, Vector

from poselab import _core, work
from poselab.errors import PoseLabError
from poselab.scene import changes, controls
from poselab.scene.live_rig import LiveRig
from poselab.scene.transforms import Overwritten, world_of

# How near a write must land, in cm and degrees: directly, and through Blender's own IK.
EXACT = (0.01, 0.01)
THROUGH_IK = (0.1, 0.5)
WAY_OUT = (
    "Mute what holds these bones, or work on a copy: Lab.bake_rig() makes one, and so does "
    "Copy with Plain Bones in the sidebar's rig menu."
)
# A constraint or a bone that does not inherit its parent's turn takes another round to settle.
_ROUNDS = 8


def land(rig: LiveRig, pose: _core.Pose, placed: list[int]) -> None:
    """Moves the placed nodes onto the pose. If any does not get there, the scene is left as it was."""
    work.commit()
    with changes.own_work(), rig.shots.revealing():
        landing = _Landing(rig, pose, placed)
        try:
            for _ in range(_ROUNDS):
                landing.step()
                if not any(landing.misses(share_of_tolerance=0.2)):
                    break
            if misses := list(landing.misses()):
                raise PoseLabError(
                    f"The pose did not land, so nothing was changed: {'; '.join(misses)}. {WAY_OUT}"
                )
        except BaseException:
            landing.overwritten.values.write()
            raise
        rig.player.put_back_before_playing(landing.overwritten.values)


class _Landing:
    def __init__(self, rig: LiveRig, pose: _core.Pose, placed: list[int]) -> None:
        self.overwritten = Overwritten()
        self._cm_per_unit = rig.found["cm_per_unit"]
        matrices, table = rig.core.world_matrices(pose), rig.table
        helpers = {rig.core.node(role) for role in rig.found["roles"] if "twist" in role}
        nodes = [n for n in sorted(placed) if not (n in helpers and controls.is_driven(table.target_of(n)))]
        self._wanted: dict[Any, Matrix] = {}

        def want(node: int) -> Any:
            target = table.target_of(node)
            original = controls.original_of(target)
            motion = Matrix(matrices[node].T) @ world_of(target).inverted_safe()
            self._wanted[original] = motion @ world_of(original)
            return original

        for node in nodes:
            want(node)
        self._ik_arms = []
        for chain in rig.core.chains:
            ik = controls.ik_of(table.target_of(chain[1]), table.target_of(chain[2]))
            if ik and set(chain) & set(nodes):
                self._ik_arms.append(([want(node) for node in chain], ik))
        self._solved = {bone for bones, _ in self._ik_arms for bone in bones[:2]}

    def step(self) -> None:
        for (upper, lower, hand), ik in self._ik_arms:
            self._move(ik.target, self._correction(hand))
            self._undo_stretch([upper, lower, hand], ik.root)
            shoulder, elbow, wrist = (world_of(bone).translation for bone in (upper, lower, hand))
            line = (wrist - shoulder).normalized()
            now, wanted = (
                (point - shoulder).cross(line) for point in (elbow, self._wanted[lower].translation)
            )
            swing = (
                Quaternion(line, math.atan2(now.cross(wanted).dot(line), now.dot(wanted)))
                .to_matrix()
                .to_4x4()
            )
            self._move(
                ik.pole or ik.root, Matrix.Translation(shoulder) @ swing @ Matrix.Translation(-shoulder)
            )
        for target in (target for target in self._wanted if target not in self._solved):
            self._move(controls.control_of(target), self._correction(target), about=target)

    def _undo_stretch(self, arm: list[Any], root: Any) -> None:
        """Blender's stretchy IK also shrinks an arm that it bends, so the chain is scaled back."""
        wanted, now = (
            _lengths([self._wanted[bone] for bone in arm]),
            _lengths([world_of(bone) for bone in arm]),
        )
        if root.ik_stretch > 0 and (wanted - now).length * self._cm_per_unit > EXACT[0]:
            upper, lower = wanted.x / now.x, wanted.y / now.y
            self.overwritten.set_basis(root, root.matrix_basis @ Matrix.Diagonal((lower, upper, lower, 1)))
            bpy.context.view_layer.update()

    def _correction(self, target: Any) -> Matrix:
        """The turn and shift that are still missing. Any stretch is the rig's own doing."""
        wanted, now = self._wanted[target], world_of(target)
        turn = (wanted @ now.inverted_safe()).to_quaternion().normalized().to_matrix().to_4x4()
        return Matrix.Translation(wanted.translation) @ turn @ Matrix.Translation(-now.translation)

    def _move(self, control: Any, motion: Matrix, about: Any | None = None) -> None:
        """Moves a control by a motion in world space. One that only lends `about` its turn just turns."""
        world = world_of(control)
        moved = motion @ world
        if about is not None and control != controls.leader_of(about):
            moved.translation = world.translation
        cm, degrees = self._apart(world, moved)
        if cm > 0.1 * EXACT[0] or degrees > 0.1 * EXACT[1]:
            self.overwritten.set_basis(control, _basis_for(control, moved))
            bpy.context.view_layer.update()

    def _apart(self, a: Matrix, b: Matrix) -> tuple[float, float]:
        axes = [
            (u.normalized() - v.normalized()).length
            for u, v in zip(a.to_3x3().col, b.to_3x3().col, strict=True)
        ]
        return (a.translation - b.translation).length * self._cm_per_unit, math.degrees(
            2 * math.asin(min(max(axes) / 2, 1))
        )

    def misses(self, share_of_tolerance: float = 1.0) -> Iterator[str]:
        most_cm, most_deg = (limit * share_of_tolerance for limit in (THROUGH_IK if self._ik_arms else EXACT))
        for target, wanted in self._wanted.items():
            cm, degrees = self._apart(world_of(target), wanted)
            # Blender's IK decides how the bones of its chain roll, so only their joints are asked for.
            is_aimed = controls.is_aimed(target) and controls.control_of(target) != target
            if is_aimed:
                degrees = math.degrees(world_of(target).col[1].xyz.angle(wanted.col[1].xyz, 0))
            if not (cm <= most_cm and (degrees <= most_deg or target in self._solved)):
                cause = controls.hindrance(target, cm > most_cm)
                yield f"'{target.name}' is {cm:.2f} cm and {degrees:.2f}° off{cause}"


def _lengths(joints: list[Matrix]) -> Vector:
    return Vector([(b.translation - a.translation).length for a, b in pairwise(joints)])


def _basis_for(control: Any, world: Matrix) -> Matrix:
    if control != control.id_data and not controls.active_constraints(control):
        # Blender knows what a bone inherits, and in which axes its location counts.
        return control.id_data.convert_space(
            pose_bone=control, matrix=world, from_space="WORLD", to_space="LOCAL"
        )
    return control.matrix_basis @ world_of(control).inverted_safe() @ world
