"""The scorers behind the published forecast figures, against values worked out another way."""

from dataclasses import astuple, replace
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from benchmark_data import write_drive, write_jaad
from helpers import SIZE, numbered, seen, swaying, walker
from hypothesis import given, settings
from hypothesis import strategies as st

from aol_ros.benchmarks.eth_ucy import EthUcyProtocol
from aol_ros.benchmarks.jaad import JaadProtocol, read_videos
from aol_ros.benchmarks.kitti import KittiProtocol
from aol_ros.benchmarks.places import PlaceProtocol, reliability
from aol_ros.benchmarks.splicing import splice
from aol_ros.benchmarks.tracking import errors_against_labels, match
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.people.detections import Detections
from aol_ros.people.people import People
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.datasets import Stream
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.kitti_labels import read_labels
from aol_ros.recordings.tracks.position_rows import PositionRecording
from aol_ros.recordings.walks import to_positions
from aol_ros.trajectory.forecasts import Forecasts, Modes

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=25)
seeds = st.integers(0, 2**32)
BOXES_AHEAD_S, METRES_AHEAD_S = np.arange(1, 16) / 10, np.arange(1, 25) / 5


def forecasts(futures, now=(), variance=1.0):
    """From each id's future."""
    paths = np.array(list(futures.values()), dtype=float)
    covariances = np.tile([variance, 0, variance], (*paths.shape[:2], 1))
    return Forecasts(tuple(futures), [np.array([box]) for box in now], paths, covariances, 0, 0)


# JAAD


def filmed(box_at, frames):
    return numbered(seen(1 + n / 30, ann=box_at(n / 30)) for n in range(frames))


def foreseen(frames, box_at):
    return [
        (frame, forecasts({"ann": [box_at(frame.number / 30 + t) for t in BOXES_AHEAD_S]}))
        for frame in frames
    ]


@pytest.mark.parametrize(("frames", "windows"), [(61, 1), (66, 1), (67, 2), (81, 4)])
def test_jaad_has_a_window_every_seven_frames_of_a_track_longer_than_sixty(frames, windows):
    def people(n):
        return {"ann": walker(n / 30)} | ({"brief": walker(5)} if n < 60 else {})

    assert len(JaadProtocol(numbered(seen(1 + n / 30, **people(n)) for n in range(frames)))) == (
        windows
    )


def test_jaads_error_is_the_mean_square_of_the_corners_over_15_30_and_45_frames():
    def box_at(t):
        return np.array([100 + 20 * t**2, 240 - 5 * t, 40 + 3 * t**2, 100 + 8 * t])

    def by_corners(guess):
        def corners(x, y, width, height):
            return np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2])

        misses = [
            [corners(*guess(now, k)) - corners(*box_at((now + k) / 30)) for k in range(1, 46)]
            for now in (14, 21)
        ]
        return [np.mean(np.square(misses)[:, :count]) for count in (15, 30, 45)]

    def line(now, k):
        return box_at(now / 30) + k * (box_at(now / 30) - box_at((now - 14) / 30)) / 14

    def joined(now, k):  # forecasts are three frames apart
        before, after = (box_at((now + k - k % 3 + side) / 30) for side in (0, 3))
        return before + (after - before) * (k % 3) / 3

    frames = filmed(box_at, 70)
    protocol = JaadProtocol(frames)
    assert protocol.constant_velocity() == pytest.approx(by_corners(line))
    assert protocol.score([]) == pytest.approx(by_corners(lambda now, _: box_at(now / 30)))
    assert protocol.score(foreseen(frames, box_at)) == pytest.approx(by_corners(joined))


@seeded
@given(st.tuples(*[st.floats(-10, 10)] * 4))
def test_on_jaad_a_perfect_forecast_of_steady_motion_scores_zero(velocity):
    def box_at(t):
        return np.add((300, 240, 60, 150), np.multiply(velocity, t))

    frames = filmed(box_at, 70)
    protocol = JaadProtocol(frames)
    assert protocol.score(foreseen(frames, box_at)) == pytest.approx([0] * 3, abs=1e-9)
    assert protocol.constant_velocity() == pytest.approx([0] * 3, abs=1e-9)


