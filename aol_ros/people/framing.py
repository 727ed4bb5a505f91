"""How the camera's image was fitted into the picture that the detector's network saw."""

from dataclasses import replace

import numpy as np

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import Lens
from aol_ros.people.detections import Detections
from aol_ros.people.settings import DetectorSettings


def to_image(found: Detections, settings: DetectorSettings, size: ImageSize) -> Detections:
    """From the network's pixels to the image's."""
    scale, margin = _fit(settings, size)
    centres, sizes, joints = found.boxes[:, :2], found.boxes[:, 2:], found.keypoints
    return replace(
        found,
        boxes=np.hstack([(centres - margin) / scale, sizes / scale]),
        keypoints=None if joints is None else (joints - margin) / scale,
    )


def cropped_off(settings: DetectorSettings, size: ImageSize) -> np.ndarray:
    """How many columns and rows the network does not see, at each side of the image."""
    if not settings.detector_width:
        return np.zeros(2, dtype=int)
    scale, margin = _fit(settings, size)
    return np.floor(1e-6 - margin / scale).clip(min=0).astype(int)


def as_seen(lens: Lens, boxes: np.ndarray, settings: DetectorSettings) -> tuple[Lens, np.ndarray]:
    """The lens and its boxes, for an image that ends where the network's view does."""
    if not (corner := cropped_off(settings, lens.size)).any():
        return lens, boxes
    matrix = lens.matrix.astype(float)
    matrix[:2, 2] -= corner
    size = ImageSize(*(lens.size - 2 * corner).tolist())
    return replace(lens, size=size, matrix=matrix), boxes - np.r_[corner, 0, 0]


def _fit(settings: DetectorSettings, size: ImageSize) -> tuple[np.ndarray, np.ndarray]:
    """A pixel of the image, times the first and plus the second, is one of the network's."""
    seen = np.array([settings.detector_width, settings.detector_height or settings.detector_width])
    scale, fit = seen / size, settings.detector_fit
    least, most = scale.min(), scale.max()
    if fit == "crop":
        scale[:] = most
    elif fit == "letterbox_crop" and least < most:
        scale[:] = least / most
    elif fit != "stretch":
        scale[:] = least
    return scale, np.zeros(2) if fit == "letterbox_top_left" else (seen - scale * size) / 2
