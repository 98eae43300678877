"""What the tests of rig finding share: originals to alter, and ways to compare a copy with them."""

import copy
import re
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

import poselab
from answers import flat
from blueprint import Blueprint

DIGITS = ("thumb", "index", "middle", "ring", "pinky")
HANDED = re.compile(r"links|roll|_0[23]/1")
OTHER_SIDE = {"l": "r", "r": "l"}


@dataclass
class Original:
    found: dict
    measured: dict
    _plan: Blueprint

    def plan(self):
        return copy.deepcopy(self._plan)


@cache
def original(path):
    """A rig as published, at idle."""
    lab = poselab.Lab()
    found = lab.load_rig(path)
    carriers = {found["roles"].get("gun"), *found["parts"]}
    plan = Blueprint.of_scene(found["armature"], found["arms_meshes"] + found["weapon_meshes"], carriers)
    return Original(found, measure(lab), plan)


@cache
def performed(path, clips=None, frames=None):
    """The same with its clips, or those named: whole at 30 fps, or thinned to a few frames."""
    lab = poselab.Lab()
    found = lab.load_rig(path)
    carriers = {found["roles"].get("gun"), *found["parts"]}
    plan = Blueprint.of_scene(found["armature"], found["arms_meshes"] + found["weapon_meshes"], carriers)
    for name in clips or list(found["clips"])[:8]:
        seconds = found["clips"][name]["seconds"]
        for time in np.linspace(0, seconds, frames or round(seconds * 30) + 1).tolist():
            lab.pose_clip(name, time)
            plan.record(found["armature"], name)
    return Original(found, {}, plan)


def doubted(found):
    return {doubt["setting"]: doubt for doubt in found["doubts"]}


def attached(**overrides):
    lab = poselab.Lab()
    return lab, lab.attach(**overrides)


def numbers(reply):
    """Every number in a reply, by its path."""
    return {path: value for path, value in flat(reply).items() if type(value) in (int, float)}


def measure(lab):
    anatomy = lab.anatomy()
    for side in "lr":  # Links are named after bones, which a copy may rename.
        anatomy[side]["forearm_links_deg"] = list(anatomy[side].get("forearm_links_deg", {}).values())
    measured = {"anatomy": {side: numbers(anatomy[side]) for side in "lr"}}
    measured["reach"] = lab.distance("hand_l", "upperarm_r", frame="arms")["cm"]
    if lab.describe()["weapon_meshes"]:
        measured["depth"] = lab.clearance()["worst_cm"]
    return measured


def assert_measures_alike(lab, expected, mirrored=False, within=1):
    measured = measure(lab)
    for side in "lr":
        twin = expected["anatomy"][OTHER_SIDE[side] if mirrored else side]
        assert len(twin) > 15
        both = [measured["anatomy"][side], twin]
        if mirrored:  # A mirror may turn the sign of a roll or a sideways bend.
            both = [{key: abs(v) if HANDED.search(key) else v for key, v in each.items()} for each in both]
        assert_same(*both, within)
    lengths = ["depth"] if mirrored else ["depth", "reach"]
    assert_same(*({key: each.get(key) for key in lengths} for each in (measured, expected)), 0.05)


def assert_same(table, expected, within=0):
    pairs = {key: (table.get(key), expected.get(key)) for key in table | expected}
    unlike = {key: pair for key, pair in pairs.items() if pair[0] != pytest.approx(pair[1], abs=within)}
    assert not unlike, f"found, expected: {unlike}"


def arm_roles(found):
    """The roles of clavicles, limbs and digits."""
    return {role: bone for role, bone in found["roles"].items() if role != "gun" and "twist" not in role}


def assert_found_alike(found, expected, names=None, mirrored=False):
    def new(name):
        return (names or {}).get(name, name)

    def sided(role):
        return role[:-1] + OTHER_SIDE[role[-1]] if mirrored and role != "gun" else role

    assert_same(found["roles"], {sided(role): new(bone) for role, bone in expected["roles"].items()})
    for key in ("arms_meshes", "weapon_meshes", "parts"):
        assert set(found[key]) == set(map(new, expected[key])), f"{key}: {found[key]}"


def role_table(limbs, digit_bone, digits=DIGITS, joints=3):
    """Roles from the names of each side's limbs, and a function from side, digit and joint to a name."""
    table = {}
    for side in "lr":
        named = zip(("clavicle", "upperarm", "lowerarm", "hand"), limbs(side), strict=True)
        table |= {f"{role}_{side}": bone for role, bone in named if bone}
        for digit in digits:
            table |= {f"{digit}_0{j}_{side}": digit_bone(side, digit, j) for j in range(1, joints + 1)}
    return table


UNREAL = role_table(
    lambda s: [f"{limb}_{s}" for limb in ("clavicle", "upperarm", "lowerarm", "hand")],
    lambda s, digit, joint: f"{digit}_0{joint}_{s}",
)
