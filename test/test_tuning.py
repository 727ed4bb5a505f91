"""`aol train trajectory INPUT`: what is held out, when weights are written, and what is refused."""

import re
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from benchmark_data import write_rows
from helpers import SIZE, numbered, swaying
from torch import nn

from aol_ros.cli.main import main
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.evaluation.tuning import tuner
from aol_ros.evaluation.tuning.excerpts import (
    GAP_S,
    STRETCH_S,
    Excerpt,
    excerpt_of,
    other_splits,
    split,
)
from aol_ros.evaluation.tuning.held_out import Figures, HeldOut
from aol_ros.evaluation.tuning.tuner import Gain, Scores, gains_of, objections
from aol_ros.people.positions import Positions
from aol_ros.recordings.bags.writer import write_bag
from aol_ros.recordings.shots import Shot
from aol_ros.simulation import pretraining_data
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.image_space import IMAGE
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

FROZEN = ForecasterSettings(frozen=True)
CAMERA = ("--fps", 10, "--size", "640x480")


def quiet(items, *_):
    return items


@pytest.fixture(scope="module", autouse=True)
def little_simulation():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pretraining_data, "TUNING_SCENES", 4)
        patch.setattr(pretraining_data, "TUNING_STRETCH_S", 8)
        patch.setattr("aol_ros.simulation.augmentation.STREET_SECONDS", 3)
        patch.setattr("aol_ros.simulation.ground_augmentation.STREET_SECONDS", 3)
        pretraining_data.simulated_samples.cache_clear()
        yield
    pretraining_data.simulated_samples.cache_clear()


@pytest.fixture
def train(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, with `--out mine`. Gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*words):
        status = main(["train", "trajectory", *map(str, words), "--out", "mine"])
        return status, *capsys.readouterr()

    return run


def write_swings(path, frames=120, score=1.0, swings=lambda frame: True):
    """Four people on the swing of `swaying`, or else drifting to the right."""
    rows = []
    for frame in range(frames):
        for person, (x, *_) in enumerate(swaying(frame / 10).boxes):
            left = x if swings(frame) else 100 * person + frame * (1 + person) / 2
            rows.append((frame + 1, person + 10 * swings(frame), left, 190, 40, 100, score))
    write_rows(path, rows)


def row_of(title, text):
    return np.array(re.search(rf"{title}((?: +-?[\d.]+)+)", text)[1].split(), float)


def moments(seconds, people=1, fps=2):
    ids, points = tuple(map(str, range(people))), np.zeros((people, 2))
    return (Positions(n / fps, ids, points, np.ones(people)) for n in range(seconds * fps))


def test_tuning_on_a_bag_helps_on_its_continuation_and_prints_what_users_get(
    train, tmp_path, network
):
    detections = [swaying(1 + t / 10) for t in range(120)]
    write_bag(tmp_path / "bag", map(Shot, detections), SIZE)
    status, out, err = train("bag", "--steps", 64)
    assert status == 0, err
    assert "bag, frames 81 to 120" in out

    def scores(frames):
        networks = network, load_network("motion", "mine")
        return [GroundTruth(frames).score(Forecaster(n, FROZEN).replay(frames)) for n in networks]

    shipped, tuned = scores(numbered(swaying(30 + t / 10) for t in range(40)))
    assert tuned.error < 0.7 * shipped.error
    printed = row_of("Error over the line's", out)
    assert printed[:2] == pytest.approx([s.ratio for s in scores(numbered(detections[80:]))], 0.03)
    assert printed[3] < printed[2]
    before, after = row_of("People running", out)
    assert after <= before * 1.032


def test_what_does_not_hold_later_is_not_written_and_an_old_file_stays(train, tmp_path):
    write_swings(tmp_path / "tracks.txt", swings=lambda frame: frame < 75)
    (tmp_path / "mine").write_text("last week's")
    status, out, err = train("tracks.txt", *CAMERA, "--steps", 25)
    before, after, *_ = row_of("Error over the line's", out)
    assert (status, after > before) == (1, True)
    assert err.splitlines()[-1] == "aol: mine is unchanged: the tuned weights are no better"
    assert (tmp_path / "mine").read_text() == "last week's"
    assert sorted(each.name for each in tmp_path.iterdir()) == ["mine", "tracks.txt"]


