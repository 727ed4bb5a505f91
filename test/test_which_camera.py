"""Boxes are placed with their own camera's lens, at their own size, in bags and in the node."""

from dataclasses import replace

import numpy as np
import pytest
from aol_ros.msg import PersonArray
from helpers import SIZE, aol, refusal, seen, walker
from rclpy.qos import DurabilityPolicy, QoSProfile
from robots import MATRIX, Robot
from ros_helpers import Exchange, detections_message
from rosbags.rosbag2 import Writer
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from aol_ros.common.errors import InputError
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraStep, Picture
from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.geometry.transforms import Transform
from aol_ros.messages.types import typestore
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.people.people import People
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.bags.recording import BagRecording
from aol_ros.recordings.bags.writer import shot_messages
from aol_ros.recordings.shots import BASE

ANN = (4.0, -1.0)
TURNED = np.diag([-1.0, -1, 1, 1])


def messages(seconds, scale=1):
    """Ann before the camera, whose calibration was made at `scale` times the boxes' size."""
    shot = Robot().shot(seconds, ann=(*ANN, 1.75))
    size = ImageSize(round(SIZE.width * scale), round(SIZE.height * scale))
    mount = shot.transforms[1].matrix
    links = [*shot.transforms, Transform.of(0, BASE, "back", TURNED @ mount, static=True)]
    lens = Lens("camera", size, MATRIX * [[scale], [scale], [1]])
    found = dict(shot_messages(shot._replace(lens=lens, transforms=links), size))
    return found["/tf_static"], found["/tf"], found["/camera_info"], found["/detections"]


def image(like, frame="camera", size=SIZE, encoding="mono8"):
    kind, data = typestore().types["sensor_msgs/msg/Image"], np.zeros(np.prod(size), np.uint8)
    return kind(named(like, frame).header, size.height, size.width, encoding, 0, size.width, data)


def named(message, frame):
    return replace(message, header=replace(message.header, frame_id=frame))


def nameless(boxes):
    return replace(named(boxes, ""), detections=[named(each, "") for each in boxes.detections])


def record(path, topics, scale=1):
    """`topics` gives a frame's messages from its camera_info and its boxes."""
    connections = {}
    with Writer(path, version=9) as writer:
        for frame in range(8):
            static, tf, info, boxes = messages(1 + frame / 10, scale)
            found = {"/tf_static": static, "/tf": tf, **topics(info, boxes)}
            for order, (topic, message) in enumerate(found.items()):
                topic, kind = topic.strip(), message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=typestore())
                data = typestore().serialize_cdr(message, kind)
                writer.write(connections[topic], frame * 100 + order, data)
    return path


def places(bag, **options):
    *_, people = Pipeline().run(BagRecording(bag, metres=True, **options), People)
    assert people.ground.frame == "odom"
    return people.positions


def near(*places):
    return pytest.approx(np.array(places), abs=0.25)


CASES = {
    "the frame beats the namespace": lambda info, boxes: {
        "/back/camera_info": named(info, "back"),
        "/front/camera_info": info,
        "/back/detections": boxes,
    },
    "only each detection names it": lambda info, boxes: {
        "/back/camera_info": named(info, "back"),
        "/front/camera_info": info,
        "/detections": named(boxes, ""),
    },
    "camera_info names none": lambda info, boxes: {"/info": named(info, ""), "/boxes": boxes},
    "only the images name it": lambda info, boxes: {
        "/image": image(info),
        "/info": named(info, ""),
        "/boxes": nameless(boxes),
    },
    "nameless boxes beside their camera": lambda info, boxes: {
        "/back/camera_info": named(info, "back"),
        "/front/camera_info": info,
        "/front/boxes": nameless(boxes),
    },
}


@pytest.mark.parametrize("case", CASES)
def test_a_bags_boxes_are_placed_with_their_own_camera(tmp_path, case):
    assert places(record(tmp_path / "bag", CASES[case])) == near(ANN)


def test_a_camera_that_cannot_be_told_is_asked_for(tmp_path):
    def topics(info, boxes):
        return {"/back/info": named(info, "back"), "/front/info": info, "/boxes": nameless(boxes)}

    bag = record(tmp_path / "bag", topics)
    with pytest.raises(InputError, match="/back/info or /front/info; pick .* --camera"):
        places(bag)
    with pytest.raises(InputError, match="no camera /side; it has /back/info, /front/info"):
        places(bag, camera="/side")
    assert places(bag, camera="front") == near(ANN)
    assert places(bag, camera="/back/info") == near(np.negative(ANN))


def test_two_cameras_on_one_topic_each_place_their_own_people(tmp_path):
    def topics(info, boxes):
        infos = {"/back/info": named(info, "back"), "/front/info": info}
        return infos | {"/boxes": boxes, "/boxes ": named(boxes, "back")}

    found = places(record(tmp_path / "bag", topics))
    assert found[np.argsort(found[:, 0])] == near(np.negative(ANN), ANN)


@pytest.mark.parametrize("scale", [2, 0.5, 1.5])
def test_a_calibration_of_another_size_is_scaled_to_the_images(tmp_path, scale):
    def topics(info, boxes):
        other = {"/back/image": image(info, "back", ImageSize(64, 48))}
        return other | {"/camera/image": image(info), "/camera/info": info, "/boxes": boxes}

    assert places(record(tmp_path / "bag", topics, scale)) == near(ANN)


