"""What happened in each episode, and figures over many with their confidence intervals."""

import signal
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from aol_ros.benchmarks.navigation.crowds import TICK_S
from aol_ros.benchmarks.navigation.driving import Driver, Tick
from aol_ros.benchmarks.navigation.episodes import DRIVING_TICKS, Shift
from aol_ros.benchmarks.navigation.methods import Approach
from aol_ros.benchmarks.navigation.robot import RADIUS_M
from aol_ros.evaluation.intervals import resampled_sums

BODY_M = 0.25  # a person's radius
CLOSE_M = 0.5  # between the robot's rim and a body
WARNED_S = 1.0
RESAMPLES = 4000
COLLISION_S, GRAZE_M = 25.0, 0.08  # see `tuning_cost`


class Outcome(NamedTuple):
    collided: float  # 1 if it touched anyone, whoever moved
    warned: float  # 1 if the camera had found one of those a second or more before
    close_s: float
    seconds: float  # to the goal, or to the time limit
    timed_out: float
    clearance: float  # the least, in metres


def outcome_of(ticks: Iterable[Tick]) -> Outcome:
    places, unseen = map(
        np.array, zip(*((t.places - t.pose.shift, t.unseen) for t in ticks), strict=True)
    )
    gaps = np.nan_to_num(abs(places), nan=np.inf) - RADIUS_M - BODY_M
    touched, when = (gaps < 0).any(axis=0), (gaps < 0).argmax(axis=0)
    before = (when - round(WARNED_S / TICK_S)).clip(min=0)
    warned = touched & np.isfinite(unseen[before, np.arange(len(before))])
    return Outcome(
        collided=float(touched.any()),
        warned=float(warned.any()),
        close_s=TICK_S * (gaps < CLOSE_M).any(axis=1).sum(),
        seconds=TICK_S * len(gaps),
        timed_out=float(len(gaps) == DRIVING_TICKS),
        clearance=gaps.min(),
    )


def _drive_shift(task: tuple[Approach, Shift]) -> list[Outcome]:
    approach, shift = task
    torch.set_num_threads(1)
    driver = Driver(approach)
    return [outcome_of(driver.drive(episode)) for episode in shift]


def drive_all(
    approaches: Sequence[Approach], shifts: Sequence[Shift], jobs: int
) -> Iterator[list[Outcome]]:
    """The outcomes of each shift, for one approach after another."""
    tasks = product(approaches, shifts)
    if jobs == 1:
        yield from map(_drive_shift, tasks)
        return
    # The workers leave Ctrl-C to this process, which ends them.
    with get_context("spawn").Pool(jobs, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        yield from pool.imap(_drive_shift, tasks)


def tuning_cost(outcomes: np.ndarray) -> float:
    """The mean time to the goal, with a penalty in seconds for each collision.

    A near miss and a graze count as part of one, which makes the figure less noisy.
    """
    figures = Outcome(*outcomes.T)
    return float(np.mean(figures.seconds + COLLISION_S * expit(-figures.clearance / GRAZE_M)))


class Bootstrap:
    """95% intervals. Episodes that replay the same stretch of a recording are drawn together."""

    def __init__(self, stretches: Sequence[str]) -> None:
        _, self._stretches = np.unique(stretches, return_inverse=True)

    def mean(self, values: np.ndarray) -> tuple[float, float, float]:
        """The figure, and the ends of its interval."""
        return self.ratio(values, np.ones(len(values)))

    def ratio(self, values: np.ndarray, others: np.ndarray) -> tuple[float, float, float]:
        """Of two sums over the same episodes. NaN where the second may well be zero."""
        sums = resampled_sums(self._stretches, np.array([values, others]), RESAMPLES)
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = np.quantile(sums[:, 0] / sums[:, 1], (0.025, 0.975))
            return values.sum() / others.sum(), low, high
