"""The level plane that people stand on, and its axes in a TF frame."""

from dataclasses import dataclass

import numpy as np

SPREADS = ("var_x", "cov_xy", "var_y", "cov_xz", "var_z")  # a covariance's terms in the frame


@dataclass(frozen=True)
class Ground:
    """The level plane that positions lie in."""

    frame: str = ""
    optical: bool = False  # the frame has x right, y down and z forward; else z is up
    level: float = 0.0  # the plane's height in the frame
    centre: tuple[float, float] = (0.0, 0.0)  # where in it the camera is
    source: str = ""  # positions from different sources are never joined into one track

    @property
    def axes(self) -> np.ndarray:
        """(3, 3) from the plane's x, y and up to the frame's axes."""
        return np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]) if self.optical else np.eye(3)

    @property
    def spreads(self) -> np.ndarray:
        """(3, 5) from var x, cov xy and var y in the plane to the SPREADS."""
        return (
            np.array([[0, 0, 0, 0, 1], [0, 0, 0, -1, 0], [1, 0, 0, 0, 0]])
            if self.optical
            else np.eye(3, 5)
        )

    def lift(self, points: np.ndarray) -> np.ndarray:
        """From (..., 2) in the plane to (..., 3) in the frame."""
        axes = self.axes
        return points @ axes[:, :2].T + self.level * axes[:, 2]
