"""Puts people on the ground in the fixed frame, with TF at the stamp of their image."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from aol_ros.common.clock import PAUSE_S
from aol_ros.common.notices import Notice
from aol_ros.geometry.ego_motion import CameraPose
from aol_ros.geometry.ground import Ground
from aol_ros.geometry.lens import Lens
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.people.detections import UNTRUSTED_SCORE, Detections
from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.people.ranging import Ranger
from aol_ros.people.settings import GroundSettings
from aol_ros.people.terrain import FLOOR, STREET, UNKNOWN
from aol_ros.people.tracker import Tracker

GUESSED_CAMERA_HEIGHT = 1.0
CAMERA_HEIGHTS = (0.05, 50.0)  # a frame that puts the camera outside these is not on the ground
OPTICAL_AXES = Ground(optical=True).axes
SKYWARD = 0.9
FOOTPRINT_M = 1.2  # the side of the square by which 3D detections are tracked


class Locator:
    def __init__(self, settings: GroundSettings, notices: Counter[Notice]) -> None:
        self.settings, self._notices = settings, notices
        self.transforms = TransformBuffer()
        self.lost: str | None = None  # the frame that TF did not place, for the latest message
        # By whether TF tells how the camera is mounted.
        self._rangers = {
            True: Ranger([FLOOR, STREET], settings.person_height),
            False: Ranger([UNKNOWN], settings.person_height),
        }
        self._ranged: tuple[Ranger, str] | None = None
        self._frame_3d = ""
        self._ground: Ground | None = None
        self._time = self._time_offset = 0.0

    def from_boxes(self, frame: Frame, lens: Lens) -> Positions:
        people, stamp_ns = frame.detections, frame.detections.stamp_ns
        ground, placement = self._place(lens.frame, stamp_ns, optical=True, source="boxes")
        rotation, above = self._mounting(lens.frame, stamp_ns)
        ranger, above = self._rangers[above is not None], above or GUESSED_CAMERA_HEIGHT
        ground = replace(ground, level=float(placement[2, 3] - above - ranger.terrain.offset))
        sensor = placement[:2, 3]
        if not people.ids:
            return self._positions(frame, ground, people.scores, np.empty((0, 2)), sensor=sensor)

        if self._ranged != (ranger, ground.frame):
            self._ranged = ranger, ground.frame
            ranger.forget_places()
        (xx, xy), (yx, yy) = (placement[:3, :3] @ rotation.T)[:2, :2]
        heading = np.exp(1j * np.arctan2(yx - xy, xx + yy))
        if rotation[2, 2] > SKYWARD:  # as from simulators that name the camera's body frame
            rotation = rotation @ OPTICAL_AXES.T
        pose = CameraPose(rotation, above, complex(*sensor), heading)
        scale = np.tile(np.divide(lens.size, frame.size or lens.size), 2)
        in_lens_pixels = replace(people, boxes=people.boxes * scale)
        with np.errstate(invalid="ignore"):  # NaN stands for the past that a newcomer lacks
            ranged, extrapolated = ranger(frame.time, in_lens_pixels, lens, pose)
        scores = np.where(extrapolated, UNTRUSTED_SCORE, people.scores)
        return self._positions(frame, ground, scores, sensor=sensor, **ranged._asdict())

    def from_points(
        self, found: Detections, tracker: Tracker, lens: Lens | None
    ) -> Positions | None:
        """3D detections are tracked on the ground. None if the tracker skips the message."""
        assert found.points is not None
        usable = np.isfinite(found.points).all(axis=1)
        # yolo_msgs names the frame in each detection, so an empty message has the one before.
        self._frame_3d = name = found.frame_id if usable.any() else self._frame_3d or found.frame_id
        optical = "optical" in name or bool(lens and name == lens.frame)
        stamp_ns = found.stamp_ns or found.arrival_ns or 0
        ground, placement = self._place(name, stamp_ns, optical, source="3d")
        ground = replace(ground, level=self._floor(name, stamp_ns, placement))

        if not usable.all():
            self._notices[Notice.UNLOCATED] += int((~usable).sum())
        spots = found.points[usable] @ placement[:2, :3].T + placement[:2, 3]
        squares = np.column_stack([spots, np.full_like(spots, FOOTPRINT_M)])
        if (frame := tracker.update(replace(found.select(usable), boxes=squares), None)).skipped:
            return None
        # The prefix keeps these ids apart from those that were given to boxes.
        people = frame.detections
        ids = tuple(name if name in found.ids else f"3d{name}" for name in people.ids)
        return replace(self._positions(frame, ground, people.scores, people.boxes[:, :2]), ids=ids)

    def _positions(
        self, frame: Frame, ground: Ground, scores: np.ndarray, points: np.ndarray, **more: Any
    ) -> Positions:
        before, self._ground = self._ground or ground, ground
        if (before.frame, before.source) != (ground.frame, ground.source):
            # A pause ends every track, since the new positions cannot be compared with the old.
            self._time_offset = self._time + PAUSE_S - frame.time
        self._time, people = frame.time + self._time_offset, frame.detections
        if self.lost is not None:  # the robot's own motion would be learned as the people's
            scores = np.full(len(scores), UNTRUSTED_SCORE)
        more |= {"ground": ground, "rows": people.rows, "number": people.number}
        return Positions(self._time, people.stamp_ns, people.ids, points, scores, **more)

    def _place(
        self, frame: str, stamp_ns: int, optical: bool, source: str
    ) -> tuple[Ground, np.ndarray]:
        """The plane to work in, and (4, 4) from `frame` to that plane's axes."""
        fixed = self.settings.fixed_frame.lstrip("/")
        placement = self.transforms.lookup(fixed, frame, stamp_ns)
        self.lost = frame if placement is None else None
        if placement is not None and frame != fixed:
            return Ground(fixed, centre=tuple(placement[:2, 3]), source=source), placement
        if placement is None:
            self._notices[Notice.NO_TF] += 1
        ground, placement = Ground(frame, optical, source=source), np.eye(4)
        placement[:3, :3] = ground.axes.T
        return ground, placement

    def _floor(self, frame: str, stamp_ns: int, placement: np.ndarray) -> float:
        """The height of the ground in the plane's axes, for a frame that `_place` has placed."""
        on_ground = frame in (self.settings.fixed_frame, *self.settings.base_frames)
        above = 0 if on_ground else self._mounting(frame, stamp_ns)[1] or GUESSED_CAMERA_HEIGHT
        return float(placement[2, 3] - above)

    def _mounting(self, frame: str, stamp_ns: int) -> tuple[np.ndarray, float | None]:
        """The camera's rotation, and its height above the ground if TF tells."""
        for base in (*self.settings.base_frames, self.settings.fixed_frame):
            pose = self.transforms.lookup(base.lstrip("/"), frame, stamp_ns)
            if pose is not None and base.lstrip("/") != frame:
                plausible = CAMERA_HEIGHTS[0] < pose[2, 3] < CAMERA_HEIGHTS[1]
                return pose[:3, :3], pose[2, 3] if plausible else None
        return OPTICAL_AXES.T, None
