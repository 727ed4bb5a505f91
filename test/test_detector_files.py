"""The params files of depthai-ros and Isaac ROS, with messages as those drivers fill them."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from aol_ros.msg import GroundPredictionArray, PersonArray, PredictionArray
from depth_cameras import DETECTORS, TIMES, DepthCamera, answers, pipeline_of, record, stamped
from helpers import seen
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import CameraCalibration
from aol_ros.recordings.bags.recording import BagRecording

FRAMES = "oak_rgb_camera_frame", "oak_rgb_camera_optical_frame"
OAKS = {
    "depthai": DepthCamera(*FRAMES, (1280, 720), 1000, height=2, pitch=0.35),
    "depthai_v3": DepthCamera(*FRAMES, (640, 400), 500, height=2, pitch=0.35),
}
NETWORKS = {"depthai": (300, 300), "depthai_v3": (512, 288)}
# How many of the image's pixels make one of the network's.
SHRINKS = {"depthai": 720 / 300, "depthai_v3": 640 / 512}


def spatial(driver, seconds, places, camera=None, network=None, y_up=True, depth=True):
    """The position is that of the box's centre, at the depth of the person's axis there."""
    camera, network = camera or OAKS[driver], network or NETWORKS[driver]
    message = Detection3DArray(header=stamped(seconds, camera.optical_frame))
    for x, y in places:
        from_middle = (camera.corners(x, y) - np.divide(camera.size, 2)) / SHRINKS[driver]
        low, high = (from_middle + np.divide(network, 2)).clip(0, network).round()
        found = Detection3D(results=[ObjectHypothesisWithPose()])
        box, result = found.bbox, found.results[0]
        box.center.position.x, box.center.position.y = ((low + high) / 2).tolist()
        box.size.x, box.size.y, box.size.z = *(high - low).tolist(), 0.01
        found.id, result.hypothesis.class_id = (
            ("", "15") if driver == "depthai" else ("0", "person")
        )
        result.hypothesis.score = 0.9
        right, down = ((low + high - network) / 2 * SHRINKS[driver] / camera.focal).tolist()
        z = float(depth * x / (np.cos(camera.pitch) - down * np.sin(camera.pitch)))
        place = result.pose.pose.position
        place.x, place.y, place.z = right * z, (-down if y_up else down) * z, z
        message.detections.append(found)
    return message


def bag_of(folder, camera, messages):
    left = replace(camera, optical_frame="oak_left_camera_optical_frame", focal=100)
    topics = {
        "/tf_static": [camera.transforms()],
        "/oak/left/camera_info": [left.info()],
        "/oak/rgb/camera_info": [camera.info()],
        "/oak/nn/spatial_detections": messages,
    }
    return record(folder / "bag", topics)


@pytest.mark.parametrize("y_up", [True, False])
@pytest.mark.parametrize("driver", OAKS)
def test_a_tilted_oak_places_people_whichever_way_its_y_points(tmp_path, driver, y_up):
    messages = [spatial(driver, t, [(7, 2 - t), (6, -1.5)], y_up=y_up) for t in TIMES]
    everyone = answers(pipeline := pipeline_of(driver), bag_of(tmp_path, OAKS[driver], messages))
    assert len({people.ids for people in everyone}) == 1
    for seconds, people in zip(TIMES, everyone, strict=True):
        assert people.positions == pytest.approx(np.array([(7, 2 - seconds), (6, -1.5)]), abs=0.1)
    assert everyone[-1].boxes[0] == pytest.approx(OAKS[driver].box(7, -0.4), abs=3)
    assert all(notice.routine for notice in +pipeline.notices)


def test_the_boxes_of_spatial_detections_serve_for_pixels(tmp_path):
    camera, messages = OAKS["depthai_v3"], [spatial("depthai_v3", t, [(7, 1)]) for t in TIMES]
    *_, frame = pipeline_of("depthai_v3").frames(BagRecording(bag_of(tmp_path, camera, messages)))
    assert frame.detections.boxes[0] == pytest.approx(camera.box(7, 1), abs=2)


def test_boxes_from_a_network_of_another_size_are_set_aside(tmp_path):
    camera = replace(OAKS["depthai_v3"], pitch=0.4)
    messages = [spatial("depthai_v3", t, [(9, 1)], camera, (512, 384)) for t in TIMES]
    last = answers(pipeline := pipeline_of("depthai_v3"), bag_of(tmp_path, camera, messages))[-1]
    assert last.positions == pytest.approx(np.array([(9, 1)]), abs=0.05)
    assert pipeline.notices[Notice.BOXES_DISAGREE] == len(TIMES)


def test_someone_whom_the_crop_cuts_and_who_has_no_depth_is_not_placed_far_away(tmp_path):
    camera = replace(OAKS["depthai_v3"], height=1.0, pitch=0)
    messages = [spatial("depthai_v3", t, [(1.2, 0)], camera, depth=False) for t in TIMES]
    last = answers(pipeline_of("depthai_v3"), bag_of(tmp_path, camera, messages))[-1]
    assert last.positions == pytest.approx(np.array([(1.2, 0)]), abs=0.35)


def test_a_node_answers_each_spatial_message_once_even_if_given_its_topic_twice(probe):
    camera, topic = OAKS["depthai_v3"], "oak/nn/spatial_detections"
    kinds = {
        "predictions": PredictionArray,
        "ground_predictions": GroundPredictionArray,
        "people": PersonArray,
    }
    pixels, metres, people = (probe.listen(kind, name) for name, kind in kinds.items())
    report, remap = probe.watch("predictor"), [f"detections:={topic}", f"detections_3d:={topic}"]
    probe.start("node", "predictor", remap=remap, params_file=DETECTORS / "depthai_v3.yaml")
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    probe.connect(TFMessage, "tf_static", latched).publish(camera.transforms())
    probe.connect(CameraInfo, "camera_info").publish(camera.info())
    publisher = probe.connect(Detection3DArray, topic)
    for count, seconds in enumerate(TIMES, 1):
        publisher.publish(spatial("depthai_v3", seconds, [(7, 2 - seconds)]))
        probe.until(lambda count=count: min(map(len, (pixels, metres, people))) >= count)
    assert report()[2]["source of metres"] == "3D detections"
    assert len(pixels) == len(metres) == len(people) == len(TIMES)
    (first,), (last,) = metres[0].predictions, people[-1].people
    assert (first.history_x[-1], first.history_y[-1]) == pytest.approx((7, 1), abs=0.05)
    assert (last.x, last.y) == pytest.approx((7, -0.4), abs=0.1)
    assert (last.box_x, last.box_y) == pytest.approx(camera.box(7, -0.4)[:2], abs=2)


def encoded(image, padding):
    """Isaac ROS 4.4 shrinks the image into a padded square, and crops the middle 640 of that."""
    height, width = image.shape
    side = 640 if padding or width == height else height
    small = cv2.resize(image, (side, side * height // width), interpolation=cv2.INTER_NEAREST)
    square, top, cut = np.zeros((side, side), np.uint8), (side - len(small)) // 2, side // 2 - 320
    square[top : top + len(small)] = small
    return square[cut : cut + 640, cut : cut + 640]


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1200), (1000, 1000)])
@pytest.mark.parametrize("changes", [{}, {"detector_fit": "letterbox_crop"}])
def test_isaac_boxes_come_back_to_where_they_were_in_the_image(size, changes):
    image = np.zeros(size[::-1], np.uint8)
    image[200:500, 700:800] = 255
    left, top, width, height = cv2.boundingRect(encoded(image, padding=not changes))
    found = seen(1, ann=(left + width / 2, top + height / 2, width, height))
    inputs = [CameraCalibration(ImageSize(*size)), replace(found, classes=("0",))]
    (frame,) = pipeline_of("isaac_ros", **changes).frames(inputs)
    assert frame.detections.boxes[0] == pytest.approx((750, 350, 100, 300), abs=3)
