"""`aol predict --ground` on rows of positions, and its futures."""

import csv

import numpy as np
import pytest
from helpers import aol, refusal

from aol_ros import Predictor
from aol_ros.recordings.tracks.position_rows import PositionRecording

ROWS = [(n, i, round(0.13 * n * i, 3), 2.0 * i) for n in range(1, 31) for i in (0, 1)]
CLEAN = "".join("\t".join(map(str, row)) + "\n" for row in ROWS)


def predicted(folder, text, *options, fps=10):
    (folder / "rows.txt").write_text(text)
    aol(
        "predict",
        folder / "rows.txt",
        "--ground",
        "--fps",
        fps,
        "--out",
        folder / "out.csv",
        *options,
    )
    return list(csv.DictReader((folder / "out.csv").read_text().splitlines()))


@pytest.fixture(scope="module")
def with_modes(tmp_path_factory):
    return predicted(tmp_path_factory.mktemp("rows"), CLEAN, "--modes")


def test_each_person_has_the_single_forecast_and_then_futures_whose_odds_sum_to_one(with_modes):
    assert list(with_modes[0])[-3:] == ["unseen", "mode", "probability"]
    for frame, count in (("1", 1), ("30", 6)):
        rows = [r for r in with_modes if (r["frame"], r["id"], r["t"]) == (frame, "1", "2.0")]
        assert [int(row["mode"]) for row in rows] == [*range(1 + count)]
        single, *odds = (float(row["probability"]) for row in rows)
        assert (single, sum(odds), odds) == (1, pytest.approx(1, abs=1e-3), sorted(odds)[::-1])
    assert float(rows[0]["x"]) == pytest.approx(0.13 * 50, abs=0.3)


def test_the_futures_add_rows_and_columns_and_change_nothing(with_modes, tmp_path):
    single = [dict(list(row.items())[:-2]) for row in with_modes if row["mode"] == "0"]
    assert predicted(tmp_path, CLEAN) == single


def test_cutting_off_the_end_changes_no_earlier_row(with_modes, tmp_path):
    rows = predicted(tmp_path, "".join(CLEAN.splitlines(keepends=True)[:50]), "--modes")
    assert rows == [row for row in with_modes if int(row["frame"]) <= 25]


def test_the_api_gives_the_same_futures(with_modes):
    predictor = Predictor()
    for frame in np.reshape(ROWS, (-1, 2, 4)):
        result = predictor.predict(1 + frame[0, 0] / 10, positions=frame[:, 2:], ids=frame[:, 1])
        predictor.learn()
    rows = [row for row in with_modes if row["frame"] == "30" and row["mode"] != "0"]
    values = np.array([[row[k] for k in ("x", "y", "var_x", "probability")] for row in rows], float)
    values = values.reshape(2, 6, 24, 4)
    assert result.mode_paths == pytest.approx(values[..., :2], abs=1e-3)
    assert result.mode_covariances[..., 0, 0] == pytest.approx(values[..., 2], rel=1e-3)
    assert result.mode_probabilities == pytest.approx(values[..., 0, 3], abs=1e-3)


def test_frames_that_count_in_tens_are_not_taken_for_missed_people(with_modes, tmp_path):
    text = "".join(f"{10 * n}.0 {i}.0 {x} {y}\n" for n, i, x, y in ROWS)
    rows = predicted(tmp_path, text, "--modes", fps=100)
    assert rows == [row | {"frame": row["frame"] + "0"} for row in with_modes]


def test_a_network_with_one_output_gives_one_future(tmp_path):
    rows = predicted(tmp_path, CLEAN, "--modes", "--ground-network", "plug_ins:OnGround")
    single, only = ([row | {"mode": ""} for row in rows if row["mode"] == k] for k in "01")
    assert (single, len(rows)) == (only, 2 * len(only))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffFrame,Track ID,x (m),y (m)\r\n" + CLEAN.replace("\t", ",").replace("\n", "\r\n"),
        CLEAN.replace("\t", ";").replace(".", ","),
        "# frame id x y\n\n" + "".join(reversed(CLEAN.replace("\t", "  ").splitlines(True))),
        "".join(" ".join(f"{value:.18e}" for value in row) + "\n" for row in ROWS),
        "y,speed,frame,x,id\n" + "".join(f"{y},,{n},{x},{i}\n" for n, i, x, y in ROWS),
    ],
    ids=["header", "decimal commas", "unsorted", "numpy", "by name"],
)
def test_rows_as_people_save_them_are_read_like_clean_ones(tmp_path, text):
    def read(text):
        (tmp_path / "rows").write_bytes(text.encode())
        found = PositionRecording.read(tmp_path / "rows", 10)
        return [(each.stamp_ns, each.ids, each.points.tolist()) for each in found]

    assert read(text) == read(CLEAN)


def test_a_class_column_keeps_cars_out(tmp_path):
    (tmp_path / "rows").write_text(
        "track_id,frame_id,agent_type,x,y\nP1,0,pedestrian,1,2\n7,0,car,3,4"
    )
    found = PositionRecording.read(tmp_path / "rows", 10)
    assert dict(found.frames) == {0: [("P1", 1, 2)]}
    assert found.remarks[0].startswith("1 rows of other classes (car) left out")


def test_ids_may_be_text_and_stay_text(tmp_path):
    rows = predicted(tmp_path, "1,=ann,0,0\n1,007,5,5\n")
    assert {row["id"] for row in rows} == {"'=ann", "007"}


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("1 1 0 0\n", ["--ground"], "need --fps"),
        ("1 1 0 0\n", ["--modes", "--fps", 5], "--modes needs --ground"),
        ("1 1 0 0\n", ["--ground", "--fps", 5, "--size", "64x48"], "--size has no use"),
        (
            "1,1,10,10,20,50\n",
            ["--ground", "--fps", 5],
            "6 columns; metres need rows of frame id x y",
        ),
        ("1 1 0 0\n1 1 2 2\n", ["--ground", "--fps", 5], "line 2: id 1 appears twice"),
        ("1 1 0 0\n2 1 abc 0\n", ["--ground", "--fps", 5], "line 2: 'abc' in column 3"),
        ("frame id east north\n1 0 0 1\n", ["--ground", "--fps", 5], "the header reads"),
        ("frame,id,x [cm],y [cm]\n1,0,0,1\n", ["--ground", "--fps", 5], "positions in cm"),
        ("frame,id,x,y,w,h\n1,1,9,9,9,9\n", ["--ground", "--fps", 5], "6 columns; metres need"),
        ("1 1 0 0\n", ["--ground", "--fps", 5, "--classes", 1], "--classes has no use"),
        ("1 1 0 0\n", ["--ground", "--fps", 5, "--min-score", 1], "--min-score has no use"),
        ("1 1 0 0\n", ["--ground", "--fps", 5, "--rectified"], "--rectified has no use"),
        ("1 1 0 0\n", ["--ground", "--fps", 5, "--topic", "/a"], "--topic has no use"),
        ("1 1 0 0\n", ["--ground", "--fps", 5, "--box-format", "xyxy"], "--box-format has no use"),
        ("1 1 500000 5400000\n", ["--ground", "--fps", 5], "subtract an origin"),
        ("\n", ["--ground", "--fps", 5], "holds no positions"),
    ],
)
def test_bad_rows_get_one_line_and_no_output(tmp_path, text, options, cause):
    (tmp_path / "rows").write_text(text)
    assert cause in refusal("predict", tmp_path / "rows", "--out", tmp_path / "out.csv", *options)
    assert not (tmp_path / "out.csv").exists()
