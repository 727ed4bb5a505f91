"""Fits a body to each box by least squares, under each of several hypotheses about what it shows.

A box that has shrunk may hold someone who has walked away, sat down, or stepped behind a desk. Each
is a hypothesis with its own priors, and hypotheses.py chooses between them.
"""

from typing import NamedTuple

import numpy as np

from aol_ros.geometry.vectors import (
    norms,
)
from aol_ros.people.ranging.outlines import HEAD_RADIUS_M, Outlines
from aol_ros.people.ranging.view import BOTTOM, RADIUS, RING_RADII, TOP, X, Y

UPRIGHT = 0  # the whole person, at their standing height
LOWERED = 1  # from the ground to any height: sitting, fallen, or a child not yet measured
LEGS_HIDDEN = 2  # standing, with something in front of the legs
HYPOTHESES = 3
FLOATING = 3  # not a hypothesis: someone of the mean height, on ground of any level

# Standard deviations of the priors.
GAIT_M, ADULT_M, SINKING_M = 0.02, 0.1, 0.25  # of a height: measured, not measured, and lowered
SPRAWL_M, LYING_M = 0.1, 0.5  # of the radius of someone who is lowered, and who lies
FOOTING_M, PITCH_NOISE = 0.025, 0.006  # of the feet's level, close by and per metre of range
FREE_M = 300.0  # of what is left open, such as the position of a whole box
# A cut box needs a prior for the position: the predicted one, or else a guess from the box's size.
PREDICTED_SHARE, GUESSED_SHARE, LEAST_LEEWAY_M = 0.08, 0.35, 0.1

VISIBLE_SHARE = 0.6  # for that guess: how much of an adult a cut box shows
CHILD_HEIGHT_M, HIDDEN_HEIGHT_M = (1.15, 0.3), (0.65, 0.35)  # each a mean and a deviation
LEAST_HIDDEN_M, LEAST_SINKING_M = 0.15, 0.1  # less than this is not hidden, or not lowered
DOUBT = 1.5  # the noise of an edge, per metre that the head or feet are beyond the image's side
VAGUE = 0.85  # a box that leaves this share of the prior's variance has not measured the range
UNSEEN_HEAD_COST = 4.0  # a head above the image is no sign of a lowered one
WIDEST_M = 0.35  # a body of a larger radius is lying across the view, and is not as deep as wide
HEIGHT_ROW, RADIUS_ROW = 1, 2
PRIOR_ROWS = 5  # the equations of the four edges follow them
PRIOR_MATRIX = np.eye(5)[[BOTTOM, TOP, RADIUS, X, Y]]
PRIOR_MATRIX[HEIGHT_ROW, BOTTOM] = -1


class BodyPriors(NamedTuple):
    """What is known of each person before this box. All in metres."""

    measured: np.ndarray  # whether these priors are their own, or the crowd's and the terrain's
    positions: np.ndarray  # (n, 2) predicted; NaN for someone new
    heights: np.ndarray  # standing
    tops: np.ndarray  # their height in the frame before, standing or not
    radii: np.ndarray  # standing
    radius_deviations: np.ndarray
    sprawls: np.ndarray  # their radius in the frame before, standing or not
    levels: np.ndarray  # of the ground under them
    level_deviations: np.ndarray


class Fits(NamedTuple):
    """The first axis is the hypothesis, with FLOATING last, and the second is the person."""

    bodies: np.ndarray  # (4, n, 5)
    covariances: np.ndarray  # (4, n, 5, 5)
    costs: np.ndarray  # (4, n) -2 log of the box's likelihood, up to a constant for each person
    slivers: np.ndarray  # (4, n) whether the head or the feet are beyond the image's side
    vague: np.ndarray  # (4, n) whether the range is little more than its prior


