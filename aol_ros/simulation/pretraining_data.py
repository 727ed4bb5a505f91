"""The samples behind the shipped weights: public recordings, shaken copies, and simulation."""

from collections.abc import Iterable

import numpy as np

from aol_ros.people.frames import Frame
from aol_ros.recordings.datasets import Stream
from aol_ros.recordings.walks import Walks, to_positions
from aol_ros.simulation.augmentation import random_street, shaken
from aol_ros.simulation.ground_augmentation import located_street, relabelled, sensed
from aol_ros.trajectory.ground.space import GROUND
from aol_ros.trajectory.image_space import IMAGE
from aol_ros.trajectory.learning.pretraining import harvest
from aol_ros.trajectory.learning.samples import Samples

KEPT_SHARE = 0.4  # of a recording's samples; neighbours in time add little but memory
STRETCH_STEPS = 100


def real_samples(streams: Iterable[Stream], variants: int, rng: np.random.Generator) -> Samples:
    found = [Samples.blank(IMAGE)]
    for stream in streams:
        frames = [frame for frame in stream.frames() if frame.detections.ids]
        copies = [shaken(frames, stream.fps, stream.size, rng) for _ in range(variants)]
        found += [_some_samples(version, rng) for version in (frames, *copies)]
    return Samples.join(found)


def simulated_samples(streets: Iterable[int], rng: np.random.Generator) -> Samples:
    found = [_some_samples(random_street(rng), rng) for _ in streets]
    return Samples.join([Samples.blank(IMAGE), *found])


def walk_samples(scenes: Iterable[Walks], variants: int, rng: np.random.Generator) -> Samples:
    found = [Samples.blank(GROUND)]
    for scene in scenes:
        found += [
            harvest(f, GROUND) for f in (to_positions(scene.rows), relabelled(scene.rows, rng))
        ]
        # Each stretch of a scene gets a sensor of its own.
        for stretch in np.unique(parts := scene.rows[:, 0] // STRETCH_STEPS).repeat(variants):
            found.append(harvest(sensed(scene.rows[parts == stretch], rng), GROUND))
    return Samples.join(found)


def located_samples(streets: Iterable[int], rng: np.random.Generator) -> Samples:
    found = [harvest(located_street(rng), GROUND) for _ in streets]
    return Samples.join([Samples.blank(GROUND), *found])


def _some_samples(frames: list[Frame], rng: np.random.Generator) -> Samples:
    samples = harvest(frames)
    return samples[rng.random(len(samples)) < KEPT_SHARE]
