"""The Lab names its own arguments and tools. The sidebar names its buttons instead."""

import re

_PHRASES = {
    "Allow more with shoulder_cm or gun_cm": "Allow more under Mend Options, with Shoulders or Weapon",
    "with fit_hold and a mark": "with Place Hold",
    "'keep' or 'sides'": "Keep Selected Bones or Hands",
    'for a check with "body": "skin"': "for a check of the skin",
    "Lab.bake_rig() makes one, and so does Copy with Plain Bones in the sidebar's rig menu": (
        "Copy with Plain Bones in the rig's menu makes one"
    ),
    "open the file with load_rig": "use Import Rig in the rig's menu",
    "Call load_rig or attach again": "Press Set Up Rig",
    "set 'eye' to be sure": "set it under Set-Up > Eye to be sure",
    "Give its path as 'drop_in'": "Choose it as Source",
}
_NAMES = {
    "shoulder_cm": "Mend Options > Shoulders",
    "gun_cm": "Mend Options > Weapon",
    "max_swing_deg": "Mend Options > Elbows",
    "fit_hold": "Place Hold",
    "wrap_fingers": "Wrap Fingers",
    "move_gun": "Move Weapon",
    "give_weapon": "Give Weapon",
    "save_grip": "Save Grip",
    "length_cm": "Length",
    "keep_from_s": "Leave a Span",
    "keep_to_s": "its last frame",
    "weapon_meshes": "Set-Up > Meshes",
    "arms_meshes": "Set-Up > Meshes",
    "idle_clip": "Set-Up > Scale > Idle Clip",
    "eye_follows": "Set-Up > Eye",
    "cm_per_unit": "Set-Up > Scale",
}
_NAME = re.compile(rf"'({'|'.join(_NAMES)})'|\b({'|'.join(_NAMES)})\b")


def in_sidebar(message: str) -> str:
    for phrase, own in _PHRASES.items():
        message = message.replace(phrase, own)
    return _NAME.sub(lambda found: _NAMES[found[1] or found[2]], message)
