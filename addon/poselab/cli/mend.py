"""Mend what the default checks find, and write the result with a sheet of before and after."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from poselab.batch import report, snapshots
from poselab.batch.inputs import Input, expand
from poselab.cli import gate
from poselab.cli.command import DROP_IN_HELP, Say, add_output_arguments
from poselab.errors import PoseLabError
from poselab.exporting.drop_in import is_pack
from poselab.exporting.presets import preset_for
from poselab.lab import Lab
from poselab.lab.exporting import RIG_SUFFIXES
from poselab.lab.mending import SEVERITIES
from poselab.lab.picturing import sheet_path
from poselab.loading.importers import SUFFIXES
from poselab.support.files import file_stem, full_path, refuse_input
from poselab.support.plain import Reply

_HOW = ("shoulder_cm", "gun_cm", "additive", "severity", "sides", "during", "strength", "keep")


def add_arguments(parser: ArgumentParser) -> None:
    gate.add_arguments(parser)
    add_output_arguments(parser, out_help="a .blend, .fbx or .glb file, or for several rigs a folder")
    add = parser.add_argument
    add(
        "--format",
        choices=[suffix[1:] for suffix in RIG_SUFFIXES],
        help="for a folder (default: each input's)",
    )
    add(
        "--shoulder-cm",
        metavar="CM",
        type=float,
        help="how far a shoulder may slide (default: 15 for floating arms, 0 on a body)",
    )
    add("--gun-cm", metavar="CM", type=float, default=0, help="how far the weapon may move (default: 0)")
    add("--severity", choices=SEVERITIES, help="error mends errors only (default: warnings too)")
    add("--sides", choices=("l", "r", "left", "right", "both"), default="both", help="the arms to change")
    add("--during", nargs=2, type=float, metavar=("FROM", "TO"), help="change nothing outside these seconds")
    add("--strength", type=float, default=1, help="the share of the change to make, from 0 to 1 (default: 1)")
    add(
        "--keep", metavar="NAME", action="append", default=[], help="a bone, role or digit that must not move"
    )
    add("--drop-in", action="store_true", help=DROP_IN_HELP)
    add("--additive", action="store_true", help="in a .blend, make each mend an NLA layer")
    add("--sheet", metavar="F", help="the PNG of before and after (default: beside the file written)")


def run(lab: Lab, arguments: Namespace, _: Say) -> int:
    listed, out = lab.list_rigs(), full_path(arguments.out).resolve()
    inputs = expand(arguments.rig, listed["rigs"], besides=out, packs=arguments.pack)
    batch = gate.Gate(arguments, inputs, [listed["rigs_file"]])
    # Names that cannot be written are refused before the long work. No rig may replace another's file either.
    lab._inputs.update(rig.path for rig in inputs if rig.path)
    outs = _drop_ins(lab, out, inputs, arguments) if arguments.drop_in else _outputs(out, inputs, arguments)
    for path in outs:
        refuse_input(path if arguments.drop_in else lab._rig_path(path), lab._inputs)
    if arguments.engine and any(path.suffix.lower() == ".blend" for path in outs):
        raise PoseLabError("--engine is for .fbx and .glb files, not for a .blend.")
    common = {key: getattr(arguments, key) for key in ("engine", "drop_in", *_HOW)}

    def options_for(place: int) -> Reply:
        path = outs[place]
        stem = path.stem if sum(o.with_suffix("") == path.with_suffix("") for o in outs) == 1 else path.name
        sheet = batch.numbered(arguments.sheet, place) or path.with_name(f"{stem}_mend.png")
        return common | {"out": str(path), "sheet": str(sheet_path(sheet))}

    batch.run(mend_rig, options_for)
    return batch.finish()


def _drop_ins(lab: Lab, out: Path, inputs: list[Input], arguments: Namespace) -> list[Path]:
    """Each keeps its format, and in a folder its name. A lone pack's folder is `out` itself."""
    if arguments.format:
        raise PoseLabError("A drop-in has the format of its source, so leave out --format.")
    entries = [None if rig.path else lab._rigs.find(rig.name) for rig in inputs]
    is_folder = [
        is_pack(entry) if entry else bool(rig.path and rig.path.is_dir())
        for rig, entry in zip(inputs, entries, strict=True)
    ]
    if len(inputs) == 1 and (is_folder[0] or (out.suffix and not out.is_dir())):
        return [out]
    if out.suffix.lower() in SUFFIXES and not out.is_dir():
        raise PoseLabError(f"With several rigs --out must be a folder, not the file {out.name}.")
    listed = [
        Path(file_stem(entry.name), "" if is_pack(entry) else entry.arms.name) if entry else None
        for entry in entries
    ]
    top = _common_folder(inputs, out)
    return [
        out / (name or (rig.path or top).relative_to(top)) for rig, name in zip(inputs, listed, strict=True)
    ]


