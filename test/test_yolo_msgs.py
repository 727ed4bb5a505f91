import numpy as np
from helpers import frames_of, seen, walker
from rclpy.serialization import serialize_message
from ros_helpers import detections_message
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from aol_ros.messages.detections import decoder_of
from aol_ros.messages.types import DETECTIONS, ULTRALYTICS, YOLO, typestore
from aol_ros.recordings.bags.recording import BagRecording

# The fields that are read. A bag brings its own definitions, so yolo_msgs need not be installed.
DEFINITIONS = {
    "Point": "float64 x\nfloat64 y",
    "Pose": "Point position",
    "Box": "Pose center\nPoint size",
    "Pose3D": "geometry_msgs/Point position",
    "Box3D": "Pose3D center\nstring frame_id",
    "Joint": "int32 id\nPoint point",
    "Joints": "Joint[] data",
    "Detection": "int32 class_id\nstring class_name\nfloat64 score\n"
    "string id\nBox bbox\nBox3D bbox3d\nJoints keypoints",
    "DetectionArray": "std_msgs/Header header\nDetection[] detections",
}
STORE = get_typestore(Stores.ROS2_JAZZY)
for _name, _text in DEFINITIONS.items():
    STORE.register(get_types_from_msg(_text, f"yolo_msgs/msg/{_name}"))


def new(name, *values):
    return STORE.types[name if "/" in name else f"yolo_msgs/msg/{name}"](*values)


HEADER = new("std_msgs/msg/Header", new("builtin_interfaces/msg/Time", 1, 0), "")


def detection(frame="", place=(0, 0, 0)):
    box = new("Box", new("Pose", new("Point", 100, 200)), new("Point", 40, 90))
    in_3d = new("Box3D", new("Pose3D", new("geometry_msgs/msg/Point", *place)), frame)
    joints = [new("Joint", number, new("Point", number, 7)) for number in (1, 17, 99)]
    return new("Detection", 0, "person", 0.8, "ann", box, in_3d, new("Joints", joints))


def test_boxes_and_keypoints_are_read_from_yolo_msgs(tmp_path):
    message = new("DetectionArray", HEADER, [detection()])
    with Writer(tmp_path / "bag", version=9) as writer:
        topic = writer.add_connection("/yolo/tracking", message.__msgtype__, typestore=STORE)
        writer.write(topic, 0, STORE.serialize_cdr(message, message.__msgtype__))

    (frame,) = frames_of(BagRecording(tmp_path / "bag"))
    people = frame.detections
    assert (people.ids, people.boxes.tolist(), *people.scores) == (
        ("ann",),
        [[100, 200, 40, 90]],
        0.8,
    )
    assert people.keypoints[0, [0, 16]].tolist() == [[1, 7], [17, 7]]
    assert np.isnan(people.keypoints[0, 1:16]).all()


def test_ultralytics_detections_take_the_stamp_of_their_wrapper():
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register({k: v for k, v in typestore().fielddefs.items() if k.startswith("vision_msgs")})
    text = (
        "std_msgs/Header header\nvision_msgs/Detection2DArray detections\nsensor_msgs/Image[] masks"
    )
    store.register(get_types_from_msg(text, ULTRALYTICS))
    data = serialize_message(detections_message(seen(0, **{"": walker(0)})))
    message = store.types[ULTRALYTICS](HEADER, store.deserialize_cdr(data, DETECTIONS), [])
    people = decoder_of(store, ULTRALYTICS)(store.serialize_cdr(message, ULTRALYTICS)).boxes()
    assert (people.stamp_ns, people.frame_id, *people.boxes[0]) == (10**9, "camera", *walker(0))


def test_yolo_3d_boxes_are_in_the_frame_that_each_names():
    message = new("DetectionArray", HEADER, [detection(), detection("base_link", (4, 1, 0.9))])
    people = decoder_of(STORE, YOLO)(STORE.serialize_cdr(message, YOLO)).points()
    points, frame = people.points, people.frame_id
    assert (frame, np.isnan(points[0]).all(), *points[1]) == ("base_link", True, 4, 1, 0.9)
