"""The sample with its clips as a plan, to build other kinds of rig from, and what any rig must allow."""

from mathutils import Vector

from finding import DIGITS, performed

GUN, PARTS = "ik_hand_gun", ("carrier", "magazine", "trigger")
RIFLE = {"Rifle", "Rifle Carrier", "Rifle Magazine", "Rifle Trigger"}
UPRIGHT = ([0, -1, 0], [0, 0, 1])


def sample_plan(*clips):
    return performed("sample", clips or ("idle", "reload")).plan()


def strip_digits(plan, sides="lr"):
    for bone in (f"{digit}_0{joint}_{side}" for side in sides for digit in DIGITS for joint in (3, 2, 1)):
        plan.remove(bone)


def disarm(plan):
    plan.cut_off([*PARTS, GUN])


def add_rod(plan, name, parent, start, end, radius):
    """A rigid bar on a bone of its own. Its ends are given as they are at idle."""
    undo = plan.bones[parent].motion.inverted()
    plan.add(f"{name}_bone", parent, undo @ Vector(start))
    plan.add_flesh(name, f"{name}_bone", undo @ Vector(end), radius)
    plan.meshes[name].weights = [{f"{name}_bone": 1.0} for _ in plan.meshes[name].points]


def at_idle(plan, bone):
    return plan.bones[bone].motion @ plan.bones[bone].head


def facing(found):
    return found["forward"], found["up"]


def rules(findings):
    return {finding["rule"] for finding in findings}


def assert_every_tool_runs(lab, clip, folder):
    """Checks, mends, pictures and exports a clip. Returns its mend."""
    assert lab.glance() is not None
    mended = lab.mend(clip)
    entry = mended["clips"][clip]
    assert len(entry["after"]) <= len(entry["before"])
    assert lab.render_mend(mended, top=1)["path"]
    saved = lab.save_rig(folder / "rig.glb", {clip: entry["clip"]})
    assert saved["verified"]["joint_cm"] < 0.01
    return entry
