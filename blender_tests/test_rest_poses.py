"""Rigs that hold a weapon alike but rest differently, and clips at other rates than the scene's."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

import poselab
from conftest import STORED
from finding import original
from played import against, cm_apart, degrees_apart, played

HANDS = ["hand_l", "hand_r", "gun"]


def aim_at_rest(plan, bone, child, direction):
    """Turns a bone and all below it in the rest pose. The pose stays as it was."""
    head, below = plan.bones[bone].head.copy(), {bone}
    for name, each in plan.bones.items():
        below |= {name} if each.parent in below else set()
    turn = (plan.bones[child].head - head).rotation_difference(direction).to_matrix().to_4x4()
    change = Matrix.Translation(head) @ turn @ Matrix.Translation(-head)
    for each in map(plan.bones.get, below):
        each.rest, each.motion = change @ each.rest, each.motion @ change.inverted()
    for mesh in plan.meshes.values():
        shares = (sum(share for name, share in own.items() if name in below) for own in mesh.weights)
        mesh.points = [p.lerp(change @ p, share) for p, share in zip(mesh.points, shares, strict=True)]


def with_straight_arms(drop):
    """The sample, whose arms rest dead straight: level, or lowered by this slope."""
    plan = original("sample").plan()
    for side, outward in (("l", 1), ("r", -1)):
        for bone, child in (("upperarm", "lowerarm"), ("lowerarm", "hand")):
            aim_at_rest(plan, f"{bone}_{side}", f"{child}_{side}", Vector((outward, 0, -drop)))
    armature, lab = plan.build(), poselab.Lab()
    lab.attach()
    return armature, lab


def test_a_t_pose_clip_plays_on_an_a_pose_rig_with_a_shape_key(tmp_path):
    _, source = with_straight_arms(0)
    source.record_clip("start", "raise")
    source.record_clip("key", seconds=0)
    for frame in (1, 2, 3):
        source.move_gun(roll=3, up=1, forward=-1)
        source.record_clip("key", seconds=frame / 30)
    source.record_clip("stop", "raise")
    wanted = played(source, "raise", HANDS)
    source.pose_idle()
    file = tmp_path / "t_pose.blend"
    source.save_rig(file)
    saved = file.read_bytes()

    armature, lab = with_straight_arms(1)
    arms = bpy.data.objects["Arms"]
    arms.shape_key_add(name="Basis")
    arms.shape_key_add(name="Bulge").data[0].co.z += 0.01

    def at_rest():
        shapes = [point.co[:] for key in arms.data.shape_keys.key_blocks for point in key.data]
        return [bone.matrix_local.copy() for bone in armature.data.bones], shapes

    before = at_rest()
    for made in (lab.load_clip("loaded", file), lab.retarget_clip("raise", source=file)):
        frames = played(lab, made["clip"], HANDS)
        assert cm_apart(frames, wanted).max() < 0.1
        for hand in (0, 1):
            assert cm_apart(against(frames, hand, 2), against(wanted, hand, 2)).max() < 0.1
            assert degrees_apart(against(frames, hand, 2), against(wanted, hand, 2)).max() < 0.5
    assert cm_apart(wanted[0], wanted[-1]).min() > 2
    assert (at_rest(), file.read_bytes()) == (before, saved)


def test_a_dead_straight_arm_bends_steadily_and_says_how_far_it_falls_short():
    armature, _ = with_straight_arms(0)
    for bone in armature.pose.bones:
        bone.matrix_basis = Matrix() if bone.name.endswith("_l") else bone.matrix_basis
    lab = poselab.Lab()
    lab.attach()
    shoulder, wrist = map(np.array, lab.where(["upperarm_l", "hand_l"], "arms").values())
    length, elbows = np.linalg.norm(wrist - shoulder), []
    shares = [1.2, 1, *np.linspace(0.999, 0.8, 20)]
    for share in shares:
        reply = lab.reach("l", shoulder + share * (wrist - shoulder), "arms")
        assert reply["wrist_off_target_cm"] == pytest.approx(max(share - 1, 0) * length, abs=0.03)
        elbows.append(lab.where("lowerarm_l", "arms")["lowerarm_l"])
    aside = np.cross(np.subtract(elbows, shoulder), (wrist - shoulder) / length)[3:]
    aside /= np.linalg.norm(aside, axis=1, keepdims=True)
    assert (aside @ aside[-1]).min() > np.cos(np.radians(2))


@pytest.mark.parametrize(("frame_time", "frames"), [(0.033926, 31), (1 / 60, 61)])
def test_a_bvh_keeps_its_length_in_a_24_fps_scene(boxes, tmp_path, frame_time, frames):
    render = bpy.context.scene.render
    render.fps = 24
    text = (STORED / "motion.bvh").read_text()
    motion = f"Frames: {frames}\nFrame Time: {frame_time:.6f}\n" + f"{text.splitlines()[-1]}\n" * frames
    (tmp_path / "take.bvh").write_text(text.partition("Frames")[0] + motion)
    made = boxes.load_clip("take", tmp_path / "take.bvh")
    first, last = bpy.data.actions[made["clip"]].frame_range
    assert [made["seconds"], (last - first) / 24] == pytest.approx([(frames - 1) * frame_time] * 2, abs=1e-3)
    assert (render.fps, render.fps_base) == (24, 1)
