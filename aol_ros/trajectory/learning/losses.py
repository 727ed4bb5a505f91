"""What networks are trained to minimise. Futures are as in `Samples`."""

from collections.abc import Callable

import torch
from torch import Tensor

from aol_ros.trajectory.learning.samples import WEIGHT

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


def displacement_loss(forecasts: Tensor, futures: Tensor, emphasis: Tensor) -> Tensor:
    """Mean distance over the known steps. Unlike squared error, it shrugs off id switches."""
    known, miss = futures[..., WEIGHT], forecasts - futures[..., :WEIGHT]
    distance = miss[..., :2].norm(dim=-1)
    if miss.shape[-1] > 2:  # a box's size
        distance = distance + 0.25 * miss[..., 2:].norm(dim=-1)
    weight = emphasis / torch.arange(3, miss.shape[1] + 3, device=miss.device).sqrt()
    return 100 * (distance * weight * known).sum() / known.sum().clamp(min=1)


def corner_loss(forecasts: Tensor, _windows: Tensor, futures: Tensor) -> Tensor:
    """Squared error of the box's corners, which JAAD's protocol scores."""
    known, miss = futures[..., WEIGHT] == 1, forecasts - futures[..., :WEIGHT]
    squares = miss[..., :2].square().sum(dim=-1) + miss[..., 2:].square().sum(dim=-1) / 4
    return 1000 * (squares * known).sum() / known.sum().clamp(min=1)
