"""Putting the weapon of a rigs.json entry or a pack into the arms' hands."""

from typing import Any

import numpy as np
from mathutils import Matrix

from poselab.animation.writing import show_throughout
from poselab.errors import PoseLabError
from poselab.loading.rig_list import Entry
from poselab.loading.weapons import import_weapon
from poselab.scene import riding
from poselab.scene.geometry import drawn_corners
from poselab.scene.live_rig import LiveRig
from poselab.scene.seating import find_seat
from poselab.scene.transforms import world_of
from poselab.support.plain import Reply

_USUAL_GUN_BONE = "ik_hand_gun"


class LooseWeapon:
    """An entry's weapon, imported and not yet hung."""

    def __init__(self, entry: Entry) -> None:
        assert entry.gun
        self._entry, self._file = entry, entry.gun
        self.objects, self.meshes = import_weapon(entry.gun)
        self._corners = drawn_corners(self.meshes)

    def hang_on_gun_bone(self, rig: LiveRig) -> Reply:
        """Upright on the gun bone, unless that is clearly wrong. Returns the set-up."""
        entry, found, stated = self._entry, rig.found, self._entry.setup.get("bones", {}).get("gun")
        armature: Any = rig.armature.get()
        usual = [_USUAL_GUN_BONE, found["roles"].get("gun", ""), rig.table.keys[rig.core.hands[0]][1]]
        name = next((name for name in ([stated] if stated else usual) if name in armature.pose.bones), None)
        if name is None:
            raise PoseLabError(
                f"The rig's gun bone '{stated}' is not in {entry.arms}. Correct 'gun' in its 'bones'."
            )
        if any(entry.gun_offset):
            bone, forward, up = armature.pose.bones[name], np.array(found["forward"]), np.array(found["up"])
            offset = np.array(entry.gun_offset) @ [np.cross(up, forward), forward, up] / found["cm_per_unit"]
            onto = world_of(bone).inverted() @ Matrix.Translation(
                np.array(world_of(bone).translation) + offset
            )
            seat = bone, onto, {"bone": name, "seat": "upright", "stance": 0, "is_sure": True}
        else:
            seat = self._seat(rig, bone=name, usual="upright")
            if not (seat[2]["is_sure"] or stated) and (elsewhere := self._seat(rig))[2]["is_sure"]:
                seat = elsewhere
        return self._hang(*seat) | {"bones": {"gun": seat[2]["bone"]}}

    def hang_where_it_fits(self, rig: LiveRig) -> Reply:
        """Of several stances the weapon is held in one, and is hidden in the clips of the others."""
        bone, onto, seated = self._seat(rig)
        setup, idles = self._hang(bone, onto, seated), rig.idle_names()
        for clip in rig.player.clips.values() if len(idles) > 1 else ():
            for mesh in self.meshes:
                show_throughout(clip, mesh, rig.core.stance_of(clip.name) == seated["stance"])
        return setup | ({"idle_clip": idles[seated["stance"]]} if seated["stance"] else {})

    def _seat(self, rig: LiveRig, **how: Any) -> tuple[Any, Matrix, Reply]:
        name = " ".join([self._file.stem, *(mesh.name for mesh in self.meshes)])
        return find_seat(rig, self._corners, name=name, **how)

    def _hang(self, bone: Any, onto: Matrix, seated: Reply) -> Reply:
        roots = [thing for thing in self.objects if thing.parent is None]
        riding.hang(roots, bone, onto, seated | {"is_from_file": True})
        return {"weapon_meshes": [mesh.name for mesh in self.meshes]}
