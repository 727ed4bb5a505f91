"""A small perceptron that can also run the weights of a whole pool at once."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.trajectory.futures import Array


class Perceptron(nn.Sequential):
    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__(
            nn.Linear(inputs, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, outputs),
        )

    def forward_all(self, weights: Mapping[str, Array], prefix: str, inputs: Array) -> Array:
        for index in range(0, len(self), 2):
            inputs = linear_all(weights, f"{prefix}.{index}", _silu(inputs) if index else inputs)
        return inputs


def _silu(values: Array) -> Array:
    if isinstance(values, Tensor):
        return nn.functional.silu(values)
    divisors = np.negative(values)
    np.exp(divisors, out=divisors)
    divisors += 1
    return np.divide(values, divisors, out=divisors)


def linear_all(weights: Mapping[str, Array], layer: str, inputs: Array) -> Array:
    """From (n, in) or (members, n, in) to (members, n, out)."""
    matrices, biases = weights[f"{layer}.weight"], weights[f"{layer}.bias"][:, None]
    if isinstance(inputs, Tensor):
        return torch.baddbmm(biases, inputs.expand(len(matrices), -1, -1), matrices.mT)
    outputs = inputs @ matrices.swapaxes(1, 2)
    outputs += biases
    return outputs
