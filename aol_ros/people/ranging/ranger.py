"""Measures the people in one camera's boxes, and learns their bodies and the ground."""

from typing import NamedTuple

import numpy as np

from aol_ros.geometry.vectors import (
    inverses,
    norms,
    traces,
)
from aol_ros.people.ranging.fitting import (
    FLOATING,
    HYPOTHESES,
    LEGS_HIDDEN,
    LOWERED,
    UPRIGHT,
    BodyPriors,
    Fits,
    fit_bodies,
)
from aol_ros.people.ranging.hypotheses import SWITCH_COST, choose_hypotheses
from aol_ros.people.ranging.outlines import TALLEST_M, Outlines
from aol_ros.people.ranging.terrain import SLOTS, Terrain, ground_priors
from aol_ros.people.ranging.view import BOTTOM, RADIUS, RING_RADII, TOP

MEAN_RADIUS_M = 0.27  # until people have been measured
SIDE_ON = 0.85  # someone who is ranged by the crowd's width may be narrower, and so nearer
OWN_RADIUS_SHARE, CUT_RADIUS_SHARE, CROWD_RADIUS_SHARE = 0.12, 0.2, 0.25  # standard deviations
RADIUS_TIME_S, MEAN_RADIUS_TIME_S = 1.5, 5.0  # time constants of the averages
LEVEL_RANGES_M, LEVEL_TIMES_S = (5.0, 10.0), (3.0, 0.7)  # the same for their ground, near and far
ASSUMED_AFTER_S = 0.5  # after so long in cut boxes, the fitted height is taken to be theirs
WIDEST_SHARE = 1.25  # of someone's usual width
SOUND_SHARE, CLOSE_M = 0.05, 3.0  # a range with more noise than that share rests on the width
NOISIER = 4.0  # a range by height alone is not used if its variance is larger by this factor
# Each metre of radius above STRIDING_M puts the nearest toe this much further ahead, up to a limit.
STRIDING_M, STRIDE_REACH, LONGEST_REACH_M = 0.28, 1.4, 0.35
STALE_LEVEL_S = 3.0  # after so long without their feet, only the terrain tells a person's ground
GROWN = 1.15  # someone who is this much taller than their height was sitting when it was measured
SHORTEST_M = 0.7  # anyone lower is not standing
USABLE_DROP_M = 0.3  # a box that tells the ground's level less well than this is not learned from
FARTHEST_M, LARGEST_BIAS = 200.0, 0.3
SURELY_UPRIGHT = SWITCH_COST * (np.arange(HYPOTHESES) != UPRIGHT)  # the evidence against each


class Sightings(NamedTuple):
    """One entry per box."""

    offsets: np.ndarray  # (n, 2) where the person stands
    noise: np.ndarray  # (n, 2, 2) the covariance of that from frame to frame
    biases: np.ndarray  # (n,) its lasting error, as a share of the range
    revisions: np.ndarray  # (n, 2) how far it moved because their body was revised
    hypotheses: np.ndarray  # (n,)
    evidence: np.ndarray  # (n, 3)
    slivers: np.ndarray  # (n,) as in Fits
    vague: np.ndarray  # (n,) likewise
    spreads: np.ndarray  # (n, 2, 2) the covariance of the position that was predicted
    outlines: Outlines
    priors: BodyPriors
    fits: Fits


