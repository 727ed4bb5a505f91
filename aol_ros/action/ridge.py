"""The default classifier: ridge regression on pooled features.

A few dozen clips are enough to train it. Because it is linear, scoring each frame and pooling the
scores gives the same result as scoring the pooled features.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import cholesky, get_lapack_funcs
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
    lasting: float  # the lasting term's

    def moments(self, clip: Clip) -> tuple[np.ndarray, np.ndarray]:
        """Numbers of frames seen, and the weights of the samples taken then."""
        fractions = np.r_[THROUGHOUT, np.add(self.observe, AROUND_OBSERVE)].clip(0, 1)
        emphasis = LEAST_EMPHASIS + np.exp(-np.abs(fractions - self.observe) / self.width)
        if clip.label == BACKGROUND:
            fractions, emphasis = np.linspace(0, 1, 8), np.ones(8)
        counts, where = np.unique([clip.seen(part) for part in fractions], return_inverse=True)
        return counts, CLIP_WEIGHT * np.bincount(where, emphasis) / emphasis.sum()


class Regression(NamedTuple):
    """A row for each sample. Rows and targets are multiplied by the root of its weight."""

    rows: Tensor  # less the `centre`, times the `gain`
    targets: Tensor
    roots: Tensor
    centre: Tensor
    gain: Tensor
    owners: np.ndarray  # which clip each is from
    counts: np.ndarray  # how many of its frames had been seen


class RidgeClassifier(nn.Module):
    """Maps features (..., d) to the scores' three terms (..., 3, classes); see FrameScores."""

    mean: Tensor

    def __init__(self, parts: Sequence[Part], classes: Sequence[str]) -> None:
        super().__init__()
        self._parts, self._classes = parts, classes
        self._lasts = torch.tensor([p.lasting for p in parts for _ in range(p.length)])
        self._windowed = torch.tensor([p.windowed for p in parts for _ in range(p.length)])
        self.brief = nn.Linear(len(self._lasts), len(classes))
        with warnings.catch_warnings():  # of an empty layer, where no part lasts
            warnings.simplefilter("ignore")
            self.lasting = nn.Linear(int(self._lasts.sum()), len(classes), bias=False)
        self.register_buffer("mean", torch.zeros(len(self._lasts)))

    def forward(self, features: Tensor) -> Tensor:
        x = (normalised(features, self._parts) - self.mean).nan_to_num()
        latest = x[..., self._windowed] @ self.brief.weight[:, self._windowed].T
        terms = self.brief(x) - latest, self.lasting(x[..., self._lasts]), latest
        return torch.stack(terms, dim=-2)

    def fit(self, clips: Sequence[Clip], weighting: SampleWeighting) -> None:
        problem = self._pose(clips, self._centre(clips), weighting)
        matrix = _solve(problem.rows, problem.targets).T * problem.gain
        brief, lasting = matrix.tensor_split([len(self._lasts)], dim=1)
        bias = 1 / len(self._classes) - matrix @ problem.centre
        self.brief.load_state_dict({"weight": brief, "bias": bias})
        self.lasting.load_state_dict({"weight": lasting})

    def held_out_scores(
        self, clips: Sequence[Clip], weightings: Iterable[SampleWeighting]
    ) -> Iterator[np.ndarray]:
        """For each weighting, each clip's scores at `observe`, from a fit without its group.

        One fit gives them all exactly, so no group needs a fit of its own.
        """
        centred = self._centre(clips)
        groups = np.unique([clip.group for clip in clips], return_inverse=True)[1]
        for weighting in weightings:
            problem = self._pose(clips, centred, weighting)
            fitted = _held_out(problem.rows, problem.targets, groups[problem.owners])
            observed = np.array([clip.seen(weighting.observe) for clip in clips])[problem.owners]
            # A background clip may have no sample just there, so take each clip's nearest.
            order = np.lexsort((np.abs(problem.counts - observed), problem.owners))
            nearest = order[np.unique(problem.owners, return_index=True)[1]]
            yield (fitted / problem.roots).numpy()[nearest]

    def _centre(self, clips: Sequence[Clip]) -> list[Tensor]:
        """Sets the mean. Returns each clip's normalised features less that, and 0 where missing."""
        each = [normalised(torch.from_numpy(clip.features).float(), self._parts) for clip in clips]
        self.mean = torch.stack([x.nanmean(dim=0) for x in each]).nanmean(dim=0).nan_to_num()
        return [(x - self.mean).nan_to_num() for x in each]

    def _pose(
        self, clips: Sequence[Clip], centred: Sequence[Tensor], weighting: SampleWeighting
    ) -> Regression:
        counts, emphases = zip(*(weighting.moments(clip) for clip in clips), strict=True)
        pooling = Pooling("recency", weighting.memory, weighting.lasting)
        each_clip = zip(clips, centred, counts, strict=True)
        x = torch.cat([self._samples(*each, pooling) for each in each_clip])
        owners = np.repeat(range(len(clips)), [len(each) for each in counts])
        labels = torch.tensor([self._classes.index(clip.label) for clip in clips])[owners]
        weights = torch.from_numpy(np.concatenate(emphases)).float() * _balance(clips)[owners]

        centre = weights @ x / weights.sum()
        gain, roots = self._gain(x.sub_(centre)), weights.sqrt()[:, None]
        targets = (one_hot(labels, len(self._classes)) - 1 / len(self._classes)) * roots
        rows = x.mul_(gain).mul_(roots)
        return Regression(rows, targets, roots, centre, gain, owners, np.concatenate(counts))

    def _samples(self, clip: Clip, centred: Tensor, counts: np.ndarray, pooling: Pooling) -> Tensor:
        weights = frame_weights(clip.features)
        shares = np.zeros((3, len(counts), len(centred)), dtype=np.float32)
        for row, count in enumerate(counts):
            shares[:, row, :count] = pooling.shares(clip.times[:count], weights[:count]).T
        brief, lasting, latest = torch.from_numpy(shares) @ centred
        return torch.hstack([torch.where(self._windowed, latest, brief), lasting[:, self._lasts]])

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


