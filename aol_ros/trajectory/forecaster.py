"""Adaptive Online Learning, using only what has already been observed."""

import numpy as np
from torch import nn

from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.frames import Frame
from aol_ros.trajectory.lines import LINES
from aol_ros.trajectory.master import Master
from aol_ros.trajectory.methods import FROZEN, METHODS, Method
from aol_ros.trajectory.outcomes import Arrivals, Outcomes
from aol_ros.trajectory.panel import Panel
from aol_ros.trajectory.pool import MIRROR
from aol_ros.trajectory.scene import Scene
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.uncertainty import Calibration, difficulty
from aol_ros.trajectory.weights import channels_for

# What is noted with each forecast until its outcome is known.
PUBLISHED, DIFFICULTY, EXPERTS = 0, 1, 2


class Forecaster:
    """Call `step` for every message, and `master.train` every `train_period` on any thread."""

    def __init__(
        self, network: nn.Module, settings: ForecasterSettings, method: Method | None = None
    ) -> None:
        method = FROZEN if settings.frozen else method or METHODS[settings.method]
        self.settings = settings
        self.scene = Scene(settings, channels_for(network))
        self.master = Master(network, settings, method)
        self.panel = Panel(network, settings, method)
        self._calibration = Calibration()
        self._outcomes = Outcomes(EXPERTS + self.panel.capacity, channels_for(network))
        self._mirrored = self.master.snapshot
        self.opinions = np.empty(0)  # each expert's offsets for the latest frame

    def step(self, frame: Frame) -> Forecasts:
        view = self.scene.observe(frame)

        # Score earlier forecasts on what has just happened, and only then let the master learn it.
        arrivals = self._outcomes.collect(self.scene.tracks, view.time)
        if len(arrivals.steps):
            self._score(arrivals, view.time)
        if not self.settings.frozen:
            self.master.offer(arrivals)

        if (snapshot := self.master.snapshot) is not self._mirrored:
            self.panel.pool.mirror(snapshot.weights)
            self._mirrored = snapshot

        self.opinions = self.panel.forecast(view.windows)
        offsets = np.tensordot(self.panel.weights.astype(np.float32), self.opinions, axes=1)
        difficulties = difficulty(view.windows)

        notes = np.zeros((EXPERTS + self.panel.capacity, *offsets.shape[:2], 2), dtype=np.float32)
        notes[PUBLISHED], notes[DIFFICULTY] = offsets[..., :2], difficulties[:, None, None]
        notes[EXPERTS:][: len(self.opinions)] = self.opinions[..., :2]
        self._outcomes.expect(view, notes)
        covariances = self._calibration.covariances(difficulties)
        return Forecasts.of(view, offsets, covariances, self.panel.favourite, snapshot.rounds)

    def _score(self, arrivals: Arrivals, now: float) -> None:
        misses = arrivals.notes - arrivals.offsets[:, None]
        published = misses[:, PUBLISHED]
        self._calibration.score(arrivals.steps, published / arrivals.notes[:, DIFFICULTY])
        self.panel.score(misses[:, EXPERTS:], published, arrivals.steps, now)
        if (copy := self.panel.review(now)) is not None:
            self._outcomes.inherit(EXPERTS + copy, EXPERTS + LINES + MIRROR)
