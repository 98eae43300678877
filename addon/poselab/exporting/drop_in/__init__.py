"""A copy of the files that a rig came from, in which only the changed channels differ."""

import filecmp
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from poselab.animation.catalogue import ClipSource, resolve
from poselab.errors import PoseLabError
from poselab.exporting.contents import FileClip, ModelFile
from poselab.exporting.drop_in.pairing import take_of, whole_of
from poselab.exporting.drop_in.patching import Patch, open_model
from poselab.exporting.proof import Proof
from poselab.exporting.takes import Take, read_take
from poselab.loading.origin import GLTF_SUFFIXES
from poselab.loading.rig_list import Entry, FileTake
from poselab.scene.live_rig import LiveRig
from poselab.support import work
from poselab.support.files import PathLike, refuse_input, staged_folder

SUFFIXES = (".fbx", *GLTF_SUFFIXES)


@dataclass
class Outcome:
    changed: list[str] = field(default_factory=list)
    models: list[Path] = field(default_factory=list)
    """The files that were written with changes, or else the one that was asked for."""


def check_target(source: Entry, target: Path) -> None:
    if is_pack(source):
        folder = _folder_of(source)
        if target.suffix.lower() in (*SUFFIXES, ".blend") or target.is_file():
            raise PoseLabError(
                f"The rig came from several files, so its drop-in is a folder, unlike {target}."
            )
        if target.resolve().is_relative_to(folder) or folder.is_relative_to(target.resolve()):
            raise PoseLabError(
                f"{target} and the pack {folder} lie in one another. Name a folder apart from it."
            )
        return
    own = source.arms.suffix.lower()
    if own not in SUFFIXES:
        raise PoseLabError(
            f"A drop-in is a copy of an FBX or glTF file, and the rig came from {source.arms.name}."
        )
    allowed = GLTF_SUFFIXES if own in GLTF_SUFFIXES else (own,)
    if target.is_dir() or target.suffix.lower() not in allowed:
        raise PoseLabError(
            f"A drop-in for {source.arms.name} must be a {' or '.join(allowed)} file, unlike {target}."
        )


def is_pack(source: Entry) -> bool:
    return len(set(source.files)) > 1 or source.is_pack


def _folder_of(source: Entry) -> Path:
    return (
        Path(source.name).resolve()
        if source.is_pack
        else Path(os.path.commonpath([f.parent for f in source.files]))
    )


async def write_drop_in(
    target: Path,
    rig: LiveRig,
    source: Entry,
    chosen: Mapping[str, ClipSource],
    proof: Proof,
    inputs: Sequence[PathLike],
) -> Outcome:
    """`chosen` has the clip for each name. A name that the files lack is added to the arms' file."""
    writer = _Writer(rig, source, proof)
    changed = await writer.change(chosen)
    folder = _folder_of(source)
    places = {
        path: path.relative_to(folder) if is_pack(source) else Path(target.name) for path in writer.patches
    }
    into = target if is_pack(source) else target.parent
    patches = {
        path: patch for path, patch in writer.patches.items() if patch.has_changes or not is_pack(source)
    }
    read = [*inputs, *(getattr(patch.file, "binary_file", None) for patch in patches.values())]
    await work.stage("Verifying")
    with staged_folder(into, last=places.values()) as scratch:
        for path, patch in patches.items():
            (scratch / places[path]).parent.mkdir(parents=True, exist_ok=True)
            patch.file.save(scratch / places[path])
        if is_pack(source):
            _copy_missing(_files_of(source, folder), folder, scratch)
        else:
            _bring_companions(patches[source.arms].file, target, scratch, proof)
        for path, patch in patches.items():
            proof.file = str(into / places[path])
            patch.verify(scratch / places[path])
        for path in (path for path in scratch.rglob("*") if path.is_file()):
            refuse_input(into / path.relative_to(scratch), read)
    return Outcome(changed, [into / places[path] for path in patches])