def test_jaads_groups_and_other_splits_are_left_out(tmp_path):
    write_jaad(tmp_path / "jaad")
    videos = read_videos(tmp_path, "train", "val")
    assert [{frame.detections.ids for frame in video} for video in videos] == [{("0", "2")}] * 2


# ETH and UCY


def walks(**steps):
    """Rows for people at x = step squared, each with their id for y."""
    return np.array([(n, i, n**2, i) for i, each in enumerate(steps.values()) for n in each], float)


def test_eth_ucy_has_a_window_for_every_unbroken_run_of_twenty_positions():
    rows = walks(three=range(22), none=range(19), one=[*range(15), *range(16, 36)])
    # A line through the last two positions of a parabola misses by k + k squared.
    assert EthUcyProtocol(rows).constant_velocity() == pytest.approx(
        np.tile([(78 + 650) / 12, 12 + 144], (4, 1))
    )


def test_eth_ucy_scores_every_second_step_of_the_forecast_made_at_the_eighth_position():
    rows = walks(ann=range(22))
    answers = [
        (now, forecasts({"0": [((now.number + t / 0.4) ** 2, t) for t in METRES_AHEAD_S]}))
        for now in to_positions(rows)
        if now.number != 8
    ]
    expected = np.array([(2.6, 4.8), (np.nan, np.nan), (2.6, 4.8)])
    assert EthUcyProtocol(rows).score(answers) == pytest.approx(np.tile(expected, 2), nan_ok=True)


@seeded
@given(seeds, st.floats(-np.pi, np.pi), st.complex_numbers(max_magnitude=1000))
def test_on_eth_ucy_the_truth_scores_zero_and_moving_the_frame_changes_no_score(seed, turn, shift):
    def scores(walk, guess):
        walk, guess = (np.column_stack([each.real, each.imag]) for each in (walk, guess))
        rows = np.column_stack([range(21), np.zeros(21), walk[:42:2]])
        answers = [
            (now, forecasts({"0": guess[2 * now.number + 1 :][:24]})) for now in to_positions(rows)
        ]
        protocol = EthUcyProtocol(rows)
        return np.array([protocol.score(answers)[:, :2], protocol.constant_velocity()])

    paths = np.random.default_rng(seed).normal(size=(2, 41, 2)).cumsum(axis=1) @ (1, 1j)
    assert not scores(paths[0], paths[0])[0].any()
    assert scores(*paths).all()
    assert scores(*paths * np.exp(1j * turn) + shift) == pytest.approx(scores(*paths))


def test_eth_ucy_takes_the_least_average_and_the_least_final_error_of_any_mode():
    rows = walks(ann=range(20))
    now = to_positions(rows)[7]
    truth = forecasts({"0": [((7 + t / 0.4) ** 2, 0) for t in METRES_AHEAD_S]})
    beside, late = np.add(truth.futures, (0, 1)), truth.futures.copy()
    late[0, -1, 1] = 3
    modes = Modes(np.array([[0.9, 0.1]]), np.stack([beside, late], axis=1), None)
    (errors,) = EthUcyProtocol(rows).score([(now, replace(truth, several=modes))])
    assert errors == pytest.approx([0, 0, 3 / 12, 1])


# Places


def test_places_scores_the_single_forecast_the_closest_mode_the_ellipses_and_the_odds():
    """One walks along a parabola and one stands, for 4.8 s. The modes are 1 and 2 m off."""

    def places(t):
        return np.array([(t**2, 0 * t), (0 * t, 5 + 0 * t)]).swapaxes(1, -1)

    frames = {n: [(i, *at) for i, at in zip("ab", places(n / 2.5), strict=True)] for n in range(13)}
    protocol, answers = PlaceProtocol(PositionRecording(frames, 2.5)), []
    for n in frames:
        truth = places(n / 2.5 + METRES_AHEAD_S)
        single = forecasts({"a": truth[0] + (0, 3), "b": truth[1] + (0, 1)})
        paths, spreads = (
            truth[:, None] + np.array([[(2, 0)], [(1, 0)]]),
            single.covariances[:, None],
        )
        modes = Modes(np.array([[0.75, 0.25]] * 2), paths, spreads.repeat(2, axis=1))
        answers.append((SimpleNamespace(number=n), replace(single, several=modes)))
    score, ahead = protocol.score(answers), METRES_AHEAD_S[1:16:2]
    line = np.mean(ahead * (ahead + 0.4)) / 2
    assert (len(protocol), protocol.line_error) == (4, pytest.approx(line))
    assert (score.ratio, score.modes_ratio) == pytest.approx((2 / line, 1 / line))
    assert score.nll == pytest.approx(
        -np.log((0.75 * np.exp(-2) + 0.25 * np.exp(-0.5)) / 2 / np.pi)
    )
    assert score.coverage == (0.5, 1, 0)
    assert reliability([score]) == [(4, 0.25, 1), (4, 0.75, 0)]
    assert np.isnan(protocol.score(answers[:4]).ratio)


