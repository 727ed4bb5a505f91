"""The ZED wrapper's ObjectsStamped, from bags that bring their own definitions."""

import csv

import numpy as np
import pytest
from depth_cameras import TIMES, DepthCamera, answers, link, pipeline_of, record
from helpers import aol, frames_of
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from tf2_msgs.msg import TFMessage

from aol_ros.common.notices import Notice
from aol_ros.recordings.bags.recording import BagRecording

# The layout of zed_msgs 5.3.0.
DEFINITIONS = {
    "Keypoint2Di": "uint32[2] kp",
    "Keypoint2Df": "float32[2] kp",
    "Keypoint3D": "float32[3] kp",
    "BoundingBox2Di": "Keypoint2Di[4] corners",
    "BoundingBox2Df": "Keypoint2Df[4] corners",
    "BoundingBox3D": "Keypoint3D[8] corners",
    "Skeleton2D": "Keypoint2Df[70] keypoints",
    "Skeleton3D": "Keypoint3D[70] keypoints",
    "Object": "string label,int16 label_id,string sublabel,float32 confidence,float32[3] position,"
    "float32[6] position_covariance,float32[3] velocity,bool tracking_available,"
    "int8 tracking_state,int8 action_state,BoundingBox2Di bounding_box_2d,"
    "BoundingBox3D bounding_box_3d,float32[3] dimensions_3d,bool skeleton_available,"
    "int8 body_format,BoundingBox2Df head_bounding_box_2d,BoundingBox3D head_bounding_box_3d,"
    "float32[3] head_position,Skeleton2D skeleton_2d,Skeleton3D skeleton_3d",
    "ObjectsStamped": "std_msgs/Header header,Object[] objects",
}
STORE = get_typestore(Stores.ROS2_JAZZY)
for _name, _text in DEFINITIONS.items():
    STORE.register(get_types_from_msg(_text.replace(",", "\n"), f"zed_msgs/msg/{_name}"))
OFF, OK, SEARCHING, TERMINATE = range(4)
ZED = DepthCamera("zed_left_camera_frame", "zed_left_camera_frame_optical", (1280, 720), 530)
NOWHERE = np.full(3, np.nan, np.float32)


def new(name, *values, **fields):
    return STORE.types[name if "/" in name else f"zed_msgs/msg/{name}"](*values, **fields)


def zeros(name, count, axes):
    return new(name, [new(f"Keypoint{axes}", np.zeros(int(axes[0]), np.float32))] * count)


def person(number, x, y, camera=ZED, **changes):
    (left, top), (right, bottom) = camera.corners(x, y).clip(0, camera.size).round()
    corners = np.uint32([(left, top), (right, top), (right, bottom), (left, bottom)])
    fields = {
        **dict.fromkeys(("velocity", "dimensions_3d", "head_position"), NOWHERE),
        **dict.fromkeys(
            ("bounding_box_3d", "head_bounding_box_3d"), zeros("BoundingBox3D", 8, "3D")
        ),
        "label": "Person",
        "label_id": number,
        "sublabel": "Person",
        "confidence": 80.0,
        "position": np.float32(camera.ahead_left_up(x, y, 0.9)),
        "position_covariance": np.zeros(6, np.float32),
        "tracking_available": True,
        "tracking_state": OK,
        "action_state": 0,
        "bounding_box_2d": new("BoundingBox2Di", [new("Keypoint2Di", each) for each in corners]),
        "skeleton_available": False,
        "body_format": 0,
        "head_bounding_box_2d": zeros("BoundingBox2Df", 4, "2Df"),
        "skeleton_2d": zeros("Skeleton2D", 70, "2Df"),
        "skeleton_3d": zeros("Skeleton3D", 70, "3D"),
    }
    return new("Object", **fields | changes)


def message(seconds, objects):
    stamp = new("builtin_interfaces/msg/Time", *divmod(round(seconds * 1e9), 10**9))
    return new("ObjectsStamped", new("std_msgs/msg/Header", stamp, ZED.body_frame), objects)


def bag_of(folder, objects_at, downscale=1):
    other = ZED.info(4 * downscale)
    topics = {
        "/tf_static": [ZED.transforms()],
        "/zed/zed_node/rgb/color/raw/camera_info": [other],
        "/zed/zed_node/rgb/color/rect/camera_info": [ZED.info(downscale)],
        "/zed/zed_node/obj_det/objects": [message(t, objects_at(t)) for t in TIMES],
    }
    return record(folder / "bag", topics, STORE)


def street(seconds):
    car = person(9, 9, 0, label="Vehicle", sublabel="Car")
    return [person(0, 4, 2 - seconds), car, person(7, 6, 2, confidence=35.0)]