def normalised(features: Tensor, parts: Sequence[Part]) -> Tensor:
    """Take the square root of each `rooted` part, and scale it to unit length."""
    pieces = zip(parts, features.split([part.length for part in parts], dim=-1), strict=True)
    return torch.cat(
        [normalize(x.abs().sqrt(), dim=-1) if part.rooted else x for part, x in pieces], dim=-1
    )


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
    if len(x) < x.shape[1]:  # then the dual problem is the smaller one
        m = _whitening(x)
        return x.T @ (m.T @ (m @ y))
    m = _whitening(x.T)
    return m.T @ (m @ (x.T @ y))


def _held_out(x: Tensor, y: Tensor, groups: np.ndarray) -> Tensor:
    """Each row's prediction by the fit without its group.

    A group's errors without it are its errors with it, divided by its block of I - H, where H is
    the matrix that maps targets to predictions.
    """
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    if len(x) < x.shape[1]:  # I - H is z z^T
        z = _whitening(x).T.mul_(RIDGE**0.5)
        errors, blocks = z @ (z.T @ y), (z[own] @ z[own].T for own in members)
    else:  # H is z z^T, and the cost is in proportion to the rows
        z = x @ _whitening(x.T).T
        errors = y - z @ (z.T @ y)
        blocks = (torch.eye(len(own)) - z[own] @ z[own].T for own in members)
    fitted = y.clone()
    for own, block in zip(members, blocks, strict=True):
        fitted[own] -= torch.linalg.solve(block, errors[own])
    return fitted


def _whitening(x: Tensor) -> Tensor:
    """The triangular m for which m^T m is the inverse of x x^T + RIDGE I.

    numpy sees the product's symmetry, and scipy the triangle, so each does half of torch's work.
    """
    rows = x.numpy()
    gram = rows @ rows.T
    gram[np.diag_indices(len(gram))] += RIDGE
    factor = cholesky(gram.T, lower=True, overwrite_a=True)
    inverse, _ = get_lapack_funcs("trtri", [factor])(factor, lower=True, overwrite_c=True)
    return torch.from_numpy(inverse)
