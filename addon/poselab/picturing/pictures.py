"""From a rig and its findings to what the sheets draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from poselab import _core, sheets
from poselab.findings import causes
from poselab.findings.stored_findings import POSE
from poselab.scene.live_rig import LiveRig
from poselab.support.plain import Floats, Indices, Reply, plural

# How much of the rig a close-up shows round a finding, in cm, by the start of its subject.
_SIZES = {
    "elbow": 25,
    "shoulder": 25,
    "upperarm": 20,
    "weapon": 25,
    "arm": 20,
    "forearm": 14,
    "wrist": 12,
    "hand": 12,
    "palm": 7,
}
_DIGIT_SIZE = 4
# Skin that presses in no further than this is only touching.
_GIVE_CM = 0.2


@dataclass(frozen=True)
class Checked:
    """A clip and its findings. With no name, it is the present pose."""

    name: str | None
    clip: _core.Clip
    findings: list[Reply]
    accepted: Sequence[Reply] = ()
    cuts: Sequence[Sequence[float]] = ()
    """In a long take, the times of the frames before and after each cut."""


def stage(rig: LiveRig, pose: _core.Pose, heat: bool, close_up: bool = False) -> sheets.Stage:
    """Views from outside frame the weapon and the forearms, or in close-up, the hands."""
    core = rig.core
    vertices = core.vertices(pose)
    surfaces = []
    if len(arms := core.triangles(pose, of_weapon=False)):
        depths = core.depths(pose) if heat else None
        depths = depths if depths is not None and depths.max() > _GIVE_CM else None
        surfaces.append(
            sheets.Surface(vertices, arms, "arms", _colours(rig, arms), depths, core.lower_arms(close_up))
        )
    if len(weapon := core.triangles(pose, of_weapon=True)):
        focus = np.isin(np.arange(len(vertices)), weapon) & (not close_up)
        surfaces.append(sheets.Surface(vertices, weapon, "weapon", _colours(rig, weapon), focus=focus))
    return sheets.Stage(surfaces, sheets.Eye(**core.sketch(pose)["eye"]))


def _colours(rig: LiveRig, triangles: Indices) -> Floats | None:
    """Material colours, for a rig that asks for them. A triangle has that of its first corner's."""
    if not rig.setup.get("styled"):
        return None
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in rig.meshes)])
    every = np.concatenate([mesh.triangles + start for mesh, start in zip(rig.meshes, starts, strict=False)])
    row_of = {corners: row for row, corners in enumerate(map(tuple, every.tolist()))}
    colours: Floats = np.concatenate([mesh.colours for mesh in rig.meshes])
    return colours[[row_of[tuple(corners)] for corners in triangles.tolist()]]


def worst_moments(
    rig: LiveRig, checked: Sequence[Checked], top: int, path: Path, title: str, by_cause: bool = True
) -> None:
    """A sheet of the worst causes in these clips, or of the first pose if they have none.

    Where there are errors, warnings are only counted.
    """
    by_name = {one.name or POSE: one for one in checked}
    groups = causes.grouped({name: one.findings for name, one in by_name.items()})
    errors = [group for group in groups if causes.is_error(group[0][1])]
    rows = (
        [group[0] for group in errors or groups] if by_cause else [row for group in groups for row in group]
    )
    moments = [moment(rig, finding, by_name[name]) for name, finding in rows[:top]]
    if not moments:
        start = stage(rig, checked[0].clip.pose_at(rig.core, 0.0), heat=False)
        moments = [sheets.Moment(start, checked[0].name or "The pose", "No findings.")]
    names = (
        ", ".join(one.name or "the pose" for one in checked) if len(checked) < 5 else f"{len(checked)} clips"
    )
    counts = f"{plural(len(errors), 'cause')} of errors, {len(groups) - len(errors)} of warnings"
    shown = f"; the worst {len(moments)} shown" * (len(moments) < len(groups))
    sheets.moments_sheet(moments, path, title, f"{names}: {counts}{shown}")


def size_of(finding: Reply) -> float:
    return _SIZES.get(finding["subject"].split("_")[0], _DIGIT_SIZE if finding["side"] else 12)


def moment(rig: LiveRig, finding: Reply, checked: Checked) -> sheets.Moment:
    pose = checked.clip.pose_at(rig.core, finding["worst_at_s"])
    is_clipping, is_joint = finding["check"] in ("clearance", "grip"), finding["check"] == "anatomy"
    axes = rig.core.sketch(pose)["axes"]
    left, forward, up = finding["place_arms_cm"]
    when = f"{checked.name}  {finding['worst_at_s']:.2f} s  frame {finding['worst_frame']:g}"
    return sheets.Moment(
        stage=stage(rig, pose, heat=is_clipping),
        title=when if checked.name else "The pose",
        caption=finding["message"],
        place=(-left, forward, up),
        size_cm=size_of(finding),
        on_screen=finding["on_screen"],
        severity=finding["severity"],
        bones=[tuple(axes[name]) for name in finding["segments"] if name in axes and is_joint],
        seen_mask=rig.core.seen_cuts(pose, finding["segments"]) if finding.get("seen_pixels") else None,
    )
