"""Boxes as measurements of people's positions. `people` are the boxes' rows of the table."""

from typing import NamedTuple

import numpy as np

from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.vectors import (
    dots,
    least_variances,
    norms,
    traces,
    zero_nans,
)
from aol_ros.people import motion
from aol_ros.people.locating.association import BOX_BIAS, associate
from aol_ros.people.ranging.fitting import LOWERED, UPRIGHT
from aol_ros.people.ranging.hypotheses import SWITCH_BIAS
from aol_ros.people.ranging.ranger import CLOSE_M, LARGEST_BIAS, SOUND_SHARE, Sightings
from aol_ros.people.table import PersonTable, scales_of

# An id that is further than this from where it was expected has passed to someone else.
JUMP_M, JUMP_DEVIATIONS = 0.6, 7.0
JUMP_LEEWAY = (JUMP_M / JUMP_DEVIATIONS) ** 2 * np.eye(2)
ASIDE_M, ASIDE_DEVIATIONS, ASIDE_SHARE = 0.3, 3.0, 0.03

NOISE_TIME_S = 0.2  # a box errs alike for so long, so a fast camera's frames each count for less
SCALE_TIME_S = 0.5
# Close by, a partial box that comes nearer is believed at once. One that seems to recede is
# doubted, for it also narrows when someone turns. The first two are factors of its variance.
NEARING_TRUST, RECEDING_DOUBT, DOUBTED_WITHIN_M = 4.0, 30.0, 5.0
# As shares of the range, a larger gap than these is not from turning. The first is for a cut box,
# whose fit has already been drawn toward the prediction.
PLAINLY_SHARES = (0.08, 0.3)
SINKING_S = 0.4  # until it is noticed, sitting down looks like walking away
RESTING_TIME_S = 0.5  # someone who is lowered, and whose feet do not show, is taken to stop
SLOWEST_WALK = 0.3  # m/s
BRIEF_S = 0.3  # in so short a time, little is learned of a body


def have_switched(seen: Sightings) -> np.ndarray:
    """Which boxes cannot be of the person whose id they have."""
    priors, spreads = seen.priors, seen.spreads
    # A range may jump as a box is cut or revised, so it is given more leeway than a bearing.
    leeway = motion.along(SWITCH_BIAS * seen.offsets) + JUMP_LEEWAY
    surprises = motion.mahalanobis(seen.offsets - priors.positions, spreads + seen.noise + leeway)
    middles = np.column_stack([priors.positions, priors.levels + priors.tops / 2])
    narrowest = np.sqrt(least_variances(spreads))
    reach = ASIDE_M + ASIDE_DEVIATIONS * narrowest + ASIDE_SHARE * norms(priors.positions)
    return (priors.measured & (surprises > JUMP_DEVIATIONS**2)) | (
        seen.outlines.misses(middles) > reach
    )


def recognise(
    table: PersonTable, rows: np.ndarray, seen: Sightings, camera: PlanarPose, number: int
) -> bool:
    """A new box may be of someone who was missed, or whom only depth has shown so far.

    Returns whether any was.
    """
    located = table.located
    if not len(new := (~located[rows]).nonzero()[0]):
        return False
    free = located & ((table.rows["camera"] == number) | (table.rows["camera"] < 0))
    free[rows] = False
    if not len(old := np.flatnonzero(free)):
        return False
    offsets, others = camera.turn_vectors(seen.offsets[new]), table.rows[old]
    shares = np.where(others["camera"] < 0, BOX_BIAS, seen.biases[new, None])
    found, known = associate(
        camera.origin + offsets,
        camera.turn_covariances(seen.noise[new]),
        offsets[:, None] * shares[..., None],
        others,
        table.rows["id"][rows[new], None] == others["depth_id"],
    )
    # A runner's boxes may be too far apart for the tracker. Each is then ranged as a first
    # sight, so a change in range is their motion, and not a correction.
    before = others[known]
    whole = (before["hypothesis"] == UPRIGHT) & ~before["head_cut"] & ~before["feet_cut"]
    brief = before["boxed_at"] - before["bodied_at"] < BRIEF_S
    table.rows["ranged_alike"][rows[new[found]]] = whole & brief & (before["camera"] == number)
    table.merge(rows[new[found]], old[known])
    return len(found) > 0


