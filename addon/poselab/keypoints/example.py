"""A doll, its map, and shaky keypoints of a wave: enough to try every step with no art or video."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from poselab.errors import PoseLabError
from poselab.keypoints.sequences import JOINTS, Sequence, from_array
from poselab.support.files import PathLike, full_path, write_whole
from poselab.support.json_files import json_bytes
from poselab.support.plain import Reply

FPS = 30
SIZE = (640, 720)
_SIDES = {"r": -1, "l": 1}


def write_example(folder: PathLike) -> dict[str, Path]:
    """Write rig.json, map.json and pose.json. Replies with their paths, as `rig`, `map` and `pose`."""
    paths = {name: full_path(folder) / f"{name}.json" for name in ("rig", "map", "pose")}
    contents = {
        "rig": json_bytes(doll()),
        "map": json_bytes(doll_map()),
        "pose": shaky_wave().core.to_json().encode(),
    }
    for name, path in paths.items():
        if path.exists() and not (path.is_file() and path.read_bytes() == contents[name]):
            raise PoseLabError(f"{path} exists, and is not the example's. Name an empty folder.")
    for name, path in paths.items():
        write_whole(path, contents[name])
    return paths


def doll() -> Reply:
    """A rigc-rig/1 whose right hand has a second drawing."""

    def bone(name: str, parent: str, x: float, y: float, rotation: float, length: float) -> Reply:
        return {"name": name, "parent": parent, "x": x, "y": y, "rotation": rotation, "length": length}

    bones = [{"name": "root"}, bone("pelvis", "root", 0, 92, 0, 0), bone("spine", "pelvis", 0, 0, 90, 52)]
    bones.append(bone("head", "spine", 58, 0, 0, 20))
    for side, sign in _SIDES.items():
        bones += [
            bone(f"eye_{side}", "head", 12, -4 * sign, 0, 1),
            bone(f"upper_arm_{side}", "spine", 52, -18 * sign, -165 * sign, 29),
            bone(f"forearm_{side}", f"upper_arm_{side}", 29, 0, 8 * sign, 26),
            bone(f"hand_{side}", f"forearm_{side}", 26, 0, 0, 8),
            bone(f"thigh_{side}", "pelvis", 10 * sign, 0, -90, 45),
            bone(f"shin_{side}", f"thigh_{side}", 45, 0, 0, 43),
        ]
    return {
        "spec": "rigc-rig/1",
        "name": "doll",
        "skeleton": {"width": 160, "height": 200},
        "bones": bones,
        "slots": [{"name": "hand_r", "bone": "hand_r", "attachment": "relaxed"}],
        "skins": {"default": {"hand_r": {name: {"width": 8, "height": 8} for name in ("relaxed", "open")}}},
    }


def doll_map() -> Reply:
    def limb(name: str, side: str, bones: tuple[str, ...], joints: tuple[str, ...], bend: str) -> Reply:
        return {
            "name": f"{name}_{side}",
            "bones": [f"{bone}_{side}" for bone in bones],
            "joints": [f"{side}_{joint}" for joint in joints],
            "bend": bend,
        }

    raised = {"r_shoulder": [0, 0], "r_elbow": [-29, 3], "r_wrist": [-33, -23]}
    return {
        "spec": "rig-pose-map/1",
        "chains": [
            {"name": "trunk", "bones": ["spine"], "joints": ["mid_hip", "neck"]},
            {"name": "head", "bones": ["head"], "joints": ["r_eye", "l_eye"], "aim": ["eye_r>eye_l"]},
            *(
                limb("arm", s, ("upper_arm", "forearm"), ("shoulder", "elbow", "wrist"), "rest")
                for s in _SIDES
            ),
            *(limb("leg", s, ("thigh", "shin"), ("hip", "knee", "ankle"), "free") for s in _SIDES),
        ],
        "translate": {
            "bone": "pelvis",
            "joint": "mid_hip",
            "scale": {"pose": ["mid_hip", "neck"], "rig": ["spine", "spine:tip"]},
        },
        "alternates": [
            {"name": "open_hand", "slots": {"hand_r": "open"}, "chains": ["arm_r"], "pose": raised}
        ],
    }


def shaky_wave() -> Sequence:
    shaky = wave() + np.random.default_rng(1).normal(0, 1.5, wave().shape)
    shaky[40, JOINTS.index("l_wrist")] += (70, -45)
    return from_array(shaky, fps=FPS, size=SIZE, layout="coco18", source="a made-up wave, with noise")


def wave(seconds: float = 3.0) -> NDArray[np.float64]:
    """(frames, 18, 2) without noise: the right arm rises, waves and sinks, every three seconds."""
    time = np.arange(round(seconds * FPS)) / FPS
    ramp = np.clip((1.4 - np.abs(time % 3 - 1.5)) / 0.6, 0, 1)
    raised = ramp * ramp * (3 - 2 * ramp)

    def toward(degrees: float | NDArray[np.float64], length: float) -> NDArray[np.float64]:
        turn = np.radians(degrees + 0 * time)
        return np.column_stack([3 * length * np.cos(turn), -3 * length * np.sin(turn)])

    lean, tilt = 90 - 4 * raised, 8 * raised
    hips = np.array([320.0, 400.0]) + toward(0, 3) * raised[:, None]
    joints = {"neck": hips + toward(lean, 52)}
    joints["nose"] = joints["neck"] + toward(lean + tilt, 15)
    upper = {"r": 255 - 70 * raised, "l": 285 + 4 * raised}
    bend = {"r": -15 - raised * (70 + 25 * np.sin(2 * np.pi * 2 * time)), "l": 14 + 6 * raised}
    for side, sign in _SIDES.items():
        joints[f"{side}_eye"] = joints["nose"] + toward(90 + tilt, 3) + toward(tilt, 4 * sign)
        joints[f"{side}_ear"] = joints["nose"] + toward(90 + tilt, 1) + toward(tilt, 8 * sign)
        joints[f"{side}_shoulder"] = joints["neck"] + toward(lean - 90, 18 * sign)
        joints[f"{side}_elbow"] = joints[f"{side}_shoulder"] + toward(upper[side], 29)
        joints[f"{side}_wrist"] = joints[f"{side}_elbow"] + toward(upper[side] + bend[side], 26)
        joints[f"{side}_hip"] = hips + toward(0, 10 * sign)
        joints[f"{side}_ankle"] = np.array([320.0, 400.0]) + toward(0, 12 * sign) + toward(-90, 88)
        joints[f"{side}_knee"] = (joints[f"{side}_hip"] + joints[f"{side}_ankle"]) / 2
    return np.stack([joints[name] for name in JOINTS], axis=1)
