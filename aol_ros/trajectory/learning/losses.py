"""The losses that networks are trained on. `futures` is laid out as in `Samples`."""

from collections.abc import Callable

import torch
from torch import Tensor

from aol_ros.trajectory.forecasts import CHI2_90
from aol_ros.trajectory.futures import MODES, SINGLE

WEIGHT = -1  # the channel of a future that says how much a step counts; 0 until it is known
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]  # of forecasts, windows and futures

SCORED_STEPS = slice(1, None, 2)  # of covariances and modes; the steps between would only cost time
TELLING_STEPS = 8  # of those, over which the closest mode is told: 3.2 s
PATH_WEIGHT, ODDS_WEIGHT, LIKELIHOOD_WEIGHT = 20.0, 0.5, 0.3
LOSERS_SHARE = 0.005  # of the pull, so that a mode that is never the closest finds its way back
LIKELIHOOD_PULL = 0.1  # the share of the likelihood's gradient that moves the modes
TAILS = 50  # degrees of freedom of the density that is trained, so that a wild miss counts for less


def displacement_loss(forecasts: Tensor, futures: Tensor, emphasis: Tensor) -> Tensor:
    """The weighted mean distance over the observed steps; `emphasis` (n, 1) weighs the samples.

    Distance is used, not its square, so that the huge miss of an id switch does not dominate a
    batch. Later steps weigh less, because their misses are larger.
    """
    known, miss = futures[..., WEIGHT], forecasts - futures[..., :WEIGHT]
    distance = lengths(miss[..., :2])
    if miss.shape[-1] > 2:  # boxes also have a width and a height
        distance = distance + 0.25 * lengths(miss[..., 2:])
    weight = emphasis / torch.arange(3, miss.shape[1] + 3, device=miss.device).sqrt()
    return 100 * (distance * weight * known).sum() / known.sum().clamp(min=1)


def uncertainty_loss(forecasts: Tensor, futures: Tensor) -> Tensor:
    """For the covariances and the modes. Only what was observed counts, not a guess at an exit."""
    futures = futures[:, None, SCORED_STEPS]
    known = (futures[..., WEIGHT] == 1).float()
    count = known.sum().clamp(min=1)
    x, y, *_, sizes, a, b, logits = forecasts[:, :, SCORED_STEPS].movedim(-1, 0).contiguous()
    x, y = x - futures[..., 0], y - futures[..., 1]
    # The single forecast is trained by its distance alone; the modes partly by their likelihood.
    pull = LIKELIHOOD_PULL * (torch.arange(x.shape[1], device=x.device) != SINGLE)[:, None]
    u, v = (miss.detach().lerp(miss, pull) for miss in (x, y))
    stretched = (1 + a * a + b * b).sqrt() * (u * u + v * v) - a * (u * u - v * v) - 2 * b * u * v
    ellipse = (_ellipse_loss(stretched[:, SINGLE], sizes[:, SINGLE]) * known[:, 0]).sum() / count
    if forecasts.shape[1] == 1:
        return LIKELIHOOD_WEIGHT * ellipse

    # The closest mode is pulled to the outcome, so the modes part to cover what may happen.
    distances = ((x * x + y * y + 1e-12).sqrt() * known)[:, MODES]
    errors = distances[..., :TELLING_STEPS].sum(dim=-1)
    least, closest = errors.min(dim=1)
    beyond = distances[..., TELLING_STEPS:].sum(dim=-1).gather(1, closest[:, None])
    paths = (least.sum() + 0.3 * beyond.sum() + LOSERS_SHARE * errors.mean(dim=1).sum()) / count
    # A mode's probability is that of being the closest. Only a long outcome can tell.
    odds, telling = (
        logits[:, MODES, 0].log_softmax(dim=1),
        known[..., :TELLING_STEPS].mean(dim=(1, 2)) ** 2,
    )
    choice = -(odds.gather(1, closest[:, None])[:, 0] * telling).sum() / telling.sum().clamp(min=1)
    # The covariances make the outcome likely under the mixture.
    densities = -2 * sizes - TAILS / 2 * (stretched * (-2 * sizes).exp() / TAILS).log1p()
    likelihoods = (odds[..., None] + densities[:, MODES]).logsumexp(dim=1)
    surprise = -(likelihoods * known[:, 0]).sum() / count
    return PATH_WEIGHT * paths + ODDS_WEIGHT * choice + LIKELIHOOD_WEIGHT * (surprise + ellipse)


def _ellipse_loss(stretched: Tensor, sizes: Tensor) -> Tensor:
    """Is least for the shape that fits the misses best, and the size that holds 90% of them."""
    radii = stretched * (-2 * sizes.detach()).exp()
    return radii.log1p() + 4 * sizes * (0.1 - (radii > CHI2_90).float())


def lengths(misses: Tensor) -> Tensor:
    x, y = misses.unbind(-1)
    return (x * x + y * y + 1e-14).sqrt()  # several times faster than `norm` on so short an axis


def corner_loss(forecasts: Tensor, _windows: Tensor, futures: Tensor) -> Tensor:
    """Squared error of the box's corners, which JAAD's protocol scores."""
    known, miss = futures[..., WEIGHT] == 1, forecasts - futures[..., :WEIGHT]
    squares = miss[..., :2].square().sum(dim=-1) + miss[..., 2:].square().sum(dim=-1) / 4
    return 1000 * (squares * known).sum() / known.sum().clamp(min=1)
