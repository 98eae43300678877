"""The two tools. Each runs in a Blender of its own, so that neither pays for the other's scene."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from subdividing import subdivide
from timing import Time, median, timed

import poselab
from comparison.baselines import against_baselines
from comparison.rows import CLIP, FPS, FRAMES, PLAIN, Row

_ARMS, _RIFLE, _RIFLE_MESH, _GUN_BONE = "sample_arms", "sample_rifle", "sample_rifle_mesh", "ik_hand_gun"


class Tool:
    lab: Any

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def arguments(self, row: Row) -> dict[str, Any]:
        return row.args

    def tidy(self, reply: Any) -> None:
        pass

    def run(self, row: Row, repeats: int = 1) -> tuple[Time, Any]:
        """The median time of a call, and the last reply."""
        times, replies = [], []
        call = partial(getattr(self.lab, row.tool), **self.arguments(row))
        for _ in range(row.calls * repeats):
            self.lab.pose_clip(CLIP, 0.5)
            self.lab.pose_idle()
            times.append(timed(lambda: replies.append(call())))
            self.tidy(replies[-1])
        return median(times), replies[-1] if isinstance(replies[-1], dict) else {}

    def ask(self, seconds: float, tool: str, **args: Any) -> Any:
        self.lab.pose_clip(CLIP, seconds)
        return getattr(self.lab, tool)(**args)


class Peer(Tool):
    def __init__(self, folder: Path, installed: Path) -> None:
        super().__init__(folder)
        sys.path.append(str(installed / "poselab_mcp" / "blender"))
        import lab

        self.lab = lab.Lab(None, str(folder / "peer"))

    def set_up(self, triangles: int) -> None:
        """Loads the peer's sample, and writes the files from which Pose Lab loads the same."""
        found = self.lab.load_rig("sample")
        if triangles > PLAIN:
            subdivide(bpy.data.objects[_RIFLE_MESH], triangles)
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / f"{triangles}.blend"), copy=True)
        self._record_clip()
        entry = {key: found[key] for key in ("points", "normals", "parts")} | {
            "arms": f"{triangles}.blend",
            "eye": found["eye_arms_cm"],
            "bones": {"gun": _GUN_BONE},
        }
        (self.folder / f"{triangles}.json").write_text(json.dumps({"rig": entry}))

    def _record_clip(self) -> None:
        """The rifle rolls and comes back. On the way a hand slides, the rifle jumps and an elbow swings."""
        lab = self.lab
        holds = lab.where(["hand_l", "hand_r"])
        x, y, z = holds["hand_l"]
        faults = {
            10: partial(lab.reach, "l", [x, y - 3, z]),
            19: partial(lab.move_gun, up=11),
            30: partial(lab.reach, "r", holds["hand_r"], pole=[5, -20, 10]),
        }
        lab.record_clip("start", CLIP, fps=FPS)
        for frame in (0, 5, 10, 15, 18, 19, 20, 24, 30, 36, FRAMES - 1):
            share = 1 - abs(2 * frame / (FRAMES - 1) - 1)
            lab.pose_idle()
            lab.move_gun(roll=20 * share, pitch=6 * share, up=2 * share)
            if frame in faults:
                faults[frame]()
            lab.record_clip("key", seconds=frame / FPS)
        lab.record_clip("stop")
        Path(lab.save_clip(CLIP)["written"][0]).replace(self.folder / "clip.pose.json")


class PoseLab(Tool):
    def arguments(self, row: Row) -> dict[str, Any]:
        return row.args | row.own_args

    def tidy(self, reply: Any) -> None:
        """The peer overwrites its last mend. Pose Lab's would pile up, and each call lists all actions."""
        if "changed_frames" in reply:
            bpy.data.actions.remove(bpy.data.actions[reply["clip"]])

    def set_up(self, triangles: int) -> dict[str, Time]:
        """Loads what the peer wrote, and returns the costs that are paid once."""
        file = str(self.folder / f"{triangles}.blend")
        bpy.ops.wm.open_mainfile(filepath=file)
        _mount(bpy.data.objects[_RIFLE], bpy.data.objects[_ARMS])
        bpy.ops.wm.save_as_mainfile(filepath=file)
        self.lab = lab = poselab.Lab(self.folder / f"{triangles}.json", self.folder / "poselab")
        return {
            "opening the file and reading the rig": timed(partial(lab.load_rig, "rig")),
            "reading the rig and building its trees": timed(lab.attach),
            "load_clip": timed(partial(lab.load_clip, CLIP, "clip.pose.json")),
            "reading the clip": timed(partial(lab.scan_clip, CLIP, [{"type": "pop"}])),
        }

    def against_baselines(self, rounds: int) -> list[str]:
        return against_baselines(self.lab, _ARMS, _RIFLE_MESH, rounds)


def _mount(rifle: Any, arms: Any) -> None:
    """The peer moves its rifle from code. In a file, it has to ride the gun bone."""
    place = rifle.matrix_world.copy()
    rifle.parent, rifle.parent_type, rifle.parent_bone = arms, "BONE", _GUN_BONE
    rifle.matrix_world = place
