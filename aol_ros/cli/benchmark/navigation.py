"""aol benchmark navigation"""

import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from aol_ros.benchmarks.navigation.episodes import SIMULATED, Shift, plan_shifts, read_tracks
from aol_ros.benchmarks.navigation.methods import APPROACHES, TRIALS, Approach
from aol_ros.benchmarks.navigation.picture import draw_result
from aol_ros.benchmarks.navigation.scores import Bootstrap, Outcome, drive_all, tuning_cost
from aol_ros.cli.support.options import add_data, count
from aol_ros.cli.support.progress import progress
from aol_ros.common.files import staged

BASELINES = ("present", "kalman")
COLUMNS = ("collisions, %", "warned, %", "within 0.5 m, s", "time to goal, s", "timeouts, %")
SCALES = (100, 100, 1, 1, 100)


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--episodes", type=count, default=600, metavar="N", help="(default: 600)")
    text = f"(default: all of {', '.join(APPROACHES)})"
    parser.add_argument(
        "--methods", nargs="+", choices=APPROACHES, default=[*APPROACHES], metavar="NAME", help=text
    )
    text = "processes to use; the figures do not depend on it (default: one for each core)"
    parser.add_argument("--jobs", type=count, default=os.cpu_count(), metavar="N", help=text)
    extra = parser.add_mutually_exclusive_group()
    extra.add_argument("--picture", type=Path, metavar="PNG", help="also draw the result")
    text = "try each method's settings on the tuning episodes instead"
    extra.add_argument("--tune", action="store_true", help=text)


def run(options: Namespace) -> None:
    shifts = plan_shifts(read_tracks(options.data), options.episodes, options.tune)
    chosen = {name: each for name, each in APPROACHES.items() if name in options.methods}
    if options.tune:
        _tune(chosen, shifts, options.jobs)
        return
    with ExitStack() as stack:
        # A picture that cannot be written is refused before the long run.
        picture = options.picture and stack.enter_context(staged(options.picture))
        outcomes = dict(zip(chosen, _drive([*chosen.values()], shifts, options.jobs), strict=True))
        _report_by_crowd(outcomes, shifts)
        if picture:
            draw_result(picture, outcomes, shifts)


def _report_by_crowd(outcomes: dict[str, np.ndarray], shifts: list[Shift]) -> None:
    episodes = [episode for shift in shifts for episode in shift]
    real = np.array([episode.place != SIMULATED for episode in episodes])
    stretches = np.array([episode.stretch for episode in episodes])
    for title, rows in (("All", real | ~real), ("Real crowds", real), ("Simulated crowds", ~real)):
        if rows.any():
            print(f"{title}: {rows.sum()} episodes. Brackets hold 95% intervals.")
            _report({name: each[rows] for name, each in outcomes.items()}, stretches[rows])


def _drive(approaches: list[Approach], shifts: list[Shift], jobs: int) -> np.ndarray:
    """Indexed [approach, episode, figure]."""
    total = len(approaches) * len(shifts)
    driven = progress(drive_all(approaches, shifts, jobs), "Driving", "shift", total)
    return np.vstack(list(driven)).reshape(len(approaches), -1, len(Outcome._fields))


def _report(outcomes: dict[str, np.ndarray], stretches: np.ndarray) -> None:
    bootstrap = Bootstrap(stretches.tolist())
    _print_row("", *COLUMNS)
    for name, figures in outcomes.items():
        cells = (
            _interval(bootstrap.mean(scale * values), digits=2 if scale == 1 else 1)
            for scale, values in zip(SCALES, figures.T, strict=False)
        )
        _print_row(APPROACHES[name].title, *cells)
    for baseline in (name for name in BASELINES if name in outcomes):
        print(f"As a share of: {APPROACHES[baseline].title}")
        for name in [*outcomes][[*outcomes].index(baseline) + 1 :]:
            pairs = zip(outcomes[name].T[:4], outcomes[baseline].T, strict=False)
            _print_row(APPROACHES[name].title, *(_interval(bootstrap.ratio(*p), 2) for p in pairs))
    print()


def _tune(chosen: dict[str, Approach], shifts: list[Shift], jobs: int) -> None:
    print(f"{'':34} {'caution':>8} {'spread':>7} {'collisions':>11} {'time, s':>8} {'cost, s':>8}")
    for name in (name for name in chosen if name in TRIALS):
        trials = [replace(chosen[name], caution=c, spread=s) for c, s in product(*TRIALS[name])]
        for trial, figures in zip(trials, _drive(trials, shifts, jobs), strict=True):
            mean = Outcome(*figures.mean(axis=0))
            print(
                f"{trial.title:34} {trial.caution:8g} {trial.spread:7g} {mean.collided:11.1%}",
                f"{mean.seconds:8.2f} {tuning_cost(figures):8.2f}",
                flush=True,
            )


def _interval(figures: tuple[float, float, float], digits: int) -> str:
    return "{} [{}, {}]".format(*(f"{figure:.{digits}f}" for figure in figures))


def _print_row(title: str, *cells: str) -> None:
    print(f"{title:34}", *(f"{cell:>20}" for cell in cells))