def fit_bodies(outlines: Outlines, priors: BodyPriors, mean_height: float) -> Fits:
    count = len(priors.heights)
    rows = np.arange((FLOATING + 1) * count) % count
    _, prior_target, prior_weights = prior = _prior_equations(outlines, priors, mean_height)
    cut, variances = outlines.cut.take(rows, axis=0), outlines.noise[rows, None] ** 2
    # First with the edges that are not cut.
    rough = np.zeros((len(rows), 5))
    rough[:, TOP], rough[:, RADIUS] = prior_target[:, HEIGHT_ROW], priors.radii[rows]
    edges = *outlines.equations(rows, rough)[:2], ~cut / variances
    system = [np.concatenate(parts, axis=1) for parts in zip(prior, edges, strict=True)]
    bodies, covariances, costs, pivots = _solve(*system)
    # The logarithm of the factor by which the box has shrunk the determinant of the covariance.
    complexity = np.log(abs(pivots) / prior_weights.T).sum(axis=0)
    vague = (covariances[:, X, X] + covariances[:, Y, Y]) * prior_weights[:, -1] > VAGUE

    # The body must reach past a cut edge. Where it does not, it is made to touch that edge.
    # So feet below the image limit how far away someone can be.
    slivers = np.zeros(len(rows), dtype=bool)
    if len(some := outlines.any_cut[rows].nonzero()[0]):
        matrix, target, weights = (each[some] for each in system)
        rough, touching, people = bodies[some], ~cut[some], rows[some]
        rough[:, :2] = np.where(
            priors.measured[people, None], priors.positions[people], rough[:, :2]
        )
        edge_matrix, edge_target, beyond = outlines.equations(people, rough, placed=True)
        # A head beyond the image's side is higher than what shows of the person.
        matrix[:, PRIOR_ROWS:] = edge_matrix
        target[:, PRIOR_ROWS:] = edge_target - (beyond - HEAD_RADIUS_M).clip(min=0) * touching
        slivers[some] = beyond.any(axis=1)
        for _ in range(3):
            weights[:, PRIOR_ROWS:] = touching / (variances[some] + (DOUBT * beyond) ** 2)
            bodies[some], covariances[some], costs[some], _ = _solve(matrix, target, weights)
            inside = ((matrix @ bodies[some, :, None])[..., 0] > target)[:, PRIOR_ROWS:]
            if not (inside & ~touching).any():
                break
            touching |= inside

    shape = (FLOATING + 1, count)
    results = bodies, covariances, costs + complexity, slivers, vague
    fits = Fits(*(each.reshape(*shape, *each.shape[1:]) for each in results))
    _allow_for_shape(fits, outlines, priors)
    return fits


def _allow_for_shape(fits: Fits, outlines: Outlines, priors: BodyPriors) -> None:
    """What a stack of rings cannot express."""
    bodies, feet_cut = fits.bodies, outlines.feet_cut
    rays = outlines.centres[:, :2] * ~feet_cut[:, None]
    # Whatever hides the legs stands on the ground, and is in the image.
    lacking = LEAST_HIDDEN_M - (bodies[LEGS_HIDDEN, :, BOTTOM] - priors.levels)
    fits.costs[LEGS_HIDDEN] += (np.maximum(lacking, 0) / (2 * FOOTING_M)) ** 2 + 100 * feet_cut
    # Where the feet do not show, a head at about its usual height is no sign of a posture.
    lacking = 2 * LEAST_SINKING_M - priors.heights + bodies[LOWERED, :, TOP] - priors.levels
    fits.costs[LOWERED] += (np.maximum(lacking, 0) / LEAST_SINKING_M) ** 2 * (
        feet_cut & priors.measured
    )
    fits.costs[LOWERED] += UNSEEN_HEAD_COST * (outlines.head_cut & priors.measured)
    # Someone who lies across the view is nearer than a ring of that width would be.
    excess = RING_RADII[0] * np.maximum(bodies[LOWERED, :, RADIUS] - WIDEST_M, 0)
    bodies[LOWERED, :, :2] -= excess[:, None] * rays


