"""The pictures in the report. No text of the user's goes into them."""

from base64 import b64encode
from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aol_ros.evaluation.comparison import AOL, B_AOL, FROZEN, LINE, ORACLE, Comparison
from aol_ros.evaluation.scoring import SCORED_S
from aol_ros.trajectory.forecasts import ellipse

COLOURS = {LINE: "#808080", FROZEN: "#e69f00", B_AOL: "#cc79a7", AOL: "#0072b2", ORACLE: "#009e73"}
TIME_BINS = 40
WORST_CASES = 6


def over_time(comparison: Comparison) -> str:
    figure = Figure(figsize=(10, 5), layout="constrained")
    errors, members = figure.subplots(2, sharex=True, gridspec_kw={"height_ratios": (3, 2)})
    run = comparison.run
    period = max(1.0, run.times[-1] / TIME_BINS)
    bins = (run.sample_times[run.found] // period).astype(int)
    counts = np.bincount(bins)
    for method in comparison.paths:
        totals = np.bincount(bins, comparison.distances(method).mean(axis=1))
        means = totals / np.where(counts, counts, np.nan)
        _line(errors, period * (np.arange(len(means)) + 0.5), means, method)
    errors.set(title="Error over time", ylabel="mean error [px]", ylim=(0, None))
    errors.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    every = slice(None, None, 1 + len(run.times) // 500)
    shares = np.array(run.shares[every]).T
    names = ["lines", "pretrained", "0: master", *map(str, range(1, min(len(shares) - 2, 10)))]
    colours = [
        COLOURS[LINE],
        COLOURS[FROZEN],
        COLOURS[AOL],
        *colormaps["Set3"]([*range(8), 9, 10, 11]),
    ]
    members.stackplot(run.times[every], shares, labels=names, colors=colours)
    members.set(title="Members in use", xlabel="time [s]", ylabel="weight", ylim=(0, 1))
    members.legend(loc="upper left", bbox_to_anchor=(1, 1.1), frameon=False, ncol=2, fontsize=8)
    members.margins(x=0)
    return _data_url(figure)


def horizon_and_calibration(comparison: Comparison) -> str:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    horizon, calibration = figure.subplots(1, 2)
    for method in comparison.paths:
        _line(horizon, SCORED_S, comparison.distances(method).mean(axis=0), method)
    horizon.set(
        title="Error by horizon", xlabel="ahead [s]", ylabel="mean error [px]", ylim=(0, None)
    )
    horizon.legend(frameon=False)

    stated, radii = np.r_[1:20] / 20, comparison.squared_radii
    held = [(radii <= -2 * np.log(1 - share)).mean() for share in stated]
    calibration.plot([0, 1], [0, 1], color=COLOURS[LINE], linewidth=1, label="a Gaussian")
    calibration.plot(stated, held, color=COLOURS[AOL], marker=".", label=AOL)
    calibration.set(
        title="Calibration", xlabel="stated probability", ylabel="share of outcomes held"
    )
    calibration.legend(frameon=False)
    return _data_url(figure)


def worst_rows(comparison: Comparison) -> list[int]:
    """The samples with AOL's largest errors, one for each person."""
    errors = np.nan_to_num(comparison.truth.distances(comparison.paths[AOL]).mean(axis=1))
    worst: dict[str, int] = {}
    for row in np.argsort(-errors)[: comparison.run.found.sum()]:
        worst.setdefault(comparison.truth.keys[row][1], int(row))
    return list(worst.values())[:WORST_CASES]


def case(comparison: Comparison, row: int) -> str:
    figure = Figure(figsize=(3.4, 2.8), layout="constrained")
    axes, truth, run = figure.subplots(), comparison.truth, comparison.run
    now = truth.now[row]
    outline = ellipse(run.paths[row, -1], run.covariances[row, -1])
    axes.fill(*outline.T, color=COLOURS[AOL], alpha=0.15, linewidth=0)
    axes.plot(*np.vstack([now, truth.past[row]]).T, color="black", linestyle=":", label="past")
    axes.plot(*np.vstack([now, truth.future[row]]).T, color="black", marker=".", label="outcome")
    for method in (LINE, AOL):
        x, y = np.vstack([now, comparison.paths[method][row]]).T
        _line(axes, x, y, method)
    axes.set_aspect("equal", adjustable="datalim")
    axes.invert_yaxis()
    axes.tick_params(labelsize=8)
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.45, 1),
        ncol=4,
        handlelength=1.2,
        fontsize=7,
        frameon=False,
        columnspacing=1,
    )
    return _data_url(figure)


def _line(axes: Axes, x: np.ndarray, y: np.ndarray, method: str) -> None:
    style = "--" if method == ORACLE else "-"
    axes.plot(x, y, style, color=COLOURS[method], linewidth=1.2 + (method == AOL), label=method)


def _data_url(figure: Figure) -> str:
    picture = BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(picture.getvalue()).decode()}"
