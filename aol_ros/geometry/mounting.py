"""Where a sensor is on the robot, and where the robot is, as far as TF tells."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from functools import cache
from typing import NamedTuple

import numpy as np

from aol_ros.geometry.ground import Ground
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import TransformBuffer

OPTICAL_AXES = Ground(optical=True).axes
GUESSED_HEIGHT_M = 1.0
HEIGHTS_M = (0.05, 50.0)  # a frame that puts the sensor outside these is not on the ground
SKYWARD = 0.9  # the sine of the elevation above which an optical axis points at the sky
CAR_CAMERA_M = (1.0, 2.2)
ALIGNED = 0.94  # the cosine of 20 degrees


class Reach(Enum):
    """What TF connects a sensor to."""

    NOTHING, FIXED, BASE = range(3)


class Mounting(NamedTuple):
    """Without a base frame in TF, the "robot" is the point on the ground below the sensor."""

    matrix: np.ndarray  # (4, 4) from the sensor's frame to the robot's, whose z is up
    height: float | None  # of the sensor above the ground, if TF tells
    odometry: PlanarPose | None  # the robot in the fixed frame, if TF tells
    placement: np.ndarray  # (4, 4) from the sensor's frame to the axes of `ground`
    ground: Ground  # in the fixed frame or, without odometry, in a frame on the robot
    reach: Reach = Reach.BASE
    on_robot: bool = True  # False if the sensor's frame is the fixed one, and TF has no robot

    @property
    def below(self) -> PlanarPose:
        """The ground below the sensor, with the robot's axes."""
        return PlanarPose(complex(self.matrix[0, 3], self.matrix[1, 3]))

    def seen_from(self, anchor: "Mounting") -> "Mounting":
        """With the same "robot" as another sensor has, for TF that has no base frame."""
        assert anchor.odometry
        to_robot, matrix = anchor.odometry.inverse, self.placement.copy()
        matrix[:2, :3], matrix[:2, 3] = (
            to_robot.rotation @ matrix[:2, :3],
            to_robot.move(matrix[:2, 3]),
        )
        ground = replace(self.ground, centre=anchor.ground.centre)
        return self._replace(matrix=matrix, odometry=anchor.odometry, ground=ground, on_robot=True)

    @property
    def camera_rotation(self) -> np.ndarray:
        """From optical axes to the robot's."""
        rotation = self.matrix[:3, :3]
        # No camera looks at the sky, but simulators name its body frame, whose z is up.
        return rotation @ OPTICAL_AXES.T if rotation[2, 2] > SKYWARD else rotation

    @property
    def faces_ahead(self) -> bool:
        """Whether it is upright, looks forward and is as high as a car's front camera."""
        rotation, (low, high) = self.camera_rotation, CAR_CAMERA_M
        aligned = min(rotation[0, 2], -rotation[2, 1]) > ALIGNED
        return bool(aligned) and (self.height is None or low < self.height < high)


def find_mounting(
    transforms: TransformBuffer,
    frame: str,
    optical: bool,
    stamp_ns: int,
    fixed: str,
    bases: Sequence[str],
) -> Mounting:
    level, on_ground = _level(optical), frame in (fixed, *bases) and not optical
    if frame == fixed and optical:  # a camera that does not move, and is about level
        return Mounting(level, None, PlanarPose(), level, Ground(frame, True, -GUESSED_HEIGHT_M))

    for base in bases:
        if (matrix := transforms.lookup(base, frame, stamp_ns)) is not None:
            height = _plausible(matrix[2, 3])
            above = 0 if on_ground else height or GUESSED_HEIGHT_M
            if (pose := transforms.lookup(fixed, base, stamp_ns)) is None:
                ground = Ground(base, level=float(matrix[2, 3] - above))
                return Mounting(matrix, height, None, matrix, ground)
            placement = level if frame == fixed else pose @ matrix
            centre = tuple(pose[:2, 3].tolist())
            ground = Ground(fixed, False, float(placement[2, 3] - above), centre)
            return Mounting(matrix, height, PlanarPose.of(pose), placement, ground)

    if (placement := transforms.lookup(fixed, frame, stamp_ns)) is None:
        ground = Ground(frame, optical, 0 if on_ground else -GUESSED_HEIGHT_M)
        return Mounting(level, None, None, level, ground, Reach.NOTHING)
    # The heading is the optical axis or, for a camera that looks straight down, the image's up.
    axes = placement[:3, :3] if optical else placement[:3, :3] @ OPTICAL_AXES.T
    heading = np.arctan2(*(axes[:2, 2] + axes[2, 2] * axes[:2, 1])[::-1])
    odometry = PlanarPose(complex(*placement[:2, 3]), complex(np.exp(1j * heading)))
    matrix = placement.copy()
    matrix[:2, :3], matrix[:2, 3] = odometry.rotation.T @ placement[:2, :3], 0
    height = _plausible(placement[2, 3])
    above = 0 if on_ground else height or GUESSED_HEIGHT_M
    ground = Ground(fixed, False, float(placement[2, 3] - above), tuple(placement[:2, 3]))
    return Mounting(matrix, height, odometry, placement, ground, Reach.FIXED, frame != fixed)


def is_same_camera(
    transforms: TransformBuffer, optical_frame: str, frame: str, stamp_ns: int
) -> bool:
    """Whether `frame` is that optical frame under another name, or the same camera's body frame."""
    if (pose := transforms.lookup(optical_frame, frame, stamp_ns)) is None:
        return False
    aligned = any(np.allclose(pose[:3, :3], axes, atol=0.03) for axes in (np.eye(3), OPTICAL_AXES))
    return aligned and bool(np.abs(pose[:3, 3]).max() < 0.02)


@cache
def _level(optical: bool) -> np.ndarray:
    """(4, 4) for a sensor that is level, and at the origin."""
    matrix = np.eye(4)
    matrix[:3, :3] = Ground(optical=optical).axes.T
    return matrix


def _plausible(height: float) -> float | None:
    return float(height) if HEIGHTS_M[0] < height < HEIGHTS_M[1] else None
