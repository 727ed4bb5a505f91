"""Straight-line experts: standing still, and constant velocity measured over various spans."""

import numpy as np

from aol_ros.trajectory.windows import BOX, HORIZON_STEPS, SEEN

SPANS = np.array([1, 3, 5, 9])  # steps
LINES = 1 + len(SPANS)
STEPS_AHEAD = np.arange(1, HORIZON_STEPS + 1, dtype=np.float32)[:, None]


def line_velocities(windows: np.ndarray) -> np.ndarray:
    """(LINES, n, 4) per step. A track younger than a span is measured over its life."""
    lived = windows[:, ::-1, SEEN].cumsum(axis=1)[:, SPANS - 1]
    moved = windows[:, -1:, BOX] - windows[:, -1 - SPANS, BOX]
    velocities = np.zeros((LINES, len(windows), 4), dtype=np.float32)
    velocities[1:] = (moved / lived.clip(min=0.1)).swapaxes(0, 1)
    return velocities


def line_forecasts(windows: np.ndarray) -> np.ndarray:
    """Box offsets (LINES, n, horizon, 4)."""
    return line_velocities(windows)[:, :, None] * STEPS_AHEAD
