"""The pedestrian labels on `actions`, and from `aol predict --labels`."""

import csv
import os

import numpy as np
import pytest
import torch
from aol_ros.msg import Action, ActionArray
from benchmark_data import write_data, write_rows
from helpers import aol, refusal, seen
from robots import Robot, slalom
from ros_helpers import Exchange

from aol_ros import Predictor
from aol_ros.action.pedestrians.classes import CLASSES
from aol_ros.action.pedestrians.model import FORMAT, SHIPPED, PedestrianModel
from aol_ros.action.pedestrians.training import PedestrianNetworks
from aol_ros.common.clock import stamp_ns
from aol_ros.messages.actions import to_captions
from aol_ros.recordings.bags.writer import write_bag


def street(t):
    crosser = 500 + 130 * t, 700, 75 + 15 * np.sin(11 * t), 190
    return {"ann": crosser, "bob": (1700, 670, 40, 110), "cat": (200, 660, 30, 85)}


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_node_labels_everyone_without_images_just_as_the_api_does(probe):
    actions = probe.listen(ActionArray, "actions")
    probe.start("node", "action")
    node = Exchange(probe, frozen=True, image_width=1920, image_height=1080)
    probe.until(lambda: probe.node.count_subscribers(f"{probe.namespace}/people"))
    probe.pause(1)
    predictor = Predictor((1920, 1080), frozen=True)
    for t in np.arange(20) / 10:
        node.ask(found := seen(1 + t, **street(t)))
        probe.until(lambda at=found.stamp_ns: actions and stamp_ns(actions[-1]) == at)
        expected = predictor.predict(1 + t, found.boxes, found.ids)
    last = actions[-1]
    assert (len(actions), tuple(last.classes)) == (20, CLASSES)
    assert [(a.id, a.label) for a in last.actions] == [
        *zip(expected.ids, expected.labels, strict=True)
    ]
    assert expected.labels == ("walking", "standing", "standing")
    assert [a.crossing for a in last.actions] == pytest.approx(expected.crossing, abs=1e-3)
    assert last.actions[0].observed == pytest.approx(1.9)

    assert probe.set("action", threshold=1.0)[0].successful
    node.ask(seen(3, **street(2)))
    probe.until(lambda: len(actions) == 21)
    assert {each.label for each in actions[-1].actions} == {Action.UNDECIDED}


def test_a_caption_shows_the_label_and_a_likely_crossing():
    said = [("walking", 0.8), ("walking", 0.2), (Action.UNDECIDED, 0.6), (Action.UNDECIDED, np.nan)]
    actions = [
        Action(id=str(n), label=label, confidence=0.9, crossing=crossing)
        for n, (label, crossing) in enumerate(said)
    ]
    assert to_captions(ActionArray(actions=actions)) == {
        "0": "walking 90%, crossing 80%",
        "1": "walking 90%",
        "2": "crossing 60%",
    }


def test_labels_of_a_mot_file_leave_its_forecasts_as_they_were(tmp_path):
    boxes = [(n + 1, i, *box) for n in range(20) for i, box in enumerate(street(n / 10).values())]
    write_rows(
        tmp_path / "in", ((n, i, x - w / 2, y - h / 2, w, h, 1) for n, i, x, y, w, h in boxes)
    )
    command = "predict", "in", "--fps", 10, "--size", "1920x1080"
    aol(*command, "--out", "plain", cwd=tmp_path)
    aol(*command, "--out", "out", "--labels", "labels", cwd=tmp_path)
    assert (tmp_path / "out").read_bytes() == (tmp_path / "plain").read_bytes()
    found = rows(tmp_path / "labels")
    assert list(found[0]) == ["frame", "id", "label", "confidence", "crossing"]
    assert [(int(row["frame"]), int(row["id"])) for row in found] == [box[:2] for box in boxes]
    assert [row["label"] for row in found[:3] + found[-3:-1]] == [
        *["undecided"] * 3,
        *("walking", "standing"),
    ]
    assert float(found[-3]["crossing"]) > 0.5 > float(found[-2]["crossing"])


def test_labels_of_rows_in_metres_keep_names_as_text_and_have_no_crossing(tmp_path):
    write_rows(tmp_path / "in", ((n, "=ann", 0.13 * n, 2) for n in range(12)), " ")
    aol(
        "predict", "in", "--ground", "--fps", 10, "--out", "out", "--labels", "labels", cwd=tmp_path
    )
    last = rows(tmp_path / "labels")[-1]
    assert [last[name] for name in ("id", "label", "crossing")] == ["'=ann", "walking", "nan"]


def test_a_bags_odometry_counts_with_or_without_ground(tmp_path):
    shots = (Robot().shot(1 + t, slalom(t), ann=(8, 1.5, 1.75)) for t in np.arange(30) / 10)
    write_bag(tmp_path / "bag", shots, Robot().lens.size)
    aol("predict", "bag", "--out", "out", "--labels", "pixels", cwd=tmp_path)
    aol("predict", "bag", "--ground", "--out", "out", "--labels", "metres", cwd=tmp_path)
    assert rows(tmp_path / "pixels") == rows(tmp_path / "metres")
    assert {row["label"] for row in rows(tmp_path / "pixels")[10:]} == {"standing"}


@pytest.mark.parametrize(("labels", "cause"), [("in", "is an input"), ("./out", "a file each")])
def test_labels_overwrite_neither_the_input_nor_the_forecasts(tmp_path, labels, cause):
    write_rows(tmp_path / "in", ((n, 1, n, 2) for n in range(3)), " ")
    options = "--ground", "--fps", 10, "--out", "out", "--labels", labels
    assert cause in refusal("predict", "in", *options, cwd=tmp_path)
    assert os.listdir(tmp_path) == ["in"]


def test_the_shipped_weights_can_be_made_again(tmp_path):
    write_data(data := tmp_path / "data")
    report = aol(
        "train", "pedestrians", "--data", data, "--effort", 0.002, "--out", tmp_path / "new"
    )
    assert "recorded and" in report.stdout
    for path in (tmp_path / "new", SHIPPED):  # numpy runs both as torch does
        model, networks = PedestrianModel.load(path), PedestrianNetworks()
        with FORMAT.read(path) as (_, weights):
            networks.load_state_dict(weights)
        for name, network in networks.named_children():
            inputs = torch.randn(50, network[0].in_features)
            expected = network(inputs).softmax(dim=1).detach().numpy()
            assert getattr(model, name)(inputs.numpy()) == pytest.approx(expected, abs=1e-4)
