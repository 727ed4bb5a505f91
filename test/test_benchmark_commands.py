"""Every `aol benchmark` command on a tiny data folder, with its durations cut short."""

import re
import signal
import subprocess
import sys
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import fields
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pytest
from benchmark_data import (
    FRAMES,
    SAMPLES,
    SCENES,
    STREAMS,
    write_behaviours,
    write_data,
    write_index,
    write_rows,
    write_tracks,
)
from forks import child
from helpers import aol, write_video

from aol_ros.action.settings import ExtractorSettings
from aol_ros.action.training import Trainer
from aol_ros.benchmarks.speed import commands, launch
from aol_ros.benchmarks.speed.core import _updating
from aol_ros.cli.benchmark import COMMANDS, extractors
from aol_ros.cli.benchmark.speed import PARTS
from aol_ros.cli.main import main
from aol_ros.recordings.video import Video
from aol_ros.simulation.pretraining_data import simulated_samples
from aol_ros.trajectory.methods import Method

NUMBER = r"-?\d+(?:\.\d+)?|nan|inf"
ROW = re.compile(rf"(\S.*?)((?: +(?:{NUMBER})(?:%|/(?:{NUMBER}))?)+)(?: .*)?")
covered = set()


def covers(command):
    covered.add(command)
    return lambda test: test


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    write_data(folder := tmp_path_factory.mktemp("data"))
    return folder


@pytest.fixture
def printed(data, capsys, monkeypatch, ros_context):
    """Runs a command in this process, so that its constants can be patched."""
    monkeypatch.setattr("aol_ros.live.harness.ros", nullcontext)  # it is running already
    monkeypatch.setattr("aol_ros.live.harness.child", child)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def run(*words, folder=data):
        status = main(["benchmark", *map(str, words), "--data", str(folder)])
        output = capsys.readouterr()
        assert status == 0, output.err
        return output.out

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def shorten(monkeypatch):
    def patch(module, **constants):
        for name, value in constants.items():
            monkeypatch.setattr(f"aol_ros.{module}.{name}", value)

    return patch


def table(text, headings):
    """The figures of each row after the headings, by the words before them."""
    rows = {}
    for row in filter(None, map(ROW.fullmatch, text.splitlines()[headings:])):
        figures = rows[" ".join(row[1].split())] = np.array(re.findall(NUMBER, row[2]), float)
        assert np.isfinite(figures).all(), row[0]
    return rows


def within(low, figures, high):
    return np.size(figures) and np.all((low <= np.array(figures)) & (np.array(figures) <= high))


def test_every_command_and_every_part_of_speed_has_a_test():
    assert covered == set(COMMANDS)
    assert set(TIMINGS) == set(PARTS)


HELD_OUT = {
    **{f"{name}/gt": SAMPLES for name in ("TUD-Campus", "MOT17-04")},
    **{f"{name}/tracker_sort": SAMPLES / 2 for name in ("TUD-Campus", "MOT17-04")},
    **{"0017/gt": 32, "0017/tracker_ciwt": 16},
}


@covers("streams")
@pytest.mark.parametrize(
    ("options", "samples"),
    [
        ((), dict.fromkeys(STREAMS, SAMPLES)),
        (("--set", "eth"), dict.fromkeys(STREAMS[:2], SAMPLES)),
        (("--set", "held-out"), HELD_OUT),
    ],
    ids=["all", "eth", "held-out"],
)
def test_streams_has_a_row_for_each_stream_of_the_set_and_sums_them_up(printed, options, samples):
    rows = table(printed("streams", *options), headings=3)
    mean, worst = rows.pop("geometric mean"), rows.pop("worst")
    assert {name: row[0] for name, row in rows.items()} == samples
    ratios = np.array([row[2:6] for row in rows.values()])
    assert within(0.1, ratios, 10)
    assert mean == pytest.approx([geometric_mean(column) for column in ratios.T], rel=0.01)
    assert worst == pytest.approx(ratios.max(axis=0))


