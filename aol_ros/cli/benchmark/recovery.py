"""aol benchmark recovery"""

from argparse import ArgumentParser, Namespace
from itertools import islice

import numpy as np

from aol_ros.benchmarks.garbage import KINDS, garbage
from aol_ros.benchmarks.splicing import splice
from aol_ros.benchmarks.streams import named_stream
from aol_ros.cli.support.comparisons import show_pass
from aol_ros.cli.support.options import add_data
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

STREAMS = ("bahnhof_sort", "pedcross_gt", "kitti19_ciwt")
BEFORE_S, GARBAGE_S, AFTER_S = 30, 60, 21
SCORED_FROM_S = 10


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--streams", nargs="+", default=STREAMS, metavar="NAME")


def run(options: Namespace) -> None:
    network, rng = load_network(), np.random.default_rng(0)
    print("10 to 20 s after the garbage: error over an undisturbed run's, and share in 90% ellipse")
    print(f"{'':14}", *(f"{kind:>12}" for kind in ("none", *KINDS)))
    for stream in (named_stream(options.data, name) for name in options.streams):
        frames, fps = stream.frames(), stream.fps
        cut, end = round(BEFORE_S * fps), round((BEFORE_S + AFTER_S) * fps)
        minutes = [
            list(islice(garbage(k, fps, stream.size, rng), round(GARBAGE_S * fps))) for k in KINDS
        ]
        scores = []
        for middle in ([], *minutes):
            joined, _ = splice(filter(None, [frames[:cut], middle, frames[cut:end]]))
            truth = GroundTruth(joined[-round((AFTER_S - SCORED_FROM_S + 1) * fps) :])
            forecaster = Forecaster(network, ForecasterSettings())
            scores.append(truth.score(forecaster.replay(show_pass(joined, stream.name))))
        found = [score for score in scores if score]
        cells = (f"{score.error / found[0].error:7.3f} {score.coverage:4.0%}" for score in found)
        print(f"{stream.name:14}", *cells, flush=True)
