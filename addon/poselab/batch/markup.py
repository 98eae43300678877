"""HTML in which a string is text unless it was made here, so that no name from a file can become a tag."""

from collections.abc import Iterable
from html import escape


class Markup(str):
    """Finished HTML."""


Content = str | None | Iterable["Content"]
_VOID = ("img", "meta")


def _joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(content)
    return "".join(map(_joined, content or ()))


def tag(kind: str, *content: Content, **attributes: str | None) -> Markup:
    """`kind` is an element with its classes, as `div.lane.seen`."""
    element, *classes = kind.split(".")
    every = {"class": " ".join(classes) or None} | attributes
    written = "".join(f' {k.replace("_", "-")}="{escape(v)}"' for k, v in every.items() if v is not None)
    end = "" if element in _VOID else f"{_joined(content)}</{element}>"
    return Markup(f"<{element}{written}>{end}")
