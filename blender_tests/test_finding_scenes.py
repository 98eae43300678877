"""The weapon however it is attached, among scenery and other rigs, and the eye."""

import bpy
import pytest
from mathutils import Matrix, Vector

from blueprint import Blueprint, hang, link, mesh_object
from finding import UNREAL, arm_roles, assert_measures_alike, assert_same, attached, original

GUN, PARTS = "ik_hand_gun", {"carrier", "magazine", "trigger"}
RIFLE = {"Rifle", "Rifle Carrier", "Rifle Magazine", "Rifle Trigger"}
EYE_CM = [0, 0, 160]


class Scene:
    """The sample's plan, built with its own names or with none."""

    def __init__(self, named):
        self.source = original("sample")
        self.plan = self.source.plan()
        self._named, self._names = named, {}

    def __getitem__(self, name):
        return self._names.get(name, name)

    def settle_names(self):
        self._names = {} if self._named else self.plan.anonymise()

    def build(self):
        self.settle_names()
        return self.plan.build()

    def loose_rifle(self):
        """Builds the arms, and the rifle as unskinned objects. Returns the armature and the rifle's body."""
        self.settle_names()
        meshes = {name: self.plan.meshes.pop(self[name]) for name in RIFLE}
        armature = self.plan.build()
        things = {name: mesh_object(self[name], mesh.points, mesh.faces) for name, mesh in meshes.items()}
        for name in RIFLE - {"Rifle"}:
            things[name].parent = things["Rifle"]
        return armature, things["Rifle"]

    def check(self, arms=("Arms",), weapon=RIFLE, parts=None):
        lab, found = attached()
        assert_same(arm_roles(found), {role: self[role] for role in UNREAL})
        assert set(found["arms_meshes"]) == {self[name] for name in arms}
        assert set(found["weapon_meshes"]) == {self[name] for name in weapon}
        if parts is not None:
            assert set(found["parts"]) == {self[name] for name in parts}
        assert (found["forward"], found["up"]) == ([0, -1, 0], [0, 0, 1])
        if weapon:
            assert found["barrel"] == pytest.approx([0, 1, 0], abs=0.01)
            assert_measures_alike(lab, self.source.measured)
        return found


@pytest.fixture(params=[True, False], ids=["named", "unnamed"])
def scene(request):
    return Scene(request.param)


def box(name, centre, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=centre, scale=size)
    bpy.context.object.name = name
    return bpy.context.object


def add_scenery():
    box("Floor", (0, 0, -0.05), (20, 20, 0.1))
    box("Cube", (0, 0, 0), (2, 2, 2))
    box("Wall", (0, -1.05, 1), (2.5, 0.2, 2))
    box("Table", (0, -0.4, 1.13), (1.2, 0.8, 0.05))
    box("Cup", (0.15, -0.3, 1.2), (0.08, 0.08, 0.1))
    link("Sun", bpy.data.lights.new("Sun", "SUN"))
    link("Far camera", bpy.data.cameras.new("Far camera")).location = (7, -7, 5)
    mesh_object("Nothing", [], []).location = (0, -0.3, 1.4)


def test_a_weapon_bone_chain_under_the_hand(scene):
    scene.plan.bones[GUN].parent = "hand_r"
    scene.plan.insert_above(GUN, "socket", scene.plan.between("hand_r", "middle_01_r", 0.6))
    for part in PARTS:
        scene.plan.add(f"{part}_end", part, scene.plan.bones[part].head + Vector((0, -0.03, 0)))
    scene.build()
    assert scene.check(parts=PARTS)["roles"]["gun"] == scene[GUN]


def test_arms_under_the_gun_bone(scene):
    for side in "lr":
        scene.plan.bones[f"clavicle_{side}"].parent = GUN
    scene.build()
    assert scene.check(parts=PARTS)["roles"]["gun"] == scene[GUN]


def test_hands_that_hang_from_ik_controls(scene):
    for side in "lr":
        scene.plan.add(f"ik_hand_{side}", GUN, scene.plan.bones[f"hand_{side}"].head, deforms=False)
        scene.plan.bones[f"ik_hand_{side}"].motion = scene.plan.bones[f"hand_{side}"].motion
        scene.plan.bones[f"hand_{side}"].parent = f"ik_hand_{side}"
    scene.build()
    scene.check(parts=PARTS)


def test_a_weapon_joined_into_the_arms_mesh(scene):
    scene.plan.join(["Arms", *sorted(RIFLE)], "Everything")
    scene.build()
    scene.check(["Everything"], ["Everything"], PARTS)


