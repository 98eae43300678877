"""The set-up that a .blend keeps, on the arms' armature object."""

from typing import Any

from poselab.errors import PoseLabError
from poselab.files import parse_json
from poselab.plain import to_json

PROPERTY = "poselab"
VERSION = 1


def read(armature: Any) -> dict[str, Any]:
    if PROPERTY not in armature:
        return {}
    source = f"The set-up stored on '{armature.name}'"
    match parse_json(str(armature[PROPERTY]), source):
        case {"version": int(version)} if version > VERSION:
            raise PoseLabError(
                f"{source} is version {version}, and this Pose Lab reads up to {VERSION}. Update Pose Lab."
            )
        case {"version": int(), "setup": dict(setup)}:
            return setup
    raise PoseLabError(
        f"{source} is damaged. Delete the object's custom property '{PROPERTY}' to start afresh."
    )


def write(armature: Any, setup: dict[str, Any]) -> None:
    # The armature is wherever this is stored, whatever it is called by then.
    kept = {key: value for key, value in setup.items() if key != "armature"}
    if armature.is_editable and kept != read(armature):
        armature[PROPERTY] = to_json({"version": VERSION, "setup": kept})


def merged(stored: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, and None takes a setting away."""
    setup = dict(stored)
    for key, value in overrides.items():
        is_table = isinstance(value, dict)
        setup[key] = (
            merged(setup[key] if isinstance(setup.get(key), dict) else {}, value) if is_table else value
        )
    return {key: value for key, value in setup.items() if value is not None}
