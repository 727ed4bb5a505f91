"""The `camera_motion` node: how the background moves in the image, with people masked out."""

from collections import deque

from aol_ros import msg
from aol_ros.common.clock import NS_PER_S, stamp_ns
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_motion import MotionEstimator
from aol_ros.geometry.camera_path import Picture
from aol_ros.messages.predictions import to_motion_message
from aol_ros.nodes.support.diagnostics import Health
from aol_ros.nodes.support.image_topics import ImageMessage
from aol_ros.nodes.support.images import ImageSubscriber
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.people import PeopleSubscriber
from aol_ros.nodes.support.worker import Worker
from aol_ros.people.detections import Detections

SHORTEST_STEP_NS = NS_PER_S // 22  # forecasts and labels read the motion in steps of 0.1 s


class CameraMotionNode:
    def __init__(self, node: ManagedNode) -> None:
        self._log = node.get_logger()
        self._estimator = MotionEstimator()
        self._people = Detections.none()
        self._latest: deque[ImageMessage] = deque(maxlen=1)  # a skipped image only lengthens a step
        self._skipped = self._unmeasured = self._taken_ns = 0
        self._motion = node.advertise(msg.CameraMotion, "camera_motion", 30)
        self._worker = Worker(node, "Estimation", self._measure)
        self._source = PeopleSubscriber(node, self._on_people, on_demand=True)
        self._images = ImageSubscriber(node, self._on_image)
        node.add_diagnostics(self._diagnose)

    def _on_people(self, people: Detections) -> None:
        self._people = people

    def _on_image(self, image: ImageMessage) -> None:
        if 0 < stamp_ns(image) - self._taken_ns < SHORTEST_STEP_NS:
            return
        self._taken_ns = stamp_ns(image)
        self._source.catch_up()
        self._skipped += len(self._latest)
        self._latest.append(image)
        self._worker.wake()

    def _measure(self) -> None:
        if not self._latest:
            return
        image, people = self._latest.pop(), self._people
        if (pixels := self._images.decode(image)) is None:
            return
        self._source.image_size = ImageSize(*pixels.shape[1::-1])
        picture = Picture(stamp_ns(image), pixels)
        if step := self._estimator.measure(picture, people.boxes, people.stamp_ns):
            self._motion.publish(to_motion_message(step, image.header))
        else:
            self._unmeasured += 1
            if self._unmeasured == 2:  # the first image has nothing to be compared with
                self._log.info(
                    "No motion for an image: it has too little texture, or follows a gap"
                )

    def _diagnose(self, health: Health) -> None:
        health.values["images skipped"] = self._skipped
        health.values["images without motion"] = self._unmeasured
