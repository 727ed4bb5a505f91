"""Simulated people of every pace, who show whether tuning has forgotten any."""

import numpy as np
from torch import nn

from aol_ros.evaluation.tracks import distances
from aol_ros.evaluation.tuning.held_out import Protocol, errors_of
from aol_ros.trajectory.ensemble.lines import RECENT, USUAL, line_forecasts, line_velocities
from aol_ros.trajectory.kinds import PACE_OF, kinds_of
from aol_ros.trajectory.learning.losses import WEIGHT
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.space import Space

PACES = ("standing", "strolling", "walking", "running")
MOST_SAMPLES = 300  # of each pace


class Others:
    def __init__(self, samples: Samples, space: Space) -> None:
        self._steps, spans, _ = Protocol.of(space)
        ages = space.step * samples.windows[..., space.dims].sum(axis=1)
        lines = line_velocities(samples.windows, space.dims)
        recent, usual = space.in_metres(lines[[RECENT, USUAL]], samples.windows) / space.step
        paces = PACE_OF[kinds_of(recent, usual, ages)]
        usable = (samples.futures[:, self._steps, WEIGHT] == 1).all(axis=1) & (ages >= spans[-1])
        groups = (np.flatnonzero(usable & (paces == pace)) for pace in range(len(PACES)))
        rows = np.concatenate([each[:: 1 + len(each) // MOST_SAMPLES] for each in groups])

        self._paces, self._windows = paces[rows], samples.windows[rows]
        self._future = samples.futures[rows, self._steps, :2]
        line = line_forecasts(lines[USUAL, rows], len(space.ahead))[:, self._steps, :2]
        self._line_errors = self._by_pace(distances(line, self._future).mean(axis=1))

    def errors(self, network: nn.Module) -> np.ndarray:
        """For each of PACES, divided by that of constant velocity."""
        errors = errors_of(network, self._windows, self._future, self._steps)
        return self._by_pace(errors) / self._line_errors

    def _by_pace(self, errors: np.ndarray) -> np.ndarray:
        return np.bincount(self._paces, errors, len(PACES)) + 1e-9
