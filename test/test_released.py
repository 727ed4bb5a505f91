"""Files that users stored with earlier releases must keep working. Never change or remake them."""

import csv
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import SIZE, aol, frames_of
from safetensors.torch import load_file

from aol_ros.action.model import ActionModel
from aol_ros.action.recognizer import Tuning
from aol_ros.action.types import Clip
from aol_ros.common.tensor_files import within
from aol_ros.people.positions import Positions
from aol_ros.recordings.tracks.mot import MotRecording
from aol_ros.trajectory.ensemble.ensemble import PRETRAINED
from aol_ros.trajectory.forecaster import load_forecasters
from aol_ros.trajectory.networks import loading
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.state.file import FORMAT, State, StateFile

RELEASED = Path(__file__).with_name("released")
# The files that each case reads, in the order in which it takes them.
FILES = {
    "tuned": ["v1/tracks.txt", "v1/tuned.safetensors", "v1/tuned.csv"],
    "user_network": [
        "v1/tracks.txt",
        "v1/user_network.safetensors",
        "v1/user_network.csv",
        "v1/user_network.py",
    ],
    "state": ["v1/predictor.state", "v1/tracks.txt"],
    "actions": ["v1/actions.safetensors"],
}
WALKS = [
    Positions(
        n / 5, ("a", "b"), np.array([[0.26 * n, 0.004 * n * n], [3, 4 + 0.01 * n]]), np.ones(2)
    )
    for n in range(12)
]


@pytest.fixture
def copies(tmp_path):
    """Copies a case's files, so that no lock file or bytecode is left among the originals."""
    return lambda case: [Path(shutil.copy(RELEASED / name, tmp_path)) for name in FILES[case]]


def columns(path):
    names, *rows = csv.reader(path.read_text().splitlines())
    return dict(zip(names, np.array(rows, dtype=float).T, strict=True))


def test_every_released_file_belongs_to_a_case():
    found = {str(path.relative_to(RELEASED)) for path in RELEASED.rglob("*") if path.is_file()}
    assert found == {name for names in FILES.values() for name in names}


@pytest.mark.parametrize(
    ("case", "network"), [("tuned", "motion"), ("user_network", "user_network:Linear")]
)
def test_stored_weights_forecast_as_they_did(case, network, copies, tmp_path, monkeypatch):
    tracks, weights, forecasts, *_ = copies(case)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    options = "--fps", 10, "--size", "640x480", "--frozen", "--network", network
    aol("predict", tracks, *options, "--weights", weights, "--out", tmp_path / "out.csv")
    found, expected = columns(tmp_path / "out.csv"), columns(forecasts)
    assert list(found)[: len(expected)] == list(expected)  # new columns go at the end
    for name in ("frame", "id", "t", "x", "y", "width", "height"):
        assert found[name] == pytest.approx(expected[name], abs=0.02), name  # rounded to 0.01
    # Weights of format 1 hold no covariances. Those come from the calibration, which may improve.
    assert (found["var_x"] * found["var_y"] > found["cov_xy"] ** 2).all()
    assert 1 / 3 < np.median(np.sqrt(found["var_x"] / expected["var_x"])) < 3


def resumed(path, **settings):
    forecasters = load_forecasters(ForecasterSettings(frozen=True, **settings))
    with StateFile(path) as file:
        assert file.restore(forecasters)
    return forecasters, file


def last(forecaster, frames):
    return list(forecaster.replay(frames))[-1][1]


def test_a_stored_state_keeps_every_weight_and_what_it_had_counted(copies):
    path, _ = copies("state")
    forecasters, file = resumed(path)
    assert (file.displaced, list(file.upgraded)) == ({}, ["image", "ground"])
    for space, forecaster in forecasters.items():
        stored, learned = within(load_file(path), space), forecaster.learned()
        for name, weights in within(stored, "master").items():
            members = np.delete(learned[f"ensemble/members/{name}"], PRETRAINED, axis=0)
            pairs = (learned[f"master/{name}"], weights), (members, stored[f"panel/members/{name}"])
            for new, old in pairs:
                assert new[..., : old.shape[-1]].equal(old)
                assert not new[..., old.shape[-1] :].any()
        assert learned["counts"][:2].equal(stored["counts"])
        assert forecaster.calibration.outcomes == stored["calibration/written"].sum() > 0


def test_a_stored_state_forecasts_as_it_did_and_gains_futures_also_once_saved_again(copies):
    path, tracks = copies("state")
    boxes = frames_of(MotRecording(tracks, 10, SIZE))
    for _ in range(2):
        forecasters, _ = resumed(path)
        state = State.of(forecasters)
        in_pixels, in_metres = last(forecasters["image"], boxes), last(forecasters["ground"], WALKS)
        # Recorded under format 1.
        expected = [[537.83, 264.58, 40.35, 113.94], [382.46, 229.64, 57.34, 158.88]]
        assert in_pixels.futures[:, 9] == pytest.approx(np.array(expected), abs=0.02)
        expected = [[5.439, 1.039], [3.038, 4.681]]
        assert in_metres.futures[:, 9] == pytest.approx(np.array(expected), abs=0.002)
        assert (in_metres.modes.probabilities > 0).sum(axis=1).tolist() == [6, 6]
        with StateFile(path) as file:
            file.restore({})
            file.save(state)


def test_ground_weights_of_format_1_give_their_one_future_and_keep_their_state(copies, tmp_path):
    path, _ = copies("state")
    tensors, weights = load_file(path), tmp_path / "metres"
    master = within(tensors, "ground/master")
    replace(loading.FORMAT, version=1).write(weights, {"network": "ground"}, master)
    settings = ForecasterSettings(frozen=True, ground_weights=str(weights))
    odds, paths, _ = last(load_forecasters(settings)["ground"], WALKS).modes
    assert odds.tolist() == [[1], [1]]
    assert paths[:, 0, 9] == pytest.approx(np.array([[5.435, 1.032], [3.042, 4.696]]), abs=0.002)

    for name, each in master.items():  # as if the state had grown from those weights
        tensors[f"ground/panel/members/{name}"][PRETRAINED] = each
    header = {"networks": {"image": "motion", "ground": "ground"}}
    replace(FORMAT, version=1).write(path, header, tensors)
    forecasters, file = resumed(path, ground_weights=str(weights))
    assert (file.displaced, forecasters["ground"].master.snapshot.rounds) == ({}, 98)


def test_a_stored_action_model_loads_whole_and_gives_its_probabilities(copies):
    (path,) = copies("actions")
    model = ActionModel.load(path)
    stored = {name.removeprefix("scene."): each for name, each in load_file(path).items()}
    torch.testing.assert_close(model.scene.state_dict(), stored, rtol=0, atol=0)
    assert (model.classes, model.person) == (("clap", "golf"), None)
    assert model.layout.extractor == "inception_v3.55654b76+motion.1"
    assert model.scene.tuning == Tuning(0.3, 10, pytest.approx(5.922539), 0.8)

    features = 0.02 * np.sin(np.arange(8 * 6412)).reshape(8, -1) ** 2
    probabilities = model.scene.probabilities(Clip(np.arange(8), 8, 10, features), [1, 8])
    expected = np.array([[0.01635, 0.98365], [0.015967, 0.984033]])  # recorded under format 1
    assert probabilities == pytest.approx(expected, abs=2e-5)
