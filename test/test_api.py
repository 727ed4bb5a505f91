import csv
import doctest
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from helpers import CAMERA, SIZE, aol, panning, swaying, walker
from hypothesis import given, settings
from hypothesis import strategies as st

from aol_ros import InputError, Predictor, api

ROOT = Path(__file__).parents[1]
ANN = np.array([walker(0)])
# Makes ROS and OpenCV look as if they were not installed.
WITHOUT_ROS = """
import sys
for name in "rclpy rosbags ament_index_python std_msgs aol_ros.msg cv2".split():
    sys.modules[name] = None
"""


def python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def swing(predictor, start=0, frames=40):
    for time in start + np.arange(frames) / 10:
        people = swaying(time)
        result = predictor.predict(time, people.boxes, people.ids)
        predictor.learn()
    return result


def test_the_readmes_example_runs_without_ros_and_prints_what_the_readme_says():
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    printed, promised = (
        re.findall(r"\d+\.?\d*", t) for t in (python(WITHOUT_ROS + code), code.split("# ")[-1])
    )
    assert list(map(float, printed)) == pytest.approx(list(map(float, promised)), abs=1)
    assert printed


def test_the_docstrings_example_runs():
    assert doctest.testmod(api) == (0, 3)


def test_importing_the_package_loads_neither_torch_nor_rclpy():
    assert python("import sys, aol_ros; print({'torch', 'rclpy'} & {*sys.modules})") == "set()\n"


def test_the_version_is_the_packages():
    version = ElementTree.parse(ROOT / "package.xml").findtext("version")
    assert aol("--version").stdout == f"aol {version}\n"


def test_it_forecasts_and_learns_as_aol_predict_does(street, tmp_path):
    aol("predict", street / "tracks.csv", *CAMERA, "--out", tmp_path / "out.csv")
    _, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    tracks = np.loadtxt(street / "tracks.csv", delimiter=",")
    predictor, found = Predictor((320, 240), "xywh"), []
    for frame in range(1, 91):
        now = tracks[tracks[:, 0] == frame]
        result = predictor.predict((frame - 1) / 15, now[:, 2:6], now[:, 1], now[:, 6])
        predictor.learn()
        for name, boxes, spreads in zip(
            result.ids, result.futures, result.covariances, strict=True
        ):
            for time, box, spread in zip(result.times, boxes, spreads, strict=True):
                centre, terms = box[:2] + box[2:] / 2, spread[np.triu_indices(2)]
                found.append([frame, int(name), time, *centre, *box[2:], *terms])
    assert np.array(found) == pytest.approx(np.array(rows, float), abs=0.006, rel=1e-4)


def test_boxes_without_ids_are_tracked_and_rows_say_who_is_who():
    predictor = Predictor(SIZE, "xyxy", min_score=0.3)
    for frame in range(15):
        x = 100 + 5 * frame
        boxes = [[9, 9, 30, 50], [x, 200, x + 40, 300], [500, 200, 540, 300]][:: (-1) ** frame]
        result = predictor.predict(frame / 10, boxes, scores=[0.1, 0.9, 0.9][:: (-1) ** frame])
    assert (result.ids, result.rows.tolist(), result.times[9]) == (("1", "2"), [1, 2], 1)
    assert result.futures[:, 9] == pytest.approx(
        np.add(boxes[1:], [[50, 0, 50, 0], [0] * 4]), abs=8
    )
    assert result.histories[0][-1] == pytest.approx(boxes[1], abs=1e-3)


@pytest.mark.parametrize(
    ("ids", "name"),
    [([7], "7"), (np.float32([7]), "7"), (torch.tensor([7.0]), "7"), (["é"], "é"), ([-1], "1")],
)
def test_ids_come_as_trackers_give_them(ids, name):
    predictor = Predictor(SIZE)
    assert [predictor.predict(t, ANN, ids).ids for t in (0, 0.1)] == [(), (name,)]


@pytest.mark.parametrize("ids", [["ann"], None])
def test_positions_in_metres_are_forecast_from_the_origin_on(ids):
    predictor = Predictor()
    for time in np.arange(-20, 1) / 10:
        result = predictor.predict(time, positions=[[1.2 * time, 0]], ids=ids)
        predictor.learn()
    assert (result.rows.tolist(), result.times[9]) == ([0], 2)
    assert result.futures[0, 9] == pytest.approx((2.4, 0), abs=0.2)
    assert (np.linalg.eigvalsh(result.covariances) > 0).all()


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(
    st.floats(-np.pi, np.pi), st.tuples(*[st.floats(-2000, 2000)] * 2), st.integers(0, 2 * 10**9)
)
def test_moving_the_frame_or_the_clock_moves_the_forecast_and_nothing_else(angle, shift, epoch):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    here, there = Predictor(), Predictor()
    for t in np.arange(16) / 8:
        people = np.array([[t, t**2 / 9], [t, 1]])
        expected = here.predict(t, positions=people, ids=[1, 2])
        moved = there.predict(epoch + t, positions=people @ turn + shift, ids=[1, 2])
    assert moved.futures == pytest.approx(expected.futures @ turn + shift, abs=0.01)


