"""Adaptive Online Learning, using only what has already been observed."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.common.tensor_files import nested, within
from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.trajectory.ensemble.blend import Evidence
from aol_ros.trajectory.ensemble.ensemble import Panel
from aol_ros.trajectory.ensemble.lines import LINES, line_velocities
from aol_ros.trajectory.ensemble.pool import MIRROR
from aol_ros.trajectory.ensemble.scoreboard import Scoreboard
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.learning.master import Master, Snapshot
from aol_ros.trajectory.learning.outcomes import Arrivals, Outcomes
from aol_ros.trajectory.methods import METHODS, Method
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.observation import View
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.uncertainty import Calibration, difficulty

# What is noted with each forecast until its outcome is known.
PUBLISHED, DIFFICULTY, EXPERTS = 0, 1, 2


class Forecaster:
    """Call `step` for every message, and `master.train` every `train_period` on any thread.

    The network decides the space: frames of boxes for most, positions for those on the ground.
    """

    def __init__(
        self, network: nn.Module, settings: ForecasterSettings, method: Method | None = None
    ) -> None:
        self._method = method or METHODS[settings.method]
        self.settings, self.space = settings, space_of(network)
        self.scene = self.space.scene(settings)
        self.master = Master(network, settings, self._method)
        self.panel = Panel(network, settings, self._method)
        self.calibration = Calibration(len(self.space.ahead))
        self.scoreboard = Scoreboard(self.panel.capacity)
        self._outcomes = Outcomes(self.space, EXPERTS + self.panel.capacity)
        self._mirrored = self.master.snapshot
        self._confident: set[bool] = set()
        self.view: View  # of the latest frame

    def step(
        self, frame: Frame | Positions, publish: Callable[[Forecasts], None] | None = None
    ) -> Forecasts:
        """The answer goes to `publish` before any time is spent on learning."""
        self.view = view = self.scene.observe(frame)
        lines = line_velocities(view.windows, self.space.dims)
        offsets = self.panel.answer(view.windows, lines)
        difficulties = difficulty(view.windows, lines, self.space.least_motion(view.windows))
        covariances = self.calibration.covariances(difficulties)
        forecasts = Forecasts.of(
            view, offsets, covariances, self.panel.favourite, self._mirrored.rounds
        )
        if publish:
            publish(forecasts)

        self._confident.update(view.confident.tolist())
        if self._outcomes.due(view):
            # Score earlier forecasts on what has happened, and only then let the master learn it.
            arrivals = self._outcomes.collect(self.scene.tracks, view.time)
            if len(arrivals.steps):
                self._score(arrivals, view.time)
            if not self.settings.frozen:
                self.master.offer(arrivals)
                self._mirrored = self.master.snapshot
                self.panel.pool.mirror(self._mirrored.weights)
            self._expect(view, offsets, difficulties, self.panel.opinions(view.windows, lines))
            self.panel.mix()
        return forecasts

    @property
    def only_unsure(self) -> bool:
        """Some weak boxes are normal; nothing else means that the detector leaves scores unset."""
        return self._confident == {False}

    def retune(self, settings: ForecasterSettings) -> None:
        """Take up the settings that may change at run time."""
        self.settings = self.scene.settings = self.master.settings = self.panel.settings = settings

    def learned(self) -> dict[str, Tensor]:
        snapshot = self.master.snapshot
        counts = {"counts": torch.tensor([snapshot.rounds, snapshot.steps])}
        parts = {"panel": self.panel.learned(), "calibration": self.calibration.learned()}
        return counts | nested({"master": snapshot.weights, **parts})

    def resume(self, learned: dict[str, Tensor]) -> None:
        self.master.resume(Snapshot(within(learned, "master"), *learned["counts"].tolist()))
        self._mirrored = self.master.snapshot
        self.panel.resume(within(learned, "panel"))
        self.calibration.resume(within(learned, "calibration"))

    def _expect(
        self, view: View, offsets: np.ndarray, difficulties: np.ndarray, opinions: np.ndarray
    ) -> None:
        notes = np.zeros((EXPERTS + self.panel.capacity, *offsets.shape[:2], 2), dtype=np.float32)
        notes[PUBLISHED], notes[DIFFICULTY] = offsets[..., :2], difficulties[:, None, None]
        notes[EXPERTS:][: len(opinions)] = opinions[..., :2]
        self._outcomes.expect(view, notes)

    def _score(self, arrivals: Arrivals, now: float) -> None:
        misses = arrivals.notes - arrivals.offsets[:, None]
        published, experts = misses[:, PUBLISHED], misses[:, EXPERTS:]
        errors = np.sqrt(misses[..., 0] ** 2 + misses[..., 1] ** 2).sum(axis=0)
        self.calibration.score(arrivals.steps, published / arrivals.notes[:, DIFFICULTY], now)
        self.scoreboard.add(errors[PUBLISHED], errors[EXPERTS:], len(misses), now)
        if self.settings.frozen:
            return
        self.panel.score(Evidence(experts, errors[EXPERTS:], published, arrivals.steps), now)
        if (copy := self.panel.review(now)) is not None:
            self._outcomes.inherit(EXPERTS + copy, EXPERTS + LINES + MIRROR)
            self.scoreboard.inherit(copy, LINES + MIRROR)
        if self._method.rollback and (member := self.scoreboard.refuge(self.panel.pool.size)):
            self.master.restart(self.panel.pool.member(member))
