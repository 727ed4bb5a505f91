"""Reads ROS messages into the core's types. rclpy's messages and a bag's have the same fields."""

from typing import Any

import numpy as np

from aol_ros.trajectory.detections import NS_PER_S, Detections, ImageSize


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec) * NS_PER_S + int(message.header.stamp.nanosec)


def to_detections(message: Any) -> Detections:
    found = message.detections
    boxes = [
        (box.center.position.x, box.center.position.y, box.size_x, box.size_y)
        for box in (detection.bbox for detection in found)
    ]
    scores = [max((r.hypothesis.score for r in d.results), default=np.inf) for d in found]
    ids = tuple(detection.id for detection in found)
    return Detections(stamp_ns(message), ids, np.reshape(boxes, (-1, 4)), np.array(scores))


def to_image_size(camera_info: Any) -> ImageSize | None:
    """The size of the published images: CameraInfo states the sensor's, before crop and binning."""
    width = (camera_info.roi.width or camera_info.width) // max(1, camera_info.binning_x)
    height = (camera_info.roi.height or camera_info.height) // max(1, camera_info.binning_y)
    return ImageSize(width, height) if width and height else None
