"""`aol render`, judged by the pixels and the times in the file that it writes."""

import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import av
import numpy as np
import pytest
from helpers import CAMERA, SIZE, aol, seen, walker, write_mot
from robots import Robot

from aol_ros.action.pedestrians.labeller import PedestrianLabeller
from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.display.colours import BACKDROP, colour_of
from aol_ros.display.film import pairing
from aol_ros.display.film.annotations import Annotation, Annotator
from aol_ros.display.film.montage import Montage
from aol_ros.display.film.situations import situations
from aol_ros.display.film.viewport import Viewport
from aol_ros.display.legend import LEGEND_PX
from aol_ros.geometry.camera_path import Picture
from aol_ros.geometry.planar import PlanarPose
from aol_ros.people.detections import Detections
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.mp4 import mp4_writer
from aol_ros.trajectory.forecaster import load_forecasters
from aol_ros.trajectory.settings import ForecasterSettings


def played(path):
    """Each frame's time and pixels."""
    with av.open(str(path)) as file:
        frames = [(each.time, each.to_ndarray(format="bgr24")) for each in file.decode(video=0)]
    return tuple(map(list, zip(*frames, strict=True)))


def grey(level, size=SIZE):
    return np.full((size.height, size.width, 3), level, np.uint8)


def near(image, colour, tolerance=0):
    return np.abs(image.astype(int) - colour).max(axis=2) <= tolerance


def body_in(image, name):
    """The x and y of that person's disc, the only 5 px square of their full colour."""
    squares = np.lib.stride_tricks.sliding_window_view(near(image, colour_of(name)), (5, 5))
    squares = squares.all(axis=(2, 3))
    squares[: 2 * LEGEND_PX] = False
    return np.argwhere(squares).mean(axis=0)[::-1] + 2


def drawn(inputs, ground=False, **options):
    """The frames before they are encoded, each with what it shows."""
    spaces = ["image", "ground"][: 1 + ground]
    forecasters = load_forecasters(ForecasterSettings(frozen=True), spaces)
    pipeline = Pipeline(forecasters, labeller=PedestrianLabeller(), **options)
    images = pairing.ImagePairing()
    pairs = images.pair(situations(pipeline, pipeline.play(images.keep_images(inputs))))
    montage, pairs = Montage.for_pairs(pairs, ground)
    return [(situation, montage.draw(situation, picture)) for situation, picture in pairs]


@pytest.mark.parametrize("size", [ImageSize(1238, 374), ImageSize(1241, 375)])
def test_the_file_is_what_browsers_play_and_keeps_the_colours_and_the_rate(tmp_path, size):
    with mp4_writer(path := tmp_path / "a:b.mp4", 14, size) as video:
        for _ in range(7):
            video.write(grey((40, 170, 230), size))
    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(str(path)) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert file.duration / av.time_base == pytest.approx(0.5, abs=0.002)
    times, images = played(path)
    assert times == pytest.approx(np.arange(7) / 14, abs=1e-4)
    assert images[0].shape[1::-1] == tuple(side + side % 2 for side in size)
    assert near(images[-1], (40, 170, 230), 4).all()


def test_frames_keep_their_own_times_but_pauses_are_cut_and_a_loop_goes_on(tmp_path):
    with mp4_writer(path := tmp_path / "v.mp4", 30, ImageSize(64, 48)) as video:
        for seconds in (100, 100.02, 100.5, 100.5, 100.4, 4000, 4000.1, 100, 100.3):
            video.write(grey(0, ImageSize(64, 48)), round(seconds * NS_PER_S))
    assert played(path)[0] == pytest.approx([0, 0.02, 0.5, 2.5, 2.6, 4.6, 4.9])


def paired(events):
    """From ("image" or "boxes", seconds), the time of each frame's image, and the remarks."""
    images = pairing.ImagePairing()
    inputs = (
        Picture(round(at * NS_PER_S), grey(0, ImageSize(4, 4))) if kind == "image" else seen(at)
        for kind, at in events
    )
    frames = (
        SimpleNamespace(image_stamp_ns=each.stamp_ns, pixels=True)
        for each in images.keep_images(inputs)
        if isinstance(each, Detections)
    )
    times = [image and image.stamp_ns / NS_PER_S for _, image in images.pair(frames)]
    return times, images.remarks


@pytest.mark.parametrize("delay", [0.001, 0.45, 1.9, -0.001, -0.45])
def test_each_frame_finds_its_own_image_in_any_order_and_through_a_loop(delay):
    stamps = [10 + step / 30 for step in range(150)]
    events = [(5 * lap + at, "image", at) for lap in (0, 1) for at in stamps]
    events += [(5 * lap + at + delay, "boxes", at) for lap in (0, 1) for at in stamps[::3]]
    times, remarks = paired(each[1:] for each in sorted(events))
    assert times == pytest.approx(2 * stamps[::3], abs=1e-6)
    assert remarks == []


