"""Comparisons as a table in the terminal."""

from collections.abc import Iterable, Sequence

import numpy as np

from aol_ros.cli.support.progress import progress
from aol_ros.evaluation.comparison import LINE, ORACLE_NOTE, Comparison
from aol_ros.people.frames import Frame


def show_pass(frames: Sequence[Frame], title: str) -> Iterable[Frame]:
    return progress(frames, title, "frame")


def print_comparisons(comparisons: Sequence[Comparison]) -> None:
    methods = [method for method in comparisons[0].paths if method != LINE]
    width = max(14, *(len(each.name) for each in comparisons))
    print(f"\n{'':{width}} {'':8} {'straight':>9} {'error over the line':>{9 * len(methods) - 1}}")
    print(f"{'':{width}} {'samples':>8} {'line, px':>9}", *(f"{m:>8}" for m in methods), "  in 90%")
    ratios = np.array([[each.ratio(method) for method in methods] for each in comparisons])
    for each, row in zip(comparisons, ratios, strict=True):
        start = f"{each.name:{width}} {each.run.found.sum():8} {each.distances(LINE).mean():9.2f}"
        print(start, *(f"{ratio:8.3f}" for ratio in row), f"{each.coverage:8.1%}")
    if len(comparisons) > 1:
        means = np.exp(np.log(ratios).mean(axis=0))
        for name, row in (("geometric mean", means), ("worst", ratios.max(axis=0))):
            print(f"{name:{width + 19}}", *(f"{ratio:8.3f}" for ratio in row))
    print(ORACLE_NOTE)