class Ranges(NamedTuple):
    """Each box's measurement along its line of sight."""

    rays: np.ndarray  # (n, 2) unit vectors
    lengths: np.ndarray
    variances: np.ndarray
    gaps: np.ndarray  # how much further than predicted; NaN for someone new
    partial: np.ndarray  # the box does not show a whole, upright person


def update_by_boxes(
    people: np.ndarray,
    seen: Sightings,
    camera: PlanarPose,
    has_depth: np.ndarray,
    robot_velocity: complex,
    elapsed: float,
    lag: float,
) -> np.ndarray:
    """Returns whose position was measured well enough to be learned from."""
    by_box = ~np.isnan(people["state"][:, 0]) & ~has_depth
    predicted = people["state"][:, :2] - lag * people["state"][:, 2:] - camera.origin
    offsets, noise = camera.turn_vectors(seen.offsets), camera.turn_covariances(seen.noise)
    lengths = norms(offsets) + 1e-6
    rays, cut = offsets / lengths[:, None], seen.outlines.end_cut | seen.slivers
    _learn_scales(people, norms(predicted), lengths, has_depth, cut, elapsed)
    offsets *= scales_of(people)[:, None]
    gaps, partial = dots(offsets - predicted, rays), cut | (seen.hypotheses != UPRIGHT)
    ranges = Ranges(rays, lengths, traces(noise), gaps, partial)

    # When the range estimate improves, the whole track is shifted, so that the correction is not
    # mistaken for walking.
    changed, shifts = _changes(
        people, seen, ranges, _come_to_rest(people, seen, rays, by_box, elapsed)
    )
    corrections = np.where(changed[:, None], shifts, camera.turn_vectors(seen.revisions))
    corrections[~by_box] = 0
    people["state"][:, :2] += corrections

    points = camera.origin + offsets + lag * zero_nans(people["state"][:, 2:])
    if (distant := by_box & partial & (lengths > CLOSE_M)).any():
        # Triangulating from bearings would draw them toward the camera, where all bearings meet.
        motion.decouple(people, distant, rays[distant])
    motion.update(people, points, _filter_noise(noise, seen, ranges, has_depth, elapsed))
    if (by_box & partial).any():
        corrections += _keep_at_distance(people, seen, camera, by_box & partial)
    if robot_velocity:
        drift = _drift(people["state"][:, 2:], robot_velocity, seen.biases)
        corrections += elapsed * drift * by_box[:, None]
    people["correction"] += corrections

    # The forecaster is given a whole box's own position, whose noise it has learned to allow for.
    filtered = has_depth | partial | (lag > 0)
    people["point"] = np.where(filtered[:, None], people["state"][:, :2], points)
    people["viewpoint"] = np.where(has_depth[:, None], people["point"], camera.origin)
    people["jitter"] = (
        np.minimum(np.sqrt(ranges.variances / 2), LARGEST_BIAS * lengths) * ~has_depth
    )
    people["ranged_alike"] = False
    people["bias"] = offsets * (seen.biases * ~has_depth)[:, None]
    return has_depth | ~((by_box & changed) | seen.vague | seen.slivers)


