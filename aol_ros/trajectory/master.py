"""The network that keeps training."""

from collections import deque
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.devices import choose_device
from aol_ros.trajectory.losses import Loss, displacement_loss
from aol_ros.trajectory.methods import Method
from aol_ros.trajectory.outcomes import Arrivals
from aol_ros.trajectory.samples import Replay, Samples
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.weights import channels_for
from aol_ros.trajectory.windows import CAMERA

PARTIAL_SHARE = 0.25  # of each batch, drawn from samples whose future is still arriving
AVERAGING = 0.1  # weight of the latest round in the weights that are handed out
MAX_GRADIENT_NORM = 1.0
INBOX_FRAMES = 1000
PAPER_LEARNING_RATE = 1e-3
PAPER_EPOCHS = 3

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Snapshot:
    rounds: int
    weights: Weights


class Master:
    """Trains on one thread while another feeds it and reads its weights, with no lock.

    The two share only a queue and references to objects that never change once shared.
    """

    def __init__(self, network: nn.Module, settings: ForecasterSettings, method: Method) -> None:
        self._settings, self._method = settings, method
        # In evaluation mode throughout: a few people's samples would wreck batch norm's statistics.
        self._network = deepcopy(network).to(choose_device(settings.device)).eval()
        rate = settings.learning_rate if method.replay else PAPER_LEARNING_RATE
        self._optimizer = torch.optim.Adam(self._network.parameters(), rate, fused=True)
        self._rng = np.random.default_rng(settings.seed)
        self._replay = Replay(settings.replay_size, channels_for(network))
        self._inbox: deque[Samples] = deque(maxlen=INBOX_FRAMES)
        self._partial = Samples.blank(0, channels_for(network))
        self.snapshot = Snapshot(0, parameters_of(network))

    def offer(self, arrivals: Arrivals) -> None:
        if self._method.partial_futures:
            self._partial = arrivals.partial
        if len(arrivals.finished) or (len(arrivals.steps) and self._method.partial_futures):
            self._inbox.append(arrivals.finished)

    def train(self) -> None:
        """One round. Without news it does nothing, so that an idle master cannot overfit."""
        if not self._inbox:
            return
        newest = Samples.join([self._inbox.popleft() for _ in range(len(self._inbox))])
        self._replay.add(newest)
        if not len(self._partial) + len(self._replay):
            return
        method = self._method
        for _ in range(self._settings.train_steps if method.replay else PAPER_EPOCHS):
            batch = self._batch(self._partial) if method.replay else newest
            batch = batch.half_mirrored() if method.mirroring else batch
            descend(self._network, self._optimizer, batch, displacement_loss)
        before, share = self.snapshot, AVERAGING if method.averaging else 1.0
        averaged = {
            name: before.weights[name].lerp(weights.detach().cpu(), share)
            for name, weights in self._network.named_parameters()
        }
        self.snapshot = Snapshot(before.rounds + 1, averaged)

    def _batch(self, partial: Samples) -> Samples:
        size, past = self._settings.batch_size, len(self._replay)
        share = max(PARTIAL_SHARE, len(partial) / (len(partial) + past)) if len(partial) else 0
        fresh = round(size * share)
        replayed = self._replay.draw(size - fresh, self._rng)
        batch = Samples.join([partial.draw(fresh, self._rng), replayed])
        batch.windows[np.arange(size) % 4 < 2, :, CAMERA] = 0  # members are asked without it too
        return batch


def parameters_of(network: nn.Module) -> Weights:
    return {name: weights.detach().clone() for name, weights in network.named_parameters()}


def descend(
    network: nn.Module, optimizer: torch.optim.Optimizer, batch: Samples, objective: Loss
) -> float:
    """One gradient step; returns the loss before it."""
    device = optimizer.param_groups[0]["params"][0].device
    windows, futures = (torch.from_numpy(x).to(device) for x in (batch.windows, batch.futures))
    loss = objective(network(windows), windows, futures)
    optimizer.zero_grad()
    loss.backward()
    if nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM, foreach=True).isfinite():
        optimizer.step()
    return loss.item()
