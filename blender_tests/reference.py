"""Expected values from Blender, trigonometry and libigl. Lengths are cm: X right, Y forward, Z up."""

from types import SimpleNamespace

import bpy
import igl
import numpy as np

ARMED = ("glock", "kriss", "ak74", "ak47", "akm")
UNARMED = ("wrad.blend", "wrad.fbx", "wrad.glb", "body")
FINGERS = ("index", "middle", "ring", "pinky")
X, Y, Z = np.eye(3)


def unit(vector):
    return np.asarray(vector, float) / np.linalg.norm(vector)


def square_to(vector, axis):
    return unit(vector - axis * (vector @ axis))


def angle(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b))


def atan2(y, x):
    return np.degrees(np.arctan2(y, x))


def asin(value):
    return np.degrees(np.arcsin(np.clip(value, -1, 1)))


def apply(matrix, points):
    matrix = np.array(matrix)
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def evaluated(thing):
    return thing.evaluated_get(bpy.context.evaluated_depsgraph_get())


def busiest_clip(lab):
    """The first reload if there is one, else the first clip, else None."""
    return max(lab.describe()["clips"], key=lambda name: "reload" in name.lower(), default=None)


def poses(lab, count):
    """Puts the scene at idle, then at some times in its busiest clip."""
    lab.pose_idle()
    yield None
    if clip := busiest_clip(lab):
        for seconds in np.linspace(0, lab.describe()["clips"][clip]["seconds"], count + 2)[1:-1]:
            lab.pose_clip(clip, float(seconds))
            yield seconds


class Drawn:
    """The rig as Blender evaluates it. The Lab gives only the names, the unit and the facing."""

    def __init__(self, lab):
        self.found = lab.describe()
        self.armature = bpy.data.objects[self.found["armature"]]
        forward, up = unit(self.found["forward"]), unit(self.found["up"])
        self.from_world = np.eye(4)
        self.from_world[:3, :3] = np.array([np.cross(forward, up), forward, up]) * self.found["cm_per_unit"]
        self.to_world = np.linalg.inv(self.from_world)

    def matrix(self, bone):
        armature = evaluated(self.armature)
        name = bone if bone in armature.pose.bones else self.found["roles"][bone]
        return self.from_world @ np.array(armature.matrix_world @ armature.pose.bones[name].matrix)

    def head(self, bone):
        return self.matrix(bone)[:3, 3]

    def mesh(self, name):
        thing = evaluated(bpy.data.objects[name])
        points = np.empty((len(thing.data.vertices), 3), np.float32)
        thing.data.vertices.foreach_get("co", points.ravel())
        triangles = np.empty((len(thing.data.loop_triangles), 3), np.int32)
        thing.data.loop_triangles.foreach_get("vertices", triangles.ravel())
        return apply(self.from_world @ np.array(thing.matrix_world), points), triangles.astype(np.int64)

    def arms(self):
        return [self.mesh(name) for name in self.found["arms_meshes"]]

    def weapon(self):
        return [self.mesh(name) for name in self.found["weapon_meshes"]]

    def skin_points(self):
        return np.concatenate([points for points, _ in self.arms()])

    def digits(self, side):
        return [digit for digit in FINGERS if f"{digit}_01_{side}" in self.found["roles"]]

    def arm(self, side):
        shoulder, elbow, wrist = (self.head(f"{bone}_{side}") for bone in ("upperarm", "lowerarm", "hand"))
        knuckles = {digit: self.head(f"{digit}_01_{side}") for digit in self.digits(side)}
        first, *_, last = knuckles.values()
        middle, sign = knuckles.get("middle", (first + last) / 2), 1 if side == "r" else -1
        along, across = unit(middle - wrist), unit(first - last)
        return SimpleNamespace(
            shoulder=shoulder,
            elbow=elbow,
            wrist=wrist,
            knuckle=middle,
            centre=(wrist + middle) / 2,
            sign=sign,
            forearm=unit(wrist - elbow),
            along=along,
            across=across,
            palm=sign * unit(np.cross(across, along)),
        )

    def arm_angles(self, side):
        arm = self.arm(side)
        upper, forearm = arm.elbow - arm.shoulder, arm.forearm
        palmward, thumbward = square_to(arm.palm, forearm), square_to(arm.across, forearm)
        angles = {
            "upper_arm_raised_deg": angle(upper, -Z),
            "elbow_bend_deg": angle(upper, forearm),
            "wrist_bend_deg": angle(forearm, arm.along),
            "wrist_flexion_deg": atan2(arm.along @ palmward, arm.along @ forearm),
            "wrist_radial_deg": atan2(arm.along @ square_to(thumbward, palmward), arm.along @ forearm),
        }
        if angles["elbow_bend_deg"] >= 20:
            back = square_to(-upper, forearm)
            angles["forearm_rotation_deg"] = arm.sign * atan2(
                np.cross(back, thumbward) @ forearm, back @ thumbward
            )
        return angles

    def seen_from_gun(self, point):
        """Gun-frame coordinates, while the weapon is turned as at idle."""
        return (point - self.head("gun")) * (-1, 1, 1)


def in_bounds(points, mesh, margin=0.0):
    return np.flatnonzero(((points >= mesh[0].min(0) - margin) & (points <= mesh[0].max(0) + margin)).all(1))


def signed_distance(points, meshes, reach=np.inf):
    """To the mesh that holds each point deepest, else to the nearest, or `reach` at most. Negative inside."""
    least = np.full(len(points), float(reach))
    for mesh in meshes:
        near = in_bounds(points, mesh, reach)
        if len(near):
            distance = np.sqrt(igl.point_mesh_squared_distance(points[near], *mesh)[0])
            boxed = in_bounds(points[near], mesh)
            if len(boxed):
                distance[boxed[np.abs(igl.winding_number(*mesh, points[near[boxed]])) > 0.5]] *= -1
            least[near] = np.minimum(least[near], distance)
    return least


def deepest(points, meshes):
    """How far inside a mesh the deepest point is, or 0."""
    boxed = [(points[in_bounds(points, mesh)], mesh) for mesh in meshes]
    return max([0.0, *(-signed_distance(near, [mesh]).min() for near, mesh in boxed if len(near))])


def shells(mesh):
    """A mesh's connected pieces, welded at its seams."""
    vertices, _, _, triangles = igl.remove_duplicate_vertices(*mesh, 1e-3)
    triangles = triangles[(triangles != np.roll(triangles, 1, 1)).all(1)]
    count, labels = igl.facet_components(triangles)
    return [igl.remove_unreferenced(vertices, triangles[labels == label])[:2] for label in range(count)]


def is_closed(mesh):
    return len(igl.boundary_facets(mesh[1])[0]) == 0


def box_distance(points, centre, size, axes=(X, Y, Z)):
    beyond = np.abs((points - centre) @ np.transpose(axes)) - np.divide(size, 2)
    return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(-1), 0)


def line(start, end, step):
    return np.linspace(start, end, int(np.linalg.norm(end - start) / step) + 2)
