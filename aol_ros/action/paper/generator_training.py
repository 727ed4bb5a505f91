"""Trains a generator on the L2 and adversarial losses: section 3.4 of the paper."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.functional import mse_loss, softplus
from tqdm import trange

from aol_ros.action.paper.generators import Generator
from aol_ros.action.paper.optimizer import DecayingAdam
from aol_ros.action.types import Clip
from aol_ros.common.errors import InputError

BATCH_SIZE = 128
L2_WEIGHT = 10
ADVERSARIAL_WEIGHT = 1


def train_generator(
    generator: Generator, clips: Sequence[Clip], adversarial: bool, effort: float = 1
) -> None:
    cell = generator.cell
    frames = torch.from_numpy(np.vstack([c.features[:, : generator.length] for c in clips])).float()
    generator.scale = frames.square().mean().sqrt().clamp(min=1e-6)
    frames /= generator.scale
    owner = torch.from_numpy(np.repeat(range(len(clips)), [len(c.frames) for c in clips]))
    starts = torch.nonzero(owner[: -cell.context] == owner[cell.context :])
    if not len(starts):
        raise InputError(f"a generator needs clips of more than {cell.context} sampled frames")

    steps = max(1, round(effort * cell.training_steps))
    critic = nn.Sequential(nn.Linear(cell.width, 64), nn.LeakyReLU(0.2), nn.Linear(64, 1))
    optimizer = DecayingAdam(cell.parameters(), steps)
    critic_optimizer = DecayingAdam(critic.parameters(), steps)
    for _ in trange(steps, desc="Generator", unit="step", delay=2, mininterval=2, leave=False):
        rows = starts[torch.randint(len(starts), (BATCH_SIZE,))] + torch.arange(cell.context + 1)
        columns = generator.columns[torch.randint(len(generator.columns), (BATCH_SIZE,))]
        sequences = frames[rows[..., None], columns[:, None]]
        real = sequences[:, 1:]
        generated, _ = cell(sequences[:, :-1], torch.zeros(BATCH_SIZE, cell.state_size))
        loss = L2_WEIGHT * mse_loss(generated, real)
        if adversarial:  # softplus(-z) is -log(sigmoid(z))
            mistakes = softplus(-critic(real)) + softplus(critic(generated.detach()))
            critic_optimizer.step(mistakes.mean())
            loss = loss + ADVERSARIAL_WEIGHT * softplus(-critic(generated)).mean()
        optimizer.step(loss)
