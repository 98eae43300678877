"""Fitting a whole set to another weapon, attachment or pair of hands."""

from collections.abc import Mapping
from typing import Any

from poselab import _core
from poselab.errors import PoseLabError
from poselab.lab.checking import CheckingTools
from poselab.lab.clips import ClipTools
from poselab.lab.setting_up import SettingUpTools
from poselab.support import work
from poselab.support.files import PathLike
from poselab.support.plain import Names, Reply, as_list, unknown

_MESH_KEYS = ("weapon_meshes", "arms_meshes")


class FittingTools(ClipTools, CheckingTools, SettingUpTools):
    @work.tool
    async def fit_clips(
        self,
        source: PathLike,
        clips: Names | None = None,
        part_map: Mapping[str, str] | None = None,
        hold: str = "idle",
    ) -> Reply:
        """Carry another rig's clips to this one, together, so that a grip that recurs is fitted once."""
        other, read = self._foreign_clips(source, None if clips is None else as_list(clips))
        made = await self._retargeted(other, list(read.values()), hold, {"part_map": part_map or {}})
        entries: Reply = {}
        with self._all_or_none():
            for name, each in zip(read, made, strict=True):
                await work.stage("Writing", len(entries), len(made))
                entries[name] = await self._bake_retargeted(each, f"{name}_retarget")
        return {"clips": entries}

    @work.tool
    async def fit_variants(
        self, variants: Mapping[str, Mapping[str, Any]], clips: Names | None = None
    ) -> Reply:
        """Refit the set to each variant: other `weapon_meshes` or `arms_meshes` on the same bones."""
        _check_variants(variants)
        rig, sources = self._rig(), self._sources(clips)
        names = [source.name for source in sources if clips is not None or source.source != "fitted"]
        if not names:
            raise PoseLabError("There is no clip to fit.")
        base, read = rig.core, [(await rig.read(rig.clip_source(name))).clip for name in names]
        # What is not stated stays as it was found, though the meshes that it was found from change.
        same = {key: rig.found[key] for key in (*_MESH_KEYS, "forward", "up")}
        same |= {"eye": rig.found["eye_arms_cm"]} if rig.found["eye_is_estimate"] else {}
        replies = {}
        with self._all_or_none():
            for variant, meshes in variants.items():
                with self._adjusted(same | dict(meshes)):
                    entries = await self._refitted(base, dict(zip(names, read, strict=True)), variant)
                needs_animator = any(entry["unfitted"] for entry in entries.values())
                replies[variant] = {"clips": entries, "needs_animator": needs_animator}
        return {"variants": replies}

    async def _refitted(self, base: _core.Rig, clips: Mapping[str, _core.Clip], suffix: str) -> Reply:
        rig = self._rig()
        sources = [rig.clip_source(name) for name in clips]
        pairs = [(clips[source.name], (await rig.read(source)).clip) for source in sources]
        entries = {}
        await work.stage(f"Fitting {suffix}")
        fitted = await work.compute(_core.refit(rig.core, base, pairs))
        for source, (made, placed, reply) in zip(sources, fitted, strict=True):
            name = self._name_for_copy(source.name, suffix)
            baked = await self._bake_copy(made, placed, name, source, False, "fitted") if placed else source
            entries[source.name] = {"clip": baked.name} | {
                key: reply[key] for key in ("changed_frames", "unfitted")
            }
        return entries


def _check_variants(variants: Any) -> None:
    if not (
        isinstance(variants, Mapping)
        and variants
        and all(name and isinstance(own, Mapping) and own for name, own in variants.items())
    ):
        raise PoseLabError(
            "'variants' must map each variant's name to its meshes, "
            'as in {"drum": {"weapon_meshes": ["Rifle", "Drum"]}}.'
        )
    for key in (key for own in variants.values() for key in own if key not in _MESH_KEYS):
        raise unknown("key of a variant", key, _MESH_KEYS)
