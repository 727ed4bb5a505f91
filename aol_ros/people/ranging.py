"""Where people stand, from their boxes in one calibrated camera."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aol_ros.geometry.ego_motion import CameraPose, EgoMotion
from aol_ros.geometry.lens import Lens
from aol_ros.people.detections import Detections
from aol_ros.people.outlines import Outlines
from aol_ros.people.terrain import FORGET_S, GroundPrior, Terrain, TerrainEstimates

USUAL_WIDTH_M = 0.6
WIDTH_DEVIATION = 0.15  # arms and legs swing
WIDTH_TIME_S, USUAL_WIDTH_TIME_S = 1.0, 5.0
RANGE_WANDER = 1.0  # metres in a second by which a range may part from its forecast
NEAREST_M, FARTHEST_M = 0.3, 200.0
VELOCITY_TIME_S, SETTLED_S = 1.0, 0.3
SLOWEST_WALK = 0.3  # m/s
# A sliver of a person says little about where they are.
HIDDEN_DISTRUST, HIDDEN_NOISE_M = 2.0, 1.0

# What is remembered of a person. Places are complex numbers, in the fixed frame.
MEMORY = np.dtype(
    [
        ("time", float),
        ("place", complex),
        ("velocity", complex),
        ("age", float),
        ("correction", complex),
        ("height", float),
        ("width", float),
        ("reach", float),
        ("cut", int),
    ]
)


class RangedPeople(NamedTuple):
    """As in Positions."""

    points: np.ndarray
    corrections: np.ndarray
    jitters: np.ndarray
    biases: np.ndarray


class Ranger:
    def __init__(self, places: Sequence[GroundPrior], mean_height: float) -> None:
        self.terrain = Terrain(places, mean_height)
        self._ids: list[str] = []
        self._memory = np.zeros(0, MEMORY)
        self._usual_width = USUAL_WIDTH_M
        self._camera = EgoMotion()

    def __call__(
        self, now: float, people: Detections, lens: Lens, view: CameraPose
    ) -> tuple[RangedPeople, np.ndarray]:
        """The fixes, and for which of them the motion is only extrapolated."""
        novelty = self._camera.follow(now, view)
        known, was = self._recall(now, people.ids)
        gaps = np.where(known, now - was["time"], np.nan)
        expected = was["place"] + was["velocity"] * gaps
        earlier = np.abs(expected - view.place)
        outlines = Outlines.of(people.boxes, lens, view.rotation, was["width"], earlier)
        body = self.terrain.update(now, novelty, people.ids, outlines, view.above)

        # Height alone, once the ground has told it, does not shake when the camera pitches.
        ranges = outlines.ranges(body.heights)
        jitters, biases = outlines.edge_noise(ranges) / body.heights, body.deviations / body.heights
        if (cut := ~outlines.whole).any():
            partial, errors = _partial(outlines, body, view.above, was["width"], earlier, gaps)
            ranges[cut], jitters[cut], biases[cut] = (
                partial[cut],
                errors[cut],
                np.hypot(errors, biases)[cut],
            )
        ranges = ranges.clip(NEAREST_M, FARTHEST_M)
        offsets = view.heading * ranges * np.exp(1j * outlines.bearing)

        new = was.copy()
        new["time"], new["place"], new["height"] = now, view.place + offsets, body.heights
        new["reach"], new["cut"] = outlines.reach, (1, 0, 2, 0) @ outlines.cut
        # What a better height, or another way of ranging, changes is not the person's motion.
        grown = body.heights - was["height"] - outlines.feet * (outlines.reach - was["reach"])
        revised = offsets * grown / body.heights * ~cut
        revised += self._camera.odometry_jump(
            (new["place"] - expected - revised)[known & (was["age"] > SETTLED_S)]
        )
        distrust = np.where(
            new["cut"] == was["cut"], (HIDDEN_DISTRUST * outlines.hidden).clip(max=1), 1
        )
        revised += distrust * (new["place"] - expected - revised)
        velocity = (new["place"] - was["place"] - revised) / gaps
        new["age"] = np.where(known, was["age"] + gaps, 0)
        share = gaps / np.minimum(new["age"], np.maximum(gaps, VELOCITY_TIME_S))
        new["velocity"] = np.where(known, was["velocity"] + share * (velocity - was["velocity"]), 0)
        revised += gaps * _drift(new["velocity"], self._camera.velocity, biases)
        new["correction"] += np.where(known, revised, 0)

        self._learn_widths(new, known, outlines, outlines.breadth * ranges, self._camera.elapsed)
        self._remember(now, people.ids, new)
        points, corrections = (_pairs(new[field]) for field in ("place", "correction"))
        return RangedPeople(points, corrections, jitters * ranges, biases * ranges), known & (
            distrust == 1
        )

    def forget_places(self) -> None:
        """For when they are no longer in the same frame."""
        self._memory["time"], self._camera = -np.inf, EgoMotion()

    def _recall(self, now: float, ids: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        rows = {name: row for row, name in enumerate(self._ids)}
        stranger = np.zeros(1, MEMORY)
        stranger["time"], stranger["width"] = -np.inf, self._usual_width
        was = np.append(self._memory, stranger)[[rows.get(name, -1) for name in ids]]
        return now - was["time"] <= FORGET_S, was

    def _remember(self, now: float, ids: Sequence[str], new: np.ndarray) -> None:
        present = set(ids)
        recent = np.flatnonzero(now - self._memory["time"] <= FORGET_S)[-4 * len(ids) - 50 :]
        hidden = [row for row in recent.tolist() if self._ids[row] not in present]
        self._ids = [*(self._ids[row] for row in hidden), *ids]
        self._memory = np.append(self._memory[hidden], new)

    def _learn_widths(
        self, new: np.ndarray, known: np.ndarray, outlines: Outlines, shown: np.ndarray, dt: float
    ) -> None:
        if (whole := outlines.whole).any():
            shown = shown.clip(0.2, 1.5)
            new["width"] += (
                whole * np.where(known, -np.expm1(-dt / WIDTH_TIME_S), 1) * (shown - new["width"])
            )
            share = -np.expm1(-dt / USUAL_WIDTH_TIME_S)
            self._usual_width += share * (shown[whole].mean() - self._usual_width)


def _partial(
    outlines: Outlines,
    body: TerrainEstimates,
    above: float,
    widths: np.ndarray,
    earlier: np.ndarray,
    gaps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Ranges and their relative errors, from what shows and from where each person was heading."""
    head, right, feet, left = outlines.cut
    farthest = outlines.ranges(body.heights)  # nobody is smaller than what shows of them
    rough = np.where(np.isnan(earlier), farthest, earlier).clip(min=NEAREST_M)
    edge = outlines.edge_noise(rough) + HIDDEN_NOISE_M * outlines.hidden**2
    ground, above_ground = np.hypot(body.drop_deviations, edge), above + body.drops
    # Each cue is an angle that equals a length over the range, with the deviation of that length.
    cues = [
        (outlines.rise, farthest * outlines.rise, edge, head | feet),
        (outlines.head, body.heights - above_ground, ground, head | ~feet),
        (-outlines.feet, above_ground - outlines.reach * outlines.feet, ground, feet | ~head),
        (outlines.breadth, widths, WIDTH_DEVIATION * widths, right | left),
        (
            np.ones_like(rough),
            rough,
            np.where(np.isnan(gaps), rough, RANGE_WANDER * np.sqrt(gaps)),
            head & False,
        ),
    ]
    angles, lengths, deviations, unusable = (np.array(column) for column in zip(*cues, strict=True))
    weights = ~unusable * angles / deviations**2
    ranges = (weights * lengths).sum(axis=0) / (weights * angles).sum(axis=0)
    ranges = ranges.clip(NEAREST_M, np.maximum(farthest, NEAREST_M) * (1 + outlines.hidden))
    seen = (weights * angles)[:-1].sum(axis=0) + 1e-6
    return ranges, np.minimum(seen**-0.5 / ranges, 0.3)


def _drift(velocities: np.ndarray, camera: complex, biases: np.ndarray) -> np.ndarray:
    """A range that is off by a few percent has someone who stands creep along with the camera.

    Nobody walks so slowly, and in step with a robot, so this much of a velocity is not real.
    """
    shares = (velocities * np.conj(camera)).real / (abs(camera) ** 2 + 1e-6)
    most = 3 * biases + 0.02
    slowest = min(SLOWEST_WALK + 0.04 * abs(camera), 2 * SLOWEST_WALK)
    return shares.clip(-most, most) * camera / (1 + (np.abs(velocities) / slowest) ** 6)


def _pairs(places: np.ndarray) -> np.ndarray:
    return np.column_stack([places.real, places.imag])
