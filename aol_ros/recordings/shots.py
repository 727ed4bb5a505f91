"""What a robot records at one frame, and the names of its TF frames in the bags written here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.geometry.transforms import Transform
from aol_ros.people.detections import Detections
from aol_ros.pipeline import Input

FIXED, BASE, CAMERA = "odom", "base_link", "camera"


class Shot(NamedTuple):
    detections: Detections
    image: np.ndarray | None = None
    lens: Lens | None = None
    transforms: Sequence[Transform] = ()

    def inputs(self) -> list[Input]:
        """For the pipeline, without the image."""
        calibration = [CameraCalibration(self.lens.size, self.lens)] if self.lens else []
        return [*self.transforms, *calibration, self.detections]
