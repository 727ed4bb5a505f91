"""aol benchmark crossing"""

from argparse import ArgumentParser, Namespace

import numpy as np

from aol_ros.action.pedestrians.classes import CROSSING_NOTICE_S, soon
from aol_ros.action.pedestrians.model import PedestrianModel
from aol_ros.benchmarks.crossing import (
    THRESHOLD,
    CrossingScore,
    live_odds,
    read_tracks,
    window_odds,
    windows_of,
)
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.common.errors import InputError
from aol_ros.recordings.behaviours import read_behaviours
from aol_ros.recordings.datasets import video_streams

BINS = 5


def configure(parser: ArgumentParser) -> None:
    add_data(parser)


def run(options: Namespace) -> None:
    model, tracks = PedestrianModel.load(), read_tracks(options.data)
    windows, brief, whole, every_frame = [], [], [], []
    for video in progress(video_streams(options.data, "jaad", ["test"]), "JAAD", "video"):
        behaviours, live = read_behaviours(video), live_odds(list(video.open()), model)
        own = list(windows_of([row for row in tracks if row["video"] == video.name], behaviours))
        windows += own
        brief += window_odds(video, own, model)
        whole += [live.get((window.end, window.id), np.nan) for window in own]
        for name, (frames, _, crossing) in behaviours.items():
            truths = zip(
                frames.tolist(), soon(crossing == 1, CROSSING_NOTICE_S * video.fps), strict=True
            )
            every_frame += [(live.get((frame, name), np.nan), truth) for frame, truth in truths]
    if not windows:
        raise InputError(f"{options.data / 'jaad'}: has no test track that is long enough")

    truth, behavioural = np.array([(each.crosses, each.behavioural) for each in windows]).T
    print(f"{'':40}", *(f"{x:>8}" for x in ("windows", "accuracy", "AUC", "F1", "ROC area")))
    for people, chosen in (("all", np.ones_like(truth)), ("behavioural", behavioural)):
        for seen, odds, threshold in (
            ("16 frames", brief, THRESHOLD),
            ("16 frames", brief, 0.5),
            ("the whole past", whole, THRESHOLD),
        ):
            score = CrossingScore.of(truth[chosen], np.nan_to_num(odds)[chosen], threshold)
            title = f"{people}, {seen}, over {threshold}:"
            print(f"{title:40} {chosen.sum():8}", *(f"{figure:8.3f}" for figure in score))
    print(f"NaN, which counts as 0, in {np.isnan(brief).mean():.1%} of the windows")
    _print_reliability(*np.transpose(every_frame))


def _print_reliability(odds: np.ndarray, truths: np.ndarray) -> None:
    print(f"\n{'frames':>8} {'given, %':>9} {'crossed, %':>11}")
    bins = np.minimum(np.floor(odds * BINS), BINS - 1)
    for own in (bins == index for index in range(BINS)):
        if own.any():
            print(f"{own.sum():8} {100 * odds[own].mean():9.1f} {100 * truths[own].mean():11.1f}")
