"""From a rig and its checked clips to what a movie shows."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from poselab import _core
from poselab.animation.catalogue import ClipSource
from poselab.findings import causes
from poselab.picturing.pictures import Checked, size_of
from poselab.scene.live_rig import LiveRig
from poselab.sheets import Eye, film
from poselab.sheets.encoder import encode
from poselab.support import work
from poselab.support.files import scratch_folder
from poselab.support.plain import Reply, to_json

_MOST_FPS = 60
# An error of one frame would be gone before it is seen.
_LEAST_SHOWN_S = 0.2


async def write_movie(
    rig: LiveRig, clips: Sequence[Checked], timing: ClipSource, speed: float, path: Path
) -> Reply:
    """With two clips, the first is the one from before."""
    fps = timing.fps / math.ceil(timing.fps / _MOST_FPS)
    times = np.minimum(
        np.arange(math.ceil(timing.seconds / speed * fps - 0.01) + 1) * speed / fps, timing.seconds
    )
    reels = [_Reel(rig.core, clip, timing.seconds, _LEAST_SHOWN_S * speed) for clip in clips]
    width, slowed = film.width_for(rig.found["aspect"]), f"  ×{speed:g}" * (speed != 1)
    with scratch_folder() as folder:
        files = [folder / f"{number:06}.png" for number in range(len(times))]
        await work.stage("Drawing")
        for done, (seconds, file) in enumerate(zip(times.tolist(), files, strict=True)):
            await work.pause(done / len(times))
            poses = [clip.clip.pose_at(rig.core, seconds) for clip in clips]
            views = [
                reel.view(seconds, pose, before, width)
                for reel, pose, before in zip(reels, poses, (None, poses[0]), strict=False)
            ]
            clock = f"Frame {timing.scene_frame(seconds):.0f}  {seconds:.2f} s{slowed}"
            frame = film.frame_of(views, seconds / max(timing.seconds, 1e-9), clock)
            file.write_bytes(frame.png())
        await work.stage("Encoding")
        encode(files, (frame.width, frame.height), fps, path)
    return {
        "path": str(path),
        "frames": len(times),
        "fps": round(fps, 4),
        "size": [frame.width, frame.height],
    }


class _Reel:
    def __init__(self, core: _core.Rig, checked: Checked, seconds: float, least_shown_s: float) -> None:
        self._core, self._checked, self._least_s = core, checked, least_shown_s
        self._errors = list(filter(causes.is_error, checked.findings))
        length = max(seconds, 1e-9)
        self._spans = [(min(one["from_s"] / length, 1), min(one["to_s"] / length, 1)) for one in self._errors]

    def view(self, seconds: float, pose: _core.Pose, before: _core.Pose | None, width: int) -> film.View:
        now = [
            (self._place(error, pose), size_of(error), error["summary"])
            for error in self._errors
            if error["from_s"] - 1e-3 <= seconds <= max(error["to_s"], error["from_s"] + self._least_s) + 1e-3
        ]
        picture = self._core.picture(pose, before, width, to_json(film.LOOK))
        eye, legend = Eye(**self._core.sketch(pose)["eye"]), "Moved" * bool(before)
        return film.View(picture, eye, str(self._checked.name), now, self._spans, legend)

    def _place(self, error: Reply, pose: _core.Pose) -> Sequence[float]:
        """It rides its bone from where it is at its worst."""
        asked = to_json({"names": [error["bone"]], "frame": "arms"})
        worst = self._checked.clip.pose_at(self._core, error["worst_at_s"])
        then, now = (self._core.measure(own, "where", asked)[error["bone"]] for own in (worst, pose))
        left, forward, up = np.add(error["place_arms_cm"], np.subtract(now, then))
        return -left, forward, up
