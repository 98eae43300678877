"""Mend what the default checks find, and write the result with a sheet of before and after."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from poselab import report
from poselab.cli.command import RIG_HELP, Say, add_output_arguments, refuse_overwriting, save_output
from poselab.files import write_whole
from poselab.lab import Lab
from poselab.plain import Reply


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rig", metavar="RIG", help=RIG_HELP)
    parser.add_argument("--clip", metavar="NAME", action="append", help="may be repeated (default: all)")
    add_output_arguments(parser)
    parser.add_argument(
        "--shoulder-cm",
        metavar="CM",
        type=float,
        help="how far a shoulder may slide (default: 15 for floating arms, 0 on a body)",
    )
    parser.add_argument(
        "--gun-cm", metavar="CM", type=float, default=0, help="how far the weapon may move (default: 0)"
    )
    parser.add_argument("--additive", action="store_true", help="in a .blend, make each mend an NLA layer")
    parser.add_argument("--sheet", metavar="F", help="the PNG of before and after (default: beside --out)")
    parser.add_argument("--json", metavar="F", help="write what was mended and what stayed as JSON")


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    if arguments.json:
        refuse_overwriting(Path(arguments.json), [lab.list_rigs()["rigs_file"]])
    mended = mend_rig(lab, arguments, say)
    if arguments.json:
        write_whole(Path(arguments.json), json.dumps(mended, indent=2).encode() + b"\n")
    return 0 if mended["all_passed_after"] else 1


def mend_rig(lab: Lab, arguments: Namespace, say: Say) -> Reply:
    say(lab.load_rig(arguments.rig)["rig"])
    # A name that cannot be written is refused before the long work.
    out = lab._rig_path(arguments.out)
    sheet = lab._picture_path(arguments.sheet or out.with_name(f"{out.stem}_mend.png"), "mend")
    mended = lab.mend(
        arguments.clip,
        shoulder_cm=arguments.shoulder_cm,
        gun_cm=arguments.gun_cm,
        additive=arguments.additive,
    )
    say("\n".join(report.text_of_mend(mended)))
    # An engine finds a clip by its old name. A .blend keeps the old clips beside the new.
    renamed = {name: entry["clip"] for name, entry in mended["clips"].items()}
    save_output(lab, arguments, None if out.suffix.lower() == ".blend" else renamed, say)
    say(f"Before and after: {lab.render_mend(mended, path=sheet)['path']}")
    return mended | {"spec": "poselab-mend/1", "path": str(out), "sheet": str(sheet)}
