"""A box as four planes through the camera, and the body that touches them.

Each edge of a box touches one of the body's rings. That gives an equation which is linear in the
body's position, bottom, top and radius, for any mounting: level, rolled, or looking straight down.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aol_ros.geometry.lens import Lens
from aol_ros.geometry.vectors import (
    dots,
    zero_nans,
)
from aol_ros.people.ranging.view import (
    BOTTOM,
    RADIUS,
    RING_HEIGHTS,
    RING_RADII,
    ROUGH_HEIGHT_M,
    TOP,
    View,
    X,
    Y,
)

OUTWARD = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])  # top, right, bottom, left
ALONG = OUTWARD[:, ::-1] * (-1, 1)
# From a box to two points on each edge: (box, point, edge, x and y), with the last three as one.
ON_EDGES = np.vstack(
    [
        np.tile(np.eye(2), 8),
        np.tile(np.eye(2), 8) * (OUTWARD / 2 + np.array([-ALONG, ALONG]) / 4).ravel(),
    ]
)
# From a box, in shares of the image's size, to how far each edge is out from the image's middle.
OUTWARD_REACH = np.vstack([OUTWARD.T, abs(OUTWARD.T) / 2])
MIDDLE = np.array([0.5, 0.5, 0, 0])
NEXT, LAST = np.array([1, 2, 0]), np.array([2, 0, 1])  # axes, for a cross product
FROM_HEAD = (np.arange(4)[:, None] + np.arange(4)) % 4  # the edges in turn, starting at each
RING_SHAPE = np.array([RING_HEIGHTS, -RING_RADII])
# Detectors stop a box short of the image's border, or let it reach a little past. An edge between
# these shares of the image's size from the border is taken to be cut by it.
CUT_INSIDE, CUT_OUTSIDE = 0.025, 0.008
EDGE_NOISE_M, EDGE_NOISE_PX = 0.025, 1.5
HEAD_RADIUS_M = 0.08
OUT_OF_VIEW = 10.0  # added to a ring's depth, so that it is touched only if no ring is in view
NARROWEST_SHARE, SMALLEST_SHARE = 0.6, 0.12  # of a body's width, and of an adult's height
TORSO_ASPECT = 1.7  # a box that is less tall than this for its width may hold only a head
LEANING = 0.15  # the sine of the angle from upright
TALLEST_M = 2.4  # with raised arms, or in a loose box
GROUND_LEEWAY = 1.3  # the ground may be lower than TF says, by this factor of the camera's height


@dataclass(frozen=True)
class Outlines:
    """One entry per box."""

    normals: np.ndarray  # (n, 4, 3) of each edge's plane, pointing into the box
    cut: np.ndarray  # (n, 4) which edges are the image's border, so that the body goes on past them
    centres: np.ndarray  # (n, 3) the unit ray through the box's centre
    distances: np.ndarray  # (n,) along that ray, roughly: as if the box held an adult
    noise: np.ndarray  # (n,) the standard deviation of an edge at that distance, in metres
    view: View

    @classmethod
    def of(
        cls, boxes: np.ndarray, lens: Lens, rotation: np.ndarray, camera_height: float
    ) -> "Outlines":
        """`boxes` are in the lens's pixels, and `rotation` is from its frame to the robot's."""
        width, height = lens.size
        boxes = np.concatenate([boxes, [(width / 2, height / 2, width, height)]])  # and the image
        inside = 0.5 - (boxes / (width, height, width, height) - MIDDLE) @ OUTWARD_REACH
        rays = zero_nans(lens.rays((boxes @ ON_EDGES).reshape(-1, 2))).clip(-1e3, 1e3)
        rays = _unit(rays @ rotation.T).reshape(-1, 2, 4, 3)
        starts, ends = rays[:, 0], rays[:, 1]
        normals, directions = _unit(_cross(starts, ends)), _unit(starts + ends)[:-1]
        spans = _lengths(directions[:, :2] - directions[:, 2:])
        distances = ROUGH_HEIGHT_M / (spans.max(axis=1) + 0.005)  # finite for the tiniest box
        return cls(
            normals=normals[:-1],
            cut=((inside < CUT_INSIDE) & (inside > -CUT_OUTSIDE))[:-1],
            centres=_unit(directions.sum(axis=1)),
            distances=distances,
            noise=np.hypot(EDGE_NOISE_M, EDGE_NOISE_PX * distances / lens.matrix[1, 1]),
            view=View(normals[-1], camera_height),
        )

    @cached_property
    def rough_positions(self) -> np.ndarray:
        return self.centres[:, :2] * self.distances[:, None]

    @cached_property
    def upright_order(self) -> tuple[np.ndarray, np.ndarray]:
        """An index that lists each box's edges as the head's, a side, the feet's and a side."""
        heads = self.normals[..., 2].argmin(axis=1)
        return np.arange(len(heads))[:, None], FROM_HEAD.take(heads, axis=0)

    @cached_property
    def _upright_cut(self) -> np.ndarray:
        return self.cut[self.upright_order]

    @cached_property
    def _upright_normals(self) -> np.ndarray:
        return self.normals[self.upright_order]

    @property
    def head_cut(self) -> np.ndarray:
        return self._upright_cut[:, 0]

    @property
    def feet_cut(self) -> np.ndarray:
        return self._upright_cut[:, 2]

    @property
    def end_cut(self) -> np.ndarray:
        return self.head_cut | self.feet_cut

    @property
    def side_cut(self) -> np.ndarray:
        return self._upright_cut[:, 1] | self._upright_cut[:, 3]

    @cached_property
    def any_cut(self) -> np.ndarray:
        return self.end_cut | self.side_cut

    @cached_property
    def widths(self) -> np.ndarray:
        """The angle between each box's sides. NaN if they lean, as it then spans height too."""
        one, other = self._upright_normals[:, 1], self._upright_normals[:, 3]
        level = np.maximum(abs(one[:, 2]), abs(other[:, 2])) < LEANING
        return np.where(level, _lengths(one + other) + 1e-3, np.nan)

    @property
    def lying(self) -> np.ndarray:
        """Whether each box is wider than it is tall, though the head shows."""
        head, feet = self._upright_normals[:, 0], self._upright_normals[:, 2]
        return (self.widths > _lengths(head + feet)) & ~self.head_cut

    def nearest(self, radii: np.ndarray) -> np.ndarray:
        """The distance within which each box would be too narrow or too small for such a body."""
        widths = self.widths
        torsos = ~self.side_cut & (ROUGH_HEIGHT_M / self.distances > TORSO_ASPECT * widths)
        by_width = np.where(torsos, 2 * NARROWEST_SHARE * radii / widths, 0)
        return np.maximum(by_width, SMALLEST_SHARE * self.distances)

    def farthest(self, height_known: bool) -> np.ndarray:
        """The range beyond which each box would hold a giant, or its hidden feet would show."""
        ranges = self.distances * TALLEST_M / ROUGH_HEIGHT_M
        if height_known and self.feet_cut.any():
            normals = self._upright_normals[:, 2]
            rise = dots(normals[:, :2], _unit(self.centres[:, :2])).clip(min=1e-6)
            bounds = GROUND_LEEWAY * self.view.camera_height * abs(normals[:, 2]) / rise
            ranges = np.where(self.feet_cut, np.minimum(ranges, bounds), ranges)
        return ranges

    def misses(self, points: np.ndarray) -> np.ndarray:
        """Metres from each point (n, 3) to its box, past an uncut side. At most 0 inside."""
        inside = (self.normals @ (points - (0, 0, self.view.camera_height))[..., None])[..., 0]
        inside = np.where(self.cut, 0.0, inside)[self.upright_order]
        return -np.minimum(inside[:, 1], inside[:, 3])

    def equations(
        self, rows: np.ndarray, bodies: np.ndarray, placed: bool = False
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Matrices (m, 4, 5) and targets (m, 4) for these boxes, given rough bodies (m, 5).

        `matrix @ body - target` is how far the body is inside each edge, in metres. If the bodies
        are `placed`, an edge touches only a ring that is in view. The last array (m, 4) is then how
        far the head or feet are beyond the side of the image, which leaves their edge in doubt.
        """
        normals = self.normals.take(rows, axis=0)
        up, level = normals[..., 2], _lengths(normals[..., :2])
        heights, radii = np.maximum(bodies[:, TOP] - bodies[:, BOTTOM], 0.2), bodies[:, RADIUS]
        extents = np.empty((up.size, 2))
        extents[:, 0], extents[:, 1] = (
            (up * heights[:, None]).ravel(),
            (level * radii[:, None]).ravel(),
        )
        depths = (extents @ RING_SHAPE).reshape(-1, 4, len(RING_RADII))
        beyond = np.zeros(up.shape)
        if placed:
            # For each edge and ring: the margin to the nearer of the two borders beside that edge.
            margins = np.where(self.cut[rows, :, None], self.view.margins(bodies), np.inf)
            beside = np.minimum(margins[:, (1, 0, 1, 0)], margins[:, (3, 2, 3, 2)])
            ends = np.take_along_axis(beside, depths.argmin(axis=-1)[..., None], axis=-1)[..., 0]
            beyond = (HEAD_RADIUS_M - ends).clip(0, abs(radii[:, None])) * (abs(up) > 0.5)
            depths[beside < -radii[:, None, None] * RING_RADII] += OUT_OF_VIEW
        rings = depths.argmin(axis=-1)
        shares = RING_HEIGHTS[rings]
        matrix = np.empty((*up.shape, 5))
        matrix[..., X], matrix[..., Y] = normals[..., 0], normals[..., 1]
        matrix[..., RADIUS] = -level * RING_RADII[rings]
        matrix[..., BOTTOM], matrix[..., TOP] = up * (1 - shares), up * shares
        return matrix, up * self.view.camera_height, beyond


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dots(vectors, vectors))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (_lengths(vectors) + 1e-30)[..., None]


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """As np.cross, which spends most of its time on arranging axes."""
    return a.take(NEXT, -1) * b.take(LAST, -1) - a.take(LAST, -1) * b.take(NEXT, -1)