def _changes(
    people: np.ndarray, seen: Sightings, ranges: Ranges, retreats: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whose range now comes from other cues than before, and how far that moves each."""
    outlines, measured = seen.outlines, seen.priors.measured
    vagueness = ranges.variances / (BOX_BIAS * ranges.lengths) ** 2
    changed = (seen.hypotheses != people["hypothesis"]) | (seen.slivers != people["sliver"])
    changed |= (outlines.head_cut != people["head_cut"]) | (outlines.feet_cut != people["feet_cut"])
    changed &= ~(people["ranged_alike"] & ~ranges.partial)
    changed |= ~measured & (seen.slivers | (vagueness > 1))
    weighted = (ranges.gaps - SINKING_S * retreats * vagueness) / (1 + vagueness)
    weighted[ranges.partial & (weighted > 0)] = 0  # a box that shows less is no news of a retreat
    return changed, np.where(measured, weighted, ranges.gaps)[:, None] * ranges.rays


def _filter_noise(
    noise: np.ndarray, seen: Sightings, ranges: Ranges, has_depth: np.ndarray, elapsed: float
) -> np.ndarray:
    """The boxes' noise as the Kalman filter is told it, which makes it err toward near."""
    rays, lengths, variances, gaps, partial = ranges
    noise = noise * min(max(NOISE_TIME_S / (elapsed + 1e-3), 1), 20)
    # Beside a depth, a box adds only its bearing.
    radial = has_depth * lengths**2
    if partial.any():
        noise[partial & (gaps < 0) & (lengths < CLOSE_M)] /= NEARING_TRUST
        by_width = (variances / (SOUND_SHARE * lengths) ** 2 - 1).clip(0, 1)
        doubts = by_width * np.interp(lengths, (CLOSE_M, DOUBTED_WITHIN_M), (RECEDING_DOUBT, 0))
        plainly = lengths * np.where(seen.outlines.any_cut, *PLAINLY_SHARES)
        receding = partial & seen.priors.measured & (gaps > 0)
        radial += np.where(receding, variances * doubts / (1 + (gaps / plainly) ** 4), 0)
    return noise + motion.along(rays) * radial[:, None, None]


def _learn_scales(
    people: np.ndarray,
    by_depth: np.ndarray,
    by_box: np.ndarray,
    has_depth: np.ndarray,
    cut: np.ndarray,
    elapsed: float,
) -> None:
    """While there is depth, learn how the box's range compares, for when the depth fails."""
    scales = people["scale"]
    scales[(np.isnan(people["height"]) | people["assumed"]) & ~cut & ~has_depth] = (
        np.nan
    )  # it was of a guessed height
    if has_depth.any():
        ratios = ((by_depth + 0.1) / (by_box + 0.1)).clip(0.2, 2)
        blended = scales - np.expm1(-elapsed / SCALE_TIME_S) * (ratios - scales)
        scales[has_depth] = np.where(np.isnan(scales), ratios, blended)[has_depth]


def _come_to_rest(
    people: np.ndarray, seen: Sightings, rays: np.ndarray, by_box: np.ndarray, elapsed: float
) -> np.ndarray:
    """Slows down those who are lowered. Returns the speed at which each had seemed to walk away."""
    lowered = by_box & seen.priors.measured & (seen.hypotheses == LOWERED)
    retreats, velocities = np.zeros(len(people)), people["state"][:, 2:]
    if lowered.any():
        sinking = lowered & (people["hypothesis"] == UPRIGHT)
        retreats[sinking] = dots(velocities, rays)[sinking].clip(min=0)
        velocities -= retreats[:, None] * rays
        velocities[lowered & seen.outlines.feet_cut] *= np.exp(-elapsed / RESTING_TIME_S)
    return retreats


def _keep_at_distance(
    people: np.ndarray, seen: Sightings, camera: PlanarPose, chosen: np.ndarray
) -> np.ndarray:
    """Pushes back those who are estimated to be nearer than their box allows, and says how far."""
    outlines, states = seen.outlines, people["state"]
    directions = camera.turn_vectors(outlines.centres[:, :2])
    shares = norms(directions) + 1e-6
    rays = directions / shares[:, None]
    nearest = outlines.nearest(seen.priors.radii) * shares * scales_of(people)
    lacking = (nearest - dots(states[:, :2] - camera.origin, rays)).clip(min=0) * chosen
    shifts = lacking[:, None] * rays
    states[:, :2] += shifts
    states[:, 2:] -= rays * (dots(states[:, 2:], rays).clip(max=0) * (lacking > 0))[:, None]
    return shifts


def _drift(velocities: np.ndarray, robot: complex, biases: np.ndarray) -> np.ndarray:
    """The part of each velocity that is probably due to a biased range.

    If a range is 5% short, someone standing seems to move at 5% of the robot's velocity. Motion
    parallel to the robot's is put down to this if the bias allows it and it is too slow to be
    walking.
    """
    direction = np.array([robot.real, robot.imag])
    limit = 3 * biases + 0.02
    shares = (velocities @ direction / (abs(robot) ** 2 + 1e-6)).clip(-limit, limit)
    slowest = min(SLOWEST_WALK + 0.04 * abs(robot), 2 * SLOWEST_WALK)
    return (shares / (1 + (norms(velocities) / slowest) ** 6))[:, None] * direction
