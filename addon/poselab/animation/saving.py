"""Which actions a saved .blend holds."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy

from poselab.animation.catalogue import NAME_KEY, ClipSource


def actions_of(clips: Iterable[ClipSource]) -> set[Any]:
    return {action for clip in clips for binding in clip.bindings if (action := binding.action.get())}


def actions_in(path: Path) -> set[str]:
    with bpy.data.libraries.load(str(path)) as (stored, _):
        return set(stored.actions)


@contextmanager
def kept_on_saving(kept: set[Any], dropped: set[Any]) -> Iterator[None]:
    """Blender saves the actions that have a user, so meanwhile only those to be kept have a fake one."""
    with ExitStack() as undo:
        for action in kept | dropped:
            if action.is_editable and action.use_fake_user != (action in kept):
                undo.callback(setattr, action, "use_fake_user", action.use_fake_user)
                action.use_fake_user = action in kept
        yield


@contextmanager
def named(clips: Mapping[str, ClipSource]) -> Iterator[None]:
    """Meanwhile each clip is listed under the name that it is given here."""
    with ExitStack() as undo:
        for name, clip in clips.items():
            for action in actions_of([clip]) if name != clip.name else ():
                if NAME_KEY in action:
                    undo.callback(action.__setitem__, NAME_KEY, action[NAME_KEY])
                else:
                    undo.callback(action.pop, NAME_KEY)
                action[NAME_KEY] = name
        yield
