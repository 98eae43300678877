"""The controls that bring a rig's bones and weapon to their places, in the core's terms."""

from collections.abc import Iterable
from typing import Any

from poselab.scene import controls
from poselab.scene.live_rig import LiveRig


class ControlPlan:
    """Besides the placed nodes, every arm bone and all of the weapon must be where the clip has them."""

    def __init__(self, rig: LiveRig, placed: Iterable[int], also_keyed: Iterable[int] = ()) -> None:
        self._table = rig.table
        self._controls: dict[int, int] = {}
        self._goals: list[dict[str, Any]] = []
        roles = {role: rig.core.node(role) for role in rig.found["roles"]}
        helpers = {node for role, node in roles.items() if "twist" in role}
        watched = sorted({*roles.values(), *rig.core.weapon_nodes} - helpers)
        iks = [(chain, controls.ik_of(*map(self._table.target_of, chain[1:]))) for chain in rig.core.chains]
        solved = {node for chain, ik in iks if ik for node in chain[:2]}
        # Where a control goes follows from what it works, and a driven helper is the rig's own business.
        handles = [controls.control_of(self._table.target_of(node)) for node in watched]
        handles += [handle for _, ik in iks if ik for handle in (ik.target, ik.pole, ik.root) if handle]
        spare = {self._node(handle) for handle in handles}.difference(watched)
        spare |= {node for node in helpers if controls.is_driven(self._table.target_of(node))}
        asked = sorted(set(placed) - spare)
        goals = {node: self._add_goal(node, node in solved) for node in dict.fromkeys([*asked, *watched])}
        self._ik_arms: list[dict[str, Any]] = [
            {
                "chain": [goals[node] for node in chain],
                "target": self._control(ik.target),
                "pole": ik.pole and self._control(ik.pole),
                "root": self._control(ik.root),
                "stretches": getattr(ik.root, "ik_stretch", 0) > 0,
            }
            for chain, ik in iks
            if ik
        ]
        self.of_placed = {goal["control"] for goal in self._goals[: len(asked)]} | {
            arm[part]
            for arm in self._ik_arms
            for part in ("target", "pole", "root")
            if min(arm["chain"]) < len(asked)
        }
        """The indices of the controls that the placed nodes need."""
        for node in also_keyed:
            self._controls.setdefault(node, len(self._controls))
        self.nodes = list(self._controls)
        self.targets = [self._table.target_of(node) for node in self.nodes]

    @property
    def uses_ik(self) -> bool:
        return bool(self._ik_arms)

    def for_core(self) -> dict[str, Any]:
        return {
            "controls": [
                _describe(node, target) for node, target in zip(self.nodes, self.targets, strict=True)
            ],
            "goals": self._goals,
            "ik_arms": self._ik_arms,
            "carriers": [self._carrier(node) for node in range(len(self._table.keys))],
        }

    def _node(self, target: Any) -> int | None:
        return self._table.node(target.id_data, target.name if controls.is_bone(target) else "")

    def _control(self, target: Any) -> int:
        node = self._node(target)
        assert node is not None, "the table holds all that a constraint points at"
        return self._controls.setdefault(node, len(self._controls))

    def _add_goal(self, node: int, is_solved: bool) -> int:
        original = controls.original_of(self._table.target_of(node))
        control = controls.control_of(original)
        self._goals.append(
            {
                "asked": node,
                "node": self._node(original),
                "control": None if is_solved else self._control(control),
                "aimed": control != original and controls.is_aimed(original),
                "turn_only": control != controls.leader_of(original),
            }
        )
        return len(self._goals) - 1

    def _carrier(self, node: int) -> int | None:
        followed = controls.carrier_of(self._table.target_of(node))
        return self._node(followed) if followed else self._table.parent_of(node)


def _describe(node: int, target: Any) -> dict[str, Any]:
    location, plain, hinged = "own", False, False
    if controls.is_bone(target):
        bone, is_free = target.bone, not controls.active_constraints(target)
        hinged = bool(bone.parent) and not bone.use_inherit_rotation
        plain = is_free and not hinged and bone.inherit_scale == "FULL" and bone.use_local_location
        if bone.use_connect:
            location = "fixed"
        elif controls.carrier_of(target) is None:
            location = "rest" if bone.use_local_location else "parent"
    return {
        "node": node,
        "mode": target.rotation_mode,
        "location": location,
        "plain": plain,
        "hinged": hinged,
    }
