"""aol benchmark streams"""

from argparse import ArgumentParser, Namespace

from aol_ros.benchmarks.streams import benchmark_streams, eth_streams, held_out_streams
from aol_ros.cli.support.comparisons import print_comparisons, show_pass
from aol_ros.cli.support.options import add_data, add_settings, read_settings
from aol_ros.common.errors import InputError
from aol_ros.evaluation.comparison import compare
from aol_ros.trajectory.networks.loading import configured_network
from aol_ros.trajectory.settings import ForecasterSettings

SETS = {"all": benchmark_streams, "eth": eth_streams, "held-out": held_out_streams}


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    text = "streams.csv, its ETH streams, or sequences that nothing was tuned on (default: all)"
    parser.add_argument("--set", choices=SETS, default="all", help=text)
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings = read_settings(options, ForecasterSettings)
    network = configured_network(settings, on_ground=False)
    comparisons = []
    for stream in SETS[options.set](options.data):
        comparison = compare(stream.name, stream.frames(), network, settings, show_pass)
        if not comparison or comparison.missing:
            raise InputError(f"{stream.tracks}: needs tracks of 2 s, with every box usable")
        comparisons.append(comparison)
    print_comparisons(comparisons)
