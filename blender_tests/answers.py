"""Comparing the replies of two rigs that should be the same rig."""

import pytest

PLACES = ["hand_l", "hand_r", "lowerarm_l", "lowerarm_r", "index_tip_r", "thumb_03_l", "muzzle"]


def flat(reply, path=""):
    """Nested replies as one table, which `pytest.approx` can compare."""
    if not isinstance(reply, dict | list):
        return {path: reply}
    items = reply.items() if isinstance(reply, dict) else enumerate(reply)
    return {key: value for name, item in items for key, value in flat(item, f"{path}/{name}").items()}


def about(reply, within):
    return pytest.approx(flat(reply), abs=within)


def places(lab, names=PLACES):
    return {frame: lab.where(names, frame) for frame in ("gun", "arms", "view")}


def angles(lab):
    reply = lab.anatomy()
    return {side: reply[side] | {"bad": len(reply[side]["bad"])} for side in "lr"}


def depths(lab):
    capsules, skin = lab.clearance(top=50), lab.clearance(body="skin")
    deep = {row["segment"]: row["depth_cm"] for row in capsules["contacts"] if row["depth_cm"] > 0.5}
    return {"capsules": capsules["worst_cm"], "skin": skin["worst_cm"], "deep": deep}


def spans(findings):
    return {f"{row['rule']} {row['subject']}": [row["from_s"], row["to_s"]] for row in findings}
