"""Radial basis function layers: equation 5 of the paper."""

import torch
from torch import Tensor, nn


class Kernels(nn.Module):
    """Gaussian kernels: from (..., inputs) to their responses (..., count)."""

    def __init__(self, inputs: int, count: int, spread: float) -> None:
        super().__init__()
        self.centres = nn.Parameter(spread * torch.randn(count, inputs))
        # The initial width grows with the dimension, so that every kernel responds and can learn.
        self.log_width = nn.Parameter(torch.full((count,), 2 * inputs * spread**2).log())

    def forward(self, x: Tensor) -> Tensor:
        squares = x.square().sum(dim=-1, keepdim=True) + self.centres.square().sum(dim=-1)
        return ((2 * x @ self.centres.T - squares) / self.log_width.exp()).exp()


class RbfOutput(nn.Module):
    """Each position of a sub-vector has its own kernels: (..., positions, hidden) to scalars."""

    def __init__(self, positions: int, hidden: int, count: int) -> None:
        super().__init__()
        # All positions start with the same centres, because they read the state of one shared LSTM.
        self.centres = nn.Parameter(0.5 * torch.randn(count, hidden).repeat(positions, 1, 1))
        self.log_width = nn.Parameter(torch.full((positions, count), hidden / 4).log())
        self.heights = nn.Parameter(torch.full((positions, count), 2 / count))

    def forward(self, hidden: Tensor) -> Tensor:
        products = torch.einsum("...ph,pkh->...pk", hidden, self.centres)
        squares = hidden.square().sum(dim=-1, keepdim=True) + self.centres.square().sum(dim=-1)
        return (((2 * products - squares) / self.log_width.exp()).exp() * self.heights).sum(dim=-1)