def _common_folder(inputs: list[Input], out: Path) -> Path:
    try:
        return Path(os.path.commonpath([rig.path.parent for rig in inputs if rig.path] or [out]))
    except ValueError as error:
        raise PoseLabError(
            "The rigs lie on different drives. Mend each drive's in a call of its own."
        ) from error


def _outputs(out: Path, inputs: list[Input], arguments: Namespace) -> list[Path]:
    """In a folder, the files keep their names and their places among each other."""
    if not out.is_dir() and (out.suffix.lower() in RIG_SUFFIXES or (out.suffix and len(inputs) == 1)):
        if len(inputs) > 1:
            raise PoseLabError(f"With several rigs --out must be a folder, not the file {out.name}.")
        if arguments.format:
            raise PoseLabError("--out takes its format from its name, so leave out --format.")
        return [out]
    top = _common_folder(inputs, out)
    names = [
        rig.path.relative_to(top) if rig.path else Path(f"{file_stem(rig.name)}.blend") for rig in inputs
    ]
    # A pack is a folder, and becomes one file.
    names = [
        n.with_name(f"{n.name}.blend") if rig.path and rig.path.is_dir() else n
        for n, rig in zip(names, inputs, strict=True)
    ]
    form = arguments.format or (arguments.engine and preset_for(arguments.engine).usual_format)
    suffixes = [f".{form}" if form else name.suffix.lower().replace(".gltf", ".glb") for name in names]
    plain = [name.with_suffix(suffix) for name, suffix in zip(names, suffixes, strict=True)]
    uses = Counter(str(path).casefold() for path in plain)
    return [
        out / (path if uses[str(path).casefold()] == 1 else path.with_stem(name.name.replace(".", "_")))
        for name, path in zip(names, plain, strict=True)
    ]


def mend_rig(rig: str, options: Reply) -> Reply:
    lab = gate.lab_for(options)
    found, drop_in = lab.load_rig(rig, options["settings"]), options["drop_in"]
    out = lab._rig_path(options["out"], lab._drop_in_source(True, options["out"]) if drop_in else None)
    if not (found["clips"] or options["clip"] or options["was_named"]):
        return {"skipped": "It has no clips."}
    how = {key: options[key] for key in _HOW}
    mended = lab.mend(options["clip"] or None, **how)
    # An engine finds a clip by its old name. A .blend keeps the old clips beside the new.
    renamed = {name: name for name in report.played_clips(found)}
    renamed |= {name: entry["clip"] for name, entry in mended["clips"].items()}
    is_whole = out.suffix.lower() == ".blend" and not drop_in
    saved = lab.save_rig(out, None if is_whole else renamed, options["engine"], drop_in=drop_in)
    sheet = lab.render_mend(mended, path=options["sheet"])["path"]
    picture = {"picture": snapshots.embedded(Path(sheet))} if options["html"] else {}
    entry = report.entry_of_mend(found, mended)
    for name, clip in entry["clips"].items():
        if options["movies"] and clip["mended_as"] != name:
            clip["movie"] = snapshots.embedded_movie(lab, clip["mended_as"], name)
    return entry | {"saved": saved, "sheet": sheet} | picture
