"""Seeded changes to a published rig, and what must then be found in it."""

import math
import random
import re
from dataclasses import dataclass, field

from mathutils import Matrix, Vector

from finding import OTHER_SIDE, arm_roles, doubted

DIGIT = re.compile(r"(thumb|index|middle|ring|pinky)_0")
# The doubts that own up to a wrong answer. A wrong side or a wrong up also turns what is forward.
EXCUSES = {
    "roles": {"bones", "armature"},
    "weapon_meshes": {"weapon_meshes", "weapon_rides", "bones"},
    "arms_meshes": {"arms_meshes", "weapon_meshes", "bones"},
    "up": {"up", "bones"},
    "forward": {"forward", "up", "bones"},
    "cm_per_unit": {"cm_per_unit", "bones"},
}


@dataclass
class Altered:
    source: object
    seed: int
    steps: list[str] = field(default_factory=list)

    def __post_init__(self):
        found, self.plan, self.chance = self.source.found, self.source.plan(), random.Random(self.seed)
        self.roles, self.cm_per_unit = arm_roles(found), found["cm_per_unit"]
        self.meshes = {key: set(found[key]) for key in ("arms_meshes", "weapon_meshes")}
        self.axes = {key: Vector(found[key]) for key in ("forward", "up")}
        for step in (self.strip, self.reparent, self.mirror, self.rescale, self.turn, self.rename):
            if self.chance.random() < 0.5:
                self.steps.append(step())
        self.plan.reroll(self.seed)

    def _drop(self, bones):
        self.roles = {role: bone for role, bone in self.roles.items() if bone not in bones}

    def strip(self):
        plan, side = self.plan, self.chance.choice("lr")
        what = self.chance.choice(["digits", "one hand's digits", "last joints", "an arm", "upper arms"])
        if what == "an arm":
            gone = plan.under(self.roles.get(f"clavicle_{side}") or self.roles[f"upperarm_{side}"])
            if self.source.found["roles"].get("gun") in gone:
                return "nothing"
            plan.cut_off(gone)
            self.meshes = {key: names & set(plan.meshes) for key, names in self.meshes.items()}
        elif what == "upper arms":
            gone = [bone for role, bone in self.roles.items() if role.startswith(("clavicle", "upperarm"))]
            plan.cut_off(gone)
        else:
            starts = [
                bone
                for role, bone in self.roles.items()
                if DIGIT.match(role)
                and ("_03_" if what == "last joints" else "_01_") in role
                and (what != "one hand's digits" or role[-1] == side)
            ]
            gone = [bone for start in starts for bone in reversed(plan.under(start))]
            for bone in gone:
                plan.remove(bone)
        self._drop(gone)
        return f"strip {what}"

    def reparent(self):
        limb = self.chance.choice(["upperarm", "lowerarm", "hand"])
        for role, bone in self.roles.items():
            if role.startswith(limb):
                self.plan.bones[bone].parent = None
        return f"unparent {limb}"

    def _apply(self, matrix):
        self.plan.apply(matrix)
        self.axes = {key: (matrix.to_3x3() @ axis).normalized() for key, axis in self.axes.items()}

    def mirror(self):
        self._apply(Matrix.Scale(-1, 4, self.axes["forward"].cross(self.axes["up"])))
        self.roles = {role[:-1] + OTHER_SIDE[role[-1]]: bone for role, bone in self.roles.items()}
        return "mirror"

    def rescale(self):
        factor = self.cm_per_unit / self.chance.choice([100, 1, 2.54, 0.1, 7.3])
        self._apply(Matrix.Scale(factor, 4))
        self.cm_per_unit /= factor
        return f"rescale {factor:.3g}"

    def turn(self):
        axis, degrees = self.chance.choice(
            [("Z", 90), ("Z", 180), ("Z", -90), ("Z", 37), ("X", 90), ("X", -90)]
        )
        self._apply(Matrix.Rotation(math.radians(degrees), 4, axis))
        return f"turn {degrees} about {axis}"

    def rename(self):
        names = self.plan.anonymise(self.seed)
        self.roles = {role: names[bone] for role, bone in self.roles.items()}
        self.meshes = {key: {names[name] for name in own} for key, own in self.meshes.items()}
        return "rename"

    def mistakes(self, found):
        """What was found wrongly, by key. A clavicle is measured by nothing, and may be left out."""
        roles = {role: bone for role, bone in arm_roles(found).items() if "clavicle" not in role}
        expected = {role: bone for role, bone in self.roles.items() if "clavicle" not in role}
        wrong = {key: found[key] for key, names in self.meshes.items() if set(found[key]) != names}
        wrong |= {
            key: found[key] for key, axis in self.axes.items() if axis.angle(found[key]) > math.radians(15)
        }
        if roles != expected:
            wrong["roles"] = {
                r: (roles.get(r), expected.get(r))
                for r in roles | expected
                if roles.get(r) != expected.get(r)
            }
        if not 0.6 < found["cm_per_unit"] / self.cm_per_unit < 1.6:
            wrong["cm_per_unit"] = found["cm_per_unit"] / self.cm_per_unit
        return wrong

    def silent_mistakes(self, found):
        mistakes, doubts = self.mistakes(found), set(doubted(found))
        # With no digits, a mirrored pair of arms is the same as one that is upside down.
        if {"strip digits", "mirror"} <= set(self.steps) and "up" in doubts:
            doubts.add("bones")
        return {key: what for key, what in mistakes.items() if not EXCUSES[key] & doubts}
