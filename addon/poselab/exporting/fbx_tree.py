"""A binary FBX file as a tree that can be changed, through the parser and encoder that Blender ships."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_ENCODERS = {
    "B": "bool",
    "C": "char",
    "Z": "int8",
    "Y": "int16",
    "I": "int32",
    "L": "int64",
    "F": "float32",
    "D": "float64",
    "R": "bytes",
    "S": "string",
    "i": "int32_array",
    "l": "int64_array",
    "f": "float32_array",
    "d": "float64_array",
    "b": "bool_array",
    "c": "byte_array",
}


@dataclass
class Element:
    tag: str
    types: str = ""
    """FBX's letter for the type of each value."""
    values: list[Any] = field(default_factory=list)
    children: list["Element"] = field(default_factory=list)

    def add(self, tag: str, types: str = "", *values: Any) -> "Element":
        encoded = [value.encode() if isinstance(value, str) else value for value in values]
        self.children.append(Element(tag, types, encoded))
        return self.children[-1]

    def all(self, tag: str) -> Iterator["Element"]:
        return (child for child in self.children if child.tag == tag)

    def __getitem__(self, tag: str) -> "Element":
        return next(self.all(tag))

    def ensured(self, tag: str, types: str = "", *values: Any) -> "Element":
        """The first child with this tag, which is added if there is none."""
        return next(self.all(tag), None) or self.add(tag, types, *values)

    @property
    def uid(self) -> int:
        return int(self.values[0])

    @property
    def name(self) -> str:
        """An object's name, without its class."""
        return str(self.values[1].partition(b"\0\1")[0].decode(errors="replace"))

    def properties(self) -> dict[str, "Element"]:
        return {entry.values[0].decode(): entry for own in self.all("Properties70") for entry in own.children}

    def set_property(self, types: str, name: str, *values: Any) -> None:
        listed = self.ensured("Properties70")
        listed.children = [entry for entry in listed.children if entry.values[0].decode() != name]
        listed.add("P", types, name, *values)

    def get(self, name: str, default: Any = None) -> Any:
        """The values of a property."""
        entry = self.properties().get(name)
        return default if entry is None else entry.values[4:]


def load(path: Path) -> tuple[Element, int]:
    """The tree, and the version of the format."""
    from io_scene_fbx import parse_fbx

    def converted(parsed: Any) -> Element:
        children = [converted(child) for child in parsed.elems]
        return Element(parsed.id.decode(), parsed.props_type.decode(), list(parsed.props), children)

    root, version = parse_fbx.parse(str(path))
    return converted(root), version


def save(path: Path, root: Element, version: int) -> None:
    from io_scene_fbx import encode_bin

    def converted(element: Element) -> Any:
        encoded = encode_bin.FBXElem(element.tag.encode())
        for letter, value in zip(element.types, element.values, strict=True):
            getattr(encoded, f"add_{_ENCODERS[letter]}")(value)
        encoded.elems.extend(map(converted, element.children))
        return encoded

    encode_bin.write(str(path), converted(root), version)