@covers("ablations")
def test_ablations_leaves_out_each_ingredient_in_turn(printed, data, tmp_path):
    (tmp_path / "streams.csv").write_text(
        f"name,tracks,fps,width,height\nbahnhof,{data}/bahnhof_gt/tracks.csv,10,320,240\n"
    )
    rows = table(printed("ablations", folder=tmp_path), headings=1)
    assert list(rows) == ["default", "paper", *(f"without {f.name}" for f in fields(Method))]
    assert within(0.1, list(rows.values()), 10)
    assert len({mean for mean, _ in rows.values()}) > 3


@covers("navigation")
def test_navigation_sets_each_method_beside_the_baselines_and_draws_them(printed, tmp_path):
    write_rows(tmp_path / "places.csv", [("name,tracks,fps",), ("unused,none.txt,10",)])
    rows = ((10 * step, 1, 4 * np.sin(step / 8), 0) for step in range(400))
    write_rows(tmp_path / "eth_ucy" / "biwi_eth.txt", rows, "\t")
    options = "--episodes", 3, "--methods", "frozen", "blind", "present", "--jobs", 1
    picture = tmp_path / "result.png"
    text = printed("navigation", *options, "--picture", picture, folder=tmp_path)
    assert re.findall(r"(.*): (\d) episodes", text) == [
        *(("All", "3"), ("Real crowds", "2"), ("Simulated crowds", "1"))
    ]
    lines = text.splitlines()
    assert [line[:34].strip() for line in lines[2:7]] == [
        *("Blind", "Present positions", "Grid and cloud, frozen"),
        *("As a share of: Present positions", "Grid and cloud, frozen"),
    ]
    blind, present, frozen, shares = (
        np.array(re.findall(NUMBER, lines[n][34:]), float).reshape(-1, 3) for n in (2, 3, 4, 6)
    )
    assert blind[3] == pytest.approx(8.2, abs=0.2)
    assert frozen[2, 0] < blind[2, 0]
    assert shares[3, 0] == pytest.approx(frozen[3, 0] / present[3, 0], abs=0.01)
    assert picture.read_bytes().startswith(b"\x89PNG")
    # The installed script, for worker processes start by importing it.
    script = sys.executable, Path(__file__).parents[1] / "scripts" / "aol", "benchmark"
    words = *script, "navigation", "--data", tmp_path, *options[:-1], 2
    assert subprocess.check_output([*map(str, words)], text=True, timeout=300) == text
    tuned = printed(
        "navigation",
        "--tune",
        "--episodes",
        1,
        "--methods",
        "present",
        "--jobs",
        1,
        folder=tmp_path,
    )
    assert len({line[34:] for line in tuned.splitlines()[1:]}) == 6


@covers("returns")
def test_returns_scores_the_pool_over_the_master_in_both_places(printed, shorten, data, tmp_path):
    shorten("cli.benchmark.returns", PAIRS=[("bahnhof_gt", "night_ocsort")], AFTER_RETURN_S=2.5)
    (tmp_path / "streams.csv").write_text((data / "streams.csv").read_text())
    write_tracks(tmp_path / "bahnhof_gt" / "tracks.csv", 2 * 25)
    write_tracks(tmp_path / "night_ocsort" / "tracks.csv", 2 * 30)
    rows = table(printed("returns", folder=tmp_path), headings=1)
    assert list(rows) == ["bahnhof_gt night_ocsort", "night_ocsort bahnhof_gt", "geometric mean"]
    (mean,) = rows.pop("geometric mean")
    samples, master, pool, ratios = np.transpose(list(rows.values()))
    assert samples.tolist() == [2 * (25 - 19), 2 * (30 - 19)]
    assert within(0.5, [master, pool], 30)
    assert ratios == pytest.approx(pool / master, rel=0.01)
    assert mean == pytest.approx(geometric_mean(ratios), rel=0.01)


