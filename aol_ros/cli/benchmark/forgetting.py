"""aol benchmark forgetting"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from aol_ros.benchmarks.forgetting import VISITORS, stays, visitors_errors
from aol_ros.cli.support.options import add_settings, read_settings
from aol_ros.trajectory.forecaster import load_forecasters
from aol_ros.trajectory.settings import ForecasterSettings

QUIET_S, VISITS = 60.0, 2
CASES = [(usual, v) for usual in ("standing", "walking") for v in VISITORS if v != usual]


def configure(parser: ArgumentParser) -> None:
    add_settings(parser, ForecasterSettings)


def run(options: Namespace) -> None:
    settings = read_settings(options, ForecasterSettings)
    print(f"{'':27} {'error':>17} {'NLL':>17}")
    print(f"{'space':7} {'among':9} {'visitor':9}", *(f"{x:>8}" for x in ("frozen", "AOL") * 2))
    for space in ("image", "ground"):
        for usual, visitor in CASES:
            people = stays(usual, visitor, QUIET_S, VISITS, settings.seed)
            errors, surprises = zip(
                *(
                    visitors_errors(load_forecasters(variant, [space])[space], people)
                    for variant in (replace(settings, frozen=True), settings)
                ),
                strict=True,
            )
            figures = (f"{figure:8.3f}" for figure in errors + surprises)
            print(f"{space:7} {usual:9} {visitor:9}", *figures, flush=True)
