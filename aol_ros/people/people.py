"""The tracked people at one moment. Every output in metres starts from this."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.ground import Ground
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.vectors import (
    norms,
)
from aol_ros.people import motion
from aol_ros.people.positions import Positions
from aol_ros.people.ranging.ranger import SHORTEST_M
from aol_ros.people.table import expected_boxes, scales_of

LOWERED_SHARE, DOWN_SHARE = 0.8, 0.42  # of the standing height
LOOSENESS = 0.07  # of a detector's boxes, which misplaces everyone alike and so never shows


class Posture(IntEnum):
    UNKNOWN = 0
    UPRIGHT = 1
    LOWERED = 2  # sitting, crouching or bending
    DOWN = 3


@dataclass(frozen=True)
class People:
    """Positions and velocities are in the axes of `ground`, and NaN for someone not located."""

    stamp_ns: int
    number: int  # of the frame, in a recording
    ground: Ground | None  # None while nothing gives metres
    in_metres: bool  # whether the latest message gave them
    placement: PlanarPose  # the tracking frame, in the axes of `ground`
    time: float
    rows: np.ndarray  # of the table
    camera: int  # the primary one, to which boxes refer
    image_time: float  # of its latest image
    image_stamp_ns: int
    image_size: ImageSize | None  # as known or guessed; None before the first boxes
    has_odometry: bool  # whether the camera's own motion is taken out of the positions
    faces_ahead: bool  # as a car's front camera does, for all that TF and camera_info tell

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(self.rows["id"].tolist())

    @property
    def located(self) -> np.ndarray:
        return ~np.isnan(self.rows["state"][:, 0])

    @property
    def unseen(self) -> np.ndarray:
        """Seconds since each was last measured."""
        return self.time - self.rows["seen_at"]

    @property
    def boxes(self) -> np.ndarray:
        """In the latest image; moved on for someone who has none there. NaN if they never had."""
        return np.where(self.has_box[:, None], expected_boxes(self.rows, self.image_time), np.nan)

    @property
    def has_box(self) -> np.ndarray:
        return self.rows["camera"] == self.camera

    @property
    def in_image(self) -> np.ndarray:
        """Whose box the detector found in the latest image."""
        return self.has_box & (self.rows["boxed_at"] >= self.image_time)

    @property
    def positions(self) -> np.ndarray:
        return self.placement.move(self.rows["state"][:, :2])

    @property
    def velocities(self) -> np.ndarray:
        return self.placement.turn_vectors(self.rows["state"][:, 2:])

    @property
    def covariances(self) -> np.ndarray:
        """(n, 2, 2) of the positions, with the lasting error of their ranges."""
        own = self.rows["covariance"][:, :2, :2] + motion.along(range_errors(self.rows))
        return np.where(self.located[:, None, None], self.placement.turn_covariances(own), np.nan)

    @property
    def heights(self) -> np.ndarray:
        """Standing heights. NaN until someone's head and feet have been seen together."""
        return np.where(self.rows["assumed"], np.nan, self.rows["height"] * scales_of(self.rows))

    @property
    def head_levels(self) -> np.ndarray:
        """How high each head is now, as a share of the standing height."""
        return self.rows["top"] / self.rows["height"]

    @property
    def postures(self) -> np.ndarray:
        shares = self.head_levels
        down = (shares < DOWN_SHARE) | (np.isnan(shares) & (self.rows["top"] < SHORTEST_M))
        cases = [down, shares < LOWERED_SHARE, shares >= LOWERED_SHARE]
        return np.select(cases, [Posture.DOWN, Posture.LOWERED, Posture.UPRIGHT], Posture.UNKNOWN)

    @property
    def travels(self) -> np.ndarray:
        """Unfiltered positions that change only by the person's own motion, in the tracking frame.

        NaN for someone who was not measured at this very moment.
        """
        measured = self.rows["placed_at"] == self.time
        return np.where(measured[:, None], self.rows["point"] - self.rows["correction"], np.nan)

    @property
    def jitters(self) -> np.ndarray:
        """(n, 2) one standard deviation of those from frame to frame, along the line of sight."""
        rays = self.rows["point"] - self.rows["viewpoint"]
        return rays * (self.rows["jitter"] / (norms(rays) + 1e-9))[:, None]

    @property
    def measurements(self) -> Positions:
        """Of those who were measured at this very moment, in the tracking frame.

        The forecaster learns from nothing else, so it never takes a coasted position for the truth.
        """
        rows, (measured,) = self.rows, (self.rows["placed_at"] == self.time).nonzero()
        return Positions(
            time=self.time,
            ids=tuple(rows["id"][measured].tolist()),
            points=rows["point"][measured],
            scores=rows["score"][measured],
            serials=rows["serial"][measured],
            sensor=rows["viewpoint"][measured],
            corrections=rows["correction"][measured],
            jitters=rows["jitter"][measured],
            biases=norms(range_errors(rows))[measured],
            number=self.number,
        )


def range_errors(rows: np.ndarray) -> np.ndarray:
    """(n, 2) one standard deviation of each range's lasting error, along the ray; 0 with depth."""
    own = norms(rows["bias"])
    shared = LOOSENESS * norms(rows["point"] - rows["viewpoint"])
    return rows["bias"] * (np.hypot(own, shared) / (own + 1e-9))[:, None]
