"""Sets of joint limits to start from."""

from poselab import _core
from poselab.support.plain import Reply, unknown

TABLES = ("limits", "finger_limits", "thumb_limits")

PRESETS: dict[str, Reply] = {
    "default": {},
    # Without the slack that the defaults give the digits.
    "strict_aaos": {
        "finger_limits": {"01": [-30, 90, 40], "02": [0, 100, 15]},
        "thumb_limits": {"cmc_spread_max_deg": 70, "02": [-10, 50, 30], "03": [-15, 80, 25]},
    },
    # Without the rules of style, and those that protect the skin.
    "joint_ranges": {
        "limits": {
            "wrist_max_deg": 180,
            "elbow_bend_min_deg": 0,
            "elbow_under_shoulder_cm": -100,
            "wrist_twist_max_deg": 180,
            "forearm_link_max_deg": 180,
        }
    },
}


def tables_of(preset: str) -> Reply:
    if preset not in list(PRESETS):
        raise unknown("limits preset", preset, list(PRESETS))
    return PRESETS[preset]


def in_force(setup: Reply) -> Reply:
    """Every limit of a set-up, stated or not, by table."""
    arm = _core.default_limits()
    defaults = {"finger_limits": arm.pop("fingers"), "thumb_limits": arm.pop("thumb"), "limits": arm}
    return {table: defaults[table] | setup.get(table, {}) for table in TABLES}


def preset_of(setup: Reply) -> str | None:
    """The preset that gives the same limits, if any does."""
    return next((name for name, tables in PRESETS.items() if in_force(tables) == in_force(setup)), None)
