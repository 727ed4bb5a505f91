import signal
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from aol_ros.msg import PredictionArray
from helpers import SIZE, refusal, seen, swaying, walker
from rclpy.qos import qos_profile_sensor_data
from ros_helpers import KNOWN_SIZE, Exchange, Probe, detections_message
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray

from aol_ros.messages.predictions import to_forecasts
from aol_ros.pipeline import InPixels, Pipeline
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.settings import ForecasterSettings


@pytest.mark.parametrize("frozen", [False, True])
def test_the_masters_weights_change_while_forecasts_keep_flowing(probe, frozen):
    # With a pool of one the master always answers, so its weights show in the forecasts.
    node = Exchange(probe, frozen=frozen, pool_size=1, **KNOWN_SIZE)

    def forecast_of_unsure_people(start):
        for step in range(10):
            people = swaying(step / 10, score=0.1)
            answer = node.ask(replace(people, stamp_ns=people.stamp_ns + start * 10**9))
        return to_forecasts(answer).futures

    def versions(answers):
        return {answer.training_rounds for answer in answers}

    before = forecast_of_unsure_people(start=10)
    flow = node.teach(20, 90, fps=30, enough=lambda flow: frozen or len(versions(flow)) > 20)
    change = abs(forecast_of_unsure_people(start=30 + len(flow) // 30) - before).max()

    assert [len(answer.predictions) for answer in flow] == [0] + [4] * (len(flow) - 1)
    if frozen:
        assert (versions(flow), change < 1e-3) == ({0}, True)
    else:
        assert change > 1


def test_the_node_answers_as_the_core_does_with_the_size_from_camera_info(probe, network):
    node = Exchange(probe, qos_profile_sensor_data, frozen=True)
    camera = probe.connect(CameraInfo, "camera_info", qos_profile_sensor_data)
    report = probe.watch("predictor")

    def is_known():
        camera.publish(CameraInfo(width=SIZE.width, height=SIZE.height))
        return "camera_info received" in report()[2]

    probe.until(is_known)
    core = Pipeline({"image": Forecaster(network, ForecasterSettings(frozen=True))}, size=SIZE)
    for time in np.arange(10, 30) / 10:
        answer = node.ask(swaying(time))
        ((_, expected),) = core.run([swaying(time)], InPixels)
    received = to_forecasts(answer)
    assert answer.step == pytest.approx(0.1)
    assert received.covariances == pytest.approx(expected.covariances, rel=1e-3, abs=1e-3)
    assert received.ids == expected.ids
    assert received.futures == pytest.approx(expected.futures, abs=1e-3)
    assert np.array(received.histories) == pytest.approx(np.array(expected.histories), abs=1e-3)


def test_every_message_is_answered_and_problems_are_explained(probe):
    node = Exchange(probe, fresh=True, max_gap=1)
    probe.until(lambda: f"on {probe.namespace}/detections (publishers: 1" in probe.log)
    odd = [seen(5), seen(5), seen(0), seen(9, ann=(np.nan,) * 4), seen(9.1, bob=walker(0))]
    assert all(not node.ask(detections).predictions for detections in odd)
    node.ask(seen(9.2, ann=walker(0)))
    assert node.ask(seen(9.3, ann=walker(0.1))).predictions[0].id == "ann"

    explanations = ("Guessing the image's size", "not finite", "stamp of zero")
    probe.until(lambda: node.ask(seen(9.3)) and all(text in probe.log for text in explanations))
    node.process.send_signal(signal.SIGINT)
    assert node.process.wait(60) == 0
    assert "Traceback" not in probe.log


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("pool_size:=many", "pool_size must be of type int"),
        ("image_width:=640", "must be set together"),
        ("weights:=absent.safetensors", "absent.safetensors: no such"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_one_line(parameter, cause):
    assert cause in refusal("node", "predictor", "--ros-args", "-p", parameter)


def test_two_cameras_in_two_namespaces_keep_to_themselves(probe, tmp_path):
    with ExitStack() as stack:
        other = Probe(f"{probe.namespace}_rear", tmp_path, stack)
        rear_answers = other.listen(PredictionArray, "predictions")
        other.start("node", "predictor")
        front, rear = (
            Exchange(probe, train_period=0.02),
            other.connect(Detection2DArray, "detections"),
        )

        def both_have_had_enough(answers):
            rear.publish(detections_message(seen(100 + len(answers) / 10, 0.1, p0=walker(0))))
            other.until(lambda: len(rear_answers) == len(answers))
            return len(answers) >= 20 and answers[-1].training_rounds > 0

        answers = front.teach(1, frames=1, enough=both_have_had_enough)
    assert (front.answers, len(answers[-1].predictions)) == (answers, 4)
    assert (len(rear_answers[-1].predictions), rear_answers[-1].training_rounds) == (1, 0)
