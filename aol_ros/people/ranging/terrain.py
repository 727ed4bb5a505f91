"""Estimates people's heights and the shape of the ground together, with a bank of Kalman filters.

A box gives the ratio of the camera's height to the person's. On a level floor, that gives their
height. On a street the ground is uncertain too, but everyone shares the ground and each person
keeps their height, so the two can be separated. There is one filter per ground prior, and their
estimates are weighted by their model probabilities: how well each has predicted where feet are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aol_ros.geometry.vectors import (
    dots,
    norms,
)

SLOTS = 24  # people in the state; anyone who finds no free slot is not learned from
# The layout of the state. Ground terms are positive below the base frame's plane. Height terms add
# up to mean_height * (1 - mean_height / height), in which the measurement is linear.
OFFSET = 0  # the ground's level
CROWD_HEIGHT = 1  # how much taller than `mean_height` people here are on average
TILT = slice(2, 4)  # the apparent slope in x and y from an error in the camera's mounting
SHAPE = slice(4, 8)  # the ground's real slope and curvature in x and y
HEIGHTS = slice(8, 8 + SLOTS)  # how much taller than the crowd each person is
BUMPS = slice(8 + SLOTS, 8 + 2 * SLOTS)  # the unevenness under each person
# For each slot, and last for none: the terms that add up to the height term, and to the drop.
TERMS = np.zeros((2, SLOTS + 1, BUMPS.stop))
TERMS[0, :, CROWD_HEIGHT] = TERMS[1, :, OFFSET] = 1
TERMS[0, :SLOTS, HEIGHTS] = TERMS[1, :SLOTS, BUMPS] = np.eye(SLOTS)

CROWD_DEVIATION, HEIGHT_DEVIATION = 0.03, 0.05  # as shares of the mean height
SMALL_DEVIATION_M = 1.0  # of the height of someone who looks like a child from the start
# Below the crowd's height by more than SHORT_M, a height gains variance: the excess squared, this
# many times a second.
SHORT_M, LOOSENING_RATE = 0.08, 4.0
MOUNT_TIME_S, BUMP_TIME_S = 600.0, 5.0  # time constants of the shared terms, and of the bumps
BUMPS_DOUBLE_AT_M = 10.0
EDGE_TIME_S = 0.5  # how long the error in a box's edge stays correlated
OUTLIER_NIS = 4.0  # the normalised innovation squared (NIS) above which a box is an outlier
OUTLIER_DENSITY = 0.1  # added to each likelihood, so that one outlier cannot rule out a model
LOGIT_DECAY = 0.97  # the share of the earlier evidence that is kept with each new person
MIN_LOGIT = -12.0  # lets an unlikely model recover


class GroundPrior(NamedTuple):
    """Standard deviations of the ground from the plane that TF gives."""

    offset: float  # metres
    tilt: float  # radians
    slope: float  # radians
    curvature: float  # per metre
    bumps: float  # metres, under one person


FLOOR = GroundPrior(0.005, 0.001, 0.0, 0.0, 0.003)
STREET = GroundPrior(0.07, 0.008, 0.008, 3e-4, 0.04)  # also fits a floor with inaccurate TF
UNKNOWN = GroundPrior(1.0, 0.1, 0.02, 3e-4, 0.04)  # for when TF does not give the camera's height

STREET_CAMERA_M = 1.2


def ground_priors(camera_height: float | None) -> list[GroundPrior]:
    """A low robot keeps to smoother ground, and its camera's height is known more exactly."""
    if camera_height is None:
        return [UNKNOWN]
    share = min(1, camera_height / STREET_CAMERA_M)
    return [FLOOR, STREET._replace(offset=share * STREET.offset, bumps=share * STREET.bumps)]


class TerrainEstimates(NamedTuple):
    """One entry per person, in metres."""

    heights: np.ndarray
    height_deviations: (
        np.ndarray
    )  # of the height terms, which for a child is more than of the height
    drops: np.ndarray  # how far the ground under the person is below the base frame's plane
    drop_deviations: np.ndarray


