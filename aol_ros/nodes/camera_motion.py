"""The `camera_motion` node: how the background moves in the image, with people masked out."""

from collections import deque

import numpy as np
from rclpy.node import Node

from aol_ros import msg
from aol_ros.geometry.camera_motion import LONGEST_STEP_NS, MotionEstimator
from aol_ros.nodes.camera import Camera, Picture
from aol_ros.nodes.conversions import to_motion_message
from aol_ros.nodes.inputs import SELDOM, SILENCE_S, detections_input, every
from aol_ros.nodes.parameters import declare
from aol_ros.nodes.settings import ImageSettings
from aol_ros.nodes.worker import Worker
from aol_ros.recordings.messages import stamp_ns
from aol_ros.trajectory.detections import Detections


class CameraMotion(Node):
    def __init__(self) -> None:
        super().__init__("camera_motion")
        self._estimate = MotionEstimator()
        self._people = Detections.none()
        self._latest: deque[Picture] = deque(maxlen=1)  # a skipped image only lengthens a step
        self._motion = self.create_publisher(msg.CameraMotion, "camera_motion", 30)
        self._worker = Worker(self, "Estimating camera motion", self._measure)
        detections_input(self, self._on_detections)
        self._camera = Camera(self, self._on_image, declare(self, ImageSettings).compressed)
        every(self, SILENCE_S, self._report_problems)

    def _on_detections(self, people: Detections, _header: object) -> None:
        self._people = people.select(people.well_formed())

    def _on_image(self, image: Picture) -> None:
        self._latest.append(image)
        self._worker.wake()

    def _measure(self) -> None:
        if not self._latest:
            return
        image, people = self._latest.pop(), self._people
        if (pixels := self._camera.decode(image)) is None:
            return
        fresh = abs(stamp_ns(image) - people.stamp_ns) <= LONGEST_STEP_NS
        boxes = people.boxes if fresh else np.empty((0, 4))
        if step := self._estimate(stamp_ns(image), pixels, boxes):
            self._motion.publish(to_motion_message(step, image.header))

    def _report_problems(self) -> None:
        if self._camera.silent:
            self.get_logger().warning(f"No images on {self._camera}", **SELDOM)
