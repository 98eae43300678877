"""From a cleaned sequence to a proven action, and to the files that hold it."""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import bpy

from poselab import _core
from poselab.animation import performance
from poselab.animation.catalogue import ClipSource, scene_fps
from poselab.animation.drafts import unused_name
from poselab.animation.owners import action_names, actions_now
from poselab.animation.saving import kept_on_saving
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.exporting.blend import save_copy
from poselab.keypoints import pictures
from poselab.keypoints.keying import Keyer
from poselab.keypoints.maps import MapLike, read_map
from poselab.keypoints.outputs import checked_outputs, described
from poselab.keypoints.puppets import Puppet, RigLike, open_rig, view_choice
from poselab.keypoints.refusals import refuse_any
from poselab.keypoints.sequences import SequenceLike, as_sequence
from poselab.lab import Lab
from poselab.support.files import PathLike, file_stem, find_file, staged
from poselab.support.json_files import json_bytes, read_json
from poselab.support.plain import Reply, number, to_json
from poselab.support.versions import refuse_newer_spec

REPORT_SPEC = "rig-pose-report/1"


def retarget(
    rig: RigLike,
    sequence: SequenceLike,
    map: MapLike | None = None,  # noqa: A002 (the format's own name)
    *,
    animation: str = "dance",
    view: str | Any = "auto",
    start: str = "rest",
    min_score: float = 0.3,
    short: float | None = None,
    flip: float | None = None,
    bends: str | None = None,
    bend_tolerance: float = 0.0,
    ranges: str | None = None,
    switch_tolerance: float = 25.0,
    switch_min: float = 0.25,
    idle: str = "idle",
    carry_idle: bool = False,
    reduce: float | None = None,
    out: PathLike | None = None,
    report: PathLike | None = None,
    build: PathLike | None = None,
    sheet: PathLike | None = None,
    leg_scale: Sequence[float] | None = None,
    plant_feet: bool = False,
    stance: float | None = None,
    merge: PathLike | None = None,
) -> Reply:
    """Key a rig to follow a cleaned sequence, and leave it playing. Replies with the rig-pose-report/1.

    With no map, one is proposed. A RefusedError lists every cause; nothing is then changed or written.
    """
    options = {
        "min_score": number(min_score, "min_score"),
        "short": short,
        "flip": flip,
        "bends": bends,
        "bend_tolerance": bend_tolerance,
        "ranges": ranges,
        "switch_tolerance": switch_tolerance,
        "switch_min": switch_min,
        "reduce": reduce,
        "leg_scale": leg_scale,
        "plant_feet": plant_feet,
        "stance": stance,
    }
    footage, (given_map, map_path) = as_sequence(sequence), read_map(map)
    opened = open_rig(rig)
    puppet, seen_from = Puppet(opened.armature, start), view_choice(view)
    inputs = opened.files | {"map": map_path, "sequence": footage.path}
    inputs |= {"merge": find_file(merge)} if merge else {}
    if merge and not puppet.flat:
        raise PoseLabError("'merge' adds tracks to a rig-c motion. On a Blender rig, key them in Blender.")
    if build is not None and (not Path(build).suffix or Path(build).is_dir()):
        build = Path(build) / f"{file_stem(animation)}.blend"
    paths = checked_outputs(
        {
            "out": (out, (".json", ".blend") if puppet.flat else (".blend", ".fbx", ".glb")),
            "report": (report, (".json",)),
            "build": (build, (".blend",)),
            "sheet": (sheet, (".png",)),
        },
        [*inputs.values(), *footage.origins, Path(bpy.data.filepath) if bpy.data.filepath else None],
    )
    used_map = puppet.core.propose(footage.core, min_score) if given_map is None else given_map
    drive = puppet.core.retarget(
        footage.core,
        to_json(used_map, "The map"),
        to_json(options | {"view": seen_from, "merge": _tracks(merge)}),
    )
    outline = drive.outline()
    for warning in outline["warnings"]:
        warnings.warn(warning, PoseLabWarning, stacklevel=2)
    refuse_any(_name_refusals(puppet, animation) + outline["refusals"])

    fps = footage.fps or scene_fps()
    if opened.files and not action_names():
        _set_rate(fps)
    keyer = Keyer(puppet, drive, animation, fps)
    carried = _sort_idle(puppet, drive, keyer, idle, carry_idle)
    try:
        landings, clip = keyer.bake(reduce), keyer.performance.clip()
        motion, refusals = (
            puppet.flat.core.motion(animation, drive, idle, carried) if puppet.flat else (None, [])
        )
        refuse_any(refusals)
        result = {
            "spec": REPORT_SPEC,
            "rigc": None,
            "rig": puppet.flat.core.plan()["name"] if puppet.flat else puppet.armature.name,
            "animation": animation,
            "inputs": {name: described(path) for name, path in ({"rig": None} | inputs).items()},
            "cleaned": footage.cleaned,
            "options": {_camel(name): value for name, value in options.items()}
            | {"start": start, "idle": idle, "carryIdle": carry_idle},
            **drive.report(),
            "gate": {"base": "passed", "animated": "passed"},
            "landings": landings,
            "keys": keyer.performance.key_count(),
            "map": used_map,
        }
        result["lines"] += [switch.line for switch in keyer.switches]
        contents = {"report": json_bytes(result)}
        if motion and "out" in paths and paths["out"].suffix.lower() == ".json":
            contents["out"] = motion.encode() + b"\n"
        if "sheet" in paths:
            with performance.playing(clip, puppet.armature):
                contents["sheet"] = pictures.retarget_sheet(puppet, footage, used_map, seen_from, clip.name)
        _write(paths, contents, clip, puppet.armature)
    except BaseException:
        keyer.performance.discard()
        raise
    performance.show(clip, puppet.armature)
    if opened.files:
        performance.fit_scene_to(clip)
    return result | {"written": [str(path) for path in paths.values()]}