# KITTI

CAR = np.array([(0, 1.1 + 0.2 * frame) for frame in range(45)])
WALK = np.array([(0.1 * frame - 2, 20) for frame in range(45)])


def kitti(folder, places, estimates):
    """Both are (frames, people, 2). Gives the protocol and the estimated positions."""
    write_drive(folder, places)
    names, located, pipeline = tuple(map(str, range(places.shape[1]))), [], Pipeline()
    for n, points in enumerate(np.pad(estimates, [(0, 0), (0, 0), (0, 1)])):
        found = Detections(n * 10**8, names, np.ones((len(names), 4)), np.ones(len(names)))
        found = replace(found, points=points, frame_id="odom", number=n + 1)
        located += pipeline.run([found], People)
    frames = Stream("", folder / "gt.csv", 10, ImageSize(1242, 375)).frames()
    drive = KittiDrive(folder / "oxts.txt", folder / "calib.txt")
    return KittiProtocol(read_labels(folder / "label_people.txt"), drive, frames, located), located


def test_kittis_range_error_is_relative_and_counts_only_people_within_30_m(tmp_path):
    places = np.stack([WALK, CAR + np.array([-9, 29])], axis=1)
    protocol, _ = kitti(tmp_path, places, CAR[:, None] + 0.92 * (places - CAR[:, None]))
    assert protocol.range_errors == pytest.approx([0.08] * 45, abs=2e-4)
    assert len(protocol) == 45 - 10 - 20


def test_kitti_scores_the_place_two_seconds_ahead_against_the_label_and_the_estimate(tmp_path):
    protocol, located = kitti(tmp_path, WALK[:, None], np.add(WALK, (0, 0.4))[:, None])

    def answer(now):
        future = [
            now.measurements.points[0] + (1.15 * t, 0) for t in METRES_AHEAD_S
        ]  # 0.3 m too far at 2 s
        variance = 0.056 if now.number < 14 else 0.053  # 0.5 squared / 4.605 = 0.0543
        return now, forecasts({"0": future}, variance=variance)

    errors, coverage = protocol.score(map(answer, located))
    assert (*astuple(errors), coverage) == pytest.approx((0.5, 0.3, 3 / 15), abs=1e-3)
    errors, coverage = protocol.score([])
    assert (*astuple(errors), coverage) == pytest.approx((np.hypot(2, 0.4), 2, 0), abs=1e-3)


@pytest.mark.parametrize(("speed", "bend", "noise"), [(0, 0, 0.3), (1, 0, 0.1), (1, 0.3, 0.01)])
def test_kittis_line_is_the_best_of_all_spans_and_fits(tmp_path, speed, bend, noise):
    times = np.arange(45) / 10
    path = np.column_stack([speed * times - 2, 16 + bend * times**2])
    estimates = path + np.random.default_rng(0).normal(0, noise, path.shape)
    protocol, _ = kitti(tmp_path, path[:, None], estimates[:, None])

    def line(through):
        fits = (np.polyfit(times[through(n)], estimates[through(n)], 1) for n in range(10, 25))
        return [(times[n] + 2, 1) @ fit for n, fit in enumerate(fits, start=10)]

    lines = [estimates[10:25]]
    for span in (1, 3, 5, 10, 15, 20, 30):
        lines.append(line(lambda n, span=span: [max(0, n - span), n]))
        lines.append(line(lambda n, span=span: slice(max(0, n - span), n + 1)))
    best = [
        np.linalg.norm(lines - end[30:], axis=2).mean(axis=1).min() for end in (path, estimates)
    ]
    assert astuple(protocol.best_line()) == pytest.approx(best, abs=1e-3)


