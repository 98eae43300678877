"""Correcting a rig's set-up, and carrying it between files."""

import copy
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from poselab.errors import PoseLabError, PoseLabWarning
from poselab.lab.base import pass_on_warnings
from poselab.lab.rigs import RigTools
from poselab.limits import limit_presets
from poselab.loading import setup_file
from poselab.loading.rig_list import FILE_KEYS
from poselab.loading.sample import add_sample
from poselab.scene import stored_setup, survey
from poselab.scene.live_rig import OWN_KEYS
from poselab.scene.seating import read_seated
from poselab.support.files import PathLike, find_file, full_path
from poselab.support.plain import Reply, to_json


class SettingUpTools(RigTools):
    def add_sample(self) -> Reply:
        """Add the sample rig to the open scene, and use it. Replies as `describe`."""
        return self.attach(**add_sample())

    def settings(self) -> Reply:
        """What is stated about the rig, as rigs.json keys."""
        rig = self._rig()
        if "accepted" in rig.setup:
            rig.player.refresh()
        stated = rig.setup | ({"accepted": rig.accepted} if "accepted" in rig.setup else {})
        return copy.deepcopy({key: value for key, value in stated.items() if key != "armature"})

    def adjust(self, **settings: Any) -> Reply:
        """Change settings as `attach` does, but keep the idle pose and snapshots. Replies as `describe`."""
        if refused := [key for key in (*FILE_KEYS, "armature") if key in settings]:
            raise PoseLabError(f"adjust keeps the rig that is loaded, so it takes no '{refused[0]}'.")
        return self._set_up(stored_setup.merged(self._stored(), json.loads(to_json(settings))))

    def use_limits(self, preset: str) -> Reply:
        """Replace all joint limits: `default`, `strict_aaos` or `joint_ranges`. Replies as `describe`."""
        others = {key: value for key, value in self._stored().items() if key not in limit_presets.TABLES}
        return self._set_up(others | limit_presets.tables_of(preset))

    def import_setup(self, path: PathLike, rig: str | None = None) -> Reply:
        """Replace the settings by those of an entry in a rigs.json file. Replies as `describe`."""
        settings = setup_file.read_settings(find_file(path), rig, self._entry_name())
        try:
            return self._set_up(stored_setup.merged({}, settings))
        except PoseLabError as error:
            raise PoseLabError(f"{path} does not fit this rig: {error}") from error

    def export_setup(self, path: PathLike, rig: str | None = None) -> Reply:
        """Write the settings as one entry of a rigs.json file, and keep the file's other entries."""
        target, name, settings = full_path(path), rig or self._entry_name(), self.settings()
        if target.suffix.lower() != ".json" or name.startswith("_"):
            raise PoseLabError(
                "Give a file name that ends in .json, and a rig name that does not start with _."
            )
        if len(survey.armatures()) > 1:
            settings["armature"] = self._rig().found["armature"]
        source = next((Path(file) for file in (self._name, bpy.data.filepath) if Path(file).is_file()), None)
        if not setup_file.write_settings(target, name, settings, source and source.absolute()):
            warnings.warn(
                "The entry names no file, as this one was never saved. Save it and export again, "
                "for the command line to load the rig by name.",
                PoseLabWarning,
                stacklevel=2,
            )
        return {"path": str(target), "rig": name}

    @contextmanager
    def _adjusted(self, settings: Reply) -> Iterator[None]:
        """These settings hold within the block alone."""
        before = {key: value for key, value in self._stored().items() if key in settings}
        self.adjust(**settings)
        try:
            yield
        finally:
            self._set_up(
                {key: value for key, value in self._stored().items() if key not in settings} | before
            )

    def _entry_name(self) -> str:
        return Path(self._name).stem if Path(self._name).is_file() else self._name

    def _armature(self) -> Any:
        """Does not read the rig again, as the set-up that is about to be replaced may no longer fit."""
        armature = self._live and self._live.armature.get()
        return armature or self._rig().armature.get()

    def _stored(self) -> Reply:
        armature = self._armature()
        return stored_setup.read(armature) if armature.is_editable else self.settings()

    def _set_up(self, setup: Reply) -> Reply:
        armature, rig = self._armature(), self._live
        setup = setup | {"armature": armature.name}
        assert rig
        setup = {key: value for key, value in setup.items() if value != {}}
        changed = {key for key in (*setup, *rig.setup) if setup.get(key) != rig.setup.get(key)}
        if changed <= {*OWN_KEYS, "armature"} - {"clips"}:
            stored_setup.validate(setup)
            rig.setup = setup
        else:
            self._live = rig = read_seated(setup, earlier=rig)
            pass_on_warnings(rig)
        stored_setup.write(armature, setup, even_if_empty=True)
        return self.describe()
