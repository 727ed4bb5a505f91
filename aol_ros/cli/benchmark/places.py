"""aol benchmark places"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import numpy as np

from aol_ros.benchmarks.places import (
    PlaceProtocol,
    PlaceScore,
    held_out_places,
    listed_places,
    reliability,
)
from aol_ros.cli.support.options import add_data, add_settings, read_settings
from aol_ros.cli.support.recordings import progress_through
from aol_ros.common.errors import InputError
from aol_ros.pipeline import InMetres, Pipeline
from aol_ros.trajectory.forecaster import load_forecasters
from aol_ros.trajectory.settings import ForecasterSettings

SETS = {"all": listed_places, "held-out": held_out_places}
COLUMNS = "one/line", "six/line", "NLL"


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    text = "places.csv, or tracks that nothing was tuned on (default: all)"
    parser.add_argument("--set", choices=SETS, default="all", help=text)
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings, places = read_settings(options, ForecasterSettings), SETS[options.set](options.data)
    print(f"{'':29} {'frozen':>26} {'AOL':>26} {'in the 90% ellipse, %':>26}")
    _print_row(f"{'':12} {'samples':>7} {'line, m':>8}", *COLUMNS * 2, "all", "standing", "walking")
    scores: list[PlaceScore] = []
    figures = []
    for name, recording in places.items():
        if not len(protocol := PlaceProtocol(recording)):
            raise InputError(f"{name}: has no track of 4.4 s")
        frozen, learning = (
            protocol.score(
                Pipeline(load_forecasters(variant, ["ground"])).run(
                    progress_through(recording, name), InMetres
                )
            )
            for variant in (replace(settings, frozen=True), settings)
        )
        scores.append(learning)
        figures.append([(each.ratio, each.modes_ratio, each.nll) for each in (frozen, learning)])
        _print_row(
            f"{name:12} {len(protocol):7} {protocol.line_error:8.3f}",
            *(f"{figure:.3f}" for figure in np.ravel(figures[-1])),
            *(f"{100 * share:.1f}" for share in learning.coverage),
        )
    ratios, nll = np.split(np.array(figures), [2], axis=-1)
    means = np.hstack([np.exp(np.log(ratios).mean(axis=0)), nll.mean(axis=0)])
    _print_row(f"{'mean':29}", *(f"{figure:.3f}" for figure in means.ravel()))

    print(f"\n{'futures':>8} {'given, %':>9} {'closest, %':>11}")
    for count, given, hits in reliability(scores):
        print(f"{count:8} {100 * given:9.1f} {100 * hits:11.1f}")


def _print_row(start: str, *cells: str) -> None:
    print(start, *(f"{cell:>8}" for cell in cells), flush=True)
