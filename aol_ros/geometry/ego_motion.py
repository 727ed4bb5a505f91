"""Follows the camera through the fixed frame, and tells its motion from leaps of the odometry."""

from typing import NamedTuple

import numpy as np

NEW_GROUND_M = 15.0
HARDEST_ACCELERATION = 4.0  # m/s^2
SWAY_M = 0.03
LONGEST_JUMP_S = 0.6  # what goes on for longer is motion after all
FIRST_STEP_S = 10.0


class CameraPose(NamedTuple):
    """Places are complex numbers."""

    rotation: np.ndarray  # from the optical frame to the base frame
    above: float  # the camera's height over that frame
    place: complex  # of the camera in the fixed frame
    heading: complex  # of the base frame in the fixed frame, with length 1


class EgoMotion:
    def __init__(self) -> None:
        self.velocity = self._moved = 0j
        self.elapsed, self._jumping_s = FIRST_STEP_S, 0.0
        self._before: tuple[float, CameraPose] | None = None

    def follow(self, now: float, view: CameraPose) -> float:
        """Returns how much of the ground in view is new."""
        (then, last), self._before = self._before or (now - FIRST_STEP_S, view), (now, view)
        self.elapsed, self._moved = now - then, view.place - last.place
        return abs(self._moved) / NEW_GROUND_M + abs(view.heading - last.heading)

    def odometry_jump(self, surprises: np.ndarray) -> complex:
        """A jolt that no robot makes is the frame's, if the people whose way was known share it."""
        jolt = self._moved - self.velocity * self.elapsed
        sudden = abs(jolt) > SWAY_M + HARDEST_ACCELERATION * self.elapsed**2
        self._jumping_s += self.elapsed
        possible = sudden and len(surprises) and self._jumping_s <= LONGEST_JUMP_S
        if possible and np.median((surprises / jolt).real) > 0.5:
            return jolt
        self.velocity, self._jumping_s = self._moved / self.elapsed, 0.0
        return 0j
