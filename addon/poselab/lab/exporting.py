"""Writing clips and rigs to files."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import bpy

from poselab.animation.catalogue import ClipSource, scene_fps
from poselab.errors import PoseLabError
from poselab.exporting import godot
from poselab.exporting.blend import write_blend
from poselab.exporting.drop_in import check_target, is_pack, write_drop_in
from poselab.exporting.model import write_model
from poselab.exporting.pose_json import write_pose_json
from poselab.exporting.presets import preset_for
from poselab.exporting.proof import Proof
from poselab.exporting.takes import Take, evenly_framed, present_take, read_take
from poselab.lab.base import LabBase
from poselab.loading import origin
from poselab.loading.rig_list import Entry
from poselab.support import work
from poselab.support.files import PathLike, file_stem, find_file, full_path, is_one_of, refuse_input, staged
from poselab.support.plain import Names, Reply, as_list, unknown

FORMATS = ("pose.json", "fbx", "glb")
RIG_SUFFIXES = (".blend", ".fbx", ".glb")


class ExportingTools(LabBase):
    def save_clip(
        self,
        clip: str,
        formats: Names = ("pose.json",),
        root_name: str | None = None,
        engine: str | None = None,
        out_dir: PathLike | None = None,
    ) -> Reply:
        """Write a clip, with weapon and parts, to the output folder. Each file is read back and compared."""
        rig, preset, proof = self._rig(), preset_for(engine), Proof()
        _check_root_name(root_name)
        source = rig.clip_source(clip)
        folder = full_path(out_dir or self._out_dir) / "clips"
        paths = [self._clip_path(folder, source.name, form) for form in _formats(formats)]
        take = self._take(source.name, source, proof)
        # No file takes its place until all have passed.
        with ExitStack() as files:
            for path in paths:
                proof.file, scratch = str(path), files.enter_context(staged(path))
                if path.suffix == ".json":
                    write_pose_json(scratch, rig, source, self._idle_file, proof)
                else:
                    write_model(scratch, rig, [take], preset, root_name, proof, {})
        models = [path for path in paths if path.suffix != ".json"]
        return _for_engine(engine, models, [take.fps], proof) | {
            "clip": source.name,
            "frames": take.frames,
            "fps": round(take.fps, 4),
            "seconds": round(take.seconds, 3),
            "written": [str(path) for path in paths],
            "verified": proof.verified(),
            "notes": proof.notes,
        }

    @work.tool
    async def save_rig(
        self,
        path: PathLike,
        clips: Names | Mapping[str, str] | None = None,
        engine: str | None = None,
        root_name: str | None = None,
        drop_in: bool | PathLike = False,
    ) -> Reply:
        """Write the rig to one .blend, .fbx or .glb file, with all its clips or with those named.

        A mapping gives the clip for each name that the file is to have. With `drop_in`, the file is a copy of
        the one that the rig came from, or of the one named, with each clip's newest version in its place.
        """
        rig, preset = self._rig(), preset_for(engine)
        _check_root_name(root_name)
        source = self._drop_in_source(drop_in, path) if drop_in else None
        target = self._rig_path(path, source)
        proof, is_blend = Proof(str(target)), target.suffix.lower() == ".blend"
        if is_blend and (engine or root_name):
            raise PoseLabError("An engine and a root name are for .fbx and .glb files, not for a .blend.")
        if source and root_name:
            raise PoseLabError("A drop-in keeps the names of its nodes, so leave out 'root_name'.")
        chosen = self._chosen(clips, bool(drop_in))
        models, more = [target], {}
        if source:
            outcome = await write_drop_in(target, rig, source, chosen, proof, self._all_inputs())
            models, more = (
                outcome.models,
                {"changed": outcome.changed, "written": list(map(str, outcome.models))},
            )
        elif is_blend:
            with staged(target) as scratch:
                write_blend(scratch, rig, None if clips is None and not drop_in else chosen, proof)
        else:
            takes: list[Take] = []
            for name, clip in chosen.items():
                await work.stage("Reading", len(takes), len(chosen))
                takes.append(self._take(name, clip, proof))
            await work.stage("Writing")
            with staged(target) as scratch:
                sources = {name: clip.name for name, clip in chosen.items()}
                write_model(scratch, rig, takes or [present_take(rig)], preset, root_name, proof, sources)
        in_file = [*chosen.values(), *(rig.player.clips.values() if source else ())]
        more |= _for_engine(
            engine, models, [evenly_framed(clip).fps for clip in in_file] or [scene_fps()], proof
        )
        verified = None if is_blend else proof.verified()
        return {"path": str(target), "clips": list(chosen), "verified": verified, "notes": proof.notes} | more

    def _chosen(self, clips: Names | Mapping[str, str] | None, in_place: bool) -> dict[str, ClipSource]:
        """The clip for each name. `in_place` gives a version its original's name."""
        rig = self._rig()
        rig.player.refresh()
        if isinstance(clips, Mapping):
            return {str(name): rig.clip_source(clip) for name, clip in clips.items()}
        listed = list(rig.player.clips.values() if clips is None else map(rig.clip_source, as_list(clips)))
        if not in_place:
            return {clip.name: clip for clip in listed}
        names = {clip.name for clip in listed}
        families = rig.lineage().families().items()
        return {
            name: rig.player.clips[own] for name, versions in families for own in versions if own in names
        }

    def _drop_in_source(self, drop_in: bool | PathLike, target: PathLike) -> Entry | None:
        """None for a .blend, which is saved as it is."""
        if not isinstance(drop_in, bool):
            return Entry(str(drop_in), find_file(drop_in))
        loaded, noted = self._loaded, origin.file_of(self._rig().armature_object())
        if loaded and (is_pack(loaded) or loaded.arms.suffix.lower() != ".blend"):
            return loaded
        if Path(target).suffix.lower() == ".blend":
            return None
        if noted is None:
            raise PoseLabError(
                "A drop-in is a copy of the FBX or glTF file that the rig was imported from, and none is "
                "known. Give its path as 'drop_in'."
            )
        return Entry(str(noted), find_file(noted))

    def _take(self, name: str, source: ClipSource, proof: Proof) -> Take:
        take = read_take(self._rig(), name, source, with_jumps=True)
        if take.fps != source.fps:
            proof.note(
                f"'{name}' ends between two frames at {source.fps:g} fps, "
                f"so it is written at {take.fps:g} fps to keep its length."
            )
        return take

    def _all_inputs(self) -> list[PathLike]:
        return [*self._inputs, bpy.data.filepath, *(bpy.path.abspath(b.filepath) for b in bpy.data.libraries)]

    def _rig_path(self, path: PathLike, drop_in_for: Entry | None = None) -> Path:
        target = full_path(path)
        if drop_in_for:
            self._inputs.update(drop_in_for.files)
            check_target(drop_in_for, target)
        elif target.is_dir() or target.suffix.lower() not in RIG_SUFFIXES:
            raise PoseLabError(f"Cannot write a rig to {target}. Name a .blend, .fbx or .glb file.")
        refuse_input(target, self._all_inputs())
        return target

    def _clip_path(self, folder: Path, clip: str, form: str) -> Path:
        """Saving a clip again replaces its file, but never another clip's, nor an input."""
        stem = file_stem(clip)
        rivals = (name for name in self._rig().player.clips if name != clip)
        if any(file_stem(name).casefold() == stem.casefold() for name in rivals):
            stem += f"_{zlib.crc32(clip.encode()):08x}"
        paths = (folder / f"{stem}{f'_{n}' * (n > 1)}.{form}" for n in count(1))
        return next(path for path in paths if not is_one_of(path, self._all_inputs()))


def _for_engine(engine: str | None, models: Sequence[Path], rates: Sequence[float], proof: Proof) -> Reply:
    if str(engine).lower() != "godot":
        return {}
    offers = [godot.offer_settings(model, rates) for model in models]
    for note in (note for _, notes in offers for note in notes):
        proof.note(note)
    return {"import_settings": [settings for settings, _ in offers]}


def _check_root_name(name: object) -> None:
    if name is not None and not (isinstance(name, str) and name.isprintable() and name.strip()):
        raise PoseLabError(f"'root_name' must be a name, not {name!r}.")


def _formats(formats: Names) -> list[str]:
    given = formats if isinstance(formats, list | tuple | set) else [formats]
    names = list(dict.fromkeys(str(name).lower().lstrip(".") for name in given))
    for name in (name for name in names if name not in FORMATS):
        raise unknown("format", name, FORMATS)
    if not names:
        raise PoseLabError(f"'formats' is empty. Give one or more of: {', '.join(FORMATS)}.")
    return names
