"""Refit a set to other attachments, magazines or arm meshes, and write a file for each."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from poselab.batch import report
from poselab.cli.command import Say, add_output_arguments, add_rig_arguments, load, say_saved
from poselab.lab import Lab
from poselab.support.files import file_stem, find_file
from poselab.support.json_files import read_json


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser)
    add = parser.add_argument
    add("--variants", metavar="F", required=True, help="a JSON file with each variant's name and meshes")
    add("--clip", metavar="NAME", action="append", help="may be repeated (default: all)")
    add_output_arguments(parser, out_help="a .blend, .fbx or .glb file; each variant's name is added to it")


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    variants, out = read_json(find_file(arguments.variants)), Path(arguments.out)
    found = load(lab, arguments)
    fitted = lab.fit_variants(variants, arguments.clip)["variants"]
    for name, variant in fitted.items():
        say(f"{name}: {'needs an animator' if variant['needs_animator'] else 'fitted'}")
        for clip, entry in variant["clips"].items():
            say(f"  {clip}: {entry['changed_frames']} frames changed")
            for line in report.text_of_unfitted(entry):
                say(f"    {line}")
        lab.adjust(**{key: found[key] for key in ("weapon_meshes", "arms_meshes")} | variants[name])
        clips = {clip: entry["clip"] for clip, entry in variant["clips"].items()}
        say_saved(
            lab.save_rig(out.with_stem(f"{out.stem}_{file_stem(name)}"), clips, arguments.engine),
            say,
            report.played_clips(found),
        )
    return 1 if any(variant["needs_animator"] for variant in fitted.values()) else 0
