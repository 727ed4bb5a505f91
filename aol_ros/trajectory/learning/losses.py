"""The losses that networks are trained on. `futures` is laid out as in `Samples`."""

from collections.abc import Callable

import torch
from torch import Tensor

from aol_ros.trajectory.learning.samples import WEIGHT

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]  # of forecasts, windows and futures


def displacement_loss(forecasts: Tensor, futures: Tensor, emphasis: Tensor) -> Tensor:
    """The weighted mean distance over the observed steps; `emphasis` (n, 1) weighs the samples.

    Distance is used, not its square, so that the huge miss of an id switch does not dominate a
    batch. Later steps weigh less, because their misses are larger.
    """
    known, miss = futures[..., WEIGHT], forecasts - futures[..., :WEIGHT]
    distance = miss[..., :2].norm(dim=-1)
    if miss.shape[-1] > 2:  # boxes also have a width and a height
        distance = distance + 0.25 * miss[..., 2:].norm(dim=-1)
    weight = emphasis / torch.arange(3, miss.shape[1] + 3, device=miss.device).sqrt()
    return 100 * (distance * weight * known).sum() / known.sum().clamp(min=1)


def corner_loss(forecasts: Tensor, _windows: Tensor, futures: Tensor) -> Tensor:
    """Squared error of the box's corners, which JAAD's protocol scores."""
    known, miss = futures[..., WEIGHT] == 1, forecasts - futures[..., :WEIGHT]
    squares = miss[..., :2].square().sum(dim=-1) + miss[..., 2:].square().sum(dim=-1) / 4
    return 1000 * (squares * known).sum() / known.sum().clamp(min=1)
