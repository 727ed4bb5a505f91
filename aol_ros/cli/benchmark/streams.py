"""aol benchmark streams"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from statistics import geometric_mean

from aol_ros.cli.options import add_data, add_settings, read_settings
from aol_ros.errors import InputError
from aol_ros.evaluation.offline import run_offline
from aol_ros.evaluation.scoring import Outcome
from aol_ros.recordings.datasets import benchmark_streams, held_out_streams
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.weights import load_network


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument(
        "--held-out", action="store_true", help="sequences that nothing was tuned on"
    )
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings = read_settings(options, ForecasterSettings)
    network = load_network(settings.weights)
    streams = (held_out_streams if options.held_out else benchmark_streams)(options.data)
    print(f"{'stream':32} {'samples':>8} {'line px':>8} {'frozen':>8} {'AOL':>8}")
    ratios = []
    for stream in streams:
        frames = list(stream.open())
        outcome = Outcome(frames)
        frozen, adapted = (
            outcome.score(run_offline(Forecaster(network, variant), frames))
            for variant in (replace(settings, frozen=True), settings)
        )
        if not frozen or not adapted or adapted.missing or not adapted.line_error:
            raise InputError(f"{stream.tracks}: needs moving tracks of 2 s, with every box usable")
        ratios.append((frozen.ratio, adapted.ratio))
        figures = f"{adapted.line_error:8.2f} {frozen.ratio:8.3f} {adapted.ratio:8.3f}"
        print(f"{stream.name:32} {adapted.samples:8} {figures}", flush=True)
    for name, summary in (("geometric mean", geometric_mean), ("worst", max)):
        print(f"{name:50}", *(f"{summary(column):8.3f}" for column in zip(*ratios, strict=True)))
