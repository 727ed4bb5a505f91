"""Trains a network offline, on samples made exactly as they are online."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import nn

from aol_ros.trajectory.frames import Frame
from aol_ros.trajectory.losses import Loss, displacement_loss
from aol_ros.trajectory.master import descend
from aol_ros.trajectory.outcomes import Outcomes
from aol_ros.trajectory.samples import Samples
from aol_ros.trajectory.scene import Scene
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.windows import CHANNELS

BATCH_SIZE = 256
PRETRAINING_RATE = 2e-3
FINE_TUNING_RATE = 2e-4
WEIGHT_DECAY = 0.05


def harvest(
    frames: Iterable[Frame], settings: ForecasterSettings | None = None, channels: int = CHANNELS
) -> Samples:
    """Every sample that the master would be given during this recording."""
    scene, outcomes = Scene(settings or ForecasterSettings(), channels), Outcomes(0, channels)
    finished, partial = [], Samples.blank(0, channels)
    for frame in frames:
        view = scene.observe(frame)
        arrivals = outcomes.collect(scene.tracks, view.time)
        outcomes.expect(view)
        finished.append(arrivals.finished)
        partial = arrivals.partial
    return Samples.join([*finished, partial])


def pretrain(
    network: nn.Module,
    sources: Sequence[Samples],
    steps: int,
    rng: np.random.Generator,
    peak_rate: float = PRETRAINING_RATE,
    loss: Loss = displacement_loss,
) -> Iterator[float]:
    """Yields each step's loss. Every source fills an equal share of each batch."""
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    network.train()
    for step in range(steps):
        progress = (step + 0.5) / steps
        warm_up, decay = min(1, 20 * progress), np.cos(progress * np.pi / 2) ** 2
        optimizer.param_groups[0]["lr"] = float(peak_rate * warm_up * decay)
        batch = Samples.join([source.draw(BATCH_SIZE // len(sources), rng) for source in sources])
        yield descend(network, optimizer, batch.half_mirrored(), loss)
    network.eval()
