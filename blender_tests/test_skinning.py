"""Our skinned vertices against the meshes that Blender evaluates."""

import bpy
import numpy as np
import pytest

from planting import Stage
from reference import ARMED, UNARMED, Drawn, X, Z, deepest, poses

TOLERANCE_CM = 0.01


def worst_error(lab):
    rig, drawn = lab._rig(), Drawn(lab)
    theirs = np.concatenate([drawn.mesh(mesh.info["name"])[0] for mesh in rig.meshes])
    return np.linalg.norm(np.reshape(rig.core.vertices(rig.pose()), (-1, 3)) - theirs, axis=1).max()


def assert_skinned_by_the_core(lab, record_property, count=5):
    error = max(worst_error(lab) for _ in poses(lab, count))
    record_property("worst", str(error))
    assert lab.describe()["evaluated_meshes"] == []
    assert error <= TOLERANCE_CM


@pytest.mark.parametrize("name", ["sample", *ARMED, *UNARMED])
def test_every_rig(lab, rig_file, name, record_property):
    lab.load_rig(rig_file(name))
    assert_skinned_by_the_core(lab, record_property)
    drawn = Drawn(lab)
    for role in ("upperarm_l", "lowerarm_r", "hand_r", "thumb_02_l"):
        bone = drawn.armature.pose.bones[drawn.found["roles"][role]]
        bone.rotation_mode, bone.rotation_euler = "XYZ", (0.5, -0.7, 0.3)
    assert worst_error(lab) <= TOLERANCE_CM


@pytest.mark.parametrize("name", ["sample", "kriss", "akm"])
def test_preserve_volume(lab, rig_file, name, record_property):
    lab.load_rig(rig_file(name))
    drawn = Drawn(lab)
    linear = drawn.skin_points()
    for mesh in drawn.found["arms_meshes"]:
        bpy.data.objects[mesh].modifiers[0].use_deform_preserve_volume = True
    assert np.abs(drawn.skin_points() - linear).max() > 0.05
    assert_skinned_by_the_core(lab, record_property)


@pytest.mark.parametrize("preserve_volume", [False, True])
def test_scaled_and_wrung_bones(sample, preserve_volume):
    bpy.data.objects["Arms"].modifiers[0].use_deform_preserve_volume = preserve_volume
    sample.attach()
    stage = Stage(sample)
    stage.turn("hand_l", stage.arm("l").forearm, 150)
    for scale in ((1.3, 1.3, 1.3), (0.8, 1.4, 1.1)):
        stage.bones["lowerarm_r"].scale = stage.bones["index_01_l"].scale = scale
        assert worst_error(sample) <= TOLERANCE_CM


def add_swelling(value):
    arms = bpy.data.objects["Arms"]
    arms.shape_key_add(name="Basis")
    key = arms.shape_key_add(name="Swollen")
    for point, vertex in zip(key.data, arms.data.vertices, strict=True):
        point.co += vertex.normal * 0.006
    key.value = value
    return key


def test_shape_keys_at_their_values(sample, record_property):
    key = add_swelling(0.6)
    assert_skinned_by_the_core(sample, record_property, 2)
    key.value = 0.1
    assert worst_error(sample) <= TOLERANCE_CM


def test_bone_parented_meshes(sample, record_property):
    stage = Stage(sample)
    watch = stage.add_box(stage.head("hand_l"), (3, 3, 3), name="Watch", bone="lowerarm_l")
    sight = stage.add_box(stage.head("gun") + 12 * Z, (3, 3, 3), name="Sight")
    watch.scale = (1, 1.01, 1)
    assert sight.name in sample.describe()["weapon_meshes"]
    assert {"Watch", "Sight"} <= {mesh.info["name"] for mesh in sample._rig().meshes}
    assert_skinned_by_the_core(sample, record_property)


def test_weights_that_do_not_sum_to_one(sample, record_property):
    arms = bpy.data.objects["Arms"]
    arms.vertex_groups["hand_l"].add(range(0, len(arms.data.vertices), 3), 0.02, "ADD")
    for group in arms.vertex_groups:
        group.remove(range(5))
    sample.attach()
    assert_skinned_by_the_core(sample, record_property, 2)


