"""Everything that the forecaster is given at one moment."""

from dataclasses import dataclass

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.people.detections import Detections


@dataclass(frozen=True)
class Frame:
    detections: Detections
    size: ImageSize | None  # as far as it is known at this moment
    motion: tuple[CameraStep, ...] = ()  # what has come in since the frame before
    number: int = 0  # in a recording
