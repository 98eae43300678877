"""The research behind the joint limits."""

from poselab import _core
from poselab.support.plain import Reply

_SOURCES = [
    "AAOS. Joint Motion: Method of Measuring and Recording. 1965.",
    "Morrey, Askew, Chao. A biomechanical study of normal functional elbow motion. "
    "J Bone Joint Surg Am 1981;63(6):872-877.",
    "Palmer, Werner, Murphy, Glisson. Functional wrist motion: a biomechanical study. "
    "J Hand Surg Am 1985;10(1):39-46.",
    "Ryu, Cooney, Askew, An, Chao. Functional ranges of motion of the wrist joint. "
    "J Hand Surg Am 1991;16(3):409-419.",
    "Hume, Gellman, McKellop, Brumfield. Functional range of motion of the joints of the hand. "
    "J Hand Surg Am 1990;15(2):240-243.",
    "Bain, Polites, Higgs, Heptinstall, McGrath. The functional range of motion of the finger joints. "
    "J Hand Surg Eur 2015;40(4):406-411.",
    "Eaton. Normal range of motion reference values. The Electronic Textbook of Hand Surgery.",
    "The figures are as poselab-mcp 0.7.0 reports them; they were not checked against these works.",
]


def arm_ranges() -> Reply:
    limits = _core.default_limits()

    def joint(aaos: Reply, daily: Reply, checked: list[str] | Reply, why: str) -> Reply:
        table = {key: limits[key] for key in checked} if isinstance(checked, list) else checked
        return {"aaos_1965": aaos, "daily_tasks": daily, "checked": table, "why": why}

    def finger(aaos: list[int], daily: list[int], key: str, why: str) -> Reply:
        return joint({"curl": aaos}, {"Bain": daily}, {key: limits["fingers"][key]}, why)

    wrist = ("flexion", "extension", "radial", "ulnar")
    return {
        "angles": "degrees from straight; a digit's limits are [least curl, most curl, most sideways]",
        "joints": {
            "shoulder": joint(
                {"flexion": 180, "extension": 60, "abduction": 180, "internal": 70, "external": 90},
                {},
                ["elbow_under_shoulder_cm"],
                "A rule of style for a hand on a gun.",
            ),
            "elbow": joint(
                {"bend": [0, 150]},
                {"Morrey": [30, 130]},
                ["elbow_bend_min_deg", "elbow_bend_max_deg"],
                "Nobody holds a weapon on a locked elbow.",
            ),
            "forearm": joint(
                {"pronation": 80, "supination": 80},
                {"Morrey": {"pronation": 50, "supination": 50}},
                ["pronation_deg", "supination_deg", "forearm_link_max_deg", "wrist_twist_max_deg"],
                "The two twist limits protect the skin, and have no study behind them.",
            ),
            "wrist": joint(
                dict(zip(wrist, (80, 70, 20, 30), strict=True)),
                {
                    "Palmer": dict(zip(wrist, (5, 30, 10, 15), strict=True)),
                    "Ryu": dict(zip(wrist, (54, 60, 17, 40), strict=True)),
                },
                [*(f"wrist_{way}_deg" for way in wrist), "wrist_max_deg"],
                "The limit off the forearm's line is style, and stricter than daily tasks.",
            ),
            "knuckle": finger(
                [-45, 90], [19, 71], "01", "10 of slack, as tables disagree. Sideways has no source."
            ),
            "middle_joint": finger([0, 100], [23, 87], "02", "Slack, as tables disagree."),
            "end_joint": finger([-10, 90], [10, 64], "03", "As the AAOS has it."),
            "thumb": joint(
                {"base_abduction": 70, "knuckle": 50, "end_joint": 80},
                {},
                limits["thumb"],
                "Lower bounds are Eaton's, upper bounds 10 above the AAOS. The base's have no source.",
            ),
        },
        "functional_hand": "Hume and Bain both found that daily tasks keep the fingers well within "
        "the AAOS ranges.",
        "tables_differ": "By 10 to 25 on digits: Eaton has the end joint at 0 to 80, and thumb abduction "
        "at 45 (palmar) or 60 (radial).",
        "finger_defaults": limits["fingers"],
        "sources": list(_SOURCES),
        "override": "Set any limit in the rig's 'limits', 'finger_limits' or 'thumb_limits'.",
    }
