"""Trains a network offline, on samples made exactly as they are online."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from torch import nn

from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.trajectory.image_space import IMAGE
from aol_ros.trajectory.learning.losses import Loss
from aol_ros.trajectory.learning.optimizer import FlatAdamW
from aol_ros.trajectory.learning.outcomes import Outcomes
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space

BATCH_SIZE = 256
PRETRAINING_RATE = 2e-3
WEIGHT_DECAY = 0.05


def harvest(
    frames: Iterable[Frame | Positions],
    space: Space = IMAGE,
    settings: ForecasterSettings | None = None,
) -> Samples:
    """Every sample that the master would be given during this recording."""
    builder = space.window_builder(settings or ForecasterSettings())
    outcomes, finished = Outcomes(space), []
    for observation in map(builder.observe, frames):
        if outcomes.due(observation):
            finished.append(outcomes.collect(builder.tracks, observation.time).finished)
            outcomes.expect(observation)
    return Samples.join([*finished, outcomes.unfinished()])


def pretrain(
    network: nn.Module,
    sources: Sequence[Samples],
    steps: int,
    rng: np.random.Generator,
    peak_rate: float = PRETRAINING_RATE,
    loss: Loss | None = None,
) -> Iterator[float]:
    """Yields each step's loss. Every source fills an equal share of each batch."""
    space = space_of(network)
    optimizer = FlatAdamW(network, loss or space.loss, WEIGHT_DECAY)
    network.train()
    for step in range(steps):
        progress = (step + 0.5) / steps
        warm_up, decay = min(1, 20 * progress), np.cos(progress * np.pi / 2) ** 2
        rate = float(peak_rate * warm_up * decay)
        batch = Samples.join([source.draw(BATCH_SIZE // len(sources), rng) for source in sources])
        yield optimizer.step(batch.half_mirrored(space), rate)
    network.eval()
