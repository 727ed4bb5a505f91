"""Adaptive Online Learning, using only what has already been observed."""

from torch import nn

from aol_ros.trajectory.detections import Detections, ImageSize
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.master import Master
from aol_ros.trajectory.outcomes import Outcomes
from aol_ros.trajectory.pool import MIRROR, Pool
from aol_ros.trajectory.scene import Scene
from aol_ros.trajectory.settings import ForecasterSettings


class Forecaster:
    """Call `step` for every message, and `master.train` every `train_period` on any thread."""

    def __init__(self, network: nn.Module, settings: ForecasterSettings) -> None:
        self.settings = settings
        self.scene = Scene(settings)
        self.master = Master(network, settings)
        self.pool = Pool(network, settings)
        self._outcomes = Outcomes(self.pool.capacity)
        self._mirrored = self.master.snapshot

    def step(self, detections: Detections, size: ImageSize | None) -> Forecasts:
        view = self.scene.observe(detections, size)

        # Score earlier forecasts on what has just happened, and only then let the master learn it.
        arrivals = self._outcomes.collect(self.scene.tracks, view.time)
        self.pool.score(arrivals.errors, view.time)
        if (copy := self.pool.review(view.time)) is not None:
            self._outcomes.inherit(copy, MIRROR)
        self.master.offer(arrivals)

        if (snapshot := self.master.snapshot) is not self._mirrored:
            self.pool.mirror(snapshot.weights)
            self._mirrored = snapshot

        offsets = self.pool.forecast(view.windows)
        if not self.settings.frozen:
            self._outcomes.expect(view, offsets)
        return Forecasts.of(view, offsets[self.pool.best], self.pool.best, snapshot.rounds)
