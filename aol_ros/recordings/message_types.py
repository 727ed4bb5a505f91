"""ROS message types for reading and writing bags without rclpy."""

from functools import cache
from pathlib import Path

from ament_index_python import get_package_share_directory
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

DETECTIONS = "vision_msgs/msg/Detection2DArray"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"


@cache
def typestore() -> Typestore:
    """From the installed definitions, because bags recorded on Humble carry none."""
    store = get_typestore(Stores.ROS2_JAZZY)
    types = {}
    for path in Path(get_package_share_directory("vision_msgs"), "msg").glob("*.msg"):
        types.update(get_types_from_msg(path.read_text("utf-8"), f"vision_msgs/msg/{path.stem}"))
    store.register(types)
    return store
