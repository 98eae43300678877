"""The set-up that a .blend keeps, on the arms' armature object."""

from collections.abc import Callable
from typing import Any

import bpy

from poselab.errors import PoseLabError
from poselab.findings import stored_findings
from poselab.support.json_files import parse_json
from poselab.support.plain import to_json
from poselab.support.versions import refuse_newer

PROPERTY = "poselab"
LINKS = "poselab_objects"
"""A link to each object that the set-up names, so that it can be renamed, duplicated or appended."""
VERSION = 1


def read(armature: Any) -> dict[str, Any]:
    if PROPERTY not in armature:
        return {}
    source = f"The set-up stored on '{armature.name}'"
    stored = parse_json(str(armature[PROPERTY]), source)
    refuse_newer(source, stored, VERSION)
    match stored:
        case {"version": int(), "setup": dict(setup)}:
            return with_present_names(armature, setup)
    raise PoseLabError(
        f"{source} is damaged. Delete the object's custom property '{PROPERTY}' to start afresh."
    )


def write(armature: Any, setup: dict[str, Any], even_if_empty: bool = False) -> None:
    # The armature is wherever this is stored, whatever it is called by then.
    kept = {key: value for key, value in setup.items() if key != "armature"}
    if not armature.is_editable or (kept == read(armature) and (PROPERTY in armature or not even_if_empty)):
        return
    links = []

    def link(name: str, may_be_bone: bool) -> str:
        is_bone = may_be_bone and any(name in data.bones for data in bpy.data.armatures)
        if name in bpy.data.objects and not is_bone:
            links.append({"name": name, "object": bpy.data.objects[name]})
        return name

    erase(armature)
    armature[PROPERTY] = to_json({"version": VERSION, "setup": _with_names(kept, link)})
    if links:
        armature[LINKS] = links
    # An override is rebuilt from its library on opening, and keeps only what is marked.
    for name in (name for name in (PROPERTY, LINKS) if armature.override_library and name in armature):
        armature.property_overridable_library_set(f'["{name}"]', True)


def validate(setup: dict[str, Any]) -> None:
    """Those settings that the core does not read."""
    stored_findings.validated(setup.get("accepted", []), "The rig's 'accepted'")
    for key in ("checks", "goals"):
        listed = setup.get(key, [])
        if not isinstance(listed, list) or not all(
            isinstance(c, dict) and isinstance(c.get("type"), str) for c in listed
        ):
            raise PoseLabError(
                f'The rig\'s \'{key}\' must be a list of checks, such as [{{"type": "anatomy"}}].'
            )
    if not isinstance(setup.get("clips", {}), dict):
        raise PoseLabError("The rig's 'clips' must map each clip's name to its range.")
    grips = setup.get("grips", {})
    if not isinstance(grips, dict) or not all(isinstance(grip, dict) for grip in grips.values()):
        raise PoseLabError("The rig's 'grips' must map each grip's name to what save_grip stored.")
    if not isinstance(setup.get("mended_from", {}), dict):
        raise PoseLabError("The rig's 'mended_from' must map each mended clip's name to its original's.")


def erase(armature: Any) -> None:
    for name in (PROPERTY, LINKS):
        armature.pop(name, None)


def with_present_names(armature: Any, setup: dict[str, Any]) -> dict[str, Any]:
    """The set-up, with its objects under their present names, and without those that were deleted."""
    # An exporter may have turned the links into text.
    links = [link for link in armature.get(LINKS, ()) if hasattr(link, "get")]
    linked = {link.get("name"): link["object"] for link in links if hasattr(link.get("object"), "pose")}
    setup = _with_names(setup, lambda name, _: linked[name].name if name in linked else name)
    # The link keeps a deleted object in the file.
    gone = [thing.name for thing in linked.values() if not thing.users_collection]
    for key in ("arms_meshes", "weapon_meshes", "eye_follows") if gone else ():
        if isinstance(setup.get(key), list):
            setup[key] = [name for name in setup[key] if name not in gone]
        if setup.get(key) in ([], *gone):
            del setup[key]
    return setup


def _with_names(setup: dict[str, Any], change: Callable[[str, bool], str]) -> dict[str, Any]:
    """Passes whatever may be an object's name through `change`, and says whether a bone's would do too."""

    def changed(value: Any, may_be_bone: bool = True) -> Any:
        if isinstance(value, list):
            return [changed(name, may_be_bone) for name in value]
        return change(value, may_be_bone) if isinstance(value, str) else value

    new = dict(setup)
    for key in {"arms_meshes", "weapon_meshes", "eye_follows"} & setup.keys():
        new[key] = changed(setup[key], may_be_bone=key == "eye_follows")
    parts, point_parts, bones = (_table(setup, key) for key in ("parts", "point_parts", "bones"))
    tables = {
        "parts": {part: changed(names) for part, names in parts.items()},
        # A part that is not stated has the name of what carries it.
        "point_parts": {
            at: part if str(part) in parts else changed(part) for at, part in point_parts.items()
        },
        "bones": {role: changed(name) if role == "gun" else name for role, name in bones.items()},
    }
    return new | {key: table for key, table in tables.items() if table}


def _table(setup: dict[str, Any], key: str) -> dict[str, Any]:
    return setup[key] if isinstance(setup.get(key), dict) else {}


def merged(stored: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, and None takes a setting away."""
    setup = dict(stored)
    for key, value in overrides.items():
        is_table = isinstance(value, dict)
        setup[key] = merged(_table(setup, key), value) if is_table else value
    return {key: value for key, value in setup.items() if value is not None}
