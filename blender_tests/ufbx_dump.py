"""Prints an FBX file as ufbx reads it: `ufbx_dump.py FILE [CLIP SECONDS]`.

It is a process of its own, which keeps every element and never frees one, since the binding crashes on that.
"""

import json
import os
import sys

import ufbx

scene = ufbx.load_file(sys.argv[1], strict=True)
elements = list(scene.nodes), list(scene.anim_stacks)
nodes, stacks = [node for node in elements[0] if not node.is_root], {s.name: s for s in elements[1]}
if len(sys.argv) > 2:
    anim = stacks[sys.argv[2]].anim
    dump = {node.name: ufbx.evaluate_transform(anim, node, float(sys.argv[3])) for node in nodes}
else:
    settings = scene.settings
    dump = {
        "names": [node.name for node in nodes],
        "parents": {node.name: node.parent.name or None for node in nodes},
        "bones": [node.name for node in nodes if node.attrib_type == ufbx.ElementType.BONE],
        "scales": {node.name: node.local_transform.scale for node in nodes},
        "seconds": {name: stack.time_end - stack.time_begin for name, stack in stacks.items()},
        "cm_per_unit": settings.unit_meters * 100,
        "y_up": settings.axes.up == ufbx.CoordinateAxis.POSITIVE_Y,
        "fps": settings.frames_per_second,
    }
print(json.dumps(dump), flush=True)
os._exit(0)
