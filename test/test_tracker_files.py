"""What trackers and labelling tools write, and the limits on such files."""

import os
import tracemalloc
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SIZE, aol, frames_of, refusal

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.recordings import text
from aol_ros.recordings.bags.recording import BagRecording
from aol_ros.recordings.tracks.mot import MotRecording
from aol_ros.recordings.video import open_footage

CAMERA = "--fps", 10, "--size", SIZE
TALL, WIDE = "300,150,60,175", "20,300,220,90"
FRAMES = range(1, 21)


def write(path, *objects, header=""):
    """Each object's box and last columns, in every frame. Their ids count from 1."""
    path.parent.mkdir(exist_ok=True)
    rows = (f"{n},{i},{rest}\n" for n in FRAMES for i, rest in enumerate(objects, start=1))
    path.write_text(header + "".join(rows))
    return path


def read(path, **options):
    return MotRecording(path, 10, SIZE, **options)


def ids(recording):
    return sorted(set(recording.rows[:, 1].tolist()))


@pytest.mark.parametrize("name", ["gt.txt", "gt_vs_mine.txt", "tracks.csv"])
@pytest.mark.parametrize(
    ("person", "other", "score"),
    [
        pytest.param("1,1,0.8", "0,7,1", 1, id="MOT17, and someone static"),
        pytest.param("1,1,1", "1,3,1", 1, id="MOT17, and a car"),
        pytest.param("1,3,5,0", "0,-1.4,9.02,0.68", 1, id="MOT15, in the world"),
        pytest.param("1,1,0,0", "0,0,0,0", 1, id="VisDrone"),
        pytest.param("-1,0,-1", "-1,2,-1", np.inf, id="YOLO's classes"),
        pytest.param("0,0,-1", "0,1,-1", np.inf, id="boxmot, with scores cut to integers"),
        pytest.param("1,0,0.87", "1,1,0.6", 0.87, id="boxmot, with the score last"),
        pytest.param("0.87,1,0", "0.6,2,1", 0.87, id="boxmot, with classes from 1"),
        pytest.param("0.87,0,0", "0.6,1,1", 0.87, id="boxmot, with classes from 0"),
        pytest.param("0.87,0,-1,-1", "0.6,2,-1,-1", 0.87, id="PaddleDetection"),
        pytest.param("0.87,Person", "0.6,traffic light", 0.87, id="names"),
        pytest.param("0,0.87", "2,0.6", 0.87, id="class before score"),
        pytest.param("0", "2", np.inf, id="class alone"),
    ],
)
def test_only_the_person_is_read_whatever_the_file_is_called(tmp_path, name, person, other, score):
    found = read(write(tmp_path / name, f"{TALL},{person}", f"{TALL},{other}"))
    assert found.rows.tolist() == [[n, 1, 300, 150, 60, 175, score] for n in FRAMES]
    assert [remark[:7] for remark in found.remarks] == ["20 rows"]


@pytest.mark.parametrize(
    "ends",
    [("0.9,-1,-1,-1", "0,-1,-1,-1"), ("1,3,5,0", "1,7,2,0"), ("0.9,15", "0.8,15"), ("87", "55")],
    ids=["a score of 0", "whole metres", "VOC's person", "percent"],
)
def test_nobody_is_dropped_for_a_number_that_is_no_other_class(tmp_path, ends):
    assert ids(read(write(tmp_path / "gt.txt", *(f"{TALL},{end}" for end in ends)))) == [1, 2]


@pytest.mark.parametrize(
    "objects",
    [
        (f"{TALL},1,2,1", f"{WIDE},1,1,1"),
        (f"{TALL},0.9,1", f"{WIDE},0.9,0"),
        (f"{TALL},0.9,15", f"{WIDE},0.9,7"),
        (f"{WIDE},1,1,0.7", f"{WIDE},1,2,0.7"),
        (f"{WIDE},0.9,2",),
    ],
    ids=["CVAT without its labels", "cars first", "VOC", "bicycles and cars", "cars alone"],
)
def test_doubt_about_the_class_is_refused_until_the_user_settles_it(tmp_path, objects):
    path = write(tmp_path / "gt.txt", *objects)
    with pytest.raises(InputError, match="its classes are .* with --classes"):
        read(path)
    assert ids(read(path, classes=[objects[0].split(",")[5]])) == [1]


def test_classes_that_motchallenge_ignores_can_be_asked_for(tmp_path):
    path = write(tmp_path / "gt.txt", *(f"{TALL},{end},1" for end in ("1,1", "0,1", "0,7", "0,8")))
    assert ids(read(path, classes=["person", "7"])) == [1, 3]
    with pytest.raises(InputError, match="classes are 1, and they do not fit --classes"):
        read(path, classes=["car"])


