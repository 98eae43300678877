"""What is measured and exported is what Blender draws."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import poselab
import readers
from blueprint import hang, link
from exported_sample import curves, edit_bones, open_sample
from finding import attached
from kinds import GUN, rules, sample_plan
from played import cm_apart, played
from poselab import PoseLabError, PoseLabWarning

PLANTED = 5


def key(clip, bone, channel, values):
    path, own = f'pose.bones["{bone}"].{channel}', curves(clip)
    for index in range(3):
        if old := own.find(path, index=index):
            own.remove(old)
        points = own.new(path, index=index).keyframe_points
        for frame, value in values.items():
            points.insert(frame, value[index]).interpolation = "CONSTANT"


def key_in_clip(owner, clip, name, values):
    data, action = owner.animation_data_create(), bpy.data.actions[clip]
    data.action, data.action_slot = action, action.slots.new(owner.id_type, owner.name)
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def reopened(tmp_path, frame=0):
    bpy.context.scene.frame_set(frame)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"), copy=True)
    lab = poselab.Lab()
    return lab, lab.load_rig(tmp_path / "in.blend")


def spans(findings, rule):
    return [(finding["from_frame"], finding["to_frame"]) for finding in findings if finding["rule"] == rule]


def test_a_lens_that_is_animated(tmp_path):
    open_sample()
    camera = bpy.data.objects["Eye"].data
    key_in_clip(camera, "reload", "lens", {0: camera.lens, 29: camera.lens, 30: 4, 50: 4, 51: camera.lens})
    lab, found = reopened(tmp_path, frame=40)
    (first, last), *_ = spans(lab.findings("reload"), "sleeve_end")
    assert 29 <= first <= last <= 51
    assert (found["fov_deg"], lab.findings("fire")) == (pytest.approx(90, abs=0.1), [])
    assert "lens" in lab.save_clip("reload", "glb")["notes"][0]


def test_a_camera_with_its_own_up(tmp_path):
    plan = sample_plan("idle", "faulty")
    plan.build()
    camera = link("Eye", bpy.data.cameras.new("Eye"))
    camera.matrix_world = (
        Matrix.Translation((0, 0, 1.6))
        @ Matrix.Rotation(math.pi, 4, "Z")
        @ Matrix.Rotation(math.pi / 2, 4, "X")
    )
    camera.data.angle = math.pi / 2
    upright = {finding["id"] for finding in attached()[0].findings("faulty")}
    holder = link("Lying down")
    holder.rotation_euler.x = -math.pi / 2
    for thing in (camera, bpy.data.objects["Rig"]):
        thing.parent = holder
    lab, found = attached()
    assert (found["up"], found["forward"], found["doubts"]) == ([0, 1, 0], [0, 0, 1], [])
    assert {finding["id"] for finding in lab.findings("faulty")} == upright


@pytest.mark.parametrize("size", [0, 1e-3])
@pytest.mark.parametrize("frames", [{0: 1, 160: 0}, {0: 0, 3: 1}], ids=["at the end", "at the start"])
@pytest.mark.slow(but_first=True)
def test_an_arm_that_is_scaled_away(frames, size, tmp_path):
    open_sample()
    key("faulty", "upperarm_l", "scale", {frame: [shown or size] * 3 for frame, shown in frames.items()})
    lab, _ = reopened(tmp_path)
    entry = lab.mend("faulty")["clips"]["faulty"]
    assert (len(entry["before"]), entry["after"]) == (PLANTED, [])
    assert lab.save_clip(entry["clip"], ["glb", "fbx"])["verified"]["joint_cm"] < 0.01


@pytest.mark.parametrize("saved_at", [0, 38])
@pytest.mark.parametrize("switch", ["hide_viewport", "hide_render"])
@pytest.mark.slow(but_first=True)
def test_a_magazine_with_visibility_keys(switch, saved_at, tmp_path):
    open_sample()
    key("reload", "magazine", "scale", {0: (1, 1, 1), 34: (2, 2, 2), 43: (1, 1, 1)})
    assert "clipping" in rules(attached()[0].findings("reload"))
    key_in_clip(bpy.data.objects["Rifle Magazine"], "reload", switch, {0: False, 33: True, 44: False})
    lab, found = reopened(tmp_path, saved_at)
    assert "Rifle Magazine" in found["weapon_meshes"]
    assert (lab.findings("reload"), len(lab.findings("faulty"))) == ([], PLANTED)
    for path in lab.save_clip("reload", ["glb", "fbx"])["written"]:
        sizes = [
            readers.read(path).worlds("reload", frame / 30)["magazine"].median_scale for frame in (32, 38, 44)
        ]
        assert sizes[1] == 0 < sizes[0] == pytest.approx(sizes[2], rel=1e-3)


def test_a_hidden_object_is_exported_in_its_place(tmp_path):
    armature = open_sample()
    bpy.ops.mesh.primitive_cube_add(size=0.02, location=armature.pose.bones["middle_01_l"].head)
    hang(bpy.context.object, armature, "hand_l")
    key_in_clip(bpy.context.object, "idle", "hide_viewport", {0: True})
    key_in_clip(bpy.context.object, "reload", "hide_viewport", {0: True, 40: False})
    lab, found = reopened(tmp_path)
    assert "Cube" in found["weapon_meshes"]
    assert lab.findings("idle") == []
    assert min(spans(lab.findings("reload"), "clipping"))[0] >= 39
    file = readers.read(lab.save_clip("reload", "glb")["written"][0])
    lab.pose_clip("reload", 2)
    assert (
        file.worlds("reload", 2)["Cube"].translation - bpy.data.objects["Cube"].matrix_world.translation * 100
    ).length < 0.01


def test_two_magazines_that_swap_by_scale(tmp_path):
    plan = sample_plan("idle", "reload")
    plan.add("spare", GUN, plan.bones["magazine"].head)
    plan.bones["spare"].clips = dict(plan.bones["magazine"].clips)
    spare = plan.meshes["Spare"] = sample_plan().meshes["Rifle Magazine"]
    spare.weights = [{"spare": 1.0} for _ in spare.points]
    plan.build()
    key("idle", "spare", "scale", {0: (0, 0, 0)})
    key("reload", "spare", "scale", {0: (0, 0, 0), 38: (1, 1, 1), 60: (0, 0, 0)})
    key("reload", "magazine", "scale", {0: (1, 1, 1), 38: (0, 0, 0), 60: (1, 1, 1)})
    lab, found = reopened(tmp_path)
    assert "Spare" in found["weapon_meshes"]
    assert lab.findings("reload") == lab.findings("idle") == []


def test_an_arm_that_is_mirrored_by_its_scale():
    plan, flip = sample_plan("idle", "faulty"), Matrix.Scale(-1, 4, (1, 0, 0))
    plan.build()
    expected = {finding["id"] for finding in attached()[0].findings("faulty")}
    left = plan.under("clavicle_l")
    plan.insert_above("clavicle_l", "mirror", (0, 0, 0))
    for name in [*left, "mirror"]:
        bone = plan.bones[name]
        bone.rest, bone.motion = flip @ bone.rest @ flip, bone.motion @ flip
        bone.clips = {clip: [motion @ flip for motion in own] for clip, own in bone.clips.items()}
    skin = plan.meshes["Arms"]
    skin.points = [
        flip @ at if set(own) <= set(left) else at for at, own in zip(skin.points, skin.weights, strict=True)
    ]
    plan.build()
    lab, _ = attached()
    entry = lab.mend("faulty")["clips"]["faulty"]
    assert ({finding["id"] for finding in entry["before"]}, entry["after"]) == (expected, [])


@pytest.mark.parametrize("connected", [False, True])
@pytest.mark.parametrize("scale", [(1, 1.01, 1), (1.1, 1, 0.95)])
@pytest.mark.slow(but_first=True)
def test_bones_with_uneven_scale(scale, connected, tmp_path):
    def connect(bones):
        for name in ("lowerarm_l", "lowerarm_r", "hand_l", "hand_r"):
            bones[name].use_connect = connected

    edit_bones(open_sample(), connect)
    for clip in bpy.data.actions.keys():  # noqa: SIM118
        for bone in ("upperarm_l", "upperarm_r"):
            key(clip, bone, "scale", {0: scale})
    lab, _ = reopened(tmp_path)
    entry = lab.mend("faulty")["clips"]["faulty"]
    assert len(entry["after"]) <= len(entry["before"]) - 4
    assert lab.save_clip(entry["clip"], "glb")["verified"]["joint_cm"] < 0.01


@pytest.mark.parametrize("stretched_to", [200, 70])
@pytest.mark.slow(but_first=True)
def test_time_stretching(sample, stretched_to):
    expected, hand = sample.findings("faulty"), played(sample, "reload", ["hand_l"])[-1]
    bpy.context.scene.render.frame_map_new = stretched_to
    with pytest.warns(PoseLabWarning, match="Time Stretching"):
        sample.attach()
    assert [f["id"] for f in sample.findings("faulty")] == [f["id"] for f in expected]
    assert sample.mend("faulty")["all_passed_after"]
    saved = sample.save_clip("reload", "glb")
    end = readers.read(saved["written"][0]).worlds("reload", saved["seconds"])["hand_l"]
    assert cm_apart(np.array(end), hand) < 0.01


def as_collection_instance(body):
    source = bpy.data.collections.new("Parts")
    bpy.context.scene.collection.objects.unlink(body)
    source.objects.link(body)
    instance = link("Gun")
    instance.instance_type, instance.instance_collection = "COLLECTION", source
    return instance


def as_geometry_nodes(body):
    holder, tree = (
        link("Gun", bpy.data.meshes.new("Empty")),
        bpy.data.node_groups.new("Gun", "GeometryNodeTree"),
    )
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    info, output = tree.nodes.new("GeometryNodeObjectInfo"), tree.nodes.new("NodeGroupOutput")
    info.inputs["Object"].default_value, info.inputs["As Instance"].default_value = body, True
    tree.links.new(info.outputs["Geometry"], output.inputs[0])
    holder.modifiers.new("Nodes", "NODES").node_group = tree
    bpy.context.scene.collection.objects.unlink(body)
    return holder


@pytest.mark.parametrize("instanced", [as_collection_instance, as_geometry_nodes])
@pytest.mark.slow(but_first=True)
def test_a_weapon_that_is_instanced(instanced, tmp_path):
    armature, body = open_sample(), bpy.data.objects["Rifle"]
    expected = [finding["id"] for finding in attached()[0].findings("faulty")]
    body.modifiers.clear()
    body.parent = None
    rides = instanced(body).constraints.new("CHILD_OF")
    rides.target, rides.subtarget = armature, GUN
    rides.inverse_matrix = armature.data.bones[GUN].matrix_local.inverted()
    materials = {material.name for material in body.data.materials}
    lab, found = reopened(tmp_path)
    assert "Gun" in found["weapon_meshes"]
    assert [finding["id"] for finding in lab.findings("faulty")] == expected
    lab.load_rig(lab.save_rig(tmp_path / "out.glb")["path"])
    assert [finding["id"] for finding in lab.findings("faulty")] == expected
    assert {material.name for material in bpy.data.objects["Gun"].data.materials} == materials


def test_a_curve_is_measured_and_a_volume_is_named(tmp_path):
    armature = open_sample()
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.02, location=armature.pose.bones["middle_02_l"].head)
    bpy.context.object.data.bevel_depth, bpy.context.object.name = 0.012, "Ring"
    hang(bpy.context.object, armature, GUN)
    hang(link("Smoke", bpy.data.volumes.new("Smoke")), armature, GUN)
    with pytest.warns(PoseLabWarning, match="'Smoke' is a volume"):
        lab, found = reopened(tmp_path)
    assert "Ring" in found["weapon_meshes"]
    assert "clipping" in rules(lab.findings("idle"))
    assert "Ring" in lab.load_rig(lab.save_rig(tmp_path / "out.fbx", "idle")["path"])["weapon_meshes"]


@pytest.fixture
def library(tmp_path):
    """The sample as a linked collection, in an empty file."""
    open_sample()
    collection = bpy.data.collections.new("Rig")
    for thing in bpy.data.objects:
        collection.objects.link(thing)
    bpy.context.scene.collection.children.link(collection)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (stored, linked):
        linked.collections, linked.actions = ["Rig"], stored.actions
    return linked.collections[0]


def test_a_rig_that_is_a_linked_instance(library, tmp_path):
    instance = link("Player")
    instance.instance_type, instance.instance_collection, instance.location = "COLLECTION", library, (2, 0, 0)
    with pytest.raises(PoseLabError, match=r"collection instance 'Player'.*Library Override"):
        attached()
    lab, found = reopened(tmp_path)
    assert (found["eye_arms_cm"], set(found["clips"])) == (
        [200, 0, 160],
        {"idle", "fire", "reload", "faulty"},
    )
    assert len(lab.findings("faulty")) == PLANTED


def test_an_override_keeps_its_set_up_and_its_mends(library, tmp_path):
    library.override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)
    lab, _ = attached()
    lab.adjust(fov_deg=77, weapon_meshes=["Rifle", "Rifle Magazine"])
    mended = lab.mend("faulty")["clips"]["faulty"]["clip"]
    lab, found = reopened(tmp_path)
    assert (found["fov_deg"], set(found["weapon_meshes"])) == (77, {"Rifle", "Rifle Magazine"})
    assert "pop" not in rules(lab.findings(mended))
