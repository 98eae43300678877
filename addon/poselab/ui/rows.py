"""The findings list's rows, which mirror the present clip's result."""

from typing import Any

from poselab import report
from poselab.plain import Reply
from poselab.ui.bench import Bench
from poselab.ui.results import KINDS, OWN, headline, kind_of


def open_findings(state: Any, bench: Bench) -> list[Reply]:
    """Those that are asked for, and not accepted."""
    return [finding for finding in _asked_for(state, bench) if not bench.is_accepted(finding)]


def _asked_for(state: Any, bench: Bench) -> list[Reply]:
    kinds = {OWN, *(kind for kind in KINDS if getattr(state, f"check_{kind}"))}
    findings = bench.result.findings if bench.result else []
    return [one for one in findings if kind_of(one) in kinds and (one["on_screen"] or state.check_unseen)]


def fill(state: Any, bench: Bench | None) -> None:
    """Keeps the chosen finding chosen, if it is still there."""
    chosen = state.chosen()
    identifier = chosen and chosen.identifier
    state.findings.clear()
    for finding in _asked_for(state, bench) if bench else ():
        is_accepted = bool(bench and bench.is_accepted(finding))
        if is_accepted and not state.show_accepted:
            continue
        row = state.findings.add()
        row.name, row.identifier, row.kind = headline(finding), finding["id"], kind_of(finding)
        row.frames, row.span = report.frames_of(finding), (finding["from_frame"], finding["to_frame"])
        row.message = " ".join(filter(None, (finding["message"], finding.get("reason"))))
        row.is_error = finding["severity"] == "error"
        row.on_screen, row.is_accepted = finding["on_screen"], is_accepted
    choose(state, identifier)


def choose(state: Any, identifier: str | None) -> None:
    state.chosen_row = next((at for at, row in enumerate(state.findings) if row.identifier == identifier), -1)
