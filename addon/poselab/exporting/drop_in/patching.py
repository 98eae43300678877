"""Bringing one file's clips to what Blender shows, with as few channels changed as will do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from poselab.animation.catalogue import ClipSource
from poselab.errors import PoseLabError, cause_of
from poselab.exporting.contents import PARTS, FileClip, ModelFile, Parts
from poselab.exporting.drop_in.pairing import pair_nodes
from poselab.exporting.drop_in.spaces import Spaces
from poselab.exporting.fbx_file import FbxFile
from poselab.exporting.gltf_file import GltfFile
from poselab.exporting.proof import Proof
from poselab.exporting.takes import Take, grips_of, worlds_at
from poselab.exporting.tracks import SAME_TIME_S, Times, snapped
from poselab.loading.importers import check_file
from poselab.scene.live_rig import LiveRig
from poselab.support.plain import Floats

# In cm, degrees and shares of a scale. Importing can move a clip by half of the first, so within that it is
# the file's own, and is left alone.
_UNEDITED = (0.05, 0.2, 2e-3)
_EXACT = (0.002, 0.003, 5e-5)
_SAME_BONES = (0.05, 0.01, 1e-3)
_SAME_LENGTH_S = 1e-3
_FRAMES_COMPARED = 5


def open_model(path: Path) -> ModelFile:
    check_file(path)
    try:
        return FbxFile(path) if path.suffix.lower() == ".fbx" else GltfFile(path)
    except (RuntimeError, OSError, ValueError, LookupError, StopIteration) as error:
        raise PoseLabError(
            f"Cannot read {path}: it is damaged, cut short or missing a companion file ({cause_of(error)})."
        ) from error


@dataclass
class _Written:
    place: int
    name: str
    times: Times
    wanted: Floats


@dataclass
class Patch:
    rig: LiveRig
    file: ModelFile
    is_model: bool
    proof: Proof
    _written: list[_Written] = field(default_factory=list)

    def align(self, among: Collection[int], originals: Mapping[int, ClipSource]) -> None:
        """Finds the file's nodes among the rig's. `originals` are the clips that came from the file's."""
        rig, file = self.rig, self.file
        self.pairs = pair_nodes(rig, file, among)
        self._unplayed = worlds_at(rig, None, [0.0])
        shown, stored = [], []
        for place, clip in originals.items():
            own = file.clips[place]
            times = np.array([t for t in clip.frame_times() if own.start + t <= own.end + SAME_TIME_S])
            times = times[np.linspace(0, len(times) - 1, _FRAMES_COMPARED).astype(int)]
            shown.append(worlds_at(rig, clip, times.tolist()))
            stored.append(file.as_imported(own, own.start + times))
        # A file with no clip shows the pose that it was imported in, or else the rest pose.
        choices = [(worlds, file.rest[None]) for worlds in (self._unplayed, rig.table.rest()[None])]
        choices = [(np.concatenate(shown), np.concatenate(stored))] if originals else choices
        fits = [self._fit(*choice) for choice in choices if self.pairs]
        misfit, spaces = min(fits, key=lambda fit: fit[0], default=(1.0, None))
        if spaces is None or misfit > 0.5:
            raise PoseLabError(
                f"The rig's bones are not those of {file.path}. Name the file that the rig was imported "
                "from, and import it with the default settings; or export a new file."
            )
        self._spaces = spaces

    def _fit(self, worlds: Floats, channels: Floats) -> tuple[float, Spaces]:
        """The share of bones that do not lie on their parents as in the file."""
        rig, file = self.rig, self.file
        self._spaces = Spaces(rig, file, self.pairs, worlds, file.worlds(channels), self.is_model)
        bones = [row for row, node in self.pairs.items() if rig.table.keys[node][1]]
        return self._patched(channels, worlds, _SAME_BONES)[1][bones, 0].sum() / max(
            len(bones), 1
        ), self._spaces

    def _patched(self, channels: Floats, worlds: Floats, tolerance: Sequence[float]) -> tuple[Floats, Parts]:
        cm, *others = tolerance
        patched, parts = self.file.tree.patched(
            np.ascontiguousarray(channels),
            self._spaces.in_file(worlds),
            [cm / self._spaces.cm_per_unit, *others],
        )
        return patched.reshape(channels.shape), np.array(parts, bool)

    def _is_edited(self, clip: FileClip, take: Take) -> bool:
        times, file = clip.start + take.times, self.file
        channels, is_keyed = file.as_imported(clip, times), file.keyed(clip)
        # Blender leaves what a clip does not key as it is at idle, which is no edit.
        unplayed, _ = self._patched(file.rest[None], self._unplayed, _EXACT)
        for part, columns in enumerate(PARTS):
            channels[:, ~is_keyed[:, part], columns] = unplayed[0, ~is_keyed[:, part], columns]
        # Nor does it take a spline's tangents.
        is_known = np.ones(len(times), bool)
        for track in (track for track in clip.tracks.values() if track.tangents is not None):
            is_known &= np.isin(snapped(times, track.times), track.times) | (
                np.ptp(track.values, axis=0).max() == 0
            )
        return bool(self._patched(channels[is_known], take.worlds[is_known], _UNEDITED)[1].any())

    def replace(self, clip: FileClip, take: Take, is_copy: bool, is_weapons: bool) -> bool:
        """Says whether that changed anything."""
        file, longer = self.file, take.seconds - (clip.end - clip.start)
        is_resized = abs(longer) > _SAME_LENGTH_S
        # A weapon's own take may end before the arms'.
        if not (((is_copy or is_resized) and not is_weapons) or self._is_edited(clip, take)):
            return False
        known = np.unique(np.concatenate([[], *(track.times for track in clip.tracks.values())]))
        times = snapped(clip.start + take.times, known)
        times[-1] = times[-1] if is_resized else clip.end
        channels, parts = self._patched(file.as_played(clip, times), take.worlds, _EXACT)
        parts |= file.keyed(clip) & is_resized
        for loss in file.losses(clip, parts):
            self.proof.note(loss)
        file.key(clip.place, times, channels, parts)
        if is_resized:
            file.set_span(clip.place, times[0], times[-1])
        self._written.append(_Written(clip.place, clip.name, times, self._spaces.in_file(take.worlds)))
        return True

    def add(self, take: Take) -> None:
        """It keys what the file's other clips do too, to play alike after any of them."""
        file = self.file
        channels, parts = self._patched(
            np.repeat(file.rest[None], len(take.times), axis=0), take.worlds, _EXACT
        )
        parts |= np.any([np.zeros_like(parts), *map(file.keyed, file.clips)], axis=0)
        parts[max(self.pairs), 0] |= not parts.any()
        place = file.add_clip(take.name)
        file.key(place, take.times, channels, parts)
        file.set_span(place, 0.0, take.times[-1])
        self._written.append(_Written(place, take.name, take.times, self._spaces.in_file(take.worlds)))

    @property
    def has_changes(self) -> bool:
        return bool(self._written)

    def verify(self, path: Path) -> None:
        """Reads the saved file back: the changed clips against Blender, and all else against the source."""
        saved, source, proof = open_model(path), self.file, self.proof
        if (saved.names, saved.parents) != (source.names, source.parents):
            raise proof.refuse("its nodes are not those of the source")
        changed = {written.place for written in self._written}
        for own, found in zip(source.clips, saved.clips, strict=False):
            is_same = own.tracks.keys() == found.tracks.keys() and all(
                track.equals(found.tracks[at]) for at, track in own.tracks.items()
            )
            if own.name != found.name or not (is_same or own.place in changed):
                raise proof.refuse(f"the clip '{own.name}' differs from the source's")
        for written in self._written:
            self._compare(saved, written)

    def _compare(self, saved: ModelFile, written: _Written) -> None:
        clip, times = saved.clips[written.place], written.times
        self.proof.record("duration_s", abs(clip.end - times[-1]), f"'{written.name}'")
        rows = np.flatnonzero(np.isfinite(written.wanted).all(axis=(0, 2, 3))).tolist()
        column_of = {self.pairs[row]: column for column, row in enumerate(rows)}
        grips = [
            (column_of[hand], column_of[gun])
            for hand, gun in grips_of(self.rig)
            if {hand, gun} <= column_of.keys()
        ]
        wanted, found = written.wanted[:, rows], saved.worlds(saved.as_played(clip, times))[:, rows]
        names = [saved.names[row] for row in rows]
        self.proof.compare(f"in '{written.name}'", names, wanted, found, self._spaces.cm_per_unit, grips)
