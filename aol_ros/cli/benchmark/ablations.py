"""aol benchmark ablations"""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from statistics import geometric_mean

from aol_ros.benchmarks.streams import eth_streams
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.methods import METHODS, Method
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings


def configure(parser: ArgumentParser) -> None:
    add_data(parser)


def run(options: Namespace) -> None:
    recordings = [stream.frames() for stream in eth_streams(options.data)]
    network, settings = load_network(), ForecasterSettings()
    variants = {name: METHODS[name] for name in ("default", "paper")}
    variants |= {f"without {f.name}": Method(**{f.name: False}) for f in fields(Method)}
    print(f"{'error over the line':28} {'mean':>7} {'worst':>7}")
    for name, method in variants.items():
        scores = (
            GroundTruth(frames).score(Forecaster(network, settings, method).replay(frames))
            for frames in progress(recordings, name, "stream")
        )
        ratios = [score.ratio for score in scores if score]
        print(f"{name:28} {geometric_mean(ratios):7.3f} {max(ratios):7.3f}", flush=True)
