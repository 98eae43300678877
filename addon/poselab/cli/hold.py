"""Refit both hands' holds, or put them on a weapon from another file."""

from argparse import ArgumentParser, Namespace

from poselab.cli.command import Say, add_output_arguments, add_rig_arguments, load, say_saved
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.lab.holds import STYLES
from poselab.support.plain import Point, Reply

_WORDS = {"r": "right", "l": "left"}


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser)
    parser.add_argument("--weapon", metavar="F", help="a file with the weapon to hold")
    parser.add_argument("--length", metavar="CM", type=float, help="its length (default: to suit the hands)")
    parser.add_argument("--barrel", metavar="AXIS", help="the way it points in its file, as in --barrel=-Y")
    parser.add_argument("--up", metavar="AXIS", help="the way that is up in its file")
    parser.add_argument("--firing", choices=list(_WORDS.values()), default="right", help="the firing hand")
    for word in _WORDS.values():
        parser.add_argument(
            f"--{word}", metavar="MARK", help=f"where the {word} hand goes: a point's name, X,Y,Z or none"
        )
        parser.add_argument(f"--{word}-style", choices=list(STYLES), default="auto", help="how it holds")
    parser.add_argument("--press", metavar="CM", type=float, default=0.2, help="how far unseen skin may sink")
    parser.add_argument("--sheet", metavar="F", help="write a PNG of the hands in close-up")
    add_output_arguments(parser, required=False)


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    if not arguments.weapon and (arguments.length is not None or arguments.barrel or arguments.up):
        raise PoseLabError("--length, --barrel and --up describe a weapon's file, so they need --weapon.")
    sides = load(lab, arguments)["sides"]
    firing = arguments.firing[0]
    if arguments.weapon:
        given = lab.give_weapon(arguments.weapon, arguments.length, firing, arguments.barrel, arguments.up)
        say(f"The weapon is {given['length_cm']} cm long.")
        for doubt in given["doubts"]:
            arguments.console.warn(f"{doubt['message']} State them with --barrel and --up.")
    fits = []
    for side, usual in ((firing, "grip"), ("lr".replace(firing, ""), "support")):
        if side not in sides:
            continue
        mark, style = getattr(arguments, _WORDS[side]), getattr(arguments, f"{_WORDS[side]}_style")
        if mark is None and (arguments.weapon or not lab.grip(side, body="skin")[side]["touching"]):
            mark = usual
        if mark != "none":
            fits.append(lab.fit_hold(side, mark and _point(mark), style, arguments.press))
            say(_text_of(fits[-1]))
    if arguments.sheet or not arguments.out:
        say(f"Sheet: {lab.render(['eye', 'right', 'left', 'front'], arguments.sheet, close_up=True)['path']}")
    if arguments.out:
        lab.record_clip("start", "hold")
        lab.record_clip("key", seconds=0)
        clip = lab.record_clip("stop")["clip"]
        lab.adjust(idle_clip=clip)
        others = [name for name in lab.describe()["clips"] if name != clip]
        say_saved(lab.save_rig(arguments.out, [clip, *others], arguments.engine), say)
    return 0 if all(fit["ok"] for fit in fits) else 1


def _point(text: str) -> Point:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        return text


def _text_of(fit: Reply) -> str:
    what = f"holds ({fit.get('style', 'refitted')})" if fit["ok"] else "has no legal hold"
    head = (
        f"The {_WORDS[fit['side']]} hand {what}, with its skin {fit['skin_in_weapon_cm']} cm in the weapon."
    )
    return "\n".join([head, *(f"  Its {reason}." for reason in fit["bad"])])
