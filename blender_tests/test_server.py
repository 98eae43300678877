"""The MCP server, driven by the SDK's own client."""

import base64
import inspect
import json
import os
import sys
from pathlib import Path

import pytest

import poselab

anyio, mcp = pytest.importorskip("anyio"), pytest.importorskip("mcp")

PEERS_TOOLS = """list_rigs load_rig describe pose_idle pose_clip move_part move_gun reach turn_bone snapshot
where distance clearance anatomy grip arm_ranges faces_eye visible screen view_cover solve solve_grip
record_clip load_clip scan_clip fix_clip check_set retarget_clip shift_hand save_clip render""".split()  # noqa: SIM905


async def session(folder):
    settings = os.environ | {"POSELAB_OUT": str(folder / "out"), "POSELAB_VERBOSE": "1"}
    server = mcp.StdioServerParameters(command=sys.executable, args=["-m", "poselab", "mcp"], env=settings)
    async with mcp.Client(server) as client:

        async def reply(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            return json.loads(result.content[0].text)

        async def refusal(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            return result.content[0].text

        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {*PEERS_TOOLS, "review", "mend", "fit_clips", "save_rig"} <= tools.keys()
        for name, tool in tools.items():
            method = getattr(poselab.Lab(), name)
            assert set(tool.input_schema["properties"]) <= set(inspect.signature(method).parameters)
            assert tool.description == inspect.getdoc(method)
        assert tools["reach"].input_schema["required"] == ["side", "target"]
        assert tools["solve"].input_schema["properties"]["samples"] == {"type": "integer", "default": 120}

        assert "No rig is loaded" in await refusal("anatomy")
        await reply("load_rig", rig="sample")
        assert (await reply("distance", a=[0, 0, 0], b=[3, 4, 0]))["cm"] == 5
        assert "It takes: point" in await refusal("screen", spot="port")
        assert "Unknown tool" in await refusal("_rig")
        assert await refusal("where", names=5)

        (folder / "out").mkdir(exist_ok=True)
        (folder / "out" / "link").symlink_to(folder)
        for tool, arguments in {
            "render": {"path": "../a.png"},
            "save_rig": {"path": str(folder / "a.glb"), "clips": ["fire"]},
            "save_clip": {"clip": "fire", "out_dir": "link"},
            "export_setup": {"path": "link/rigs.json"},
        }.items():
            assert "outside the output folder" in await refusal(tool, **arguments)
        assert [path.name for path in folder.iterdir()] == ["out"]

        goals = [{"type": "clearance", "body": "skin"}]
        with anyio.move_on_after(1) as patience:
            await client.call_tool(
                "solve", {"dofs": {"roll": [10, 90]}, "goals": goals, "samples": 1_000_000}
            )
        assert patience.cancelled_caught

        told = []

        async def note(progress, _total, message):
            told.append((progress, message))

        result = await client.call_tool("mend", {"clips": ["faulty"]}, progress_callback=note)
        mended = json.loads(result.content[0].text)["clips"]["faulty"]
        assert len(mended["after"]) < len(mended["before"])
        assert told == sorted(told) != []

        text, picture = (await client.call_tool("render", {"views": ["eye"]})).content
        assert base64.b64decode(picture.data) == Path(json.loads(text.text)["path"]).read_bytes()
        saved = await reply("save_rig", path="game/arms.glb", clips=["fire"])
        assert Path(saved["path"]) == folder / "out" / "game" / "arms.glb"


def test_a_session(tmp_path):
    anyio.run(session, tmp_path)


def test_without_the_extra_the_command_says_what_to_install(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    for name in ("serving", "tools"):
        monkeypatch.delitem(sys.modules, f"poselab.server.{name}", raising=False)
    result = call("mcp")
    assert (result.returncode, 'pip install "poselab[mcp]"' in result.stderr) == (2, True)
