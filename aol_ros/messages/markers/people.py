"""Each person's body, past, forecast, futures and label as markers."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from math import dist

import numpy as np
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker

from aol_ros.display.captions import caption_of
from aol_ros.display.colours import GREY, WHITE, Colour, colour_of
from aol_ros.display.ground_style import (
    ELLIPSES,
    GHOSTS_SHARE,
    LIKELY,
    NOTABLE,
    by_importance,
    ghosts_of,
)
from aol_ros.geometry.ground import Ground
from aol_ros.messages.markers.canvas import MarkerCanvas, rgba
from aol_ros.trajectory.forecasts import CHI2_90, MATRIX, Forecasts

WIDTH_M, USUAL_HEIGHT_M = 0.45, 1.7
TEXT_M = 0.4
RAISED_M = 0.05  # lines lie above the ellipses and the grid, or they would flicker
ODDS_APART_M, CAPTIONS_APART_M = 1.0, 2.5
FUTURE_STEPS = slice(3, None, 4)
CERTAIN_WIDTH_M = 0.3  # a future's line is as wide as its probability's share of this
IDS_EACH = 100  # a person's futures have the ids from their own times this


class Spacing:
    """Keeps pieces of text apart. The first to claim a place has it."""

    def __init__(self, metres: float, taken: Iterable[np.ndarray] = ()) -> None:
        self._metres, self._taken = metres, [place.tolist() for place in taken]

    def claim(self, place: np.ndarray) -> bool:
        wanted = place.tolist()
        if free := all(dist(wanted, other) > self._metres for other in self._taken):
            self._taken.append(wanted)
        return free


class PeopleMarkers:
    """A person keeps their markers' id for as long as they are tracked."""

    def __init__(self, canvas: MarkerCanvas) -> None:
        self._canvas = canvas
        self._numbers: dict[str, int] = {}

    def draw(
        self,
        forecasts: Forecasts,
        ground: Ground,
        robot: np.ndarray,
        captions: Mapping[str, str],
        statures: Mapping[str, float],
    ) -> None:
        before, taken = self._numbers, set(self._numbers.values())
        free = (number for number in count() if number not in taken)
        self._numbers = {n: before[n] if n in before else next(free) for n in forecasts.ids}
        if not forecasts.ids:
            return
        ghosts = ghosts_of(forecasts)
        self._ellipses(forecasts, ground, [name in ghosts for name in forecasts.ids])

        up, upright = ground.axes[:, 2], Rotation.from_matrix(ground.axes).as_quat().tolist()
        raised = replace(ground, level=ground.level + RAISED_M)
        modes, ahead = forecasts.modes, raised.lift(forecasts.futures[:, 1::2])
        paths = raised.lift(modes.paths[:, :, FUTURE_STEPS])
        places = forecasts.present
        captioned, noted = Spacing(CAPTIONS_APART_M), Spacing(ODDS_APART_M, raised.lift(places))
        for row in by_importance(forecasts, robot):
            name = forecasts.ids[row]
            ghost = name in ghosts
            number, past = self._numbers[name], raised.lift(forecasts.histories[row])
            colour, odds = GREY if ghost else colour_of(name), modes.probabilities[row]
            self._paths(number, past, ahead[row], colour)
            if np.count_nonzero(odds) > 1:  # a lone future is the forecast
                self._futures(number, past[-1], paths[row], odds, up, colour, noted)

            feet, height = past[-1] - RAISED_M * up, float(statures.get(name, np.nan))
            height = height if height > 0 else USUAL_HEIGHT_M  # RViz draws nothing with a NaN
            middle, size = (feet + height / 2 * up).tolist(), (WIDTH_M, WIDTH_M, height)
            shade = rgba(colour_of(name), 0.35 if ghost else 1)
            self._canvas.solid(("people", number), Marker.CYLINDER, middle, upright, size, shade)

            said = ghosts.get(name, captions.get(name))
            text = caption_of(name, said if said and captioned.claim(feet) else None)
            text = text.replace(", ", "\n")
            above = feet + (height + TEXT_M * (1.8 + text.count("\n"))) * up
            ink = rgba(GREY if ghost else WHITE, 1)
            self._canvas.text(("labels", number), text, above.tolist(), TEXT_M, ink)

    def _paths(self, number: int, past: np.ndarray, ahead: np.ndarray, colour: Colour) -> None:
        if len(past) > 1:
            self._canvas.line(("history", number), past, 0.03, rgba(WHITE, 0.6))
        places = np.concatenate([past[-1:], ahead])
        line = self._canvas.line(("forecast", number), places, 0.07, rgba(WHITE, 0.99))
        line.colors = [rgba(colour, 1 - step / len(places)) for step in range(len(places))]

    def _futures(
        self,
        number: int,
        now: np.ndarray,
        paths: np.ndarray,
        odds: np.ndarray,
        up: np.ndarray,
        colour: Colour,
        noted: Spacing,
    ) -> None:
        """The likelier a future is, the wider and the more opaque its line."""
        for rank, (path, chance) in enumerate(zip(paths[:IDS_EACH], odds.tolist(), strict=False)):
            if chance < LIKELY:
                continue
            own, shade = number * IDS_EACH + rank, rgba(colour, round(0.9 * chance**0.5, 1))
            places = np.concatenate([now[None], path])
            self._canvas.line(("futures", own), places, CERTAIN_WIDTH_M * chance, shade)
            if chance >= NOTABLE and noted.claim(path[-1]):
                place, ink = (path[-1] + TEXT_M * up).tolist(), rgba(colour, 1)
                self._canvas.text(("odds", own), f"{chance:.0%}", place, 0.85 * TEXT_M, ink)

    def _ellipses(self, forecasts: Forecasts, ground: Ground, ghosts: list[bool]) -> None:
        for layer, (kind, (step, opacity)) in enumerate(ELLIPSES.items()):
            variances, axes = np.linalg.eigh(forecasts.covariances[:, step][..., MATRIX])
            diameters = 2 * np.sqrt(CHI2_90 * variances.clip(min=1e-4))
            yaws = np.arctan2(axes[:, 1, :1], axes[:, 0, :1])
            turns = Rotation.from_matrix(ground.axes) * Rotation.from_rotvec(yaws * (0, 0, 1))
            lift = RAISED_M / (2 + layer) * ground.axes[:, 2]
            for (name, number), place, turn, size, ghost in zip(
                self._numbers.items(),
                (ground.lift(forecasts.futures[:, step]) + lift).tolist(),
                turns.as_quat().tolist(),
                diameters.tolist(),
                ghosts,
                strict=True,
            ):
                shade = (
                    rgba(GREY, opacity * GHOSTS_SHARE) if ghost else rgba(colour_of(name), opacity)
                )
                disc = (*size, 0.005)
                self._canvas.solid((kind, number), Marker.CYLINDER, place, turn, disc, shade)
