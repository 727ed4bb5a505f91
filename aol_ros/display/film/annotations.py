"""Text in the view from above, beside what it is about, where it covers nobody and no text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from aol_ros.display.colours import Colour
from aol_ros.display.drawing import darken, text_size, write
from aol_ros.display.legend import LEGEND_PX

HEIGHT_PX = 15
# Right or left of the point, and lines down. Each is tried in turn.
SPOTS = [(side, down) for down in (0, -0.7, 0.7) for side in (1, -1)]


class Annotation(NamedTuple):
    key: str | None  # under which its spot is remembered
    texts: Sequence[str]  # the first that has room is written
    point: Sequence[float]
    colour: Colour


class Annotator:
    """A text keeps its spot from frame to frame while that is free, so that it can be read."""

    def __init__(self, scale: float) -> None:
        self._scale, self._height = scale, round(HEIGHT_PX * scale)
        self._spots: dict[str | None, tuple[int, float]] = {}

    def draw(
        self, canvas: np.ndarray, notes: Iterable[Annotation], bodies: np.ndarray, radius: float
    ) -> None:
        """The first choose first. `bodies` (n, 2) are the centres of discs that must stay clear."""
        taken = np.zeros(canvas.shape[:2], bool)
        taken[: round(LEGEND_PX * self._scale)] = True
        squares = np.hstack([bodies - radius, bodies + radius]).clip(0, max(taken.shape))
        for left, top, right, bottom in squares.astype(int).tolist():
            taken[top:bottom, left:right] = True
        before, self._spots = self._spots, {}
        for key, texts, point, colour in notes:
            spots = [before[key], *SPOTS] if key in before else SPOTS
            for text, spot in ((text, spot) for text in texts for spot in spots):
                if area := self._claim(taken, text, point, spot, radius):
                    if key is not None:
                        self._spots[key] = spot
                    darken(canvas[area], 0.55)
                    start = area[1].start + 2 * self._scale, area[0].stop - 3.5 * self._scale
                    write(canvas, text, start, colour, self._scale)
                    break

    def _claim(
        self,
        taken: np.ndarray,
        text: str,
        point: Sequence[float],
        spot: tuple[int, float],
        radius: float,
    ) -> tuple[slice, slice] | None:
        (x, y), (side, down), height = point, spot, self._height
        width = text_size(text, self._scale)[0] + round(4 * self._scale)
        left = round(x + side * (radius + 3 + width / 2) - width / 2)
        top = round(y + (down - 0.5) * height)
        area = np.s_[top : top + height, left : left + width]
        if min(left, top) < 0 or taken[area].shape != (height, width) or taken[area].any():
            return None
        taken[area] = True
        return area
