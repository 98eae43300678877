"""Times cleaning and retargeting 10,000 frames of keypoints onto the example's doll."""

import tempfile
from collections.abc import Callable

import numpy as np
from timing import median_time

from poselab import keypoints
from poselab.keypoints import example
from poselab.keypoints.puppets import Puppet
from poselab.support.plain import to_json

FRAMES = 10_000


def report(name: str, work: Callable[[], object], runs: int = 5) -> None:
    wall, cpu = median_time(work, runs)
    print(f"{name:<46}{1000 * wall:8.0f} ms{1000 * cpu:8.0f} ms CPU")


def main() -> None:
    truth = example.wave(FRAMES / example.FPS)
    noise = np.random.default_rng(0).normal(0, 1.5, truth.shape)
    raw, still = (
        keypoints.from_array(joints + noise, fps=example.FPS, size=example.SIZE, layout="coco18")
        for joints in (truth, truth[0])
    )
    with tempfile.TemporaryDirectory() as folder:
        armature = keypoints.load_rig(keypoints.write_example(folder)["rig"])
    figure, doll_map = Puppet(armature, "rest").core, to_json(example.doll_map())
    cleaned = keypoints.clean(raw)

    def solve(sequence: keypoints.Sequence) -> None:
        assert figure.retarget(sequence.core, doll_map, '{"bends": "clamp"}').bases().shape[1] == FRAMES

    print(f"{FRAMES:,} frames")
    report("Clean", lambda: keypoints.clean(raw))
    report("Clean, standing still throughout", lambda: keypoints.clean(still))
    report(
        "Clean with all repairs", lambda: keypoints.clean(raw, fill_gaps=4, fix_swaps=True, fix_limbs=True)
    )
    report("Retarget in the core", lambda: solve(cleaned))
    report("Clean and retarget in the core", lambda: solve(keypoints.clean(raw)))
    report(
        "Retarget, with Blender's keys and its proof",
        lambda: keypoints.retarget(armature, cleaned, example.doll_map(), bends="clamp"),
        runs=1,
    )


if __name__ == "__main__":
    main()
