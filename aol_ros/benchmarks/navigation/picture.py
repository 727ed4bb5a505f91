"""One picture of the result: each method's collisions, and a moment of one episode."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Wedge

from aol_ros.benchmarks.navigation.camera import FIELD_OF_VIEW
from aol_ros.benchmarks.navigation.driving import Driver, Tick
from aol_ros.benchmarks.navigation.episodes import SIMULATED, Shift
from aol_ros.benchmarks.navigation.methods import APPROACHES, Source
from aol_ros.benchmarks.navigation.readings import GridAndCloud
from aol_ros.benchmarks.navigation.robot import RADIUS_M
from aol_ros.benchmarks.navigation.scores import BODY_M, Bootstrap, Outcome
from aol_ros.obstacles.costs import HIGHEST_COST
from aol_ros.obstacles.settings import ObstacleSettings

GREY, BLUE, GREEN, RED = "#808080", "#0072b2", "#009e73", "#d55e00"
COLOURS = dict.fromkeys((Source.FROZEN, Source.LEARNING), BLUE)
COLOURS |= dict.fromkeys((Source.TRUTH, Source.TRUTH_SEEN), GREEN)
BEFORE_TICKS, TRAIL_TICKS = 15, 12


def draw_result(path: Path, outcomes: dict[str, np.ndarray], shifts: Sequence[Shift]) -> None:
    figure = Figure(figsize=(11, 4.2), constrained_layout=True)
    bars, scene = figure.subplots(1, 2, gridspec_kw={"width_ratios": (1, 1.05)})
    _bars(bars, outcomes, Bootstrap([episode.stretch for shift in shifts for episode in shift]))
    _scene(scene, *_example(outcomes, shifts))
    figure.savefig(path, format="png", dpi=110)


def _bars(axes: Axes, outcomes: dict[str, np.ndarray], bootstrap: Bootstrap) -> None:
    for row, (name, figures) in enumerate(outcomes.items()):
        outcome, colour = Outcome(*figures.T), COLOURS.get(APPROACHES[name].source, GREY)
        share, low, high = bootstrap.mean(100 * np.asarray(outcome.collided))
        axes.barh(row, share, color=colour, height=0.65)
        axes.plot((low, high), (row, row), color="black", linewidth=1)
        axes.text(high + 1, row, f"{share:.0f}%, {np.mean(outcome.seconds):.1f} s", va="center")
    axes.set_yticks(range(len(outcomes)), [APPROACHES[name].title for name in outcomes])
    axes.set(xlabel="Episodes with a collision, %", title="Collisions, and time to the goal")
    axes.set_xlim(0, 1.3 * axes.get_xlim()[1])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


def _example(
    outcomes: dict[str, np.ndarray], shifts: Sequence[Shift]
) -> tuple[list[Tick], list[Tick]]:
    """The first simulated episode in which only the grid avoids someone who was seen."""
    places = [(shift, index) for shift in shifts for index in range(len(shift))]
    scores = np.array([2.0 * (shift[0].place == SIMULATED) for shift, _ in places])
    if {"present", "frozen"} <= outcomes.keys():
        present, frozen = (Outcome(*outcomes[name].T) for name in ("present", "frozen"))
        scores += present.warned - frozen.collided
    shift, index = places[scores.argmax()]

    def replay(name: str) -> list[Tick]:
        driver = Driver(APPROACHES[name])
        return [list(driver.drive(episode)) for episode in shift[: index + 1]][-1]

    return replay("present"), replay("frozen")


def _scene(axes: Axes, present: list[Tick], frozen: list[Tick]) -> None:
    gaps = [np.nan_to_num(abs(t.places - t.pose.shift), nan=np.inf).min() for t in present]
    closest = int(np.argmin(gaps))
    moment = min(max(closest - BEFORE_TICKS, 0), len(frozen) - 1)
    now = frozen[moment]
    assert isinstance(now.reading, GridAndCloud)
    (left, bottom), cells = now.reading.corner, now.reading.cells
    side = len(cells) * ObstacleSettings.grid_resolution
    extent = (left, left + side, bottom, bottom + side)
    axes.imshow(cells, "Purples", origin="lower", extent=extent, vmin=0, vmax=1.2 * HIGHEST_COST)

    (x, y), heading = now.pose.origin, np.angle(now.pose.turn, deg=True)
    half = np.degrees(FIELD_OF_VIEW) / 2
    axes.add_patch(Wedge((x, y), 20, heading - half, heading + half, fill=False, ls=":", ec=GREY))
    trails = np.array([tick.places for tick in frozen[max(moment - TRAIL_TICKS, 0) : moment + 1]])
    axes.plot(trails.real, trails.imag, color="black", linewidth=0.8)
    for place, unseen in zip(now.places, now.unseen, strict=True):
        fill = "black" if unseen == 0 else "white"
        axes.add_patch(Circle((place.real, place.imag), BODY_M, fc=fill, ec="black", zorder=3))
    for ticks, colour, label in ((present, RED, "present positions"), (frozen, BLUE, "the grid")):
        way = np.array([tick.pose.shift for tick in ticks])
        axes.plot(way.real, way.imag, color=colour, linewidth=2, label=f"With {label}")
    if gaps[closest] < RADIUS_M + BODY_M:
        axes.plot(*present[closest].pose.origin, "X", color=RED, ms=11, label="Collision")
    axes.add_patch(Circle((x, y), RADIUS_M, color=BLUE, zorder=4))
    axes.set(xlim=extent[:2], ylim=extent[2:], xticks=[], yticks=[])
    axes.set(
        title="A chosen episode, with the grid's costs", xlabel="Hollow people are not in sight"
    )
    axes.legend(loc="best", fontsize="small")
