"""Trains the two networks, on what the labeller would have seen of labelled recordings."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from aol_ros.action.pedestrians.classes import CLASSES, STANDING, WALKING
from aol_ros.action.pedestrians.history import CROWD_STEP, Past
from aol_ros.action.pedestrians.inputs import (
    BOX_INPUTS,
    LABEL_INPUTS,
    crossing_inputs,
    label_inputs,
)
from aol_ros.action.pedestrians.model import FORMAT
from aol_ros.trajectory.networks.perceptron import Perceptron

BATCH_SIZE = 512
ALONE_SHARE = 0.25
LABEL_STEPS, CROSSING_STEPS = 16000, 3000


class Truths(NamedTuple):
    """Of one recording, with a row for each person in each frame."""

    past: Past
    allowed: np.ndarray  # (n, classes) the labels that may be right
    crossing: np.ndarray  # (n,)


class Examples(NamedTuple):
    inputs: np.ndarray  # (n, k)
    allowed: np.ndarray  # (n, classes)


class PedestrianNetworks(nn.Module):
    """What PedestrianModel runs, in the form that torch can train."""

    def __init__(self) -> None:
        super().__init__()
        self.labels = Perceptron(LABEL_INPUTS, 160, len(CLASSES))
        self.crossing = Perceptron(BOX_INPUTS, 64, 2)

    def save(self, path: Path) -> None:
        FORMAT.write(path, {}, {name: each.half() for name, each in self.state_dict().items()})


def train(
    simulated: Sequence[Truths], recorded: Sequence[Truths], effort: float = 1
) -> PedestrianNetworks:
    """`effort` multiplies the number of gradient steps."""
    torch.manual_seed(0)
    model, real = PedestrianNetworks(), _label_examples(recorded)
    # A bystander may be standing or walking, but at least is neither running nor down.
    bystanders = real.allowed[:, [STANDING, WALKING]].all(axis=1)
    sources = [
        (_label_examples(simulated), 12.0),
        (Examples(*(each[~bystanders] for each in real)), 1.2),
        (Examples(*(each[bystanders] for each in real)), 0.3),
    ]
    # Positions get no noise, for it would hide the first few centimetres of a start.
    noise = 0.2 * (torch.arange(LABEL_INPUTS) < BOX_INPUTS)
    fit(model.labels, sources, round(effort * LABEL_STEPS), decay=0.15, noise=noise)

    # It must also hold for someone who has only just come into view.
    crossing = np.eye(2, dtype=bool)[np.concatenate([each.crossing for each in recorded]) * 1]
    pasts = [each.past for each in recorded], [each.past.of_last(CROWD_STEP) for each in recorded]
    inputs = (np.concatenate([crossing_inputs(past) for past in some]) for some in pasts)
    sources = [(Examples(each, crossing), 1) for each in inputs]
    fit(model.crossing, sources, round(effort * CROSSING_STEPS), decay=0.5, noise=0.4)
    return model


def _label_examples(recordings: Sequence[Truths]) -> Examples:
    """Some people lose their crowd, for someone who is alone is otherwise too rare."""
    rng = np.random.default_rng(0)
    pasts = (
        past._replace(crowds=past.crowds * (rng.random((len(past.rows), 1)) > ALONE_SHARE))
        for past, _, _ in recordings
    )
    return Examples(
        np.concatenate([label_inputs(past).astype(np.float16) for past in pasts]),
        np.concatenate([each.allowed for each in recordings]),
    )


def fit(
    network: nn.Module,
    sources: Sequence[tuple[Examples, float]],
    steps: int,
    decay: float,
    noise: Tensor | float,
) -> None:
    """Each source has a fixed share of every batch. Noisy inputs prevent rote learning."""
    total = sum(share for _, share in sources)
    draws = [
        (torch.from_numpy(x), torch.from_numpy(y), round(BATCH_SIZE * share / total))
        for (x, y), share in sources
        if len(x)
    ]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
    for _ in trange(steps, desc="Training", unit="step", delay=2, mininterval=2, leave=False):
        picks = [(x, y, torch.randint(len(x), (count,))) for x, y, count in draws]
        inputs = torch.cat([x[rows] for x, _, rows in picks]).float()
        allowed = torch.cat([y[rows] for _, y, rows in picks])
        inputs += noise * (torch.rand_like(inputs) - 0.5) * (inputs != 0)
        optimizer.zero_grad()
        log_loss(network(inputs), allowed).backward()
        optimizer.step()
        schedule.step()


def log_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    return (logits.logsumexp(-1) - logits.masked_fill(~allowed, -1e4).logsumexp(-1)).mean()
