import csv
import signal
from itertools import count

import numpy as np
import pytest
from aol_ros.msg import ActionArray, Features, FeaturesArray
from helpers import aol, seen
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from ros_helpers import detections_message, header
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from aol_ros.action.model import ActionModel
from aol_ros.common.clock import stamp_ns
from aol_ros.nodes.support.images import to_image_message
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.shots import Shot
from aol_ros.recordings.video import Video


def picture(seconds):
    message = to_image_message(np.full((240, 320, 3), 90, dtype=np.uint8), Header())
    message.header = header(round(seconds * 1e9))
    return message


def test_a_clip_played_through_both_nodes_gets_the_label_of_aol_action(probe, gestures, tmp_path):
    actions = probe.listen(ActionArray, "actions")
    probe.start("node", "features")
    probe.start("node", "action", model=gestures / "model")
    video = Video(gestures / "down.mp4")
    shots = (Shot(seen(1 + frame / 30), image) for frame, image in enumerate(video))
    write_bag(tmp_path / "bag", shots, video.size)
    options = "--observe", 1, "--model", gestures / "model", "--out", tmp_path / "labels.csv"
    aol("action", video.path, *options)
    (expected,) = csv.DictReader((tmp_path / "labels.csv").read_text().splitlines())

    # As in the launch file, the player waits for `action`, and so for the extractor to be loaded.
    routes = [f"/{name}:={probe.namespace}/{name}" for name in ("detections", "image/compressed")]
    waiting = "--wait", 60, "--wait-for", "action"
    probe.start("play", tmp_path / "bag", "--rate", 0.5, *waiting, remap=routes)
    probe.until(lambda: actions and actions[-1].actions[0].observed > 0.7)
    assert probe.log.index("Extracting") < probe.log.index("Playing")
    (scene,) = actions[-1].actions
    assert (scene.id, scene.label) == ("", expected["label"]) == ("", "down")
    assert scene.confidence == pytest.approx(float(expected["confidence"]), abs=0.05)
    assert actions[-1].classes[np.argmax(scene.probabilities)] == "down"


def test_people_take_turns_within_the_budget_and_stale_images_are_dropped(probe, inception):
    found = probe.listen(FeaturesArray, "features")
    process = probe.start("node", "features", fresh=True, max_people=1)
    images = probe.connect(Image, "image")
    detections = probe.connect(Detection2DArray, "detections")
    people = {"ann": (80, 120, 50, 150), "bob": (200, 120, 50, 140), "far": (9, 9, 9, 20)}
    detections.publish(detections_message(seen(0.9)))
    for step in range(2):
        probe.pause(0.2)
        images.publish(picture(1 + step / 10))
        probe.pause(0.2)  # as a detector would take
        detections.publish(detections_message(seen(1 + step / 10, **people)))
        probe.until(lambda step=step: len(found) > step)
    assert [[s.id for s in message.subjects] for message in found] == [["", "ann"], ["", "bob"]]
    assert [(len(m.subjects[1].values), len(m.subjects[1].motion)) for m in found] == [
        (2048, 0),
        (2048, 780),
    ]
    assert found[0].extractor == ActionModel.load().layout.extractor

    for step in range(101):  # the detector has died, and images come far too fast
        images.publish(picture(10 + step / 10))
        probe.pause(0.002)
    probe.until(lambda: stamp_ns(found[-1]) == 20 * 10**9)
    assert len(found) < 50
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0


def test_features_go_by_the_predictors_people_and_on_without_them(probe, inception):
    found, times = probe.listen(FeaturesArray, "features"), count(1, 0.1)
    probe.start("node", "predictor", frozen=True, classes="all")
    probe.start("node", "features", classes="cat")  # so that each finds someone else
    images, detections = (
        probe.connect(Image, "image"),
        probe.connect(Detection2DArray, "detections"),
    )

    def shows(*names):
        seconds = next(times)
        message = detections_message(seen(seconds, tom=(80, 120, 50, 150), rex=(200, 120, 50, 140)))
        for detection, name in zip(message.detections, ("cat", "dog"), strict=True):
            detection.results[0].hypothesis.class_id = name
        detections.publish(message)
        images.publish(picture(seconds))
        probe.pause(0.2)
        return len(found) > 3 and {
            s.id for m in found[-3:] for s in m.subjects[1:] if s.serial
        } == {*names}

    for label, names in (("deactivate", ("tom", "rex")), ("activate", ("tom",))):
        probe.until(lambda names=names: shows(*names))
        assert probe.call(
            ChangeState, "predictor/change_state", transition=Transition(label=label)
        ).success
    probe.until(lambda: shows("tom", "rex"))


def test_the_extractor_is_loaded_for_a_subscriber_or_a_setting_and_a_failure_is_told(
    probe, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    probe.start("node", "features")
    report = probe.watch("features")
    assert report()[1] == "active"
    for topic in ("image", "image/compressed", "people", "detections"):
        assert not probe.node.count_subscribers(f"{probe.namespace}/{topic}")
    probe.listen(FeaturesArray, "features")
    probe.until(lambda: report()[1].startswith("Cannot load the extractor: cannot download"))
    assert probe.start("node", "features", inception=tmp_path).wait(60) == 1


def test_features_that_do_not_fit_the_model_are_refused_with_the_reason(probe):
    actions = probe.listen(ActionArray, "actions")
    probe.start("node", "action", model="jhmdb")
    features, name = probe.connect(FeaturesArray, "features"), ActionModel.load().layout.extractor
    for extractor, values in [(name, [0.5] * 9), (name, [np.nan] * 2048), ("mine", [0.5] * 2048)]:
        features.publish(FeaturesArray(extractor=extractor, subjects=[Features(values=values)]))
    good = [Features(id="ann", values=[0.5] * 2048)]
    features.publish(FeaturesArray(header=header(7), extractor=name, subjects=good))
    probe.until(lambda: actions)
    assert [(stamp_ns(m), m.actions[0].id) for m in actions] == [(7, "ann")]
    probe.until(lambda: f"on features from {name!r}, but these are from 'mine'" in probe.log)
