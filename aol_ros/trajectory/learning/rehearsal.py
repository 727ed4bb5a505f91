"""Samples that the pretrained network imagines, which the master trains on beside real ones.

After an hour in which nobody turned or set off, real outcomes alone would teach that nobody does.
"""

import numpy as np
import torch
from torch import nn

from aol_ros.trajectory.forecasts import MATRIX
from aol_ros.trajectory.futures import LOGIT, MODES, OFFSET, bounded, covariances_of, offsets_of
from aol_ros.trajectory.space import Space

CHANGED_SHARE = 0.75
ACCELERATION = 0.4  # m/s^2 along each axis


@torch.no_grad()
def rehearsals(
    pretrained: nn.Module, windows: np.ndarray, space: Space, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """From real windows, the windows and futures of samples."""
    windows = _with_changes(windows, space, rng)
    outputs = bounded(pretrained(torch.from_numpy(windows)).numpy()[None])
    has_modes = outputs.ndim > 4 and outputs.shape[2] > 1
    noise = _noise(space.headings(windows), rng)
    offsets = _draw(outputs[0, :, MODES], noise, rng) if has_modes else offsets_of(outputs)[0]
    return windows, np.dstack([offsets, np.ones(offsets.shape[:2])])


def _with_changes(windows: np.ndarray, space: Space, rng: np.random.Generator) -> np.ndarray:
    """Most of these people have now been speeding up, slowing down or turning for a while."""
    count, seen = len(windows), windows[..., space.dims]
    times = space.step * (seen.cumsum(axis=1) - seen.sum(axis=1, keepdims=True))
    distances = np.maximum(times - rng.uniform(0.8 * space.past[0], 0, (count, 1)), 0) ** 2 / 2
    headings = space.headings(windows)
    changed = (rng.random(count) < CHANGED_SHARE) & (headings != 0)
    accelerations = ACCELERATION * _noise(headings, rng) * changed[:, None, None]
    return space.displaced(windows, (distances - distances[:, -1:])[..., None] * accelerations)


def _noise(headings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n, 1, 2) drawn in each person's own axes, so that nothing learned depends on the frame's."""
    turned = rng.normal(size=(len(headings), 2)) @ (1, 1j) * np.exp(1j * np.angle(headings))
    return turned.view(float).reshape(-1, 1, 2)


def _draw(modes: np.ndarray, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One path from each person's mixture. So unlikely modes keep some odds, and their places."""
    logits = modes[:, :, 0, LOGIT]
    drawn = modes[np.arange(len(modes)), (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    variances, axes = np.linalg.eigh(covariances_of(drawn.astype(float))[..., MATRIX])
    roots = axes * np.sqrt(variances)[..., None, :] @ axes.swapaxes(-1, -2)
    return drawn[..., OFFSET] + (roots @ noise[..., None])[..., 0]
