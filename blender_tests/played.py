"""What Blender itself shows of a clip, for the tests of tools that make clips."""

import bpy
import numpy as np

from exported_sample import curves


def shown(lab, names):
    """The world matrix of each role, bone or object now, in cm and with no scale."""
    rig = lab._live.found
    bones = bpy.data.objects[rig["armature"]].pose.bones
    matrices = []
    for name in (rig["roles"].get(name, name) for name in names):
        world = (
            bones.id_data.matrix_world @ bones[name].matrix
            if name in bones
            else bpy.data.objects[name].matrix_world
        )
        matrices.append(np.array(world.normalized()))
        matrices[-1][:3, 3] = np.array(world.translation) * rig["cm_per_unit"]
    return np.array(matrices)


def played(lab, clip, names, step=1):
    """(frames, names, 4, 4), through the scene's own frames."""
    about = lab.describe()["clips"][clip]
    lab.pose_clip(clip, 0)
    scene, frames = bpy.context.scene, []
    first, rate = scene.frame_current_final, scene.render.fps / scene.render.fps_base
    for index in range(0, about["frames"], step):
        frame = first + index * rate / about["fps"]
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        frames.append(shown(lab, names))
    return np.array(frames)


def cm_apart(a, b):
    return np.linalg.norm(a[..., :3, 3] - b[..., :3, 3], axis=-1)


def degrees_apart(a, b):
    chord = np.linalg.norm(a[..., :3, :3] - b[..., :3, :3], axis=(-2, -1))
    return np.degrees(2 * np.arcsin(np.minimum(chord / 8**0.5, 1)))


def against(frames, which, holder):
    return np.linalg.inv(frames[..., holder, :, :]) @ frames[..., which, :, :]


def keys_of(action):
    """Each curve's keys, by its path and index."""
    return {
        (c.data_path, c.array_index): [tuple(key.co) for key in c.keyframe_points] for c in curves(action)
    }
