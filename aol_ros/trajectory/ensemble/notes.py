"""What is noted with each forecast point, and what it shows once the outcome is known."""

from typing import NamedTuple

import numpy as np

from aol_ros.trajectory.ensemble.gate import POOL_EXPERT

KIND, COVARIANCE, OFFSETS = 0, slice(1, 4), slice(4, None)
# The offsets are the published one, each expert's but the pool's, and each member's.
PUBLISHED, OTHER_EXPERTS, MEMBERS = 0, slice(1, 1 + POOL_EXPERT), slice(1 + POOL_EXPERT, None)


class Misses(NamedTuple):
    """Of m forecast points. Each miss is the forecast minus the observed position."""

    kinds: np.ndarray  # (m,)
    covariances: np.ndarray  # (m, 3) before calibration
    published: np.ndarray  # (m, 2)
    experts: np.ndarray  # (m, lines + 1, 2) of the lines and the pretrained network
    members: np.ndarray  # (m, pool's capacity, 2)


def notes_of(member: int) -> slice:
    start = OFFSETS.start + 2 * (MEMBERS.start + member)
    return slice(start, start + 2)


def write_notes(
    kinds: np.ndarray, covariances: np.ndarray, offsets: list[np.ndarray], capacity: int
) -> np.ndarray:
    """(n, horizon, notes) from offsets (some, n, horizon, dims), for a pool of that capacity."""
    points = np.concatenate([each[..., :2] for each in offsets]).transpose(1, 2, 0, 3)
    count, horizon, forecasts, _ = points.shape
    notes = np.zeros((count, horizon, notes_of(capacity).start), np.float32)
    notes[..., KIND], notes[..., COVARIANCE] = kinds[:, None], covariances
    notes[..., OFFSETS][..., : 2 * forecasts] = points.reshape(count, horizon, 2 * forecasts)
    return notes


def read_notes(notes: np.ndarray, outcomes: np.ndarray) -> Misses:
    misses = notes[:, OFFSETS].reshape(len(notes), -1, 2) - outcomes[:, None]
    parts = (misses[:, part] for part in (PUBLISHED, OTHER_EXPERTS, MEMBERS))
    return Misses(notes[:, KIND].astype(int), notes[:, COVARIANCE].astype(float), *parts)
