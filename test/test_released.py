"""Files that users stored with earlier releases must keep working. Never change or remake them."""

import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import aol
from safetensors.torch import load_file

from aol_ros.action.model import ActionModel
from aol_ros.action.recognizer import Tuning
from aol_ros.action.types import Clip
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.state import State, StateFile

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
    "state": ["v1/predictor.state"],
    "actions": ["v1/actions.safetensors"],
}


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
    size = np.sqrt(expected["var_x"] * expected["var_y"])
    for name in ("var_x", "cov_xy", "var_y"):
        assert found[name] / size == pytest.approx(expected[name] / size, abs=0.002), name


def test_a_stored_state_is_restored_whole(copies):
    (path,) = copies("state")
    forecasters = {
        space: Forecaster(load_network(network), ForecasterSettings())
        for space, network in (("image", "motion"), ("ground", "ground"))
    }
    with StateFile(path) as file:
        assert file.restore(forecasters)
    stored, restored = load_file(path), State.of(forecasters).tensors
    torch.testing.assert_close(
        {name: restored[name] for name in stored}, stored, rtol=0, atol=1e-12
    )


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
