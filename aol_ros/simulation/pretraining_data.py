"""The samples behind the shipped weights: public recordings, noisier copies, and simulation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.recordings.datasets import Stream, pretraining_streams
from aol_ros.recordings.walks import (
    ETH_SCENES,
    PERIOD_S,
    SIND_PERIOD_S,
    read_sind,
    read_walks,
    to_positions,
)
from aol_ros.simulation import places
from aol_ros.simulation.augmentation import random_street, shaken
from aol_ros.simulation.camera_shake import log_uniform
from aol_ros.simulation.filming import filmed
from aol_ros.simulation.ground_augmentation import located_street, relabelled, sensed, tracked
from aol_ros.trajectory.ground.space import GroundSpace
from aol_ros.trajectory.learning.pretraining import harvest
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space

MOST_SAMPLES = 1200  # of one recording; neighbours in time add little but memory
CLIP_S, STRETCH_S = 14.0, 70.0  # of walks that are filmed, and that are measured in metres
# Of the simulation that tuning mixes in: short scenes give the most variety for their time.
TUNING_SCENES, TUNING_CLIP_S, TUNING_STRETCH_S, TUNING_SEED = 42, 6.0, 16.0, 1

Recording = Sequence[Frame] | Sequence[Positions]
Source = tuple[Iterator[Recording], int]  # with its number of shares in every batch
Scene = tuple[np.ndarray, float]  # rows of step, id, x and y, and the seconds between steps
Show = Callable[[Sequence[Any], str, str], Iterable[Any]]  # wraps items in a progress bar


def image_sources(
    data: Path | None, streets: int, variants: int, rng: np.random.Generator, show: Show
) -> list[Source]:
    scenes = [scene for group in real_walks(data) for scene in group]
    videos = show(pretraining_streams(data) if data else [], "Recordings", "video")
    walks = show(range(2 * streets * bool(scenes)), "Filming walks", "clip")
    squares = show(range(3 * streets), "Filming places", "clip")
    return [
        ((version for video in videos for version in _versions(video, variants, rng)), 2),
        ((random_street(rng) for _ in show(range(streets), "Simulation", "street")), 1),
        ((filmed(*_stretch(scenes, CLIP_S, rng), rng) for _ in walks), 2),
        ((filmed(*_place(CLIP_S, log_uniform(rng, 8, 60), rng), rng) for _ in squares), 2),
    ]


def ground_sources(
    data: Path | None, streets: int, rng: np.random.Generator, show: Show
) -> list[Source]:
    def measured(scenes: list[Scene], count: int, as_labelled: float) -> Iterator[Recording]:
        for _ in show(range(count * bool(scenes)), "Walks", "stretch"):
            rows, period = _stretch(scenes, STRETCH_S, rng)
            if rng.random() >= as_labelled:
                yield _measure((rows, period), rng)
            else:
                yield relabelled(rows, rng) if rng.random() < 0.7 else to_positions(rows)

    (ucy, sind), squares = real_walks(data), show(range(streets), "Places", "place")
    return [
        (measured(ucy, streets, as_labelled=0.3), 3),
        (measured(sind, streets // 3, as_labelled=0), 1),
        ((_measure(_place(STRETCH_S, log_uniform(rng, 20, 200), rng), rng) for _ in squares), 4),
        ((located_street(rng) for _ in show(range(streets // 4), "Simulation", "street")), 1),
    ]


@lru_cache(maxsize=1)  # the benchmark tunes on one stream after another
def simulated_samples(
    space: Space, settings: ForecasterSettings, show: Show
) -> tuple[Samples, Samples]:
    """A little of the pretraining's simulation to train on, and other scenes of it to test on."""
    # The user's detector has no say in which of these are confident.
    shaping = replace(settings, min_confidence=ForecasterSettings.min_confidence)
    rng = np.random.default_rng(TUNING_SEED)

    def scene(index: int) -> Recording:
        groups, metres = log_uniform(rng, 12, 50), isinstance(space, GroundSpace)
        if index % (14 if metres else 7) == 1:
            return located_street(rng) if metres else random_street(rng)
        if metres:
            return _measure(_place(TUNING_STRETCH_S, groups, rng), rng)
        return filmed(*_place(TUNING_CLIP_S, groups, rng), rng)

    indices = show(range(TUNING_SCENES), "Simulation", "scene")
    found = [gather([scene(index)], space, rng, shaping) for index in indices]
    return Samples.join(found[1::3] + found[2::3]), Samples.join(found[::3])


def gather(
    recordings: Iterable[Recording],
    space: Space,
    rng: np.random.Generator,
    settings: ForecasterSettings | None = None,
) -> Samples:
    found = [Samples.blank(space)]
    for samples in (harvest(recording, space, settings) for recording in recordings):
        found.append(samples[rng.permutation(len(samples))[: min(MOST_SAMPLES, len(samples) // 2)]])
    return Samples.join(found)


def _versions(video: Stream, variants: int, rng: np.random.Generator) -> list[list[Frame]]:
    frames = [frame for frame in video.frames() if frame.detections.ids]
    return [frames, *(shaken(frames, video.fps, video.size, rng) for _ in range(variants))]


def real_walks(data: Path | None) -> tuple[list[Scene], list[Scene]]:
    """Of UCY, and of SinD."""
    if not data:
        return [], []
    ucy = [(each.rows, PERIOD_S) for each in read_walks(data) if each.test_scene not in ETH_SCENES]
    return ucy, [(rows, SIND_PERIOD_S) for rows in read_sind(data)]


def _stretch(scenes: list[Scene], seconds: float, rng: np.random.Generator) -> Scene:
    rows, period = scenes[rng.integers(len(scenes))]
    since = rows[:, 0] - rows[rng.integers(len(rows)), 0] + round(seconds / period / 2)
    return np.column_stack([since, rows[:, 1:]])[(since >= 0) & (since * period < seconds)], period


def _place(seconds: float, groups: float, rng: np.random.Generator) -> Scene:
    return places.random_place(rng, seconds, int(groups)), places.PERIOD_S


def _measure(scene: Scene, rng: np.random.Generator) -> list[Positions]:
    return (tracked if rng.random() < 0.75 else sensed)(*scene, rng)
