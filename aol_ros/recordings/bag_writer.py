"""Writes tracks and images as the rosbag2 that a camera and a tracker would have recorded."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Final

import cv2
import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer

from aol_ros.errors import InputError
from aol_ros.recordings.message_types import typestore
from aol_ros.recordings.mot import MotRecording
from aol_ros.recordings.video import Video
from aol_ros.trajectory.detections import NS_PER_S, Detections, ImageSize

FRAME_ID = "camera"
JPEG_QUALITY = 90
BAG_VERSION: Final = 8  # the newest whose metadata Humble can read

Shot = tuple[Detections, np.ndarray | None]


def write_bag(path: Path, shots: Iterable[Shot], size: ImageSize, storage: str = "mcap") -> None:
    store = typestore()
    connections: dict[str, Connection] = {}
    with Writer(path, version=BAG_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for detections, image in shots:
            seconds, nanoseconds = divmod(detections.stamp_ns, NS_PER_S)
            stamp = _new("builtin_interfaces/msg/Time", seconds, nanoseconds)
            header = _new("std_msgs/msg/Header", stamp, FRAME_ID)
            messages = {"/camera_info": _camera_info(header, size)}
            if image is not None:
                messages["/image/compressed"] = _jpeg(header, image, size)
            messages["/detections"] = _detections(header, detections)
            # A nanosecond apart, so that every player keeps the detections after their image.
            for order, (topic, message) in enumerate(messages.items()):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                data = store.serialize_cdr(message, kind)
                writer.write(connections[topic], detections.stamp_ns + order, data)


def mot_shots(tracks: MotRecording, video: Video | None) -> Iterator[Shot]:
    """Each frame's boxes with its image, to the video's end."""
    if video is None:
        yield from ((frame.detections, None) for frame in tracks)
        return
    if not np.isclose(np.divide(*video.size), np.divide(*tracks.size), rtol=0.02):
        raise InputError(f"{video.path}: is {video.size}, but the tracks are for {tracks.size}")
    count = 0
    for count, image in enumerate(video, start=1):
        yield tracks.frame(count - 1).detections, image
    if count < len(tracks):
        raise InputError(f"{video.path}: ends after {count} frames; the tracks have {len(tracks)}")


def _new(kind: str, *values: Any, **named: Any) -> Any:
    return typestore().types[kind](*values, **named)


def _camera_info(header: Any, size: ImageSize) -> Any:
    """Uncalibrated, which ROS marks by a zero camera matrix."""
    return _new(
        "sensor_msgs/msg/CameraInfo",
        header=header,
        height=size.height,
        width=size.width,
        distortion_model="",
        d=np.zeros(0),
        k=np.zeros(9),
        r=np.zeros(9),
        p=np.zeros(12),
        binning_x=0,
        binning_y=0,
        roi=_new("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False),
    )


def _jpeg(header: Any, image: np.ndarray, size: ImageSize) -> Any:
    _, data = cv2.imencode(
        ".jpg", cv2.resize(image, size), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
    )
    return _new(
        "sensor_msgs/msg/CompressedImage", header, "bgr8; jpeg compressed bgr8", data.ravel()
    )


def _detections(header: Any, detections: Detections) -> Any:
    origin = _new("geometry_msgs/msg/Point", 0.0, 0.0, 0.0)
    upright = _new("geometry_msgs/msg/Quaternion", 0.0, 0.0, 0.0, 1.0)
    pose = _new("geometry_msgs/msg/Pose", origin, upright)
    no_pose = _new("geometry_msgs/msg/PoseWithCovariance", pose, np.zeros(36))
    found = []
    for name, box, score in zip(detections.ids, detections.boxes, detections.scores, strict=True):
        centre = _new("vision_msgs/msg/Pose2D", _new("vision_msgs/msg/Point2D", *box[:2]), 0.0)
        bbox = _new("vision_msgs/msg/BoundingBox2D", centre, *box[2:])
        person = _new(
            "vision_msgs/msg/ObjectHypothesis", "person", 1.0 if score == np.inf else score
        )
        result = _new("vision_msgs/msg/ObjectHypothesisWithPose", person, no_pose)
        found.append(_new("vision_msgs/msg/Detection2D", header, [result], bbox, name))
    return _new("vision_msgs/msg/Detection2DArray", header, found)
