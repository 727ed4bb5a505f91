"""Gradient descent on samples."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from aol_ros.trajectory.losses import Loss
from aol_ros.trajectory.samples import Samples

MAX_GRADIENT_NORM = 1.0


class Adam:
    """Torch's function, for its optimizer classes take 1.5 s and 70 MB to load a compiler."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float = 0.0) -> None:
        self._weight_decay = weight_decay
        self._states = [
            (each, torch.zeros_like(each), torch.zeros_like(each), each.new_zeros(()))
            for each in parameters
        ]
        self.device = self._states[0][0].device

    @torch.no_grad()
    def step(self, rate: float) -> None:
        used = [(state[0].grad, *state) for state in self._states if state[0].grad is not None]
        gradients, weights, means, squares, counts = map(list, zip(*used, strict=True))
        adamw(
            weights,
            gradients,
            means,
            squares,
            [],
            counts,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self._weight_decay,
            eps=1e-8,
            maximize=False,
        )


def descend(network: nn.Module, adam: Adam, batch: Samples, objective: Loss, rate: float) -> float:
    """One gradient step; returns the loss before it."""
    windows, futures = (torch.from_numpy(x).to(adam.device) for x in (batch.windows, batch.futures))
    loss = objective(network(windows), windows, futures)
    network.zero_grad()
    loss.backward()
    if nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM, foreach=True).isfinite():
        adam.step(rate)
    return loss.item()
