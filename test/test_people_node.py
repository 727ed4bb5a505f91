"""The `people` topic, and the nodes that read it."""

import numpy as np
import pytest
from aol_ros.msg import Person, PersonArray
from geometry_msgs.msg import TransformStamped
from helpers import SIZE, seen, walker
from robots import MATRIX, Robot
from ros_helpers import Exchange, header
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage


def test_people_has_one_message_for_each_with_boxes_and_once_calibrated_with_metres(probe):
    found, report = probe.listen(PersonArray, "people"), probe.watch("predictor")
    node = Exchange(probe, fixed_frame="camera", frozen=True)
    probe.until(lambda: probe.node.count_publishers(f"{probe.namespace}/people"))
    node.ask(seen(1, ann=walker(0)))
    probe.until(lambda: found)
    (ann,) = found[0].people
    assert (found[0].header.frame_id, ann.id, ann.in_image, ann.box_x) == ("", "ann", True, 100)
    assert (np.isnan([ann.x, ann.var_x, ann.height]).all(), ann.posture) == (True, Person.UNKNOWN)

    info, tf = probe.connect(CameraInfo, "camera_info"), probe.connect(TFMessage, "tf")
    info.publish(
        CameraInfo(header=header(0), width=SIZE.width, height=SIZE.height, k=MATRIX.ravel())
    )
    tf.publish(TFMessage(transforms=[TransformStamped()]))
    probe.until(
        lambda: report()[2]["input tf_malformed"] == "1" and "camera_info received" in report()[2]
    )
    for t in np.arange(40, 63) / 10:
        node.ask(Robot(1.0).shot(t, **({"bob": (4, 5 - t, 1.75)} if t < 6 else {})).detections)
    probe.until(lambda: len(found) == 24)
    (bob,), last = found[-1].people, found[-1]
    assert (last.header.frame_id, last.optical, last.image_stamp) == (
        "camera",
        True,
        last.header.stamp,
    )
    assert (bob.id, bob.serial, bob.in_image, bob.posture) == ("bob", 2, False, Person.UPRIGHT)
    values = bob.unseen, bob.x, bob.y, bob.z, bob.vx, bob.vz, bob.height
    assert values == pytest.approx((0.3, 1.2, 1, 4, 1, 0, 1.75), abs=0.15)
    assert min(bob.var_x, bob.var_z) > bob.var_y == 0
    assert report()[2]["input uncalibrated"] == "1"
    assert [
        probe.log.count(text) for text in ("no calibrated camera_info", "transforms ignored")
    ] == [1, 1]
