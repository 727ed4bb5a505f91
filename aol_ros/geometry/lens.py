"""From pixels to rays, by a camera's calibration."""

from dataclasses import dataclass, field

import numpy as np

from aol_ros.common.sizes import ImageSize

REFINEMENTS = 3  # OpenCV stops early, which in the corners of a wide lens leaves whole pixels
NO_MOTION = np.zeros(3)


@dataclass(frozen=True)
class Lens:
    frame: str
    size: ImageSize
    matrix: np.ndarray  # (3, 3)
    distortion: np.ndarray = field(default_factory=lambda: np.zeros(0))  # in OpenCV's order
    fisheye: bool = False
    rectification: np.ndarray = field(default_factory=lambda: np.eye(3))  # from `frame`'s axes

    @classmethod
    def ideal(cls, frame: str, size: ImageSize, degrees: float) -> "Lens":
        """A pinhole with square pixels, whose view is so wide."""
        (x, y), focal = np.divide(size, 2), size.width / 2 / np.tan(np.radians(degrees) / 2)
        return cls(frame, size, np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]))

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """From (..., 2) to directions (..., 3) in the optical frame."""
        flat, rays = pixels.reshape(-1, 2), np.ones((pixels.size // 2, 3))
        for axis in range(2):
            rays[:, axis] = (flat[:, axis] - self.matrix[axis, 2]) / self.matrix[axis, axis]
        if self.fisheye or self.distortion.any():
            rays[:, :2] = self._undistorted(rays[:, None, :2].copy()).reshape(-1, 2)
        return (rays @ self.rectification).reshape(*pixels.shape[:-1], 3)

    def _undistorted(self, points: np.ndarray) -> np.ndarray:
        import cv2  # only here, so that the Python API works without OpenCV

        unit, distortion = np.eye(3), self.distortion
        if self.fisheye:
            return cv2.fisheye.undistortPoints(points, unit, distortion)
        aim = points.copy()
        for _ in range(REFINEMENTS):
            found = _homogeneous(cv2.undistortPoints(aim, unit, distortion))
            aim += points - cv2.projectPoints(found, NO_MOTION, NO_MOTION, unit, distortion)[0]
        return cv2.undistortPoints(aim, unit, distortion)


@dataclass(frozen=True)
class CameraCalibration:
    """What a CameraInfo says. Either part may be missing."""

    size: ImageSize | None
    lens: Lens | None = None
    frame_id: str = ""


@dataclass(frozen=True)
class ImageHeader:
    """What a camera's images tell without their pixels."""

    frame_id: str
    size: ImageSize


def _homogeneous(points: np.ndarray) -> np.ndarray:
    return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
