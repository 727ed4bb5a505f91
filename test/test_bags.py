import os

import numpy as np
import pytest
from helpers import CAMERA, SIZE, aol, frames_of, refusal, seen, walker, write_video
from rclpy.serialization import serialize_message
from ros_helpers import boxes_of, detections_message
from rosbags.rosbag2 import Writer
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

from aol_ros.common.clock import stamp_ns
from aol_ros.common.errors import InputError
from aol_ros.messages.types import DETECTIONS, typestore
from aol_ros.recordings.bags.recording import BagRecording

ANN = detections_message(seen(1, ann=walker(0)))


def record(path, messages):
    """A bag of messages that rclpy serialised."""
    with Writer(path, version=9) as writer:
        for order, (topic, message) in enumerate(messages.items()):
            kind = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
            connection = writer.add_connection(topic, kind, typestore=typestore())
            writer.write(connection, order, serialize_message(message))
    return path


def test_detections_have_the_type_hash_of_upstream_vision_msgs():
    assert (
        typestore().hash_rihs01(DETECTIONS)
        == "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    )


def test_topics_are_found_by_type_and_paired_with_their_camera(tmp_path):
    messages = {
        "/back/info": CameraInfo(width=100, height=100),
        "/front/info": CameraInfo(width=1280, height=960, binning_x=2, binning_y=2),
        "/front/yolo/people": ANN,
    }
    (frame,) = frames_of(BagRecording(record(tmp_path / "bag", messages)))
    assert (frame.detections.ids, frame.size) == (("ann",), SIZE)


def test_an_ambiguous_bag_asks_for_a_choice(tmp_path):
    cameras = {"/left": CameraInfo(width=9, height=9), "/right": CameraInfo(width=8, height=8)}
    bag = record(tmp_path / "bag", {**cameras, "/a": Detection2DArray(), "/b": ANN})
    with pytest.raises(InputError, match="/a, /b; pick one with --topic"):
        BagRecording(bag)
    with pytest.raises(InputError, match="/left and /right differ in size"):
        BagRecording(bag, "/b")
    assert [frame.detections.ids for frame in frames_of(BagRecording(bag, "/b", SIZE))] == [
        ("ann",)
    ]


def test_a_bag_without_detections_says_what_it_holds(tmp_path):
    with pytest.raises(InputError, match="holds no .* only std_msgs/msg/String"):
        BagRecording(record(tmp_path / "bag", {"/chatter": String()}))


def test_convert_refuses_a_video_that_does_not_fit(street, tmp_path):
    write_video(tmp_path / "short.mp4", 10)
    write_video(tmp_path / "wide.mp4", 90, (320, 120))
    (tmp_path / "text.mp4").write_text("not a video")
    causes = {"short": "ends after 10 frames", "wide": "is 320x120", "text": "not a video"}
    for name, cause in causes.items():
        options = ("--video", tmp_path / f"{name}.mp4", "--out", tmp_path / "bag")
        assert f"{name}.mp4: {cause}" in refusal(
            "convert", street / "tracks.csv", *CAMERA, *options
        )
    assert len(os.listdir(tmp_path)) == 3
    assert "exists already" in refusal("convert", street / "tracks.csv", *CAMERA, "--out", tmp_path)


def test_play_sends_everything_in_order_with_a_clock_and_loops(street, tmp_path, probe):
    aol(
        "convert", street / "tracks.csv", "--video", street / "video.mp4", "--out", tmp_path / "bag"
    )
    found = probe.listen(Detection2DArray, "/detections")
    images, clock = (
        probe.listen(CompressedImage, "/image/compressed"),
        probe.listen(Clock, "/clock"),
    )
    player = probe.start("play", tmp_path / "bag", "--rate", 6, "--loop")
    probe.until(lambda: len(found) > 100 and len(images) > 100)

    recorded = [frame.detections for frame in frames_of(BagRecording(tmp_path / "bag"))]
    for message, expected in zip(found, recorded + recorded[:10], strict=False):
        assert stamp_ns(message) == expected.stamp_ns
        assert np.array_equal(boxes_of(message).boxes, expected.boxes)
    assert list(map(stamp_ns, images[:100])) == list(map(stamp_ns, found[:100]))
    seconds = [tick.clock.sec + tick.clock.nanosec / 1e9 for tick in clock]
    assert (np.diff(seconds) < 0).sum() == len(found) // 90
    assert 1 <= min(seconds) < 2 < 6 < max(seconds) < 7
    player.terminate()
    assert player.wait(60) == 0
