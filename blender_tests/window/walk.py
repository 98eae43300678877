"""A new user's day, by clicks. scripts/window_test.py runs this."""

import os

import clip_walk
import sample_walk
import set_walk
import user

STEPS = (*set_walk.STEPS, *clip_walk.STEPS, *sample_walk.STEPS)


def steps():
    only = os.environ.get("POSELAB_WALKS")
    for step in (step for step in STEPS if not only or {step.__module__, step.__name__} & set(only.split())):
        print("Step:", step.__module__, step.__name__, flush=True)
        yield from step()


if __name__ == "chosen":
    user.run(steps())