def test_rows_in_metres_tune_the_futures_too(train, tmp_path):
    times, people = np.arange(90) / 2.5, np.arange(6)
    places = (3 * np.exp(0.5j * times[:, None] + 1j * people) + 20 * people).ravel()
    rows = zip(np.arange(90).repeat(6), np.tile(people, 90), places.real, places.imag, strict=True)
    write_rows(tmp_path / "rows.txt", rows, " ")
    status, out, err = train("rows.txt", "--fps", 2.5, "--network", "ground", "--steps", 40)
    assert status == 0, err
    assert "for the parameter ground_weights" in out
    for title in ("Error over the line's", "Closest future over the line's", "NLL of the futures"):
        before, after, *_ = row_of(title, out)
        assert after < before
    assert load_network("ground", "mine").futures is not None


class Linear(nn.Module):
    """Starts out forecasting that everyone turns back."""

    batchable = True

    def __init__(self):
        super().__init__()
        self.shares = nn.Parameter(torch.full((15, 15), -0.05))

    def forward(self, windows):
        return (5 * self.shares @ windows[..., :4].diff(dim=1)).cumsum(dim=1)


def test_a_users_untrained_network_is_trained_from_the_start(train, tmp_path):
    write_swings(tmp_path / "tracks.txt", swings=lambda frame: False)
    status, out, err = train(
        "tracks.txt", *CAMERA, "--network", "test_tuning:Linear", "--steps", 150
    )
    assert status == 0, out + err
    for title in ("Error over the line's", "People walking"):
        before, after, *_ = row_of(title, out)
        assert after < 0.9 * before, out
    assert load_network("test_tuning:Linear", "mine").shares.max() > 0


def test_min_confidence_decides_what_is_learned_from_and_scored(train, tmp_path, monkeypatch):
    write_swings(tmp_path / "tracks.txt", frames=75, score=0.3)
    status, _, err = train("tracks.txt", *CAMERA)
    assert (status, len(err.splitlines())) == (1, 1)
    assert "300 of 300 detections are not learned from" in err
    monkeypatch.setattr(HeldOut, "figures", lambda *_: Figures(1, 0.9, 1, None, None))
    _, out, _ = train("tracks.txt", *CAMERA, "--min-confidence", 0.2, "--steps", 1)
    assert re.search(r"Trained on 1\d\d samples.*\nHeld out \d+ samples of 4 people", out)
    _, _, err = train("tracks.txt", *CAMERA, "--min-confidence", 0.2, "--min-score", 0.4)
    assert "has no confident tracks" in err


