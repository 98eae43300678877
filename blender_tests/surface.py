"""The public surface as plain data. `python blender_tests/surface.py FILE` records it for a release."""

import argparse
import inspect
import json
import os
import sys
import tempfile
from pathlib import Path

import bpy

import poselab
from poselab import cli, keypoints

# Tables whose keys are what was measured, not names that a program can count on.
MEASURED = {"by_segment", "rules", "guessed"}
CHECKS = [
    {"type": "anatomy"},
    {"type": "barrel"},
    {"type": "clearance"},
    {"type": "contact", "a": "hand_l", "b": "muzzle"},
    {"type": "distance", "a": "hand_l", "b": "muzzle"},
    {"type": "faces_eye"},
    {"type": "grip"},
    {"type": "hold", "side": "l"},
    {"type": "near_plane"},
    {"type": "on_screen", "point": "muzzle"},
    {"type": "pop"},
    {"type": "seen_clipping"},
    {"type": "sleeve_end"},
    {"type": "visible"},
]


def calls():
    """Each public name, with its arguments in order if it can be called."""
    found = {}
    for module in (poselab, keypoints):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            is_plain_class = inspect.isclass(thing) and not issubclass(thing, BaseException)
            found[path] = _arguments(thing) if inspect.isfunction(thing) or thing is poselab.Lab else []
            for member in (own for own in dir(thing) if is_plain_class and not own.startswith("_")):
                value = getattr(thing, member)
                found[f"{path}.{member}"] = _arguments(value) if callable(value) else []
    return found


def _arguments(function):
    marks = {inspect.Parameter.KEYWORD_ONLY: "* ", inspect.Parameter.VAR_KEYWORD: "**"}
    return [
        marks.get(each.kind, "") + each.name + ("" if each.default is each.empty else f"={each.default!r}")
        for each in inspect.signature(function).parameters.values()
    ]


def flags(parser=None, command="poselab"):
    """For each command, its flags and each of their choices. What must be given ends in `!`."""
    found = {command: []}
    for action in (parser or cli._parser())._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, sub in action.choices.items():
                found |= flags(sub, f"{command} {name}")
            continue
        for name in action.option_strings or [action.dest]:
            found[command] += [name + " VALUE" * (action.nargs != 0) + "!" * action.required]
            found[command] += [f"{name}={choice}" for choice in action.choices or ()]
    return found


def operators():
    """Each operator's properties, and those of the sidebar's state, with their types and choices."""
    poselab.register()
    try:
        kinds = {name: getattr(bpy.ops.poselab, name).get_rna_type() for name in dir(bpy.ops.poselab)}
        kinds["window_manager.poselab"] = bpy.context.window_manager.poselab.bl_rna
        return {name: _properties(kind) for name, kind in kinds.items()}
    finally:
        poselab.unregister()


def _properties(kind):
    own = [each for each in kind.properties if each.identifier != "rna_type"]
    choices = [f"{p.identifier}={item.identifier}" for p in own for item in getattr(p, "enum_items", ())]
    return [f"{each.identifier}: {each.type}" for each in own] + choices


def replies(folder):
    """The keys of each call's reply on the sample, as paths."""
    found = {}
    for name, reply in (*_lab_replies(folder), *_keypoint_replies(folder), *_reports(folder)):
        found[name] = sorted({*found.get(name, ()), *_paths(reply)})
    return found


def _paths(reply, path=""):
    if isinstance(reply, list):
        return [own for item in reply for own in _paths(item, path)]
    if not isinstance(reply, dict) or path.rpartition("/")[2] in MEASURED:
        return []
    return [own for key, value in reply.items() for own in (f"{path}/{key}", *_paths(value, f"{path}/{key}"))]


