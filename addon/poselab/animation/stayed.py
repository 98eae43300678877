"""A mended action's note of the findings that stayed.

An allowance counts from the artist's clip. Without the note, each further mend would slide a shoulder as far
again.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

from poselab.animation.catalogue import STAYED_KEY, ClipSource
from poselab.support.plain import Reply, to_json


def _key(finding: Reply, options: Reply) -> str:
    """A finding that an edit has changed, or a mend with other options, has another."""
    return hashlib.sha256(to_json([finding["id"], finding["value"], options]).encode()).hexdigest()[:16]


def note(clip: ClipSource, stayed: Iterable[Reply], options: Reply) -> None:
    action: Any = clip.bindings[0].action.get()
    action[STAYED_KEY] = {_key(each, options): each["reason"] for each in stayed}


def reason_noted(clip: ClipSource, finding: Reply, options: Reply) -> str | None:
    action: Any = clip.bindings[0].action.get()
    reason = action.get(STAYED_KEY, {}).get(_key(finding, options))
    return reason if isinstance(reason, str) else None