# A tracker's boxes against labels


@pytest.mark.parametrize(("shift", "pairs"), [(9.9, 1), (10, 1), (10.1, 0), (100, 0)])
def test_boxes_pair_up_when_they_overlap_by_half_or_more(shift, pairs):
    assert len(match(np.array([[0, 0, 30, 60]]), np.array([[shift, 0, 30, 60]]))[0]) == pairs


@seeded
@given(seeds)
def test_the_pairs_are_the_close_ones_of_the_assignment_with_most_overlap(seed):
    def overlap(a, b):
        sides = [
            min(a[k] + a[k + 2] / 2, b[k] + b[k + 2] / 2)
            - max(a[k] - a[k + 2] / 2, b[k] - b[k + 2] / 2)
            for k in (0, 1)
        ]
        shared = max(0, sides[0]) * max(0, sides[1])
        return shared / (a[2] * a[3] + b[2] * b[3] - shared)

    boxes = np.random.default_rng(seed).uniform((0, 0, 20, 40), (20, 20, 40, 80), (7, 4))
    these, those = boxes[:3], boxes[3:]
    best = max(permutations(range(4), 3), key=lambda to: sum(map(overlap, these, those[list(to)])))
    expected = [(i, j) for i, j in enumerate(best) if overlap(these[i], those[j]) >= 0.5]
    assert list(zip(*match(these, those), strict=True)) == expected


def test_each_labelled_sample_gets_the_error_of_the_box_on_it_whatever_its_id():
    labels = numbered(
        seen(1 + n / 10, ann=walker(n / 10), bob=walker(4 + n / 10), eve=walker(8 + n / 10))
        for n in range(22)
    )

    def answer(frame):
        now = frame.number / 10
        tracks = {"ann": (4, (3, 4, 0, 0)), "ghost": (7, 0), "bob": (0, (0, 1, 9, 9))}
        futures = {
            name: np.add([walker(now + lead + t) for t in BOXES_AHEAD_S], miss)
            for name, (lead, miss) in tracks.items()
        }
        return frame, forecasts(futures, [walker(now + lead) for lead, _ in tracks.values()])

    errors = errors_against_labels(labels, (answer(f) for f in labels if f.number != 10))
    assert errors == pytest.approx([1, np.nan, 1, 5, np.nan, 5, *[np.nan] * 3], nan_ok=True)


# Splicing


@seeded
@given(st.lists(st.tuples(st.integers(1, 10**6), st.integers(1, 6)), min_size=1, max_size=4))
def test_spliced_pieces_keep_their_pace_a_tenth_of_a_second_apart_and_share_no_id(spans):
    pieces = [numbered(swaying(start + n / 5) for n in range(count)) for start, count in spans]
    frames, starts = splice(pieces)

    times, owners, clock = [], [], 0
    for index, piece in enumerate(pieces):
        assert starts[index] == pytest.approx(clock)
        times += [clock + n / 5 for n in range(len(piece))]
        owners += [index] * len(piece)
        clock = times[-1] + 0.1
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert [frame.detections.stamp_ns / 1e9 - 1 for frame in frames] == pytest.approx(times)
    assert [frame.number for frame in frames] == list(range(1, len(times) + 1))
    people = {(owner, i) for owner, f in zip(owners, frames, strict=True) for i in f.detections.ids}
    assert len(people) == len({name for _, name in people}) == 4 * len(pieces)
    originals = [frame.detections.boxes for piece in pieces for frame in piece]
    assert np.array_equal([frame.detections.boxes for frame in frames], originals)


def test_the_cameras_motion_stays_with_its_frames_across_a_splice():
    first, second = numbered(swaying(t) for t in (50, 50.5))
    step = CameraStep(50 * 10**9, 505 * 10**8, np.eye(2, 3), SIZE)
    frames, _ = splice([[first], [first, replace(second, motion=(step,))]])
    (moved,) = frames[2].motion
    assert [moved.start_ns, moved.end_ns] == [frame.detections.stamp_ns for frame in frames[1:]]
