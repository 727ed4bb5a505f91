"""Metres, markers and Nav2's topics, from real nodes."""

import csv

import numpy as np
import pytest
from aol_ros.msg import Action, ActionArray, GroundPredictionArray, PredictionArray
from helpers import SIZE, aol
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from robots import Robot, slalom
from ros_helpers import detections_message, header
from sensor_msgs.msg import CameraInfo, PointCloud2
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import (
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesisWithPose,
)
from visualization_msgs.msg import Marker, MarkerArray

from aol_ros.recordings.bags.reader import Bag
from aol_ros.recordings.bags.writer import write_bag

TIMES = np.arange(10, 40) / 10
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
INPUTS = {
    "tf_static": TFMessage,
    "tf": TFMessage,
    "camera_info": CameraInfo,
    "detections": Detection2DArray,
}


def walker(seconds):
    return 6.5, 2.5 - seconds, 1.75


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """3 s of driving towards Ann, who stands until she is lost from view, while Bob crosses."""
    path = tmp_path_factory.mktemp("drive") / "bag"
    people = [{"bob": walker(t), **({"ann": (6, -1, 1.75)} if t < 3.5 else {})} for t in TIMES]
    write_bag(
        path,
        (Robot().shot(t, slalom(t - 1), **p) for t, p in zip(TIMES, people, strict=True)),
        SIZE,
    )
    return path


class Stack:
    def __init__(self, probe, **parameters):
        self.probe = probe
        self.pixels = probe.listen(PredictionArray, "predictions")
        self.metres = probe.listen(GroundPredictionArray, "ground_predictions")
        self.report = probe.watch("predictor")
        self.process = probe.start("node", "predictor", **parameters)
        self.inputs = {
            topic: probe.node.create_publisher(
                kind, topic, LATCHED if topic == "tf_static" else 100
            )
            for topic, kind in INPUTS.items()
        }
        probe.until(lambda: all(each.get_subscription_count() for each in self.inputs.values()))
        probe.pause(0.5)

    def send(self, message):
        answered = len(self.metres)
        self.inputs["detections"].publish(message)
        self.probe.until(lambda: len(self.metres) > answered)

    def play(self, bag, topics=INPUTS):
        for connection, _, data in Bag(bag).messages([f"/{topic}" for topic in topics]):
            answered = len(self.pixels)
            self.inputs[connection.topic[1:]].publish(bytes(data))
            if connection.topic == "/detections":
                self.probe.until(lambda before=answered: len(self.pixels) > before)
            self.probe.pause(0.01)
        self.probe.pause(0.2)


def test_a_planner_nav2_and_rviz_get_what_aol_predict_gives(probe, drive, tmp_path):
    clouds, markers = (
        probe.listen(PointCloud2, "forecast_cloud"),
        probe.listen(MarkerArray, "markers"),
    )
    grids = probe.listen(
        OccupancyGrid, "forecast_grid", QoSProfile(depth=99, durability=LATCHED.durability)
    )
    # Where a costmap of Humble or Jazzy looks for the relative topic in config/nav2.yaml.
    for_costmap = probe.listen(OccupancyGrid, "local_costmap/forecast_grid", LATCHED)
    probe.start("node", "visualizer")
    stack = Stack(probe, frozen=True)
    said = [Action(id="bob", label="wave", confidence=0.9)]
    probe.connect(ActionArray, "actions").publish(
        ActionArray(header=header(3 * 10**9), actions=said)
    )
    stack.play(drive)

    assert [m.header.stamp for m in stack.metres] == [m.header.stamp for m in stack.pixels]
    assert {m.header.frame_id for m in stack.metres + clouds + grids} == {"odom"}
    bob, ann = stack.metres[-1].predictions
    assert (bob.unseen, ann.unseen) == pytest.approx((0, 0.5))
    assert len(bob.x) * stack.metres[-1].step >= 3
    assert (bob.x[9], bob.y[9], bob.z[9]) == pytest.approx((*walker(5.9)[:2], 0), abs=0.35)
    assert 0 < bob.var_y[0] < bob.var_y[-1]
    assert (sum(bob.mode_probabilities), list(ann.mode_probabilities)) == (pytest.approx(1), [1])
    assert (len(bob.mode_x), ann.mode_var_x) == (6 * len(bob.x), ann.var_x)
    assert (bob.mode_x[9], bob.mode_y[9]) == pytest.approx(walker(5.9)[:2], abs=0.6)
    aol("predict", drive, "--ground", "--frozen", "--out", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))[-2 * len(bob.x) :]
    assert [float(row["y"]) for row in rows] == pytest.approx([*bob.y, *ann.y], abs=2e-3)
    assert (rows[0]["unseen"], rows[-1]["unseen"]) == ("0.000", "0.500")

    assert len(clouds) == len(TIMES)
    points = np.frombuffer(clouds[-1].data, "<f4").reshape(clouds[-1].width, 4)
    rings = points[points[:, 3] == 1].reshape(-1, 8, 4).mean(axis=1)[[0, -1]]  # futures lie between
    assert rings == pytest.approx(
        np.array([(bob.x[4], bob.y[4], 0.3, 1), (6, -1, 0.3, 1)]), abs=0.15
    )

    def cost(x, y, grid=grids[-1]):
        origin, cell = grid.info.origin.position, grid.info.resolution
        return grid.data[int((y - origin.y) / cell) * grid.info.width + int((x - origin.x) / cell)]

    assert len({(g.info.origin.position.x, g.info.origin.position.y) for g in grids}) <= 2
    assert cost(6, -1, next(g for g in for_costmap[::-1] if any(g.data))) > 50
    assert 99 > cost(*walker(3.9)[:2]) > cost(*walker(5.9)[:2]) > 10
    assert cost(*walker(2)[:2]) < 10 < 50 < cost(6, -1)
    probe.until(lambda: not any(grids[-1].data))  # Nav2 would keep the last for ever
    faint = {m.id: m.color.a for m in markers[-1].markers if m.ns == "people"}
    assert min(faint.values()) < 0.5 < max(faint.values())
    for seconds in np.arange(40, 52) / 10:  # Bob goes on, until Ann has been let go
        found = Robot().shot(seconds, slalom(2.9), bob=walker(3.9)).detections
        stack.send(detections_message(found))
    (bob,) = stack.metres[-1].predictions
    probe.until(lambda: markers[-1].markers[-1].header == stack.metres[-1].header)

    shown, colours = {}, set()
    for array in markers:
        keys = [(marker.ns, marker.id) for marker in array.markers]
        assert len(keys) == len(set(keys))
        for key, marker in zip(keys, array.markers, strict=True):
            shown[key] = marker
            if marker.ns == "people" and marker.action == Marker.ADD:
                colours.add((marker.id, marker.color.r, marker.color.g))
    left = {ns: marker for (ns, _), marker in shown.items() if marker.action != Marker.DELETE}
    bodies = [marker.action for (ns, _), marker in shown.items() if ns == "people"]
    assert (sorted(bodies), len(colours)) == ([Marker.ADD, Marker.DELETE], 2)
    assert all(marker.lifetime.sec for marker in left.values())
    assert any(marker.text == "bob wave 90%" for array in markers for marker in array.markers)
    assert left["people"].pose.position.y == pytest.approx(bob.history_y[-1])
    assert left["forecast"].colors[0].a > 5 * left["forecast"].colors[-1].a
    assert "futures" in left