def subdivide():
    bpy.data.objects["Arms"].modifiers.new("Subdivision", "SUBSURF").levels = 1


def smooth():
    modifier = bpy.data.objects["Arms"].modifiers.new("Smooth", "CORRECTIVE_SMOOTH")
    modifier.factor, modifier.iterations = 1, 10


def bend_bones():
    for bone in bpy.data.objects["Sample"].data.bones:
        if bone.name.startswith(("hand", "middle", "thumb")):
            bone.bbone_segments = 4
            bone.bbone_curveinx = bone.bbone_curveoutz = 0.002
            bpy.data.objects["Sample"].pose.bones[bone.name].bbone_curveinz = -0.02


def drive_shape_key():
    variable = (driver := add_swelling(0).driver_add("value").driver).variables.new()
    driver.type, variable.type = "SUM", "LOC_DIFF"
    for target, bone in zip(variable.targets, ("hand_l", "hand_r"), strict=True):
        target.id, target.bone_target = bpy.data.objects["Sample"], bone


@pytest.mark.parametrize("reshape", [subdivide, smooth, bend_bones, drive_shape_key])
def test_a_reshaped_mesh_is_measured_as_drawn(sample, reshape, record_property):
    stage = Stage(sample)
    stage.arm_with(stage.add_box(stage.arm("l").centre, (4, 9, 4)))
    stage.record("push", {0: None, 2: lambda: stage.shift("upperarm_l", 1.5 * X)})
    reshape()
    sample.attach()
    assert sample.describe()["evaluated_meshes"] == ["Arms"]
    assert_clip_is_measured_as_drawn(sample, stage, "push", record_property)


def test_a_keyed_shape_key_is_measured_as_drawn(sample, record_property):
    stage = Stage(sample)
    stage.arm_with(stage.add_box(stage.arm("l").centre + stage.arm("l").palm * 5, (8, 8, 8)))
    stage.record("swell", {0: None, 2: None})
    key = add_swelling(0)
    animation = key.id_data.animation_data_create()
    animation.action = bpy.data.actions["swell"]
    animation.action_slot = animation.action.slots.new("KEY", key.id_data.name)
    for frame in (0, 2):
        key.value = frame / 2
        key.keyframe_insert("value", frame=frame)
    sample.attach()
    assert sample.describe()["evaluated_meshes"] == ["Arms"]
    assert_clip_is_measured_as_drawn(sample, stage, "swell", record_property)


def assert_clip_is_measured_as_drawn(lab, stage, clip, record_property):
    rows, expected, errors = lab.check_set(clip, body="skin")["per_frame"], [], []
    for frame, row in enumerate(rows):
        lab.pose_clip(clip, frame / 30)
        errors.append(worst_error(lab))
        expected.append(deepest(stage.skin_points(), stage.weapon()))
        reply = lab.clearance(body="skin")
        assert reply["skin_in_weapon_cm"] == pytest.approx(expected[-1], abs=0.02)
        assert row["clearance_cm"] == pytest.approx(reply["worst_cm"], abs=0.011)
    record_property("worst", str(max(errors)))
    assert max(errors) <= TOLERANCE_CM
    assert np.ptp(expected) > 0.01


@pytest.mark.parametrize("reshape", [bend_bones, drive_shape_key])
def test_reshaping_is_noticed_without_attaching_again(sample, reshape):
    reshape()
    assert sample.describe()["evaluated_meshes"] == ["Arms"]


def test_an_action_that_keys_only_a_shape_key_is_a_clip(sample):
    arms = bpy.data.objects["Arms"]
    arms.shape_key_add(name="Basis")
    key = arms.shape_key_add(name="Flex")
    for frame in (0, 15):
        key.keyframe_insert("value", frame=frame)
    arms.data.shape_keys.animation_data.action.name = "flex"
    bpy.data.objects[sample.describe()["armature"]].animation_data.action = None
    assert sample.describe()["clips"]["flex"]["seconds"] == 0.5
