"""Finding a loose weapon's place in the hands, and keeping it on the bone that the set-up names."""

from typing import Any

import bpy
from mathutils import Matrix

from poselab.errors import PoseLabError
from poselab.scene import changes, riding
from poselab.scene.live_rig import LiveRig
from poselab.scene.meshes import deforming_armature
from poselab.scene.nodes import with_drivers
from poselab.support.plain import Floats, Reply, to_json


def find_seat(rig: LiveRig, corners: Floats, **how: Any) -> tuple[Any, Matrix, Reply]:
    """What `riding.hang` takes, for a weapon with these triangles. It may have been added since the rig."""
    asked = {"carriers": [], "origin": [0, 0, 0], "is_gun": rig.setup.get("is_gun")} | how
    onto, seated = rig.core.seat(corners, to_json(asked))
    name, bone = rig.table.keys[rig.core.node(seated["bone"])]
    thing = next(thing for thing in bpy.context.scene.objects if thing.name_full == name)
    return thing.pose.bones[bone] if bone else thing, Matrix(onto.T), seated


def read_seated(setup: Reply, earlier: LiveRig | None = None) -> LiveRig:
    """The rig, with its weapon first hung as `weapon_rides` and `weapon_seat` say."""
    armature = bpy.data.objects.get(str(setup.get("armature")))
    every = riding.riders(bpy.context.scene.objects)
    hung = {one: how for one, how in every.items() if armature in (None, *with_drivers([one.id_data]))}
    present: Reply = next(iter(hung.values()), {})
    stated = {key: setup[key] for key in riding.SETTINGS if key in setup}
    if stated == present.get("stated", {}):
        return LiveRig(setup, earlier)
    if stated and not (hung or "weapon_rides" in stated):
        raise PoseLabError(
            "'weapon_seat' says how the weapon sits on a bone, so name that in 'weapon_rides'."
        )
    carriers = {one: riding.carrier_of(one) for one in hung}
    riding.take_off(hung)
    try:
        # A weapon from a file of its own has no other place to go back to.
        if stated or present.get("is_from_file"):
            bone = str(stated.get("weapon_rides", present.get("bone")))
            _hang(
                setup,
                bone,
                list(hung),
                {"stated": stated, "is_from_file": present.get("is_from_file", False)},
            )
        return LiveRig(setup)
    except BaseException:
        riding.take_off(riding.riders(bpy.context.scene.objects).keys() - (every.keys() - hung.keys()))
        for one, how in hung.items():
            riding.hang([one], carriers[one], Matrix(how["onto"]), how)
        raise


def _hang(setup: Reply, bone: str, roots: list[Any], notes: Reply) -> None:
    loose = LiveRig({key: value for key, value in setup.items() if key not in riding.SETTINGS})
    if not loose.found["props"]:
        raise PoseLabError("No weapon was found to ride 'weapon_rides'. Name its meshes in 'weapon_meshes'.")
    prop, nodes = loose.found["props"][0], _top_nodes(loose, loose.core.node(bone))
    if not (roots or nodes):
        raise PoseLabError(f"'{prop['name']}' is carried by the arms' own bones, so it cannot ride '{bone}'.")
    carrier, onto, seated = find_seat(
        loose,
        loose.core.prop_corners(loose.core.idle, 0),
        name=" ".join([prop["name"], *prop["meshes"]]),
        origin=[0, 0, 0] if notes["is_from_file"] else loose.idle_matrices()[nodes[0], 3, :3].tolist(),
        carriers=loose.core.prop_nodes[0],
        bone=bone,
        seat=setup.get("weapon_seat"),
    )
    with changes.own_work():
        riding.hang(roots or list(map(loose.table.target_of, nodes)), carrier, onto, seated | notes)


def _top_nodes(rig: LiveRig, bone: int) -> list[int]:
    """The topmost bones and objects that carry the weapon, and nothing of the arms."""
    table, meshes = rig.table, rig.found["props"][0]["meshes"]
    of_arms = {above for node in (*rig.core.hands, bone) for above in (node, *table.above(node))}
    own = [mesh.object_node for mesh in rig.meshes if mesh.info["name"] in meshes]
    own = [node for node in own if deforming_armature(table.object_of(node)) != rig.armature_object()]
    lines = [
        [n for n in (node, *table.above(node)) if n not in of_arms] for node in rig.core.prop_nodes[0] + own
    ]
    return list(dict.fromkeys(line[-1] for line in lines if line))
