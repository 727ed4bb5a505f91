"""Scores weights on frames that they were not trained on, as `aol evaluate` scores forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import nn

from aol_ros.evaluation import ground, scoring
from aol_ros.evaluation.tracks import (
    best_line,
    distances,
    numbered,
    points_around,
    tolerated_gap,
    unbroken_runs,
)
from aol_ros.evaluation.tuning.excerpts import Excerpt, Tracked
from aol_ros.simulation.pretraining_data import Show
from aol_ros.trajectory.ensemble.mixture import ask_both_ways
from aol_ros.trajectory.ensemble.pool import Pool
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.forecasts import CHI2_90, MATRIX, Forecasts, Modes, squared_radii
from aol_ros.trajectory.ground.space import GroundSpace
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space

MOST_SAMPLES = 6000  # neighbours in time tell little more
AT_ONCE = 512
RESOLUTION = 1e-4  # in the windows' units; keeps ratios readable where the line is exact
WILDEST_NLL = 15.0  # nats; without a limit, one id switch would decide


class Protocol(NamedTuple):
    steps: slice  # of a forecast, that are scored
    spans: np.ndarray  # seconds, over which the straight lines' velocities are measured
    max_gap: float

    @classmethod
    def of(cls, space: Space) -> "Protocol":
        if isinstance(space, GroundSpace):
            return cls(ground.SCORED_STEPS, ground.BEHIND_S, ground.MAX_GAP_S)
        spans = scoring.BEHIND_S[scoring.LINE_SPANS]
        return cls(slice(len(scoring.SCORED_S)), spans, scoring.MAX_GAP_S)


class Figures(NamedTuple):
    """Of what the forecaster published. Errors are divided by the best straight line's."""

    error: float
    coverage: float  # of the 90% ellipses
    radius: float  # of a circle of their area, on average
    closest: float | None  # the error of the closest of several futures
    nll: float | None  # of the last outcome under those, in nats


@dataclass(frozen=True)
class HeldOutPart:
    """The samples of one excerpt, in the order of their frames."""

    excerpt: Excerpt
    frames: np.ndarray  # the index of each one's frame
    rows: np.ndarray  # among that frame's forecasts
    times: np.ndarray
    windows: np.ndarray
    units: np.ndarray  # (n, 1, 1) the pixels or metres in a unit of the windows
    future: np.ndarray  # (n, steps, 2) from the present position, in those units
    line_errors: np.ndarray
    ids: list[str]


