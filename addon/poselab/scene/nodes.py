"""Objects and bones as the core's one list of nodes, and their matrices as one array."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from poselab import _core
from poselab.animation.owners import is_animated
from poselab.animation.writing import rotation_property
from poselab.support.plain import Floats, to_json

_ATTACHING = {"CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION", "ARMATURE"}

NodeKey = tuple[str, str | None]
"""An object's name, and one of its bones or None."""


def matrices_of(collection: Any, name: str) -> Floats:
    """A matrix property of every item, column by column. So `a @ b` here is Blender's `b @ a`."""
    matrices = np.empty((len(collection), 4, 4), np.float32)
    collection.foreach_get(name, matrices.ravel())
    return matrices


def constraint_targets(holder: Any, kinds: Iterable[str] | None = None) -> list[tuple[Any, str]]:
    """The objects and bone names that an object's or bone's constraints point at, the strongest first."""
    constraints = [c for c in holder.constraints if c.enabled and (kinds is None or c.type in kinds)]
    found = []
    for constraint in sorted(constraints, key=lambda constraint: -constraint.influence):
        for end in getattr(constraint, "targets", [constraint]):
            found.append((getattr(end, "target", None), getattr(end, "subtarget", "")))
        found.append((getattr(constraint, "pole_target", None), getattr(constraint, "pole_subtarget", "")))
    return [(target, bone) for target, bone in found if target]


def with_drivers(objects: Iterable[Any]) -> list[Any]:
    """The objects, and all of the scene that they hang from, follow or are deformed by."""
    found = dict.fromkeys(objects)
    waiting = list(found)
    while waiting:
        thing = waiting.pop()
        holders = [thing, *(thing.pose.bones if thing.pose else ())]
        linked = [thing.parent, *(m.object for m in thing.modifiers if m.type == "ARMATURE")]
        for other in linked + [target for holder in holders for target, _ in constraint_targets(holder)]:
            if other and other not in found:
                found[other] = None
                waiting.append(other)
    return list(found)


@contextmanager
def undeformed(meshes: Sequence[Any]) -> Iterator[None]:
    """Turns off the modifiers of those meshes whose shape no other object reads."""
    objects = bpy.context.scene.objects
    holders = [holder for thing in objects for holder in (thing, *(thing.pose.bones if thing.pose else ()))]
    read = {target for holder in holders if holder.constraints for target, _ in constraint_targets(holder)}
    read |= {thing.parent for thing in objects if thing.parent_type.startswith("VERTEX")}
    read |= {
        getattr(m, name, None) for thing in objects for m in thing.modifiers for name in ("target", "object")
    }
    modifiers = [m for mesh in meshes if mesh not in read for m in mesh.modifiers if m.show_viewport]
    try:
        for modifier in modifiers:
            modifier.show_viewport = False
        yield
    finally:
        for modifier in modifiers:
            modifier.show_viewport = True


