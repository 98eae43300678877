"""A rig's clips, played in the scene."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy

from poselab.animation import playback
from poselab.animation.catalogue import IDLE_POSE, ClipSource, find_clips
from poselab.animation.owners import Ref, objects_behind
from poselab.animation.paths import PathLists
from poselab.scene import changes

Seek = Callable[[float], None]
"""Goes to a time in the clip, in seconds."""


class Player:
    """Plays each clip from idle, so that what a clip leaves unkeyed does not depend on the one before it."""

    def __init__(
        self, objects: Sequence[Any], ranges: Mapping[str, Any], earlier: "Player | None" = None
    ) -> None:
        self._objects = [Ref.to(thing) for thing in objects]
        self._ranges = ranges
        self._members: set[Ref] | None = None
        self.path_lists = PathLists()
        self.playable: dict[str, ClipSource] = {}
        self._paths: dict[Ref, set[str]] = {}
        self._idle = playback.Values({})
        self._posed_over = playback.Values({})
        if earlier:
            self._idle.fill_from(earlier._idle)
            self._posed_over.fill_from(earlier._posed_over)
        self.refresh()

    @property
    def clips(self) -> dict[str, ClipSource]:
        return {name: clip for name, clip in self.playable.items() if name != IDLE_POSE}

    @property
    def played(self) -> list[str]:
        """The clips that the game plays: all but a long take whose ranges stand for it."""
        return [name for name, clip in self.clips.items() if not clip.split_into]

    def refresh(self) -> None:
        """Lists the clips anew."""
        objects = objects_behind(self._objects)
        clips = {
            name: clip
            for name, clip in find_clips(objects, self._ranges, self._members, self.path_lists).items()
            if self._members is None or any(binding.owner in self._members for binding in clip.bindings)
        }
        paths = playback.keyed_paths(clips.values())
        self.playable, is_new, self._paths = clips, paths != self._paths, paths
        if is_new:
            self._idle.fill_from(self._posed_over.only(paths))
            self._idle.fill_from(playback.unplayed_values(clips.values(), paths))

    def keep_only(self, members: set[Ref]) -> bool:
        """Forgets the clips that animate none of these. Says whether that changed any."""
        before, self._members = self.playable, members
        self.refresh()
        return self.playable != before

    def active_clip(self) -> str | None:
        """The shortest clip that is assigned and holds the present frame, else the first that is assigned."""
        assigned = [clip for clip in self.clips.values() if playback.is_assigned(clip)]
        now = [
            clip for clip in assigned if clip.first <= int(bpy.context.scene.frame_current_final) <= clip.last
        ]
        return next((clip.name for clip in sorted(now, key=lambda clip: clip.seconds) + assigned), None)

    def take_as_idle(self) -> None:
        self._idle = playback.Values(self._paths)

    def put_back_before_playing(self, values: playback.Values) -> None:
        """Takes what a posing tool has overwritten, so that a bone no clip keys does not stay posed."""
        self._posed_over.fill_from(values)

    def present_values(self) -> playback.Values:
        """All that playing a clip can change."""
        values = self._idle.present()
        values.fill_from(self._posed_over.present())
        return values

    def _resting(self) -> list[Any]:
        return [t.data for t in objects_behind(self._objects) if t.pose and t.data.pose_position == "REST"]

    def _start(self, clip: ClipSource | None) -> None:
        playback.assign(clip, self._paths)
        self._posed_over.write()
        self._idle.write()

    @contextmanager
    def borrowed(self) -> Iterator[Callable[[ClipSource | None], Seek]]:
        """Lets clips, or None for no clip, be played, and leaves the scene as it was."""

        def play(clip: ClipSource | None) -> Seek:
            self._start(clip)
            return lambda seconds: playback.set_frame(clip.scene_frame(seconds) if clip else seconds)

        resting = self._resting()
        with changes.own_work():
            present = self.present_values()
            try:
                with playback.scene_kept(list(self._paths)):
                    for armature in resting:
                        armature.pose_position = "POSE"
                    yield play
            finally:
                for armature in resting:
                    armature.pose_position = "REST"
                present.write()

    def show(self, clip: ClipSource | None, seconds: float = 0.0) -> None:
        """Leaves the scene at a time in a clip; with None, at idle with no clip."""
        with changes.own_work():
            playback.keep_active_actions(self._paths)
            self._start(clip)
            for armature in self._resting() if clip else ():
                armature.pose_position = "POSE"
            playback.set_frame(clip.scene_frame(seconds) if clip else bpy.context.scene.frame_current_final)