def _prior_equations(
    outlines: Outlines, priors: BodyPriors, mean_height: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Five for each hypothesis and person: of the bottom, height, radius, x and y."""
    shape, measured = (FLOATING + 1, len(priors.heights), PRIOR_ROWS), priors.measured
    matrix, target, deviations = np.empty((*shape, 5)), np.empty(shape), np.empty(shape)
    matrix[:] = PRIOR_MATRIX
    bottom, height, radius = (target[..., row] for row in range(3))
    bottom_deviation, height_deviation, radius_deviation = (deviations[..., i] for i in range(3))

    footing = np.hypot(FOOTING_M, PITCH_NOISE * outlines.distances)
    bottom[:], bottom_deviation[:] = priors.levels, np.hypot(footing, priors.level_deviations)
    height[:], height_deviation[:] = priors.heights, np.where(measured, GAIT_M, ADULT_M)
    radius[:], radius_deviation[:] = priors.radii, priors.radius_deviations

    lowered = np.minimum(priors.tops, priors.heights - LEAST_SINKING_M)
    height[LOWERED] = np.where(measured, lowered, CHILD_HEIGHT_M[0])
    height_deviation[LOWERED] = np.where(measured, SINKING_M, CHILD_HEIGHT_M[1])
    # Someone small who has not been measured is probably a child, with an adult's proportions.
    proportion = np.where(measured, 0, priors.radii / priors.heights)
    matrix[LOWERED, :, RADIUS_ROW, TOP] = -proportion
    matrix[LOWERED, :, RADIUS_ROW, BOTTOM] = proportion
    radius[LOWERED] = np.where(measured, priors.sprawls, 0)
    radius_deviation[LOWERED] = np.hypot(measured * SPRAWL_M, priors.radius_deviations)
    radius_deviation[LOWERED, outlines.lying & ~outlines.feet_cut] = LYING_M

    matrix[LEGS_HIDDEN, :, HEIGHT_ROW, BOTTOM] = 0
    height[LEGS_HIDDEN] += priors.levels
    height_deviation[LEGS_HIDDEN] = np.hypot(height_deviation[UPRIGHT], bottom_deviation[UPRIGHT])
    bottom[LEGS_HIDDEN] += HIDDEN_HEIGHT_M[0]
    bottom_deviation[LEGS_HIDDEN] = HIDDEN_HEIGHT_M[1]

    height[FLOATING], height_deviation[FLOATING] = mean_height, 1e-3
    bottom_deviation[FLOATING], radius_deviation[FLOATING] = FREE_M, SPRAWL_M

    guesses = VISIBLE_SHARE * outlines.rough_positions
    target[..., 3:] = places = np.where(measured[:, None], priors.positions, guesses)
    leeway = np.where(measured, PREDICTED_SHARE, GUESSED_SHARE) * norms(places)
    deviations[..., 3:] = np.where(outlines.any_cut, LEAST_LEEWAY_M + leeway, FREE_M)[:, None]
    flat = (-1, PRIOR_ROWS)
    return matrix.reshape(*flat, 5), target.reshape(flat), 1 / deviations.reshape(flat) ** 2


def _solve(matrix: np.ndarray, target: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Weighted least squares: the solutions, covariances and squared residuals, and the pivots.

    The product of the pivots (5, m) is the determinant of a covariance's inverse. The sweep
    operator gives all four at once, for all systems together; np.linalg would take them one by one.
    """
    equations = np.concatenate([matrix, target[..., None]], axis=2)
    normal = equations.swapaxes(1, 2) @ (equations * weights[..., None])
    swept, pivots = normal.transpose(1, 2, 0).copy(), np.empty((5, len(matrix)))
    for k in range(5):
        pivots[k] = swept[k, k]
        row = swept[k] / pivots[k]
        swept -= swept[k, :, None] * row
        row[k] = -1 / pivots[k]
        swept[k] = swept[:, k] = row
    return swept[5, :5].T, -swept[:5, :5].transpose(2, 0, 1), swept[5, 5], pivots
