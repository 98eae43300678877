"""The lists' rows, which mirror the results: the set's clips and causes, and the present clip's findings."""

from typing import Any

from poselab.batch import report
from poselab.findings import causes
from poselab.support.plain import Reply, plural
from poselab.ui.panel_state import PanelState
from poselab.ui.results import KINDS, OWN, headline, kind_of
from poselab.ui.wording import in_sidebar

STATES = {
    "original": ("BLANK1", "As you made it"),
    "mended": ("MODIFIER", "Mended"),
    "changed": ("DUPLICATE", "Changed by a tool"),
    "edited": ("FILE_REFRESH", "Edited since it was checked"),
}
"""A clip's state, with its icon and words."""


def open_findings(state: Any, panel_state: PanelState, clip: str | None = None) -> list[Reply]:
    """Those that are asked for and not accepted, in a clip or else in what is playing."""
    clip = clip or panel_state.clip
    return [
        finding
        for finding in _asked_for(state, panel_state, clip)
        if not panel_state.is_accepted(finding, clip)
    ]


def findings_of_set(state: Any, panel_state: PanelState) -> dict[str, list[Reply]]:
    """Those that have a cause."""
    every = {clip: open_findings(state, panel_state, clip) for clip in panel_state.newest().values()}
    return {clip: [one for one in own if one["check"] != OWN] for clip, own in every.items()}


def _asked_for(state: Any, panel_state: PanelState, clip: str | None) -> list[Reply]:
    kinds = {OWN, *(kind for kind in KINDS if getattr(state, f"check_{kind}"))}
    findings = panel_state.results[clip].findings if clip in panel_state.results else []
    return [one for one in findings if kind_of(one) in kinds and (one["on_screen"] or state.check_unseen)]


def fill(state: Any, panel_state: PanelState | None) -> None:
    """Keeps what was chosen or open so, if it is still there."""
    panel_state = panel_state if panel_state and panel_state.rig else None
    _fill_findings(state, panel_state)
    _fill_clips(state, panel_state)
    _fill_causes(state, panel_state)


def _fill_findings(state: Any, panel_state: PanelState | None) -> None:
    chosen = state.chosen()
    identifier = chosen and chosen.identifier
    state.findings.clear()
    for finding in _asked_for(state, panel_state, panel_state.clip) if panel_state else ():
        is_accepted = bool(panel_state and panel_state.is_accepted(finding))
        if is_accepted and not state.show_accepted:
            continue
        row = state.findings.add()
        row.name, row.identifier, row.kind = headline(finding), finding["id"], kind_of(finding)
        row.frames, row.span = report.frames_of(finding), (finding["from_frame"], finding["to_frame"])
        row.reason = finding.get("reason") or ""
        row.message = in_sidebar(f"{finding['summary']} {row.reason}" if row.reason else finding["message"])
        row.is_error = causes.is_error(finding)
        row.on_screen, row.is_accepted = finding["on_screen"], is_accepted
    choose(state, identifier)


def _fill_clips(state: Any, panel_state: PanelState | None) -> None:
    left_out = {row.name for row in state.clips if not row.is_chosen}
    state.clips.clear()
    for title, clip in panel_state.newest().items() if panel_state else ():
        assert panel_state
        row, findings = state.clips.add(), open_findings(state, panel_state, clip)
        row.name, row.clip, row.is_chosen, row.is_checked = (
            title,
            clip,
            title not in left_out,
            clip in panel_state.results,
        )
        row.errors = sum(map(causes.is_error, findings))
        row.warnings = len(findings) - row.errors
        is_copy = len(panel_state.rig["versions"][title]) > 1 or title != clip
        row.state = "mended" if panel_state.is_mended(clip) else "changed" if is_copy else "original"
        row.state = "edited" if panel_state.is_stale(clip) else row.state
        found = f"{plural(row.errors, 'error')} and {plural(row.warnings, 'warning')}"
        row.about = f"{clip}: {STATES[row.state][1]}. {found if row.is_checked else 'Not checked'}"
    state.playing_row = (
        state.clips.find(panel_state.title_of(panel_state.clip)) if panel_state and panel_state.clip else -1
    )


def _fill_causes(state: Any, panel_state: PanelState | None) -> None:
    opened = {row.identifier for row in state.causes if row.is_open}
    state.causes.clear()
    for group in causes.grouped(findings_of_set(state, panel_state)) if panel_state else ():
        row, (_, lead) = state.causes.add(), group[0]
        row.name, row.identifier, row.count = headline(lead), lead["cause"], len(group)
        row.message, row.is_error, row.is_open = (
            lead["message"],
            causes.is_error(lead),
            lead["cause"] in opened,
        )


def choose(state: Any, identifier: str | None) -> None:
    state.chosen_row = next((at for at, row in enumerate(state.findings) if row.identifier == identifier), -1)
