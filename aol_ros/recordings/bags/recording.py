"""The detections in a bag, with what its camera and TF add to them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from aol_ros.common.errors import InputError
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_motion import MotionEstimator
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.messages.sensors import stamp_ns, to_camera_step
from aol_ros.messages.types import CAMERA_INFO, CAMERA_MOTION, IMAGES, TRANSFORMS
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.recordings.bags import topics as bag_topics
from aol_ros.recordings.bags.reader import Bag
from aol_ros.recordings.feed import Feed


class _DetectionsTopic:
    def __init__(self, bag: Bag, topic: str, size: ImageSize | None) -> None:
        self._bag, self.topic = bag, topic
        self._camera_info = bag_topics.camera_info(bag, topic, size)
        self.notices: Counter[Notice] = Counter()
        self.classes_seen: set[str] = set()

    def __len__(self) -> int:
        return self._bag.count(self.topic)


class BagRecording(_DetectionsTopic):
    """Frames are numbered from 1, and hold only what had been recorded by then."""

    def __init__(
        self,
        path: Path,
        topic: str | None = None,
        size: ImageSize | None = None,
        detector: DetectorSettings | None = None,
    ) -> None:
        super().__init__(bag := Bag(path), bag_topics.detections(bag, topic), size)
        self._size, self._detector = size, detector or DetectorSettings()
        self._motion = bag_topics.motion(bag, self.topic)

    def __iter__(self) -> Iterator[Frame]:
        feed, estimate = Feed(self._detector, GroundSettings(), self._size), MotionEstimator()
        self.notices, self.classes_seen = feed.notices, feed.intake.classes_seen
        number, people = 0, Detections.none()
        topics = [self.topic, *self._camera_info, *self._motion]
        for kind, _, recorded_ns, message in self._bag.decoded(topics):
            if kind == CAMERA_INFO:
                feed.calibrate(message)
            elif kind == CAMERA_MOTION:
                feed.motion.append(to_camera_step(message))
            elif kind in IMAGES:
                feed.motion.extend(_measure(estimate, message, people))
            else:
                frame = feed.frame(message, recorded_ns)
                number, people = number + 1, frame.detections
                yield replace(frame, number=number)


class GroundRecording(_DetectionsTopic):
    """Where the people in a bag stand: by its 3D detections if it has any, or else by its boxes."""

    def __init__(
        self,
        path: Path,
        topic: str | None = None,
        size: ImageSize | None = None,
        detector: DetectorSettings | None = None,
        ground: GroundSettings | None = None,
    ) -> None:
        topic, self._in_3d = bag_topics.detections_in_metres(bag := Bag(path), topic)
        super().__init__(bag, topic, size)
        self._settings = detector or DetectorSettings(), ground or GroundSettings(), size

    def __iter__(self) -> Iterator[Positions]:
        feed, number = Feed(*self._settings), 0
        intake = feed.intake_3d if self._in_3d else feed.intake
        self.notices, self.classes_seen = feed.notices, intake.classes_seen
        topics = [self.topic, *self._camera_info, *bag_topics.transforms(self._bag, self.topic)]
        for kind, topic, recorded_ns, message in self._bag.decoded(topics):
            if kind == CAMERA_INFO:
                feed.calibrate(message)
            elif kind == TRANSFORMS:
                feed.add_transforms(message, static=topic.endswith("_static"))
            else:
                number += 1
                if self._in_3d:
                    yield replace(feed.positions(message, recorded_ns), number=number)
                elif positions := feed.locate(feed.frame(message, recorded_ns)):
                    yield replace(positions, number=number)
        if not (self._in_3d or feed.lens):
            raise InputError(
                f"{self._bag.path}: metres need 3D detections or a calibrated CameraInfo;"
                " it has neither"
            )


def _measure(estimate: MotionEstimator, image: Any, people: Detections) -> list[CameraStep]:
    from aol_ros.messages.images import to_pixels

    try:
        pixels = to_pixels(image)
    except ValueError:  # the node, too, goes on without it
        return []
    return [step] if (step := estimate(stamp_ns(image), pixels, people.boxes)) else []
