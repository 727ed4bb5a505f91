"""A small perceptron that can also run the weights of a whole pool at once."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn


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

    def forward_all(self, weights: Mapping[str, Tensor], prefix: str, inputs: Tensor) -> Tensor:
        for name, layer in self.named_children():
            is_linear = isinstance(layer, nn.Linear)
            inputs = linear_all(weights, f"{prefix}.{name}", inputs) if is_linear else layer(inputs)
        return inputs


def linear_all(weights: Mapping[str, Tensor], layer: str, inputs: Tensor) -> Tensor:
    """From (n, in) or (members, n, in) to (members, n, out)."""
    matrices, biases = weights[f"{layer}.weight"], weights[f"{layer}.bias"]
    return torch.baddbmm(biases[:, None], inputs.expand(len(matrices), -1, -1), matrices.mT)
