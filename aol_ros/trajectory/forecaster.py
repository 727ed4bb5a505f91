"""Adaptive Online Learning, using only what has already been observed."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.common.tensor_files import nested, within
from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.trajectory.ensemble.blend import ExpertErrors
from aol_ros.trajectory.ensemble.ensemble import Ensemble, with_pretrained
from aol_ros.trajectory.ensemble.mixture import LINES, line_velocities
from aol_ros.trajectory.ensemble.pool import MASTER
from aol_ros.trajectory.ensemble.scoreboard import Scoreboard
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.learning.master import Master, Snapshot, parameters_of
from aol_ros.trajectory.learning.outcomes import NewOutcomes, Outcomes
from aol_ros.trajectory.methods import METHODS, Method
from aol_ros.trajectory.networks.loading import configured_network, space_of
from aol_ros.trajectory.observation import Observation
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.uncertainty import Calibration, difficulty

# What is noted with each forecast until its outcome is known.
PUBLISHED, DIFFICULTY, EXPERTS = 0, 1, 2
SMALLEST_SHARE = 0.1  # of its present size, below which no forecast box shrinks
LEAST_VARIANCE = 1e-3  # keeps a covariance invertible when it is rounded

F = TypeVar("F", Frame, Positions)


class Forecaster:
    """Call `predict` and then `learn` for every frame, and train every `train_period`.

    The network decides the space: frames of boxes for most, positions for those on the ground.
    """

    def __init__(
        self, network: nn.Module, settings: ForecasterSettings, method: Method | None = None
    ) -> None:
        self._method = method or METHODS[settings.method]
        self.pretrained, self.settings, self.space = network, settings, space_of(network)
        self.builder = self.space.window_builder(settings)
        self.master = Master(network, settings, self._method)
        self.ensemble = Ensemble(network, settings, self._method)
        self.calibration = Calibration(len(self.space.ahead))
        self.scoreboard = Scoreboard(self.ensemble.capacity)
        self._outcomes = Outcomes(self.space, EXPERTS + self.ensemble.capacity)
        self._snapshot = self.master.snapshot
        self._confident: set[bool] = set()
        self._unlearned: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
        self._periods_trained = 0
        self.time = 0.0
        self.observation: Observation  # of the latest frame

    def predict(self, frame: Frame | Positions) -> Forecasts:
        # Resample everyone's recent past onto a fixed grid.
        self.time, self.observation = frame.time, self.builder.observe(frame)
        windows = self.observation.windows
        # Ask the mixture of straight lines and networks.
        lines = line_velocities(windows, self.space.dims)
        offsets = self.ensemble.mixture(windows, lines)
        # Size each ellipse by how hard the person is to forecast, and by the recent misses.
        difficulties = difficulty(windows, lines, self.observation.least_motion)
        self._unlearned = lines, offsets, difficulties
        return self._to_forecasts(offsets, self.calibration.covariances(difficulties))

    def learn(self) -> None:
        """Learn from what the latest frame revealed. It leaves the master's training to others."""
        latest, self._unlearned = self._unlearned, None
        if latest is None:
            return
        self._confident.update(self.observation.confident.tolist())
        if not self._outcomes.due(self.observation):
            return
        # Score earlier forecasts on what has happened, and only then let the master learn it.
        outcomes = self._outcomes.collect(self.builder.tracks, self.time)
        if len(outcomes.steps):
            self._score(outcomes, self.time)
        if not self.settings.frozen:
            self.master.offer(outcomes)
            self._snapshot = self.master.snapshot
            self.ensemble.pool.sync_master(self._snapshot.weights)
        # Note each expert's own forecast, to be scored later.
        self._expect(*latest)
        self.ensemble.mix()

    def train_if_due(self) -> None:
        """Train on the stream's time. The node calls `master.train` on a thread instead."""
        # The margin keeps rounding from moving a round when frames are exactly a period apart.
        if (periods := int(self.time / self.settings.train_period + 1e-3)) > self._periods_trained:
            self.master.train()
            self._periods_trained = periods

    def replay(self, frames: Iterable[F]) -> Iterator[tuple[F, Forecasts]]:
        """For people who are tracked already, so that several forecasters can be compared."""
        for frame in frames:
            forecasts = self.predict(frame)
            self.learn()
            self.train_if_due()
            yield frame, forecasts

    @property
    def only_unsure(self) -> bool:
        """Whether no box so far was confident, as when a detector leaves its scores unset."""
        return self._confident == {False}

    def apply_settings(self, settings: ForecasterSettings) -> None:
        """Take up the settings that may change at run time."""
        self.settings = self.builder.settings = settings
        self.master.settings = self.ensemble.settings = settings

    def learned(self) -> dict[str, Tensor]:
        snapshot = self.master.snapshot
        counts = {"counts": torch.tensor([snapshot.rounds, snapshot.steps])}
        # Format 1 calls the ensemble "panel".
        parts = {"panel": self.ensemble.learned(), "calibration": self.calibration.learned()}
        return counts | nested({"master": snapshot.weights, **parts})

    def resume(self, learned: dict[str, Tensor], upgrades: int = 0, upgrade: bool = False) -> None:
        """From a state that has seen so many `upgrades`. In one more, `pretrained` joins it."""
        panel = within(learned, "panel")
        if upgrade:
            panel, upgrades = with_pretrained(panel, parameters_of(self.pretrained)), upgrades + 1
        if upgrades != self.ensemble.upgrades:
            self.ensemble = Ensemble(self.pretrained, self.settings, self._method, upgrades)
            self.scoreboard = Scoreboard(self.ensemble.capacity)
            self._outcomes = Outcomes(self.space, EXPERTS + self.ensemble.capacity)
        self.master.resume(Snapshot(within(learned, "master"), *learned["counts"].tolist()))
        self._snapshot = self.master.snapshot
        self.ensemble.resume(panel)
        self.calibration.resume(within(learned, "calibration"))

    def _to_forecasts(self, offsets: np.ndarray, covariances: np.ndarray) -> Forecasts:
        """From the windows' units to pixels or metres."""
        seen, dims = self.observation, self.space.dims
        unit, now = max(seen.size), (seen.states + seen.corrections)[:, None]
        futures = now + offsets * unit
        futures[..., 2:] = np.maximum(futures[..., 2:], SMALLEST_SHARE * now[..., 2:])

        past = now + (seen.windows[..., :dims] - seen.windows[:, -1:, :dims]) * unit
        lengths = 1 + (seen.windows[..., dims] > 0.999).sum(axis=1)
        histories = [states[-k:] for states, k in zip(past, lengths.tolist(), strict=True)]
        covariances = covariances * unit**2
        if seen.range_covariances is not None:
            covariances += seen.range_covariances[:, None]
        futures, covariances = futures.astype(np.float32), covariances.astype(np.float32)
        covariances[..., ::2] += LEAST_VARIANCE
        member, rounds = self.ensemble.mixture.best_member, self._snapshot.rounds
        return Forecasts(seen.ids, histories, futures, covariances, member, rounds)

    def _expect(self, lines: np.ndarray, offsets: np.ndarray, difficulties: np.ndarray) -> None:
        experts = self.ensemble.expert_forecasts(self.observation.windows, lines)
        notes = np.zeros((EXPERTS + self.ensemble.capacity, *offsets.shape[:2], 2), np.float32)
        notes[PUBLISHED], notes[DIFFICULTY] = offsets[..., :2], difficulties[:, None, None]
        notes[EXPERTS:][: len(experts)] = experts[..., :2]
        self._outcomes.expect(self.observation, notes)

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
        member = self.scoreboard.rollback_target(self.ensemble.pool.size)
        if member and self._method.rollback:
            self.master.restart(self.ensemble.pool.member(member))


def load_forecasters(
    settings: ForecasterSettings, spaces: Iterable[str] = ("image", "ground")
) -> dict[str, Forecaster]:
    return {
        space: Forecaster(configured_network(settings, on_ground=space == "ground"), settings)
        for space in spaces
    }