@covers("recovery")
def test_recovery_compares_each_kind_of_garbage_with_none(printed, shorten):
    shorten("cli.benchmark.recovery", BEFORE_S=0.5, GARBAGE_S=1, AFTER_S=2.5, SCORED_FROM_S=1)
    rows = table(printed("recovery", "--streams", "night_ocsort"), headings=2)
    ratios, coverages = rows["night_ocsort"].reshape(5, 2).T
    assert ratios[0] == 1 != ratios[-1]
    assert within(0.3, ratios, 3)
    assert within(10, coverages, 100)


@covers("camera")
def test_camera_takes_the_motion_from_videos_and_tables(printed):
    rows = table(printed("camera").replace("1 JAAD", "JAAD"), headings=1)
    assert list(rows) == ["sunnyday_sort", "night_ocsort", "JAAD test clips"]
    samples, blind, seeing = np.transpose(list(rows.values()))
    assert samples.tolist() == [SAMPLES, SAMPLES, 3 * (67 - 27 - 30)]
    assert within(0.1, [blind, seeing], 10)
    assert all(blind != seeing)


@covers("jaad")
def test_jaad_errors_grow_with_the_horizon_and_tuning_lowers_them(printed, shorten):
    shorten("cli.benchmark.jaad", TUNING_STEPS=20)
    text = printed("jaad")
    assert "MSE in 4 windows" in text
    line, frozen, online, tuned = table(text, headings=1).values()
    assert all(0 <= row[0] < row[1] < row[2] < 2000 for row in (line, frozen, online, tuned))
    assert tuned[2] < frozen[2] != online[2]


@covers("tracking")
def test_tracking_shows_who_is_covered_by_each_tracker(printed):
    ((name, (samples, own, sort, *errors)),) = table(printed("tracking"), headings=2).items()
    assert (name, samples, own, sort) == ("ETH-Bahnhof", SAMPLES, 100, 50)
    assert within(0.5, errors, 30)
    assert errors[1] == errors[3] != errors[0]


@covers("eth-ucy")
def test_eth_ucy_has_a_row_for_each_scene_and_their_mean(printed, shorten):
    shorten("cli.benchmark.eth_ucy", STEPS=2, COPIES=1, SCENES=SCENES)
    rows = table(printed("eth-ucy"), headings=1)
    assert list(rows) == [*SCENES, "mean"]
    *scenes, mean = rows.values()
    windows, errors = np.split(np.array(scenes), [1], axis=1)
    assert windows.tolist() == [[6]] * len(SCENES)
    assert within(0.05, errors, 6)
    assert (errors[:, ::2] < errors[:, 1::2]).all()
    assert mean == pytest.approx(errors.mean(axis=0), abs=0.002)


@covers("places")
def test_places_has_a_row_for_each_place_their_mean_and_the_odds(printed):
    scores, odds = printed("places").replace("nan", "0").split("\n\n")
    *places, mean = (rows := table(scores, headings=2)).values()
    assert list(rows) == [*SCENES, "mean"]
    samples, line, one, six, nll, *_ = np.transpose(places)
    assert samples.tolist() == [22] * len(SCENES)
    assert within(0.05, line, 1)
    assert (six < one).all()
    assert mean[:3] == pytest.approx(
        [geometric_mean(one), geometric_mean(six), nll.mean()], abs=0.002
    )
    counts, given, closest = np.loadtxt(odds.splitlines()[1:]).T
    assert counts @ given == pytest.approx(100 * samples.sum(), rel=0.01)
    assert counts @ closest == pytest.approx(100 * samples.sum(), rel=0.01)


