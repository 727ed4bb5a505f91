"""The tracked people of one camera frame, which is what the forecaster in pixels is given."""

from dataclasses import dataclass

import numpy as np

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.people.detections import Detections


@dataclass(frozen=True)
class Frame:
    time: float  # seconds; later than in the frame before, whatever the stamps do
    detections: Detections  # with unique ids, and boxes that have an area
    size: ImageSize  # of the image; guessed from the boxes if it is not known
    motion: tuple[CameraStep, ...] = ()  # what has come in since the frame before
    skipped: bool = False  # the message was set aside whole: nobody is here, and no time passed
    restarted: bool = False  # the stamps have jumped back
    serials: np.ndarray | None = None  # (n,) who is who; see PersonTable
    switched: np.ndarray | bool = False  # (n,) which ids have just passed to someone else

    @property
    def number(self) -> int:
        return self.detections.number
