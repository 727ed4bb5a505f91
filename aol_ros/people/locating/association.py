"""Recognises people when their ids cannot: a new id, no id, or another sensor's."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from aol_ros.geometry.vectors import (
    traces,
)
from aol_ros.people import motion

GATE = 9.0  # squared standard deviations
LEEWAY_M = 0.15
FARTHEST_M = 1.5  # however uncertain someone is, except for their range from a camera
MAY_RUN = 3.0  # widens the covariance of someone seen once, so that the gate allows for 8 m/s
SAME_ID_BONUS = 12.0
BOX_BIAS = 0.2  # as a share of the range: how far a box's range may be from the depth


def associate(
    points: np.ndarray,
    noise: np.ndarray,
    biases: np.ndarray,
    people: np.ndarray,
    same_id: np.ndarray | bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs measurements with rows of the table. Returns the indices of each that found a partner.

    `biases` (m, n, 2) is how far apart a true pair may be because of a wrong range.
    """
    misses = points[:, None] - people["state"][:, :2]
    lasting = motion.along(biases)
    own = (
        people["covariance"][:, :2, :2]
        * np.where(people["sightings"] == 1, MAY_RUN, 1)[:, None, None]
    )
    spreads = noise[:, None] + own + lasting + LEEWAY_M**2 * np.eye(2)
    limits = lasting + noise[:, None] + FARTHEST_M**2 / GATE * np.eye(2)
    costs = np.maximum(motion.mahalanobis(misses, spreads), motion.mahalanobis(misses, limits))
    costs = np.minimum(costs - SAME_ID_BONUS * same_id, GATE)
    # Between equals, someone who was seen a moment ago is likelier than someone long unseen.
    doubt = np.log1p(traces(people["covariance"][:, :2, :2]) / LEEWAY_M**2)
    found, known = linear_sum_assignment(np.where(costs < GATE, costs + doubt, 4 * GATE))
    paired = costs[found, known] < GATE
    return found[paired], known[paired]
