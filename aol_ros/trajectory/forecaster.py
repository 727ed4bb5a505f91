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
from aol_ros.trajectory.ensemble.lines import RECENT, USUAL, line_forecasts, line_velocities
from aol_ros.trajectory.ensemble.mixture import Answer
from aol_ros.trajectory.ensemble.notes import notes_of, read_notes, write_notes
from aol_ros.trajectory.ensemble.pool import MASTER
from aol_ros.trajectory.ensemble.scoreboard import Scoreboard
from aol_ros.trajectory.forecasts import Forecasts, Modes, squared_radii
from aol_ros.trajectory.futures import LOGIT, MODES, SINGLE, covariances_of
from aol_ros.trajectory.kinds import kinds_of
from aol_ros.trajectory.learning.master import Master, Snapshot, parameters_of
from aol_ros.trajectory.learning.outcomes import NewOutcomes, Outcomes
from aol_ros.trajectory.methods import METHODS, Method
from aol_ros.trajectory.networks.loading import configured_network, space_of
from aol_ros.trajectory.observation import Observation
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.uncertainty import Calibration, guessed_covariances

THINNING = 1.6  # online, samples are this much further apart than in pretraining, to save time
SMALLEST_SHARE = 0.1  # of its present size, below which no forecast box shrinks
LEAST_VARIANCE = 1e-5  # keeps a covariance invertible when it is rounded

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
        self._start_scoring()
        self._snapshot = self.master.snapshot
        self._confident: set[bool] = set()
        self._unlearned = False
        self._asked: tuple[np.ndarray, Answer, np.ndarray] | None = None
        self._periods_trained = 0
        self.time = 0.0
        self.observation: Observation  # of the latest frame
        self.kinds: np.ndarray  # of its people

    def predict(self, frame: Frame | Positions) -> Forecasts:
        self.observe(frame)
        _, answer, covariances = self._asked = self._ask()
        # Each one's ellipses are corrected by the misses of their kind.
        return self._to_forecasts(answer, self.calibration(covariances, self.kinds))

    def observe(self, frame: Frame | Positions) -> None:
        """Resample everyone's recent past onto a fixed grid. This is all that `learn` needs."""
        self.time, self.observation = frame.time, self.builder.observe(frame)
        self._unlearned, self._asked = True, None

    def learn(self) -> None:
        """Learn from what the latest frame revealed. It leaves the master's training to others."""
        if not self._unlearned:
            return
        self._unlearned = False
        self._confident.update(self.observation.confident.tolist())
        if not self._outcomes.due(self.observation, THINNING):
            return
        latest = self._asked or self._ask()
        # Score earlier forecasts on what has happened, and only then let the master learn it.
        outcomes = self._outcomes.collect(self.builder.tracks, self.time)
        if len(outcomes.steps):
            self._score(outcomes, self.time)
        if not self.settings.frozen:
            self.master.offer(outcomes)
            self._snapshot = self.master.snapshot
            self.ensemble.sync_master(self._snapshot)
        # Note each expert's own forecast, to be scored later.
        self._expect(*latest)
        if not self.settings.frozen:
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
        counts = {"counts": torch.tensor([snapshot.rounds, snapshot.steps, snapshot.generation])}
        parts = {"ensemble": self.ensemble.learned(), "calibration": self.calibration.learned()}
        return counts | nested({"master": snapshot.weights, **parts})

    def resume(self, learned: dict[str, Tensor], upgrades: int = 0, upgrade: bool = False) -> None:
        """From a state that has seen so many `upgrades`. In one more, `pretrained` joins it."""
        ensemble, upgrades = within(learned, "ensemble"), upgrades + upgrade
        if upgrade:
            ensemble = with_pretrained(ensemble, parameters_of(self.pretrained), upgrades)
        if upgrades != self.ensemble.upgrades:
            self.ensemble = Ensemble(self.pretrained, self.settings, self._method, upgrades)
            self._start_scoring()
        self.master.resume(Snapshot(within(learned, "master"), *learned["counts"].tolist()))
        self._snapshot = self.master.snapshot
        self.ensemble.resume(ensemble)
        self.calibration.resume(within(learned, "calibration"))

    def _ask(self) -> tuple[np.ndarray, Answer, np.ndarray]:
        """Tell what kind of mover each one is, and ask the mixture that has suited that kind."""
        windows = self.observation.windows
        lines = line_velocities(windows, self.space.dims)
        self.kinds = self._kinds(windows, lines)
        answer = self.ensemble.mixture(windows, lines, self.kinds)
        return lines, answer, self._own_covariances(answer, lines)

    def _kinds(self, windows: np.ndarray, lines: np.ndarray) -> np.ndarray:
        space = self.space
        recent, usual = space.in_metres(lines[[RECENT, USUAL]], windows) / space.step
        return kinds_of(recent, usual, space.step * windows[..., space.dims].sum(axis=1))

    def _own_covariances(self, answer: Answer, lines: np.ndarray) -> np.ndarray:
        if answer.futures is not None:
            return covariances_of(answer.futures[:, SINGLE])
        seen, shape, horizon = self.observation, self.space.miss_shape, len(self.space.ahead)
        return guessed_covariances(seen.windows, lines, seen.least_motion, shape, horizon)

    def _to_forecasts(self, answer: Answer, covariances: np.ndarray) -> Forecasts:
        """From the windows' units to pixels or metres."""
        seen, dims = self.observation, self.space.dims
        unit, now = max(seen.size), (seen.states + seen.corrections)[:, None]
        futures = (now + answer.offsets * unit).astype(np.float32)
        futures[..., 2:] = np.maximum(futures[..., 2:], SMALLEST_SHARE * now[..., 2:])

        past = now + (seen.windows[..., :dims] - seen.windows[:, -1:, :dims]) * unit
        lengths = 1 + (seen.windows[..., dims] > 0.999).sum(axis=1)
        histories = [states[-k:] for states, k in zip(past, lengths.tolist(), strict=True)]
        least = np.array([[[LEAST_VARIANCE, 0, LEAST_VARIANCE]]], np.float32)
        if seen.range_covariances is not None:
            least = least + seen.range_covariances[:, None].astype(np.float32)
        covariances = (covariances * unit**2 + least).astype(np.float32)

        several = None
        if answer.futures is not None and (modes := answer.futures[:, MODES]).shape[1]:
            modes = modes[np.arange(len(modes))[:, None], (-modes[..., 0, LOGIT]).argsort()]
            paths = (now[:, None] + modes[..., :2] * unit).astype(np.float32)
            spreads = covariances_of(modes) * unit**2 + least[:, None]
            odds = np.exp(modes[..., 0, LOGIT])  # which are bounded
            several = Modes(odds / odds.sum(axis=1, keepdims=True), paths, spreads)
        member, rounds = self.ensemble.mixture.best_member, self._snapshot.rounds
        return Forecasts(seen.ids, histories, futures, covariances, member, rounds, several=several)

    def _start_scoring(self) -> None:
        members = self.ensemble.pool.capacity
        self.scoreboard = Scoreboard(members)
        self._outcomes = Outcomes(self.space, notes_of(members).start)

    def _expect(self, lines: np.ndarray, answer: Answer, covariances: np.ndarray) -> None:
        if self.settings.frozen:  # no member is asked; should learning go on, all will count alike
            members = answer.offsets[None].repeat(self.ensemble.pool.size, axis=0)
        else:
            members = self.ensemble.members_offsets(self.observation.windows)
        lines = line_forecasts(lines, len(self.space.ahead))
        offsets = [answer.offsets[None], lines, answer.pretrained[None], members]
        notes = write_notes(self.kinds, covariances, offsets, self.ensemble.pool.capacity)
        self._outcomes.expect(self.observation, notes)

    def _score(self, outcomes: NewOutcomes, now: float) -> None:
        ensemble, steps = self.ensemble, outcomes.steps
        misses = read_notes(outcomes.notes, outcomes.offsets)
        radii = squared_radii(misses.published, misses.covariances)
        self.calibration.score(misses.kinds, steps, radii, outcomes.seconds, now)
        members = ExpertErrors.of(misses.members, ensemble.mean(misses.members), steps)
        if not self.settings.frozen:
            ensemble.score(members, now)
        # The pool is judged by its new shares, so that it is trusted as soon as it has adapted.
        experts = np.hstack([misses.experts, ensemble.mean(misses.members)[:, None]])
        evidence = ExpertErrors.of(experts, misses.published, steps)
        published = float(evidence.blended.sum())
        self.scoreboard.add(published, evidence.errors, members.errors, len(steps), now)
        if self.settings.frozen:
            return
        seconds = outcomes.seconds / len(self.space.ahead)
        ensemble.gate.score(evidence, misses.kinds, seconds, now, self.settings.error_memory)
        if (copy := ensemble.review(now)) is not None:
            self._outcomes.inherit(notes_of(copy), notes_of(MASTER))
            self.scoreboard.inherit(copy, MASTER)
        member = self.scoreboard.rollback_target(ensemble.pool.size)
        if member and self._method.rollback:
            self.master.restart(ensemble.pool.member(member), int(ensemble.generations[member]))


def load_forecasters(
    settings: ForecasterSettings, spaces: Iterable[str] = ("image", "ground")
) -> dict[str, Forecaster]:
    return {
        space: Forecaster(configured_network(settings, on_ground=space == "ground"), settings)
        for space in spaces
    }