class Ranger:
    """Holds what belongs to the ground and the crowd. What belongs to a person is in the table."""

    def __init__(self, camera_height: float | None, mean_height: float) -> None:
        self.height_known = camera_height is not None
        self.terrain = Terrain(ground_priors(camera_height), mean_height)
        self._mean_height, self._mean_radius = mean_height, MEAN_RADIUS_M

    def measure(
        self,
        people: np.ndarray,
        outlines: Outlines,
        predicted: np.ndarray,
        spreads: np.ndarray,
        elapsed: float,
    ) -> Sightings:
        """`people` are the boxes' rows of the table, and are not changed."""
        ground = self.terrain.estimate(people["slot"], outlines.rough_positions)
        measured, cut = ~np.isnan(people["height"]), outlines.any_cut
        measured &= ~people["assumed"] | outlines.end_cut
        # Those beyond the terrain's slots keep the height that their first whole box gave.
        heights = np.where(measured & (people["slot"] < 0), people["height"], ground.heights)
        # A box fixes a body only up to its size, so a revised height scales all of it.
        growth = np.where(measured, heights / people["height"], 1)
        crowd_radii = self._mean_radius * np.where(cut, SIDE_ON, 1)
        radii = np.where(measured, people["radius"] * growth, crowd_radii)
        own_deviations = np.sqrt(people["radius_variance"] + (OWN_RADIUS_SHARE * radii) ** 2)
        crowd_deviations = radii * np.where(cut, CUT_RADIUS_SHARE, CROWD_RADIUS_SHARE)
        staleness = np.where(measured, (people["level_age"] + elapsed) / STALE_LEVEL_S, 1)
        priors = BodyPriors(
            measured=measured,
            positions=predicted * growth[:, None],
            heights=heights,
            tops=people["top"] * growth,
            radii=radii,
            radius_deviations=np.where(measured, own_deviations, crowd_deviations),
            sprawls=people["sprawl"] * growth,
            levels=measured * people["level"] - ground.drops,
            level_deviations=ground.drop_deviations * np.sqrt(staleness.clip(0, 1)),
        )
        fits = fit_bodies(outlines, priors, self._mean_height)
        hypotheses, evidence = choose_hypotheses(people, outlines, priors, fits, spreads, elapsed)

        chosen = hypotheses, np.arange(len(people))
        offsets, noise = fits.bodies[..., :2][chosen], fits.covariances[..., :2, :2][chosen]
        # Unlike its lower edge, a whole box's height is steady when the camera pitches.
        sized, sizes = self._by_height(fits, outlines, heights, radii), heights / self._mean_height
        sized_noise = fits.covariances[FLOATING, :, :2, :2] * (sizes**2)[:, None, None]
        by_height = measured & (hypotheses == UPRIGHT) & ~cut
        by_height &= traces(sized_noise) < NOISIER * traces(noise)
        offsets = np.where(by_height[:, None], sized, offsets)
        noise = np.where(by_height[:, None, None], sized_noise, noise)
        revisions = offsets * (1 - 1 / growth)[:, None]
        revisions += outlines.centres[:, :2] * (by_height * people["revision"])[:, None]
        ranges = norms(offsets) + 1e-9
        # A range that rests on the width follows it slowly. But nobody close by grows that wide.
        limits = 2 * WIDEST_SHARE * radii / outlines.widths
        by_width = traces(noise) > (SOUND_SHARE * ranges) ** 2
        close = measured & by_width & ~by_height & (hypotheses != LOWERED) & (limits < CLOSE_M)
        shares = np.minimum(1, np.where(close, limits, FARTHEST_M) / ranges)
        offsets, noise = (
            offsets * shares[:, None],
            noise * np.where(close, shares**4, 1)[:, None, None],
        )
        # Unless the range comes from the person's own height, its noise lasts too.
        lasting = np.minimum(np.sqrt(traces(noise)) / (ranges + 1), LARGEST_BIAS)
        return Sightings(
            offsets=offsets,
            noise=noise,
            biases=np.hypot(
                ground.height_deviations * heights / self._mean_height**2, lasting * ~by_height
            ),
            revisions=revisions,
            hypotheses=hypotheses,
            evidence=evidence,
            slivers=fits.slivers[chosen],
            vague=fits.vague[chosen],
            spreads=spreads,
            outlines=outlines,
            priors=priors,
            fits=fits,
        )

    def learn(
        self,
        people: np.ndarray,
        seen: Sightings,
        places: np.ndarray,
        slots_in_use: np.ndarray,
        elapsed: float,
    ) -> None:
        """Update the ground, and the bodies in `people`, who have turned out to be at `places`."""
        outlines, priors, hypotheses = seen.outlines, seen.priors, seen.hypotheses
        cut = outlines.end_cut | seen.slivers
        bodies, hidden = _given_places(seen, places, cut), hypotheses == LEGS_HIDDEN
        tops = bodies[:, TOP] - np.where(hidden, priors.levels, bodies[:, BOTTOM])

        # A height is measured in the first box that shows all of a person, or when they get up.
        whole = ~cut & ~hidden
        grown = np.minimum(tops, people["top"]) > GROWN * people["height"]
        # Until then the first steady fit is assumed, so that sitting down is seen as a change.
        steady = ~hidden & ~seen.slivers & ~outlines.side_cut & (people["sightings"] > 2)
        steady &= people["level_age"] > ASSUMED_AFTER_S
        new = (
            (tops > SHORTEST_M)
            & (tops < TALLEST_M)
            & np.where(priors.measured, whole & grown, whole | steady)
        )
        people["assumed"] = np.where(new, ~whole, people["assumed"])
        standing = whole & (new | (hypotheses == UPRIGHT))
        people["height"] = np.where(new, tops, np.where(priors.measured, priors.heights, np.nan))
        self._learn_terrain(people, seen, standing, new, slots_in_use, elapsed)

        times = np.interp(outlines.distances, LEVEL_RANGES_M, LEVEL_TIMES_S)
        gains = np.where(new, 1, standing * -np.expm1(-elapsed / times))
        drops = self.terrain.drops(people["slot"], outlines.rough_positions)
        people["level"] = priors.levels + gains * (bodies[:, BOTTOM] - priors.levels) + drops
        people["level_age"] = np.where(standing, 0, people["level_age"] + elapsed)
        self._learn_radii(people, seen, bodies[:, RADIUS].clip(0.08, 1), standing, new, elapsed)

        again = self._by_height(seen.fits, outlines, people["height"], people["radius"])
        people["revision"] = np.where(standing, norms(again) - norms(seen.offsets), 0)

        people["top"], people["hypothesis"] = tops, np.where(new, UPRIGHT, hypotheses)
        people["evidence"] = np.where(new[:, None], SURELY_UPRIGHT, seen.evidence)
        people["head_cut"], people["feet_cut"] = outlines.head_cut, outlines.feet_cut
        people["sliver"] = seen.slivers

    def _by_height(
        self, fits: Fits, outlines: Outlines, heights: np.ndarray, radii: np.ndarray
    ) -> np.ndarray:
        """Positions from the boxes' heights alone."""
        bodies, sizes = fits.bodies[FLOATING], heights / self._mean_height
        # A box's width swings with the arms and legs, so the usual width is taken for the feet.
        shifts = _toe_offsets(radii) - RING_RADII[0] * bodies[:, RADIUS] * sizes
        return bodies[:, :2] * sizes[:, None] + shifts[:, None] * outlines.centres[:, :2]

    def _learn_terrain(
        self,
        people: np.ndarray,
        seen: Sightings,
        standing: np.ndarray,
        new: np.ndarray,
        slots_in_use: np.ndarray,
        elapsed: float,
    ) -> None:
        outlines, slots = seen.outlines, people["slot"]
        variances = np.maximum(
            seen.fits.covariances[FLOATING, :, BOTTOM, BOTTOM], outlines.noise**2
        )
        usable = standing & (variances < USABLE_DROP_M**2 + 4 * outlines.noise**2)
        slots[new] = -1
        if len(waiting := (new & usable).nonzero()[0]):
            free = np.setdiff1d(np.arange(SLOTS), slots_in_use)
            nearest = waiting[np.argsort(outlines.distances[waiting])][: len(free)]
            slots[nearest] = free[: len(nearest)]
        if len(rows := (usable & (slots >= 0)).nonzero()[0]):
            self.terrain.update(
                slots[rows],
                new[rows],
                seen.hypotheses[rows] == LOWERED,
                outlines.rough_positions[rows],
                -seen.fits.bodies[FLOATING, rows, BOTTOM],
                variances[rows],
                outlines.view.camera_height,
                elapsed,
            )

    def _learn_radii(
        self,
        people: np.ndarray,
        seen: Sightings,
        radii: np.ndarray,
        standing: np.ndarray,
        new: np.ndarray,
        elapsed: float,
    ) -> None:
        """Only from whole boxes: a radius that is learned from a range that it gave would drift."""
        priors, uncut = seen.priors, ~seen.outlines.side_cut
        gains = np.where(new, 1, (uncut & standing) * -np.expm1(-elapsed / RADIUS_TIME_S))
        # Errors of a width last for several frames, so they count twice.
        squares = np.where(new, (OWN_RADIUS_SHARE * radii) ** 2, 2 * (radii - priors.radii) ** 2)
        people["radius_variance"] += gains * (squares - people["radius_variance"])
        people["radius"] = priors.radii + gains * (radii - priors.radii)
        sprawls = np.where(uncut, radii, priors.sprawls) * ((seen.hypotheses == LOWERED) & ~new)
        people["sprawl"] = np.fmax(people["radius"], sprawls)
        if (adults := standing & uncut & priors.measured).any():
            proportions = (radii / priors.heights)[adults]
            radius = proportions.sum() / len(proportions) * self._mean_height
            gain = -np.expm1(-elapsed / MEAN_RADIUS_TIME_S)
            self._mean_radius += gain * (min(max(radius, 0.15), 0.5) - self._mean_radius)


def _toe_offsets(radii: np.ndarray) -> np.ndarray:
    """From the nearest toe to the body's axis. A box that is always wide holds a long stride."""
    return RING_RADII[0] * radii + (STRIDE_REACH * (radii - STRIDING_M)).clip(0, LONGEST_REACH_M)


def _given_places(seen: Sightings, places: np.ndarray, cut: np.ndarray) -> np.ndarray:
    """The chosen bodies. What a cut box leaves open follows from where the person is."""
    chosen = seen.hypotheses, np.arange(len(places))
    bodies = seen.fits.bodies[chosen]
    if cut.any():
        covariances = seen.fits.covariances[chosen][cut]
        shifts = inverses(covariances[:, :2, :2]) @ (places - bodies[:, :2])[cut, :, None]
        bodies[cut] += (covariances[..., :2] @ shifts)[..., 0]
    return bodies
