"""Maps boxes from the picture that a detector's network saw to the camera's image."""

from dataclasses import replace

import numpy as np

from aol_ros.common.sizes import ImageSize
from aol_ros.people.detections import Detections
from aol_ros.people.settings import DetectorSettings


def to_image(detections: Detections, settings: DetectorSettings, size: ImageSize) -> Detections:
    seen = np.array([settings.detector_width, settings.detector_height or settings.detector_width])
    scale, fit = seen / size, settings.detector_fit
    if fit != "stretch":
        scale[:] = scale.max() if fit == "crop" else scale.min()
    margin = 0 if fit == "letterbox_top_left" else (seen - scale * size) / 2
    centres, sizes, joints = detections.boxes[:, :2], detections.boxes[:, 2:], detections.keypoints
    return replace(
        detections,
        boxes=np.hstack([(centres - margin) / scale, sizes / scale]),
        keypoints=None if joints is None else (joints - margin) / scale,
    )
