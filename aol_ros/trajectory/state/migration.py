"""Brings what a state file of format 1 holds of one forecaster into today's layout."""

import numpy as np
import torch
from torch import Tensor

from aol_ros.common.tensor_files import nested, within
from aol_ros.trajectory.ensemble.gate import EXPERTS, POOL_EXPERT, PRETRAINED_EXPERT
from aol_ros.trajectory.ensemble.lines import LINES
from aol_ros.trajectory.forecasts import CHI2_90, squared_radii
from aol_ros.trajectory.ground.space import GroundSpace
from aol_ros.trajectory.kinds import KINDS, PACE_OF, RUNNING, STANDING
from aol_ros.trajectory.learning.master import Weights
from aol_ros.trajectory.space import Space
from aol_ros.trajectory.uncertainty import BINS, GROWTH, bins_of

# Format 1 did not tell kinds of people apart. What it learned counts for so many person-seconds of
# each kind, and gives way as they are seen.
BLEND_S, CALIBRATION_S = 30.0, 5.0


def from_format_1(
    learned: dict[str, Tensor], space: Space, pretrained: Weights
) -> dict[str, Tensor]:
    """The networks gain the parts that they lack, such as the futures, from `pretrained`."""
    ranks, shares = learned["panel/ranks"], learned["panel/shares"]
    members = {name: each.expand(len(ranks), *each.shape) for name, each in pretrained.items()}
    of_pool = shares[LINES:] + 1e-12
    ensemble = {
        "ranks": ranks,
        "generations": torch.zeros_like(ranks),
        "shares": of_pool / of_pool.sum(),
    }
    parts = {
        "master": pretrained | within(learned, "master"),
        "ensemble": ensemble,
        "ensemble/members": members | within(learned, "panel/members"),
        "ensemble/gate": _gate(shares, space, trained=bool(learned["counts"][0])),
        "calibration": _calibration(within(learned, "calibration"), space),
    }
    return nested(parts) | {"counts": torch.tensor([*learned["counts"].tolist(), 0])}


def _gate(shares: Tensor, space: Space, trained: bool) -> dict[str, Tensor]:
    """The same blend for everyone, but for runners in metres, whom it took for walkers."""
    known = trained & ~((PACE_OF == RUNNING) & isinstance(space, GroundSpace))
    weights = np.zeros((KINDS, EXPERTS))
    weights[known, :LINES], weights[known, POOL_EXPERT] = shares[:LINES], shares[LINES:].sum()
    weights[~known, PRETRAINED_EXPERT] = 1
    return {"weights": torch.tensor(weights), "seen": torch.tensor(BLEND_S * known)}


def _calibration(learned: dict[str, Tensor], space: Space) -> dict[str, Tensor]:
    """The misses may be those of people who stood, so they can only widen others' ellipses."""
    counts = np.zeros((KINDS, len(space.ahead), BINS), dtype=np.float32)
    for step in np.flatnonzero(learned["written"]):
        misses = learned["misses"][step, : learned["written"][step]].double().numpy()
        radii = squared_radii(misses / (GROWTH * (step + 1)), space.miss_shape) + 1e-9
        widened = radii * max(1, CHI2_90 / np.quantile(radii, 0.9))
        for kinds, values in ((PACE_OF == STANDING, radii), (PACE_OF != STANDING, widened)):
            counts[kinds, step] = np.bincount(bins_of(values), minlength=BINS) / len(values)
    return {"misses": CALIBRATION_S * torch.tensor(counts), "outcomes": learned["written"].sum()}
