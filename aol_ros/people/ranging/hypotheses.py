"""Chooses what each box shows. A cost is -2 log of a probability, and the lowest wins."""

import numpy as np

from aol_ros.geometry.vectors import (
    norms,
)
from aol_ros.people import motion
from aol_ros.people.ranging.fitting import HYPOTHESES, UPRIGHT, BodyPriors, Fits
from aol_ros.people.ranging.outlines import Outlines

TAIL = 8.0  # above this, a cost grows only with its logarithm, for boxes have outliers
NEAR_COST, NEAR_RANGES_M = 6.0, (1.0, 5.0)  # per unit of log range: a tie goes to the nearer

# For someone who has been measured.
SWITCH_COST = 7.0
SWITCH_BIAS = 0.1  # as a share of the range: how far two hypotheses may fairly disagree
EVIDENCE_TIME_S = 0.12  # frames closer together than this count as parts of one
# Far away the ground is too uncertain to tell much, and a person is taken to be upright.
FAR_RANGES_M, FAR_COST = (5.0, 15.0), 8.0

# For anyone else.
FIRST_COSTS = np.array([0, 3.5, 6])  # of each hypothesis; they grow with a range beyond SURE_M
SURE_M, HYSTERESIS, AVERAGE_TIME_S = 8.0, 1.0, 0.4


def choose_hypotheses(
    people: np.ndarray,
    outlines: Outlines,
    priors: BodyPriors,
    fits: Fits,
    spreads: np.ndarray,
    elapsed: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each person's hypothesis, and the evidence against each of the three.

    `spreads` are the covariances of their predicted positions.
    """
    offsets, noise = fits.bodies[:HYPOTHESES, :, :2], fits.covariances[:HYPOTHESES, :, :2, :2]
    costs, before = fits.costs[:HYPOTHESES].T, people["evidence"]
    costs = _robust(costs - costs.min(axis=1, keepdims=True))
    other = np.arange(HYPOTHESES) != people["hypothesis"][:, None]

    # A measured body shows a change of posture. The evidence adds up, as in Viterbi's algorithm.
    leeway = motion.along(SWITCH_BIAS * other.T[..., None] * offsets)
    surprises = motion.mahalanobis(offsets - priors.positions, spreads + noise + leeway).T
    news = costs + _robust(surprises)
    news[:, UPRIGHT] -= np.interp(norms(priors.positions), FAR_RANGES_M, (0, FAR_COST))
    summed = np.minimum(before, SWITCH_COST) + min(1, elapsed / EVIDENCE_TIME_S) * news

    # For any other, each frame repeats the same evidence. It is averaged until more of them shows.
    first = FIRST_COSTS * np.maximum(outlines.distances[:, None] / SURE_M, 1) + HYSTERESIS * other
    anew = (people["hypothesis"] < 0) | (outlines.feet_cut != people["feet_cut"])
    anew |= outlines.head_cut != people["head_cut"]
    gains = np.where(anew, 1, -np.expm1(-elapsed / AVERAGE_TIME_S))[:, None]
    averaged = before + gains * (first + costs - before)

    evidence = np.where(priors.measured[:, None], summed, averaged)
    evidence -= evidence.min(axis=1, keepdims=True)
    ranges = norms(offsets).T.clip(*NEAR_RANGES_M)
    return (evidence + NEAR_COST * np.log(ranges)).argmin(axis=1), evidence


def _robust(costs: np.ndarray) -> np.ndarray:
    return TAIL * np.log1p(costs / TAIL)
