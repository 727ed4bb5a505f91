"""Converts people's boxes from pixels to angles, measured from the horizontal at the camera."""

from dataclasses import dataclass

import numpy as np

from aol_ros.geometry.lens import Lens

EDGES = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])  # top, right, bottom, left
# A box's edge counts as cut within this share of the image's size from the border, because
# detectors often stop a box just short of it.
CUT_MARGIN = 0.008
EDGE_NOISE_M, EDGE_NOISE_PX = 0.025, 1.5
# A box ends at the nearest toe, which is closer than the person's centre. The offset is the amount
# by which they are wider than someone standing, within these limits.
TOE_OFFSET_M = (0.05, 0.5)
STANDING_WIDTH_M, ROUGH_HEIGHT_M = 0.45, 1.75


@dataclass(frozen=True)
class Outlines:
    """One entry per box. A ray's slope is the metres it rises per metre along the ground."""

    head: np.ndarray  # slope of the ray to the top of the head
    feet: np.ndarray  # slope of the ray to the nearest toe
    bearing: np.ndarray  # radians to the left of the base frame's x axis
    angular_width: np.ndarray  # the box's width in metres, divided by its range
    cut: np.ndarray  # (4, n) which edges the image's border cuts: head, right, feet, left
    hidden: np.ndarray  # the share of the person's width that is outside the image
    toe_offset: np.ndarray  # metres from the person's centre to the nearest toe
    pixel_angle: float  # radians per pixel

    @classmethod
    def of(
        cls,
        boxes: np.ndarray,
        lens: Lens,
        rotation: np.ndarray,
        widths: np.ndarray,
        ranges: np.ndarray,
    ) -> "Outlines":
        """Measures (n, 4) boxes. `rotation` is from the optical frame to the base frame.

        `widths` and `ranges` are what is expected of each person, in metres, with NaN for an
        unknown range. They are used to complete a box that the side of the image cuts.
        """
        # Start at the edge that faces up, as the camera may be on its side or upside down.
        edges = np.roll(EDGES, -int((EDGES @ rotation[2, :2]).argmax()), axis=0)[:, None]
        pixels = boxes[:, :2] + edges * boxes[:, 2:] / 2
        # An edge well outside the image is not cut: the detector has estimated the whole box.
        cut = abs((edges * (pixels / lens.size - 0.5)).sum(axis=-1) - 0.5) < CUT_MARGIN
        rays = np.nan_to_num(lens.rays(pixels)).clip(-1e3, 1e3)
        tall, wide = (np.linalg.norm(rays[i] - rays[i + 2], axis=-1) + 1e-6 for i in (0, 1))

        # If one side is cut, move the rays outward to where the whole person's centre would be.
        depths = ranges / np.linalg.norm(rays.mean(axis=0) @ rotation[:2].T, axis=-1)
        expected = widths * np.where(np.isnan(depths), tall / ROUGH_HEIGHT_M, 1 / (depths + 1e-3))
        outward = cut[1].astype(int) - cut[3]
        missing = np.maximum(0, expected - wide) * abs(outward)
        rays[..., :2] += edges[1] * (outward * missing / 2)[:, None]

        rays = rays @ rotation.T
        horizontal = rays[..., 0] + 1j * rays[..., 1]
        head, _, feet, _ = rays[..., 2] / np.maximum(np.abs(horizontal), 1e-3)
        middle = (horizontal[1] + horizontal[3]) / 2
        return cls(
            head=head,
            feet=feet,
            bearing=np.angle(middle),
            angular_width=wide / np.maximum(np.abs(middle), 1e-3),
            cut=cut,
            hidden=missing / (wide + missing),
            toe_offset=(widths - STANDING_WIDTH_M).clip(*TOE_OFFSET_M),
            pixel_angle=1 / lens.matrix[1, 1],
        )

    @property
    def whole(self) -> np.ndarray:
        """Which boxes have no cut edge."""
        return self.cut.sum(axis=0) == 0

    @property
    def angular_height(self) -> np.ndarray:
        """The box's height in metres, divided by its range."""
        return np.maximum(self.head - self.feet, 1e-3)

    @property
    def directions(self) -> np.ndarray:
        """The bearings as (n, 2) unit vectors."""
        return np.column_stack([np.cos(self.bearing), np.sin(self.bearing)])

    def ranges(self, heights: np.ndarray | float) -> np.ndarray:
        """The distances along the ground at which people of these heights would fill the boxes."""
        return (heights - self.toe_offset * np.minimum(self.feet, 0)) / self.angular_height

    def edge_noise(self, ranges: np.ndarray) -> np.ndarray:
        """The standard deviation of a box's top or bottom edge at these ranges, in metres."""
        return np.hypot(EDGE_NOISE_M, EDGE_NOISE_PX * self.pixel_angle * ranges)
