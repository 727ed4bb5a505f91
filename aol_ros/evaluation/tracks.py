"""What recorded tracks did before and after each sighting, in pixels or in metres.

Sightings are rows of flat arrays, in the order in which they were made.
"""

from collections.abc import Hashable, Iterable

import numpy as np

from aol_ros.common.clock import ROUNDING_S
from aol_ros.trajectory.tracks import GAP_PERIODS, LONGEST_GAP_S


def numbered(keys: Iterable[Hashable]) -> np.ndarray:
    """A number for each key, counted from 0 in the order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def unbroken_runs(tracks: np.ndarray, times: np.ndarray, max_gap: float) -> list[np.ndarray]:
    """The rows of each stretch of a track in which time goes on, and no gap is longer."""
    order = np.argsort(tracks, kind="stable")
    gaps = np.diff(times[order])
    breaks = (np.diff(tracks[order]) != 0) | (gaps > max_gap + ROUNDING_S) | (gaps <= 0)
    return np.split(order, 1 + np.flatnonzero(breaks)) if len(order) else []


def tolerated_gap(tracks: np.ndarray, times: np.ndarray, least: float) -> float:
    """A slow detector's own period is not a gap."""
    periods = [np.diff(times[rows]) for rows in unbroken_runs(tracks, times, np.inf)]
    if not any(map(len, periods)):
        return least
    return float(np.clip(GAP_PERIODS * np.median(np.concatenate(periods)), least, LONGEST_GAP_S))


def points_around(
    runs: Iterable[np.ndarray], times: np.ndarray, points: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose run spans these offsets in time, and its points (rows, offsets, 2) there."""
    found, around = [np.empty(0, dtype=int)], [np.empty((0, len(offsets), 2))]
    for rows in runs:
        own = times[rows]
        usable = (own + offsets.min() >= own[0] - ROUNDING_S) & (
            own + offsets.max() <= own[-1] + ROUNDING_S
        )
        when = own[usable, None] + offsets
        found.append(rows[usable])
        around.append(np.stack([np.interp(when, own, axis) for axis in points[rows].T], axis=-1))
    return np.concatenate(found), np.concatenate(around)


def distances(paths: np.ndarray, future: np.ndarray) -> np.ndarray:
    return np.linalg.norm(paths - future, axis=-1)


def best_line(
    now: np.ndarray,
    velocities: np.ndarray,
    future: np.ndarray,
    ahead: np.ndarray,
    judged: np.ndarray | slice = slice(None),
) -> np.ndarray:
    """With hindsight: standing still, or whichever of `velocities` (n, choices, 2) suits best."""
    choices = [np.zeros_like(velocities[:, 0]), *velocities.swapaxes(0, 1)]
    lines = (now + velocity[:, None] * ahead[:, None] for velocity in choices)
    return min(lines, key=lambda line: distances(line, future)[judged].mean())
