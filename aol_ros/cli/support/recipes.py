"""The table that the two action benchmarks print."""

from argparse import ArgumentParser
from collections.abc import Sequence

import numpy as np

from aol_ros.action.recipes import RECIPES
from aol_ros.action.training import Trainer
from aol_ros.benchmarks.actions import (
    FRACTIONS,
    STEPS_AHEAD,
    Split,
    accuracy,
    generation_error,
)
from aol_ros.cli.support.features import add_cache
from aol_ros.cli.support.options import add_data
from aol_ros.cli.support.progress import progress


def add_recipes(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument(
        "--recipes",
        nargs="+",
        default=["default"],
        choices=RECIPES,
        metavar="NAME",
        help=f"any of {', '.join(RECIPES)} (default: default)",
    )
    add_cache(parser)


def print_heading() -> None:
    print(f"{'':36}accuracy in % at the share seen       generated / repeated")
    shares = "".join(f"{part:6.0%}" for part in FRACTIONS)
    print(f"{'':32}{shares}   " + "".join(f"{step:4} ahead" for step in STEPS_AHEAD))


def print_row(name: str, trainer: Trainer, splits: Sequence[Split]) -> None:
    """Means over the splits, then each split's accuracy under the protocol if they are few."""
    accuracies, errors = [], []
    for split in progress(splits, name, "split"):
        recognizer = trainer.fit(split.train)
        accuracies.append(100 * accuracy(recognizer, trainer.classes, split.test))
        if recognizer.generator:
            errors.append(generation_error(recognizer.generator, split.test, trainer.observe))
    row = f"{name:32}" + "".join(f"{value:6.1f}" for value in np.mean(accuracies, axis=0))
    if errors:
        row += "   " + "".join(f"{value:10.2f}" for value in np.mean(errors, axis=0))
    if 1 < len(splits) <= 3:
        column = FRACTIONS.index(trainer.observe)
        row += "   splits: " + ", ".join(f"{each[column]:.1f}" for each in accuracies)
    print(row, flush=True)
