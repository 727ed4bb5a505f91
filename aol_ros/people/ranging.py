"""Estimates where people stand from their boxes in one calibrated camera.

A position changes when the person walks, but also when the range estimate improves or the odometry
jumps. Those other changes are reported as corrections, so that they are not mistaken for walking.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aol_ros.geometry.ego_motion import CameraPose, EgoMotion
from aol_ros.geometry.lens import Lens
from aol_ros.people.detections import Detections
from aol_ros.people.outlines import Outlines
from aol_ros.people.terrain import FORGET_S, GroundPrior, Terrain, TerrainEstimates

MEAN_WIDTH_M = 0.6  # until people have been measured
WIDTH_DEVIATION = 0.15  # as a share of the width, which varies as arms and legs swing
WIDTH_TIME_S, MEAN_WIDTH_TIME_S, VELOCITY_TIME_S = 1.0, 5.0, 1.0  # time constants of the averages
RANGE_PROCESS_NOISE = 1.0  # standard deviation of a range predicted 1 s ahead, in metres
NEAREST_M, FARTHEST_M = 0.3, 200.0
SETTLED_S = 0.3  # a track must be older than this to help detect odometry jumps
SLOWEST_WALK = 0.3  # m/s
# The more of a person is outside the image, the less their measured motion and box are trusted.
HIDDEN_DISTRUST, HIDDEN_NOISE_M = 2.0, 1.0

# The state of one person. Vectors are complex numbers, x + iy, in the fixed frame.
TRACK = np.dtype(
    [
        ("time", float),  # when they were last seen
        ("position", complex),
        ("velocity", complex),
        ("age", float),  # seconds since they were first seen
        ("correction", complex),  # the sum of all corrections so far
        ("height", float),
        ("width", float),
        ("toe_offset", float),
        ("cut", int),  # 1 if the image's border cuts the head, plus 2 if it cuts the feet
    ]
)


class RangedPeople(NamedTuple):
    """One row per person, in metres."""

    points: np.ndarray  # (n, 2) positions in the fixed frame
    corrections: np.ndarray  # (n, 2) the sum of the changes in position that were not walking
    jitters: np.ndarray  # (n,) standard deviation of the range's noise from frame to frame
    biases: np.ndarray  # (n,) standard deviation of the range's lasting error


class Ranger:
    """Call it with each frame's boxes, in order of time."""

    def __init__(self, priors: Sequence[GroundPrior], mean_height: float) -> None:
        self.terrain = Terrain(priors, mean_height)
        self._ids: list[str] = []
        self._tracks = np.zeros(0, TRACK)
        self._mean_width = MEAN_WIDTH_M
        self._ego_motion = EgoMotion()

    def __call__(
        self, now: float, people: Detections, lens: Lens, pose: CameraPose
    ) -> tuple[RangedPeople, np.ndarray]:
        """Returns the people, and a mask of those whose motion was extrapolated, not measured."""
        # Predict each position at constant velocity. For a new person, the prediction is NaN.
        ground_change = self._ego_motion.update(now, pose)
        known, old = self._look_up(now, people.ids)
        gaps = np.where(known, now - old["time"], np.nan)
        predicted = old["position"] + old["velocity"] * gaps
        predicted_ranges = np.abs(predicted - pose.place)

        # Measure each position: the box gives the bearing and, with the height, the range.
        outlines = Outlines.of(people.boxes, lens, pose.rotation, old["width"], predicted_ranges)
        estimates = self.terrain.update(now, ground_change, people.ids, outlines, pose.above)
        ranges, jitters, biases = _ranges(
            outlines, estimates, pose.above, old["width"], predicted_ranges, gaps
        )
        offsets = pose.heading * ranges * np.exp(1j * outlines.bearing)
        new = old.copy()
        new["time"], new["position"], new["height"] = now, pose.place + offsets, estimates.heights
        new["toe_offset"], new["cut"] = outlines.toe_offset, (1, 0, 2, 0) @ outlines.cut
        new["age"] = np.where(known, old["age"] + gaps, 0)

        # Split the change in position into corrections and walking.
        innovations, distrust = new["position"] - predicted, _distrust(old, new, outlines)
        corrections = _height_corrections(old, new, outlines, offsets)
        settled = known & (old["age"] > SETTLED_S)
        corrections += self._ego_motion.odometry_jump((innovations - corrections)[settled])
        corrections += distrust * (innovations - corrections)
        new["velocity"] = np.where(known, _smoothed_velocities(old, new, corrections, gaps), 0)
        corrections += gaps * _drift(new["velocity"], self._ego_motion.velocity, biases)
        new["correction"] += np.where(known, corrections, 0)

        self._update_widths(new, known, outlines, ranges)
        self._store(now, people.ids, new)
        ranged = RangedPeople(
            _to_xy(new["position"]), _to_xy(new["correction"]), jitters * ranges, biases * ranges
        )
        return ranged, known & (distrust == 1)

    def forget_places(self) -> None:
        """Call this when the fixed frame changes. People's heights and the ground are kept."""
        self._tracks["time"], self._ego_motion = -np.inf, EgoMotion()

    def _look_up(self, now: float, ids: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Returns who was seen recently, and everyone's track. An unknown id gets a blank one."""
        rows = {name: row for row, name in enumerate(self._ids)}
        blank = np.zeros(1, TRACK)
        blank["time"], blank["width"] = -np.inf, self._mean_width
        tracks = np.append(self._tracks, blank)[[rows.get(name, -1) for name in ids]]
        return now - tracks["time"] <= FORGET_S, tracks

    def _store(self, now: float, ids: Sequence[str], new: np.ndarray) -> None:
        """Keeps this frame's tracks, and a limited number of those that were seen recently."""
        present = set(ids)
        recent = np.flatnonzero(now - self._tracks["time"] <= FORGET_S)[-4 * len(ids) - 50 :]
        absent = [row for row in recent.tolist() if self._ids[row] not in present]
        self._ids = [*(self._ids[row] for row in absent), *ids]
        self._tracks = np.append(self._tracks[absent], new)

    def _update_widths(
        self, new: np.ndarray, known: np.ndarray, outlines: Outlines, ranges: np.ndarray
    ) -> None:
        """Averages each person's width, and the mean width, over the boxes that are not cut."""
        if (whole := outlines.whole).any():
            measured = (outlines.angular_width * ranges).clip(0.2, 1.5)
            elapsed = self._ego_motion.elapsed
            gains = whole * np.where(known, -np.expm1(-elapsed / WIDTH_TIME_S), 1)
            new["width"] += gains * (measured - new["width"])
            gain = -np.expm1(-elapsed / MEAN_WIDTH_TIME_S)
            self._mean_width += gain * (measured[whole].mean() - self._mean_width)


def _ranges(
    outlines: Outlines,
    estimates: TerrainEstimates,
    above: float,
    widths: np.ndarray,
    predicted: np.ndarray,
    gaps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the ranges, and their jitters and biases as shares of the range."""
    # A whole box is ranged by its height. Unlike its lower edge, that is steady under camera pitch.
    ranges = outlines.ranges(estimates.heights)
    jitters = outlines.edge_noise(ranges) / estimates.heights
    biases = estimates.height_deviations / estimates.heights
    if (cut := ~outlines.whole).any():
        cut_ranges, errors = _ranges_if_cut(outlines, estimates, above, widths, predicted, gaps)
        ranges[cut], jitters[cut] = cut_ranges[cut], errors[cut]
        biases[cut] = np.hypot(errors, biases)[cut]
    return ranges.clip(NEAREST_M, FARTHEST_M), jitters, biases


def _ranges_if_cut(
    outlines: Outlines,
    estimates: TerrainEstimates,
    above: float,
    widths: np.ndarray,
    predicted: np.ndarray,
    gaps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns ranges and their relative errors, from the uncut edges and the predicted range."""
    head, right, feet, left = outlines.cut
    farthest = outlines.ranges(estimates.heights)  # the visible part is at most the whole person
    prior = np.where(np.isnan(predicted), farthest, predicted).clip(min=NEAREST_M)
    prior_noise = np.where(np.isnan(gaps), prior, RANGE_PROCESS_NOISE * np.sqrt(gaps))
    edge_noise = outlines.edge_noise(prior) + HIDDEN_NOISE_M * outlines.hidden**2
    ground_noise = np.hypot(estimates.drop_deviations, edge_noise)
    camera_height = above + estimates.drops
    # Solve angle * range = length by weighted least squares. Each row has the angle, the length,
    # the length's standard deviation, and the people for whom the row is left out.
    rows = [
        (outlines.angular_height, farthest * outlines.angular_height, edge_noise, head | feet),
        (outlines.head, estimates.heights - camera_height, ground_noise, head | ~feet),
        (
            -outlines.feet,
            camera_height - outlines.toe_offset * outlines.feet,
            ground_noise,
            feet | ~head,
        ),
        (outlines.angular_width, widths, WIDTH_DEVIATION * widths, right | left),
        (np.ones_like(prior), prior, prior_noise, np.zeros_like(head)),
    ]
    angles, lengths, deviations, left_out = (np.array(column) for column in zip(*rows, strict=True))
    weights = ~left_out * angles / deviations**2
    ranges = (weights * lengths).sum(axis=0) / (weights * angles).sum(axis=0)
    ranges = ranges.clip(NEAREST_M, np.maximum(farthest, NEAREST_M) * (1 + outlines.hidden))
    information = (weights * angles)[:-1].sum(axis=0) + 1e-6  # from the box, without the prior
    return ranges, np.minimum(information**-0.5 / ranges, 0.3)


def _height_corrections(
    old: np.ndarray, new: np.ndarray, outlines: Outlines, offsets: np.ndarray
) -> np.ndarray:
    """How far each whole box's position moved because its height or toe offset was revised."""
    change = new["height"] - old["height"] - outlines.feet * (new["toe_offset"] - old["toe_offset"])
    return offsets * change / new["height"] * outlines.whole


def _distrust(old: np.ndarray, new: np.ndarray, outlines: Outlines) -> np.ndarray:
    """The share of each innovation that counts as a correction because the box is cut.

    It is 1 when the head or feet enter or leave the image, as the range then comes from other cues.
    """
    return np.where(new["cut"] == old["cut"], (HIDDEN_DISTRUST * outlines.hidden).clip(max=1), 1)


def _smoothed_velocities(
    old: np.ndarray, new: np.ndarray, corrections: np.ndarray, gaps: np.ndarray
) -> np.ndarray:
    """The mean velocity of a young track, and an exponential average after VELOCITY_TIME_S."""
    measured = (new["position"] - old["position"] - corrections) / gaps
    gains = gaps / np.minimum(new["age"], np.maximum(gaps, VELOCITY_TIME_S))
    return old["velocity"] + gains * (measured - old["velocity"])


def _drift(velocities: np.ndarray, camera_velocity: complex, biases: np.ndarray) -> np.ndarray:
    """The part of each velocity that is probably due to a biased range.

    If a range is 5% short, someone standing seems to move at 5% of the camera's velocity. Motion
    parallel to the camera's is put down to this if the bias allows it and it is too slow to be
    walking.
    """
    shares = (velocities * np.conj(camera_velocity)).real / (abs(camera_velocity) ** 2 + 1e-6)
    limit = 3 * biases + 0.02
    slowest = min(SLOWEST_WALK + 0.04 * abs(camera_velocity), 2 * SLOWEST_WALK)
    return shares.clip(-limit, limit) * camera_velocity / (1 + (np.abs(velocities) / slowest) ** 6)


def _to_xy(vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([vectors.real, vectors.imag])
