"""The hierarchy that a file is meant to have: the rig's own, under one node at the origin."""

from dataclasses import dataclass, field
from itertools import count
from typing import Literal

import numpy as np

from poselab.exporting.presets import Preset
from poselab.scene.live_rig import LiveRig
from poselab.scene.meshes import MeshBuffers, deforming_armature

Kind = Literal["root", "bone", "empty", "camera", "mesh"]
ROOT = 0
# Blender leaves a vertex with no more weight than this where its object is.
LEAST_WEIGHT = 1e-4


@dataclass(frozen=True)
class Node:
    name: str
    kind: Kind
    parent: int | None
    source: int
    """The rig's node whose motion it has."""


@dataclass(frozen=True)
class Skin:
    name: str
    mesh: MeshBuffers
    carrier: int | None
    """The bone for the vertices that have no weight, if there are any."""


@dataclass
class Layout:
    """Parents come first. Skinned meshes move only by their bones, so they are not among the nodes."""

    nodes: list[Node] = field(default_factory=list)
    skins: list[Skin] = field(default_factory=list)
    row_of: dict[int, int] = field(default_factory=dict)
    """Where each of the rig's nodes is in `nodes`."""

    def paths(self) -> list[tuple[str, ...]]:
        paths: list[tuple[str, ...]] = []
        for node in self.nodes:
            paths.append((*(() if node.parent is None else paths[node.parent]), node.name))
        return paths


def unweighted_vertices(mesh: MeshBuffers) -> list[int]:
    weighted = mesh.influences[mesh.weights > LEAST_WEIGHT, 0]
    loose: list[int] = np.setdiff1d(mesh.triangles, weighted).tolist()
    return loose


def lay_out(rig: LiveRig, preset: Preset, root_name: str | None) -> Layout:
    return _Planner(rig, preset).plan(root_name)