def test_boxes_beyond_the_images_edge_show_that_those_are_a_preview(tmp_path):
    def topics(info, boxes):
        return {"/image": image(info, size=ImageSize(320, 240)), "/info": info, "/boxes": boxes}

    assert places(record(tmp_path / "bag", topics)) == near(ANN)


@pytest.mark.parametrize("own", [True, False])
def test_another_cameras_images_are_never_used(tmp_path, own):
    def topics(info, boxes):
        images = {"/depth_camera/color/image": image(info)} if own else {}
        return images | {"/yolo/image": image(info, "back"), "/info": info, "/yolo/boxes": boxes}

    inputs = BagRecording(record(tmp_path / "bag", topics))
    assert {each.frame_id for each in inputs if isinstance(each, Picture)} == {*["camera"] * own}


def test_predict_counts_unreadable_images_and_refuses_what_it_would_ignore(tmp_path):
    def topics(info, boxes):
        return {"/image": image(info, encoding="novel"), "/info": info, "/boxes": boxes}

    command = "predict", record(tmp_path / "bag", topics), "--out", tmp_path / "out.csv"
    assert "8 images skipped: its encoding 'novel' is not one" in aol(*command).stderr
    for option in (
        *("--fps 10", "--ground-history 1", "--fixed-frame map", "--weights w --ground"),
        *("--learning-rate 0.001 --frozen", "--detector-fit crop"),
    ):
        assert f"{option.split()[0]} has no use" in refusal(*command, *option.split())


@pytest.mark.parametrize("lens", [None, "", "elsewhere"])
def test_two_cameras_never_share_tracks_in_pixels(lens):
    pipeline = Pipeline(ground=GroundSettings(ignore_frame_id=True))
    if lens is not None:
        pipeline.add(CameraCalibration(SIZE, Lens(lens, SIZE, MATRIX)))
    inputs = [
        replace(seen(1 + step / 10 + late, ann=(x, 240, 40, 100)), frame_id=frame)
        for step in range(10)
        for frame, x, late in (("left", 100, 0), ("right", 130, 0.05))
    ]
    assert [frame.detections.boxes[0, 0] for frame in pipeline.frames(inputs)] == [100] * 10
    pipeline.add(CameraStep(0, 1, np.eye(2, 3), SIZE, "right"))
    assert pipeline.notices[Notice.OTHER_MOTION] == 1


def test_a_frame_id_that_counts_messages_is_one_camera():
    inputs = [replace(seen(1 + n / 10, ann=walker(n / 10)), frame_id=f"f{n}") for n in range(30)]
    frames = list(Pipeline().run(inputs, Frame))
    assert all(frame.detections.ids == ("ann",) for frame in frames[8:])


def test_two_depth_sensors_with_the_same_stamps_and_ids_show_two_people():
    inputs = [
        replace(
            Detections.on_ground(10**9 + step * 10**8, ("1",), [(x, step / 10)], "odom"),
            source=source,
        )
        for step in range(20)
        for source, x in (("front", 3), ("back", -3))
    ]
    pipeline = Pipeline()
    *_, people = pipeline.run(inputs, People)
    assert sorted(people.positions[:, 0].round()) == [-3, 3]
    assert people.velocities == near((0, 1), (0, 1))
    assert not pipeline.notices[Notice.STALE] + pipeline.notices[Notice.ID_SWITCH]


def test_a_class_that_was_sent_as_one_byte_is_its_number():
    found = replace(seen(1, ann=walker(0), bob=walker(5)), classes=("\x00", "\x01"))
    for classes, ids in ((DetectorSettings.classes, ("ann",)), (("1",), ("bob",))):
        pipeline = Pipeline(detector=DetectorSettings(classes=classes))
        assert next(pipeline.frames([found])).detections.ids == ids
    assert r"1 (sent as the byte '\x01')" in pipeline.classes_seen


def test_the_predictor_reads_one_image_to_scale_the_calibration(probe):
    def send(publisher, message):
        publisher.publish(bytes(typestore().serialize_cdr(message, message.__msgtype__)))

    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    answers, node = probe.listen(PersonArray, "people"), Exchange(probe)
    static, _, info, _ = messages(1, scale=2)
    send(probe.connect(TFMessage, "tf_static", latched), static)
    send(probe.connect(CameraInfo, "camera_info"), named(info, ""))
    images = probe.connect(Image, "image")
    send(images, image(info))
    probe.until(lambda: not images.get_subscription_count())
    for frame in range(8):
        node.send(detections_message(Robot().shot(1 + frame / 10, ann=(*ANN, 1.75)).detections))
    probe.until(lambda: len(answers) == 8)
    (ann,) = answers[-1].people
    assert answers[-1].header.frame_id == BASE
    assert np.array([[ann.x, ann.y]]) == near(ANN)


def test_a_field_of_view_gives_tracks_a_lens_and_metres(tmp_path):
    x, y, width, height = Robot().shot(0, ann=(*ANN, 1.75)).detections.boxes[0]
    rows = (f"{n},1,{x - width / 2},{y - height / 2},{width},{height}\n" for n in range(1, 9))
    (tmp_path / "tracks.txt").write_text("".join(rows))
    camera = "--fps", 10, "--size", SIZE, "--fov", 2 * np.degrees(np.arctan(320 / 450))
    aol("convert", tmp_path / "tracks.txt", *camera, "--out", tmp_path / "bag")
    *_, people = Pipeline().run(BagRecording(tmp_path / "bag", metres=True), People)
    assert people.positions == near(ANN)
