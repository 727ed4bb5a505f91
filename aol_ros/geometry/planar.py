"""Rigid motions in the ground plane."""

from cmath import phase, rect
from typing import NamedTuple

import numpy as np

from aol_ros.geometry.vectors import (
    as_complex,
    as_vectors,
)


class PlanarPose(NamedTuple):
    """Where one frame lies in another. Vectors are complex numbers, x + iy."""

    shift: complex = 0j
    turn: complex = 1 + 0j  # of length 1

    @classmethod
    def of(cls, matrix: np.ndarray) -> "PlanarPose":
        """From a (4, 4) transform between two frames whose z is roughly up."""
        (xx, xy, _, x), (yx, yy, _, y) = matrix[:2].tolist()
        return cls(complex(x, y), rect(1, phase(complex(xx + yy, yx - xy))))

    def __matmul__(self, other: "PlanarPose") -> "PlanarPose":
        return PlanarPose(self.shift + self.turn * other.shift, self.turn * other.turn)

    @property
    def inverse(self) -> "PlanarPose":
        return PlanarPose(-self.shift / self.turn, 1 / self.turn)

    @property
    def origin(self) -> np.ndarray:
        return np.array([self.shift.real, self.shift.imag])

    @property
    def rotation(self) -> np.ndarray:
        return np.array([[self.turn.real, -self.turn.imag], [self.turn.imag, self.turn.real]])

    @property
    def matrix(self) -> np.ndarray:
        """As a (4, 4) transform."""
        matrix = np.eye(4)
        matrix[:2, :2], matrix[:2, 3] = self.rotation, self.origin
        return matrix

    def move(self, points: np.ndarray) -> np.ndarray:
        """Points (..., 2), from this frame to the other."""
        return as_vectors(as_complex(points) * self.turn + self.shift)

    def turn_vectors(self, vectors: np.ndarray) -> np.ndarray:
        """The same for directions and velocities (..., 2), which do not shift."""
        return as_vectors(as_complex(vectors) * self.turn)

    def turn_covariances(self, covariances: np.ndarray) -> np.ndarray:
        """Matrices (..., 2, 2)."""
        rotation = self.rotation
        return rotation @ covariances @ rotation.T
