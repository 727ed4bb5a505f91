"""Where the robot and its sensors are at each message's stamp, and which frame answers are in."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from aol_ros.common.clock import PAUSE_S
from aol_ros.common.notices import Notice
from aol_ros.geometry.ego_motion import EgoMotion
from aol_ros.geometry.ground import Ground
from aol_ros.geometry.mounting import Mounting, Reach, find_mounting
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.geometry.vectors import (
    norms,
)
from aol_ros.people.settings import GroundSettings

FIT_M, FIT_SHARE = 0.5, 0.05  # someone this near to their prediction, and more by range, fits it


class Robot:
    def __init__(self, settings: GroundSettings, notices: Counter[Notice]) -> None:
        self.settings, self._notices = settings, notices
        self.transforms, self.ego = TransformBuffer(), EgoMotion()
        self.ground: Ground | None = None  # where the answers are given
        self.followed: Mounting | None = None  # which gave that
        self.lost: str | None = None  # that frame, while TF does not lead to the fixed one
        self.known = False  # it is not if all positions are in the fixed frame, with no TF
        self._anchor: tuple[str, bool] | None = None  # the sensor that stands in for a base frame
        self._in_tf = "", -np.inf  # the latest sensor that TF placed, and when

    @property
    def placement(self) -> PlanarPose:
        """The tracking frame in the axes of `ground`, which without odometry are the robot's."""
        return (self.ego.fixed if self.lost is None else self.ego.pose).inverse

    def mounting(self, frame: str, optical: bool, stamp_ns: int, now: float) -> Mounting | None:
        """None for a sensor that TF does not place, while it does place another."""
        mounting = self._find(frame, optical, stamp_ns)
        if mounting.reach is Reach.NOTHING:
            other, placed_at = self._in_tf
            return None if other != frame and now - placed_at < PAUSE_S else mounting
        self._in_tf = frame, now
        if mounting.reach is Reach.BASE or self._anchor == (frame, optical):
            return mounting
        if self._anchor and (anchor := self._find(*self._anchor, stamp_ns)).reach is Reach.FIXED:
            return mounting.seen_from(anchor)
        if mounting.on_robot and mounting.odometry:
            self._anchor = frame, optical
            self.ego.relocate(mounting.odometry)
        return mounting

    def follow(
        self,
        time: float,
        mounting: Mounting,
        offsets: np.ndarray,
        expected: Callable[[], np.ndarray],
    ) -> bool:
        """Move on to `time`, unless it is there already. Returns whether the odometry jumped.

        `offsets` are people as seen from the robot, and `expected` tells where some should be.
        """
        if self.ego.time is not None and time < self.ego.time:
            return False

        def judge(*poses: PlanarPose) -> bool | None:
            if not len(offsets):
                return None
            moved, predicted = np.array([pose.move(offsets) for pose in poses]), expected()
            gaps = np.linalg.norm(moved[:, None] - predicted[:, None], axis=-1).min(axis=-1)
            ranges = norms(predicted - poses[0].origin)
            # Someone who fits neither pose has left the view, and tells nothing.
            gaps = gaps[:, gaps.min(axis=0) < FIT_M + FIT_SHARE * ranges]
            return bool(np.median(gaps[0] - gaps[1]) < 0) if gaps.size else None

        self.known = mounting.on_robot
        self.lost = None if mounting.odometry else mounting.ground.frame
        if self.lost is not None:
            self._notices[Notice.NO_TF] += 1
        if jumped := self.ego.update(time, mounting.odometry, mounting.ground.frame, judge):
            self._notices[Notice.ODOMETRY_JUMP] += 1
        velocity = self.ego.velocity * self.placement.turn if mounting.odometry else 0j
        self.ground, self.followed = replace(mounting.ground, velocity=velocity), mounting
        return jumped

    def track_points(
        self,
        time: float,
        mounting: Mounting,
        points: np.ndarray,
        expected: Callable[[], np.ndarray],
    ) -> np.ndarray:
        """`follow`, and then move points (n, 3) from the sensor's frame to the tracking frame."""
        placed = points @ mounting.placement[:2, :3].T + mounting.placement[:2, 3]
        offsets = mounting.odometry.inverse.move(placed) if mounting.odometry else placed
        self.follow(time, mounting, offsets, expected)
        if mounting.odometry and self.lost is None:
            return self.ego.fixed.move(placed)
        return self.ego.expected(time).move(offsets)

    def _find(self, frame: str, optical: bool, stamp_ns: int) -> Mounting:
        fixed = self.settings.fixed_frame.lstrip("/")
        bases = [base.lstrip("/") for base in self.settings.base_frames]
        return find_mounting(self.transforms, frame, optical, stamp_ns, fixed, bases)
