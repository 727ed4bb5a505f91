"""aol benchmark speed"""

import subprocess
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import cv2
import numpy as np

from aol_ros.benchmarks.plaza import SIZE
from aol_ros.benchmarks.speed import commands, core, extractors, launch, nodes
from aol_ros.benchmarks.speed.baselines import FullSizeMotion
from aol_ros.benchmarks.speed.core import Timing
from aol_ros.benchmarks.streams import named_stream
from aol_ros.cli.support.options import add_data
from aol_ros.common.errors import InputError
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.geometry.camera_motion import MotionEstimator
from aol_ros.live.processes import AOL
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.video import Video
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.state.file import State, StateFile

FILMED, AT_30_HZ = "sunnyday_sort", "night_ocsort"


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))


def run(options: Namespace) -> None:
    cv2.setNumThreads(1)
    print(f"{'work / beside':42} {'ours':>8} {'beside':>8} {'':3} {'ratio':>7} {'inverse':>8}")
    for part in options.only:
        for pair in PARTS[part](options.data):
            ratio = pair.ours / pair.beside
            figures = f"{pair.ours:8.2f} {pair.beside:8.2f} {pair.unit:3} {ratio:7.2f}"
            print(
                f"{pair.work:42} {figures} {1 / (ratio or np.nan):8.1f}  {pair.remark}", flush=True
            )


def _latency(_data: Path) -> Iterator[Timing]:
    full = {"image": core.full_forecaster(), "ground": core.full_forecaster("ground")}
    with TemporaryDirectory() as folder:
        states = {name: Path(folder, name) for name in nodes.PREDICTORS}
        for path in states.values():
            with StateFile(path) as file:
                file.save(State.of(full))
        delays, start_up, megabytes = nodes.latencies(core.PEOPLE, states)
    ours, echo = delays["learning"], delays["echo"]["predictions"]
    for rank in (50, 99):
        for name, beside in (("echo", echo), ("frozen", delays["frozen"]["predictions"])):
            pair = np.percentile([ours["predictions"], beside], rank, axis=1)
            yield Timing(f"latency, p{rank} / {name}", *pair)
    for name, remark in (("learning", "after pixels"), ("metres", "with no reader of pixels")):
        for topic in nodes.IN_METRES:
            median, beside = np.median([delays[name][topic], echo], axis=1)
            yield Timing(f"{topic}, p50 / echo", median, beside, remark=remark)
    yield Timing("first answer / limit", start_up, 4, "s")
    yield Timing("predictor's memory / limit", megabytes, 500, "MB")


def _footprint(_data: Path) -> Iterator[Timing]:
    for name, load in nodes.idle_loads().items():
        yield Timing(f"idle {name} / limit", 100 * load, 2, "%")
    for name in ("best effort", "reliable"):
        count = nodes.images_delivered(reliable=name == "reliable")
        yield Timing(f"720p images, {name} / sent", count, nodes.IMAGES, "")
    yield Timing("aol --help / limit", _seconds("--help"), 0.5, "s")


def _camera_motion(data: Path) -> Iterator[Timing]:
    yield from core.camera_motion(_images(data))
    errors = []
    for estimator in (MotionEstimator, FullSizeMotion):
        pipeline = Pipeline()
        pipeline.motion_estimator = estimator()
        frames = list(pipeline.frames(named_stream(data, FILMED).open(_video(data))))
        answers = Forecaster(load_network(), ForecasterSettings()).replay(frames)
        errors.append(score.error if (score := GroundTruth(frames).score(answers)) else np.nan)
    yield Timing("forecast error with it / full size", errors[0], errors[1], "px")


def _predict(data: Path) -> Iterator[Timing]:
    stream = named_stream(data, AT_30_HZ)
    camera = "--fps", str(stream.fps), "--size", str(stream.size)
    rows, frames = (tracks := stream.open()).rows, len(tracks)
    for repeats in (1, 8):  # start-up counts, and is a large part of a short run
        with TemporaryDirectory() as folder:
            shift = np.r_[frames, 1 + rows[:, 1].max(), np.zeros(5)]
            np.savetxt(
                f"{folder}/in", np.vstack([rows + n * shift for n in range(repeats)]), "%g", ","
            )
            for words in (["predict"], ["predict", "--frozen"]):
                took = _seconds(*words, f"{folder}/in", *camera, "--out", f"{folder}/out")
                length = repeats * frames / stream.fps
                yield Timing(f"aol {' '.join(words)} / the recording", took, length, "s")


def _video(data: Path) -> Video:
    if (path := named_stream(data, FILMED).video) is None:
        raise InputError(f"{data}: {FILMED} has no video")
    return Video(path)


def _images(data: Path) -> list[np.ndarray]:
    return [cv2.resize(image, SIZE) for image in islice(_video(data), 64)]


def _seconds(*arguments: str) -> float:
    started = perf_counter()
    subprocess.run([*AOL, *arguments], check=True, capture_output=True)
    return perf_counter() - started


PARTS = {
    "latency": _latency,
    "pools": lambda _: core.pools(),
    "scaling": lambda _: core.scaling(),
    "inception": lambda data: extractors.inception(_images(data)),
    "video": lambda data: extractors.video(_images(data)),
    "actions": lambda _: core.actions(),
    "camera": _camera_motion,
    "predict": _predict,
    "commands": lambda _: commands.commands(),
    "footprint": _footprint,
    "launch": lambda _: launch.launch(),
}
