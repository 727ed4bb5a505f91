"""The samples behind the shipped weights: public recordings, shaken copies, and simulation."""

from collections.abc import Iterable

import numpy as np

from aol_ros.recordings.augmentation import random_street, shaken
from aol_ros.recordings.datasets import Stream
from aol_ros.trajectory.frames import Frame
from aol_ros.trajectory.pretraining import harvest
from aol_ros.trajectory.samples import Samples

KEPT_SHARE = 0.4  # of a recording's samples; neighbours in time add little but memory


def real_samples(streams: Iterable[Stream], variants: int, rng: np.random.Generator) -> Samples:
    found = [Samples.blank()]
    for stream in streams:
        frames = [frame for frame in stream.open() if frame.detections.ids]
        copies = [shaken(frames, stream.fps, stream.size, rng) for _ in range(variants)]
        found += [_some_samples(version, rng) for version in (frames, *copies)]
    return Samples.join(found)


def simulated_samples(streets: Iterable[int], rng: np.random.Generator) -> Samples:
    found = [_some_samples(random_street(rng), rng) for _ in streets]
    return Samples.join([Samples.blank(), *found])


def _some_samples(frames: list[Frame], rng: np.random.Generator) -> Samples:
    samples = harvest(frames)
    return samples[rng.random(len(samples)) < KEPT_SHARE]