class _Writer:
    def __init__(self, rig: LiveRig, source: Entry, proof: Proof) -> None:
        self._rig, self._source, self._proof = rig, source, proof
        self.patches: dict[Path, Patch] = {}
        self._clips, self._lineage = rig.player.clips, rig.lineage()
        self._model = open_model(source.arms)
        self._patch_of(source.arms)

    def _own_take(self, name: str) -> FileClip | None:
        """The arms' file's clip of which this is the original, even if it has been renamed since."""
        if name in self._source.clip_files:
            return None
        return take_of(self._lineage.first_name_of(name), self._model.clips) or take_of(
            name, self._model.clips
        )

    def _patch_of(self, path: Path) -> Patch:
        if path not in self.patches:
            if path.suffix.lower() not in SUFFIXES:
                raise PoseLabError(f"{path.name} is no FBX or glTF file, so no clip can be dropped into it.")
            rig, is_model = self._rig, path == self._source.arms
            patch = Patch(rig, self._model if is_model else open_model(path), is_model, self._proof)
            originals = {
                take.place: clip
                for name, clip in self._clips.items()
                if not clip.is_range and self._lineage.parent_of(name) is None
                for file, take in self._homes(name, {path: patch.file})
            }
            of_arms = {n for n, key in enumerate(rig.table.keys) if key[0] == rig.armature_object().name_full}
            is_weapons = any(take.path == path for take in self._source.weapon_takes.values())
            patch.align(
                [n for n in range(len(rig.table.keys)) if not (is_weapons and n in of_arms)], originals
            )
            self.patches[path] = patch
        return self.patches[path]

    def _files_of(self, name: str) -> list[FileTake]:
        source = self._source
        own = [source.clip_files.get(name, FileTake(source.arms)), source.weapon_takes.get(name)]
        return list(filter(None, own))

    def _homes(self, name: str, files: Mapping[Path, ModelFile]) -> list[tuple[Path, FileClip]]:
        """Those of some files' clips that a clip was made of."""
        homes = []
        for own in (own for own in self._files_of(name) if own.path in files):
            clips = files[own.path].clips
            if own.path == self._source.arms and name not in self._source.clip_files:
                take = self._own_take(name)
            else:
                named = (take_of(text, clips) for text in (own.name, name, own.path.stem) if text)
                take = next(filter(None, named), max(clips, key=lambda c: c.end - c.start, default=None))
            homes += [(own.path, take)] if take else []
        return homes

    async def change(self, chosen: Mapping[str, ClipSource]) -> list[str]:
        """Returns the names whose clips were written."""
        changed = []
        for done, (whole, parts) in enumerate(by_take := self._by_take(chosen).items()):
            await work.stage("Writing", done, len(by_take))
            take = self._take_of(whole, parts)
            files = {own.path: self._patch_of(own.path).file for own in self._files_of(whole)}
            homes = self._homes(whole, files)
            copies = [name for name, (_, clip) in parts.items() if self._lineage.parent_of(clip.name)]
            is_changed = [
                self.patches[path].replace(clip, take, is_copy=bool(copies), is_weapons=place > 0)
                for place, (path, clip) in enumerate(homes)
            ]
            if not homes:
                self.patches[self._source.arms].add(take)
                self._proof.note(f"'{whole}' is a new clip in {self._source.arms.name}.")
            if any(is_changed) or not homes:
                changed += copies or [whole]
        self._note_left_out()
        return changed

    def _by_take(
        self, chosen: Mapping[str, ClipSource]
    ) -> dict[str, dict[str, tuple[ClipSource | None, ClipSource]]]:
        """Under each take's name: each name in it, its range if it is one, and its clip."""
        takes: dict[str, dict[str, tuple[ClipSource | None, ClipSource]]] = {}
        for name, clip in chosen.items():
            try:
                original = self._clips.get(self._lineage.original_of(resolve(name, self._clips).name))
            except PoseLabError:
                original = None
            whole = whole_of(original, self._clips.values()).name if original else name
            span = original if original and original.name != whole else None
            takes.setdefault(whole, {})[name] = span, clip
        return takes

    def _take_of(self, whole: str, parts: Mapping[str, tuple[ClipSource | None, ClipSource]]) -> Take:
        base = next((clip for span, clip in parts.values() if span is None), None) or self._clips[whole]
        take = read_take(self._rig, whole, base, with_jumps=True)
        for name, (span, clip) in parts.items():
            if span and clip != span:
                if abs(clip.seconds - span.seconds) > 1e-3:
                    raise PoseLabError(
                        f"'{name}' is a range of '{whole}', so '{clip.name}' must be as long to replace it."
                    )
                start = (span.first - self._clips[whole].first) / span.scene_fps
                take = take.spliced(read_take(self._rig, name, clip, with_jumps=True), start)
        return take

    def _note_left_out(self) -> None:
        rig, source = self._rig, self._source
        paired = {node for patch in self.patches.values() for node in patch.pairs.values()}
        for mesh in rig.meshes:
            name, carriers = mesh.info["name"], set(mesh.influences[:, 1].tolist()) or {mesh.object_node}
            if (
                name in rig.found["arms_meshes"]
                and (lost := sorted(carriers - paired))
                and not is_pack(source)
            ):
                raise PoseLabError(
                    f"'{rig.table.target_of(lost[0]).name}' moves the arms, and {source.arms.name} has no "
                    "such node. Give it back the name that it had there, or export a new file."
                )
            if name in rig.found["weapon_meshes"] and not (carriers & paired or source.gun):
                self._proof.note(f"'{name}' is not in {source.arms.name}, so the drop-in lacks it.")


def _files_of(source: Entry, folder: Path) -> list[Path]:
    if not source.is_pack:
        return source.files
    every = (path for path in folder.rglob("*") if path.is_file())
    return [
        path for path in every if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _copy_missing(files: Iterable[Path], folder: Path, into: Path) -> None:
    for path in files:
        copy = into / path.relative_to(folder)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def _bring_companions(file: ModelFile, target: Path, scratch: Path, proof: Proof) -> None:
    """Copies the files that the model names, and Unity's settings for it. None replaces another."""
    folder, missing = file.path.parent, []
    for name in dict.fromkeys(file.companions()):
        own, copy = Path(os.path.normpath(folder / name)), Path(os.path.normpath(target.parent / name))
        if copy.is_file():
            if own.is_file() and not filecmp.cmp(own, copy, shallow=False):
                proof.note(f"Another {name} lies beside the drop-in already, and was left as it is.")
        elif own.is_file() and not Path(name).is_absolute() and ".." not in Path(name).parts:
            _copy_missing([own], folder, scratch)
        else:
            missing.append(name)
    if missing:
        proof.note(f"The file still names these, which do not lie beside it: {', '.join(missing)}.")
    if Path(f"{file.path}.meta").is_file() and not Path(f"{target}.meta").exists():
        shutil.copyfile(f"{file.path}.meta", scratch / f"{target.name}.meta")
