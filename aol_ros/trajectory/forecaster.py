"""Adaptive Online Learning, using only what has already been observed."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.common.tensor_files import nested, within
from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.trajectory.ensemble.blend import ExpertErrors
from aol_ros.trajectory.ensemble.ensemble import Ensemble
from aol_ros.trajectory.ensemble.lines import LINES, line_velocities
from aol_ros.trajectory.ensemble.pool import MASTER
from aol_ros.trajectory.ensemble.scoreboard import Scoreboard
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.learning.master import Master, Snapshot
from aol_ros.trajectory.learning.outcomes import NewOutcomes, Outcomes
from aol_ros.trajectory.methods import METHODS, Method
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.observation import Observation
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
        self.ensemble = Ensemble(network, settings, self._method)
        self.calibration = Calibration(len(self.space.ahead))
        self.scoreboard = Scoreboard(self.ensemble.capacity)
        self._outcomes = Outcomes(self.space, EXPERTS + self.ensemble.capacity)
        self._snapshot = self.master.snapshot
        self._confident: set[bool] = set()
        self.observation: Observation  # of the latest frame

    def step(
        self, frame: Frame | Positions, publish: Callable[[Forecasts], None] | None = None
    ) -> Forecasts:
        """The answer goes to `publish` before any time is spent on learning."""
        self.observation = observation = self.scene.observe(frame)
        lines = line_velocities(observation.windows, self.space.dims)
        offsets = self.ensemble.answer(observation.windows, lines)
        difficulties = difficulty(
            observation.windows, lines, self.space.least_motion(observation.windows)
        )
        covariances = self.calibration.covariances(difficulties)
        forecasts = Forecasts.of(
            observation, offsets, covariances, self.ensemble.best_member, self._snapshot.rounds
        )
        if publish:
            publish(forecasts)

        self._confident.update(observation.confident.tolist())
        if self._outcomes.due(observation):
            # Score earlier forecasts on what has happened, and only then let the master learn it.
            outcomes = self._outcomes.collect(self.scene.tracks, observation.time)
            if len(outcomes.steps):
                self._score(outcomes, observation.time)
            if not self.settings.frozen:
                self.master.offer(outcomes)
                self._snapshot = self.master.snapshot
                self.ensemble.pool.sync_master(self._snapshot.weights)
            self._expect(
                observation,
                offsets,
                difficulties,
                self.ensemble.expert_forecasts(observation.windows, lines),
            )
            self.ensemble.mix()
        return forecasts

    @property
    def only_unsure(self) -> bool:
        """Some weak boxes are normal; nothing else means that the detector leaves scores unset."""
        return self._confident == {False}

    def retune(self, settings: ForecasterSettings) -> None:
        """Take up the settings that may change at run time."""
        self.settings = self.scene.settings = self.master.settings = self.ensemble.settings = (
            settings
        )

    def learned(self) -> dict[str, Tensor]:
        snapshot = self.master.snapshot
        counts = {"counts": torch.tensor([snapshot.rounds, snapshot.steps])}
        parts = {"panel": self.ensemble.learned(), "calibration": self.calibration.learned()}
        return counts | nested({"master": snapshot.weights, **parts})

    def resume(self, learned: dict[str, Tensor]) -> None:
        self.master.resume(Snapshot(within(learned, "master"), *learned["counts"].tolist()))
        self._snapshot = self.master.snapshot
        self.ensemble.resume(within(learned, "panel"))
        self.calibration.resume(within(learned, "calibration"))

    def _expect(
        self,
        observation: Observation,
        offsets: np.ndarray,
        difficulties: np.ndarray,
        expert_forecasts: np.ndarray,
    ) -> None:
        notes = np.zeros(
            (EXPERTS + self.ensemble.capacity, *offsets.shape[:2], 2), dtype=np.float32
        )
        notes[PUBLISHED], notes[DIFFICULTY] = offsets[..., :2], difficulties[:, None, None]
        notes[EXPERTS:][: len(expert_forecasts)] = expert_forecasts[..., :2]
        self._outcomes.expect(observation, notes)

    def _score(self, outcomes: NewOutcomes, now: float) -> None:
        misses = outcomes.notes - outcomes.offsets[:, None]
        published, experts = misses[:, PUBLISHED], misses[:, EXPERTS:]
        errors = np.sqrt(misses[..., 0] ** 2 + misses[..., 1] ** 2).sum(axis=0)
        self.calibration.score(outcomes.steps, published / outcomes.notes[:, DIFFICULTY], now)
        self.scoreboard.add(errors[PUBLISHED], errors[EXPERTS:], len(misses), now)
        if self.settings.frozen:
            return
        self.ensemble.score(ExpertErrors(experts, errors[EXPERTS:], published, outcomes.steps), now)
        if (copy := self.ensemble.review(now)) is not None:
            self._outcomes.inherit(EXPERTS + copy, EXPERTS + LINES + MASTER)
            self.scoreboard.inherit(copy, LINES + MASTER)
        if self._method.rollback and (
            member := self.scoreboard.rollback_target(self.ensemble.pool.size)
        ):
            self.master.restart(self.ensemble.pool.member(member))
