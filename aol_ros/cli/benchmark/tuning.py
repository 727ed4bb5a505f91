"""aol benchmark tuning"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import numpy as np
from torch import nn

from aol_ros.benchmarks.tuning import Halves, halves_in_metres, halves_in_pixels, next_elsewhere
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress
from aol_ros.evaluation.tuning.tuner import tune
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

SETS = {"pixels": ("motion", halves_in_pixels), "metres": ("ground", halves_in_metres)}


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--set", choices=SETS, help="only streams.csv, or only places.csv")
    parser.add_argument("--frozen", action="store_true", help="do not also score with learning on")


def run(options: Namespace) -> None:
    for title in [options.set] if options.set else SETS:
        network, read = SETS[title]
        ways = ["frozen"] if options.frozen else ["frozen", "learning"]
        _run_set(title, load_network(network), list(read(options.data)), ways)


def _run_set(title: str, shipped: nn.Module, streams: Sequence[Halves], ways: list[str]) -> None:
    def ratios(network: nn.Module, stream: Halves) -> list[float]:
        variants = (ForecasterSettings(frozen=way == "frozen") for way in ways)
        return [stream.ratio(Forecaster(network, each)) for each in variants]

    def print_heading(text: str) -> None:
        print(f"{text:34}", *(f"{way:>17}" for way in ways))
        print(f"{'':34}", *[f"{'shipped':>8} {'tuned':>8}"] * len(ways))

    print_heading(f"In {title}, on the second half")
    before, written, rows = {each.name: ratios(shipped, each) for each in streams}, {}, []
    for index, stream in enumerate(streams):
        trial, objections = tune(shipped, [stream.first], ForecasterSettings(), progress)
        after = before[stream.name]
        if trial and not objections:
            written[index], after = trial.network, ratios(trial.network, stream)
        rows.append(np.transpose([before[stream.name], after]))
        note = f"nothing written: {'; '.join(objections)}" if objections else ""
        _print_row(stream.name, rows[-1], note)
    _print_summary(rows)

    print_heading("On another stream's second half")
    rows = []
    for index, network in written.items():
        if other := next_elsewhere(streams, index):
            rows.append(np.transpose([before[other.name], ratios(network, other)]))
            _print_row(f"{streams[index].name} on {other.name}", rows[-1])
    _print_summary(rows)


def _print_row(name: str, ratios: np.ndarray, note: str = "") -> None:
    cells = (f"{ratio:8.3f}" for ratio in ratios.ravel())
    print(" ".join([f"{name:34}", *cells, note]).rstrip(), flush=True)


def _print_summary(rows: list[np.ndarray]) -> None:
    if rows:
        _print_row("geometric mean", np.exp(np.log(rows).mean(axis=0)))
        print(f"{'worst change':34}", *(f"{x:17.3f}" for x in np.diff(rows).max(axis=0).ravel()))
    print(flush=True)
