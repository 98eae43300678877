"""Pose Lab against poselab-mcp 0.7.0, and against prebuilt trees, on the same rig, mesh and clip.

python benchmarks/peer.py [--rounds N] [--only ROW]...

The peer is installed into target/peer on the first run. Exits with 1 if the answers differ.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from comparison import table
from comparison.answers import compare_answers
from comparison.rows import BETWEEN_FRAMES, DENSE, PLAIN, ROWS, Row
from processes import Remote, started
from timing import Time

PEER, INSTALLED = "poselab-mcp==0.7.0", Path(__file__).parents[1] / "target" / "peer"
EXTRAS = ("first_calls", "baselines", "answers")
# A call of ours is too short to time once, so each round takes the median of several.
OWN_REPEATS = 5


def say(text: str) -> None:
    print(text, flush=True)


def install_peer() -> None:
    if not INSTALLED.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(INSTALLED)]
        subprocess.run([*pip, PEER], check=True)


def race(name: str, row: Row, peer: Remote | None, ours: Remote, rounds: int) -> None:
    runners = {"Pose Lab": (ours, OWN_REPEATS)} | ({"peer": (peer, 1)} if peer else {})
    times: dict[str, list[Time]] = {"peer": [], "Pose Lab": []}
    replies = {}
    for round_ in range(rounds):
        for label in sorted(runners, reverse=bool(round_ % 2)):
            tool, repeats = runners[label]
            time, replies[label] = tool.run(row, repeats)
            times[label].append(time)
    say(table.line(name, times["peer"], times["Pose Lab"], row.required))
    for key in row.shown:
        say(f"    {key}: " + ", ".join(f"{label} {reply[key]}" for label, reply in replies.items()))


def main(rounds: int, wanted: list[str], alone: bool, folder: Path) -> bool:
    agree = True
    say(f"{os.cpu_count()} cores, {rounds} rounds")
    with (
        started("comparison.tools:Peer", folder, INSTALLED) as peer,
        started("comparison.tools:PoseLab", folder) as ours,
    ):
        for triangles in (DENSE, PLAIN):
            rows = {n: row for n, row in ROWS.items() if n in wanted and row.triangles == triangles}
            extras = [name for name in EXTRAS if name in wanted and triangles == DENSE]
            if not rows and not extras:
                continue
            peer.set_up(triangles)
            first_calls = ours.set_up(triangles)
            say(table.heading(f"{triangles:,} triangles", "peer"))
            for name, row in rows.items():
                race(name, row, None if alone else peer, ours, rounds)
            for name, row in BETWEEN_FRAMES.items():
                if row.tool in rows:
                    race(name, row, None, ours, rounds)
            if "first_calls" in extras:
                for name, time in first_calls.items():
                    say(f"{name:50}{table.times([time])}")
            if "baselines" in extras:
                say(table.heading("Prebuilt trees", "baseline"))
                for text in ours.against_baselines(rounds):
                    say(text)
            if "answers" in extras:
                agree = compare_answers(peer, ours, say)
    return agree


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument(
        "--only", action="append", choices=[*ROWS, *EXTRAS], metavar="ROW", help="%(choices)s"
    )
    parser.add_argument("--alone", action="store_true", help="do not time the peer")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    install_peer()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(
            not main(arguments.rounds, arguments.only or [*ROWS, *EXTRAS], arguments.alone, Path(scratch))
        )
