"""Reading a rig-pose-map/1, or proposing one."""

import os
import re
from pathlib import Path

from poselab.keypoints.puppets import Puppet, RigLike, open_rig
from poselab.keypoints.sequences import SequenceLike, as_sequence
from poselab.support.files import PathLike, find_file
from poselab.support.json_files import read_json
from poselab.support.plain import Reply, number
from poselab.support.versions import refuse_newer_spec

MapLike = PathLike | Reply


def propose_map(
    rig: RigLike = None, sequence: SequenceLike | None = None, *, min_score: float = 0.3
) -> Reply:
    """A map for a humanoid or a pair of arms. Its `note` says which hinges are free and what is left out."""
    core = None if sequence is None else as_sequence(sequence).core
    return Puppet(open_rig(rig).armature, "rest").core.propose(core, number(min_score, "min_score"))


def lines_of(proposed: Reply) -> list[str]:
    chains = [f"MAP {chain['name']}: {', '.join(chain['bones'])}" for chain in proposed["chains"]]
    return chains + [f"MAP {note}" for note in re.split(r"(?<=\.) ", proposed["note"]) if note]


def read_map(given: MapLike | None) -> tuple[Reply | None, Path | None]:
    """The map, and the file that it is from."""
    if not isinstance(given, str | os.PathLike):
        refuse_newer_spec("The map", given)
        return given, None
    path = find_file(given)
    content = read_json(path)
    refuse_newer_spec(path, content)
    # A file that holds only null is a bad map, not a wish for a proposed one.
    return content or {}, path
