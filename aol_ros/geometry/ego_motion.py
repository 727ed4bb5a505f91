"""Tracks the camera in the fixed frame, and tells its real motion from jumps in the odometry."""

from typing import NamedTuple

import numpy as np

NEW_GROUND_M = 15.0  # after this distance, the camera sees different ground
MAX_ACCELERATION = 4.0  # m/s^2
SWAY_M = 0.03  # how far the camera may shake between frames without it being a jump
LONGEST_JUMP_S = 0.6  # a jump that lasts longer is treated as real motion
FIRST_STEP_S = 10.0  # the time assumed to have passed before the first frame


class CameraPose(NamedTuple):
    """Where the camera is. Vectors on the ground are complex numbers, x + iy."""

    rotation: np.ndarray  # (3, 3) from the optical frame to the base frame
    above: float  # the camera's height above the base frame, in metres
    place: complex  # the camera's position in the fixed frame
    heading: complex  # the base frame's x axis in the fixed frame, with length 1


class EgoMotion:
    """For each frame, call `update` and then `odometry_jump`, which sets `velocity`."""

    def __init__(self) -> None:
        self.velocity = 0j
        self.elapsed = FIRST_STEP_S  # seconds between the last two frames
        self._displacement = 0j
        self._jump_duration = 0.0
        self._previous: tuple[float, CameraPose] | None = None

    def update(self, now: float, pose: CameraPose) -> float:
        """Returns how much the ground in view has changed since the previous frame.

        Driving NEW_GROUND_M counts as 1, and so does turning by about a radian.
        """
        then, previous = self._previous or (now - FIRST_STEP_S, pose)
        self._previous = now, pose
        self.elapsed, self._displacement = now - then, pose.place - previous.place
        return abs(self._displacement) / NEW_GROUND_M + abs(pose.heading - previous.heading)

    def odometry_jump(self, innovations: np.ndarray) -> complex:
        """Returns how far the odometry jumped in this frame, or 0 if the motion was real.

        `innovations` are people's measured positions minus their predicted ones. It is a jump if
        the camera accelerated harder than a robot can, and most people seem to have moved with it.
        """
        jump = self._displacement - self.velocity * self.elapsed
        sudden = abs(jump) > SWAY_M + MAX_ACCELERATION * self.elapsed**2
        self._jump_duration += self.elapsed
        possible = sudden and len(innovations) and self._jump_duration <= LONGEST_JUMP_S
        if possible and np.median((innovations / jump).real) > 0.5:
            return jump
        self.velocity, self._jump_duration = self._displacement / self.elapsed, 0.0
        return 0j
