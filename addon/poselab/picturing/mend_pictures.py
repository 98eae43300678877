"""From clips before and after a mend to what their sheet draws."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from poselab import sheets
from poselab.findings import causes, stored_findings
from poselab.picturing import pictures
from poselab.picturing.pictures import Checked
from poselab.scene.live_rig import LiveRig
from poselab.support.plain import Reply


def before_and_after(
    rig: LiveRig, pairs: Sequence[tuple[Checked, Checked]], top: int, path: Path, title: str
) -> None:
    """A sheet of the worst causes that the clips had, each beside the same moment now."""
    by_name = {str(before.name): (before, after) for before, after in pairs}
    groups = causes.grouped({name: before.findings for name, (before, _) in by_name.items()})
    rows = [(finding, *by_name[name]) for name, finding in (group[0] for group in groups)]
    if not rows:
        pictures.worst_moments(rig, [before for before, _ in pairs], top, path, title)
        return
    changes = [_change(rig, *row) for row in rows[:top]]
    counts = "; ".join(f"{old.name}: {len(old.findings)} → {len(new.findings)}" for old, new in pairs)
    sheets.changes_sheet(changes, path, title, f"Findings before and after the mend. {counts}")


def _change(rig: LiveRig, finding: Reply, before: Checked, after: Checked) -> sheets.Change:
    is_left = stored_findings.lasts(
        finding | dict.fromkeys(("from_s", "to_s"), finding["worst_at_s"]), after.findings
    )
    old, new = (pictures.moment(rig, finding, checked) for checked in (before, after))
    return sheets.Change(old, replace(new, title=old.title), is_mended=not is_left)
