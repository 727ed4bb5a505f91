"""The tracked people of one camera frame, which is what the forecaster in pixels is given."""

from dataclasses import dataclass

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.people.detections import Detections


@dataclass(frozen=True)
class Frame:
    time: float  # seconds; later than in the frame before, whatever the stamps do
    detections: Detections  # with unique ids, and boxes that have an area
    size: ImageSize | None  # of the image, as far as it is known at this moment
    motion: tuple[CameraStep, ...] = ()  # what has come in since the frame before
    skipped: bool = False  # the message was set aside whole: nobody is here, and no time passed

    @property
    def number(self) -> int:
        return self.detections.number
