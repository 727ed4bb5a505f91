"""Runs the ways of forecasting side by side on one recording."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import nn

from aol_ros.evaluation.scoring import SCORED_S, GroundTruth
from aol_ros.people.frames import Frame
from aol_ros.trajectory.ensemble.gate import POOL_EXPERT, PRETRAINED_EXPERT
from aol_ros.trajectory.ensemble.lines import LINES
from aol_ros.trajectory.ensemble.pool import MASTER
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.forecasts import CHI2_90, Forecasts, squared_radii
from aol_ros.trajectory.methods import METHODS, Method
from aol_ros.trajectory.settings import ForecasterSettings

LINE, FROZEN, B_AOL, AOL, ORACLE = "straight line", "frozen", "B-AOL", "AOL", "oracle*"
ORACLE_NOTE = "* picks each person's best member after seeing the future: not achievable live"


class Run:
    """One pass over a recording, keeping what was published and what the members thought."""

    def __init__(self, forecaster: Forecaster, frames: Iterable[Frame], truth: GroundTruth) -> None:
        self.master = np.full_like(truth.future, np.nan)
        self.oracle = self.master.copy()
        self.sample_times = np.zeros(len(truth.keys))  # on a clock that never jumps
        self.times: list[float] = []
        self.shares: list[np.ndarray] = []  # of the lines, the pretrained network and each member
        self.paths, self.covariances = truth.gather(self._watch(forecaster, frames, truth))
        self.found = np.isfinite(self.paths[:, 0, 0])

    def _watch(
        self, forecaster: Forecaster, frames: Iterable[Frame], truth: GroundTruth
    ) -> Iterator[tuple[Frame, Forecasts]]:
        ensemble = forecaster.ensemble
        for frame, forecasts in forecaster.replay(frames):
            rows, people = truth.rows(frame, forecasts.ids)
            windows = forecaster.observation.windows[people]
            extent = max(forecaster.observation.size)
            offsets = ensemble.members_offsets(windows)[:, :, : len(SCORED_S), :2]
            members = truth.now[rows] + offsets * extent
            errors = np.linalg.norm(members - truth.future[rows], axis=-1).mean(axis=-1)
            self.sample_times[rows] = forecaster.time
            self.master[rows] = members[MASTER]
            self.oracle[rows] = members[errors.argmin(axis=0), np.arange(len(rows))]
            if len(forecaster.kinds):
                weights = ensemble.gate.weights[forecaster.kinds].mean(axis=0)
                shares = weights[POOL_EXPERT] * np.pad(
                    ensemble.shares, (0, ensemble.pool.capacity - len(ensemble.shares))
                )
                self.times.append(forecaster.time)
                self.shares.append(np.r_[weights[:LINES].sum(), weights[PRETRAINED_EXPERT], shares])
            yield frame, forecasts


@dataclass(frozen=True)
class Comparison:
    name: str
    truth: GroundTruth
    run: Run  # of AOL
    paths: dict[str, np.ndarray]

    def distances(self, method: str) -> np.ndarray:
        return self.truth.distances(self.paths[method])[self.run.found]

    def ratio(self, method: str) -> float:
        line = self.distances(LINE).mean()
        return float(self.distances(method).mean() / line) if line else np.nan

    @property
    def squared_radii(self) -> np.ndarray:
        misses = self.run.paths - self.truth.future
        return squared_radii(misses, self.run.covariances)[self.run.found]

    @property
    def coverage(self) -> float:
        return float((self.squared_radii <= CHI2_90).mean())


def compare(
    name: str,
    frames: Sequence[Frame],
    network: nn.Module,
    settings: ForecasterSettings,
    show: Callable[[Sequence[Frame], str], Iterable[Frame]],
) -> Comparison | None:
    """None if nothing can be scored. `show` wraps each pass, for progress."""
    truth = GroundTruth(frames)

    def run(title: str, variant: ForecasterSettings, method: Method | None = None) -> Run:
        return Run(Forecaster(network, variant, method), show(frames, title), truth)

    if not truth.keys or not (aol := run(AOL, settings)).found.any():
        return None
    paths = {
        LINE: truth.best_line(aol.found),
        FROZEN: run(FROZEN, replace(settings, frozen=True)).paths,
        B_AOL: run(B_AOL, replace(settings, frozen=False), METHODS["b_aol"]).paths,
        AOL: aol.paths,
        ORACLE: aol.oracle,
    }
    return Comparison(name, truth, aol, paths)
