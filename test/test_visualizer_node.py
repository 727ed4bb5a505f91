import cv2
import numpy as np
import pytest
from aol_ros.msg import Action, ActionArray, PredictionArray
from cv_bridge import CvBridge
from rclpy.qos import qos_profile_sensor_data
from ros_helpers import header
from sensor_msgs.msg import CompressedImage, Image

from aol_ros.common.clock import stamp_ns
from aol_ros.messages.predictions import PredictionWriter
from aol_ros.trajectory.forecasts import Forecasts

BLUE = np.full((240, 320, 3), (120, 0, 0), dtype=np.uint8)
PATH = np.array([(100 + 10 * step, 120, 40, 100) for step in range(-5, 16)], dtype=np.float32)
ANN = Forecasts(
    ("ann",),
    [PATH[:6]],
    PATH[None, 6:],
    np.tile([400.0, 0, 25], (1, 15, 1)),
    member=0,
    training_rounds=0,
)


def raw(stamp, pixels=BLUE[..., ::-1], encoding="rgb8"):
    message = CvBridge().cv2_to_imgmsg(pixels, encoding)
    message.header = header(stamp)
    return message


def compressed(stamp):
    return CompressedImage(header=header(stamp), data=cv2.imencode(".png", BLUE)[1].tobytes())


class Viewer:
    def __init__(self, probe, kind=Image, topic="image", qos=100, **options):
        self.overlays = probe.listen(Image, "overlay")
        probe.start("node", "visualizer", **options)
        self.predictions = probe.connect(PredictionArray, "predictions")
        self.images = probe.connect(kind, topic, qos)

    def show(self, image, stamp=None):
        self.images.publish(image)
        self.predictions.publish(PredictionWriter()(ANN, header(stamp or stamp_ns(image))))


@pytest.mark.parametrize(
    ("make", "topic", "qos"),
    [(raw, "cam/raw", qos_profile_sensor_data), (compressed, "cam/raw/compressed", 10)],
)
def test_box_history_and_forecast_are_drawn_on_the_image(probe, make, topic, qos):
    viewer = Viewer(probe, type(make(0)), topic, qos, remap=["image:=cam/raw"])
    viewer.show(make(10**9))
    probe.until(lambda: viewer.overlays)
    assert viewer.overlays[0].header == header(10**9)
    drawn = (CvBridge().imgmsg_to_cv2(viewer.overlays[0], "bgr8") != BLUE).any(axis=2)
    box_edge, history, forecast, ellipse = (120, 80), (170, 60), (170, 180), (177, 215)
    assert all(drawn[place] for place in (box_edge, history, forecast, ellipse))
    assert not drawn[190:].any()


def test_labels_are_drawn_while_they_are_decided_and_fresh(probe):
    viewer = Viewer(probe)
    actions = probe.connect(ActionArray, "actions")
    for second, said_at, label in [(1, 1, Action.UNDECIDED), (2, 2, "wave"), (9, 3, "wave")]:
        said = [Action(id=name, label=label, confidence=0.9) for name in ("ann", "")]
        actions.publish(ActionArray(header=header(said_at * 10**9), actions=said))
        probe.pause(0.3)
        viewer.show(raw(second * 10**9))
        probe.until(lambda at=second: at in [each.header.stamp.sec for each in viewer.overlays])
    undecided, waving, stale = (CvBridge().imgmsg_to_cv2(m, "bgr8") for m in viewer.overlays)
    changed = (waving != undecided).any(axis=2)
    assert changed[30:45].any()
    assert changed[60:70, 110:].any()
    assert np.array_equal(stale, undecided)


def test_the_overlay_survives_a_bad_image_and_a_looping_bag(probe):
    viewer = Viewer(probe, queue_size=3)
    broken = raw(49 * 10**9)
    broken.encoding = "unheard_of"
    viewer.show(broken)
    probe.until(lambda: "Unreadable image" in probe.log)

    for second in range(50, 55):  # fills both queues with stamps that never pair
        viewer.show(raw(second * 10**9), stamp=second * 10**9 - 10**8)

    def mismatch_is_explained():
        viewer.show(raw(55 * 10**9), stamp=55 * 10**9 - 10**8)
        probe.pause(0.2)
        return "Stamps do not pair: the latest image's is +0.100 s" in probe.log

    probe.until(mismatch_is_explained)
    for second in (1, 2):
        viewer.show(raw(second * 10**9))
        probe.pause(0.1)
    probe.until(lambda: len(viewer.overlays) == 2)


def test_nothing_is_decoded_or_drawn_while_nobody_watches(probe):
    viewer, report = Viewer(probe, remap=["overlay:=unwatched"]), probe.watch("visualizer")
    broken = raw(10**9)
    broken.encoding = "unheard_of"
    viewer.show(broken)
    probe.until(lambda: {"image received", "predictions received"} <= report()[2].keys())
    assert report()[2]["images unreadable"] == "0"
