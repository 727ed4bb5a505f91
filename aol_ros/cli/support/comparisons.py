"""Verdicts and comparisons in the terminal."""

from collections.abc import Iterable, Sequence
from textwrap import fill

import numpy as np

from aol_ros.cli.support.progress import progress
from aol_ros.evaluation.comparison import LINE, Comparison
from aol_ros.evaluation.verdict import QUESTIONS, Verdict
from aol_ros.people.frames import Frame

WIDTH = 100


def show_pass(frames: Sequence[Frame], title: str) -> Iterable[Frame]:
    return progress(frames, title, "frame")


def print_verdict(subject: str, verdict: Verdict, notes: Iterable[str]) -> None:
    print(f"Verdict on {subject} (people: {verdict.people}, samples: {verdict.samples})")
    for key, finding in verdict.findings.items():
        print(f"  {QUESTIONS[key]} {finding.answer}\n      {finding.evidence}")
    for note in notes:
        print(
            fill(note, WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
        )


def print_comparisons(comparisons: Sequence[Comparison]) -> None:
    first = comparisons[0]
    methods = [method for method in first.paths if method != LINE]
    width = max(14, *(len(each.name) for each in comparisons))
    line, digits = f"line, {first.unit}", 2 if first.unit == "px" else 3
    print(f"\n{'':{width}} {'':8} {'straight':>9} {'error over the line':>{9 * len(methods) - 1}}")
    print(f"{'':{width}} {'samples':>8} {line:>9}", *(f"{m:>8}" for m in methods), "  in 90%")
    ratios = np.array([[each.ratio(method) for method in methods] for each in comparisons])
    for each, row in zip(comparisons, ratios, strict=True):
        start = f"{each.name:{width}} {len(each.keys):8} {each.error(LINE):9.{digits}f}"
        print(start, *(f"{ratio:8.3f}" for ratio in row), f"{each.coverage:8.1%}")
    if len(comparisons) > 1:
        means = np.exp(np.log(ratios).mean(axis=0))
        for name, row in (("geometric mean", means), ("worst", ratios.max(axis=0))):
            print(f"{name:{width + 19}}", *(f"{ratio:8.3f}" for ratio in row))
    print(first.footnote)
