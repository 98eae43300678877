"""Fitting the picture: sights on the eye's axis, and how wide a view the clips can stand."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from poselab.errors import PoseLabError
from poselab.lab.checking import CheckingTools
from poselab.lab.setting_up import SettingUpTools
from poselab.support import work
from poselab.support.plain import Names, Reply, number

_WIDENINGS = ("fov_deg", "aspect")


class FramingTools(CheckingTools, SettingUpTools):
    @work.tool
    async def align_sights(
        self,
        clip: str | None = None,
        distance_cm: float | None = None,
        at_s: float = 0,
        out: str | None = None,
        additive: bool = False,
    ) -> Reply:
        """Bring both sights onto the eye's axis, with the hands on the gun: now, or in a copy of a clip."""
        if clip is None:
            return await self._repose("align_sights", distance_cm=distance_cm)
        return await self._rework(
            "align_sights", clip, out, "aimed", additive, distance_cm=distance_cm, at_s=at_s
        )

    @work.tool
    async def view_limits(self, clips: Names | None = None) -> Reply:
        """The widest field of view and aspect that show no sleeve's end and no cut by the near plane."""
        sources = self._sources(clips)
        by_clip = {source.name: await self._scan("view_limits", source) for source in sources}
        for source in sources:
            for cause in filter(None, (by_clip[source.name][f"{key}_set_by"] for key in _WIDENINGS)):
                seconds = round(cause["at_s"] * source.fps) / source.fps
                cause |= {"clip": source.name, "frame": round(source.scene_frame(seconds), 2)}
        if not by_clip:
            raise PoseLabError("There is no clip to find the limits of.")
        reply: Reply = {}
        for key in _WIDENINGS:
            narrowest = min(by_clip.values(), key=lambda own: own[key] or 0)
            reply |= {name: narrowest[name] for name in (key, f"{key}_set_by")}
        return reply | {"clips": by_clip}

    @contextmanager
    def _widened(self, fov_deg: float | None, aspect: float | None) -> Iterator[None]:
        """An aspect alone keeps the height of the view, as a wider monitor does."""
        if fov_deg is None and aspect is None:
            yield
            return
        found = self._rig().found
        aspect = found["aspect"] if aspect is None else number(aspect, "aspect")
        if fov_deg is None:
            half_width = math.tan(math.radians(found["fov_deg"]) / 2) * aspect / found["aspect"]
            fov_deg = 2 * math.degrees(math.atan(half_width))
        with self._adjusted({"aspect": aspect, "fov_deg": fov_deg}):
            yield
