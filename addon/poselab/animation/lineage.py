"""Which clip was made from which, whatever their actions are called by now."""

from collections.abc import Collection, Mapping
from itertools import chain, count
from typing import Any

import bpy

from poselab.animation import layers
from poselab.animation.catalogue import LINEAGE_KEY, NAME_KEY, ClipSource
from poselab.animation.owners import owners_of, strips_of

VERSIONS = ("mended", "shifted", "retargeted")
"""The kinds of copy that take their original's place. An aimed or fitted one stands beside it."""

_KNOWN_BY_NAME = ("mended", "shifted", "fitted")


class Lineage:
    """An action notes the name that it had when it was first referred to, and references keep that name.

    So a rename breaks none of them. A duplicate has its model's note, which counts for the model alone.
    """

    def __init__(self, clips: Mapping[str, ClipSource], stated: Mapping[str, Any]) -> None:
        """`stated` has the originals of copies with no note."""
        self._clips = clips
        notes = {name: _note_of(clip) for name, clip in clips.items() if not clip.is_range}
        claims = sorted(
            (name for name, note in notes.items() if note),
            key=lambda name: (notes[name]["name"] != name, clips[name].bindings[0].action.uid),
        )
        self._present = {notes[name]["name"]: name for name in reversed(claims)}
        self._notes = {name: notes[name] for name in self._present.values()}
        self._lines = {name: self._line_of(name, stated) for name in clips}
        self._order = {
            name: (self._notes.get(name, {}).get("order", 0), [*stated, name].index(name), len(name))
            for name in clips
        }

    def _line_of(self, name: str, stated: Mapping[str, Any]) -> list[str]:
        """What a clip was made from, the nearest first. Some may be gone."""
        if "from" in self._notes.get(name, {}):
            line = list(map(self.present_name, self._notes[name]["from"]))
        elif name in stated:
            line = [self.present_name(str(stated[name]))]
        elif self._clips[name].source in _KNOWN_BY_NAME and LINEAGE_KEY not in _action_of(self._clips[name]):
            line = sorted(filter(name.startswith, self._clips), key=len, reverse=True)
        else:
            line = []
        return [earlier for earlier in line if earlier != name]

    def present_name(self, noted: str) -> str:
        return self._present.get(noted, noted)

    def first_name_of(self, name: str) -> str:
        return str(self._notes.get(name, {}).get("name", name))

    def parent_of(self, name: str) -> str | None:
        return next((earlier for earlier in self._lines[name] if earlier in self._clips), None)

    def original_of(self, name: str, kinds: Collection[str] = VERSIONS) -> str:
        """The clip that this is a copy of, through copies of these kinds; or else itself."""
        line = [name, *self._lines[name]]
        own = (one for one in line if one in self._clips and self._clips[one].source not in kinds)
        return next(own, line[-1])

    def families(self) -> dict[str, list[str]]:
        """Each original and its versions, the newest last, by the name that they have in a game."""
        families: dict[str, list[str]] = {self.original_of(name): [] for name in self._clips}
        for name in sorted(self._clips, key=lambda name: (self.original_of(name) != name, self._order[name])):
            families[self.original_of(name)].append(name)
        # A version that has been given its original's old name is meant to be known by it.
        former = {name: self.first_name_of(name) for name in families}
        return {former[name] if former[name] in own else name: own for name, own in families.items()}

    def refer_to(self, name: str) -> str:
        """The name to store for a clip, which `present_name` turns back."""
        if name in self._notes:
            return self.first_name_of(name)
        clip = self._clips.get(name)
        if clip is None or clip.is_range or not _action_of(clip).is_editable:
            return name
        choices = chain([name], (f"{name} ({number})" for number in count(2)))
        noted = next(choice for choice in choices if choice not in self._present)
        _action_of(clip)[LINEAGE_KEY] = self._notes[name] = {"name": noted}
        self._present[noted] = name
        return noted

    def note_copy(self, copy: str, parent: str) -> None:
        line = [self.refer_to(name) for name in (parent, *self._lines[parent])]
        order = 1 + max(order for order, _, _ in self._order.values())
        note = {"name": self.refer_to(copy), "from": line, "order": order}
        _action_of(self._clips[copy])[LINEAGE_KEY] = self._notes[copy] = note


def _action_of(clip: ClipSource) -> Any:
    return clip.bindings[0].action.get()


def _note_of(clip: ClipSource) -> dict[str, Any]:
    note = _action_of(clip).get(LINEAGE_KEY)
    match note.to_dict() if hasattr(note, "to_dict") else None:
        case {"name": str(name), "from": list(line), "order": int(order)}:
            return {"name": name, "from": list(map(str, line)), "order": order}
        case {"name": str(name)}:
            return {"name": name}
    return {}


def remove_copy(clip: ClipSource) -> None:
    """Its action, and the tracks that play a layer."""
    owners, action = owners_of(bpy.data.objects), _action_of(clip)
    tracks = {track.name for owner in owners for track, strip in strips_of(owner) if strip.action == action}
    if clip.is_layered:
        layers.remove_tracks(owners, tracks | {str(binding.track) for binding in clip.bindings})
    bpy.data.actions.remove(action)


def rename(clip: ClipSource, name: str) -> None:
    action = _action_of(clip)
    action.name = name
    action.pop(NAME_KEY, None)
    if action.name != name:
        action[NAME_KEY] = name
