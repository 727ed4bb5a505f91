"""A memory of the place: where earlier people went on from each spot.

It keeps how each of them departed from a straight line. That carries over to someone who passes
the same spot a little faster or slower, and says nothing where nobody has passed yet.
"""

import numpy as np

from aol_ros.common.clock import ROUNDING_S
from aol_ros.trajectory.tracks import Tracks

PERIOD_S = 0.6  # between the visits that are kept of one person, and between their outcomes
OUTCOMES = 8
AHEAD_S = PERIOD_S * np.arange(1, OUTCOMES + 1)
CAPACITY = 3072
STANDING_M_PER_S, STANDING_PERIODS = 0.25, 5  # someone who stands is kept less often
# Visits count as alike within about this distance and difference in velocity. A second, wider
# search has twice both, for where few have passed.
NEAR_M, NEAR_M_PER_S = 0.8, 0.4
PRIOR_VISITS = 0.3  # pulls the mean towards no departure where there are few
LARGEST_DEPARTURE_M = 6.0
WIDE_SCALES = 2 * np.repeat([NEAR_M, NEAR_M_PER_S], 2)[:, None]
LEAST_EXPONENT = -16  # smaller weights would give subnormal numbers, which are slow

# What is recalled of the departures: their mean, their mean at twice the angle (the axis along
# which they scatter), their mean length, and the logarithm of how many there were.
MEAN, STRETCH, LENGTH, SUPPORT = slice(0, 2), slice(2, 4), slice(4, 5), 5
FEATURES = 6


class PlaceMemory:
    def __init__(self) -> None:
        self._states = np.zeros((4, CAPACITY))  # x, y, vx, vy; as rows, for `recall` to be fast
        self._starts = np.zeros((CAPACITY, 2))  # the same position, in that person's track
        self._times = np.zeros(CAPACITY)
        self._serials = np.full(CAPACITY, -1)
        # Zero until it is known; then the features of that one departure, with a support of 1.
        self._outcomes = np.zeros((CAPACITY, OUTCOMES, FEATURES), dtype=np.float32)
        self._written, self._ticks, self._time = 0, 0, -np.inf

    def recall(self, states: np.ndarray, serials: np.ndarray) -> np.ndarray:
        """(n, 2 * OUTCOMES, FEATURES) in metres, from other people's visits: near, then wide."""
        known = slice(min(self._written, CAPACITY))
        # Measured from one of the people, coordinates are small enough for single precision.
        origin = states[:1].sum(axis=0)[:, None]
        now, then = ((x - origin) / WIDE_SCALES for x in (states.T, self._states[:, known]))
        # As one product: minus the squared distance between each person and each visit.
        people, visits = (np.ones((6, x.shape[1]), np.float32) for x in (now, then))
        people[:4], people[4] = 2 * now, -(now**2).sum(axis=0)
        visits[:4], visits[5] = then, -(then**2).sum(axis=0)
        near, wide = weights = np.empty((2, len(states), then.shape[1]), np.float32)
        np.matmul(people.T, visits, out=wide)
        np.exp(wide.clip(LEAST_EXPONENT, 0, out=wide), out=wide)
        wide[serials[:, None] == self._serials[known]] = 0
        np.square(np.square(wide, out=near), out=near)
        outcomes = self._outcomes[known].reshape(-1, OUTCOMES * FEATURES)
        sums = weights.reshape(2 * len(states), len(outcomes)) @ outcomes
        sums = np.hstack([sums[: len(states)], sums[len(states) :]])
        sums = sums.reshape(-1, 2 * OUTCOMES, FEATURES)
        recalled = sums / (sums[..., SUPPORT:] + PRIOR_VISITS)
        recalled[..., SUPPORT] = np.log1p(sums[..., SUPPORT])
        return recalled

    def remember(self, tracks: Tracks, now: float, states: np.ndarray, serials: np.ndarray) -> None:
        """Take note of these people, and of the outcomes of earlier visits, if it is time to."""
        if now - self._time < PERIOD_S - ROUNDING_S:
            return
        self._follow_up(tracks, now)
        self._time, self._ticks = now, self._ticks + 1
        moving = np.hypot(*states[:, 2:].T) > STANDING_M_PER_S
        kept = moving | ((serials + self._ticks) % STANDING_PERIODS == 0)
        rows = (self._written + np.arange(kept.sum())) % CAPACITY
        self._states[:, rows], self._serials[rows] = states[kept].T, serials[kept]
        columns = np.searchsorted(tracks.serials, serials[kept])
        self._starts[rows] = tracks.at(np.full(len(rows), now), columns)[:, :2]
        self._times[rows], self._outcomes[rows] = now, 0
        self._written += len(rows)

    def _follow_up(self, tracks: Tracks, now: float) -> None:
        rows = np.flatnonzero(self._times + AHEAD_S[-1] >= tracks.start)
        rows = rows[np.isin(self._serials[rows], tracks.serials)]
        columns = np.searchsorted(tracks.serials, self._serials[rows])
        times = self._times[rows, None] + AHEAD_S
        reached = (times >= tracks.start) & (times <= tracks.last_seen[columns, None] + ROUNDING_S)
        which, steps = np.nonzero(reached & (self._outcomes[rows, :, -1] == 0))
        cells, visits = tracks.at(times[which, steps], columns[which]), rows[which]
        departures = (
            cells[:, :2] - self._starts[visits] - self._states[2:, visits].T * AHEAD_S[steps, None]
        )
        lengths, angles = np.hypot(*departures.T), np.arctan2(*departures.T[::-1])
        turns = [
            np.cos(angles),
            np.sin(angles),
            np.cos(2 * angles),
            np.sin(2 * angles),
            np.ones(len(angles)),
        ]
        outcomes = np.column_stack([*(lengths.clip(max=LARGEST_DEPARTURE_M) * turns), turns[-1]])
        self._outcomes[visits, steps] = outcomes * (cells[:, 2:3] > 0.999)
