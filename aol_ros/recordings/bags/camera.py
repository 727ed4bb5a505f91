"""Finds the topics of the camera that a bag's detections are from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import ImageHeader
from aol_ros.geometry.mounting import is_same_camera
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.messages import types
from aol_ros.messages.detections import frame_id
from aol_ros.messages.image_headers import may_be_depth, to_image_header
from aol_ros.messages.sensors import to_image_size, to_transforms
from aol_ros.recordings.bags.reader import Bag
from aol_ros.recordings.bags.topics import closest, is_within, transforms

DERIVED = ("depth", "disparity", "overlay", "dbg", "debug", "mask")
LOOKAHEAD = 100  # messages of a topic, to find one that names its frame


@dataclass
class BagCamera:
    """Frames decide. Where they do not, the namespace that is closest to the detections' does."""

    bag: Bag
    detections: str
    size: ImageSize | None = None  # of the detector's images, if the user gives it
    wanted: str | None = None  # the camera's camera_info topic, or its namespace
    needs_lens: bool = False
    remarks: list[str] = field(default_factory=list)
    _firsts: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def info(self) -> str | None:
        topics = self.bag.topics(types.CAMERA_INFO)
        if self.wanted:
            everything = self.bag.topics(types.CAMERA_INFO, *types.IMAGES)
            if not any(is_within(topic, self.wanted) for topic in everything):
                held = ", ".join(everything) or "no camera"
                raise InputError(f"{self.bag.path}: has no camera {self.wanted}; it has {held}")
            topics = [topic for topic in topics if is_within(topic, self.wanted)]
        else:
            topics = self._own(topics, [self._frame])
        topics = closest(topics, self.detections)
        topics = _not_derived(topics) or topics
        if self.detections in self.bag.topics(types.ZED):  # it detects in the left, rectified image
            topics = [t for t in topics if not {"raw", "right"} & {*t.split("/")}] or topics
        sizes = {topic: to_image_size(self._first(topic)) for topic in topics}
        if len(set(sizes.values())) > 1:
            if self.size is None:
                raise InputError(
                    f"{self.bag.path}: {' and '.join(topics)} differ in size;"
                    " give that of the detector's images with --size, or pick one with --camera"
                )
            topics = [topic for topic in topics if sizes[topic] == self.size] or topics
        if self.needs_lens and self._are_several(topics):
            raise InputError(
                f"{self.bag.path}: the detections do not name the frame of"
                f" {' or '.join(topics)}; pick their camera with --camera"
            )
        return next(iter(topics), None)

    @property
    def other_infos(self) -> list[str]:
        """One for each other camera, in case they share the detections' topic."""
        if self.wanted or not self._frame or not self.info or self._of(self.info) != self._frame:
            return []
        topics = _not_derived(self.bag.topics(types.CAMERA_INFO))
        by_frame = {self._of(topic): topic for topic in reversed(topics)}
        return [topic for frame, topic in by_frame.items() if frame not in ("", self._frame)]

    @cached_property
    def images(self) -> str | None:
        topics = self._beside_info(_not_derived(self.bag.topics(*types.IMAGES)))
        topics = [topic for topic in topics if not may_be_depth(self._first(topic))] or topics
        topics = [topic for topic in topics if self._header(topic)] or topics
        size = self.size or (self.info and to_image_size(self._first(self.info)))
        topics = [t for t in topics if (own := self._header(t)) and own.size == size] or topics
        return self._only(topics)

    @cached_property
    def motion(self) -> str | None:
        return self._only(self._beside_info(self.bag.topics(types.CAMERA_MOTION)))

    @property
    def image_header(self) -> ImageHeader | None:
        return self._header(self.images) if self.images else None

    @cached_property
    def _frame(self) -> str:
        return self._of(self.detections)

    @cached_property
    def _static(self) -> TransformBuffer:
        buffer = TransformBuffer()
        if topics := [t for t in transforms(self.bag, self.detections) if t.endswith("_static")]:
            for record in islice(self.bag.decoded(topics), LOOKAHEAD):
                for transform in to_transforms(record.message, static=True):
                    buffer.add(transform)
        return buffer

    def _own(self, topics: Sequence[str], frames: Sequence[str]) -> list[str]:
        """Those in one of these frames. Failing that, those that may be."""
        if not (frames := [frame for frame in frames if frame]):
            return list(topics)
        named = [topic for topic in topics if self._of(topic) in frames]
        return (
            named
            or [t for t in topics if is_same_camera(self._static, self._of(t), frames[0], 0)]
            or [topic for topic in topics if not self._of(topic)]
            or list(topics)
        )

    def _beside_info(self, topics: Sequence[str]) -> list[str]:
        """Never another camera's, whose motion would mislead."""
        if self.wanted:
            within = [topic for topic in topics if is_within(topic, self.wanted)]
            if within or not self.info:
                return within
        frames = [self._of(self.info) if self.info else "", "" if self.wanted else self._frame]
        others = {self._of(topic) for topic in self.bag.topics(types.CAMERA_INFO)} - {*frames, ""}
        own = self._own(topics, frames)
        if self._static.knows(self._frame) and not self.wanted:  # then its name can be trusted
            own = [t for t in own if not self._is_elsewhere(self._of(t))]
        return [t for t in own if not any(frames) or self._of(t) not in others]

    def _is_elsewhere(self, frame: str) -> bool:
        return self._static.knows(frame) and not is_same_camera(self._static, frame, self._frame, 0)

    def _only(self, topics: Sequence[str]) -> str | None:
        topics = closest(closest(topics, self.detections), self.info or self.detections)
        if self._are_several(topics):
            self.remarks.append(
                f"{' and '.join(topics)} not used: the detections name neither's frame;"
                " pick their camera with --camera"
            )
            return None
        return next(iter(topics), None)

    def _are_several(self, topics: Sequence[str]) -> bool:
        """Whether they are of more than one camera."""
        namespaces = {
            topic: topic.removesuffix("/compressed").rpartition("/")[0] for topic in topics
        }
        return len({self._of(topic) or namespaces[topic] for topic in topics}) > 1

    def _header(self, topic: str) -> ImageHeader | None:
        try:
            return to_image_header(self._first(topic))
        except ValueError:
            return None

    def _of(self, topic: str) -> str:
        """The frame that the topic names."""
        first = self._first(topic)
        return first.source if topic == self.detections else frame_id(first)

    def _first(self, topic: str) -> Any:
        if topic not in self._firsts:
            for record in islice(self.bag.decoded([topic]), LOOKAHEAD):
                self._firsts[topic] = record.message
                if topic != self.detections or record.message.source:
                    break
        return self._firsts[topic]


def _not_derived(topics: Sequence[str]) -> list[str]:
    """Depths and drawings. A depth camera's colour images may be under /depth_camera."""
    ends = {
        topic: topic.lower().replace("depth_cam", "").replace("depthai", "") for topic in topics
    }
    return [topic for topic in topics if not any(word in ends[topic] for word in DERIVED)]
