"""ROS message types for reading and writing bags without rclpy."""

from functools import cache
from pathlib import Path

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

DETECTIONS = "vision_msgs/msg/Detection2DArray"
DETECTIONS_3D = "vision_msgs/msg/Detection3DArray"
YOLO = "yolo_msgs/msg/DetectionArray"
ZED = "zed_msgs/msg/ObjectsStamped"
ULTRALYTICS = "ultralytics_ros/msg/YoloResult"
WITH_MASKS = (YOLO, ULTRALYTICS)
OTHER_DETECTIONS = (*WITH_MASKS, ZED)
# What a `detections` topic may carry instead. depthai's 3D detections hold boxes too.
WITH_BOXES = (*OTHER_DETECTIONS, DETECTIONS_3D)
TRANSFORMS = "tf2_msgs/msg/TFMessage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
CAMERA_MOTION = "aol_ros/msg/CameraMotion"
PEOPLE = "aol_ros/msg/PersonArray"
PREDICTIONS = "aol_ros/msg/PredictionArray"
GROUND_PREDICTIONS = "aol_ros/msg/GroundPredictionArray"
ACTIONS = "aol_ros/msg/ActionArray"
IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


@cache
def typestore(package: str = "vision_msgs") -> Typestore:
    """ROS's common types, and those of vision_msgs and of another installed package."""
    from ament_index_python import get_package_share_directory  # MOT files are read without ROS

    store = get_typestore(Stores.ROS2_JAZZY)
    types = {}
    for name in {"vision_msgs", package}:
        for path in Path(get_package_share_directory(name), "msg").glob("*.msg"):
            types.update(get_types_from_msg(path.read_text("utf-8"), f"{name}/msg/{path.stem}"))
    store.register(types)
    return store
