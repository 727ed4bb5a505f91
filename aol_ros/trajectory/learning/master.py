"""The master: the one network that keeps training on what the robot observes."""

from collections import deque
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.common.devices import choose_device
from aol_ros.trajectory.learning.optimizer import FlatAdamW
from aol_ros.trajectory.learning.outcomes import NewOutcomes
from aol_ros.trajectory.learning.samples import Replay, Samples
from aol_ros.trajectory.methods import Method
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.settings import ForecasterSettings

PARTIAL_SHARE = 0.25  # at least this much of a batch is samples whose future is still arriving
AVERAGING = 0.1  # the latest round's share in the running average that the pool receives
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


class Master:
    """Trains on one thread while another feeds it and reads its weights, with no lock.

    The two share only a queue and references to objects that never change once shared.
    """

    def __init__(self, network: nn.Module, settings: ForecasterSettings, method: Method) -> None:
        self.settings, self._method, self._space = settings, method, space_of(network)
        # It trains in evaluation mode, because samples of only a few people would ruin batch
        # norm's statistics.
        self._network = deepcopy(network).to(choose_device(settings.device)).eval()
        self._optimizer = FlatAdamW(self._network, self._space.loss)
        self._rng = np.random.default_rng(settings.seed)
        self._replay = Replay(self._space, settings.replay_size)
        self._inbox: deque[Samples] = deque(maxlen=INBOX_FRAMES)
        self._partial = Samples.blank(self._space)
        self.snapshot = Snapshot(parameters_of(network))
        self.restarts = 0
        self._restart_from: deque[Weights] = deque(maxlen=1)

    def offer(self, outcomes: NewOutcomes) -> None:
        """Queue new samples for the next training round."""
        if self._method.partial_futures:
            self._partial = outcomes.partial
        if len(outcomes.finished) or (len(outcomes.steps) and self._method.partial_futures):
            self._inbox.append(outcomes.finished)

    def resume(self, snapshot: Snapshot) -> None:
        """Continue training from these weights. Do not call this while `train` is running."""
        with torch.no_grad():
            for name, weights in self._network.named_parameters():
                weights.copy_(snapshot.weights[name])
        self._optimizer = FlatAdamW(self._network, self._space.loss)
        self.snapshot = snapshot

    def restart(self, weights: Weights) -> None:
        """Roll back to these weights at the start of the next round.

        The replay memory is kept, because the master would overfit the few newest samples.
        """
        self._restart_from.append({name: each.clone() for name, each in weights.items()})
        self.restarts += 1

    def train(self) -> None:
        """Train for one round, but only if there are new outcomes, to avoid overfitting."""
        if self._restart_from:
            self.resume(replace(self.snapshot, weights=self._restart_from.pop()))
        if not self._inbox:
            return
        newest = Samples.join([self._inbox.popleft() for _ in range(len(self._inbox))])
        self._replay.add(newest)
        partial, settings, method = self._partial, self.settings, self._method
        if not len(partial) + len(self._replay):
            return
        rate = settings.learning_rate if method.replay else PAPER_LEARNING_RATE
        steps = settings.train_steps if method.replay else PAPER_EPOCHS
        for _ in range(steps):
            batch = self._batch(partial) if method.replay else newest
            batch = batch.half_mirrored(self._space) if method.mirroring else batch
            self._optimizer.step(batch, rate)
        before, share = self.snapshot, AVERAGING if method.averaging else 1.0
        if not self._optimizer.weights.sum().isfinite():
            self.restart(before.weights)
            return
        averaged = {
            name: before.weights[name].lerp(trained.detach().cpu(), share)
            for name, trained in self._network.named_parameters()
        }
        self.snapshot = Snapshot(averaged, before.rounds + 1, before.steps + steps)

    def _batch(self, partial: Samples) -> Samples:
        size, past = self.settings.batch_size, len(self._replay)
        share = max(PARTIAL_SHARE, len(partial) / (len(partial) + past)) if len(partial) else 0
        fresh = round(size * share)
        replayed = self._replay.draw(size - fresh, self._rng)
        batch = Samples.join([partial.draw(fresh, self._rng), replayed])
        # Members forecast both with and without the camera's motion, so half of the batch trains
        # without it. Rows are taken in pairs because every other row is mirrored afterwards.
        batch.windows[np.arange(size) % 4 < 2, :, self._space.aids] = 0
        return batch


def parameters_of(network: nn.Module) -> Weights:
    return {name: weights.detach().clone() for name, weights in network.named_parameters()}
