"""The strip along the top of a picture, which says what its marks mean."""

import numpy as np

from aol_ros.display.colours import GREY, WHITE
from aol_ros.display.drawing import darken, text_size, write

LEGEND_PX = 28
BASELINE_PX, GAP_PX = 19, 12


class Legend:
    """Entries go from left to right, for as long as there is room."""

    def __init__(self, canvas: np.ndarray, scale: float) -> None:
        self._canvas, self._scale, self._x = canvas, scale, GAP_PX * scale
        darken(canvas[: round(LEGEND_PX * scale)], 0.25)

    def add(self, text: str, width: float, points: int = 2) -> np.ndarray | None:
        """Returns points along the room that is kept for the mark, or None if it does not fit."""
        scale, start = self._scale, self._x
        end = start + width * scale
        self._x = end + text_size(text, scale)[0] + (GAP_PX + 10) * scale
        if self._x - GAP_PX * scale > self._canvas.shape[1]:
            return None
        write(self._canvas, text, (end + 8 * scale, BASELINE_PX * scale), WHITE, scale)
        return np.linspace((start, LEGEND_PX / 2 * scale), (end, LEGEND_PX / 2 * scale), points)

    def finish(self, status: str) -> None:
        scale = self._scale
        start = self._canvas.shape[1] - text_size(status, scale)[0] - GAP_PX * scale
        if start > self._x:
            write(self._canvas, status, (start, BASELINE_PX * scale), GREY, scale)