def test_frames_without_their_image_are_counted_and_those_after_a_gap_find_theirs():
    events = [("image", 1), ("boxes", 1), ("boxes", 1.04), ("boxes", 2), ("boxes", 6), ("image", 6)]
    times, (inexact, plain) = paired(events)
    assert times == [1, 1, None, 6]
    assert inexact.startswith("1 frames")
    assert "0.040 s" in inexact
    assert plain.startswith("1 frames have no image near")
    assert paired([("boxes", 1)]) == ([None], [])


def test_only_so_many_images_are_kept(monkeypatch):
    monkeypatch.setattr(pairing, "KEPT_BYTES", 10 * 48)
    events = [*(("image", at) for at in range(1, 21)), ("boxes", 10), ("boxes", 11)]
    assert paired(events)[0] == [None, 11]


@pytest.mark.parametrize(
    ("images", "size", "zoom"),
    [
        (ImageSize(320, 240), SIZE, (0.5, 0.5)),
        (ImageSize(1280, 720), SIZE, (2, 1.5)),
        (ImageSize(800, 600), None, (1, 1)),  # and not those of the size that is guessed
    ],
)
def test_boxes_land_on_their_people_in_an_image_of_another_size(images, size, zoom):
    found = [seen(1 + step / 10, ann=(300, 300, 80, 200)) for step in range(3)]
    inputs = [x for each in found for x in (Picture(each.stamp_ns, grey(0, images)), each)]
    for _, frame in drawn(inputs, size=size):  # the first too, which has no forecast yet
        assert frame.shape[1::-1] == images
        edges = np.flatnonzero(frame[round(300 * zoom[1])].max(axis=1) > 100)
        assert [edges.min(), edges.max()] == pytest.approx(zoom[0] * np.array([260, 340]), abs=3)
        assert frame[round(400 * zoom[1]), round(270 * zoom[0])].max() > 100


def test_no_frame_depends_on_what_came_later():
    shots = [Robot().shot(1 + k / 10, (k / 10, 0, 0), ann=(6, k / 8, 1.75)) for k in range(12)]
    inputs = [shot.inputs() for shot in shots]
    short, whole = (drawn([x for each in inputs[:n] for x in each], True) for n in (6, 12))
    assert len(short) == 6
    assert all(np.array_equal(a, b) for (_, a), (_, b) in zip(short, whole, strict=False))


def test_from_above_people_are_where_the_camera_sees_them_in_their_own_colours():
    people = {"1": (1.5, 25, 1.75), "7": (-0.5, 28, 1.75)}  # the robot faces along y
    shots = [Robot().shot(1 + k / 10, (0, 20, np.pi / 2), **people) for k in range(12)]
    shots += [
        Robot().shot(2.2 + k / 10, (0, 20, np.pi / 2), **{"7": people["7"]}) for k in range(4)
    ]
    frames = drawn([each for shot in shots for each in shot.inputs()], ground=True)
    situation, frame = frames[11]
    picture, above = frame[:, :960], frame[:, 960:]
    assert all(near(picture, colour_of(name)).any() for name in people)
    assert situation.captions["1"].startswith("standing")
    right, down = body_in(above, "1") - body_in(above, "7")
    assert right / down == pytest.approx(2 / 3, abs=0.08)
    assert down > 0
    x, y = body_in(above, "1").round().astype(int)
    unseen = frames[-1][1][y - 15 : y + 15, 960 + x - 15 : 960 + x + 15]
    assert (
        0 < near(unseen, colour_of("1")).sum() < near(above[y - 15 : y + 15], colour_of("1")).sum()
    )


def test_boxes_and_depth_of_one_stamp_are_one_frame_with_one_id():
    inputs = []
    for step in range(8):
        shot = Robot().shot(1 + step / 10, box=(5, 0, 1.75))
        depth = Detections.on_ground(
            shot.detections.stamp_ns, ("deep",), np.array([(5, 0)]), "odom"
        )
        inputs += [*shot.inputs()[:-1], depth, shot.detections]
    frames = drawn(inputs, ground=True)
    assert len(frames) == 8
    last, _ = frames[-1]
    assert len(last.metres.forecasts.ids) == 1
    assert last.pixels.forecasts.ids == last.metres.forecasts.ids


def test_a_lidars_people_are_drawn_from_above_beside_the_cameras_images():
    inputs = []
    for stamp_ns in range(10**9, 14 * 10**8, 10**8):
        found = Detections.on_ground(stamp_ns, ("1",), np.array([(3.0, 1)]), "base_link")
        inputs += [Picture(stamp_ns - 10**7, grey(90)), found]
    _, frame = drawn(inputs, ground=True)[-1]
    assert near(frame[60:, :960], 90).all()
    assert body_in(frame[:, 960:], "1")[0] < 330  # on the left


