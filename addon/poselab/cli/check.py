"""List what is wrong with each rig's clips, worst first."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from poselab.batch import baseline, report, snapshots
from poselab.batch.inputs import expand
from poselab.cli import gate
from poselab.cli.command import Say, refuse_overwriting
from poselab.errors import PoseLabError
from poselab.findings import causes, first_edition
from poselab.lab import Lab
from poselab.lab.picturing import sheet_path
from poselab.support.files import find_file, scratch_folder
from poselab.support.json_files import read_json
from poselab.support.plain import Reply

_MOMENTS_ON_PAGE = 3


def add_arguments(parser: ArgumentParser) -> None:
    gate.add_arguments(parser)
    parser.add_argument("--checks", metavar="F", help="a JSON list of checks, to run beside the default ones")
    parser.add_argument(
        "--sheet", metavar="F", help="write a PNG of the worst moments; numbered, for several rigs"
    )
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--baseline", metavar="F", help="fail only on findings that are new or worse than these"
    )
    either.add_argument("--write-baseline", metavar="F", help="accept today's findings, and keep them here")


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    listed = lab.list_rigs()
    inputs, read = (
        expand(arguments.rig, listed["rigs"], packs=arguments.pack),
        [listed["rigs_file"], arguments.checks],
    )
    batch = gate.Gate(arguments, inputs, [*read, arguments.baseline, arguments.write_baseline])
    named_sheet = str(sheet_path(arguments.sheet)) if arguments.sheet else None
    checks = _read_checks(find_file(arguments.checks)) if arguments.checks else None
    known = baseline.Baseline(Path(arguments.baseline), must_exist=True) if arguments.baseline else None
    accepting = None
    if arguments.write_baseline:
        refuse_overwriting(arguments.write_baseline, read)
        accepting = baseline.Baseline(Path(arguments.write_baseline), must_exist=False)

    def options_for(place: int) -> Reply:
        sheet = batch.numbered(named_sheet, place)
        entries = (known.entries_of(inputs[place]) or []) if known else None
        is_old = bool(known and known.predates_severity(inputs[place]))
        return {
            "checks": checks,
            "sheet": sheet,
            "known": entries,
            "is_old": is_old,
            "accept": bool(accepting),
        }

    # A file that was a rig when the baseline was made has broken if it now has no arms.
    batch.run(check_rig, options_for, lambda rig: bool(known and known.entries_of(rig) is not None))
    if accepting and (batch.entries or not batch.places):
        for place, entry in batch.entries.items():
            accepting.accept(inputs[place], entry["clips"], is_whole=not arguments.clip)
        accepting.write()
        say(f"Baseline: {accepting.path}")
    return batch.finish()


def check_rig(rig: str, options: Reply) -> Reply:
    lab = gate.lab_for(options)
    lab.load_rig(rig, options["settings"])
    entry = report.check_rig(lab, options["clip"], options["checks"])
    clips = entry["clips"]
    names = [name for name in clips if name in entry["rig"]["clips"]]
    for name, clip in clips.items():
        known = baseline.entries_for(name, clip) if options["accept"] else options["known"]
        if known is not None:
            known = first_edition.with_ranges(known, lab._rig().player.clips)
            clips[name] = baseline.judged(name, clip, known, options["is_old"])
        if options["html"]:
            groups = causes.grouped({name: clips[name]["findings"]})
            errors = [group for group in groups if causes.is_error(group[0][1])]
            shown = [group[0][1]["id"] for group in errors or groups] or None
            with scratch_folder() as folder:
                sheet = folder / "sheet.png"
                lab.render_findings(name if names else None, _MOMENTS_ON_PAGE, sheet, ids=shown)
                clips[name]["picture"] = snapshots.embedded(sheet)
            if options["movies"] and errors and names:
                clips[name]["movie"] = snapshots.embedded_movie(lab, name)
    if options["sheet"]:
        entry["sheet"] = lab.render_findings(names, path=options["sheet"])["path"]
    return entry


def _read_checks(path: Path) -> list[Reply]:
    checks = read_json(path)
    if not isinstance(checks, list):
        raise PoseLabError(f'{path} must be a list of checks, such as [{{"type": "anatomy"}}].')
    return checks
