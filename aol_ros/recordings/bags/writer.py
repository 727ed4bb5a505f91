"""Writes tracks, images and poses as the rosbag2 that a robot would have recorded."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Final

import cv2
import numpy as np
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import Lens
from aol_ros.geometry.transforms import Transform
from aol_ros.messages.types import typestore
from aol_ros.people.detections import Detections
from aol_ros.recordings.shots import CAMERA, Shot

JPEG_QUALITY = 90
BAG_VERSION: Final = 8  # the newest whose metadata Humble can read
FOREVER = QosTime(2**31 - 1, 2**32 - 1)
LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    FOREVER,
    FOREVER,
    QosLiveliness.AUTOMATIC,
    FOREVER,
    avoid_ros_namespace_conventions=False,
)


def write_bag(path: Path, shots: Iterable[Shot], size: ImageSize, storage: str = "mcap") -> None:
    store = typestore()
    connections: dict[str, Connection] = {}
    with Writer(path, version=BAG_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for shot in shots:
            # A nanosecond apart, so that every player keeps the detections after the rest.
            for order, (topic, message) in enumerate(shot_messages(shot, size)):
                kind, qos = message.__msgtype__, [LATCHED] * (topic == "/tf_static")
                if topic not in connections:
                    connections[topic] = writer.add_connection(
                        topic, kind, typestore=store, offered_qos_profiles=qos
                    )
                data = store.serialize_cdr(message, kind)
                writer.write(connections[topic], shot.detections.stamp_ns + order, data)


def shot_messages(shot: Shot, size: ImageSize) -> Iterator[tuple[str, Any]]:
    header = _header(shot.detections.stamp_ns, CAMERA)
    for topic, static in (("/tf_static", True), ("/tf", False)):
        if transforms := [_transform(each) for each in shot.transforms if each.static == static]:
            yield topic, _new("tf2_msgs/msg/TFMessage", transforms)
    yield "/camera_info", _camera_info(header, size, shot.lens)
    if shot.image is not None:
        yield "/image/compressed", _jpeg(header, shot.image, size)
    yield "/detections", _detections(shot.detections)


def _header(stamp_ns: int, frame: str) -> Any:
    stamp = _new("builtin_interfaces/msg/Time", *divmod(stamp_ns, NS_PER_S))
    return _new("std_msgs/msg/Header", stamp, frame)


def _transform(transform: Transform) -> Any:
    shift = _new("geometry_msgs/msg/Vector3", *transform.translation)
    turn = _new("geometry_msgs/msg/Quaternion", *transform.rotation)
    return _new(
        "geometry_msgs/msg/TransformStamped",
        _header(transform.stamp_ns, transform.parent),
        transform.child,
        _new("geometry_msgs/msg/Transform", shift, turn),
    )


def _new(kind: str, *values: Any, **named: Any) -> Any:
    return typestore().types[kind](*values, **named)


def _camera_info(header: Any, size: ImageSize, lens: Lens | None) -> Any:
    """ROS marks a camera that is not calibrated by a zero matrix."""
    matrix = lens.matrix if lens else np.zeros((3, 3))
    return _new(
        "sensor_msgs/msg/CameraInfo",
        header=header,
        height=size.height,
        width=size.width,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([matrix, np.zeros(3)]).ravel(),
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


def _detections(detections: Detections) -> Any:
    header = _header(detections.stamp_ns, CAMERA)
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
