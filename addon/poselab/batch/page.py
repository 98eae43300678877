"""A report as one HTML page, with no script and nothing to fetch."""

import json
from collections.abc import Iterator
from pathlib import Path

from poselab._core import VERSION
from poselab.batch import report
from poselab.batch.markup import Content, Markup, tag
from poselab.findings import causes
from poselab.support.plain import Reply, plural

_POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
_LEGEND = {
    "seen": "error",
    "unseen": "warning",
    "known": "in the baseline, or accepted",
    "mended": "mended",
}
_TICK_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)


def page_of(result: Reply) -> bytes:
    title = f"Pose Lab: {'passed' if result['passed'] else 'failed'}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))),
    )
    body = tag(
        "body",
        tag("h1", "Pose Lab ", _badge("passed" if result["passed"] else "failed")),
        tag("p.quiet", report.summary_of(result)),
        _overview(result),
        (_rig(entry, f"rig-{number}") for number, entry in enumerate(result["rigs"], 1)),
        tag("footer.quiet", f"Pose Lab {VERSION}"),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode(errors="replace")


def _badge(word: str) -> Markup:
    return tag(f"span.badge.{word}", word)


def _overview(result: Reply) -> Markup:
    def plain(word: str, row: Reply) -> Markup:
        return tag("tr", tag("td", _badge(word)), tag("td.name", row["rig"]), tag("td", row["message"]))

    def checked(number: int, entry: Reply) -> Markup:
        clips = (
            tag(
                f"a.chip.{'passed' if report.passes(clip) else 'failed'}",
                name,
                tag("b", str(len(clip["findings"]))) if clip["findings"] else None,
                href=f"#rig-{number}-{place}",
            )
            for place, (name, clip) in enumerate(entry["clips"].items(), 1)
        )
        word = "passed" if all(map(report.passes, entry["clips"].values())) else "failed"
        name = tag("a", entry["rig"]["rig"], href=f"#rig-{number}")
        return tag("tr", tag("td", _badge(word)), tag("td.name", name), tag("td", clips))

    return tag(
        "table.overview",
        (plain("error", row) for row in result["errors"]),
        (checked(number, entry) for number, entry in enumerate(result["rigs"], 1)),
        (plain("skipped", row) for row in result["skipped"]),
    )


def _rig(entry: Reply, anchor: str) -> Markup:
    rig = entry["rig"]
    notes = [rig["title"], *report.skips_of(rig["skipped"]), *rig["warnings"]]
    notes += [f"Doubt: {doubt['message']}" for doubt in rig["doubts"]]
    notes += [f"Written to {entry['saved']['path']}", *entry["saved"]["notes"]] if "saved" in entry else []
    return tag(
        "section",
        tag("h2", rig["rig"]),
        _causes(entry, anchor),
        (tag("p.quiet", note) for note in notes if note),
        (
            _clip(name, clip, f"{anchor}-{place}")
            for place, (name, clip) in enumerate(entry["clips"].items(), 1)
        ),
        _picture(entry, "Before and after"),
        id=anchor,
    )


def _causes(entry: Reply, anchor: str) -> Content:
    def row(cause: Reply) -> Markup:
        link = f"#{anchor}-{list(entry['clips']).index(cause['worst']['clip']) + 1}"
        where = tag(
            "div.quiet", tag("a", report.where_of(cause), href=link), f". {report.remedy_of(entry, cause)}"
        )
        return tag("tr", tag("td", _badge(cause["severity"])), tag("td", cause["message"], where))

    every = report.causes_of(entry)
    errors, warnings = ([row(c) for c in every if causes.is_error(c) == wanted] for wanted in (True, False))
    return _folded(errors, warnings, f"{plural(len(warnings), 'cause')} of warnings")


def _folded(shown: list[Markup], folded: list[Markup], title: str) -> Content:
    return (
        tag("table.findings", shown) if shown else None,
        tag("details.folded", tag("summary.quiet", title), tag("table.findings", folded)) if folded else None,
    )


def _picture(holder: Reply, what: str) -> Content:
    return tag("img", src=holder["picture"], alt=what) if "picture" in holder else None


def _clip(name: str, clip: Reply, anchor: str) -> Markup:
    kinds = {"known": [*clip.get("known", ()), *clip.get("accepted", ())], "mended": clip.get("mended", ())}
    rows = [("seen" if causes.is_error(finding) else "unseen", finding) for finding in clip["findings"]]
    rows += [(kind, finding) for kind, findings in kinds.items() for finding in findings]
    timing = f"{clip['frames']} frames at {clip['fps']:g} fps" if clip["fps"] else "one pose"
    passes = report.passes(clip)
    return tag(
        "details",
        tag(
            "summary",
            _badge("passed" if passes else "failed"),
            tag("b", name),
            tag("span.quiet", f"{timing}; {report.verdict(clip)}"),
        ),
        tag(
            "div.clip",
            _timeline(clip, rows, anchor) if clip["frames"] > 1 else None,
            _findings(rows, anchor) if rows else None,
            (tag("p", report.line_of_check(row)) for row in clip.get("checks", ())),
            tag("video", src=clip["movie"], controls="", loop="") if "movie" in clip else None,
            _picture(clip, f"The worst moments of {name}"),
            id=anchor,
        ),
        open=""
        if not passes and (report.failed_checks(clip) or any(kind == "seen" for kind, _ in rows))
        else None,
    )


def _timeline(clip: Reply, rows: list[tuple[str, Reply]], anchor: str) -> Markup:
    """A lane for each body part. A bar is a finding's span, and the notch in it the worst moment."""
    seconds = (clip["frames"] - 1) / clip["fps"]

    def at(time: float) -> str:
        return f"{100 * min(time / seconds, 1):.2f}%"

    def bar(kind: str, start: float, end: float, title: str, link: str | None = None) -> Markup:
        return tag(f"a.bar.{kind}", style=f"left:{at(start)};width:{at(end - start)}", title=title, href=link)

    lanes: dict[str, list[Markup]] = {}
    for number, (kind, finding) in enumerate(rows, 1):
        title = f"{number}. {finding['message']}"
        # The highest rank is drawn last, so that it lies on top.
        lanes.setdefault(finding["subject"], [])[:0] = [
            bar(kind, finding["from_s"], finding["to_s"], title, f"#{anchor}-{number}"),
            tag("i.worst", style=f"left:{at(finding['worst_at_s'])}"),
        ]
    for row in (row for row in clip.get("checks", ()) if not row["passed"]):
        kind, title = "known" if row.get("known") else "seen", json.dumps(row["check"])
        lanes.setdefault(row["check"]["type"], []).extend(
            bar(kind, start, end, title) for start, end in row["failing_s"]
        )
    kinds = {kind for kind, _ in rows}
    return tag(
        "div.timeline",
        (
            (tag("div.label", subject), tag("div.lane", marks))
            for subject, marks in (lanes or {"": []}).items()
        ),
        tag("div.label.quiet", "seconds"),
        tag(
            "div.ruler.quiet",
            (tag("span", f"{time:g}", style=f"left:{at(time)}") for time in _ticks(seconds)),
        ),
        tag("div"),
        tag(
            "div.legend.quiet", ((tag(f"i.{kind}"), text) for kind, text in _LEGEND.items() if kind in kinds)
        ),
    )


def _ticks(seconds: float) -> Iterator[float]:
    step = next((step / 20 for step in _TICK_STEPS if seconds * 20 / step <= 12), seconds)
    return (round(count * step, 2) for count in range(int(seconds / step + 1e-6) + 1))


def _findings(rows: list[tuple[str, Reply]], anchor: str) -> Content:
    def row(number: int, kind: str, finding: Reply) -> Markup:
        return tag(
            "tr.quiet" if kind in ("known", "mended") else "tr",
            tag("td.number", str(number)),
            tag("td.when", tag(f"i.{kind}", title=_LEGEND[kind]), report.frames_of(finding)),
            tag(
                "td",
                tag("span.badge.failed", finding["change"]) if "change" in finding else None,
                finding["message"],
                tag("div.quiet", finding["reason"]) if "reason" in finding else None,
            ),
            id=f"{anchor}-{number}",
        )

    shown, folded = list[Markup](), list[Markup]()
    for number, (kind, finding) in enumerate(rows, 1):
        (shown if kind == "seen" or "change" in finding else folded).append(row(number, kind, finding))
    return _folded(shown, folded, f"{plural(len(folded), 'more finding' if shown else 'finding')}")
