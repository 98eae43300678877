"""Sheets of a pose, and of the worst moments of clips."""

from dataclasses import replace
from itertools import count
from pathlib import Path

from poselab import sheets
from poselab.errors import PoseLabError
from poselab.lab.checking import CheckingTools
from poselab.picturing import movies, pictures
from poselab.support import work
from poselab.support.files import PathLike, file_stem, full_path
from poselab.support.plain import Names, Reply, as_list, number, unknown


class PicturingTools(CheckingTools):
    def render(
        self,
        views: Names = ("eye", "right", "left", "top"),
        path: PathLike | None = None,
        close_up: bool = False,
    ) -> Reply:
        """One labelled contact sheet of the present pose. Views are eye, right, left, top and front."""
        rig, views = self._rig(), as_list(views)
        target = self._picture_path(path, "pose")
        sheets.contact_sheet(
            pictures.stage(rig, rig.pose(), heat=True, close_up=close_up), views, target, self._title()
        )
        return {"path": str(target), "views": views}

    @work.tool
    async def render_findings(
        self, clips: Names | None = None, top: int = 6, path: PathLike | None = None, ids: Names | None = None
    ) -> Reply:
        """A sheet of the worst moments of some clips, or of the present pose, each marked and captioned."""
        top = checked_top(top)
        names = [] if clips is None else as_list(clips)
        checked = [await self._checked(name) for name in names] or [await self._checked(None)]
        if ids is not None:
            wanted = set(as_list(ids))
            known = [finding["id"] for one in checked for finding in one.findings]
            for name in wanted.difference(known):
                raise unknown("finding", name, known)
            checked = [replace(c, findings=[f for f in c.findings if f["id"] in wanted]) for c in checked]
        target = self._picture_path(path, names[0] if len(names) == 1 else "findings")
        pictures.worst_moments(self._rig(), checked, top, target, self._title(), by_cause=ids is None)
        return {"path": str(target), "findings": sum(len(one.findings) for one in checked)}

    @work.tool
    async def render_movie(
        self, clip: str, path: PathLike | None = None, beside: str | bool = False, speed: float = 1
    ) -> Reply:
        """An .mp4 of a clip from the eye, with its errors marked as they happen.

        `beside` names a clip to show to its left; `true` is its original. A `speed` under 1 slows it.
        """
        rig = self._rig()
        source = rig.clip_source(clip)
        if not 0.01 <= number(speed, "speed") <= 10:
            raise PoseLabError(f"'speed' is {speed:g}; it must be from 0.01 to 10.")
        target = self._free_path(source.name, ".mp4") if path is None else movie_path(path)
        names = [self._original_of(source.name) if beside is True else beside, source.name]
        checked = [await self._checked(name) for name in names if name]
        return await movies.write_movie(rig, checked, source, speed, target)

    def _original_of(self, clip: str) -> str:
        lineage = self._rig().lineage()
        original = lineage.original_of(clip)
        if original != clip and original in self._rig().player.clips:
            return original
        if parent := lineage.parent_of(clip):
            return parent
        raise PoseLabError(f"'{clip}' is no copy of another clip. Name the clip to show beside it.")

    def _picture_path(self, path: PathLike | None, subject: str) -> Path:
        return self._free_path(subject, ".png") if path is None else sheet_path(path)

    def _free_path(self, subject: str, suffix: str) -> Path:
        stem = file_stem(f"{Path(self._name).stem}_{subject}")
        paths = (self._out_dir / "renders" / f"{stem}_{index:03}{suffix}" for index in count(1))
        return next(path for path in paths if not path.exists())


def sheet_path(name: PathLike) -> Path:
    if Path(name).suffix.lower() != ".png":
        raise PoseLabError(f"A sheet is a PNG picture, so its name must end in .png, unlike {name}.")
    return full_path(name)


def movie_path(name: PathLike) -> Path:
    if Path(name).suffix.lower() != ".mp4":
        raise PoseLabError(f"A movie's name must end in .mp4, unlike {name}.")
    return full_path(name)


def checked_top(top: int) -> int:
    if not isinstance(top, int) or not 1 <= top <= 50:
        raise PoseLabError(f"'top' must be a whole number from 1 to 50, not {top!r}.")
    return top
