"""A robot with a camera, and people whose places are known."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from helpers import SIZE, seen
from scipy.spatial.transform import Rotation

from aol_ros.geometry.lens import Lens
from aol_ros.geometry.mounting import OPTICAL_AXES
from aol_ros.geometry.transforms import Transform
from aol_ros.recordings.shots import BASE, CAMERA, FIXED, Shot

MATRIX = np.array([[450.0, 0, 320], [0, 450, 240], [0, 0, 1]])
AROUND = np.linspace(0, 2 * np.pi, 16, endpoint=False)
BODY = ((0.1, 0), (0.27, 0.8), (0.08, 1))  # radius, and share of the height: feet, arms, head


@dataclass
class Robot:
    camera_height: float = 1.2
    pitch: float = 0.0  # down
    lens: Lens = field(default_factory=lambda: Lens(CAMERA, SIZE, MATRIX))

    def shot(self, seconds, pose=(0, 0, 0), **people):
        """From x, y and yaw, of people given as x, y and height."""
        base, mount = np.eye(4), np.eye(4)
        base[:3, :3], base[:2, 3] = Rotation.from_euler("z", pose[2]).as_matrix(), pose[:2]
        mount[:3, :3] = Rotation.from_euler("y", self.pitch).as_matrix() @ OPTICAL_AXES.T
        mount[2, 3] = self.camera_height
        boxes = {name: self._box(base @ mount, *person) for name, person in people.items()}
        found = seen(seconds, **{name: box for name, box in boxes.items() if box is not None})
        links = [(FIXED, BASE, base), (BASE, CAMERA, mount, True)]
        return Shot(found, None, self.lens, [Transform.of(found.stamp_ns, *each) for each in links])

    def _box(self, camera, x, y, height):
        body = [(x + r * np.cos(a), y + r * np.sin(a), h * height) for a in AROUND for r, h in BODY]
        optical = (body - camera[:3, 3]) @ camera[:3, :3]
        if optical[:, 2].min() < 0.3:
            return None
        project = cv2.fisheye.projectPoints if self.lens.fisheye else cv2.projectPoints
        still, terms = np.zeros(3), self.lens.distortion if self.lens.distortion.size else None
        pixels = project(optical[None], still, still, self.lens.matrix, terms)[0].reshape(-1, 2)
        low, high = pixels.min(axis=0).clip(0, SIZE), pixels.max(axis=0).clip(0, SIZE)
        return np.r_[(low + high) / 2, high - low] if (high - low > 2).all() else None


def slalom(seconds):
    """At 1 m/s along x, swerving by 20 degrees to each side."""
    return seconds, 0.6 * np.sin(0.6 * seconds), np.arctan(0.36 * np.cos(0.6 * seconds))
