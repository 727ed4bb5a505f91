"""Boxes as angles seen from a camera above level ground."""

from dataclasses import dataclass

import numpy as np

from aol_ros.geometry.lens import Lens

EDGES = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])  # top, right, bottom, left
CUT_MARGIN = 0.008  # of the image's side; detectors stop a box just short of the border
EDGE_NOISE_M, EDGE_NOISE_PX = 0.025, 1.5
# From a person's axis to the nearest toe: little when they stand, more as their box widens.
REACH_M = (0.05, 0.5)
STANDING_WIDTH_M, ROUGH_HEIGHT_M = 0.45, 1.75


@dataclass(frozen=True)
class Outlines:
    """Slopes are metres of rise for each metre along the ground."""

    head: np.ndarray  # slope of the ray over the head
    feet: np.ndarray  # slope of the ray to the nearest toe
    bearing: np.ndarray  # radians to the left
    breadth: np.ndarray  # the box's width over its range
    cut: np.ndarray  # (4, n) which edges are the image's: head, right, feet, left
    hidden: np.ndarray  # the share of the width that is beyond the image's side
    reach: np.ndarray  # metres
    pixel: float  # radians

    @classmethod
    def of(
        cls,
        boxes: np.ndarray,
        lens: Lens,
        rotation: np.ndarray,
        widths: np.ndarray,
        ranges: np.ndarray,
    ) -> "Outlines":
        """`rotation` is from the optical frame to one with z up. The people's widths, and their
        ranges or else NaN, complete the boxes of those who are half out of the picture."""
        # A camera may be mounted on its side or upside down.
        edges = np.roll(EDGES, -int((EDGES @ rotation[2, :2]).argmax()), axis=0)[:, None]
        pixels = boxes[:, :2] + edges * boxes[:, 2:] / 2
        # A box that reaches well past the border was not cut by it.
        cut = abs((edges * (pixels / lens.size - 0.5)).sum(axis=-1) - 0.5) < CUT_MARGIN
        rays = np.nan_to_num(lens.rays(pixels)).clip(-1e3, 1e3)
        tall, wide = (np.linalg.norm(rays[i] - rays[i + 2], axis=-1) + 1e-6 for i in (0, 1))

        depths = ranges / np.linalg.norm(rays.mean(axis=0) @ rotation[:2].T, axis=-1)
        whole = widths * np.where(np.isnan(depths), tall / ROUGH_HEIGHT_M, 1 / (depths + 1e-3))
        outward = cut[1].astype(int) - cut[3]
        missing = np.maximum(0, whole - wide) * abs(outward)
        rays[..., :2] += edges[1] * (outward * missing / 2)[:, None]

        rays = rays @ rotation.T
        along = rays[..., 0] + 1j * rays[..., 1]
        head, _, feet, _ = rays[..., 2] / np.maximum(np.abs(along), 1e-3)
        middle = (along[1] + along[3]) / 2
        breadth, hidden = wide / np.maximum(np.abs(middle), 1e-3), missing / (wide + missing)
        reach = (widths - STANDING_WIDTH_M).clip(*REACH_M)
        return cls(head, feet, np.angle(middle), breadth, cut, hidden, reach, 1 / lens.matrix[1, 1])

    @property
    def whole(self) -> np.ndarray:
        return self.cut.sum(axis=0) == 0

    @property
    def rise(self) -> np.ndarray:
        return np.maximum(self.head - self.feet, 1e-3)

    @property
    def directions(self) -> np.ndarray:
        return np.column_stack([np.cos(self.bearing), np.sin(self.bearing)])

    def ranges(self, heights: np.ndarray | float) -> np.ndarray:
        """At which people of these heights would fill their boxes."""
        return (heights - self.reach * np.minimum(self.feet, 0)) / self.rise

    def edge_noise(self, ranges: np.ndarray) -> np.ndarray:
        """Metres by which a detector misses a head or a foot."""
        return np.hypot(EDGE_NOISE_M, EDGE_NOISE_PX * self.pixel * ranges)
