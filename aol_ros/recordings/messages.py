"""Reads ROS messages into the core's types. rclpy's messages and a bag's have the same fields."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aol_ros.trajectory.camera_path import CameraStep
from aol_ros.trajectory.detections import NS_PER_S, Detections, ImageSize
from aol_ros.trajectory.poses import COCO_JOINTS


def stamp_ns(message: Any) -> int:
    return _nanoseconds(message.header.stamp)


def to_detections(message: Any) -> Detections:
    """From vision_msgs' Detection2DArray or yolo_msgs' DetectionArray."""
    found, keypoints = message.detections, None
    if found and hasattr(found[0], "keypoints"):
        sizes = [(d.bbox.size.x, d.bbox.size.y) for d in found]
        scores, keypoints = [d.score for d in found], _keypoints(found)
    else:
        sizes = [(d.bbox.size_x, d.bbox.size_y) for d in found]
        scores = [max((r.hypothesis.score for r in d.results), default=np.inf) for d in found]
    centres = [(point.x, point.y) for point in (d.bbox.center.position for d in found)]
    boxes = np.hstack([np.reshape(centres, (-1, 2)), np.reshape(sizes, (-1, 2))])
    ids = tuple(detection.id for detection in found)
    return Detections(stamp_ns(message), ids, boxes, np.array(scores), keypoints)


def to_camera_step(message: Any) -> CameraStep:
    affine, size = np.reshape(message.affine, (2, 3)), ImageSize(message.width, message.height)
    return CameraStep(_nanoseconds(message.start), stamp_ns(message), affine, size)


def to_image_size(camera_info: Any) -> ImageSize | None:
    """The size of the published images: CameraInfo states the sensor's, before crop and binning."""
    width = (camera_info.roi.width or camera_info.width) // max(1, camera_info.binning_x)
    height = (camera_info.roi.height or camera_info.height) // max(1, camera_info.binning_y)
    return ImageSize(width, height) if width and height else None


def _keypoints(found: Sequence[Any]) -> np.ndarray:
    """yolo_ros numbers the joints from 1, and leaves out the weak ones."""
    keypoints = np.full((len(found), COCO_JOINTS, 2), np.nan)
    for row, detection in enumerate(found):
        for joint in detection.keypoints.data:
            if 1 <= joint.id <= COCO_JOINTS:
                keypoints[row, joint.id - 1] = joint.point.x, joint.point.y
    return keypoints


def _nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * NS_PER_S + int(stamp.nanosec)
