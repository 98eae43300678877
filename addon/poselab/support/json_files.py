"""JSON as people and programs save it, with errors that name the place and the usual slip."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from poselab.errors import PoseLabError
from poselab.support.files import read_limited

MAX_JSON_DEPTH = 64


def read_json(path: Path, nan_as_null: bool = False) -> Any:
    """Parse a JSON file in UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    data = read_limited(path, "JSON")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PoseLabError(f"{path}, line {line}: the text is not UTF-8. Save it as UTF-8.") from error
    return parse_json(text, str(path), nan_as_null)


def parse_json(text: str, source: str, nan_as_null: bool = False) -> Any:
    """Parse JSON text. `source` names it in errors."""
    if not text.strip():
        raise PoseLabError(f"{source} is empty.")
    if _nesting(text) > MAX_JSON_DEPTH:
        raise PoseLabError(f"{source} is nested deeper than the limit of {MAX_JSON_DEPTH} levels.")

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table = dict(pairs)
        if len(table) < len(pairs):
            for key, value in pairs:
                if table[key] != value:
                    raise PoseLabError(f"{source} gives the key {key!r} two values. Remove one.")
        return table

    def no_number(constant: str) -> None:
        if nan_as_null and constant == "NaN":
            return
        outside_strings = (m for m in re.finditer(rf'"(?:[^"\\]|\\.)*+"|({constant})', text) if m[1])
        message = f"{constant} is not a number that JSON allows"
        raise json.JSONDecodeError(message, text, next(outside_strings).start())

    try:
        return json.loads(text, object_pairs_hook=without_repeats, parse_constant=no_number)
    except json.JSONDecodeError as error:
        place = f"{source}, line {error.lineno}, column {error.colno}"
        raise PoseLabError(f"{place}: {error.msg}.{_hint(error)}") from error
    except ValueError as error:
        raise PoseLabError(f"{source}: {error}.") from error


def _hint(error: json.JSONDecodeError) -> str:
    """The usual slips of JSON typed by hand."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if "escape" in error.msg:
        return " Write a path with / or with doubled backslashes."
    if after.startswith(("//", "/*", "#")):
        return " JSON has no comments; use a key that starts with _."
    if before.endswith(",") and after.startswith(("}", "]")):
        return " Remove the comma before the closing bracket."
    return ""


def _nesting(text: str) -> int:
    codes = np.frombuffer(re.sub(r'"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]++', "", text).encode(), np.uint8)
    return int(np.cumsum(np.where(np.isin(codes, list(b"[{")), 1, -1)).max(initial=0))


def json_bytes(value: Any) -> bytes:
    """Indented UTF-8. Half a surrogate pair, which that cannot hold, stays an escape."""
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
