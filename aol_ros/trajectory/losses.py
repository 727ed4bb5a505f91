"""What networks are trained to minimise. Futures are as in `Samples`."""

from collections.abc import Callable

import torch
from torch import Tensor

from aol_ros.trajectory.samples import WEIGHT
from aol_ros.trajectory.windows import BOX, HORIZON_STEPS

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


def displacement_loss(forecasts: Tensor, windows: Tensor, futures: Tensor) -> Tensor:
    """Mean distance over the known steps. Unlike squared error, it shrugs off id switches."""
    known, miss = futures[..., WEIGHT], forecasts - futures[..., :WEIGHT]
    distance = miss[..., :2].norm(dim=-1) + 0.25 * miss[..., 2:].norm(dim=-1)
    # Between pixels, which favour close people, and box heights, which favour distant ones.
    height = windows[:, -1, BOX][:, 3:]
    weight = (height + 0.02).rsqrt() / torch.arange(3, HORIZON_STEPS + 3, device=miss.device).sqrt()
    return 100 * (distance * weight * known).sum() / known.sum().clamp(min=1)


def corner_loss(forecasts: Tensor, _windows: Tensor, futures: Tensor) -> Tensor:
    """Squared error of the box's corners, which JAAD's protocol scores."""
    known, miss = futures[..., WEIGHT] == 1, forecasts - futures[..., :WEIGHT]
    squares = miss[..., :2].square().sum(dim=-1) + miss[..., 2:].square().sum(dim=-1) / 4
    return 1000 * (squares * known).sum() / known.sum().clamp(min=1)
