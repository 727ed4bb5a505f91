"""What a camera can see of a body at a given place."""

from dataclasses import dataclass

import numpy as np

from aol_ros.geometry.vectors import (
    as_complex,
    norms,
)

X, Y, BOTTOM, TOP, RADIUS = range(5)  # a body: metres from the ground below the camera
# A body is a stack of level rings: the feet, knees, hips, shoulders, head and crown.
RING_HEIGHTS = np.array([0, 0.25, 0.5, 0.8, 0.95, 1])  # as shares of its height
RING_RADII = np.array([0.6, 0.7, 0.85, 1, 0.45, 0.1])  # as shares of its radius
RING_ENDS = np.array([1 - RING_HEIGHTS, RING_HEIGHTS])  # from its bottom and top to their heights

ROUGH_HEIGHT_M, BODY_WIDTH_M = 1.75, 0.5
LEAST_RINGS, LEAST_MARGIN_M = 3, 0.15  # so many rings must be so far in view for a detection
BLIND_M = 1.0  # detectors fail on someone this close
OCCLUDED = 0.35  # the visibility of someone who is behind another person
FAR_OUTSIDE_M = 2.0


@dataclass(frozen=True)
class View:
    borders: np.ndarray  # (4, 3) the inward normals of the planes through the image's borders
    camera_height: float

    def margins(self, bodies: np.ndarray) -> np.ndarray:
        """(n, 4, rings) how far each ring's centre is inside each border, in metres."""
        heights = bodies[:, BOTTOM : TOP + 1] @ RING_ENDS
        rises = (heights - self.camera_height)[:, None] * self.borders[:, 2:]
        return (bodies[:, :2] @ self.borders[:, :2].T)[..., None] + rises

    def visibility(self, places: np.ndarray, tops: np.ndarray, others: np.ndarray) -> np.ndarray:
        """From 0 to 1, how surely a detector finds people of these heights, beside `others`."""
        bodies = _bodies(places, np.where(np.isnan(tops), ROUGH_HEIGHT_M, tops))
        distances = np.hypot(norms(places), self.camera_height - bodies[:, TOP] / 2)
        rings = (self.margins(bodies).min(axis=1) > LEAST_MARGIN_M).sum(axis=1)
        # Each other person's place, in units of the line of sight: 1 is at its end.
        relative = as_complex(others) / (as_complex(places) + 1e-9)[:, None]
        between = (relative.real > 0) & (relative.real < 1)
        occluded = between & (abs(relative.imag) * distances[:, None] < BODY_WIDTH_M / 2)
        in_view = (rings >= LEAST_RINGS) & (distances > BLIND_M)
        return in_view * np.where(occluded.any(axis=1), OCCLUDED, 1)

    def is_far_from(self, places: np.ndarray) -> np.ndarray:
        """Whether this camera cannot be what has detected someone there."""
        margins = self.margins(_bodies(places, ROUGH_HEIGHT_M))
        return margins.min(axis=1).max(axis=1) < -FAR_OUTSIDE_M


def _bodies(places: np.ndarray, tops: np.ndarray | float) -> np.ndarray:
    bodies = np.zeros((len(places), 5))
    bodies[:, :2], bodies[:, TOP] = places, tops
    return bodies
