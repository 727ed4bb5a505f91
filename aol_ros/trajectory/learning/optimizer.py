"""Gradient descent on samples."""

from math import isfinite

import torch
from torch import nn
from torch.optim.adamw import adamw

from aol_ros.trajectory.learning.losses import Loss
from aol_ros.trajectory.learning.samples import Samples

MAX_GRADIENT_NORM = 1.0


class FlatAdamW:
    """AdamW on one flat vector, so that a step takes only a few calls into torch.

    The network's parameters become views of that vector. This calls torch's `adamw` function,
    because the optimizer classes import a compiler, which costs 1.5 s and 70 MB.
    """

    def __init__(self, network: nn.Module, loss: Loss, weight_decay: float = 0.0) -> None:
        self._network, self._loss, self._weight_decay = network, loss, weight_decay
        trained = [each for each in network.parameters() if each.requires_grad]
        self.weights = nn.utils.parameters_to_vector(trained).detach()
        self._gradient, self._mean, self._square = self.weights.new_zeros(3, len(self.weights))
        self._count = self.weights.new_zeros(())
        sizes = [each.numel() for each in trained]
        parts = zip(trained, self.weights.split(sizes), self._gradient.split(sizes), strict=True)
        for parameter, weights, gradient in parts:
            parameter.data, parameter.grad = weights.view_as(parameter), gradient.view_as(parameter)

    def step(self, batch: Samples, rate: float) -> float:
        """Take one step, unless the gradient is not finite. Returns the loss before the step."""
        device = self.weights.device
        windows, futures = (torch.from_numpy(x).to(device) for x in (batch.windows, batch.futures))
        loss = self._loss(self._network(windows), windows, futures)
        self._gradient.zero_()
        loss.backward()
        if isfinite(norm := self._gradient.dot(self._gradient).item() ** 0.5):
            self._gradient *= MAX_GRADIENT_NORM / max(norm, MAX_GRADIENT_NORM)
            adamw(
                [self.weights],
                [self._gradient],
                [self._mean],
                [self._square],
                [],
                [self._count],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self._weight_decay,
                eps=1e-8,
                maximize=False,
            )
        return loss.item()
