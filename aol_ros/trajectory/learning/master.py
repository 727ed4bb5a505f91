"""The master: the one network that keeps training on what the robot observes."""

from collections import deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.common.devices import choose_device
from aol_ros.trajectory.learning.optimizer import FlatAdamW
from aol_ros.trajectory.learning.outcomes import NewOutcomes
from aol_ros.trajectory.learning.rehearsal import rehearsals
from aol_ros.trajectory.learning.samples import Replay, Samples
from aol_ros.trajectory.methods import Method
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.settings import ForecasterSettings

PARTIAL_SHARE = 0.25  # at least this much of a batch is samples whose future is still arriving
AVERAGING = 0.3  # the latest round's share in the running average that the pool receives
FIRST_ROUNDS_S = 0.05  # each of the first rounds waits for so many more person-seconds of outcomes
FEWEST_PEOPLE = 6  # fewer count as so many, or rounds would be many seconds apart
INBOX_FRAMES = 1000
PAPER_LEARNING_RATE = 1e-3
PAPER_EPOCHS = 3

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Snapshot:
    """The master's latest weights, and the training rounds and gradient steps behind them."""

    weights: Weights
    rounds: int = 0
    steps: int = 0
    generation: int = 0  # which pretrained weights they grew from; see Ensemble


class Master:
    """Trains on one thread while another feeds it and reads its weights, with no lock.

    The two share only a queue and references to objects that never change once shared.
    """

    def __init__(self, network: nn.Module, settings: ForecasterSettings, method: Method) -> None:
        self.settings, self._method, self._space = settings, method, space_of(network)
        # It trains in evaluation mode, because samples of only a few people would ruin batch
        # norm's statistics.
        self._network = deepcopy(network).to(choose_device(settings.device)).eval()
        self._pretrained = deepcopy(network).eval()
        self._optimizer = FlatAdamW(self._network, self._space.loss)
        self._rng = np.random.default_rng(settings.seed)
        self._replay = Replay(self._space, settings.replay_size)
        self._inbox: deque[Samples] = deque(maxlen=INBOX_FRAMES)
        self._partial = Samples.blank(self._space)
        self._unsent: list[Samples] = []
        self._news = 0.0  # person-seconds of outcomes since the last samples were queued
        self.snapshot = Snapshot(parameters_of(network))
        self.restarts = 0
        self._restart_from: deque[tuple[Weights, int]] = deque(maxlen=1)

    def offer(self, outcomes: NewOutcomes) -> None:
        """Queue new samples for the next training round, once there are enough to be worth one."""
        if self._method.partial_futures:
            self._partial = outcomes.partial
        if len(outcomes.finished):
            self._unsent.append(outcomes.finished)
        if people := len(outcomes.steps) / len(self._space.ahead):
            self._news += outcomes.seconds * max(people, FEWEST_PEOPLE)
        # The paper trains on every new sample. With a replay memory, rarer rounds learn as much.
        needed = min(self._space.round_seconds, self.snapshot.rounds * FIRST_ROUNDS_S)
        if self._news > needed * self._method.replay and (
            self._unsent or self._method.partial_futures
        ):
            self._inbox.append(Samples.join([Samples.blank(self._space), *self._unsent]))
            self._unsent, self._news = [], 0.0

    def resume(self, snapshot: Snapshot) -> None:
        """Continue training from these weights. Do not call this while `train` is running."""
        with torch.no_grad():
            for name, weights in self._network.named_parameters():
                weights.copy_(snapshot.weights[name])
        self._optimizer = FlatAdamW(self._network, self._space.loss)
        self.snapshot = snapshot

    def restart(self, weights: Weights, generation: int) -> None:
        """Roll back to these weights at the start of the next round.

        The replay memory is kept, because the master would overfit the few newest samples.
        """
        self._restart_from.append(
            ({name: each.clone() for name, each in weights.items()}, generation)
        )
        self.restarts += 1

    def train(self, pause: Callable[[], None] = lambda: None) -> None:
        """Train for one round, but only if there are new outcomes, to avoid overfitting.

        `pause` is called before each gradient step, and may wait for a better moment.
        """
        if self._restart_from:
            weights, generation = self._restart_from.pop()
            self.resume(replace(self.snapshot, weights=weights, generation=generation))
        if not self._inbox:
            return
        newest = Samples.join([self._inbox.popleft() for _ in range(len(self._inbox))])
        self._replay.add(newest)
        partial, settings, method = self._partial, self.settings, self._method
        if not len(partial) + len(self._replay):
            return
        rate = settings.learning_rate if method.replay else PAPER_LEARNING_RATE
        steps = settings.train_steps if method.replay else PAPER_EPOCHS
        for batch in self._batches(partial, steps) if method.replay else [newest] * steps:
            pause()
            self._optimizer.step(
                batch.half_mirrored(self._space) if method.mirroring else batch, rate
            )
        before, share = self.snapshot, AVERAGING if method.averaging else 1.0
        if not self._optimizer.weights.sum().isfinite():
            self.restart(before.weights, before.generation)
            return
        averaged = {
            name: before.weights[name].lerp(trained.detach().cpu(), share)
            for name, trained in self._network.named_parameters()
        }
        self.snapshot = Snapshot(
            averaged, before.rounds + 1, before.steps + steps, before.generation
        )

    def _batches(self, partial: Samples, count: int) -> list[Samples]:
        size, past, rng = self.settings.batch_size, len(self._replay), self._rng
        share = max(PARTIAL_SHARE, len(partial) / (len(partial) + past)) if len(partial) else 0
        fresh = round(size * share)
        drawn = Samples.join(
            [
                part
                for _ in range(count)
                for part in (partial.draw(fresh, rng), self._replay.draw(size - fresh, rng))
            ]
        )
        # Members forecast both with and without the camera's motion, so half of the batch trains
        # without it. Rows are taken in pairs because every other row is mirrored afterwards.
        drawn.windows[np.arange(len(drawn)) % size % 4 < 2, :, self._space.aids] = 0
        if (
            self._method.rehearsal
            and (rows := rng.random(len(drawn)) < self._space.rehearsed).any()
        ):
            drawn.windows[rows], drawn.futures[rows] = rehearsals(
                self._pretrained, drawn.windows[rows], self._space, rng
            )
        return [drawn[start : start + size] for start in range(0, len(drawn), size)]


def parameters_of(network: nn.Module) -> Weights:
    return {name: weights.detach().clone() for name, weights in network.named_parameters()}
