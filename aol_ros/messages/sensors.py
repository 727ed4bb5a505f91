"""Reads ROS messages into the core's types. rclpy's messages and a bag's have the same fields."""

from typing import Any

import numpy as np

from aol_ros.common.clock import nanoseconds, stamp_ns
from aol_ros.common.sizes import MAX_PIXELS, ImageSize
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.geometry.transforms import Transform
from aol_ros.messages.detections import frame_id

DISTORTION_TERMS = (4, 5, 8, 12, 14)  # that OpenCV's pinhole models have


def to_camera_step(message: Any) -> CameraStep:
    affine, size = np.reshape(message.affine, (2, 3)), ImageSize(message.width, message.height)
    return CameraStep(
        nanoseconds(message.start), stamp_ns(message), affine, size, frame_id(message)
    )


def to_transforms(message: Any, static: bool) -> list[Transform]:
    transforms = []
    for each in message.transforms:
        shift, turn = each.transform.translation, each.transform.rotation
        frames = frame_id(each), each.child_frame_id.lstrip("/")
        pose = (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w)
        transforms.append(Transform(stamp_ns(each), *frames, *pose, static))
    return transforms


def to_calibration(camera_info: Any, rectified: bool) -> CameraCalibration:
    size, lens = to_image_size(camera_info), to_lens(camera_info, rectified)
    return CameraCalibration(size, lens, frame_id(camera_info))


def to_image_size(camera_info: Any) -> ImageSize | None:
    """The size of the published images: CameraInfo states the sensor's, before crop and binning."""
    width = (camera_info.roi.width or camera_info.width) // max(1, camera_info.binning_x)
    height = (camera_info.roi.height or camera_info.height) // max(1, camera_info.binning_y)
    return ImageSize(width, height) if 0 < width < MAX_PIXELS and 0 < height < MAX_PIXELS else None


def to_lens(info: Any, rectified: bool) -> Lens | None:
    """None for a camera that is not calibrated."""
    rectified = rectified and bool(info.p[0])
    matrix = np.array(info.p if rectified else info.k, dtype=float).reshape(3, -1)[:, :3].copy()
    matrix[0, 2] -= info.roi.x_offset
    matrix[1, 2] -= info.roi.y_offset
    matrix[0] /= max(1, info.binning_x)
    matrix[1] /= max(1, info.binning_y)
    size, terms = to_image_size(info), np.array([] if rectified else info.d, dtype=float)
    if not (
        size
        and np.isfinite(np.concatenate([matrix.ravel(), terms, info.r])).all()
        and min(matrix[0, 0], matrix[1, 1]) > 1
    ):
        return None
    if rectified:
        rotation = np.reshape(info.r, (3, 3)) if any(info.r) else np.eye(3)
        return Lens(frame_id(info), size, matrix, rectification=rotation)
    fisheye = info.distortion_model in ("equidistant", "fisheye")
    count = 4 if fisheye else next((n for n in DISTORTION_TERMS if n >= len(terms)), 14)
    return Lens(
        frame_id(info), size, matrix, np.concatenate([terms, np.zeros(count)])[:count], fisheye
    )
