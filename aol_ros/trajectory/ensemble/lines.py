"""Forecasts with no network: standing still, and constant velocity measured over each of SPANS."""

import numpy as np

SPANS = np.array([1, 3, 5, 9])  # steps
LINES = 1 + len(SPANS)
RECENT, USUAL = 2, 4  # the lines by which people are sorted into kinds


def line_velocities(windows: np.ndarray, dims: int) -> np.ndarray:
    """(LINES, n, dims) per step. A track younger than a span is measured over its life."""
    lived = windows[:, ::-1, dims].cumsum(axis=1)[:, SPANS - 1, None]
    moved = windows[:, -1:, :dims] - windows[:, -1 - SPANS, :dims]
    velocities = np.zeros((LINES, len(windows), dims), dtype=np.float32)
    velocities[1:] = (moved / np.maximum(lived, 0.1)).swapaxes(0, 1)
    return velocities


def line_forecasts(velocities: np.ndarray, horizon: int) -> np.ndarray:
    """Offsets (..., horizon, dims)."""
    return velocities[..., None, :] * np.arange(1, horizon + 1, dtype=np.float32)[:, None]