def test_images_give_the_size_and_the_cameras_motion():
    seeing, blind = Predictor(), Predictor(SIZE)
    for people, image, _ in panning(10):
        arguments = people.stamp_ns / 1e9, people.boxes, people.ids
        aided, unaided = seeing.predict(*arguments, image=image), blind.predict(*arguments)
    assert abs(aided.futures - unaided.futures).max() > 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"boxes": walker(0)}, r"boxes must have the shape \(n, 4\), not \(4,\)"),
        ({"boxes": np.ones((2, 6))}, r"not \(2, 6\)"),
        ({"boxes": [["left", 1, 1, 1]]}, "boxes must be an array"),
        ({"boxes": [[1, 1, 1, 1], [1]]}, "boxes must be an array"),
        ({"boxes": ANN, "ids": [1, 2]}, r"ids must have the shape \(1,\)"),
        ({"boxes": ANN, "scores": 0.5}, r"scores must have the shape \(1,\)"),
        ({"boxes": ANN, "image": np.ones((9, 9))}, "image must be"),
        ({"boxes": ANN, "stamp": np.nan}, "finite number of seconds"),
        ({"boxes": ANN, "stamp": 1_800_000_000_000}, "finite number of seconds"),
        ({"positions": [[1, 2, 3]]}, r"positions must have the shape \(n, 2\)"),
        ({"positions": [[4e5, 5e6]]}, "subtract an origin"),
        ({"boxes": ANN, "positions": [[1, 2]]}, "either boxes or positions"),
        ({}, "either boxes or positions"),
    ],
)
def test_a_wrong_argument_is_named_and_changes_nothing(arguments, cause):
    predictor = Predictor(SIZE)
    predictor.predict(0, ANN, ["ann"])
    with pytest.raises(InputError, match=cause):
        predictor.predict(**{"stamp": 0.1, **arguments})
    assert predictor.predict(0.1, ANN, ["ann"]).ids == ("ann",)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"image_size": (480, 640, 3)}, "image_size must be"),
        ({"box_format": "tlbr"}, "box_format must be"),
        ({"pool_size": 0}, "pool_size must be from 1"),
        ({"learning_rat": 0.1}, "no setting learning_rat"),
        ({"weights": Path("absent")}, "absent: no such file"),
    ],
)
def test_a_wrong_setting_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        Predictor(**options)


@pytest.mark.parametrize(("kind", "row"), [("boxes", walker(0)), ("positions", (1, 2))])
def test_nan_and_stamps_that_go_back_are_handled_as_by_the_node(kind, row):
    predictor = Predictor(SIZE)

    def ask(stamp, *rows):
        result = predictor.predict(stamp, ids=list("ab")[-len(rows) :], **{kind: rows})
        predictor.learn()
        assert result.covariances.shape == (*result.futures.shape[:2], 2, 2)
        return result.rows.tolist()

    first = [0] if kind == "positions" else []  # in metres, a person counts from first sight
    assert (ask(10, row), ask(10.1, row)) == (first, [0])
    with pytest.warns(UserWarning, match="skipped"):
        assert ask(10.2, np.full(len(row), np.nan), row) == [1]
    with pytest.warns(UserWarning, match="not later than the one before"):
        assert ask(10.1, row) == []
    assert ask(10.3, row) == [0]
    with pytest.warns(UserWarning, match="jumps back"):
        assert (ask(1, row), ask(1.1, row)) == (first, [0])
    assert (predictor.notices["stale"], predictor.notices["jump_back"]) == (1, 1)
    assert predictor.predict(1.2, **{kind: []}).rows.tolist() == [-1] * len(first)


def test_someone_who_is_missed_in_metres_goes_on_and_is_marked_as_unseen():
    predictor = Predictor()
    for time in np.arange(25) / 10:
        result = predictor.predict(time, positions=[[time, 2]] * int(time < 1.95))
    assert (result.rows.tolist(), result.unseen) == ([-1], pytest.approx([0.5]))
    assert result.futures[0, 4] == pytest.approx((3.4, 2), abs=0.05)


def test_it_learns_the_same_inside_a_detectors_inference_mode():
    with torch.inference_mode():
        inside = swing(Predictor(SIZE))
    assert np.array_equal(inside.futures, swing(Predictor(SIZE)).futures)
    assert abs(inside.futures - swing(Predictor(SIZE, frozen=True)).futures).max() > 5


def test_a_break_in_learning_teaches_nothing_false():
    predictor = Predictor(SIZE)
    for frame in range(60):
        predictor.predict(frame / 10, [walker(frame / 10)], ["ann"])
        if not 10 < frame < 50:
            predictor.learn()
    assert predictor.predict(6, [walker(6)], ["ann"]).covariances[0, 0, 0, 0] < 4


def test_what_was_learned_is_saved_and_loaded_and_no_other_file_is_replaced(tmp_path):
    swing(predictor := Predictor(SIZE))
    for _ in range(2):
        predictor.save(tmp_path / "state")
    loaded, fresh = (
        Predictor.load(tmp_path / "state", SIZE, frozen=True),
        Predictor(SIZE, frozen=True),
    )
    truth = swaying(51.9 + 0.5).boxes
    errors = [abs(swing(each, 50, 20).futures[:, 4] - truth).mean() for each in (loaded, fresh)]
    assert errors[0] < 0.7 * errors[1]

    (tmp_path / "notes").write_text("precious")
    with pytest.raises(InputError, match="not a state file"):
        predictor.save(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "precious"
    with pytest.raises(InputError, match="absent: no such file"):
        Predictor.load(tmp_path / "absent")
