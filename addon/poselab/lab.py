"""The Lab: every tool, for scripts, the command line and the sidebar alike."""

import copy
import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import bpy

from poselab import _core, pictures, ranges, sheets
from poselab.animation.catalogue import scene_fps
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.files import PathLike, file_stem
from poselab.loading.assembly import assemble
from poselab.loading.rig_list import FILE_KEYS, RigList
from poselab.plain import Point, Reply, number, to_json, unknown
from poselab.scene import stored_setup
from poselab.scene.attaching import attach
from poselab.scene.landing import land
from poselab.scene.live_rig import LiveRig

Names = str | Sequence[str]


class Lab:
    """Measures one rig in Blender. Lengths are cm and angles degrees; replies are plain JSON-ready data."""

    def __init__(self, rigs_file: PathLike | None = None, out_dir: PathLike | None = None) -> None:
        self._rigs = RigList(rigs_file or os.environ.get("POSELAB_RIGS"))
        self._out_dir = Path(out_dir or os.environ.get("POSELAB_OUT") or "~/.poselab").expanduser().absolute()
        self._live: LiveRig | None = None
        self._name = ""
        self._snapshots: dict[str, Callable[[], None]] = {}
        self._last_checked: dict[str | None, pictures.Checked] = {}
        self._adopted_groups: dict[str, list[str]] = {}

    # Choosing a rig

    def list_rigs(self) -> Reply:
        """The rigs that `load_rig` knows by name."""
        return {"rigs_file": self._rigs.path and str(self._rigs.path), "rigs": self._rigs.titles()}

    def load_rig(self, rig: PathLike) -> Reply:
        """Open a listed rig, or a .blend, .fbx, .glb or .gltf file, at idle. Replies as `describe`."""
        entry = self._rigs.find(rig)
        assembled = assemble(entry)
        self._use(assembled.rig, entry.name, assembled.adopted_groups)
        assembled.rig.show_idle()
        return self.describe()

    def attach(self, **overrides: Any) -> Reply:
        """Use the rig in the open scene, as it is. Overrides are rigs.json keys, kept in the .blend."""
        if files := [key for key in FILE_KEYS if key in overrides]:
            raise PoseLabError(
                f"attach uses the open scene, so it takes no '{files[0]}'. Use load_rig for files."
            )
        rig = attach(json.loads(to_json(overrides)))
        self._use(rig, rig.found["armature"], {})
        return self.describe()

    def describe(self) -> Reply:
        """What was found, and under `guessed`, what of it was a guess."""
        rig = self._rig()
        rig.player.refresh()
        clips = {
            name: {
                "seconds": round(clip.seconds, 3),
                "frames": clip.frames,
                "fps": round(clip.fps, 4),
                "source": clip.source,
            }
            | ({} if clip.rest_mismatch_cm is None else {"rest_mismatch_cm": clip.rest_mismatch_cm})
            for name, clip in rig.player.clips.items()
        }
        own = {
            "clips": clips,
            "active_clip": rig.player.active_clip(),
            "evaluated_meshes": rig.evaluated_meshes,
            "orphan_groups_adopted": self._adopted_groups,
            "writes_only_to": str(self._out_dir),
        }
        return copy.deepcopy({"rig": self._name, "title": str(rig.setup.get("title", ""))} | rig.found | own)

    @staticmethod
    def arm_ranges() -> Reply:
        """The default joint limits, and the research behind them."""
        return ranges.arm_ranges()

    # Posing

    def pose_idle(self) -> Reply:
        """Put the scene in the idle pose."""
        self._rig().show_idle()
        return {"pose": "idle"}

    def pose_clip(self, clip: str, seconds: float) -> Reply:
        """Put the scene at a time in a clip. The clip's actions become the active ones."""
        rig, asked = self._rig(), number(seconds, "seconds")
        source = rig.clip_source(clip)
        seconds = min(max(asked, 0.0), source.seconds)
        rig.player.show(source, seconds)
        reply = {"clip": source.name, "seconds": round(seconds, 3), "length": round(source.seconds, 3)}
        if abs(seconds - asked) > 0.0005:
            reply["note"] = f"{asked:g} s is outside the clip, so its nearer end is shown."
        return reply

    def move_gun(
        self,
        roll: float = 0,
        swing: float = 0,
        pitch: float = 0,
        right: float = 0,
        forward: float = 0,
        up: float = 0,
        pivot: Point = "stock",
        keep_hands: Names = ("l", "r"),
    ) -> Reply:
        """Turn and shift the weapon from where it is, with the kept hands on it."""
        by = {"roll": roll, "swing": swing, "pitch": pitch, "right": right, "forward": forward, "up": up}
        return self._repose("move_gun", by=by, pivot=pivot, keep_hands=keep_hands)

    def move_part(self, part: str, cm: float) -> Reply:
        """Put a part this far back along the barrel from its place at idle."""
        return self._repose("move_part", part=part, cm=cm)

    def reach(self, side: str, target: Point, frame: str = "gun", pole: Point | None = None) -> Reply:
        """Bring a wrist to a point. The hand keeps its turn, and the weapon stays."""
        return self._repose("reach", side=side, target=target, frame=frame, pole=pole)

    def turn_bone(self, bone: str, axis: Sequence[float], degrees: float, frame: str = "gun") -> Reply:
        """Turn a bone about its head, by the right-hand rule."""
        return self._repose("turn_bone", bone=bone, axis=axis, degrees=degrees, frame=frame)

    def fit_hold(self, side: str, *, press_cm: float = 0.2) -> Reply:
        """Refit a hand's present hold, so that it rests on the weapon with every digit in its limits."""
        return self._repose("fit_hold", side=side, press_cm=press_cm)

    def snapshot(self, action: str, name: str) -> Reply:
        """`"save"` the present pose under a name, or `"load"` it again."""
        rig = self._rig()
        if action == "save":
            self._snapshots[str(name)] = rig.snapshot()
            return {"saved": name}
        if action != "load":
            raise unknown("snapshot action", action, ["save", "load"])
        if str(name) not in self._snapshots:
            raise unknown("snapshot", name, list(self._snapshots))
        self._snapshots[str(name)]()
        return {"loaded": name}

    def solve(
        self,
        dofs: Mapping[str, Sequence[float]],
        goals: Sequence[Mapping[str, Any]],
        keep_hands: Names = ("l", "r"),
        pivot: Point = "stock",
        samples: int = 120,
        maximize: int | str | None = None,
    ) -> Reply:
        """Search ranges of `move_gun`'s numbers for a move that meets the goals, and take the best."""
        return self._repose(
            "solve",
            dofs=dofs,
            goals=goals,
            keep_hands=keep_hands,
            pivot=pivot,
            samples=samples,
            maximize=maximize,
        )

    # Measuring the present pose

    def where(self, names: Names, frame: str = "gun") -> Reply:
        """The positions of points, fingertips or bones."""
        return self._measure("where", names=names, frame=frame)

    def distance(self, a: Point, b: Point, frame: str = "gun") -> Reply:
        """How far apart two points are."""
        return self._measure("distance", a=a, b=b, frame=frame)

    def anatomy(self, side: str = "both", fingers: bool = True) -> Reply:
        """Every joint angle, and under `bad`, the rules that are broken."""
        return self._measure("anatomy", side=side, fingers=fingers)

    def clearance(
        self,
        parts: str = "both",
        ignore: Names = (),
        frame: str = "gun",
        top: int = 5,
        body: str = "capsules",
    ) -> Reply:
        """How deep the arms are in the weapon. `body="skin"` measures the deformed mesh."""
        return self._measure("clearance", parts=parts, ignore=ignore, frame=frame, top=top, body=body)

    def grip(
        self,
        side: str = "both",
        back_max_cm: float = 0.1,
        palm_max_cm: float = 1.0,
        hold_within_cm: float = 1.0,
        palm_within_cm: float = 1.5,
        hold: bool = False,
        frame: str = "gun",
        grasp: bool = False,
        contact_cm: float = 0.3,
        friction: float = 0.5,
        body: str = "capsules",
    ) -> Reply:
        """Whether each hand holds the weapon, and with which side. `body="skin"` asks the deformed mesh."""
        return self._measure(
            "grip",
            side=side,
            back_max_cm=back_max_cm,
            palm_max_cm=palm_max_cm,
            hold_within_cm=hold_within_cm,
            palm_within_cm=palm_within_cm,
            hold=hold,
            frame=frame,
            grasp=grasp,
            contact_cm=contact_cm,
            friction=friction,
            body=body,
        )

    def faces_eye(self, point: Point = "port", normal: Sequence[float] | None = None) -> Reply:
        """How squarely a surface of the weapon faces the eye."""
        return self._measure("faces_eye", point=point, normal=normal)

    def visible(self, point: Point = "port", radius_cm: float = 0.6) -> Reply:
        """The share of a small disc round a point that the eye sees."""
        return self._measure("visible", point=point, radius_cm=radius_cm)

    def screen(self, point: Point) -> Reply:
        """Where a point is on the screen, which runs from -1 to 1."""
        return self._measure("screen", point=point)

    def view_cover(self) -> Reply:
        """How much of the screen the arms take."""
        return self._measure("view_cover")

    def seen_clipping(self) -> Reply:
        """The pixels, of 1920 across, in which skin and weapon are seen to cut through each other."""
        return self._measure("seen_clipping")

    # Checking clips

    def scan_clip(self, clip: str, checks: Sequence[Mapping[str, Any]], between_frames: bool = True) -> Reply:
        """Run a list of checks over a clip."""
        reply: Reply = self._scan("scan_clip", clip, checks=checks, between_frames=between_frames)
        return reply

    def check_set(
        self,
        clip: str,
        ignore: Names = (),
        clearance_max_cm: float = 0.2,
        hold_sides: Names = (),
        sides: Names = "both",
        body: str = "capsules",
        between_frames: bool = True,
    ) -> Reply:
        """Clearance, anatomy and grip on every frame of a clip."""
        reply: Reply = self._scan(
            "check_set",
            clip,
            ignore=ignore,
            clearance_max_cm=clearance_max_cm,
            hold_sides=hold_sides,
            sides=sides,
            body=body,
            between_frames=between_frames,
        )
        return reply

    def findings(self, clip: str | None = None, between_frames: bool = True) -> list[Reply]:
        """What the default checks find in a clip or the present pose, worst first."""
        return copy.deepcopy(self._checked(clip, between_frames).findings)

    # Pictures

    def render(self, views: Names = ("eye", "right", "left", "top"), path: PathLike | None = None) -> Reply:
        """One labelled contact sheet of the present pose. Views are eye, right, left, top and front."""
        rig, views = self._rig(), [views] if isinstance(views, str) else list(views)
        for view in (view for view in views if view not in sheets.VIEWS):
            raise unknown("view", view, sheets.VIEWS)
        target = self._picture_path(path, "pose")
        sheets.contact_sheet(pictures.stage(rig, rig.pose(), heat=True), views, target, self._title())
        return {"path": str(target), "views": views}

    def render_findings(
        self, clips: Names | None = None, top: int = 6, path: PathLike | None = None
    ) -> Reply:
        """A sheet of the worst moments of some clips, or of the present pose, each marked and captioned."""
        if not isinstance(top, int) or not 1 <= top <= 50:
            raise PoseLabError(f"'top' must be a whole number from 1 to 50, not {top!r}.")
        names = [clips] if isinstance(clips, str) else list(clips or [])
        checked = [self._checked(name, reuse=True) for name in names] or [self._checked(None)]
        target = self._picture_path(path, names[0] if len(names) == 1 else "findings")
        pictures.worst_moments(self._rig(), checked, top, target, self._title())
        return {"path": str(target), "findings": sum(len(one.findings) for one in checked)}

    # What the tools share

    def _use(self, rig: LiveRig, name: str, adopted_groups: dict[str, list[str]]) -> None:
        self._live, self._name, self._adopted_groups = rig, name, adopted_groups
        self._last_checked.clear()
        self._snapshots.clear()
        stored_setup.write(rig.armature.get(), rig.setup)
        for warning in rig.found["warnings"]:
            warnings.warn(warning, PoseLabWarning, stacklevel=3)

    def _rig(self) -> LiveRig:
        """The rig, read again if its bones or meshes have changed."""
        if self._live is None:
            raise PoseLabError(
                "No rig is loaded. Call load_rig(name or file), or attach() for the open scene."
            )
        if not self._live.is_current():
            armature = self._live.armature.get()
            if armature is None or armature.name not in bpy.context.scene.objects:
                raise PoseLabError(
                    f"The rig '{self._name}' is no longer in the scene. Call load_rig or attach again."
                )
            self._live = LiveRig(self._live.setup | {"armature": armature.name}, earlier=self._live)
        return self._live

    def _measure(self, tool: str, **args: Any) -> Reply:
        rig = self._rig()
        reply: Reply = rig.core.measure(rig.pose(), tool, to_json(args))
        return reply

    def _repose(self, tool: str, **args: Any) -> Reply:
        rig = self._rig()
        pose, placed, reply = rig.core.repose(rig.pose(), tool, to_json(args))
        land(rig, pose, placed)
        return dict(reply)

    def _scan(self, tool: str, clip: str, **args: Any) -> Any:
        rig = self._rig()
        return rig.core.scan(rig.clip(rig.clip_source(clip)), tool, to_json(args))

    def _checked(
        self, clip: str | None, between_frames: bool = True, reuse: bool = False
    ) -> pictures.Checked:
        """With `reuse`, a clip that has not changed since it was last checked is not checked again."""
        rig = self._rig()
        if clip is None:
            frame = bpy.context.scene.frame_current_final
            name, read = None, _core.Clip("pose", scene_fps(), frame, scene_fps(), [(0.0, rig.pose())])
        else:
            source = rig.clip_source(clip)
            name, read = source.name, rig.clip(source)
        last = self._last_checked.get(name)
        if reuse and last and last.clip is read:
            return last
        findings = rig.core.scan(read, "findings", to_json({"between_frames": between_frames}))
        self._last_checked[name] = pictures.Checked(name, read, findings)
        return self._last_checked[name]

    def _title(self) -> str:
        file = Path(self._name)
        return str(self._rig().setup.get("title") or (Path(file.parent.name) / file.name))

    def _picture_path(self, path: PathLike | None, subject: str) -> Path:
        if path is not None:
            if Path(path).suffix.lower() != ".png":
                raise PoseLabError(f"A sheet is a PNG picture, so its name must end in .png, unlike {path}.")
            return Path(path).expanduser().absolute()
        stem = file_stem(f"{Path(self._name).stem}_{subject}")
        paths = (self._out_dir / "renders" / f"{stem}_{index:03}.png" for index in count(1))
        return next(path for path in paths if not path.exists())
