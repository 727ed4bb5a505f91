"""The detections in a bag, with what its camera adds to them."""

from collections.abc import Iterator, Sequence
from os.path import commonpath
from pathlib import Path
from typing import Any

from aol_ros.errors import InputError
from aol_ros.geometry.camera_motion import MotionEstimator
from aol_ros.recordings.bag import Bag
from aol_ros.recordings.message_types import CAMERA_INFO, CAMERA_MOTION, DETECTION_TYPES, IMAGES
from aol_ros.recordings.messages import stamp_ns, to_camera_step, to_detections, to_image_size
from aol_ros.trajectory.camera_path import CameraStep
from aol_ros.trajectory.detections import Detections, ImageSize
from aol_ros.trajectory.frames import Frame

TYPES_LISTED = 12
DERIVED_IMAGES = ("depth", "disparity", "overlay", "dbg", "debug", "mask")


class BagRecording:
    """Frames are numbered from 1, and hold only what had been recorded by then."""

    def __init__(self, path: Path, topic: str | None = None, size: ImageSize | None = None) -> None:
        self._bag = Bag(path)
        self._size = size
        self.topic = self._detections_topic(topic)
        self._camera_info = [] if size else self._camera_info_topics()
        images = [
            topic
            for topic in self._bag.topics(*IMAGES)
            if not any(word in topic.lower() for word in DERIVED_IMAGES)
        ]
        self._motion = self._closest(self._bag.topics(CAMERA_MOTION)) or self._closest(images)

    def __len__(self) -> int:
        return sum(c.msgcount for c in self._bag.connections if c.topic == self.topic)

    def __iter__(self) -> Iterator[Frame]:
        number, size, people = 0, self._size, Detections.none()
        estimate = MotionEstimator()
        steps: list[CameraStep | None] = []
        for kind, message in self._bag.decoded(
            [self.topic, *self._camera_info, *self._one_camera()]
        ):
            if kind == CAMERA_INFO:
                size = to_image_size(message) or size
            elif kind == CAMERA_MOTION:
                steps.append(to_camera_step(message))
            elif kind in IMAGES:
                steps.append(_measure(estimate, message, people))
            else:
                number, people = number + 1, to_detections(message)
                yield Frame(people, size, tuple(filter(None, steps)), number)
                steps.clear()

    def _one_camera(self) -> list[str]:
        """None of several, for another camera's motion would mislead."""
        cameras = {topic.removesuffix("/compressed") for topic in self._motion}
        return self._motion[:1] if len(cameras) == 1 else []

    def _detections_topic(self, wanted: str | None) -> str:
        path, topics = self._bag.path, self._bag.topics(*DETECTION_TYPES)
        if not topics:
            held = sorted({c.msgtype for c in self._bag.connections})
            listed = ", ".join(held[:TYPES_LISTED]) + " and more" * (len(held) > TYPES_LISTED)
            raise InputError(f"{path}: holds no {DETECTION_TYPES[0]}, only {listed}")
        matching = [t for t in topics if wanted is None or t.lstrip("/") == wanted.lstrip("/")]
        if len(matching) != 1:
            raise InputError(
                f"{path}: has detections on {', '.join(topics)}; pick one with --topic"
            )
        return matching[0]

    def _closest(self, topics: Sequence[str]) -> list[str]:
        """Those whose namespace is closest to the detections'."""
        shared = {t: len(commonpath([f"/{t}", f"/{self.topic}"])) for t in topics}
        return [topic for topic in topics if shared[topic] == max(shared.values())]

    def _camera_info_topics(self) -> list[str]:
        closest = self._closest(self._bag.topics(CAMERA_INFO))
        sizes = {to_image_size(next(self._bag.decoded([topic]))[1]) for topic in closest}
        if len(sizes) > 1:
            raise InputError(
                f"{self._bag.path}: {' and '.join(closest)} differ in size;"
                " give that of the detector's images with --size"
            )
        return closest[:1]


def _measure(estimate: MotionEstimator, image: Any, people: Detections) -> CameraStep | None:
    from aol_ros.recordings.images import to_pixels

    try:
        pixels = to_pixels(image)
    except ValueError:  # the node, too, goes on without it
        return None
    return estimate(stamp_ns(image), pixels, people.boxes[people.well_formed()])
