import csv
import os

import numpy as np
import pytest
from helpers import aol, refusal

from aol_ros.action.model import ActionModel
from aol_ros.common.errors import InputError
from aol_ros.recordings.clip_lists import list_folder, list_index


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_folder_of_clips_gives_a_model_that_labels_new_ones_early(gestures):
    assert (
        "Accuracy on 12 held-out clips, with 50% seen: 100.0%" in (gestures / "report").read_text()
    )
    arguments = ["up.mp4", "down.mp4", "--observe", 0.4, "--model", "model", "--out", "labels.csv"]
    aol("action", *arguments, cwd=gestures)
    found = [(row["file"], row["label"]) for row in rows(gestures / "labels.csv")]
    assert found == [("up.mp4", "up"), ("down.mp4", "down")]


def test_a_second_training_reads_the_cache_and_mends_it(gestures, tmp_path):
    damaged, *others = sorted((gestures / "cache").iterdir())
    damaged.write_text("cut short")
    written = [path.stat().st_mtime_ns for path in others]
    options = "--cache", "cache", "--out", tmp_path / "again"
    aol("train", "action", "clips", *options, cwd=gestures, fresh=True)
    assert (tmp_path / "again").read_bytes() == (gestures / "model").read_bytes()
    assert [path.stat().st_mtime_ns for path in others] == written


def test_own_features_train_and_nothing_after_the_observed_part_counts(tmp_path):
    rng = np.random.default_rng(0)
    for number, label in enumerate(["=low", "high"] * 3):
        (tmp_path / label).mkdir(exist_ok=True)
        np.save(tmp_path / label / str(number), rng.normal(5 * (number % 2), 1, (20, 8)))
    aol("train", "action", ".", "--extractor", "pose", "--out", "model", cwd=tmp_path)
    assert ActionModel.load(tmp_path / "model").layout.extractor == "pose"

    np.save(tmp_path / "rises", np.repeat([[0.0] * 8, [5.0] * 8], 10, axis=0))
    np.save(tmp_path / "stays", np.zeros((20, 8)))
    arguments = ["--model", "model", "--observe", 0.5, "--out", "labels.csv"]
    aol("action", "rises.npy", "stays.npy", *arguments, cwd=tmp_path)
    rises, stays = rows(tmp_path / "labels.csv")
    assert (rises["label"], rises["confidence"]) == ("'=low", stays["confidence"])


def test_features_past_the_limit_are_refused_before_they_are_read(tmp_path):
    for label in ("low", "high"):
        (tmp_path / label).mkdir()
        for name in ("1.npy", "2.npy"):  # 8 GB each, none of it on the disk
            np.lib.format.open_memmap(tmp_path / label / name, "w+", np.float32, (20, 10**8))
    line = refusal("train", "action", ".", "--extractor", "pose", "--out", "model", cwd=tmp_path)
    assert "has 100000000 features, over 65536" in line


def test_a_damaged_clip_is_named_and_nothing_is_written(tmp_path):
    (tmp_path / "cut.mp4").write_text("not a video")
    assert "cut.mp4: not a video" in refusal("action", "cut.mp4", "--out", "out.csv", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["cut.mp4"]


def test_clips_in_a_subfolder_are_a_group(tmp_path):
    with pytest.raises(InputError, match="a subfolder of videos for each class"):
        list_folder(tmp_path)
    for name in ("sit/ann/1.mp4", "sit/ann/2.mp4", "sit/3.avi", "wave/ann/1.mp4"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [entry.group == "ann" for entry in list_folder(tmp_path)] == [False, True, True, True]


def test_an_index_from_a_spreadsheet_reads_like_a_clean_one(tmp_path):
    (tmp_path / "index.csv").write_bytes(
        "\ufeffMy clips\r\nFile; Label \r\n\r\na.mp4; sit\r\n;\r\n".encode()
    )
    (entry,) = list_index(tmp_path, tmp_path / "index.csv")
    assert (entry.path.name, entry.label) == ("a.mp4", "sit")