@covers("tuning")
def test_tuning_counts_nothing_written_as_the_shipped_weights(printed, shorten, data, tmp_path):
    shorten("simulation.pretraining_data", TUNING_SCENES=4)
    shorten("simulation.augmentation", STREET_SECONDS=3)
    shorten(
        "evaluation.tuning.tuner", MOST_STEPS=40, simulated_samples=simulated_samples.__wrapped__
    )
    frames = {"long_gt": 200, "long_sort": 50, "short_gt": 50}
    write_index(tmp_path / "streams.csv", "name,tracks", zip(frames, frames, strict=True))
    for name, count in frames.items():
        write_tracks(tmp_path / name, count, ids=range(3))
    write_rows(tmp_path / "places.csv", [("name,tracks,fps",), ("line", "line.txt", 2.5)])
    write_rows(tmp_path / "line.txt", ((n, 1, n / 2, np.sin(n / 5)) for n in range(40)), " ")
    own, elsewhere, metres, *_ = printed("tuning", "--frozen", folder=tmp_path).split("\n\n")
    rows = table(own, headings=2)
    assert list(rows) == [*frames, "geometric mean", "worst change"]
    shipped, tuned = np.transpose([rows[name] for name in frames])
    assert tuned[0] < shipped[0]
    assert (tuned[1:].tolist(), own.count("nothing written")) == (shipped[1:].tolist(), 2)
    assert rows["geometric mean"][1] == pytest.approx(geometric_mean(tuned), abs=0.002)
    before, after = table(elsewhere, headings=2)["long_gt on short_gt"]
    assert after != before == shipped[2]
    assert len(set(table(metres, headings=2)["line"])) == 1


@covers("forgetting")
def test_forgetting_has_a_row_for_each_space_and_case(capsys, shorten):
    shorten("cli.benchmark.forgetting", QUIET_S=1, VISITS=1, CASES=[("standing", "walking")])
    assert main(["benchmark", "forgetting", "--batch-size", "16"]) == 0
    rows = table(capsys.readouterr().out, headings=2)
    assert list(rows) == ["image standing walking", "ground standing walking"]
    assert within(0.01, rows["ground standing walking"][:2], 0.5)


@covers("kitti")
def test_kitti_ranges_and_forecasts_labelled_and_tracked_boxes(printed):
    rows = table(printed("kitti"), headings=2)
    assert list(rows) == ["0016 gt", "0016 tracker_ciwt"]
    for people, (boxes, ranging, samples, *errors, _) in zip((2, 1), rows.values(), strict=True):
        assert (boxes, samples, ranging < 5) == (35 * people, 5 * people, True)
        line, ours, ratios = np.reshape(errors, (2, 3)).T
        assert within(0.05, [line, ours], 3)
        assert ratios == pytest.approx(ours / line, rel=0.01)


@covers("hazards")
def test_hazards_has_a_row_for_each_kind_and_sums_them_up(capsys):
    assert main(["benchmark", "hazards", "--scenes", "3"]) == 0
    rows = table(capsys.readouterr().out, headings=1)
    assert list(rows) == ["walker", "missed", "out_of_view", "all"]
    assert rows["all"][0] == sum(row[0] for row in rows.values()) / 2 > 20


@covers("presence")
def test_presence_counts_the_missed_and_the_false_among_the_near(printed):
    rows = table(printed("presence"), headings=2)
    assert {"MOT15, tuned on", "MOT15, held out"} <= set(rows)  # KITTI's people are too far
    for labels, detected, tracked, *false in rows.values():
        assert (labels > 0, detected >= tracked) == (True, True)
        assert within(0, [detected, *false], 100)


@covers("live")
def test_live_plays_a_stream_into_the_nodes_and_scores_their_answers(printed, shorten, tmp_path):
    # The demo's test has the others too.
    shorten("cli.support.live", READY=["predictor", "visualizer"])
    text = printed("live", "--out", tmp_path / "overlay.mp4")
    assert re.search(rf"Answered \d+ of {FRAMES} messages", text)
    errors = dict(re.findall(r"  (\S.*?) +([\d.]+) px", text))
    assert list(errors) == ["constant velocity", "frozen network", "AOL, offline", "AOL, live"]
    assert within(0.5, np.array(list(errors.values()), float), 30)
    assert Video(tmp_path / "overlay.mp4").count_frames()


