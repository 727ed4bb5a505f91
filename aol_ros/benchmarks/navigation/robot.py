"""A round differential-drive robot."""

from dataclasses import dataclass

import numpy as np

from aol_ros.geometry.planar import PlanarPose

RADIUS_M = 0.25
TOP_SPEED, REVERSE_SPEED, TOP_TURN = 1.0, 0.35, 1.9  # m/s, m/s and rad/s
ACCELERATION, TURN_ACCELERATION = 1.5, 3.5


@dataclass
class Drive:
    pose: PlanarPose
    speed: float = 0.0
    turn: float = 0.0

    @property
    def velocity(self) -> complex:
        return self.speed * self.pose.turn

    def move(self, speed: float, turn: float, seconds: float) -> None:
        """Follow this command, as far as the motors allow."""
        self.speed += _within(speed - self.speed, ACCELERATION * seconds)
        self.turn += _within(turn - self.turn, TURN_ACCELERATION * seconds)
        half = complex(np.exp(0.5j * self.turn * seconds))
        self.pose = self.pose @ PlanarPose(self.speed * seconds * half, half**2)


def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
