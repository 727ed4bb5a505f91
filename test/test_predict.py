import csv
import os
import signal
import subprocess
import time
from contextlib import contextmanager

import psutil
import pytest
from helpers import CAMERA, SIZE, aol, refusal, seen, walker, write_mot

from aol_ros.live.processes import AOL
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.shots import Shot


def predict(source, out, *options, fresh=False):
    aol("predict", source, "--out", out, *options, fresh=fresh)
    return out.read_text().splitlines()


@pytest.fixture(scope="module")
def reference(street, tmp_path_factory):
    return predict(street / "tracks.csv", tmp_path_factory.mktemp("out") / "all.csv", *CAMERA)


def test_every_sighting_but_the_first_has_fifteen_steps(street, reference):
    rows = list(csv.reader(reference))
    assert rows[0] == ["frame", "id", "t", "x", "y", "width", "height", "var_x", "cov_xy", "var_y"]
    assert [row[:3] for row in rows[1:16]] == [["2", "0", f"{k / 10}"] for k in range(1, 16)]
    assert len(rows) - 1 == 15 * (len((street / "tracks.csv").read_text().splitlines()) - 3)


def test_a_second_run_gives_the_same_file(street, reference, tmp_path):
    assert predict(street / "tracks.csv", tmp_path / "again.csv", *CAMERA, fresh=True) == reference


@pytest.mark.parametrize("last_frame", [39, 64])
def test_cutting_off_the_end_changes_no_earlier_row(reference, tmp_path, last_frame):
    write_mot(tmp_path / "cut.csv", last_frame)
    earlier = [row for row in reference[1:] if int(row.split(",")[0]) <= last_frame]
    assert predict(tmp_path / "cut.csv", tmp_path / "out.csv", *CAMERA)[1:] == earlier


def test_frozen_forecasts_owe_nothing_to_training(street, reference, tmp_path):
    frozen, with_other_training = (
        predict(street / "tracks.csv", tmp_path / "out.csv", *CAMERA, "--frozen", *options)
        for options in ((), ("--seed", 7, "--pool-size", 3))
    )
    assert frozen == with_other_training
    assert frozen[-1] != reference[-1]


@pytest.mark.parametrize(("storage", "part"), [("mcap", ""), ("sqlite3", "bag.db3")])
def test_a_converted_bag_gives_the_same_file(street, reference, tmp_path, storage, part):
    bag, video = tmp_path / "bag", street / "video.mp4"
    aol("convert", street / "tracks.csv", "--video", video, "--storage", storage, "--out", bag)
    assert predict(bag / part, tmp_path / "out.csv") == reference


def test_ids_stay_text_in_a_spreadsheet(tmp_path):
    people = {"=1+1": walker(0), 'Zoë, "Z"': walker(5)}
    write_bag(tmp_path / "bag", [Shot(seen(t, **people)) for t in (1, 1.1)], SIZE)
    rows = csv.DictReader(predict(tmp_path / "bag", tmp_path / "out.csv"))
    assert {row["id"] for row in rows} == {"'=1+1", 'Zoë, "Z"'}


def test_a_bag_without_usable_boxes_is_refused_and_the_old_result_kept(tmp_path):
    write_bag(tmp_path / "bag", [Shot(seen(t, ann=(0, 0, 0, 0))) for t in (1, 1.1)], SIZE)
    (out := tmp_path / "out.csv").write_text("precious")
    assert "2 boxes skipped: they have no area" in refusal(
        "predict", tmp_path / "bag", "--out", out
    )
    assert out.read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["bag", "out.csv"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("absent.csv", *CAMERA), "absent.csv: No such file"),
        (("tracks.csv",), "tracks.csv: a MOT file needs --fps F --size WxH"),
        (("video.mp4", *CAMERA), "video.mp4: not UTF-8 text"),
        ((".",), "has no metadata.yaml"),
        (("tracks.csv", *CAMERA, "--weights", "absent"), "absent: no such file"),
        (("tracks.csv", *CAMERA, "--network", "transformer"), "network must be motion"),
        (("tracks.csv", "--fps", "0"), "0 is not a positive number"),
        (("tracks.csv", "--size", "640"), "640 is not a size"),
        (("tracks.csv", *CAMERA, "--pool-size", "0"), "pool_size must be from 1 to 100"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(street, tmp_path, arguments, cause):
    assert cause in refusal("predict", *arguments, "--out", tmp_path / "out.csv", cwd=street)
    assert not os.listdir(tmp_path)


def test_the_input_is_never_overwritten(street):
    tracks = street / "tracks.csv"
    assert "would be overwritten" in refusal("predict", tracks, *CAMERA, "--out", tracks)


@contextmanager
def long_run(folder):
    """The command once it has begun to write, and the process that forecasts for it."""
    write_mot(folder / "long.csv", 5000)
    command = [*AOL, "predict", "long.csv", *CAMERA, "--out", "out.csv"]
    with psutil.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        while process.poll() is None and not any(
            p.stat().st_size for p in folder.glob("*/out.csv")
        ):
            time.sleep(0.05)
        yield process, *process.children()


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.kill, signal.SIGINT), (os.killpg, signal.SIGINT), (os.killpg, signal.SIGTERM)],
)
def test_an_interrupted_run_leaves_nothing_behind(tmp_path, send, number):
    with long_run(tmp_path) as (process, forecasting):
        send(process.pid, number)  # a terminal signals the whole group
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert os.listdir(tmp_path) == ["long.csv"]
    assert not forecasting.is_running()


def test_a_killed_run_takes_its_second_process_along(tmp_path):
    with long_run(tmp_path) as (process, _):
        process.kill()
        # The second process shares this pipe, which therefore closes only when both have ended.
        assert "Traceback" not in process.communicate(timeout=60)[1]


def test_a_run_whose_second_process_is_killed_says_so_and_writes_nothing(tmp_path):
    with long_run(tmp_path) as (process, forecasting):
        forecasting.kill()
        assert "the forecasting process ended early" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert os.listdir(tmp_path) == ["long.csv"]
