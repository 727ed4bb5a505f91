"""The network that keeps training."""

from collections import deque
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.trajectory.network import displacement_loss
from aol_ros.trajectory.outcomes import Arrivals
from aol_ros.trajectory.samples import Replay, Samples
from aol_ros.trajectory.settings import ForecasterSettings

RECENT_SHARE = 0.25  # of each batch, drawn from samples whose future is still arriving
AVERAGING = 0.1  # weight of the latest round in the weights that are handed out
MAX_GRADIENT_NORM = 1.0
INBOX_FRAMES = 1000


@dataclass(frozen=True)
class Snapshot:
    rounds: int
    weights: dict[str, Tensor]


class Master:
    """Trains on one thread while another feeds it and reads its weights, with no lock.

    The two share only a queue and references to objects that never change once shared.
    """

    def __init__(self, network: nn.Module, settings: ForecasterSettings) -> None:
        self._settings = settings
        self._network = deepcopy(network)
        self._optimizer = torch.optim.Adam(self._network.parameters(), settings.learning_rate)
        self._rng = np.random.default_rng(settings.seed)
        self._replay = Replay(settings.replay_size)
        self._inbox: deque[Samples] = deque(maxlen=INBOX_FRAMES)
        self._recent = Samples.blank()
        self.snapshot = Snapshot(0, deepcopy(network.state_dict()))

    def offer(self, arrivals: Arrivals) -> None:
        self._recent = arrivals.partial
        if len(arrivals.errors) or len(arrivals.finished):
            self._inbox.append(arrivals.finished)

    def train(self) -> None:
        """One round. Without news it does nothing, so that an idle master cannot overfit."""
        if not self._inbox:
            return
        for _ in range(len(self._inbox)):
            self._replay.add(self._inbox.popleft())
        recent, past = self._recent, self._replay.samples
        if not len(recent) + len(past):
            return
        for _ in range(self._settings.train_steps):
            descend(self._network, self._optimizer, self._batch(recent, past))
        before = self.snapshot
        averaged = {
            name: before.weights[name].lerp(weights, AVERAGING)
            for name, weights in self._network.state_dict().items()
        }
        self.snapshot = Snapshot(before.rounds + 1, averaged)

    def _batch(self, recent: Samples, past: Samples) -> Samples:
        size = self._settings.batch_size
        share = max(RECENT_SHARE, len(recent) / (len(recent) + len(past))) if len(recent) else 0
        fresh = round(size * share)
        return Samples.join([recent.draw(fresh, self._rng), past.draw(size - fresh, self._rng)])


def descend(network: nn.Module, optimizer: torch.optim.Optimizer, batch: Samples) -> float:
    """One gradient step; returns the loss before it."""
    windows, futures = torch.from_numpy(batch.windows), torch.from_numpy(batch.futures)
    loss = displacement_loss(network(windows), windows, futures)
    optimizer.zero_grad()
    loss.backward()
    if nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM).isfinite():
        optimizer.step()
    return loss.item()
