"""A long shift, faster than real time: does memory grow, or the error drift?"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import psutil

from aol_ros.people.people import People
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.shots import Shot
from aol_ros.trajectory.forecaster import load_forecasters
from aol_ros.trajectory.settings import ForecasterSettings

PARTS = 8  # of a run; the first is its warm-up
MEMORY_GROWTH, ERROR_DRIFT = 1.05, 1.05


@dataclass(frozen=True)
class Reading:
    megabytes: dict[str, float]
    errors: dict[str, float]  # over the pretrained network's, which is what a frozen node runs


def run_soak(shots: Iterable[Shot], every: int) -> Iterator[Reading]:
    """The predictor's pipeline in both spaces, with a reading every so many shots."""
    pipeline = Pipeline(load_forecasters(ForecasterSettings()))
    for count, shot in enumerate(shots, start=1):
        deque(pipeline.run(shot.inputs(), People), maxlen=0)
        if count % every == 0:
            boards = {name: each.scoreboard for name, each in pipeline.forecasters.items()}
            errors = {name: board.over_pretrained or np.nan for name, board in boards.items()}
            yield Reading({"process": psutil.Process().memory_info().rss / 1e6}, errors)


def summarise(readings: Sequence[Reading]) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each quantity in each part of the run, and what went wrong."""
    rows, faults = {}, []
    for name in readings[0].megabytes:
        parts = np.array_split([reading.megabytes[name] for reading in readings], PARTS)
        rows[f"{name} [MB]"] = levels = np.array([part.max() for part in parts])
        if not levels.max() <= MEMORY_GROWTH * levels[0]:
            faults.append(f"{name} grew from {levels[0]:.0f} to {levels.max():.0f} MB")
    for name in readings[0].errors:
        parts = np.array_split([reading.errors[name] for reading in readings], PARTS)
        rows[f"{name} error / frozen"] = levels = np.array([part.mean() for part in parts])
        early, late = levels[1:3].mean(), levels[-2:].mean()
        if not late <= ERROR_DRIFT * early:
            faults.append(f"the {name} error drifted from {early:.3f} to {late:.3f}")
    return rows, faults