@pytest.fixture
def export(tmp_path):
    write(tmp_path / "gt/gt.txt", f"{TALL},1,2,1.0", f"{TALL},1,1,1.0", f"{TALL},0,2,1.0")
    (tmp_path / "gt/labels.txt").write_text("car\nperson")
    with zipfile.ZipFile(tmp_path / "task.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("gt/gt.txt", "gt/labels.txt"):
            archive.write(tmp_path / name, name)
    return tmp_path


@pytest.mark.parametrize("name", ["gt/gt.txt", ".", "task.zip"])
def test_cvats_labels_name_the_classes(export, name):
    chosen = [ids(read(export / name, classes=each)) for each in (None, ["Car"], ["1"], ["all"])]
    assert chosen == [[1], [2], [2], [1, 2]]


def test_a_broken_export_is_named(export):
    (export / "gt/labels.txt").write_text("person\n")
    with pytest.raises(InputError, match="labels.txt: names 1 classes, but gt.txt has class 2"):
        read(export)
    os.truncate(export / "task.zip", 100)
    with pytest.raises(InputError, match="task.zip: cannot be unpacked"):
        read(export / "task.zip")


def test_convert_writes_only_people_and_says_what_it_left_out(export):
    said = aol("convert", export / "task.zip", *CAMERA, "--out", export / "bag").stderr
    assert "20 rows of other classes (car) left out" in said
    assert "20 rows left out: the file marks them as ignored" in said
    assert {frame.detections.ids for frame in frames_of(BagRecording(export / "bag"))} == {("1",)}


@pytest.mark.parametrize(
    ("command", "option"), [("convert", "--classes"), ("predict", "--min-score")]
)
def test_an_option_for_a_column_that_is_not_there_is_refused(tmp_path, command, option):
    words = command, write(tmp_path / "in", TALL), *CAMERA, option, 1, "--out", tmp_path / "out"
    assert f"{option} has no use here: the rows have no" in refusal(*words)


def test_a_header_finds_the_columns_of_supervisions_csv(tmp_path):
    (tmp_path / "in").write_text(
        "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_number,note\n"
        "10,20,40,90,3,0.5,,person,0,\n5,5,99,50,0,0.9,2,car,0,parked\n11,20,41,90,3,,4,person,1,\n"
    )
    found = read(tmp_path / "in")
    assert found.rows.tolist() == [[0, -1, 10, 20, 30, 70, 0.5], [1, 4, 11, 20, 30, 70, np.inf]]


def test_frames_count_from_0_even_if_only_a_car_is_in_that_one(tmp_path):
    (tmp_path / "in").write_text(f"0,1,{WIDE},0.9,2\n2,2,{TALL},0.9,0\n")
    assert [shot.detections.number for shot in read(tmp_path / "in").shots()] == [0, 1, 2]


def walking(start, step, top=150, size=(60, 175)):
    """Left, top, width and height, clipped to the image as a detector does it."""
    lows = np.array([(start + step * n, top) for n in FRAMES], float)
    return np.hstack([lows, np.minimum(lows + size, SIZE) - lows])


def saved(folder, boxes, form, scale=1):
    lows, sizes = boxes[:, :2], boxes[:, 2:]
    cells = {
        "xywh": boxes,
        "xyxy": np.c_[lows, lows + sizes],
        "cxcywh": np.c_[lows + sizes / 2, sizes],
    }
    np.savetxt(folder / "in", np.c_[FRAMES, np.ones(len(boxes)), cells[form] / scale], "%.8g")
    return folder / "in"


@pytest.mark.parametrize("scale", [1, (*SIZE, *SIZE)], ids=["pixels", "fractions"])
@pytest.mark.parametrize("form", ["xywh", "xyxy", "cxcywh"])
def test_boxes_that_meet_the_images_edge_prove_their_format(tmp_path, form, scale):
    boxes = walking(500, 6)
    assert read(saved(tmp_path, boxes, form, scale)).rows[:, 2:6] == pytest.approx(boxes, abs=1e-3)


@pytest.mark.parametrize(
    ("boxes", "form"),
    [
        (walking(10, 2, top=5), "xyxy"),
        (walking(500, 0), "xyxy"),
        (walking(10, 2, top=5), "xywh"),
        (walking(10, 0, top=5), "xywh"),
        (walking(150, 3, top=20, size=(300, 280)), "xywh"),
    ],
)
def test_corners_are_told_from_boxes_that_are_larger_than_their_margins(tmp_path, boxes, form):
    assert read(saved(tmp_path, boxes, form)).rows[:, 2:6] == pytest.approx(boxes)


@pytest.mark.parametrize(
    ("boxes", "form", "scale", "cause"),
    [
        (walking(300, 5), "xywh", (*SIZE, *SIZE), "are fractions"),
        (walking(300, 5), "cxcywh", (*SIZE, *SIZE), "are fractions"),
        (walking(250, 0), "xyxy", 1, "look like corners"),
    ],
)
def test_a_format_in_doubt_is_refused_until_the_user_settles_it(
    tmp_path, boxes, form, scale, cause
):
    with pytest.raises(InputError, match=f"{cause}.*--box-format"):
        read(path := saved(tmp_path, boxes, form, scale))
    assert read(path, box_format=form).rows[:, 2:6] == pytest.approx(boxes, abs=1e-3)


def labels(folder, **files):
    (folder / "labels").mkdir()
    for name, rows in files.items():
        (folder / "labels" / f"{name}.txt").write_text(rows)
    return folder


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        (("", ""), [[-1, np.inf], [-1, np.inf]]),
        (("0.8", "1"), [[-1, 0.8], [-1, 1]]),
        (("", "7"), [[-1, np.inf], [7, np.inf]]),
        (("0.8", "0.9 7"), [[-1, 0.8], [7, 0.9]]),
    ],
)
def test_ultralytics_labels_may_have_a_score_an_id_or_both(tmp_path, ends, expected):
    first, last = (f"0 0.5 0.25 0.1 0.5 {end}\n" for end in ends)
    found = read(labels(tmp_path, cam2_2=first + "2 0.5 0.5 0.4 0.2\n", cam2_10=last))
    assert found.rows[:, [1, 6]].tolist() == expected
    assert found.rows[:, [0, 2, 3, 4, 5]].tolist() == [[n, 288, 0, 64, 240] for n in (2, 10)]
    assert len(found) == 10