@pytest.mark.parametrize("downscale", [1, 2])
def test_people_have_its_ids_and_positions_and_boxes_in_the_published_image(tmp_path, downscale):
    everyone = answers(pipeline_of("zed"), bag_of(tmp_path, street, downscale))
    assert [people.ids for people in everyone] == [("0", "7")] * len(TIMES)
    assert everyone[0].positions == pytest.approx(np.array([(4, 1), (6, 2)]), abs=0.02)
    last = everyone[-1]
    assert last.positions == pytest.approx(np.array([(4, -0.4), (6, 2)]), abs=0.05)
    assert last.velocities == pytest.approx(np.array([(0, -1), (0, 0)]), abs=0.1)
    assert last.boxes[0] == pytest.approx(ZED.box(4, -0.4) / downscale, abs=1)
    assert (last.ground.frame, *last.measurements.scores) == ("odom", 0.8, 0.35)


def test_aol_predict_reads_it_with_no_options_for_metres_and_for_pixels(tmp_path):
    bag = bag_of(tmp_path, street, downscale=2)
    aol("predict", bag, "--ground", "--frozen", "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        rows = {(row["frame"], row["id"], row["t"]): row for row in csv.DictReader(file)}
    ahead = rows[str(len(TIMES)), "0", "0.8"]
    assert (float(ahead["x"]), float(ahead["y"])) == pytest.approx((4, -1.2), abs=0.25)
    found = frames_of(BagRecording(bag))[-1].detections
    assert found.ids == ("0", "7")
    assert found.boxes[1] == pytest.approx(ZED.box(6, 2) / 2, abs=1)


@pytest.mark.parametrize("state", [SEARCHING, TERMINATE])
def test_a_guess_is_no_measurement(tmp_path, state):
    def objects_at(seconds):
        return [person(1, 3, 0) if seconds < 2.05 else person(1, 3.5, 0.5, tracking_state=state)]

    last = answers(pipeline := pipeline_of("zed"), bag_of(tmp_path, objects_at))[-1]
    assert (*last.positions[0], *last.unseen) == pytest.approx((3, 0, 0.4), abs=0.03)
    assert (last.measurements.ids, pipeline.notices[Notice.COASTED]) == ((), 4)


def test_a_prediction_that_passes_for_tracked_is_not_learned_from(tmp_path):
    bag = bag_of(tmp_path, lambda t: [person(1, 3, 0, confidence=60 + 10 * min(t, 2))])
    learned = [people.measurements.scores[0] > 0 for people in answers(pipeline_of("zed"), bag)]
    assert learned == [True] * 11 + [False] * 4


def test_someone_without_a_position_is_placed_by_their_box(tmp_path):
    bag = bag_of(tmp_path, lambda _: [person(1, 6, 2), person(2, 2.5, -1, position=NOWHERE)], 2)
    last = answers(pipeline_of("zed"), bag)[-1]
    assert last.positions == pytest.approx(np.array([(6, 2), (2.5, -1)]), abs=0.2)
    assert last.covariances[1, 0, 0] > last.covariances[0, 0, 0]


@pytest.mark.parametrize(
    "fields",
    [
        {"label_id": -1, "tracking_state": OFF, "tracking_available": False},
        {"label_id": 0, "tracking_state": OFF},
        {"label": "Body_3", "sublabel": "", "skeleton_available": True},
        {"label": "", "sublabel": "0"},
    ],
    ids=["no tracking", "not yet tracked", "skeletons", "custom model"],
)
def test_its_other_modes_give_the_same_people(tmp_path, fields):
    bag = bag_of(tmp_path, lambda t: [person(3, 4, 2 - t, **fields), person(4, 6, 2, **fields)])
    everyone = answers(pipeline_of("zed", classes=["person", "0"]), bag)
    assert len({people.ids for people in everyone}) == 1
    assert everyone[-1].positions == pytest.approx(np.array([(4, -0.4), (6, 2)]), abs=0.05)


def test_the_box_of_a_head_is_not_taken_for_a_body(tmp_path):
    bag = bag_of(tmp_path, lambda _: [person(1, 4, 1, sublabel="Person Head")])
    last = answers(pipeline_of("zed"), bag)[-1]
    assert (*last.positions[0], *last.has_box) == pytest.approx((4, 1, False), abs=0.01)


def test_its_own_odometry_is_not_taken_for_the_ground(tmp_path):
    level = DepthCamera(ZED.body_frame, ZED.optical_frame, ZED.size, 700, height=1.1, pitch=0)
    links = [link("odom", "zed_camera_link", 0.1), link("zed_camera_link", ZED.body_frame, 0.015)]
    transforms = TFMessage(transforms=[*links, level.optical_link()])
    topics = {
        "/tf_static": [transforms],
        "/camera_info": [level.info()],
        "/objects": [message(t, [person(1, 2, 0.3, level)]) for t in TIMES],
    }
    last = answers(pipeline_of("zed"), record(tmp_path / "bag", topics, STORE))[-1]
    assert last.positions == pytest.approx(np.array([(2, 0.3)]), abs=0.05)
