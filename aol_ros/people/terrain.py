"""Learns each person's height and the lie of the ground together, in a bank of Kalman filters.

A box gives the ratio of the camera's height to the person's. On a level floor that is their height
outright. On a street it is not, but the ground is shared by everyone and a height stays with its
owner, so each makes up for the other. There is a filter for each kind of place, and they count by
how well they have foreseen where feet would be.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aol_ros.people.outlines import Outlines

SLOTS = 24  # people in the filters; the smallest boxes beyond are taken to be of the mean height
# The state: how far the ground is below the base frame, how much taller than expected people are
# here, the slope that a camera mounted askew makes the ground seem to have, and its own shape.
OFFSET, STATURE, TILT, SHAPE = 0, 1, slice(2, 4), slice(4, 8)
HEIGHTS, BUMPS = slice(8, 8 + SLOTS), slice(8 + SLOTS, 8 + 2 * SLOTS)
STATURE_DEVIATION, HEIGHT_DEVIATION = 0.03, 0.05  # of the mean height
MOUNT_TIME_S, BUMP_TIME_S, FORGET_S = 600.0, 5.0, 1.5
BUMPS_DOUBLE_AT_M = 10.0
EDGE_TIME_S = 0.5
SURPRISE = 4.0  # squared deviations beyond which a person is unusual, or a box is wrong
LEAST_LOGIT, PEOPLE_MEMORY, MISFIT_DENSITY = -12.0, 0.97, 0.1


class GroundPrior(NamedTuple):
    """How far the ground is likely to be from the plane that TF gives."""

    offset: float  # metres
    tilt: float
    slope: float
    curvature: float  # per metre
    bumps: float  # metres, under one person


FLOOR = GroundPrior(0.005, 0.001, 0.0, 0.0, 0.003)
STREET = GroundPrior(
    0.07, 0.008, 0.008, 3e-4, 0.04
)  # or a floor, seen by a camera that TF places roughly
UNKNOWN = GroundPrior(1.0, 0.1, 0.02, 3e-4, 0.04)


class TerrainEstimates(NamedTuple):
    heights: np.ndarray
    deviations: np.ndarray  # of the heights
    drops: np.ndarray  # how far below the base frame's plane each person's ground is
    drop_deviations: np.ndarray


class Terrain:
    def __init__(self, places: Sequence[GroundPrior], mean_height: float) -> None:
        self._mean_height = mean_height
        stature, height = mean_height * STATURE_DEVIATION, mean_height * HEIGHT_DEVIATION
        self._prior = np.square(
            [
                np.repeat(
                    [p.offset, stature, p.tilt, p.slope, p.curvature, height, p.bumps],
                    [1, 1, 2, 2, 2, SLOTS, SLOTS],
                )
                for p in places
            ]
        )
        self._state = np.zeros_like(self._prior)
        self._covariance = self._prior[..., None] * np.eye(BUMPS.stop)
        self._logits = np.zeros(len(places))
        self._slots: dict[str, int] = {}
        self._seen_at = np.full(SLOTS, -np.inf)
        self._time = -FORGET_S

    @property
    def offset(self) -> float:
        return float(self._weights() @ self._state[:, OFFSET])

    def update(
        self, now: float, novelty: float, ids: Sequence[str], outlines: Outlines, above: float
    ) -> TerrainEstimates:
        """The camera is `above` the plane; after a `novelty` of 1 it looks at other ground."""
        elapsed, self._time = now - self._time, now
        self._age(elapsed, novelty)
        slots, new = self._seat(now, ids, outlines.rise)
        ranges = outlines.ranges(self._mean_height)
        stature, ground = _gains(slots, outlines, ranges)
        if (rows := np.flatnonzero((slots >= 0) & outlines.whole)).size:
            # Feet are on the ground: how far above it would they be, at the range of their height?
            hovering = above + outlines.feet * (ranges - outlines.reach)
            # By the expected ratio. The measured one shares its error with `hovering`, which would
            # have everybody shrink until they fitted any ground.
            gains = ground - max(above + self.offset, 0.05) / self._mean_height * stature
            # Errors of consecutive frames are alike, so more frames a second say little more.
            share = min(1, elapsed / EDGE_TIME_S)
            noise = outlines.edge_noise(ranges) ** 2 / np.where(new, 1, share)
            self._correct(gains[rows], hovering[rows], noise[rows], slots[rows], new[rows], share)
        (taller, deviations), (drops, drop_deviations) = self._mixed(stature), self._mixed(ground)
        deviations = np.hypot(deviations, (slots < 0) * HEIGHT_DEVIATION * self._mean_height)
        heights = self._mean_height / (1 - taller / self._mean_height).clip(0.8, 2)
        return TerrainEstimates(heights, deviations, drops, drop_deviations)

    def _weights(self) -> np.ndarray:
        return np.exp(self._logits) / np.exp(self._logits).sum()

    def _mixed(self, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the deviation of `gains @ state` over the filters."""
        weights, means = self._weights(), self._state @ gains.T
        variances = (gains @ self._covariance * gains).sum(axis=-1) + (means - weights @ means) ** 2
        return weights @ means, np.sqrt(weights @ variances)

    def _age(self, elapsed: float, novelty: float) -> None:
        rates = [elapsed / MOUNT_TIME_S, novelty + elapsed / MOUNT_TIME_S, 0, elapsed / BUMP_TIME_S]
        kept = np.exp(-np.repeat(rates, [4, 4, SLOTS, SLOTS]))
        every = np.arange(len(kept))
        self._state *= kept
        self._covariance *= np.outer(kept, kept)
        self._covariance[:, every, every] += (1 - kept**2) * self._prior

    def _seat(
        self, now: float, ids: Sequence[str], sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each person's slot, or -1, and whether it is new."""
        taken = now - self._seen_at <= FORGET_S
        self._slots = {name: slot for name, slot in self._slots.items() if taken[slot]}
        slots = np.array([self._slots.get(name, -1) for name in ids], dtype=int)
        new = slots < 0
        waiting = np.flatnonzero(new)[np.argsort(-sizes[new])]
        for row, slot in zip(waiting.tolist(), np.flatnonzero(~taken).tolist(), strict=False):
            slots[row] = self._slots[ids[row]] = slot
            own = [HEIGHTS.start + slot, BUMPS.start + slot]
            self._state[:, own] = self._covariance[:, own] = self._covariance[..., own] = 0
            self._covariance[:, own, own] = self._prior[:, own]
        self._seen_at[slots[slots >= 0]] = now
        return slots, new

    def _correct(
        self,
        gains: np.ndarray,
        expected: np.ndarray,
        noise: np.ndarray,
        slots: np.ndarray,
        new: np.ndarray,
        share: float,
    ) -> None:
        """By the knowledge that `expected + gains @ state` is zero."""
        misses = expected + self._state @ gains.T
        spread = (gains @ self._covariance * gains).sum(axis=-1) + noise
        squares = misses**2 / spread
        self._judge(squares, spread, new, share)
        # A newcomer who is too short is a child, or sitting. Any other misfit is a bad box.
        excess, short = np.maximum(1, squares / SURPRISE) ** 2, new & (misses < 0)
        heights = HEIGHTS.start + slots
        self._covariance[:, heights, heights] *= np.where(short, np.minimum(excess**2, 50), 1)
        noise = noise * np.where(short, 1, excess)

        shared = gains @ self._covariance
        innovation = shared @ gains.T + noise[..., None] * np.eye(len(gains))
        kalman = np.linalg.solve(innovation, shared)
        self._state -= np.einsum("kis,ki->ks", kalman, misses)
        self._covariance -= shared.swapaxes(1, 2) @ kalman
        self._covariance = (self._covariance + self._covariance.swapaxes(1, 2)) / 2

    def _judge(
        self, squares: np.ndarray, spread: np.ndarray, new: np.ndarray, share: float
    ) -> None:
        """A filter gains by foreseeing a newcomer. That it goes on fitting them proves nothing."""
        likelihoods = np.log(np.exp(-squares / 2) / np.sqrt(spread) + MISFIT_DENSITY)
        penalties = (squares - 2 * share).clip(0, SURPRISE * share) / 2
        self._logits *= PEOPLE_MEMORY ** new.sum()
        self._logits += np.where(new, likelihoods, -penalties).sum(axis=1)
        self._logits = np.maximum(self._logits - self._logits.max(), LEAST_LOGIT)


def _gains(slots: np.ndarray, outlines: Outlines, ranges: np.ndarray) -> np.ndarray:
    """(2, n, state) what the state adds to each person's height, and to their ground's drop."""
    stature, ground = gains = np.zeros((2, len(slots), BUMPS.stop))
    spots = np.minimum(ranges, 100)[:, None] * outlines.directions
    stature[:, STATURE] = ground[:, OFFSET] = 1
    ground[:, TILT], ground[:, SHAPE] = spots, np.hstack([spots, spots**2])
    rows = np.flatnonzero(slots >= 0)
    stature[rows, HEIGHTS.start + slots[rows]] = 1
    ground[rows, BUMPS.start + slots[rows]] = 1 + np.minimum(ranges[rows], 100) / BUMPS_DOUBLE_AT_M
    return gains
