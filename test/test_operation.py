"""Lifecycle, parameters, diagnostics and services, through a real predictor."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from aol_ros.msg import PredictionArray
from diagnostic_msgs.msg import DiagnosticStatus
from helpers import seen, walker
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters
from ros_helpers import KNOWN_SIZE, Exchange, detections_message, trained_past
from std_srvs.srv import SetBool, Trigger
from vision_msgs.msg import Detection2DArray

from aol_ros.messages.predictions import to_forecasts

DETECTORS = Path(__file__).parents[1] / "config" / "detectors"


def test_a_lifecycle_manager_can_drive_the_node(probe, tmp_path):
    def change(label):
        transition = Transition(label=label)
        return probe.call(ChangeState, "predictor/change_state", transition=transition).success

    def is_answered(seconds):
        message = detections_message(seen(seconds))
        publisher.publish(message)
        probe.pause(0.5)
        return message.header in [answer.header for answer in answers]

    answers = probe.listen(PredictionArray, "predictions")
    publisher = probe.node.create_publisher(Detection2DArray, "detections", 10)
    process = probe.start(
        "node", "predictor", fresh=True, autostart=False, weights=tmp_path / "absent"
    )
    assert probe.call(GetState, "predictor/get_state").current_state.label == "unconfigured"
    assert not change("configure")
    assert "absent: no such file" in probe.log
    assert probe.set("predictor", weights="")[0].successful
    assert change("configure")
    assert not any(map(is_answered, (1, 2)))
    assert change("activate")
    probe.until(lambda: is_answered(3))
    assert change("deactivate")
    assert not any(map(is_answered, (4, 5)))
    assert all(map(change, ("cleanup", "configure", "activate")))
    probe.until(lambda: is_answered(6))
    assert change("shutdown")
    process.terminate()
    assert process.wait(60) == 0


def test_parameters_are_described_checked_and_changed_while_running(probe):
    node = Exchange(probe, max_gap=1, learning_rat=0.001, slop=0.1, **KNOWN_SIZE)
    report = probe.watch("predictor")
    assert report()[1] == "There is no parameter learning_rat; did you mean learning_rate?"
    (about,) = probe.call(
        DescribeParameters, "predictor/describe_parameters", names=["max_gap"]
    ).descriptors
    assert (about.description[-3:], about.floating_point_range[0].to_value) == ("[s]", 1.5)

    results = probe.set("predictor", min_score=-1.0, batch_size="many", pool_size=3, error_memory=5)
    assert [result.successful for result in results] == [False, False, False, True]
    assert "only change while the node is unconfigured" in results[2].reason
    node.ask(seen(1, 0.6, ann=walker(0)))
    assert node.ask(seen(1.1, 0.6, ann=walker(0))).predictions
    probe.set("predictor", min_score=0.7)
    assert not node.ask(seen(1.2, 0.6, ann=walker(0))).predictions


def test_learning_is_reported_frozen_saved_resumed_and_reset(probe, tmp_path):
    options = {"state_file": tmp_path / "robot" / "state", "train_period": 0.02, **KNOWN_SIZE}
    node, report = Exchange(probe, fresh=True, **options), probe.watch("predictor")
    node.teach(1, enough=trained_past(5))
    level, _, values = report()
    assert level == DiagnosticStatus.OK
    figures = (
        "detections rate [Hz]",
        "detections age [s]",
        "latency median [ms]",
        "image training steps",
        "image error over straight line",
    )
    assert all(float(values[key]) > 0 for key in figures)
    assert values["image member in use"].isdigit()

    assert probe.call(SetBool, "predictor/freeze", data=True).success
    first, second = node.teach(10, 20)[-1], node.teach(10, 20)[-1]
    assert first.training_rounds == second.training_rounds > 5
    assert np.array_equal(to_forecasts(first).futures, to_forecasts(second).futures)
    assert probe.call(Trigger, "predictor/save").success
    assert options["state_file"].exists()

    probe.call(SetBool, "predictor/freeze", data=False)
    rounds = node.teach(20, 20, enough=trained_past(first.training_rounds))[-1].training_rounds
    node.process.send_signal(signal.SIGINT)
    assert node.process.wait(60) == 0
    probe.until(lambda: not node.publisher.get_subscription_count())
    node = Exchange(probe, **options)
    assert node.ask(seen(1)).training_rounds >= rounds
    assert probe.call(Trigger, "predictor/reset").success
    assert node.ask(seen(2)).training_rounds == 0
    assert "Traceback" not in probe.log


def test_a_foreign_state_file_is_reported_and_left_alone_while_forecasts_go_on(probe, tmp_path):
    (state := tmp_path / "thesis.tex").write_text("precious")
    node = Exchange(probe, state_file=state, save_period=0.1, train_period=0.02)
    node.teach(1, 15, enough=trained_past(0))
    level, message, _ = probe.watch("predictor")()
    assert (level, "thesis.tex: damaged, or not a state file" in message) == (
        DiagnosticStatus.ERROR,
        True,
    )
    assert not probe.call(Trigger, "predictor/save").success
    node.process.terminate()
    assert (node.process.wait(60), state.read_text()) == (0, "precious")


@pytest.mark.parametrize(
    ("detector", "person", "name", "box"),
    [("isaac_ros", "0", "", (200, 200, 40, 120)), ("depthai", "15", "15", (75, 75, 25, 75))],
)
def test_the_ready_params_files_give_tracked_people_in_the_images_pixels(
    probe, detector, person, name, box
):
    node = Exchange(probe, params_file=DETECTORS / f"{detector}.yaml", **KNOWN_SIZE)
    report = probe.watch("predictor")

    def ask(seconds, *classes):
        boxes = {str(i): np.add(box, (90 * i, 0, 0, 0)) for i in range(len(classes))}
        message = detections_message(seen(seconds, **boxes))
        message.header.frame_id = ""
        for found, label in zip(message.detections, classes, strict=True):
            found.id, found.results[0].hypothesis.class_id = name and label, label
        return to_forecasts(node.send(message))

    ask(1, "7")
    assert f"`classes` is {person}, and those seen are 7" in report()[1]
    ask(1.1, person, person, "7")
    forecasts = ask(1.2, person, person, "7")
    assert len(set(forecasts.ids)) == 2
    assert forecasts.histories[0][-1] == pytest.approx((200, 120, 40, 120))


def test_under_overload_old_input_and_training_are_shed_and_the_newest_is_answered(probe):
    node = Exchange(probe, network="plug_ins:Slow", max_delay=0.02, **KNOWN_SIZE)
    report, sent = probe.watch("predictor"), []

    def flood():
        for _ in range(10):
            sent.append(detections_message(seen(1 + len(sent) / 1000, ann=walker(0))))
            node.publisher.publish(sent[-1])
        probe.pause(0.03)
        return all(f"Overloaded: {text}" in probe.log for text in ("shedding old", "training is"))

    probe.until(flood)
    probe.until(lambda: node.answers and node.answers[-1].header == sent[-1].header)
    values = report()[2]
    assert len(node.answers) < len(sent) / 2
    assert 0 < int(values["detections dropped"]) <= len(sent) - len(node.answers)
    assert int(values["training rounds shed"]) > 0


def test_a_training_thread_that_dies_is_started_again(probe, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=":")
    node = Exchange(probe, fresh=True, network="plug_ins:Mortal", train_period=0.02, **KNOWN_SIZE)
    node.teach(1, enough=trained_past(3))
    assert probe.watch("predictor")()[2]["training restarts"] == "1"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_node_that_is_stopped_frees_its_shared_memory(probe, number):
    process = probe.start("node", "action", fresh=number == signal.SIGINT)
    probe.watch("action")()
    # Fast DDS holds a lock file for each segment that it owns.
    files = (each.path for each in psutil.Process(process.pid).open_files())
    owned = [Path(path[:-3]) for path in files if re.fullmatch(r"/dev/shm/\w+_[\da-f]+_el", path)]
    assert {path.exists() for path in owned} == {True}
    process.send_signal(number)
    assert process.wait(60) == 0
    assert not any(path.exists() for path in owned)


def test_the_default_labels_do_not_load_torch(probe, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for name in ("action", "features"):
        probe.start("node", name, fresh=True)
        assert probe.watch(name)()[0] == DiagnosticStatus.OK
    packages = set(re.findall(r"\| +(\w+)", probe.log))
    assert ("numpy" in packages, "torch" in packages) == (True, False)


def test_an_installed_script_runs_under_the_active_python_and_names_it(
    probe, tmp_path, monkeypatch
):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert probe.run(DETECTORS.parents[1] / "scripts" / "predictor").wait(60) == 1
    assert f"{Path(sys.executable).parent}/python3 cannot import torch" in probe.log


def test_a_node_stops_even_if_its_interrupt_is_turned_into_another_error(probe, tmp_path):
    (script := tmp_path / "garbled.py").write_text(
        """
import signal, sys
from rclpy.executors import SingleThreadedExecutor
from aol_ros.cli.main import main

def garbled(*_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise RuntimeError("Unable to convert call argument to Python object") from None

SingleThreadedExecutor.spin_once = garbled
sys.exit(main(["node", "camera_motion", "--ros-args", "-r", "__ns:=" + sys.argv[1]]))
"""
    )
    done = subprocess.run(
        [sys.executable, script, probe.namespace], capture_output=True, timeout=60
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (0, False)
