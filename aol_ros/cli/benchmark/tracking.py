"""aol benchmark tracking"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import numpy as np

from aol_ros.benchmarks.streams import sequence_streams
from aol_ros.benchmarks.tracking import errors_against_labels
from aol_ros.cli.support.comparisons import show_pass
from aol_ros.cli.support.options import add_data
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

INPUTS = {"own": "det_frcnn.csv", "SORT": "tracker_sort.csv"}


def configure(parser: ArgumentParser) -> None:
    add_data(parser)


def run(options: Namespace) -> None:
    network = load_network()
    print(f"{'':14} {'':7} {'covered':>17} {'px where covered':>17} {'px where both are':>17}")
    print(f"{'':14} {'samples':>7}", *(f"{name:>8}" for name in [*INPUTS] * 3))
    for stream in sequence_streams(options.data, "mot15"):
        if not stream.name.startswith("ETH"):
            continue
        labels, passes = stream.frames(), []
        for file in INPUTS.values():
            frames = replace(stream, tracks=stream.tracks.with_name(file)).frames()
            forecaster = Forecaster(network, ForecasterSettings())
            answers = forecaster.replay(show_pass(frames, stream.name))
            passes.append(errors_against_labels(labels, answers))
        errors = np.array(passes)
        covered = np.isfinite(errors)
        means = np.r_[np.nanmean(errors, axis=1), errors[:, covered.all(axis=0)].mean(axis=1)]
        shares = (f"{share:8.1%}" for share in covered.mean(axis=1))
        print(f"{stream.name:14} {errors.shape[1]:7}", *shares, *(f"{px:8.2f}" for px in means))
