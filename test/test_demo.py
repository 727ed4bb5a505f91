import os
import re

import av
import pytest
from helpers import aol

from aol_ros.people.people import People
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.bags.recording import BagRecording


@pytest.mark.real_time
def test_the_demo_runs_the_nodes_and_beats_constant_velocity(tmp_path):
    report = aol("demo", "--seconds", 8, cwd=tmp_path).stdout
    errors = {name: float(px) for name, px in re.findall(r"  (\S.*?) +([\d.]+) px", report)}
    # On a slow or shared machine, the predictor may rightly shed a few.
    assert int(re.search(r"Answered (\d+) of 120 messages", report)[1]) > 108
    assert errors["AOL, live"] < errors["constant velocity"]
    assert errors["AOL, live"] == pytest.approx(errors["AOL, offline"], rel=0.05)
    assert os.listdir(tmp_path) == ["aol_demo.mp4"]
    with av.open(str(tmp_path / "aol_demo.mp4")) as video:
        assert video.streams.video[0].codec_context.name == "h264"
        times = [frame.time for frame in video.decode(video=0)]
    assert len(times) > 100
    assert 6.5 < times[-1] < 8
    assert "The action node gave" in report


def test_the_demo_needs_none_of_inceptions_weights(tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    report = aol("demo", "--seconds", 0.5, cwd=tmp_path, env=offline).stdout
    assert re.search(r"Answered [1-8] of 8 messages", report)  # beside other tests, it may shed


def test_the_demos_street_has_the_calibration_and_tf_that_rviz_needs(tmp_path):
    aol("demo", "--seconds", 0.5, "--bag", tmp_path / "street")
    recording = Pipeline().run(BagRecording(tmp_path / "street", metres=True), People)
    assert {(each.ground.frame, len(each.ids) > 3) for each in recording} == {("odom", True)}