def test_a_short_recording_is_refused_at_once_and_says_what_was_left_out(train, tmp_path):
    write_swings(tmp_path / "tracks.txt", frames=30)
    with (tmp_path / "tracks.txt").open("a") as file:
        file.write("30,77,5,5,40,100,0.1\n")
    status, out, err = train("tracks.txt", *CAMERA, "--min-score", 0.2)
    remark, refusal = err.splitlines()
    assert (status, out) == (1, "")
    assert re.fullmatch(r"tracks.txt: .*min_score.*", remark)
    assert re.fullmatch(r"aol: nothing was written: too little .* for 1.9 s, and has 0", refusal)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a.txt --streets 5", "--streets has no use with INPUT"),
        ("a.txt --variants 0", "--variants has no use with INPUT"),
        ("a.txt --person-height 1.6", "--person-height has no use for a network in pixels"),
        ("a.txt --ground-history 1", "--ground-history has no use for a network in pixels"),
        ("a.txt --network ground --history 1", "--history has no use for a network in metres"),
        ("a.txt ./a.txt", "is given twice"),
        ("a.txt --data .", "not both"),
        ("--fps 10", "--fps has no use without INPUT"),
        ("--classes 1", "--classes has no use without INPUT"),
        ("--min-confidence 0", "--min-confidence has no use without INPUT"),
        ("--weights old", "--weights has no use without INPUT"),
        ("--network ground --fixed-frame map", "--fixed-frame has no use without INPUT"),
        ("--variants 1", "--variants has no use without --data"),
        ("--network ground --data . --variants 1", "--variants has no use for a network in metres"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(train, words, cause):
    status, _, err = train(*words.split())
    (line,) = err.splitlines()
    assert (status, cause in line) == (1, True)


def test_the_last_third_of_the_sightings_is_held_out_after_a_gap():
    crowd = list(moments(30, people=4))
    empty = [replace(each, time=each.time + 30) for each in moments(100, people=0)]
    (early,), (late,) = split([excerpt_of("one", crowd + empty, 1000)])
    assert late.frames[0].time == pytest.approx(20, abs=0.5)
    assert late.frames[0].time - early.frames[-1].time >= GAP_S
    assert late.frames[-1].time < 34


def test_each_fold_keeps_a_gap_around_what_it_holds_out():
    first = split([Excerpt("one", list(moments(30, fps=10)))])
    starts = []
    for trained, (held,) in (first, *other_splits(*first)):
        times = np.array([frame.time for each in trained for frame in each.frames])
        starts.append(held.frames[0].time)
        assert len(times) > 180
        assert all(abs(times - frame.time).min() >= GAP_S - 1e-6 for frame in held.frames)
    assert starts == pytest.approx([20, 0, 10], abs=0.5)


def test_a_gain_on_too_few_people_is_cross_validated_on_the_rest(train, tmp_path, monkeypatch):
    monkeypatch.setattr(HeldOut, "figures", lambda *_: Figures(1, 0.9, 1, None, None))
    monkeypatch.setattr(tuner, "LEAST_GAIN_OF_FEW", 1)
    rows = (
        (t + 1, person + 10 * (t // 40), x, 190, 40, 100, 1)
        for t in range(120)
        for person, (x, *_) in enumerate(swaying(t / 10).boxes)
    )
    write_rows(tmp_path / "tracks.txt", rows)
    status, out, err = train("tracks.txt", *CAMERA, "--steps", 10)
    assert status == 0, err
    assert re.search(r"of 4 people:.*Cross-validated on 12 people", out, re.DOTALL)


@pytest.mark.parametrize(
    ("seconds", "trained", "held"),
    [
        ((9, 9), "ab", "ab"),
        ((9, 9, 9), "ab", "c"),
        ((9,) * 6, "abcd", "ef"),
        ((90, 3, 3), "abc", "abc"),
    ],
)
def test_of_several_recordings_whole_ones_are_held_out_if_they_fit(seconds, trained, held):
    parts = split([Excerpt("abcdef"[n], list(moments(each))) for n, each in enumerate(seconds)])
    assert ["".join(each.name for each in part) for part in parts] == [trained, held]


def test_a_long_recording_is_thinned_to_whole_stretches_from_all_over_it():
    excerpt = excerpt_of("long", moments(3600, people=10), most_load=1000)
    stretches, counts = np.unique([f.time // STRETCH_S for f in excerpt.frames], return_counts=True)
    assert stretches.tolist() == list(range(0, 180, 16))
    assert set(counts) == {40}
    assert excerpt.skipped == 7200 - 12 * 40


def test_the_quick_errors_are_those_that_the_frozen_forecaster_publishes(network):
    frames = numbered(swaying(t / 10) for t in range(30))
    held_out = HeldOut([Excerpt("one", frames)], IMAGE, FROZEN)
    score = GroundTruth(frames[1:]).score(Forecaster(network, FROZEN).replay(frames))
    assert len(held_out) == score.samples
    assert held_out.errors(network).mean() * 640 == pytest.approx(score.error, rel=1e-3)
    figures = held_out.figures(network, FROZEN, quiet)
    assert figures[:2] == pytest.approx((score.ratio, score.coverage), rel=1e-3)


def test_the_luckiest_of_many_useless_checkpoints_is_seldom_taken_for_a_gain():
    rng, people = np.random.default_rng(0), np.arange(12).repeat(50)

    def is_taken(gain):
        luck = rng.normal(1 - gain, 0.05, (10, 12))[:, people]
        return any(each.is_sure for each in gains_of(np.ones(len(people)), luck, people))

    assert np.mean([is_taken(0) for _ in range(100)]) <= 0.1
    assert all(is_taken(0.06) for _ in range(10))


def test_a_few_people_must_gain_much():
    assert not Gain(0.04, 0.02, people=4).is_sure
    assert Gain(0.04, 0.02, people=8).is_sure
    assert Gain(0.3, 0.2, people=4).is_sure


OLD = Figures(error=0.9, coverage=0.9, radius=2, closest=0.5, nll=1)
NEW = OLD._replace(error=0.8)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, None),
        ({"frozen": NEW._replace(coverage=0.96, radius=1.9)}, None),
        ({"frozen": NEW._replace(coverage=0.86)}, "less honest"),
        ({"learning": NEW._replace(coverage=0.96, radius=3)}, "less honest"),
        ({"learning": NEW._replace(error=0.91)}, "with learning on"),
        ({"learning": NEW._replace(error=np.nan)}, "with learning on"),
        ({"frozen": NEW._replace(nll=1.1)}, "futures"),
        ({"frozen": NEW._replace(closest=0.52)}, "futures"),
        ({"others": np.array([1, 1, 1, 1 + 2 * tuner.MOST_FORGETTING])}, "running people"),
    ],
)
def test_a_gain_is_not_bought_with_anything_else(change, expected):
    before, after = Scores(OLD, OLD, np.ones(4)), Scores(NEW, NEW, np.ones(4))._replace(**change)
    found = list(objections(Gain(0.1, 0.05, 20), before, after, pretrained=True))
    assert [expected in each for each in found] == [True] * bool(expected)