@covers("jhmdb")
def test_jhmdb_scores_each_recipe_and_the_actors_box(printed, shorten, data, inception):
    shorten("cli.benchmark.jhmdb", Trainer=partial(Trainer, effort=0.001), OBSERVE=0.3)
    shorten("benchmarks.actions", STEPS_AHEAD=(1, 2))
    text = printed("jhmdb", "--recipes", "default", "linear", "--cache", data / "cache")
    rows = table(text, headings=2)
    assert list(rows) == ["default, whole frame", "default, actor's box", "linear"]
    assert [len(row) for row in rows.values()] == [6, 6, 8]
    assert rows["default, whole frame"][-2] == rows["default, actor's box"][-2] == 100
    assert rows["linear"][6:].all()
    assert len(re.findall(r"splits: [\d.]+, [\d.]+, [\d.]+$", text, re.MULTILINE)) == 3


@covers("ut")
def test_ut_scores_the_labels_and_the_false_alarms(printed, data, inception):
    rows = table(printed("ut", "--cache", data / "cache"), headings=2)
    assert list(rows) == ["default", "trained with background clips", "trained without"]
    accuracies, *alarms = rows.values()
    assert (len(accuracies), accuracies[-1]) == (6, 100)
    assert all(0 < rightly <= labelled <= 100 for _, labelled, rightly in alarms)
    assert alarms[0][0] <= alarms[1][0]


@covers("labels")
def test_labels_scores_each_part(printed, shorten, tmp_path):
    write_data(tmp_path)
    shorten("cli.benchmark.labels", FALLS=10, NO_FALLS=("sits",))
    rows = [(n, 1, max(0, n - 20) ** 2 / 200, 0) for n in range(45)] + [
        (n, 3, 9, 9) for n in range(45)
    ]
    write_rows(tmp_path / "places" / "crossroads.txt", rows, "\t")
    write_rows(
        tmp_path / "places.csv", [("name,tracks,fps",), ("crossroads,places/crossroads.txt,10",)]
    )
    write_rows(
        tmp_path / "places" / "crossroads_labels.csv", zip(["id,label", "1,starting", "3,waiting"])
    )
    for video in (tmp_path / "jaad" / "gt").iterdir():  # a plain walk, which gets a label
        write_rows(video, ((n, 0, 20 + 3 * n, 80, 40, 100, 1) for n in range(1, 68)))
    write_video(tmp_path / "jaad" / "video" / "video_3.mp4", frames=67)
    found = table(printed("labels", folder=tmp_path), headings=0)
    labelled, right, _, lead, false_starts = found["crossroads, everyone"]
    assert (labelled, right, lead >= 0.1, false_starts) == (1, 1, True, 0)
    assert found["KITTI, with odometry"][1] > 0.8
    assert found["ETH-Bahnhof/gt"].sum() == pytest.approx(100, abs=0.1)
    assert within(0, found["JAAD, clips, video"], 1)
    assert within(1, found["calibrated"][0], 10)


@covers("crossing")
def test_crossing_scores_eleven_windows_of_each_person(printed, tmp_path):
    jaad = tmp_path / "jaad"
    write_index(jaad / "index.csv", "video,split,boxes", [("v", "test", 9)], (30, 480, 200))
    tracks = [
        "video,id,label,crossing,crossing_point",
        "v,0,pedestrian,1,77",
        "v,1,pedestrian,0,77",
    ]
    write_rows(jaad / "tracks.csv", zip([*tracks, "v,2,people,,"]))
    write_tracks(jaad / "gt" / "v.csv", 80, 30, range(3))
    write_behaviours(jaad / "labels" / "v.csv", 80)
    text = printed("crossing", folder=tmp_path)
    windows, *_, area = map(float, text.splitlines()[1].split(":")[1].split())
    assert (windows, within(0, area, 1), "in 0.0% of the windows" in text) == (22, True, True)


@covers("unfamiliar")
def test_unfamiliar_finds_no_film_action_in_pictures_of_a_wall(printed, shorten, inception):
    shorten("benchmarks.unfamiliar", STRIDE=8)
    rows = table(printed("unfamiliar"), headings=1)
    assert len(rows) == 4
    assert all(frames > 0 == wrong for frames, wrong in rows.values())


