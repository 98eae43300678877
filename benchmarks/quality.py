"""The scoreboard: how quiet the checks are on published clips, and how planted faults are found and mended.

python benchmarks/quality.py DATA [--rigs NAME...] [--seeds N] [--check-only] [--list]
python benchmarks/quality.py DATA --fits
"""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np
from scoreboard import fitting, scores
from scoreboard.faults import KINDS, LASTING, PASSING
from scoreboard.scores import Scores
from scoreboard.variants import VARIANTS
from timing import Say

import poselab
from poselab.support.chatter import without_chatter

TUNING = {
    "sample": None,
    "glock": "fp-glock17/scene.gltf",
    "kriss": "fp-kriss/scene.gltf",
    "ak74": "fp-ak74-djmaesen/scene.gltf",
    "akm": "fp-akm-jtoastie/FpsRig.glb",
}
OTHERS = {
    "mark23": "fp-mark23/scene.gltf",
    "ak47": "fp-ak47-kursat/scene.gltf",
    "revolver": "fp-revolver-djmaesen/gun_magnum_revolver.glb",
    "shotgun": "fp-shotgun-djmaesen/arms@shotgun.fbx",
    "pistol": "fp-pistol-unity/Pistol.fbx",
    "bow": "fp-bow-levrai/animated_fps_bow-opt.glb",
    "sword": "fp-sword-pogle",
}
PAIRS = (("glock", "mark23"), ("glock", "kriss"), ("ak74", "ak47"))
COLUMNS = (
    *("Rig", "Seconds", "Quiet", "Recall", "Passing, cm", "Lasting, cm", "Errors", "On screen"),
    *("Contact kept", "Twitches", "Weapon, cm", "Again, cm", "Frames/s"),
)


def score(name: str, arguments: argparse.Namespace, say: Say) -> Scores:
    bpy.ops.wm.read_homefile(use_empty=True)
    lab, file = poselab.Lab(), (TUNING | OTHERS)[name]
    lab.load_rig(arguments.data / file if file else name)
    clips = scores.played_clips(lab)
    result = scores.quiet(lab, clips)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    for planted in scores.planted_faults(clips, seeds, arguments.kinds):
        result.trials.append(trial := scores.trial(lab, planted, not arguments.check_only))
        if arguments.list:
            part = f"{planted.digit or 'hand'}_{planted.side}"
            where = f"{part}, {planted.clip.clip} at {np.mean(planted.span):.2f} s"
            left = "" if trial.recovery_cm is None else f"; {trial.recovery_cm:.2f} cm after a mend"
            say(f"{name}: {planted.kind} ({where}): {' '.join(trial.errors[:3]) or 'MISSED'}{left}")
    if not arguments.check_only:
        result.mended = scores.mend_of_set(lab, clips)
    return result


def cells(rigs: Sequence[Scores]) -> Iterator[str]:
    """For several rigs, rates are over all their clips, recovery is the median and the rest the worst."""
    seconds, trials = sum(rig.seconds for rig in rigs), [trial for rig in rigs for trial in rig.trials]
    yield f"{seconds:.1f}"
    yield f"{10 * sum(rig.error_causes for rig in rigs) / seconds:.1f}"
    yield f"{sum(bool(trial.errors) for trial in trials)} of {len(trials)}"
    if not rigs[0].mended:
        return
    for kinds in (PASSING, LASTING):
        by_rig = [[trial.recovery_cm for trial in rig.trials if trial.planted.kind in kinds] for rig in rigs]
        yield f"{np.median([np.mean(each) for each in by_rig if each]):.2f}" if any(by_rig) else ""
    mended = {key: [rig.mended[key] for rig in rigs] for key in rigs[0].mended}
    yield f"{sum(rig.error_causes for rig in rigs)} to {sum(mended['errors'])}"
    yield f"{sum(rig.on_screen for rig in rigs)} to {sum(mended['on_screen'])}"
    yield f"{min(mended['contact']):.3f}"
    yield from (f"{max(mended[key]):.2f}" for key in ("twitches", "weapon_cm", "again_cm"))
    yield f"{min(mended['frames_a_second']):.0f}"


def fits(data: Path) -> Iterator[str]:
    def row(title: str, fitted: fitting.Fitted) -> str:
        before, after = np.sum(fitted.errors, axis=0)
        most = max(new - old for old, new in fitted.errors)
        return f"| {title} | {fitted.grips_kept:.3f} | {before} to {after} | {most} | {fitted.seconds:.0f} |"

    files = {name: data / file for name, file in (TUNING | OTHERS).items() if file}
    yield "| Fit | Grips kept | Errors | Most gained by a clip | Seconds |\n|---|---|---|---|---|"
    for source, target in PAIRS:
        yield row(f"{source} on {target}", fitting.on_other_rig(files[source], files[target])[0])
    for variant in VARIANTS:
        yield row(f"ak74 with {variant}", fitting.on_variant(files["ak74"], variant)[0])


def main(arguments: argparse.Namespace, say: Say) -> None:
    if arguments.fits:
        for line in fits(arguments.data):
            say(line)
        return
    columns = COLUMNS[:4] if arguments.check_only else COLUMNS
    rows = [list(columns), ["---"] * len(columns)]
    for title, group in (("Tuning rigs", TUNING), ("Other rigs", OTHERS)):
        rigs = {name: score(name, arguments, say) for name in group if name in arguments.rigs}
        rows += [[name, *cells([rig])] for name, rig in rigs.items()]
        rows += [[f"**{title}**", *cells(list(rigs.values()))]] if len(rigs) > 1 else []
    say("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of published rigs")
    parser.add_argument("--rigs", nargs="+", choices=[*TUNING, *OTHERS], default=[*TUNING, *OTHERS])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS, help="the faults to plant")
    parser.add_argument("--seeds", type=int, default=2, help="how many of each kind on each rig")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--check-only", action="store_true", help="mend nothing")
    parser.add_argument("--fits", action="store_true", help="score sets that are fitted to other geometry")
    parser.add_argument("--list", action="store_true", help="print each planted fault")
    warnings.simplefilter("ignore", poselab.PoseLabWarning)
    with without_chatter() as console:
        main(parser.parse_args(), console.say)
