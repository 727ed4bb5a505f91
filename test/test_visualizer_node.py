from dataclasses import replace
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from aol_ros.msg import Action, ActionArray, GroundPredictionArray, PredictionArray
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from robots import Robot
from ros_helpers import header
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from aol_ros.common.clock import stamp_ns
from aol_ros.display.colours import colour_of
from aol_ros.display.overlay import draw_overlay
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.live.harness import serialised
from aol_ros.messages.images import to_pixels
from aol_ros.messages.predictions import write_predictions
from aol_ros.messages.sensors import to_transforms
from aol_ros.nodes.support.images import to_image_message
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
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RVIZ = yaml.safe_load((Path(__file__).parents[1] / "config" / "aol.rviz").read_text())


def raw(stamp, pixels=BLUE[..., ::-1], encoding="rgb8"):
    message = to_image_message(pixels, header(stamp))
    message.encoding, message.step = encoding, pixels[0].nbytes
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
        self.predictions.publish(write_predictions(ANN, stamp or stamp_ns(image), "camera"))


@pytest.mark.parametrize(
    ("make", "topic", "qos"),
    [(raw, "cam/raw", qos_profile_sensor_data), (compressed, "cam/raw/compressed", 10)],
)
def test_box_history_and_forecast_are_drawn_on_the_image(probe, make, topic, qos):
    viewer = Viewer(probe, type(make(0)), topic, qos, remap=["image:=cam/raw"])
    viewer.show(make(10**9))
    probe.until(lambda: viewer.overlays)
    assert viewer.overlays[0].header == header(10**9)
    drawn = (to_pixels(viewer.overlays[0]) != BLUE).any(axis=2)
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
    undecided, waving, stale = map(to_pixels, viewer.overlays)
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


def test_nothing_is_received_or_missed_while_nobody_watches(probe):
    def subscribed():
        topics = ("image", "predictions", "actions", "ground_predictions", "people", "tf")
        return {
            name for name in topics if probe.node.count_subscribers(f"{probe.namespace}/{name}")
        }

    probe.start("node", "visualizer")
    report = probe.watch("visualizer")
    assert (report()[1], subscribed()) == ("active", set())
    watcher = probe.node.create_subscription(Image, "overlay", print, 1)
    probe.until(lambda: subscribed() == {"image", "predictions", "actions"})
    probe.until(lambda: "No images on" in report()[1])
    probe.node.destroy_subscription(watcher)
    probe.until(lambda: not subscribed())
    assert report()[1] == "active"


def test_no_label_covers_another_on_the_overlay():
    names = ("1", "7", "8")
    assert len(set(map(colour_of, names))) == 3
    boxes = [PATH + np.array([12 * i, 30, 0, 0]) for i in range(3)]
    group = replace(
        ANN,
        ids=names,
        histories=[each[:6] for each in boxes],
        futures=np.array([each[6:] for each in boxes]),
        covariances=ANN.covariances.repeat(3, axis=0),
    )
    drawn = draw_overlay(BLUE, group, dict.fromkeys(names, "walking 90%"))[30:98]
    rows = [
        set(np.flatnonzero((drawn == colour_of(n)).all(axis=2).sum(axis=1) > 60)) for n in names
    ]
    assert all(rows)
    assert len(set.union(*rows)) == sum(map(len, rows))


def test_rviz_finds_the_robot_and_its_view_without_tf_and_then_with_it(probe):
    robot, transforms, seconds = Robot(), TransformBuffer(), count(1)
    arrays = probe.listen(MarkerArray, "markers")
    links = probe.listen(TFMessage, "tf_static", LATCHED)
    probe.start("node", "visualizer")
    forecasts = probe.connect(GroundPredictionArray, "ground_predictions")
    kinds = {"camera_info": CameraInfo, "tf": TFMessage, "tf_static": TFMessage}
    inputs = {
        topic: probe.node.create_publisher(kind, topic, LATCHED) for topic, kind in kinds.items()
    }
    grids = probe.node.create_publisher(OccupancyGrid, "forecast_grid", LATCHED)
    grid = OccupancyGrid(data=[0, 0, 0, 0, 90, 0, 0, 0, 0])
    grid.info.width, grid.info.height, grid.info.resolution = 3, 3, 1.0
    fixed = RVIZ["Visualization Manager"]["Global Options"]["Fixed Frame"]

    def shown_in(frame, topics, wanted):
        """The markers by namespace, and the matrix from their frame to RViz's."""

        def arrived():
            shot = robot.shot(next(seconds), (5, 2, 0))
            messages = serialised(shot, robot.lens.size)
            for topic in topics:
                inputs[topic].publish(messages[topic][1])
            grid.header = Header(stamp=header(shot.detections.stamp_ns).stamp, frame_id="odom")
            grids.publish(grid)
            at = Header(stamp=grid.header.stamp, frame_id=frame)
            forecasts.publish(GroundPredictionArray(header=at, optical=frame != "odom"))
            probe.pause(0.1)
            return arrays and {m.ns for m in arrays[-1].markers} == wanted

        probe.until(arrived)
        probe.until(lambda: (frame, fixed) in {(t.parent, t.child) for t in received()})
        for transform in received():
            transforms.add(transform)
        first = {m.ns: m for m in reversed(arrays[-1].markers)}
        return first, transforms.lookup(fixed, frame, 0)

    def received():
        return [each for message in links for each in to_transforms(message, static=True)]

    def placed(matrix, point):
        return (matrix @ (point.x, point.y, point.z, 1))[:3]

    parts = {"robot", "camera", "camera_view"}
    markers, matrix = shown_in(robot.lens.frame, ["camera_info"], parts)
    assert placed(matrix, markers["camera"].points[0]) == pytest.approx((0, 0, 1))
    view = np.array([placed(matrix, point) for point in markers["camera_view"].points])
    assert view[:, 0].min() > 1
    assert view[:, 2] == pytest.approx(0, abs=0.05)

    markers, matrix = shown_in("odom", kinds, parts | {"costs"})
    assert placed(matrix, markers["camera"].points[0]) == pytest.approx((5, 2, 1.2))
    assert placed(matrix, markers["robot"].pose.position)[:2] == pytest.approx((5, 2))
