"""The default classifier: ridge regression on pooled features.

A few dozen clips are enough to train it. Because it is linear, scoring each frame and pooling the
scores gives the same result as scoring the pooled features.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from aol_ros.action.pooling import Pooling, frame_weights
from aol_ros.action.types import BACKGROUND, Clip, Part

RIDGE = 1.0
CLIP_WEIGHT = 2.0  # the total weight of one clip's samples
THROUGHOUT = (0.1, 0.3, 0.5, 0.75, 1.0)  # fractions of a clip at which it gives a sample
AROUND_OBSERVE = (-0.1, -0.05, 0, 0.05, 0.1)  # further samples, as offsets from `observe`
LEAST_EMPHASIS = 0.05


@dataclass(frozen=True)
class SampleWeighting:
    """Samples are taken throughout a clip, and those near the fraction `observe` weigh most."""

    observe: float
    width: float  # the fraction of the clip over which the weight falls by a factor of e
    memory: float  # the brief term's time constant, in seconds

    def moments(self, clip: Clip) -> tuple[np.ndarray, np.ndarray]:
        """Numbers of frames seen, and the weights of the samples taken then."""
        fractions = np.r_[THROUGHOUT, np.add(self.observe, AROUND_OBSERVE)].clip(0, 1)
        emphasis = LEAST_EMPHASIS + np.exp(-np.abs(fractions - self.observe) / self.width)
        if clip.label == BACKGROUND:
            fractions, emphasis = np.linspace(0, 1, 8), np.ones(8)
        counts, where = np.unique([clip.seen(part) for part in fractions], return_inverse=True)
        return counts, CLIP_WEIGHT * np.bincount(where, emphasis) / emphasis.sum()


class RidgeClassifier(nn.Module):
    """Maps features (..., d) to the scores' brief and lasting terms (..., 2, classes)."""

    mean: Tensor

    def __init__(self, parts: Sequence[Part], classes: Sequence[str]) -> None:
        super().__init__()
        self._parts, self._classes = parts, classes
        self._lengths = [part.length for part in parts]
        self._lasts = torch.tensor([p.lasting for p in parts for _ in range(p.length)])
        self.brief = nn.Linear(len(self._lasts), len(classes))
        self.lasting = nn.Linear(int(self._lasts.sum()), len(classes), bias=False)
        self.register_buffer("mean", torch.zeros(len(self._lasts)))

    def forward(self, features: Tensor) -> Tensor:
        x = (self._normalise(features) - self.mean).nan_to_num()
        return torch.stack([self.brief(x), self.lasting(x[..., self._lasts])], dim=-2)

    def fit(self, clips: Sequence[Clip], weighting: SampleWeighting) -> None:
        normalised = [self._normalise(torch.from_numpy(clip.features).float()) for clip in clips]
        self.mean = torch.stack([x.nanmean(dim=0) for x in normalised]).nanmean(dim=0).nan_to_num()
        pairs = zip(clips, normalised, strict=True)
        samples = [self._samples(clip, x, weighting) for clip, x in pairs]
        x, weights = (torch.cat(column) for column in zip(*samples, strict=True))
        owners = torch.tensor([self._classes.index(clip.label) for clip in clips])
        sizes = torch.tensor([len(rows) for rows, _ in samples])
        labels = owners.repeat_interleave(sizes)
        weights *= _balance(clips).repeat_interleave(sizes)

        centre = weights @ x / weights.sum()
        gain, root = self._gain(x - centre), weights.sqrt()[:, None]
        targets = one_hot(labels, len(self._classes)) - 1 / len(self._classes)
        matrix = _solve((x - centre) * gain * root, targets * root).T * gain
        brief, lasting = matrix.tensor_split([len(self._lasts)], dim=1)
        bias = 1 / len(self._classes) - matrix @ centre
        self.brief.load_state_dict({"weight": brief, "bias": bias})
        self.lasting.load_state_dict({"weight": lasting})

    def _normalise(self, features: Tensor) -> Tensor:
        """Take the square root of each `rooted` part, and scale it to unit length."""
        pieces = zip(self._parts, features.split(self._lengths, dim=-1), strict=True)
        return torch.cat(
            [normalize(x.abs().sqrt(), dim=-1) if part.rooted else x for part, x in pieces], dim=-1
        )

    def _samples(
        self, clip: Clip, normalised: Tensor, weighting: SampleWeighting
    ) -> tuple[Tensor, Tensor]:
        counts, emphasis = weighting.moments(clip)
        pooling, weights = Pooling("recency", weighting.memory), frame_weights(clip.features)
        shares = np.zeros((2, len(counts), len(normalised)), dtype=np.float32)
        for row, count in enumerate(counts):
            shares[:, row, :count] = pooling.shares(clip.times[:count], weights[:count]).T
        brief, lasting = torch.from_numpy(shares) @ (normalised - self.mean).nan_to_num()
        return torch.hstack([brief, lasting[:, self._lasts]]), torch.from_numpy(emphasis).float()

    def _gain(self, x: Tensor) -> Tensor:
        """Factors that standardise the columns, then split a variance of 1 by part weight."""
        parts = [*self._parts, *(part for part in self._parts if part.lasting)]
        spreads = x.square().mean(dim=0).sqrt().split([part.length for part in parts])
        gains = []
        for part, spread in zip(parts, spreads, strict=True):
            gain = 1 / (spread + 0.1 * spread.median() + 1e-6)
            share = part.weight / sum(each.weight for each in parts)
            gains.append(gain * share**0.5 / ((gain * spread).norm() + 1e-6))
        return torch.cat(gains)


def _balance(clips: Sequence[Clip]) -> Tensor:
    """A weight for each clip, so that all classes count equally, as do the groups within a class.

    Ten clips cut from one video then count as much as a single clip from another.
    """
    alike = Counter((clip.label, clip.group) for clip in clips)
    groups = Counter(label for label, _ in alike)
    weights = torch.tensor([1 / alike[c.label, c.group] / groups[c.label] for c in clips])
    return weights / weights.mean()


def _solve(x: Tensor, y: Tensor) -> Tensor:
    """The w that minimises |x w - y|^2 + RIDGE |w|^2."""
    wide = len(x) < x.shape[1]  # then the dual problem is the smaller one
    gram = x @ x.T if wide else x.T @ x
    gram.diagonal().add_(RIDGE)
    factor = torch.linalg.cholesky(gram)
    return x.T @ torch.cholesky_solve(y, factor) if wide else torch.cholesky_solve(x.T @ y, factor)
