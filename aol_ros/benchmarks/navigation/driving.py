"""The closed loop: crowd, camera, forecasts, controller and robot, one tick at a time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from aol_ros.benchmarks.navigation import camera
from aol_ros.benchmarks.navigation.controller import ARRIVED_M, STEP_S, STEPS, Controller
from aol_ros.benchmarks.navigation.crowds import TICK_S, Pedestrians, Walkers
from aol_ros.benchmarks.navigation.episodes import (
    DRIVING_TICKS,
    LOOKING_TICKS,
    SLOT_TICKS,
    Episode,
)
from aol_ros.benchmarks.navigation.kalman import KalmanForecaster, as_forecasts, standing_still
from aol_ros.benchmarks.navigation.methods import Approach, Source
from aol_ros.benchmarks.navigation.readings import DELAY_S, GridAndCloud, Reading, TimedFutures
from aol_ros.benchmarks.navigation.robot import Drive
from aol_ros.common.clock import NS_PER_S
from aol_ros.geometry.ground import Ground
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import Transform
from aol_ros.people.detections import Detections
from aol_ros.people.people import People
from aol_ros.pipeline import InMetres, Pipeline
from aol_ros.recordings.shots import BASE, FIXED
from aol_ros.trajectory.forecaster import load_forecasters
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.windows import AHEAD_S
from aol_ros.trajectory.settings import ForecasterSettings

TICK_NS = round(TICK_S * NS_PER_S)
REMEMBERED_S = 5.0  # for so long after the camera saw someone, the one oracle knows their future
# The controller's paths end within 3 m, so the rest of the default grid is not drawn.
GRID_CELLS = 68


class Tick(NamedTuple):
    pose: PlanarPose
    places: np.ndarray  # of everyone
    unseen: np.ndarray  # seconds since the camera last found each
    reading: Reading  # what the controller has at this moment


class Driver:
    """One robot, which keeps what it learns from episode to episode."""

    def __init__(self, approach: Approach) -> None:
        self._approach, source = approach, approach.source
        self._settings = replace(approach.settings, grid_cells=GRID_CELLS)
        spaces = ["ground"] if source in (Source.FROZEN, Source.LEARNING) else []
        settings = ForecasterSettings(frozen=source is Source.FROZEN)
        self._pipeline = Pipeline(load_forecasters(settings, spaces))
        for each in camera.set_up():
            self._pipeline.add(each)
        self._kalman = KalmanForecaster()
        self._slots = count(1)

    def drive(self, episode: Episode) -> Iterator[Tick]:
        """Each tick from when the robot sets off, until it arrives or time is up."""
        way, crowd = episode.goal - episode.start, episode.crowd()
        drive = Drive(PlanarPose(episode.start, way / abs(way)))
        walkers = crowd.step(drive.pose.shift, 0)
        eyes = camera.SimulatedCamera(len(walkers.places), np.random.default_rng([episode.seed, 0]))
        rng = np.random.default_rng([episode.seed, 1])
        controller = Controller(episode.goal, self._approach.caution, rng)
        read = TimedFutures if self._approach.timed else GridAndCloud
        under_way: deque[tuple[Forecasts, Ground]] = deque(maxlen=1 + round(DELAY_S / TICK_S))

        first = next(self._slots) * SLOT_TICKS
        for tick in range(LOOKING_TICKS + DRIVING_TICKS):
            found = eyes.look((first + tick) * TICK_NS, drive.pose, walkers)
            under_way.append(self._forecast(found, drive, crowd, walkers, eyes.unseen))
            if tick >= LOOKING_TICKS:
                if abs(drive.pose.shift - episode.goal) < ARRIVED_M:
                    return
                reading = read(*under_way[0], self._settings)
                yield Tick(drive.pose, walkers.places, eyes.unseen.copy(), reading)
                speed, turn = controller.command(drive, reading.risk)
                ratio = reading.slowdown(drive.pose, speed)
                drive.move(ratio * speed, ratio * turn, TICK_S)
            walkers = crowd.step(drive.pose.shift, drive.velocity)

    def _forecast(
        self,
        found: Detections,
        drive: Drive,
        crowd: Pedestrians,
        walkers: Walkers,
        unseen: np.ndarray,
    ) -> tuple[Forecasts, Ground]:
        ground = Ground(centre=tuple(drive.pose.origin))
        match source := self._approach.source:
            case Source.NOTHING:
                return Forecasts.none(len(AHEAD_S)), ground
            case Source.TRUTH | Source.TRUTH_SEEN:
                known = (unseen < REMEMBERED_S) | (source is Source.TRUTH)
                return _true_future(crowd, drive, walkers, known), ground
        self._pipeline.add(Transform.of(found.stamp_ns, FIXED, BASE, drive.pose.matrix))
        *_, answer, people = self._pipeline.predict(found)
        self._pipeline.learn()
        assert isinstance(people, People)
        assert people.ground
        if isinstance(answer, InMetres):
            return answer.forecasts, people.ground
        plain = standing_still if source is Source.PRESENT else self._kalman.predict
        return plain(people), people.ground


def _true_future(
    crowd: Pedestrians, drive: Drive, walkers: Walkers, known: np.ndarray
) -> Forecasts:
    known, steps = known & ~np.isnan(walkers.places), STEPS + round(DELAY_S / STEP_S)
    future = crowd.preview(drive.pose.shift, drive.velocity, 2 * steps)
    path = np.nan_to_num(future[1::2, known].T, nan=1e3)  # a track that ends is gone
    places, path = walkers.places[known], path[:, np.arange(len(AHEAD_S)).clip(max=steps - 1)]
    return as_forecasts(_points(places), _points(path), np.zeros((2, 2)))


def _points(places: np.ndarray) -> np.ndarray:
    return np.stack([places.real, places.imag], axis=-1)