def test_the_view_glides_to_hold_a_newcomer_and_ignores_the_robots_wobble():
    view, middles, zooms = Viewport(700, 700), [], []
    for step in range(120):
        robot = PlanarPose(complex(step / 30, 0), np.exp(0.1j * (-1) ** step))
        places = np.array([(5, 0), (30, 10), (500, 0)])[: 1 if step < 30 else 3]
        middle, zoom = view.follow(step / 30, robot, places)
        middles.append(middle)
        zooms.append(zoom)
    assert np.abs(np.diff(np.log(zooms))).max() < 0.05
    assert np.abs(np.diff(np.angle([each.turn for each in middles]))).max() < 0.02
    held = middle.inverse.move(np.array([robot.origin, (30, 10)])) * zoom
    assert 250 < np.abs(held).max() < 350
    assert held[1, 1] > 0 > held[0, 1]  # ahead is up


def test_text_from_above_covers_nobody_and_keeps_its_side():
    annotator, note = Annotator(1), Annotation("a", ["a walking"], (200, 100), (255, 255, 255))
    for bodies in ([(200, 100), (230, 100)], [(200, 100)]):
        annotator.draw(canvas := grey(0), [note], np.array(bodies, float), 6)
        assert canvas[:, :194].any()
        assert not canvas[:, 194:].any()


def test_a_bag_is_drawn_on_its_images_with_the_view_from_above_beside_them(tmp_path):
    shots = [
        Robot().shot(1 + k / 10, ann=(6, k / 10, 1.75))._replace(image=grey(60 + 10 * k))
        for k in range(10)
    ]
    write_bag(tmp_path / "bag", shots, SIZE)
    result = aol("render", tmp_path / "bag", "--ground", "--out", tmp_path / "v.mp4")
    assert result.stderr.splitlines()[-1].endswith("v.mp4: 10 frames of 1680x720")
    times, images = played(tmp_path / "v.mp4")
    assert times == pytest.approx(np.arange(10) / 10)
    assert [image[700, 10, 0] for image in images] == pytest.approx(range(60, 160, 10), abs=4)
    for half in (images[-1][60:, :960], images[-1][60:, 960:]):
        assert near(half, colour_of("ann"), 40).sum() > 30


def test_tracks_alone_are_drawn_on_a_plain_background_without_ros(tmp_path):
    rows = [(frame, *walker(frame / 15)) for frame in range(1, 9)]
    (tmp_path / "t.txt").write_text("".join(f"{f},1,{x},60,{w},{h}\n" for f, x, _, w, h in rows))
    script = "import sys; sys.modules['rclpy'] = None; from aol_ros.cli.main import main; main()"
    words = [sys.executable, "-c", script, "render", "t.txt", *CAMERA, "--out", "v.mp4"]
    subprocess.run(words, cwd=tmp_path, check=True, timeout=300)
    times, images = played(tmp_path / "v.mp4")
    assert times == pytest.approx(np.arange(8) / 15, abs=1e-4)
    assert images[-1].shape == (240, 320, 3)
    assert near(images[-1][200:], BACKDROP, 5).all()
    assert near(images[-1][40:62, 120:145], colour_of("1"), 40).any()


def test_rows_of_positions_fill_the_frame_with_x_to_the_right_and_y_up():
    places = np.array([(1000, -500), (1008, -496)], float)
    found = [Detections.on_ground(k * 10**8, ("1", "7"), places, "odom") for k in range(1, 5)]
    _, frame = drawn(found, ground=True)[-1]
    assert frame.shape == (720, 1280, 3)
    right, down = body_in(frame, "7") - body_in(frame, "1")
    assert right > 400
    assert down == pytest.approx(-right / 2, abs=3)
    nobody = replace(found[0].select(np.zeros(2, bool)), stamp_ns=10**7)
    assert len(drawn([nobody, *found], ground=True)) == 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("t.mp4", *CAMERA, "--out", "t.mp4"), "that is an input"),
        (("t.mp4", *CAMERA, "--out", "v.gif"), "use a name ending in .mp4"),
        (("t.mp4", *CAMERA, "--ground"), "aol convert"),
        (("t.mp4", *CAMERA, "--ground-history", 1), "--ground-history has no use"),
        (("t.mp4", *CAMERA, "--person-height", 1.5), "--person-height has no use"),
        (("t.mp4", *CAMERA, "--min-score", 5), "less than min_score"),
        (("rows.txt", "--fps", 10, "--ground", "--history", 1), "--history has no use"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_nothing(tmp_path, words, cause):
    write_mot(tmp_path / "t.mp4", 3)  # tracks, under a name that a video may have
    (tmp_path / "rows.txt").write_text("1 1 0 0\n2 1 0.1 0\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = aol("render", "--out", "v.mp4", *words, cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert cause in result.stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