def test_a_looping_bag_and_missing_tf_are_counted_and_cost_nothing_that_was_learned(probe, drive):
    clouds = probe.listen(PointCloud2, "forecast_cloud")
    stack = Stack(probe, train_period=0.02)
    stack.play(drive, ["camera_info", "detections"])
    bob, *_ = stack.metres[-1].predictions
    assert (stack.metres[-1].header.frame_id, stack.metres[-1].optical) == ("camera", True)
    assert (bob.history_z[-1], bob.var_y[0]) == pytest.approx((3.7, 0), abs=0.2)
    _, message, values = stack.report()
    assert "No TF from 'camera' to 'odom'" in message
    assert (values["input no_tf"], values["ground training steps"]) == ("30", "0")

    stack.play(drive)
    rounds, late = (
        stack.metres[-1].training_rounds,
        probe.listen(OccupancyGrid, "forecast_grid", LATCHED),
    )
    probe.until(lambda: late)
    assert not any(late[0].data)  # none was drawn while nobody listened
    stack.play(drive)
    again = stack.metres[-len(TIMES) :]
    assert {m.header.frame_id for m in again} == {"odom"}
    assert [len(each.history_x) for each in again[0].predictions] == [1, 1]
    assert again[0].training_rounds >= rounds > 0
    values = stack.report()[2]
    assert (values["input jump_back"], values["input no_tf"], values["failures"]) == (
        "2",
        "30",
        "0",
    )

    stack.inputs["detections"].publish(Detection2DArray(header=header(7 * 10**9)))
    probe.until(lambda: clouds[-1].header.stamp.sec == 7)
    assert clouds[-1].width == 0


@pytest.mark.parametrize("producer", ["depthai", "boxes in metres"])
def test_3d_detections_are_tracked_without_ids(probe, drive, producer):
    # There is no /clock, which holds nothing up. A busy machine must not shed a message.
    stack = Stack(probe, classes=15, use_sim_time=True, max_delay=30.0)
    publisher = probe.connect(Detection3DArray, "detections_3d")
    stack.play(drive, ["tf_static", "tf"])
    for seconds in TIMES:
        *robot, yaw = slalom(seconds - 1)
        offset = (complex(8, seconds - 2) - complex(*robot)) * np.exp(-1j * yaw)
        found, no_depth = (Detection3D(results=[ObjectHypothesisWithPose()]) for _ in range(2))
        for each in (found, no_depth):
            each.results[0].hypothesis.class_id, each.results[0].hypothesis.score = "15", 0.9
            each.bbox.center.position.x, each.bbox.size.y = 150.0, 120.0
        if producer == "depthai":
            place = found.results[0].pose.pose.position
        else:
            place, found.bbox.size.y = found.bbox.center.position, 1.7
        place.x, place.z = -float(offset.imag), float(offset.real)
        publisher.publish(
            Detection3DArray(header=header(round(seconds * 1e9)), detections=[no_depth, found])
        )
        probe.pause(0.02)
    probe.until(lambda: len(stack.metres) == len(TIMES))
    (person,) = stack.metres[-1].predictions
    assert (person.history_x[-1], person.history_y[-1]) == pytest.approx((8, 1.9), abs=1e-3)
    assert (person.x[9], person.y[9]) == pytest.approx((8, 3.9), abs=0.3)
    _, message, values = stack.report()
    assert (values["input unlocated"], "there is no /clock" in message) == ("30", True)


def test_no_grid_is_computed_while_nobody_subscribes(probe, drive):
    Stack(probe, frozen=True, grid_cells=10).play(drive)
    grids = probe.listen(OccupancyGrid, "forecast_grid", LATCHED)
    probe.until(lambda: grids)
    # The blank one of the start. Once a grid has been drawn, blank ones lie where it did.
    assert (grids[0].info.origin.position.x, any(grids[0].data)) == (-0.5, False)