class NodeTable:
    """Parents come first. The table holds names and indices only, so it outlives undo."""

    def __init__(self, objects: Sequence[Any], animated: Iterable[Any] = ()) -> None:
        self.keys: list[NodeKey] = []
        self.index: dict[NodeKey, int] = {}
        self.objects: list[Any] = []
        for thing in objects:
            self._add(thing)
        moving = set(animated)
        self._nodes = [node for thing in self.objects for node in self._describe(thing, thing in moving)]
        rows = {thing: row for row, thing in enumerate(bpy.data.objects)}
        self._object_rows = np.array([rows[thing] for thing in self.objects])
        self._object_nodes = np.array([self.index[thing.name_full, None] for thing in self.objects])
        self._armatures = [
            (
                rows[thing],
                np.array([self.index[thing.name_full, bone.name] for bone in thing.pose.bones], int),
            )
            for thing in self.objects
            if thing.pose
        ]
        self._row_of_node = dict(zip(self._object_nodes.tolist(), self._object_rows.tolist(), strict=True))
        self._lay_out(len(rows))
        del self.objects

    def _add(self, thing: Any) -> None:
        if (thing.name_full, None) in self.index:
            return
        if thing.parent:
            self._add(thing.parent)
        self.objects.append(thing)
        for key in [(thing.name_full, None)] + [
            (thing.name_full, bone.name) for bone in bones_in_order(thing)
        ]:
            self.index[key] = len(self.keys)
            self.keys.append(key)

    def _describe(self, thing: Any, has_clip: bool) -> list[dict[str, Any]]:
        own = self.index[thing.name_full, None]
        parent = thing.parent and self.node(
            thing.parent, thing.parent_bone if thing.parent_type == "BONE" else ""
        )
        followed = [self.node(target, bone) for target, bone in constraint_targets(thing, _ATTACHING)]
        node = {
            "name": thing.name,
            "kind": "object",
            "parent": parent,
            "owner": own,
            "animated": has_clip or is_animated(thing) or bool(thing.constraints),
            "follows": next(iter(followed), None),
            "lens": lens_of(thing),
        }
        bones = [
            {
                "name": bone.name,
                "kind": "bone",
                "parent": self.node(thing, bone.parent.name if bone.parent else ""),
                "owner": own,
                "deforms": bone.use_deform,
                "connected": bone.use_connect,
            }
            for bone in bones_in_order(thing)
        ]
        return [node, *bones]

    def node(self, thing: Any, bone: str = "") -> int | None:
        return self.index.get((thing.name_full, bone), self.index.get((thing.name_full, None)))

    def object_of(self, node: int) -> Any:
        return bpy.data.objects[self._row_of_node[self.index[self.keys[node][0], None]]]

    def target_of(self, node: int) -> Any:
        """The pose bone or the object."""
        thing, bone = self.object_of(node), self.keys[node][1]
        return thing if bone is None else thing.pose.bones[bone]

    def parent_of(self, node: int) -> int | None:
        parent: int | None = self._nodes[node]["parent"]
        return parent

    def attached_to(self, node: int) -> int | None:
        """What a constraint attaches an object to, else its parent."""
        follows: int | None = self._nodes[node].get("follows")
        return self.parent_of(node) if follows is None else follows

    def above(self, node: int) -> list[int]:
        """What a node is attached to, nearest first. Constraints may form a ring."""
        chain = [node]
        while (above := self.attached_to(chain[-1])) is not None and above not in chain:
            chain.append(above)
        return chain[1:]

    def is_moving(self, node: int) -> bool:
        return bool(self._nodes[node].get("animated"))

    def read(self) -> Floats:
        """Every node's world matrix, as last evaluated."""
        objects = bpy.data.objects
        if len(objects) != self._object_count:
            self._lay_out(len(objects))
        objects.foreach_get("matrix_world", self._worlds)
        for row, own in self._bone_matrices:
            objects[row].pose.bones.foreach_get("matrix", own)
        return _core.in_world(self._matrices, self._pairs)

    def _lay_out(self, object_count: int) -> None:
        """One buffer for all objects and then each armature's bones, and each node's place in it."""
        self._object_count, self._bone_matrices = object_count, list[tuple[int, Any]]()
        self._matrices = np.empty((object_count + len(self.keys), 4, 4), np.float32)
        self._worlds, self._pairs = (
            self._matrices[:object_count].ravel().data,
            np.empty((len(self.keys), 2), np.uint32),
        )
        self._pairs[self._object_nodes] = self._object_rows[:, None]
        start = object_count
        for row, nodes in self._armatures:
            self._bone_matrices.append((row, self._matrices[start : start + len(nodes)].ravel().data))
            self._pairs[nodes, 0], self._pairs[nodes, 1] = start + np.arange(len(nodes)), row
            start += len(nodes)

    def channel_reader(self) -> Callable[[], Floats]:
        """What reads (nodes, 10): every node's location, rotation in its own mode, and scale."""
        groups = []
        for items, nodes, rows in [
            (bpy.data.objects, self._object_nodes, self._object_rows),
            *((bpy.data.objects[row].pose.bones, n, np.arange(len(n))) for row, n in self._armatures),
        ]:
            rotations = [rotation_property(self.target_of(node)) for node in nodes.tolist()]
            properties = [("location", 0, 3, slice(None)), ("scale", 7, 3, slice(None))]
            properties += [(r[0], 3, r[1], [r == own for own in rotations]) for r in set(rotations)]  # type: ignore[misc]
            for name, start, width, used in properties:
                values = np.empty((len(items), width), np.float32)
                groups.append((items, name, values, nodes[used], slice(start, start + width), rows[used]))

        def read() -> Floats:
            channels = np.zeros((len(self.keys), 10), np.float32)
            for items, name, values, nodes, columns, rows in groups:
                items.foreach_get(name, values.ravel())
                channels[nodes, columns] = values[rows]
            return channels

        return read

    def rest(self) -> Floats:
        """Bones at rest, and objects where they are."""
        matrices = self.read()
        for row, _ in self._armatures:
            thing = bpy.data.objects[row]
            nodes = [self.index[thing.name_full, bone.name] for bone in thing.data.bones]
            matrices[nodes] = (
                matrices_of(thing.data.bones, "matrix_local") @ matrices[self.index[thing.name_full, None]]
            )
        return matrices

    def skeleton(self) -> _core.Skeleton:
        return _core.Skeleton(to_json(self._nodes), self.rest())


def bones_in_order(thing: Any) -> list[Any]:
    ordered, waiting = (
        [],
        [bone for bone in reversed(thing.data.bones) if not bone.parent] if thing.pose else [],
    )
    while waiting:
        ordered.append(waiting.pop())
        waiting += reversed(ordered[-1].children)
    return ordered


def lens_of(thing: Any) -> dict[str, float] | None:
    if thing.type != "CAMERA" or thing.data.type != "PERSP":
        return None
    scene = bpy.context.scene
    corner, _, opposite, _ = thing.data.view_frame(scene=scene)
    width, height, distance = abs(corner.x - opposite.x), abs(corner.y - opposite.y), abs(corner.z)
    return {"fov_deg": math.degrees(2 * math.atan2(width / 2, distance)), "aspect": width / height}
