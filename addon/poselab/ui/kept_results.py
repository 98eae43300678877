"""The sidebar's results in a saved .blend. They are only a note: what cannot be read is checked again."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from poselab._core import VERSION
from poselab.support.plain import to_json
from poselab.ui.results import Result

PROPERTY = "poselab_results"


def store(armature: Any, results: Mapping[str, Result]) -> None:
    if armature.is_editable and (results or PROPERTY in armature):
        armature[PROPERTY] = to_json(
            {"by": VERSION, "clips": {name: asdict(own) for name, own in results.items()}}
        )


def stored(armature: Any) -> dict[str | None, Result]:
    try:
        kept = json.loads(armature.get(PROPERTY, "null"))
        return {name: Result(**own) for name, own in kept["clips"].items()} if kept["by"] == VERSION else {}
    except (ValueError, TypeError, KeyError, AttributeError):
        return {}
