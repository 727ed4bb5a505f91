"""The level plane that people stand on, and its axes in a TF frame."""

from dataclasses import dataclass

import numpy as np

# The terms of a position's covariance in the TF frame. The others are always zero.
SPREADS = ("var_x", "cov_xy", "var_y", "cov_xz", "var_z")


@dataclass(frozen=True)
class Ground:
    """The level plane that positions lie in."""

    frame: str = ""
    optical: bool = False  # if true, x is right, y down and z forward; otherwise z is up
    level: float = 0.0  # the plane's height in the frame
    centre: tuple[float, float] = (0.0, 0.0)  # the robot's position in the plane, or the camera's
    velocity: complex = 0j  # of that point, as x + iy; 0 without odometry

    @property
    def axes(self) -> np.ndarray:
        """The (3, 3) rotation from the plane's axes (x, y, up) to the frame's."""
        return np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]) if self.optical else np.eye(3)

    @property
    def spreads(self) -> np.ndarray:
        """The (3, 5) matrix that maps (var x, cov xy, var y) in the plane to the SPREADS."""
        if self.optical:
            return np.array([[0, 0, 0, 0, 1], [0, 0, 0, -1, 0], [1, 0, 0, 0, 0]])
        return np.eye(3, 5)

    def lift(self, points: np.ndarray) -> np.ndarray:
        """Converts points (..., 2) in the plane to points (..., 3) in the frame."""
        lifted = np.empty((3, *points.shape[:-1]))  # by axis, for numpy's loops to be long ones
        lifted[0], lifted[1], lifted[2] = points[..., 0], points[..., 1], self.level
        return np.moveaxis(np.tensordot(self.axes, lifted, 1) if self.optical else lifted, 0, -1)