class _Planner:
    def __init__(self, rig: LiveRig, preset: Preset) -> None:
        self.rig, self.table, self.preset, self.layout = rig, rig.table, preset, Layout()
        self.armature = self._owner(rig.core.hands[0])
        members = set(rig.core.members)
        self.meshes = {mesh.object_node: mesh for mesh in rig.meshes if self._goes_along(mesh, members)}
        self.skinned = {node for node, mesh in self.meshes.items() if len(mesh.weights)}
        self.parents = self._parents(self._chosen(members))
        self.bones = {node for node in self.parents if preset.is_one_skeleton or self._is_bone(node)}
        for node in self.skinned:
            if unweighted_vertices(self.meshes[node]) and self._deformer(node) != self.armature:
                self.bones.add(self._deformer(node))
        # An engine has one skeleton to a model, so what lies between two armatures becomes a bone too.
        for node in reversed(self.parents):
            if node in self.bones and (parent := self.parents[node]) is not None:
                self.bones.add(parent)
        self.taken: set[str] = set()

    def _is_bone(self, node: int) -> bool:
        return self.table.keys[node][1] is not None

    def _owner(self, node: int) -> int:
        return self.table.index[self.table.keys[node][0], None]

    def _deformer(self, node: int) -> int:
        return self._owner(int(self.meshes[node].influences[0, 1]))

    def _goes_along(self, mesh: MeshBuffers, members: set[int]) -> bool:
        """The arms, the weapon, and what else is seen to ride on them."""
        node, found = mesh.object_node, self.rig.found
        if mesh.info["name"] in (*found["arms_meshes"], *found["weapon_meshes"]):
            return True
        armature = deforming_armature(self.table.object_of(node))
        carriers = {*self.table.above(node), armature and self.table.node(armature)}
        riding = carriers & (members - set(self.table.above(self.armature)))
        return bool(riding and len(mesh.triangles) and not mesh.info["hidden"])

    def _chosen(self, members: set[int]) -> set[int]:
        needed = {*members, *self.meshes, *map(self._deformer, self.skinned)}
        needed |= {self._owner(above) for node in needed for above in self.table.above(node)}
        objects = {node: self.table.object_of(node) for node in needed}
        stated = {self.rig.core.node("gun")} if "gun" in self.rig.found["roles"] else set()
        # The empties that importers wrap a model in are baked into its top bones.
        wrappers = {node for node in self.table.above(self.armature) if node in objects} - stated
        wrappers = {node for node in wrappers if objects[node].type == "EMPTY"}
        still_cameras = {
            node
            for node, thing in objects.items()
            if thing.type == "CAMERA" and not any(map(self.table.is_moving, (node, *self.table.above(node))))
        }
        left_out = {self.armature, *wrappers, *self.skinned}
        left_out |= set() if self.preset.has_camera else still_cameras
        bones = {n for n in range(len(self.table.keys)) if self._is_bone(n) and self._owner(n) in needed}
        return needed - left_out | bones

    def _parents(self, chosen: set[int]) -> dict[int, int | None]:
        """Each node's parent in the file, parents first."""
        parents: dict[int, int | None] = {}
        for start in sorted(chosen):
            chain = [start, *self.table.above(start), self.armature]
            chain = [node for node in chain[: chain.index(self.armature)] if node in chosen]
            parent = None
            for node in reversed(chain):
                parents.setdefault(node, parent)
                parent = node
        return parents

    def _unique(self, name: str, suffix: str = "") -> str:
        """Engines match nodes by name, and some ignore its case."""
        choices = (name if n == 0 else f"{name}{suffix}{f'_{n}' * (n > 1 or not suffix)}" for n in count())
        unique = next(choice for choice in choices if choice.casefold() not in self.taken)
        self.taken.add(unique.casefold())
        return unique

    def _names(self) -> dict[int, str]:
        """The arms' bones keep their names whatever else has them. Other bones come next."""
        own = {n: self.table.target_of(n).name for n in self.parents}
        names = {n: name for n, name in own.items() if self._owner(n) == self.armature}
        self.taken = {name.casefold() for name in names.values()}
        for node in sorted(own.keys() - names.keys(), key=lambda node: (not self._is_bone(node), node)):
            names[node] = self._unique(own[node], "_mesh" * (node in self.meshes))
        return names

    def _add(self, name: str, kind: Kind, parent: int | None, source: int) -> int:
        self.layout.nodes.append(Node(name, kind, parent, source))
        return len(self.layout.nodes) - 1

    def _kind(self, node: int) -> Kind:
        if node in self.bones:
            return "bone"
        if node in self.meshes:
            return "mesh"
        return "camera" if self.preset.has_camera and self.table.object_of(node).type == "CAMERA" else "empty"

    def plan(self, root_name: str | None) -> Layout:
        names, rows = self._names(), self.layout.row_of
        usual = self.preset.root_name or self.table.object_of(self.armature).name
        name = root_name or self._unique(usual, "_rig")
        self.taken.add(name.casefold())
        top = self._add(name, "root", None, self.armature)
        tops = [n for n, parent in self.parents.items() if parent is None and self._owner(n) == self.armature]
        needs_one_root = self.preset.is_one_skeleton and name == self.preset.root_name
        if needs_one_root and len(tops) > 1:
            top = self._add(self._unique("root"), "bone", ROOT, self.armature)
        elif needs_one_root:
            top = rows[tops[0]] = self._add(names[tops[0]], "bone", ROOT, tops[0])
        for node, parent in self.parents.items():
            if node not in rows:
                rows[node] = self._add(
                    names[node], self._kind(node), top if parent is None else rows[parent], node
                )
        self._add_skins(top)
        return self.layout

    def _add_skins(self, top: int) -> None:
        carriers = dict(self.layout.row_of)
        for node, mesh in self.meshes.items():
            if node in self.skinned:
                deformer, is_loose = self._deformer(node), bool(unweighted_vertices(mesh))
                if is_loose and deformer not in carriers:
                    carriers[deformer] = self._add(self._unique("unweighted"), "bone", top, deformer)
                carrier = carriers[deformer] if is_loose else None
            elif node in self.bones:
                carrier = carriers[node]
            else:
                continue
            self.layout.skins.append(Skin(self._unique(mesh.info["name"], "_mesh"), mesh, carrier))