@covers("extractors")
def test_extractors_times_each_backbone(shorten, capsys, inception, xclip):
    shorten("benchmarks.speed.core", ROUNDS=1, ROUND_S=0)
    extractors.run(Namespace(backbone="both", xclip=str(xclip)))
    rows = table(capsys.readouterr().out, headings=1)
    assert list(rows) == ["inception", "xclip", "both"]
    assert all(0 < crowded <= alone <= 15 for *_, alone, crowded in rows.values())


TIMINGS = {
    "latency": [
        *(
            "latency, p50 / echo",
            "latency, p50 / frozen",
            "latency, p99 / echo",
            "latency, p99 / frozen",
        ),
        *("ground_predictions, p50 / echo", "forecast_cloud, p50 / echo") * 2,
        *("first answer / limit", "predictor's memory / limit"),
    ],
    "pools": ["LSTM pool / the paper's loop", "whole step / the paper's loop"],
    "scaling": [
        f"{what}, {size}"
        for size in ("500 people / 50", "pool of 100 / 10")
        for what in ("step", "memory")
    ],
    "inception": ["Inception / torch in fp32"],
    "video": [f"X-CLIP, {count} frames / transformers in fp32" for count in (8, 4)],
    "actions": [
        "pedestrian labels / a frame",
        "shipped action model / rerun 3 s",
        "paper's action model / rerun 3 s",
    ],
    "camera": ["camera motion / full size", "forecast error with it / full size"],
    "predict": ["aol predict / the recording", "aol predict --frozen / the recording"] * 2,
    "commands": ["convert / a tenth"],
    "footprint": [
        "idle visualizer / limit",
        *("720p images, best effort / sent", "720p images, reliable / sent"),
        "aol --help / limit",
    ],
    "launch": [
        *(f"launch: {name} / limit" for name in (*launch.NODES, "all nodes")),
        *("clouds / detections sent", "actions / detections sent", "camera motion known / played"),
    ],
}


@covers("speed")
@pytest.mark.parametrize("part", TIMINGS)
def test_speed_sets_each_figure_beside_another(printed, shorten, request, part):
    if part == "inception":
        request.getfixturevalue("inception")
    if part == "video":
        tiny = ExtractorSettings(xclip=str(request.getfixturevalue("xclip")), device="cpu")
        shorten("benchmarks.speed.extractors", SETTINGS=tiny)
    if part == "predict":  # forked, and said to take a second
        shorten("cli.benchmark.speed", _seconds=lambda *words: 1 + aol(*words).returncode)
    converting = {"convert": commands.COMMANDS["convert"]}
    shorten("benchmarks.speed.commands", SHORT_S=0.2, TIMES=2, COMMANDS=converting)
    core, nodes = "benchmarks.speed.core", "benchmarks.speed.nodes"
    shorten(core, ROUNDS=1, ROUND_S=0, PEOPLE=5, FPS=5, WARM_UP_FRAMES=8, ACTORS=1)
    shorten(core, _updating=lambda model, features, _frames: _updating(model, features, 3))
    shorten(nodes, WARM_UP_S=0.1, TURN_S=0.2, TURNS=1, IDLE_S=0.2, IMAGES=10)
    shorten(nodes, READY={"visualizer": "image/compressed"})
    shorten("benchmarks.speed.launch", WARM_UP_S=0.3, MEASURED_S=0.4, DRAIN_S=0.2)
    _, *lines = printed("speed", "--only", part).splitlines()
    assert [line[:42].strip() for line in lines] == TIMINGS[part]
    for line in lines:  # how large they are is up to the machine
        ours, beside, ratio = map(float, re.findall(NUMBER, line[42:])[:3])
        assert (0 <= ours < np.inf, 0 < beside < np.inf) == (True, True)
        low, high = (ours - 0.005) / (beside + 0.005), (ours + 0.005) / (beside - 0.005)
        assert low - 0.005 <= ratio <= high + 0.005