class HeldOut:
    def __init__(
        self, excerpts: Sequence[Excerpt], space: Space, settings: ForecasterSettings
    ) -> None:
        self._steps = Protocol.of(space).steps
        found = (_part(each, space, settings, MOST_SAMPLES // len(excerpts)) for each in excerpts)
        self.parts = [part for part in found if part]
        self.keys = [(part.excerpt.name, name) for part in self.parts for name in part.ids]
        self.people = numbered(self.keys)
        line_error = sum(float(part.line_errors.sum()) for part in self.parts)
        self._line_error = max(line_error, RESOLUTION * len(self))

    def __len__(self) -> int:
        return len(self.people)

    def errors(self, network: nn.Module) -> np.ndarray:
        """Each sample's, with learning off. It is the forecaster's answer, but far quicker."""
        return np.concatenate(
            [errors_of(network, part.windows, part.future, self._steps) for part in self.parts]
        )

    def figures(self, network: nn.Module, settings: ForecasterSettings, show: Show) -> Figures:
        """From a forecaster that starts on these weights, as a robot's would."""
        errors, held, radii, closest, surprises = [], [], [], [], []
        for part in self.parts:
            frames = show(part.excerpt.frames, "Checking", "frame")
            answers = Forecaster(network, settings).replay(frames)
            for samples, forecasts in _with_samples(part, answers):
                rows, units = part.rows[samples], part.units[samples]
                future = forecasts.present[rows, None] + part.future[samples] * units
                misses = forecasts.futures[rows, self._steps, :2] - future
                errors.append(np.linalg.norm(misses / units, axis=-1).mean(axis=1))
                covariances = forecasts.covariances[rows, self._steps].astype(float)
                held.append(squared_radii(misses, covariances) <= CHI2_90)
                areas = np.sqrt(np.linalg.det(covariances[..., MATRIX]).clip(min=0)) * CHI2_90
                radii.append(np.sqrt(areas).mean(axis=1) / units.ravel())
                if forecasts.several:
                    odds, paths, spreads = (each[rows] for each in forecasts.several)
                    modes = Modes(odds, paths[:, :, self._steps], spreads[:, :, self._steps])
                    apart = distances(modes.paths, future[:, None]) / units
                    closest.append(apart.mean(axis=-1).min(axis=1))
                    surprises.append(-modes.log_likelihood(future[:, -1], step=-1))
        return Figures(
            float(np.concatenate(errors).sum() / self._line_error),
            float(np.concatenate(held).mean()),
            float(np.concatenate(radii).sum() / self._line_error),
            float(np.concatenate(closest).sum() / self._line_error) if closest else None,
            float(np.concatenate(surprises).clip(max=WILDEST_NLL).mean()) if closest else None,
        )


def errors_of(
    network: nn.Module, windows: np.ndarray, future: np.ndarray, steps: slice
) -> np.ndarray:
    pool = Pool(network, 1)
    batches = np.split(windows, range(AT_ONCE, len(windows), AT_ONCE))
    offsets = [ask_both_ways(pool.offsets, each, pool.space.aids)[0] for each in batches]
    return distances(np.concatenate(offsets)[:, steps, :2], future).mean(axis=1, dtype=float)


def _with_samples(
    part: HeldOutPart, answers: Iterator[tuple[Tracked, Forecasts]]
) -> Iterator[tuple[slice, Forecasts]]:
    starts = part.frames.searchsorted(np.arange(len(part.excerpt.frames) + 1))
    for (_, forecasts), start, end in zip(answers, starts[:-1], starts[1:], strict=True):
        if start < end:
            yield slice(start, end), forecasts


def _part(
    excerpt: Excerpt, space: Space, settings: ForecasterSettings, most: int
) -> HeldOutPart | None:
    """Only confident sightings are outcomes, as in training."""
    # With boxes and depth, a moment is observed twice. The last answer counts.
    observed = enumerate(map(space.window_builder(settings).observe, excerpt.frames))
    moments = dict({each.time: (index, each) for index, each in observed}.values())
    keys = [(i, row) for i, each in moments.items() for row in np.flatnonzero(each.confident)]
    if not keys:
        return None
    times = np.array([moments[index].time for index, _ in keys])
    serials = np.array([moments[index].serials[row] for index, row in keys])
    places = np.array([moments[index].states[row, :2] for index, row in keys])

    steps, spans, max_gap = Protocol.of(space)
    ahead = space.ahead[steps]
    runs = unbroken_runs(serials, times, tolerated_gap(serials, times, max_gap))
    scored, points = points_around(runs, times, places, np.r_[0, -spans, ahead])
    if not len(scored):
        return None
    # Thinned along each track, so that everyone keeps their share.
    kept = np.arange(0, len(scored), 1 + len(scored) // max(most, 1))
    kept = kept[scored[kept].argsort()]
    keys = [keys[row] for row in scored[kept]]
    units = np.array([max(moments[index].size) for index, _ in keys], float)[:, None, None]
    offsets = (points[kept] - points[kept, :1]) / units
    now, past, future = np.split(offsets, [1, 1 + len(spans)], axis=1)
    line = best_line(now, -past / spans[:, None], future, ahead)
    frames, rows = np.array(keys).T
    return HeldOutPart(
        excerpt,
        frames,
        rows,
        times[scored[kept]],
        np.array([moments[index].windows[row] for index, row in keys]),
        units,
        future,
        distances(line, future).mean(axis=1),
        [moments[index].ids[row] for index, row in keys],
    )
