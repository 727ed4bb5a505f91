"""The two ways of training on a user's samples. Each yields weights to be judged along the way."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.trajectory.futures import MODES, OFFSET, SINGLE
from aol_ros.trajectory.image_space import ImageSpace
from aol_ros.trajectory.learning.losses import PATH_WEIGHT, displacement_loss, lengths
from aol_ros.trajectory.learning.master import Weights
from aol_ros.trajectory.learning.optimizer import FlatAdamW
from aol_ros.trajectory.learning.pretraining import pretrain
from aol_ros.trajectory.learning.rehearsal import rehearsals
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.space import Space

RATE, WARM_UP_STEPS = 1e-3, 10
OWN, SIMULATED, VARIED = 128, 32, 32  # samples in a batch
IMITATION = 0.5  # the weight of the simulated and the varied, against the user's own
VARIED_SAMPLES = 4096
PACE_SPREAD = 0.7  # of the logarithm of the factor by which a varied track's speed changes
SHIFT = np.array([0.1, 0.03])  # of the image; deviations by which the user's boxes are moved
FIRST_CHECK, CHECK_RATIO = 25, 1.6

Checkpoint = tuple[int, Weights]  # after so many steps


def adapted(
    start: nn.Module,
    own: Samples,
    simulated: Samples,
    steps: int,
    rng: np.random.Generator,
    device: str,
) -> Iterator[Checkpoint | None]:
    """For a pretrained network. Yields at every step; when one is due, a running average.

    Next week's people differ from today's. So on everyone who is not in the recording, the network
    is held to what it answered before: on simulated people, and on the user's at other paces.
    """
    space, checks = space_of(start), _checks(steps)
    varied = _varied(start, own.draw(VARIED_SAMPLES, rng).windows, space, rng)
    # In evaluation mode, as the master trains: one place's samples would ruin batch norm.
    network, teacher = (deepcopy(start).to(device).eval() for _ in range(2))

    def loss(forecasts: Tensor, windows: Tensor, futures: Tensor) -> Tensor:
        with torch.no_grad():
            taught = teacher(windows[OWN:])
        imitation = _imitation(forecasts[OWN:], taught, space.emphasis(windows[OWN:]))
        return space.loss(forecasts[:OWN], windows[:OWN], futures[:OWN]) + IMITATION * imitation

    optimizer, average = FlatAdamW(network, loss), _weights_of(start)
    for step in range(1, steps + 1):
        parts = own.draw(OWN, rng), simulated.draw(SIMULATED, rng), varied.draw(VARIED, rng)
        batch = Samples.join(parts).half_mirrored(space)
        if isinstance(space, ImageSpace):  # or a few people would be known by where they stood
            batch.windows[:OWN, :, :2] += rng.normal(size=(OWN, 1, 2)) * SHIFT
        optimizer.step(batch, RATE * min(1, step / WARM_UP_STEPS))
        for name, weights in network.named_parameters():
            average[name].lerp_(weights.detach().cpu(), 3 / (step + 2))
        yield (step, deepcopy(average)) if step in checks else None


def trained_anew(
    start: nn.Module,
    own: Samples,
    simulated: Samples,
    steps: int,
    rng: np.random.Generator,
    device: str,
) -> Iterator[Checkpoint | None]:
    """For a network that knows nothing yet, and so learns the simulation's own outcomes."""
    network, checks = deepcopy(start).to(device), _checks(steps)
    for step, _ in enumerate(pretrain(network, [own, simulated], steps, rng), start=1):
        yield (step, _weights_of(network)) if step in checks else None


def moved(start: nn.Module, weights: Weights, share: float) -> nn.Module:
    """A copy whose parameters have gone this share of the way to those weights."""
    network = deepcopy(start)
    network.load_state_dict(weights)
    with torch.no_grad():
        for new, old in zip(network.parameters(), start.parameters(), strict=True):
            new.lerp_(old, 1 - share)
    return network


def _checks(steps: int) -> set[int]:
    """Ever further apart, for later steps change less. So there are few to choose from by luck."""
    return {min(steps, round(FIRST_CHECK * CHECK_RATIO**power)) for power in range(30)}


def _weights_of(network: nn.Module) -> Weights:
    return {name: each.cpu().clone() for name, each in network.state_dict().items()}


def _varied(
    network: nn.Module, windows: np.ndarray, space: Space, rng: np.random.Generator
) -> Samples:
    """The same tracker's tracks, but of people who start, stop, turn, run or go the other way."""
    windows, _ = rehearsals(network, windows, space, rng)
    states, shape = windows[..., : space.dims].swapaxes(0, 1), (len(windows), 1, 1)
    paths = space.in_metres(states - states[-1], windows).swapaxes(0, 1)[..., :2]
    factors = rng.lognormal(0, PACE_SPREAD, shape) * rng.choice([-1, 1], shape)
    windows = space.displaced(windows, (factors - 1) * paths)
    return Samples(windows, Samples.blank(space, len(windows)).futures)


def _imitation(forecasts: Tensor, taught: Tensor, emphasis: Tensor) -> Tensor:
    """How far all that the network gives is from what its teacher gives."""
    if forecasts.ndim == 3:
        return displacement_loss(forecasts, nn.functional.pad(taught, (0, 1), value=1), emphasis)
    single = _imitation(forecasts[:, SINGLE, :, OFFSET], taught[:, SINGLE, :, OFFSET], emphasis)
    changes = forecasts - taught
    loss = single + changes[..., OFFSET.stop :].square().sum(dim=-1).mean()
    if changes.shape[1] == 1:
        return loss
    departures = changes[:, MODES, :, OFFSET] - changes[:, SINGLE, None, :, OFFSET].detach()
    return loss + PATH_WEIGHT * lengths(departures).mean()
