"""The robot's only sensor: a wide camera, with a detector and a tracker that make mistakes."""

import numpy as np

from aol_ros.benchmarks.navigation.crowds import TICK_S, Walkers
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.geometry.mounting import OPTICAL_AXES
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import Transform
from aol_ros.people.detections import Detections, shared_areas
from aol_ros.pipeline import CameraInput
from aol_ros.recordings.shots import BASE, CAMERA
from aol_ros.simulation.encounters import HALF_DEPTHS, HALF_WIDTHS, SHARES
from aol_ros.simulation.tracker_noise import TrackerNoise

SIZE, FIELD_OF_VIEW, HEIGHT_M = ImageSize(1280, 720), np.radians(110), 1.0
FOCAL = SIZE.width / 2 / np.tan(FIELD_OF_VIEW / 2)
NEAREST_M, FARTHEST_M = 0.3, 15.0
SHAKE = np.radians(0.2)  # of the pitch, from frame to frame
FOUND_SHARES = (0.3, 0.7)  # of a body: with less in sight it is never found, and with more always
DROPOUTS_PER_S, DROPOUT_S = 0.15, 0.3  # and the detector loses anyone for a while now and then
FORGOTTEN_S = 0.5  # someone who is found again after this long has a new id
SWAPS_PER_S = 0.5  # between the ids of two people whose boxes overlap
AROUND = np.exp(2j * np.pi * np.arange(8) / 8)
BODY = np.outer(HALF_DEPTHS, AROUND.real) + 1j * np.outer(HALF_WIDTHS, AROUND.imag)


def set_up() -> list[CameraInput]:
    """Its calibration and its place on the robot."""
    mount, matrix = np.eye(4), np.diag([FOCAL, FOCAL, 1])
    mount[:3, :3], mount[2, 3], matrix[:2, 2] = OPTICAL_AXES.T, HEIGHT_M, np.divide(SIZE, 2)
    lens = Lens(CAMERA, SIZE, matrix, np.zeros(4))
    return [Transform.of(0, BASE, CAMERA, mount, static=True), CameraCalibration(SIZE, lens)]


class SimulatedCamera:
    def __init__(self, people: int, rng: np.random.Generator) -> None:
        self._rng, (self._chances, noise) = (
            rng,
            map(np.random.default_rng, rng.integers(2**31, size=2)),
        )
        self._noise = TrackerNoise(noise, miss_rate=0.02, crop_to=SIZE)
        children = rng.random(people) < 0.05
        self._heights = np.where(
            children, rng.uniform(1, 1.4, people), rng.normal(1.72, 0.09, people)
        )
        self._facing = np.exp(2j * np.pi * rng.random(people))
        self._ids, self._next_id = np.arange(people), people
        self._dropped_for = np.zeros(people)
        self.unseen = np.full(people, np.inf)  # seconds since each was last found

    def look(self, stamp_ns: int, pose: PlanarPose, walkers: Walkers) -> Detections:
        # As much is drawn whoever is in view, so that every method meets the same dropouts.
        dropping, lasting, luck = self._chances.random((3, len(self._ids)))
        dropouts = (dropping < DROPOUTS_PER_S * TICK_S) * -DROPOUT_S * np.log1p(-lasting)
        self._dropped_for = np.maximum(self._dropped_for - TICK_S, dropouts)
        walking = abs(walkers.velocities) > 0.3
        self._facing[walking] = walkers.velocities[walking] / abs(walkers.velocities[walking])

        places = (walkers.places - pose.shift) / pose.turn
        rows = np.flatnonzero((places.real > NEAREST_M) & (abs(places) < FARTHEST_M))
        rows = rows[places[rows].real.argsort()]
        boxes, in_sight = self._boxes(rows, places[rows], pose.turn)
        found = luck[rows] < np.interp(in_sight, FOUND_SHARES, (0, 1))
        found &= self._dropped_for[rows] <= 0
        rows, boxes = rows[found], boxes[found]
        self._track(rows, boxes)
        ids, scores = tuple(map(str, self._ids[rows])), np.full(len(rows), 0.9)
        noisy = self._noise(Detections(stamp_ns, ids, boxes, scores))
        return Detections(stamp_ns, noisy.ids, noisy.boxes, noisy.scores, frame_id=CAMERA)

    def _boxes(
        self, rows: np.ndarray, places: np.ndarray, heading: complex
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of these people, nearest first, and the share of each that is in sight."""
        heights = self._heights[rows, None, None]
        turned = (heights / 1.75) ** 0.8 * self._facing[rows, None, None] / heading
        points = places[:, None, None] + turned * BODY
        scale = FOCAL / points.real.clip(min=0.05)
        below = (HEIGHT_M - heights * np.array(SHARES)[:, None]) * scale
        pixels = np.stack([-points.imag * scale, below + FOCAL * self._chances.normal(0, SHAKE)])
        low, high = (end(pixels, axis=(2, 3)).T + np.divide(SIZE, 2) for end in (np.min, np.max))
        widths, low, high = (high - low)[:, 0], low.clip(0, SIZE), high.clip(0, SIZE)
        boxes = np.hstack([(low + high) / 2, high - low])
        covered = np.tril(shared_areas(boxes, boxes), -1).sum(axis=1)
        uncovered = 1 - covered / (boxes[:, 2:].prod(axis=1) + 1e-9)
        return boxes, uncovered * boxes[:, 2] / widths

    def _track(self, rows: np.ndarray, boxes: np.ndarray) -> None:
        new = rows[self.unseen[rows] >= FORGOTTEN_S]
        self._ids[new] = self._next_id + np.arange(len(new))
        self._next_id += len(new)
        self.unseen += TICK_S
        self.unseen[rows] = 0
        areas = boxes[:, 2:].prod(axis=1)
        overlapping = np.tril(shared_areas(boxes, boxes), -1) > 0.2 * np.maximum.outer(areas, areas)
        for pair in rows[np.argwhere(overlapping)]:
            if self._rng.random() < SWAPS_PER_S * TICK_S:
                self._ids[pair] = self._ids[pair[::-1]]
