"""Long runs, garbage, and input past the stated limits."""

import re
import resource
from collections import Counter
from itertools import islice

import cv2
import numpy as np
import pytest
from helpers import SIZE, aol, frame_of, numbered, seen, swaying, walker
from ros_helpers import KNOWN_SIZE, Exchange, detections_message
from sensor_msgs.msg import CompressedImage, Image

from aol_ros.benchmarks.garbage import garbage
from aol_ros.benchmarks.soak import Reading, summarise
from aol_ros.benchmarks.splicing import splice
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.messages.images import to_pixels
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.learning.master import Snapshot
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import MAX_TRACKS


def test_a_short_soak_stays_level():
    report = aol("soak", "--minutes", 3, fresh=True).stdout
    assert int(re.search(r"with (\d+) ids", report)[1]) > 600
    assert "ground error / frozen" in report


def test_a_soak_notices_a_leak_and_a_drift():
    readings = [Reading({"node": 400 + t}, {"image": 0.8 + t / 100}) for t in range(40)]
    assert len(summarise(readings)[1]) == 2


def test_garbage_leaves_no_lasting_harm(network):
    before, after = (numbered(swaying(t / 10) for t in range(count)) for count in (150, 160))
    junk = list(islice(garbage("swinging", 5, SIZE, np.random.default_rng(0)), 300))
    errors = []
    for pieces in ([before, after], [before, junk, after]):
        frames, _ = splice(pieces)
        answers = Forecaster(network, ForecasterSettings()).replay(frames)
        errors.append(GroundTruth(frames[-69:]).score(answers))
    assert errors[1].error < 1.1 * errors[0].error + 0.02 * errors[0].line_error


@pytest.mark.parametrize("factor", [3, np.nan])
def test_a_diverged_master_is_rolled_back(network, factor):
    frames = numbered(
        seen(t / 10, **{k: walker(t / 10 + i) for i, k in enumerate("abc")}) for t in range(80)
    )
    forecaster = Forecaster(network, ForecasterSettings(learning_rate=1e-6))
    list(forecaster.replay(frames[:20]))
    master = forecaster.master
    sound = master.snapshot
    master.resume(Snapshot({name: factor * weights for name, weights in sound.weights.items()}))
    if np.isnan(factor):  # as when a round overflows: what was handed out is still sound
        master.snapshot = sound
    assert GroundTruth(frames[40:]).score(forecaster.replay(frames[20:])).error < 3
    assert master.restarts == 1
    assert all(
        (master.snapshot.weights[k] - v).abs().max() < 0.01 for k, v in sound.weights.items()
    )


def test_a_rollback_keeps_the_replay_memory(network):
    forecaster = Forecaster(network, ForecasterSettings())
    list(forecaster.replay(numbered(swaying(t / 10) for t in range(40))))
    master = forecaster.master
    remembered = len(master._replay)
    master.restart(master.snapshot.weights, generation=0)
    master.train()
    assert len(master._replay) >= remembered > 0


def test_a_tracker_that_invents_ids_cannot_fill_the_memory(network):
    forecaster = Forecaster(network, ForecasterSettings())
    for step in range(12):
        invented = {f"{step}/{i}": walker(0) for i in range(900)}
        forecaster.predict(frame_of(seen(step / 100, **invented)))
    assert len(forecaster.builder.tracks.serials) <= MAX_TRACKS + 900


def test_messages_past_the_limits_are_refused_under_a_memory_cap(probe):
    node, report = Exchange(probe, fresh=True, **KNOWN_SIZE), probe.watch("predictor")
    resource.prlimit(node.process.pid, resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
    huge, crowded = (detections_message(seen(t, ann=walker(0))) for t in (1, 2))
    huge.detections, crowded.detections = huge.detections * 20_000, crowded.detections * 1001
    node.publisher.publish(huge)
    assert not node.send(crowded).predictions
    for seconds in (3, 3.1):
        full = node.ask(seen(seconds, **{str(i): walker(i / 100) for i in range(1000)}))
    assert len(full.predictions) == 1000
    _, message, values = report()
    assert Counter(values[key] for key in ("detections dropped", "input crowded")) == {"1": 2}
    assert values["failures"] == "0", message


def test_an_image_past_the_limit_is_refused_before_it_is_decoded():
    bomb = cv2.imencode(".png", np.zeros((9000, 9000), np.uint8))[1].tobytes()
    for image in (CompressedImage(data=bomb), Image(width=9000, height=9000, encoding="bgr8")):
        with pytest.raises(ValueError, match="9000x9000, more than 40 megapixels"):
            to_pixels(image)
