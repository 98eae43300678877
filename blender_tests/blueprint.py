"""A rig as plain data, to be altered and built again in an empty file."""

import random
from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector


@dataclass
class Bone:
    parent: str | None
    rest: Matrix
    motion: Matrix = field(default_factory=Matrix)
    """From rest to the pose, in world space."""
    deforms: bool = True
    clips: dict[str, list[Matrix]] = field(default_factory=dict)
    """Its motion on each frame."""
    bound: Matrix | None = None
    """The rest matrix that it had in the scene, with its scale."""

    @property
    def head(self):
        return self.rest.translation


@dataclass
class Mesh:
    points: list[Vector]
    faces: list[tuple[int, ...]]
    weights: list[dict[str, float]]


@dataclass
class Blueprint:
    bones: dict[str, Bone] = field(default_factory=dict)
    meshes: dict[str, Mesh] = field(default_factory=dict)

    @classmethod
    def of_scene(cls, armature_name, mesh_names, carriers=()):
        """The open scene in its present pose. The objects named in `carriers` become bones."""
        plan, armature = cls(), bpy.data.objects[armature_name]
        for posed in _all_bones(armature):
            rest = posed.id_data.matrix_world @ posed.bone.matrix_local
            motion = posed.id_data.matrix_world @ posed.matrix @ rest.inverted()
            plan.bones[posed.name] = Bone(
                posed.parent and posed.parent.name, _rigid(rest), motion, bound=rest
            )
        for name in mesh_names:
            plan._take_mesh(bpy.data.objects[name], carriers)
        return plan

    def record(self, armature_name, clip):
        """Adds the open scene's present pose to a clip, as its next frame."""
        every = {posed.name: posed for posed in _all_bones(bpy.data.objects[armature_name])}
        for name, bone in self.bones.items():
            if posed := every.get(name):
                world = posed.id_data.matrix_world @ posed.matrix
            else:
                world = bpy.data.objects[name].matrix_world
            bone.clips.setdefault(clip, []).append(world @ bone.bound.inverted())

    def _take_mesh(self, thing, carriers):
        groups, vertices = thing.vertex_groups.keys(), thing.data.vertices
        points = [thing.matrix_world @ vertex.co for vertex in vertices]
        if groups:
            weights = [{groups[g.group]: g.weight for g in vertex.groups} for vertex in vertices]
        else:
            carrier = thing
            while carrier.name not in carriers and not carrier.parent_bone:
                carrier = carrier.parent
            if carrier.name not in carriers:
                carrier = carrier.parent.pose.bones[carrier.parent_bone]
                undo = self.bones[carrier.name].motion.inverted()
                points = [undo @ point for point in points]
            else:
                self.bones.setdefault(
                    carrier.name, Bone(None, _rigid(carrier.matrix_world), bound=carrier.matrix_world.copy())
                )
            weights = [{carrier.name: 1.0} for _ in points]
        self.meshes[thing.name] = Mesh(
            points, [tuple(face.vertices) for face in thing.data.polygons], weights
        )

    def add(self, name, parent, head, deforms=True):
        """A bone that moves with its parent."""
        motion = self.bones[parent].motion.copy() if parent else Matrix()
        self.bones[name] = Bone(parent, Matrix.Translation(head), motion, deforms)
        self.bones[name].clips = dict(self.bones[parent].clips) if parent else {}

    def insert_above(self, child, name, head):
        self.add(name, self.bones[child].parent, head)
        self.bones[child].parent = name

    def between(self, first, second, share):
        return self.bones[first].head.lerp(self.bones[second].head, share)

    def remove(self, name):
        """Hands a bone's children and skin to its parent."""
        parent = self.bones.pop(name).parent
        for bone in self.bones.values():
            bone.parent = parent if bone.parent == name else bone.parent
        for weights in self._all_weights():
            if name in weights:
                weights[parent] = weights.get(parent, 0) + weights.pop(name)

    def under(self, name):
        """A bone and all below it, parents first."""
        children = [child for child, bone in self.bones.items() if bone.parent == name]
        return [name, *(below for child in children for below in self.under(child))]

    def cut_off(self, names):
        """Removes bones together with their skin."""
        for mesh_name, mesh in list(self.meshes.items()):
            is_kept = [max(weights, key=weights.get, default=None) not in names for weights in mesh.weights]
            faces = [face for face in mesh.faces if all(is_kept[corner] for corner in face)]
            used = {old: new for new, old in enumerate(sorted({corner for face in faces for corner in face}))}
            mesh.faces = [tuple(used[corner] for corner in face) for face in faces]
            mesh.points = [mesh.points[old] for old in used]
            mesh.weights = [{b: w for b, w in mesh.weights[old].items() if b not in names} for old in used]
            if not faces:
                del self.meshes[mesh_name]
        for name in names:
            self.remove(name)

    def share_skin(self, source, helper):
        """Gives a helper bone a third of another bone's weights."""
        for weights in self._all_weights():
            if source in weights:
                weights[helper] = weights[source] / 3
                weights[source] -= weights[helper]

    def _all_weights(self):
        return (weights for mesh in self.meshes.values() for weights in mesh.weights)

    def add_flesh(self, mesh_name, name, end, radius):
        """A box from a bone's head to `end`, whose near end is shared with the bone's parent."""
        mesh, bone = self.meshes.setdefault(mesh_name, Mesh([], [], [])), self.bones[name]
        turn, first = (end - bone.head).to_track_quat("Z", "Y"), len(mesh.points)
        near = {name: 0.6, bone.parent: 0.4} if bone.parent and self.bones[bone.parent].deforms else {name: 1}
        for centre, weights in ((bone.head, near), (end, {name: 1.0})):
            for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1)):
                mesh.points.append(centre + turn @ Vector((x, y, 0)) * radius)
                mesh.weights.append(dict(weights))
        faces = [(3, 2, 1, 0), (4, 5, 6, 7)] + [(i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4) for i in range(4)]
        mesh.faces += [tuple(first + corner for corner in face) for face in faces]

    def join(self, names, joined_name):
        joined = Mesh([], [], [])
        for mesh in map(self.meshes.pop, names):
            joined.faces += [tuple(len(joined.points) + corner for corner in face) for face in mesh.faces]
            joined.points += mesh.points
            joined.weights += mesh.weights
        self.meshes[joined_name] = joined

    def rename(self, names):
        def new(name):
            return names.get(name, name)

        self.bones = {new(name): bone for name, bone in self.bones.items()}
        self.meshes = {new(name): mesh for name, mesh in self.meshes.items()}
        for bone in self.bones.values():
            bone.parent = new(bone.parent)
        for mesh in self.meshes.values():
            mesh.weights = [{new(name): share for name, share in each.items()} for each in mesh.weights]

    def anonymise(self, seed=1):
        """Calls every bone and mesh `Bone.NNN` and shuffles their order. Returns the new names."""
        shuffled = random.Random(seed).sample(
            sorted({*self.bones, *self.meshes}), len({*self.bones, *self.meshes})
        )
        names = {name: f"Bone.{number:03}" for number, name in enumerate(shuffled, 1)}
        self.rename(names)
        self.bones, self.meshes = dict(sorted(self.bones.items())), dict(sorted(self.meshes.items()))
        return names

    def reroll(self, seed=1):
        """Turns every bone's axes at random. No joint or vertex moves."""
        chance = random.Random(seed)
        for bone in self.bones.values():
            bone.rest = bone.rest @ Euler([chance.uniform(-3, 3) for _ in range(3)]).to_matrix().to_4x4()

    def apply(self, matrix):
        """Transforms bones and vertices themselves, as Blender's Apply does."""
        undo = matrix.inverted()
        for bone in self.bones.values():
            bone.rest, bone.motion = _rigid(matrix @ bone.rest), matrix @ bone.motion @ undo
            bone.clips = {name: [matrix @ one @ undo for one in own] for name, own in bone.clips.items()}
        for mesh in self.meshes.values():
            mesh.points = [matrix @ point for point in mesh.points]
            mesh.faces = [face[::-1] for face in mesh.faces] if matrix.is_negative else mesh.faces

    def build(self, name="Rig", alone=True):
        """Makes the armature and its meshes, posed, and returns the armature."""
        if alone:
            bpy.ops.wm.read_homefile(use_empty=True)
        armature = link(name, bpy.data.armatures.new(name))
        bpy.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        made, size = armature.data.edit_bones, max(bone.head.length for bone in self.bones.values())
        for bone_name, bone in self.bones.items():
            edited = made.new(bone_name)
            edited.tail = (0, size / 20, 0)
            edited.matrix, edited.use_deform = bone.rest, bone.deforms
        for bone_name, bone in self.bones.items():
            made[bone_name].parent = made[bone.parent] if bone.parent else None
        bpy.ops.object.mode_set(mode="OBJECT")
        for posed in armature.pose.bones:
            bone, rest = self.bones[posed.name], posed.bone.matrix_local
            inherited = self.bones[bone.parent].motion if bone.parent else Matrix()
            posed.matrix_basis = rest.inverted() @ inherited.inverted() @ bone.motion @ rest
        for mesh_name, mesh in self.meshes.items():
            skin(mesh_name, mesh, armature)
        for clip, frames in {
            c: len(own) for bone in self.bones.values() for c, own in bone.clips.items()
        }.items():
            self._key(armature, clip, frames)
        bpy.context.view_layer.update()
        return armature

    def _key(self, armature, clip, frames):
        bpy.context.scene.render.fps = 30
        action = bpy.data.actions.get(clip) or bpy.data.actions.new(clip)
        strip = action.layers[0].strips[0] if action.layers else action.layers.new("").strips.new()
        bag, action.use_fake_user = (
            strip.channelbag(action.slots.new("OBJECT", armature.name), ensure=True),
            True,
        )

        def motions(name):
            bone = self.bones.get(name) or Bone(None, Matrix())
            return bone.clips.get(clip) or [bone.motion] * frames

        for posed in armature.pose.bones:
            rest, rows = posed.bone.matrix_local, []
            for own, above in zip(motions(posed.name), motions(self.bones[posed.name].parent), strict=True):
                place, turn, size = (rest.inverted() @ above.inverted_safe() @ own @ rest).decompose()
                turn = -turn if rows and turn.dot(rows[-1][1]) < 0 else turn
                rows.append((place, turn, size))
            for name, values in zip(
                ("location", "rotation_quaternion", "scale"), zip(*rows, strict=True), strict=True
            ):
                for index, column in enumerate(np.array(values).T):
                    keys = bag.fcurves.new(posed.path_from_id(name), index=index).keyframe_points
                    keys.add(frames)
                    keys.foreach_set("co", np.column_stack([np.arange(frames), column]).ravel())
                    keys.foreach_set("interpolation", [1] * frames)


