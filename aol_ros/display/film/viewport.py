"""Which part of the ground the view from above shows. It glides, and uses only the past."""

from cmath import phase, rect
from collections import deque

import numpy as np

from aol_ros.common.clock import PAUSE_S, ROUNDING_S
from aol_ros.geometry.planar import PlanarPose

AROUND_ROBOT_M = np.array([(-4.0, -2.0), (4.0, 7.0)])  # left and behind; right and ahead
FARTHEST_M = 40.0  # from the robot; holding someone further away would shrink everyone else
MARGIN_M, MARGIN_SHARE = 1.5, 0.03
MEMORY_S, STILL_MEMORY_S = 4.0, 60.0  # a place stays in view this long: with a robot, and without
GLIDE_S, TURN_S = 0.4, 0.7


class Viewport:
    """With a robot, its direction of view is up. Without one, x is right and y is up."""

    def __init__(self, width: float, height: float) -> None:
        self._room = np.array([width, height])
        self._time = -np.inf
        self._heading: float | None = None
        self._bounds: deque[tuple[float, np.ndarray]] = deque()  # of each second's people
        self._glide: np.ndarray | None = None  # x, y and log(metres a pixel), smoothed twice

    def follow(
        self, time: float, robot: PlanarPose | None, places: np.ndarray
    ) -> tuple[PlanarPose, float]:
        """The pose of the view's middle, whose x is to the right, and its pixels a metre.

        `robot` and the `places` (n, 2) to hold are in a frame that does not jump.
        """
        step, self._time = time - self._time, time
        if robot is None:
            if self._heading is not None:
                self._start_over()
            anchor = PlanarPose()
        else:
            if self._heading is None:
                self._start_over()
            if self._heading is None or step >= PAUSE_S - ROUNDING_S:
                self._heading = phase(robot.turn)
            self._heading += _gain(step, TURN_S) * phase(robot.turn / rect(1, self._heading))
            anchor = PlanarPose(robot.shift, rect(1, self._heading - np.pi / 2))

        self._remember(anchor.inverse.move(places), on_robot=robot is not None)
        if self._bounds:
            corners = np.concatenate([bounds for _, bounds in self._bounds])
            low, high = corners.min(axis=0), corners.max(axis=0)
            metres = ((high - low) / self._room).max() * (1 + 2 * MARGIN_SHARE)
            wanted = np.r_[(low + high) / 2, np.log(metres)]
            if self._glide is None:
                self._glide = np.array([wanted, wanted])
            self._glide[0] += _gain(step, GLIDE_S) * (wanted - self._glide[0])
            self._glide[1] += _gain(step, GLIDE_S) * (self._glide[0] - self._glide[1])
        if self._glide is None:  # nobody has been seen yet
            return anchor, self._room.min() / 10
        x, y, zoom = self._glide[1].tolist()
        return anchor @ PlanarPose(complex(x, y)), float(np.exp(-zoom))

    def _remember(self, places: np.ndarray, on_robot: bool) -> None:
        if on_robot:
            places = places[np.hypot(*places.T) < FARTHEST_M]
        points = np.concatenate(
            [places - MARGIN_M, places + MARGIN_M, AROUND_ROBOT_M[: 2 * on_robot]]
        )
        if not len(points):
            return
        since, bounds = self._time, self._bounds
        if bounds and self._time - bounds[-1][0] < 1:
            since, earlier = bounds.pop()
            points = np.concatenate([points, earlier])
        bounds.append((since, np.array([points.min(axis=0), points.max(axis=0)])))
        while self._time - bounds[0][0] > (MEMORY_S if on_robot else STILL_MEMORY_S):
            bounds.popleft()

    def _start_over(self) -> None:
        self._heading = self._glide = None
        self._bounds.clear()


def _gain(step: float, time_constant: float) -> float:
    return float(-np.expm1(-step / time_constant))
