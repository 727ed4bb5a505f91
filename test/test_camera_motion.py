import numpy as np
import pytest
from aol_ros.msg import CameraMotion, PredictionArray
from helpers import SIZE, frame_of, frames_of, panning, step
from ros_helpers import detections_message, header
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from aol_ros.geometry.camera_motion import MotionEstimator
from aol_ros.geometry.camera_path import CameraPath, CameraStep, Picture
from aol_ros.messages.predictions import to_forecasts
from aol_ros.messages.sensors import to_camera_step
from aol_ros.nodes.support.images import to_image_message
from aol_ros.recordings.bags.recording import BagRecording
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.mp4 import mp4_writer
from aol_ros.recordings.shots import Shot
from aol_ros.recordings.tracks.mot import MotRecording
from aol_ros.recordings.video import Video
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.settings import ForecasterSettings

NOBODY = np.empty((0, 4))


def shift_of(motion):
    return motion.affine @ (320, 240, 1) - (320, 240)


def test_a_person_who_fills_most_of_the_image_is_masked_out():
    (_, first, start), (_, second, end) = panning(2)
    second[:, :440] = first[:, :440]  # someone close, who moves with the camera

    def measured(boxes):
        estimate = MotionEstimator()
        assert estimate.measure(Picture(0, first), boxes, 0) is None
        return shift_of(estimate.measure(Picture(10**8, second), boxes, 0))

    assert measured(np.array([[220, 240, 440, 480]])) == pytest.approx(end - start, abs=0.5)
    assert measured(NOBODY) == pytest.approx((0, 0), abs=1)


def test_nothing_is_claimed_of_a_blank_wall_or_across_a_gap():
    estimate, ((_, wall, _),) = MotionEstimator(), panning(1)
    images = [(0, 0 * wall), (0.1, 0 * wall), (5, wall), (4, wall), (4.1, wall[:99])]
    assert not any(
        estimate.measure(Picture(int(time * 1e9), image), NOBODY, 0) for time, image in images
    )


def test_motion_from_the_future_is_not_used_and_gaps_are_marked():
    path = CameraPath()
    for start in (0, 2, 3):
        path.add(CameraStep(start * 10**8, (start + 1) * 10**8, np.c_[np.eye(2), (64, 0)], SIZE))
    assert not path.add(CameraStep(0, 1, np.full((2, 3), np.nan), SIZE))
    assert not path.add(CameraStep(2 * 10**8, 3 * 10**8, np.eye(2, 3), SIZE))  # late
    flow, known = path.between(35 * 10**7, np.array([-0.35, -0.25, -0.15, -0.05, 0]))
    assert known == pytest.approx([0, 0.1, 0, 0.1, 0])
    assert flow[:, 0, 2] == pytest.approx(known)


def test_a_bag_with_images_and_a_mot_file_with_its_video_both_give_the_motion(tmp_path):
    people, images, shifts = zip(*panning(8), strict=True)
    write_bag(tmp_path / "bag", map(Shot, people, images), SIZE)
    (tmp_path / "tracks.csv").write_text("1,1,9,9,9,9\n8,1,9,9,9,9\n")
    with mp4_writer(tmp_path / "video.mp4", 15, SIZE) as video:
        for image in images:
            video.write(image)
    film = Video(tmp_path / "video.mp4")
    filmed = MotRecording(tmp_path / "tracks.csv", video=film)
    for _, *frames in map(frames_of, (BagRecording(tmp_path / "bag"), filmed)):
        measured = [shift_of(frame.motion[0]) for frame in frames]
        assert np.array(measured) == pytest.approx(np.diff(shifts, axis=0), abs=0.3)


def test_the_predictor_uses_what_the_node_measures_and_does_not_wait_for_it(probe, network):
    steps, answers = (
        probe.listen(CameraMotion, "camera_motion"),
        probe.listen(PredictionArray, "predictions"),
    )
    probe.start("node", "camera_motion")
    probe.start("node", "predictor", frozen=True, image_width=640, image_height=480)
    probe.until(lambda: "Forecasting" in probe.log)
    images, detections = (
        probe.connect(Image, "image"),
        probe.connect(Detection2DArray, "detections"),
    )
    report, scenes = probe.watch("predictor"), list(panning(10))

    def show(stamp_ns, pixels):
        image = to_image_message(pixels, Header())
        image.header = header(stamp_ns)
        images.publish(image)

    # The two nodes may find each other seconds after the probe has found both.
    for stamp_ns in range(10**11, 10**11 + 60 * 10**8, 10**8):
        show(stamp_ns, scenes[0][1])
        if "camera_motion received" in report()[2]:
            break
    steps.clear()
    seeing, blind = (Forecaster(network, ForecasterSettings(frozen=True)) for _ in range(2))
    for number, (people, pixels, _) in enumerate(scenes):
        before = len(steps)
        if number < 8:  # then the camera falls silent
            show(people.stamp_ns, pixels)
            probe.until(lambda number=number: len(steps) == number)
            probe.pause(0.2)
        detections.publish(detections_message(people))
        probe.until(lambda number=number: len(answers) > number)
        expected = step(seeing, frame_of(people, tuple(map(to_camera_step, steps[before:]))))
        unaided = step(blind, frame_of(people))
    assert to_forecasts(answers[-1]).futures == pytest.approx(expected.futures, abs=0.01)
    assert abs(expected.futures - unaided.futures).max() > 1