def _all_bones(armature):
    """A weapon may have an armature of its own."""
    others = [thing for thing in bpy.context.scene.objects if thing.pose and thing != armature]
    return [
        *armature.pose.bones,
        *(b for t in others for b in t.pose.bones if b.name not in armature.pose.bones),
    ]


def link(name, data=None):
    thing = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def mesh_object(name, points, faces):
    data = bpy.data.meshes.new(name)
    data.from_pydata(points, [], faces)
    return link(name, data)


def skin(name, mesh, armature):
    thing, groups = mesh_object(name, mesh.points, mesh.faces), {}
    for index, weights in enumerate(mesh.weights):
        for bone, weight in weights.items():
            if bone not in groups:
                groups[bone] = thing.vertex_groups.new(name=bone)
            groups[bone].add([index], weight, "REPLACE")
    thing.parent = armature
    thing.modifiers.new("Armature", "ARMATURE").object = armature


def hang(thing, armature, bone):
    """Parents an object to a bone, and leaves it where it is."""
    bpy.context.view_layer.update()
    world = thing.matrix_world.copy()
    thing.parent, thing.parent_type, thing.parent_bone = armature, "BONE", bone
    bpy.context.view_layer.update()
    thing.matrix_world = world
    bpy.context.view_layer.update()


def move_scene(matrix):
    """Transforms the whole scene at object level, whatever is keyed."""
    roots = [thing for thing in bpy.context.scene.objects if not thing.parent]
    holder = link("Holder")
    holder.matrix_basis = matrix
    for thing in roots:
        thing.parent = holder
    bpy.context.view_layer.update()


def _rigid(matrix):
    turn = matrix.to_3x3().normalized()
    return Matrix.LocRotScale(
        matrix.translation, (turn * -1 if turn.is_negative else turn).to_quaternion(), None
    )