def _tracks(path: PathLike | None) -> Any:
    if not path:
        return None
    refuse_newer_spec(path, content := read_json(find_file(path)))
    return {} if content is None else content


def worst_miss_deg(report: Reply) -> float:
    return float(max(landing["worst"] for landing in report["landings"] if landing["kind"] == "angle"))


def _camel(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.title() for word in others)


def _name_refusals(puppet: Puppet, name: str) -> list[Reply]:
    free = unused_name(name, puppet.animation_names())
    message = f"The rig already has an animation '{name}'. Give a new name, such as '{free}' (--animation)."
    return [] if free == name else [{"code": "ANIMATION_EXISTS", "message": message}]


def _set_rate(fps: float) -> None:
    """A file with no animation yet takes the footage's rate, so that keys fall on frames."""
    render = bpy.context.scene.render
    render.fps = max(round(fps), 1)
    render.fps_base = 1.0 if abs(render.fps - fps) < 0.005 else render.fps / fps


def _sort_idle(puppet: Puppet, drive: _core.Drive, keyer: Keyer, idle: str, carry: bool) -> list[bool]:
    """Tells the core which tracks idle has. For a rig-c rig, says which of them are carried."""
    if puppet.flat and idle in puppet.flat.animations:
        return drive.sort_idle(idle, to_json(puppet.flat.animations[idle].get("tracks", [])), carry)
    clip = next((clip for name, clip in puppet.clips().items() if name.casefold() == idle.casefold()), None)
    if clip:
        tracks = performance.moving_tracks(clip, puppet.armature)
        entries = [{"bone": bone, "property": name} for bone, name in tracks]
        carried = drive.sort_idle(clip.name, to_json(entries), carry)
        kept = {track for track, is_carried in zip(tracks, carried, strict=True) if is_carried}
        keyer.carried = (clip, kept) if kept else None
    elif carry or idle != "idle":
        raise PoseLabError(f"The rig has no animation '{idle}'. Name its idle animation as 'idle' (--idle).")
    return []


def _write(paths: dict[str, Path], contents: dict[str, bytes], clip: ClipSource, armature: Any) -> None:
    """No file takes its place until all are made."""
    with ExitStack() as files:
        for name, path in sorted(paths.items(), key=lambda item: item[0] == "out"):
            if name in contents:
                files.enter_context(staged(path)).write_bytes(contents[name])
            elif path.suffix.lower() == ".blend":
                _save_playing(files.enter_context(staged(path)), path, clip, armature)
            else:
                lab = Lab()
                lab.attach(armature=armature.name)
                lab.save_rig(path, [clip.name])


def _save_playing(scratch: Path, path: Path, clip: ClipSource, armature: Any) -> None:
    scene = bpy.context.scene
    span = scene.frame_start, scene.frame_end
    with kept_on_saving(actions_now(), set()), performance.playing(clip, armature):
        try:
            performance.fit_scene_to(clip)
            save_copy(scratch, str(path))
        finally:
            scene.frame_start, scene.frame_end = span
