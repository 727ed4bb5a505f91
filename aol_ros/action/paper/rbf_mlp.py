"""The paper's classifier: two hidden layers and an RBF layer."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from tqdm import trange

from aol_ros.action.paper.optimizer import DecayingAdam
from aol_ros.action.paper.rbf import Kernels
from aol_ros.action.types import Clip, Part

BATCH_SIZE = 256
TRAINING_STEPS = 600


class RbfMlp(nn.Module):
    """Maps features (..., d) to probabilities (..., 1, classes), from their first part alone."""

    mean: Tensor
    spread: Tensor

    def __init__(self, parts: Sequence[Part], classes: Sequence[str]) -> None:
        super().__init__()
        self._length, self._classes = parts[0].length, classes
        self.layers = nn.Sequential(
            nn.Linear(self._length, 256),
            nn.ReLU(),
            nn.Linear(256, 128),
            nn.Tanh(),  # without a bound, most frames would land far from every kernel
            Kernels(128, 256, spread=0.5),
            nn.Linear(256, len(classes)),
        )
        # The kernels' responses are small, so the last layer starts with large weights.
        nn.init.normal_(self.get_parameter("layers.5.weight"), std=0.35)
        self.register_buffer("mean", torch.zeros(self._length))
        self.register_buffer("spread", torch.ones(self._length))

    def forward(self, features: Tensor) -> Tensor:
        return self._logits(features).softmax(dim=-1).unsqueeze(-2)

    def fit(self, clips: Sequence[Clip], effort: float) -> None:
        x = torch.from_numpy(np.vstack([c.features[:, : self._length] for c in clips])).float()
        labels = torch.tensor([self._classes.index(c.label) for c in clips for _ in c.frames])
        self.mean, self.spread = x.mean(dim=0), x.std(dim=0) + 1e-3
        steps = max(1, round(effort * TRAINING_STEPS))
        optimizer = DecayingAdam(self.parameters(), steps)
        for _ in trange(steps, desc="Classifier", unit="step", delay=2, mininterval=2, leave=False):
            rows = torch.randint(len(x), (BATCH_SIZE,))
            optimizer.step(cross_entropy(self._logits(x[rows]), labels[rows]))

    def _logits(self, features: Tensor) -> Tensor:
        return self.layers((features[..., : self._length] - self.mean) / self.spread)
