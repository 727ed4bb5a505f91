"""The pictures in the report. No text of the user's goes into them."""

from base64 import b64encode
from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from aol_ros.evaluation.comparison import (
    AOL,
    B_AOL,
    CLOSEST,
    FOOTNOTES,
    FROZEN,
    KALMAN,
    LINE,
    ORACLE,
    Comparison,
)
from aol_ros.trajectory.forecasts import ellipse

COLOURS = {
    LINE: "#808080",
    KALMAN: "#d55e00",
    FROZEN: "#e6b800",
    B_AOL: "#cc79a7",
    AOL: "#0072b2",
    ORACLE: "#009e73",
    CLOSEST: "#009e73",
}
FUTURES = COLOURS[CLOSEST]
TIME_BINS = 40
WORST_CASES = 6


def over_time(comparison: Comparison) -> str:
    figure = Figure(figsize=(10, 5), layout="constrained")
    errors, members = figure.subplots(2, sharex=True, gridspec_kw={"height_ratios": (3, 2)})
    run = comparison.members
    period = max(1.0, comparison.times.max() / TIME_BINS)
    bins = (comparison.times // period).astype(int)
    counts = np.bincount(bins)
    for method in comparison.paths:
        totals = np.bincount(bins, comparison.distances(method).mean(axis=1))
        means = totals / np.where(counts, counts, np.nan)
        _line(errors, period * (np.arange(len(means)) + 0.5), means, method, marker=".")
    errors.set(title="Error over time", ylabel=f"mean error [{comparison.unit}]", ylim=(0, None))
    errors.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    every = slice(None, None, 1 + len(run.times) // 500)
    shares = np.array(run.shares[every] or [np.zeros(3)]).T
    names = ["lines", "pretrained", "0: master", *map(str, range(1, min(len(shares) - 2, 10)))]
    colours = [
        COLOURS[LINE],
        COLOURS[FROZEN],
        COLOURS[AOL],
        *colormaps["Set3"]([*range(8), 9, 10, 11]),
    ]
    members.stackplot(run.times[every] or [0], shares, labels=names, colors=colours)
    members.set(title="Members in use", xlabel="time [s]", ylabel="weight", ylim=(0, 1))
    members.legend(loc="upper left", bbox_to_anchor=(1, 1.1), frameon=False, ncol=2, fontsize=8)
    members.margins(x=0)
    return _data_url(figure)


def horizon_and_calibration(comparison: Comparison) -> str:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    horizon, calibration = figure.subplots(1, 2)
    for method in comparison.paths:
        _line(horizon, comparison.ahead, comparison.distances(method).mean(axis=0), method)
    horizon.set(
        title="Error by horizon",
        xlabel="ahead [s]",
        ylabel=f"mean error [{comparison.unit}]",
        ylim=(0, None),
    )
    horizon.legend(frameon=False)

    stated, radii = np.r_[1:20] / 20, comparison.squared_radii
    held = [(radii <= -2 * np.log(1 - share)).mean() for share in stated]
    calibration.plot([0, 1], [0, 1], color=COLOURS[LINE], linewidth=1, label="honest")
    calibration.text(0.98, 0.03, "below the line: too small", ha="right", color=COLOURS[LINE])
    calibration.plot(stated, held, color=COLOURS[AOL], marker=".", label=AOL)
    calibration.set(
        title="Calibration", xlabel="stated probability", ylabel="share of outcomes held"
    )
    calibration.legend(frameon=False)
    return _data_url(figure)


def worst_rows(comparison: Comparison) -> list[int]:
    """The samples with AOL's largest errors, one for each person."""
    worst: dict[str, int] = {}
    for row in np.argsort(-comparison.distances(AOL).mean(axis=1)):
        worst.setdefault(comparison.keys[row][1], int(row))
        if len(worst) == WORST_CASES:
            break
    return list(worst.values())


def case(comparison: Comparison, row: int) -> str:
    figure = Figure(figsize=(3.4, 2.8), layout="constrained")
    axes, past = figure.subplots(), comparison.past[row]
    for step in (len(comparison.ahead) // 2 - 1, -1):
        outline = ellipse(comparison.paths[AOL][row, step], comparison.covariances[row, step])
        axes.fill(*outline.T, color=COLOURS[AOL], alpha=0.13, linewidth=0)
    if modes := comparison.modes:
        for probability, path, covariances in zip(*(each[row] for each in modes), strict=True):
            if probability > 0:
                alpha = 0.25 + 0.75 * float(probability / modes.probabilities[row].max())
                axes.plot(*np.vstack([past[0], path]).T, color=FUTURES, alpha=alpha, linewidth=1)
                outline = ellipse(path[-1], covariances[-1])
                # As a plain artist, so that the view does not widen for an unlikely future.
                axes.add_artist(
                    Polygon(outline, fill=False, color=FUTURES, alpha=alpha / 2, lw=0.5)
                )
        axes.plot([], [], color=FUTURES, linewidth=1, label="futures")
    else:
        axes.invert_yaxis()
    axes.plot(*past.T, color="black", linestyle=":", label="past")
    outcome = np.vstack([past[0], comparison.future[row]])
    axes.plot(*outcome.T, color="black", marker=".", label="outcome")
    for method in (KALMAN, AOL):
        x, y = np.vstack([past[0], comparison.paths[method][row]]).T
        _line(axes, x, y, method)
    axes.set_aspect("equal", adjustable="datalim")
    axes.tick_params(labelsize=8)
    axes.locator_params(nbins=5)
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.45, 1),
        ncol=5,
        handlelength=1.2,
        fontsize=7,
        frameon=False,
        columnspacing=0.7,
        handletextpad=0.4,
    )
    return _data_url(figure)


def _line(axes: Axes, x: np.ndarray, y: np.ndarray, method: str, marker: str = "") -> None:
    style = marker + ("--" if method in FOOTNOTES else "-")
    width = 1.2 + (method == AOL)
    axes.plot(x, y, style, color=COLOURS[method], linewidth=width, markersize=3, label=method)


def _data_url(figure: Figure) -> str:
    picture = BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(picture.getvalue()).decode()}"