def test_ultralytics_keypoints_are_read_without_the_weak_ones(tmp_path):
    row = "0 0.5 0.5 0.1 0.5" + " 0.5 0.25 0.9" * 16 + " 0.5 0.7 0.1 0.8 3\n"
    (shot,) = read(labels(tmp_path, a_1=row)).shots()
    assert (shot.detections.ids, shot.detections.scores.tolist()) == (("3",), [0.8])
    np.testing.assert_equal(shot.detections.keypoints, [[[320, 120]] * 16 + [[np.nan] * 2]])


def test_labels_of_pictures_go_with_the_pictures_of_their_numbers(tmp_path):
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"f{number}.png"), np.full((48, 64, 3), number, np.uint8))
    found = read(labels(tmp_path, f2="0 0.5 0.5 0.1 0.5"), video=open_footage(tmp_path))
    assert [shot.image[0, 0, 0] for shot in found.shots() if shot.detections.ids] == [2]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a_1": "0 .5 .5 .1 .5", "b_2": "0 .5 .5 .1 .5"}, "are not frames of one video"),
        ({"a_1": "0" + " 0.5" * 8}, "a_1.txt, line 1: 9 columns; .* no outlines or rotated boxes"),
        ({"a_1": "0 320 240 60 175"}, "line 1: expected .* in fractions"),
        ({"a_1": "0 .5 .5 .1 .5 4\n0 .2 .5 .1 .5 4"}, "a_1.txt, line 2: id 4 appears twice"),
    ],
)
def test_labels_that_are_not_one_videos_boxes_are_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read(labels(tmp_path, **files))


def test_predict_takes_a_runs_folder(tmp_path):
    labels(tmp_path, **{f"v_{n}": f"0 {(100 + 5 * n) / 640} 0.5 0.1 0.4 7\n" for n in FRAMES})
    aol("predict", tmp_path, *CAMERA, "--frozen", "--out", tmp_path / "out.csv")
    rows = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)
    assert rows[rows[:, 0] == 20][0, 1:5] == pytest.approx([7, 0.1, 205, 240], abs=3)


def test_fractions_are_of_the_picture_that_the_detector_saw(tmp_path):
    found = read(labels(tmp_path, a_1="0 0.5 0.5 0.1 0.5"), box_size=ImageSize(100, 100))
    assert found.rows[0, 2:6].tolist() == [45, 25, 10, 50]


def test_rows_and_line_numbers_carry_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 50)
    path = write(tmp_path / "in", f"{TALL},1,person", f"{WIDE},1,car", header="Title\n" * 20)
    assert read(path).rows[:, :2].tolist() == [[n, 1] for n in FRAMES]
    path.write_text(path.read_text() + f"7,1,{TALL},1,person\n")
    with pytest.raises(InputError, match="line 61: id 1 appears twice in frame 7"):
        read(path)


def test_files_past_the_limits_are_refused_in_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINES", 1_000_000)
    (tmp_path / "many").write_text("1,1,5,5,5,5\n" * 1_000_001)
    (tmp_path / "apart").write_text(f"1,1,{TALL}\n10000000,1,{TALL}\n")
    (tmp_path / "prose").write_text("no rows here\n" * 2000)
    os.truncate(write(tmp_path / "huge", TALL), 5 << 30)
    causes = {
        tmp_path / "huge": "limit of 4096 MiB",
        tmp_path / "many": "limit of 1000000 lines",
        tmp_path / "apart": "only 2 of its 10000000 frames",
        tmp_path / "prose": "line 1001: still no row",
        Path("/dev/zero"): "a line of over 65536 characters",
    }
    tracemalloc.start()
    try:
        for path, cause in causes.items():
            with pytest.raises(InputError, match=cause):
                read(path)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_an_excerpt_of_a_long_run_starts_at_its_first_row(tmp_path):
    (tmp_path / "in").write_text(f"2000000,1,{TALL}\n2000002,1,{TALL}\n")
    assert [s.detections.number - 2_000_000 for s in read(tmp_path / "in").shots()] == [0, 1, 2]
