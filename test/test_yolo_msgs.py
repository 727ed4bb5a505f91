from types import SimpleNamespace

import numpy as np
from helpers import frames_of, seen, walker
from ros_helpers import detections_message, header
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from aol_ros.messages.detections import to_detections, to_detections_3d
from aol_ros.recordings.bags.recording import BagRecording

# The fields that are read. A bag brings its own definitions, so yolo_msgs need not be installed.
DEFINITIONS = {
    "Point": "float64 x\nfloat64 y",
    "Pose": "Point position",
    "Box": "Pose center\nPoint size",
    "Joint": "int32 id\nPoint point",
    "Joints": "Joint[] data",
    "Detection": "int32 class_id\nstring class_name\nfloat64 score\n"
    "string id\nBox bbox\nJoints keypoints",
    "DetectionArray": "std_msgs/Header header\nDetection[] detections",
}


def test_boxes_and_keypoints_are_read_from_yolo_msgs(tmp_path):
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in DEFINITIONS.items():
        store.register(get_types_from_msg(text, f"yolo_msgs/msg/{name}"))

    def new(name, *values):
        return store.types[name if "/" in name else f"yolo_msgs/msg/{name}"](*values)

    box = new("Box", new("Pose", new("Point", 100, 200)), new("Point", 40, 90))
    joints = new(
        "Joints", [new("Joint", number, new("Point", number, 7)) for number in (1, 17, 99)]
    )
    header = new("std_msgs/msg/Header", new("builtin_interfaces/msg/Time", 1, 0), "")
    message = new(
        "DetectionArray", header, [new("Detection", 0, "person", 0.8, "ann", box, joints)]
    )
    with Writer(tmp_path / "bag", version=9) as writer:
        topic = writer.add_connection("/yolo/tracking", message.__msgtype__, typestore=store)
        writer.write(topic, 0, store.serialize_cdr(message, message.__msgtype__))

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
    inner = detections_message(seen(0, **{"": walker(0)}))
    people = to_detections(SimpleNamespace(header=header(7), detections=inner, masks=[]))
    assert (people.stamp_ns, *people.boxes[0]) == (7, *walker(0))


def test_yolo_3d_boxes_are_in_the_frame_that_each_names():
    def detection(frame, *place):
        centre = SimpleNamespace(position=SimpleNamespace(**dict(zip("xyz", place, strict=True))))
        box = SimpleNamespace(center=centre, frame_id=frame)
        return SimpleNamespace(id="", score=0.9, class_name="person", keypoints=[], bbox3d=box)

    found = [detection("", 0, 0, 0), detection("base_link", 4, 1, 0.9)]
    people = to_detections_3d(SimpleNamespace(header=header(7), detections=found))
    points, frame = people.points, people.frame_id
    assert (frame, np.isnan(points[0]).all(), *points[1]) == ("base_link", True, 4, 1, 0.9)
