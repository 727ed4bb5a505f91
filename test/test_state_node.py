"""The state file, through a real predictor."""

import signal

from diagnostic_msgs.msg import DiagnosticStatus
from helpers import seen, swaying
from ros_helpers import KNOWN_SIZE, Exchange
from std_srvs.srv import Trigger
from test_state import copies, run, write_weights

from aol_ros.trajectory.networks import loading
from aol_ros.trajectory.state.file import FORMAT


def show(node, start):
    for step in range(10):
        node.ask(swaying(start + step / 10))


def stop(node):
    node.process.send_signal(signal.SIGINT)
    assert node.process.wait(60) == 0
    assert "Traceback" not in node.probe.log


def calibrated(path):
    with FORMAT.read(path) as (_, tensors):
        return int(tensors["image/calibration/outcomes"])


def test_named_weights_win_over_the_state_which_is_kept_and_reported(probe, tmp_path):
    run(path := tmp_path / "state", 10)
    old, own = path.read_bytes(), write_weights(tmp_path / "own", 1)
    node = Exchange(probe, state_file=path, weights=own, save_period=3600, **KNOWN_SIZE)
    report = probe.watch("predictor")
    assert node.ask(seen(1)).training_rounds == 0
    level, message, _ = report()
    assert (level, f"image forecasts start from {own}" in message) == (DiagnosticStatus.WARN, True)
    assert f"image forecasts start from {own}" in probe.log
    assert f"Going on from {path} for ground forecasts" in probe.log
    assert (path.read_bytes(), copies(path)) == (old, {})

    assert all(probe.call(Trigger, "predictor/save").success for _ in range(2))
    _, message, values = report()
    assert ("other weights" in message, values["old state kept as"]) == (False, f"{path}.1")
    stop(node)
    assert f"The old state is kept as {path}.1" in probe.log
    assert (copies(path), run(path, weights=own)[1].displaced) == ({"state.1": old}, {})


def test_an_upgrade_is_logged_and_a_frozen_node_saves_its_calibration_at_exit(
    probe, tmp_path, monkeypatch
):
    for name in ("motion", "ground"):
        write_weights(tmp_path / f"{name}.safetensors", 1, name)
    monkeypatch.setattr(loading, "SHIPPED", tmp_path)  # as an earlier release
    learned, _ = run(path := tmp_path / "state", 10)
    before = calibrated(path)
    node = Exchange(probe, state_file=path, frozen=True, save_period=3600, **KNOWN_SIZE)
    show(node, 1)
    assert node.answers[-1].training_rounds == learned.master.snapshot.rounds
    assert "weights of network motion are new. They join the pool" in probe.log
    assert calibrated(path) == before
    stop(node)
    assert (calibrated(path) > before, copies(path)) == (True, {})


def test_a_frozen_node_saves_its_calibration_as_it_runs_but_not_while_idle(probe, tmp_path):
    run(path := tmp_path / "state", 1)
    node = Exchange(probe, state_file=path, frozen=True, save_period=0.1, **KNOWN_SIZE)
    report = probe.watch("predictor")
    show(node, 1)
    probe.until(lambda: calibrated(path))
    assert probe.call(Trigger, "predictor/save").success  # after which nothing is left to save
    written = path.stat().st_mtime_ns
    assert report()[2]["saves"] == report()[2]["saves"]
    stop(node)
    assert path.stat().st_mtime_ns == written
