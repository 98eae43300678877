"""The Lab's methods as tools: their schemas, and where they may write."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp import types
from pydantic import TypeAdapter

from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.lab.viewing import ViewingTools
from poselab.support.plain import Reply, unknown

# What serves only a 3D view, and a scene that the server did not open.
_LEFT_OUT = {*vars(ViewingTools), "attach"}
_WRITERS = ("render", "save_", "export_")
_OUTPUTS = ("path", "out_dir")


class Tools:
    def __init__(self, lab: Lab, out_dir: Path) -> None:
        names = (name for name in dir(lab) if not name.startswith("_") and name not in _LEFT_OUT)
        self._methods: dict[str, Callable[..., Any]] = {name: getattr(lab, name) for name in names}
        self._out_dir = out_dir

    def listed(self) -> list[types.Tool]:
        return [
            types.Tool(name=name, description=inspect.getdoc(method), input_schema=_schema_of(method))
            for name, method in self._methods.items()
        ]

    def bound(self, name: str, arguments: Reply) -> tuple[Callable[..., Any], Reply]:
        """The method, and its arguments with each output's path starting at the output folder."""
        if name not in self._methods:
            raise unknown("tool", name, list(self._methods))
        signature = inspect.signature(self._methods[name])
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise PoseLabError(
                f"{name}: {error}. It takes: {', '.join(signature.parameters) or 'nothing'}."
            ) from error
        outputs = [
            key for key in _OUTPUTS if name.startswith(_WRITERS) and isinstance(arguments.get(key), str)
        ]
        return self._methods[name], arguments | {key: self._out_dir / arguments[key] for key in outputs}


def _schema_of(method: Callable[..., Any]) -> Reply:
    parameters = inspect.signature(method).parameters.values()
    named = [own for own in parameters if own.kind != own.VAR_KEYWORD]
    return {
        "type": "object",
        "properties": {
            own.name: TypeAdapter(own.annotation).json_schema()
            | (
                {}
                if own.default is own.empty
                else {"default": TypeAdapter(Any).dump_python(own.default, mode="json")}
            )
            for own in named
        },
        "required": [own.name for own in named if own.default is own.empty],
        "additionalProperties": len(named) < len(parameters),
    }
