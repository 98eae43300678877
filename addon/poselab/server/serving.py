"""Answering calls, one at a time, on the thread that Blender runs on."""

import base64
import time
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any, TextIO

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from poselab._core import VERSION
from poselab.errors import PoseLabError, PoseLabWarning, unexpected
from poselab.lab import Lab
from poselab.server.tools import Tools
from poselab.support import work
from poselab.support.files import writing_only_in
from poselab.support.plain import to_json

_INSTRUCTIONS = """\
Checks, mends and fits first-person arms and weapons in Blender. Start with list_rigs and load_rig.
For a set of clips, use review, then mend, then save_rig. Lengths are centimetres, and angles degrees.

Positions are in one of three frames:
- gun (the default): from the gun bone, moving with it; x to the weapon's left, y along the barrel, z up.
- arms: from the world's origin; x to the player's left, y forward, z up.
- view: from the eye; x right, y forward, z up.

A point is [x, y, z] or a name: a point of the rig, a fingertip such as index_tip_r, or a bone.
Files are written only in the output folder, and a relative path for one starts there."""
_POLL_S = 0.002
_PROGRESS_EVERY_S = 0.25


class _Service:
    def __init__(self, lab: Lab) -> None:
        self._tools, self._turn = Tools(lab, lab._out_dir), anyio.Lock()

    async def list_tools(self, _context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._tools.listed())

    async def call_tool(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        async with self._turn:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", PoseLabWarning)
                try:
                    method, arguments = self._tools.bound(params.name, params.arguments or {})
                    reply = await _watched(work.Job(work.call(method, **arguments)), context.session)
                    content, is_error = _content_of(reply), False
                except Exception as error:
                    message = str(error) if isinstance(error, PoseLabError) else unexpected(error)
                    content, is_error = [types.TextContent(text=message)], True
        told = dict.fromkeys(f"Warning: {one.message}" for one in caught if one.category is PoseLabWarning)
        return types.CallToolResult(
            content=[*content, *(types.TextContent(text=t) for t in told)], is_error=is_error
        )


async def _watched(job: work.Job[Any], session: Any) -> Any:
    """Progress is in seconds, as the protocol wants a number that only rises."""
    start = told = time.monotonic()
    with closing(job):
        while not job.advance():
            await anyio.sleep(_POLL_S)
            if time.monotonic() > told + _PROGRESS_EVERY_S:
                told = time.monotonic()
                await session.report_progress(
                    told - start, message=f"{job.label or 'Working'}: {job.share:.0%}"
                )
    return job.result


def _content_of(reply: Any) -> list[types.ContentBlock]:
    content: list[types.ContentBlock] = [types.TextContent(text=to_json(reply, "The reply"))]
    if isinstance(reply, dict) and str(reply.get("path")).lower().endswith(".png"):
        data = base64.b64encode(Path(reply["path"]).read_bytes()).decode()
        content.append(types.ImageContent(data=data, mime_type="image/png"))
    return content


def serve(lab: Lab, replies: TextIO) -> None:
    """Until standard input ends. `replies` is a stream that nothing else writes to."""

    async def run() -> None:
        service = _Service(lab)
        server = Server(
            "poselab",
            version=VERSION,
            instructions=_INSTRUCTIONS,
            on_list_tools=service.list_tools,
            on_call_tool=service.call_tool,
        )
        async with stdio_server(stdout=anyio.wrap_file(replies)) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    with writing_only_in(lab._out_dir):
        anyio.run(run)