def _lab_replies(folder):
    lab, made = poselab.Lab(out_dir=folder), []

    def call(name, *arguments, **named):
        made.append((name, getattr(lab, name)(*arguments, **named)))
        return made[-1][1]

    for name in ("list_rigs", "arm_ranges"):
        call(name)
    call("load_rig", "sample")
    for name in ("attach", "describe", "settings", "pose_idle", "anatomy", "view_cover", "eye_camera"):
        call(name)
    call("adjust", near_cm=4)
    call("use_limits", "default")
    call("import_setup", call("export_setup", folder / "rigs.json")["path"])
    call("where", ["hand_l"])
    call("distance", "hand_l", "muzzle")
    for name in ("faces_eye", "visible", "screen"):
        call(name, "port")
    eye, port = (call("to_world", *at)["position"] for at in (([0, 0, 0], "view"), ("port",)))
    call("from_world", port)
    call("pick", eye, [to - start for start, to in zip(eye, port, strict=True)])

    worst = next(each for each in call("findings", "faulty") if each["rule"] == "clipping")
    call("pose_clip", "faulty", 99)
    call("pose_clip", "faulty", worst["worst_at_s"])
    for body in ("capsules", "skin"):
        call("clearance", body=body)
        call("grip", body=body)
    call("seen_clipping")
    call("accept_finding", "faulty", worst["id"], "meant")
    call("accepted_findings", "faulty")
    call("reopen_finding", "faulty", worst["id"])
    call("scan_clip", "fire", CHECKS)
    call("check_set", "fire", hold_sides="l")
    call("fix_clip", "fire", [{"type": "barrel", "max_deg": 0}])
    call("render_mend", call("mend", "faulty", worst["id"]), top=1)
    call("render_findings", "faulty", top=1)

    call("pose_idle")
    call("render", "eye")
    call("snapshot", "save", "idle")
    call("move_gun", roll=5)
    call("move_part", "carrier", 1)
    call("reach", "l", "hand_l")
    call("turn_bone", "index_01_l", [0, 0, 1], 2)
    call("snapshot", "load", "idle")
    call("solve", {"roll": [0, 5]}, [{"type": "barrel"}], samples=4)
    call("fit_hold", "r")
    call("fit_hold", "l", "support")
    call("wrap_fingers", "l")
    call("solve_grip", "l", "support", steps=1, rolls=[0], clearance_max_cm=5)
    for action in ("start", "key", "stop"):
        call("record_clip", action, "recorded")
    call("shift_hand", "fire", "l", [[0, [0, 0, 0.1]]])
    call("retarget_clip", "fire")
    for written in call("save_clip", "fire", ["pose.json", "glb"])["written"]:
        call("load_clip", "loaded", written)
    call("give_weapon", call("save_rig", folder / "rig.glb", "fire")["path"])
    lab.load_rig(Path(__file__).with_name("stored") / "setup-1.blend")
    call("bake_rig")
    call("add_sample")
    return made


def _keypoint_replies(folder):
    files = keypoints.write_example(folder / "wave")
    cleaned, doll = keypoints.clean(keypoints.read(files["pose"])), keypoints.load_rig(files["rig"])
    yield "keypoints.write_example", files
    yield "keypoints.Sequence.to_dict", cleaned.to_dict()
    yield "keypoints.propose_map", keypoints.propose_map(doll)
    yield "keypoints.retarget", keypoints.retarget(doll, cleaned, files["map"], animation="wave")
    yield "keypoints.compare", keypoints.compare(cleaned, rig=doll, map=files["map"])


def _reports(folder):
    rig, report = Path(__file__).with_name("stored") / "setup-1.blend", folder / "report.json"
    for command in (["check"], ["mend", "--out", str(folder / "mended.glb")]):
        cli.main([*command, str(rig), "--json", str(report)])
        yield f"poselab {command[0]} --json", json.loads(report.read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"calls": calls(), "flags": flags(), "operators": operators()}
        Path(sys.argv[1]).write_text(json.dumps(parts | {"replies": replies(Path(scratch))}) + "\n")
    os._exit(0)
