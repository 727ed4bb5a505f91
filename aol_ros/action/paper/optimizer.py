"""The paper's optimiser."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

LEARNING_RATE = 1e-3
DECAY = 0.9
DECAYS = 10  # how often DECAY is applied in one training run; the paper does not say


class DecayingAdam:
    def __init__(self, parameters: Iterable[nn.Parameter], steps: int) -> None:
        self._optimizer = torch.optim.Adam(parameters, LEARNING_RATE, fused=True)
        self._schedule = torch.optim.lr_scheduler.ExponentialLR(
            self._optimizer, DECAY ** (DECAYS / steps)
        )

    def step(self, loss: Tensor) -> None:
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        self._schedule.step()