class Terrain:
    """The bank of filters. The first axis of the state, covariance and logits is the model.

    It knows people only by their slots, which the caller hands out. Slot -1 stands for none.
    """

    def __init__(self, priors: Sequence[GroundPrior], mean_height: float) -> None:
        self._mean_height = mean_height
        crowd, height = mean_height * CROWD_DEVIATION, mean_height * HEIGHT_DEVIATION
        terms = [(p.offset, crowd, p.tilt, p.slope, p.curvature, height, p.bumps) for p in priors]
        self._prior_variances = np.repeat(np.square(terms), [1, 1, 2, 2, 2, SLOTS, SLOTS], axis=1)
        self._state = np.zeros_like(self._prior_variances)
        self._covariance = self._prior_variances[..., None] * np.eye(BUMPS.stop)
        self._logits = np.zeros(len(priors))
        self._probabilities = np.full(len(priors), 1 / len(priors))  # of the models

    @property
    def offset(self) -> float:
        """How far the ground under the camera is below the base frame's plane, in metres."""
        return float(self._probabilities @ self._state[:, OFFSET])

    def estimate(self, slots: np.ndarray, points: np.ndarray) -> TerrainEstimates:
        """For people at these points (n, 2) from the camera, in the robot's axes."""
        means, deviations = self._mixture(_output_matrices(slots, points))
        heights = self._mean_height / (1 - means[0] / self._mean_height).clip(0.8, 3)
        unknown = (slots < 0) * (HEIGHT_DEVIATION * self._mean_height)
        return TerrainEstimates(heights, np.hypot(deviations[0], unknown), means[1], deviations[1])

    def drops(self, slots: np.ndarray, points: np.ndarray) -> np.ndarray:
        """As `estimate(...).drops`, but faster."""
        return _output_matrices(slots, points)[1] @ (self._probabilities @ self._state)

    def update(
        self,
        slots: np.ndarray,
        new: np.ndarray,
        small: np.ndarray,
        points: np.ndarray,
        drops: np.ndarray,
        variances: np.ndarray,
        camera_height: float,
        elapsed: float,
    ) -> None:
        """`drops` is how far below the plane each one's feet are if they are of the mean height.

        That is positive if the ground is lower, or if the person is shorter. `new` slots start
        over, and may have any height if they are `small`.
        """
        heights = HEIGHTS.start + slots
        if new.any():
            own = np.concatenate([heights[new], BUMPS.start + slots[new]])
            self._state[:, own] = self._covariance[:, own] = self._covariance[..., own] = 0
            self._variances[:, own] = self._prior_variances[:, own]
            self._variances[:, heights[new & small]] = SMALL_DEVIATION_M**2
        # Someone whom every model finds short may be a child, so their prior is widened.
        lacking = np.maximum(-SHORT_M - self._state.max(axis=0)[heights], 0)
        if lacking.any():
            self._variances[:, heights] += min(elapsed, EDGE_TIME_S) * LOOSENING_RATE * lacking**2
        matrices = _output_matrices(slots, points)
        # Use the expected ratio of camera height to person height. The box's own ratio shares its
        # noise with the measurement, and would shrink everyone until they fit any ground.
        ratio = max(camera_height + self.offset, 0.05) / self._mean_height
        # Errors in consecutive frames are correlated, so each counts as part of a measurement.
        share = min(max(elapsed / EDGE_TIME_S, 1e-3), 1)
        noise = variances / np.where(new, 1, share)
        self._kalman_update(
            matrices[1] - ratio * matrices[0], drops, noise, slots, new, share, ratio
        )

    @property
    def _variances(self) -> np.ndarray:
        """A view of the covariances' diagonals, which can be written to."""
        return np.einsum("kii->ki", self._covariance)

    def _mixture(self, matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of `matrices @ state` over all the models."""
        weights = self._probabilities
        mean = weights @ self._state
        apart = self._state - mean
        within = (weights @ self._covariance.reshape(len(weights), -1)).reshape(len(mean), -1)
        covariance = within + (apart.T * weights) @ apart
        return matrices @ mean, np.sqrt(dots(matrices @ covariance, matrices))

    def predict(self, elapsed: float, ground_change: float) -> None:
        """Every term except people's own heights decays towards its prior (Gauss-Markov).

        A `ground_change` of 1 means that the camera now looks at other ground.
        """
        slow = elapsed / MOUNT_TIME_S
        rates = [slow, ground_change + slow, 0, elapsed / BUMP_TIME_S]
        kept = np.exp(-np.array(rates)).repeat((4, 4, SLOTS, SLOTS))
        self._state *= kept
        self._covariance *= kept[:, None] * kept
        self._variances[:] += (1 - kept**2) * self._prior_variances

    def _kalman_update(
        self,
        matrix: np.ndarray,
        measured: np.ndarray,
        noise: np.ndarray,
        slots: np.ndarray,
        new: np.ndarray,
        share: float,
        ratio: float,
    ) -> None:
        """Updates each filter, given the measurement matrix and each measurement's variance."""
        innovations = measured - self._state @ matrix.T
        cross_covariance = matrix @ self._covariance
        variances = dots(cross_covariance, matrix) + noise
        nis = innovations**2 / variances
        # From a low camera, children's feet are all within a few centimetres of an adult's, so an
        # outlier on that side is likelier.
        outliers = OUTLIER_DENSITY / np.where(innovations > 0, min(ratio, 1) ** 1.5, 1)
        self._update_model_probabilities(nis, variances, outliers, new, share)
        # A new person who is far too short is a child or is sitting, so widen their height's prior.
        # Any other outlier is a bad box, so raise its measurement noise.
        excess, short = np.maximum(1, nis / OUTLIER_NIS) ** 2, new & (innovations > 0)
        if short.any():
            widening = np.where(short, np.minimum(excess**2, 50), 1)
            self._variances[:, HEIGHTS.start + slots] *= widening
            cross_covariance, excess = matrix @ self._covariance, np.where(short, 1, excess)

        innovation_covariance = cross_covariance @ matrix.T
        np.einsum("kii->ki", innovation_covariance)[:] += noise * excess
        gain = np.linalg.inv(innovation_covariance) @ cross_covariance  # transposed
        self._state += np.einsum("kis,ki->ks", gain, innovations)
        self._covariance -= cross_covariance.swapaxes(1, 2) @ gain
        self._covariance = (self._covariance + self._covariance.swapaxes(1, 2)) / 2

    def _update_model_probabilities(
        self,
        nis: np.ndarray,
        variances: np.ndarray,
        outliers: np.ndarray,
        new: np.ndarray,
        share: float,
    ) -> None:
        """Only a new person can count in a model's favour. Later frames can only count against it,
        because any model fits a person once it has adjusted their height."""
        log_likelihoods = np.log(np.exp(-nis / 2) / np.sqrt(variances) + outliers)
        penalties = (nis - 2 * share).clip(0, OUTLIER_NIS * share) / 2
        self._logits *= LOGIT_DECAY ** np.count_nonzero(new)
        self._logits += np.where(new, log_likelihoods, -penalties).sum(axis=1)
        self._logits = np.maximum(self._logits - self._logits.max(), MIN_LOGIT)
        odds = np.exp(self._logits)
        self._probabilities = odds / odds.sum()


def _output_matrices(slots: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Two (n, state) matrices: from the state to each person's height term, and to their drop."""
    matrices, points = TERMS.take(slots, axis=1), points.clip(-100, 100)
    to_drop = matrices[1]
    to_drop[:, TILT], to_drop[:, SHAPE] = points, np.concatenate([points, points**2], axis=1)
    to_drop[:, BUMPS] *= (1 + norms(points) / BUMPS_DOUBLE_AT_M)[:, None]
    return matrices