@pytest.mark.parametrize("joined", [True, False])
def test_a_weapon_skinned_to_the_hand_itself(scene, joined):
    undo = scene.plan.bones["hand_r"].motion.inverted()
    for mesh in map(scene.plan.meshes.get, RIFLE):
        mesh.points, mesh.weights = [undo @ p for p in mesh.points], [{"hand_r": 1} for _ in mesh.points]
    if joined:
        scene.plan.join(["Arms", *sorted(RIFLE)], "Arms")
    scene.build()
    scene.check(weapon=["Arms"] if joined else RIFLE)


def test_skin_weights_that_spill_onto_the_gun_bone(scene):
    for weights in [each for each in scene.plan.meshes["Arms"].weights if "hand_r" in each][:40]:
        weights[GUN] = 0.1
    scene.build()
    scene.check(parts=PARTS)


@pytest.mark.parametrize("bone", ["hand_r", GUN])
def test_a_weapon_parented_to_a_bone(scene, bone):
    armature, rifle = scene.loose_rifle()
    hang(rifle, armature, scene[bone])
    scene.check()


def test_a_weapon_with_a_child_of_constraint(scene):
    armature, rifle = scene.loose_rifle()
    constraint = rifle.constraints.new("CHILD_OF")
    constraint.target, constraint.subtarget = armature, scene["hand_r"]
    constraint.inverse_matrix = armature.pose.bones[scene["hand_r"]].matrix.inverted()
    assert scene.check()["roles"]["gun"] == rifle.name


@pytest.mark.parametrize("parented", [True, False])
def test_a_weapon_on_its_own_armature(scene, parented):
    scene.settle_names()
    rifle = Blueprint(
        {scene[name]: scene.plan.bones.pop(scene[name]) for name in (GUN, *PARTS)},
        {scene[name]: scene.plan.meshes.pop(scene[name]) for name in RIFLE},
    )
    rifle.bones[scene[GUN]].parent = None
    arms, weapon = scene.plan.build(), rifle.build("Other", alone=False)
    if parented:
        hang(weapon, arms, scene["hand_r"])
    assert scene.check(parts=PARTS)["armature"] == "Rig"


def test_a_weapon_on_its_own_bone_while_the_arms_rest_apart(scene):
    for bone in scene.plan.bones.values():
        bone.motion = Matrix()
    scene.plan.bones[GUN].motion = Matrix.Rotation(1, 4, "Z")
    scene.build()
    _, found = attached()
    assert set(found["weapon_meshes"]) == {scene[name] for name in RIFLE}
    assert (found["forward"], found["up"]) == ([0, -1, 0], [0, 0, 1])


def test_scenery_is_no_part_of_a_weapon(scene):
    scene.build()
    add_scenery()
    assert "Far camera" not in scene.check(parts=PARTS)["guessed"]["eye"]


def test_a_weapon_that_only_lies_in_the_hands_among_scenery(scene):
    scene.loose_rifle()
    add_scenery()
    scene.check()


def test_scenery_is_no_weapon(scene):
    for name in RIFLE:
        del scene.plan.meshes[name]
    scene.build()
    add_scenery()
    _, found = attached()
    assert (found["arms_meshes"], found["weapon_meshes"]) == ([scene["Arms"]], [])


def test_of_two_rigs_the_selected_or_named_one_is_used(scene):
    first, second = scene.build(), scene.plan.build("Second", alone=False)
    second.location.x = 0.3
    for armature, overrides in ((second, {}), (first, {"armature": first.name})):
        lab, found = attached(**overrides)
        assert found["armature"] == armature.name
        assert {*found["arms_meshes"], *found["weapon_meshes"]} == {mesh.name for mesh in armature.children}
        assert_measures_alike(lab, scene.source.measured)


@pytest.mark.parametrize("kind", ["camera", "camera bone", "head bone"])
def test_the_eye_follows_its_camera_or_bone(kind):
    plan, name = original("sample").plan(), {"head bone": "Head"}.get(kind, "Camera")
    plan.add("Mount" if kind == "camera" else name, "root", Vector(EYE_CM) / 100)
    armature = plan.build()
    if kind == "camera":
        camera = link(name, bpy.data.cameras.new(name))
        camera.matrix_world = (
            Matrix.Translation(Vector(EYE_CM) / 100) @ Matrix(((-1, 0, 0), (0, 0, 1), (0, 1, 0))).to_4x4()
        )
        hang(camera, armature, "Mount")
    lab, found = attached()
    assert (found["eye_follows"], found["eye_arms_cm"]) == (name, pytest.approx(EYE_CM, abs=0.01))
    before = lab.where("hand_r", frame="view")["hand_r"]
    armature.pose.bones["Mount" if kind == "camera" else name].location.z = 0.05
    assert lab.where("hand_r", frame="view")["hand_r"] == pytest.approx(
        Vector(before) - Vector((0, 0, 5)), abs=0.02
    )
