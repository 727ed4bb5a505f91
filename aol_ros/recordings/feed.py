"""Turns a robot's messages into the forecasters' input, the same way in a node and from a bag."""

from collections import Counter, deque
from dataclasses import replace
from typing import Any

import numpy as np

from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import STEPS_KEPT, CameraStep
from aol_ros.geometry.lens import Lens
from aol_ros.messages.detections import to_detections, to_points
from aol_ros.messages.sensors import frame_id, to_image_size, to_lens, to_transforms
from aol_ros.people.frames import Frame
from aol_ros.people.intake import Intake
from aol_ros.people.locator import Locator
from aol_ros.people.positions import Positions
from aol_ros.people.settings import DetectorSettings, GroundSettings

FOOTPRINT_M = 1.2  # the side of the square by which 3D detections are tracked
FARTHEST_M = 1000.0


class Feed:
    def __init__(
        self, detector: DetectorSettings, ground: GroundSettings, size: ImageSize | None = None
    ) -> None:
        self.notices: Counter[Notice] = Counter()
        self.intake = Intake(detector, self.notices)
        self.intake_3d = Intake(replace(detector, detector_width=0), self.notices)
        self.locator = Locator(ground, self.notices)
        self.size = self._given_size = size
        self.lens: Lens | None = None
        self.motion: deque[CameraStep] = deque(maxlen=STEPS_KEPT)
        self._frame_3d = ""

    def retune(self, detector: DetectorSettings, ground: GroundSettings) -> None:
        self.intake.settings, self.locator.settings = detector, ground
        self.intake_3d.settings = replace(detector, detector_width=0)

    def calibrate(self, camera_info: Any) -> None:
        self.size = self._given_size or to_image_size(camera_info) or self.size
        self.lens = to_lens(camera_info, self.locator.settings.rectified) or self.lens

    def add_transforms(self, message: Any, static: bool) -> None:
        for transform in to_transforms(message, static):
            self.locator.transforms.add(transform)

    def frame(self, message: Any, arrival_ns: int) -> Frame:
        people = self.intake(to_detections(message), self.size, arrival_ns)
        frame = Frame(people, self.size, tuple(self.motion))
        self.motion.clear()
        return frame

    def locate(self, frame: Frame) -> Positions | None:
        """None until the camera's calibration is known."""
        if not (self.lens and frame.size):
            return None
        scale = np.tile(np.divide(self.lens.size, frame.size), 2)
        people = replace(frame.detections, boxes=frame.detections.boxes * scale)
        return self.locator.from_boxes(people, self.lens)

    def positions(self, message: Any, arrival_ns: int) -> Positions:
        """From 3D detections."""
        found, points, frame = to_points(message)
        # yolo_msgs names the frame in each detection, so an empty message has the one before.
        located = np.isfinite(points).any()
        self._frame_3d = frame = frame if located else self._frame_3d or frame_id(message)
        optical = "optical" in frame or bool(self.lens and frame == self.lens.frame)
        stamp_ns = found.stamp_ns or arrival_ns
        ground, placement = self.locator.place(frame, stamp_ns, optical, source="3d")

        usable = (np.abs(points) < FARTHEST_M).all(axis=1)
        if not usable.all():
            self.notices[Notice.UNLOCATED] += int((~usable).sum())
        spots = points[usable] @ placement[:2, :3].T + placement[:2, 3]
        squares = np.column_stack([spots, np.full_like(spots, FOOTPRINT_M)])
        people = self.intake_3d(replace(found.select(usable), boxes=squares), None, arrival_ns)
        # Tracked apart from the boxes, these people must not be taken for their namesakes there.
        ids = tuple(name if name in found.ids else f"3d{name}" for name in people.ids)
        return Positions(
            people.stamp_ns,
            ids,
            people.boxes[:, :2],
            self.locator.learnable(people.scores),
            ground=replace(ground, level=self.locator.floor(frame, stamp_ns, placement)),
        )
