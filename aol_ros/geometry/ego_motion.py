"""Follows the robot in the tracking frame, which unlike odometry never jumps and never stops.

The tracking frame starts as the fixed frame. When the odometry jumps, the two move apart by that
jump, so that people are not seen to move. While there is no odometry, the robot is dead reckoned.
"""

from cmath import phase, rect
from collections.abc import Callable
from math import exp

from aol_ros.common.clock import PAUSE_S, ROUNDING_S
from aol_ros.geometry.planar import PlanarPose

# A step that differs from the one before by more than this may be a jump.
SWAY_M, ACCELERATION = 0.03, 4.0  # metres, and m/s^2
SWAY_RAD, ANGULAR_ACCELERATION = 0.02, 2.0  # radians, and rad/s^2
IMPOSSIBLE = 8.0  # times those limits: a jump, even if nobody is in view to confirm it
LONGEST_JUMP_S = 0.6  # what lasts longer is real motion
DEAD_RECKONING_S = 2.0  # the time constant with which an unobserved robot is taken to slow down

# Given two poses of the robot, whether the first fits the people in view better. None for nobody.
Judge = Callable[[PlanarPose, PlanarPose], bool | None]


class EgoMotion:
    def __init__(self) -> None:
        self.pose = PlanarPose()  # of the robot, in the tracking frame
        self.fixed = PlanarPose()  # the fixed frame, in the tracking frame
        self.velocity, self._yaw_rate = 0j, 0.0
        self.time: float | None = None
        self._frame: str | None = None  # of the latest odometry; None if there was none
        self._rates_known = False
        self._jumping_s = 0.0

    def expected(self, time: float) -> PlanarPose:
        """The robot's pose at constant velocity."""
        step = 0 if self.time is None else time - self.time
        turn = rect(1, self._yaw_rate * step)
        return PlanarPose(self.pose.shift + self.velocity * step, self.pose.turn * turn)

    def observed(self, time: float, odometry: PlanarPose | None, frame: str) -> PlanarPose:
        """The robot's pose in the tracking frame, if `odometry` in `frame` has not jumped."""
        continues = self.time is None or frame == self._frame
        return self.fixed @ odometry if odometry and continues else self.expected(time)

    def update(self, time: float, odometry: PlanarPose | None, frame: str, judge: Judge) -> bool:
        """Move on to a later time. Returns whether the odometry jumped."""
        expected, pose = self.expected(time), self.observed(time, odometry, frame)
        step = 0.0 if self.time is None else time - self.time
        measured, jumped = odometry is not None and frame == self._frame, False
        if measured and 0 < step < PAUSE_S - ROUNDING_S:
            self._jumping_s += step
            if jumped := self._is_jump(expected, pose, step, judge):
                pose = expected
            else:
                self.velocity = (pose.shift - self.pose.shift) / step
                self._yaw_rate = phase(pose.turn / self.pose.turn) / step
                self._jumping_s, self._rates_known = 0.0, True
        elif step > 0:
            kept = 0 if measured else exp(-step / DEAD_RECKONING_S)
            self.velocity, self._yaw_rate = kept * self.velocity, kept * self._yaw_rate
            self._rates_known = False
        if odometry and self.time is not None and (jumped or not measured):
            self.fixed = pose @ odometry.inverse
        self.pose, self.time, self._frame = pose, time, frame if odometry else None
        return jumped

    def relocate(self, odometry: PlanarPose) -> None:
        """From now on, odometry is of another point, which is not motion."""
        self.pose, self.velocity, self._yaw_rate = self.fixed @ odometry, 0j, 0.0
        self._rates_known = False

    def _is_jump(self, expected: PlanarPose, pose: PlanarPose, step: float, judge: Judge) -> bool:
        jolt = max(
            abs(pose.shift - expected.shift) / (SWAY_M + ACCELERATION * step**2),
            abs(phase(pose.turn / expected.turn)) / (SWAY_RAD + ANGULAR_ACCELERATION * step**2),
        )
        if jolt < 1 or self._jumping_s > LONGEST_JUMP_S or not self._rates_known:
            return False
        verdict = judge(expected, pose)
        return jolt > IMPOSSIBLE if verdict is None else verdict
