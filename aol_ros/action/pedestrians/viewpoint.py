"""Tells whether the boxes look like those of a car's front camera, which `crossing` needs."""

from math import exp

import numpy as np

from aol_ros.action.pedestrians.history import Past
from aol_ros.action.pedestrians.inputs import cut_edges

HORIZON_SHARE = 0.24  # from a car, the horizon crosses a person this far below their head
HORIZONS = (0.35, 0.85)  # where it may be, as shares of the image's height from the top
LARGEST_SCATTER = 0.07  # from above, people at different distances give different horizons
NARROWEST_IMAGE = 1.5  # width over height
MEMORY_S = 10.0


class Viewpoint:
    def __init__(self) -> None:
        self._moments = np.zeros(3)  # fading sums of 1, the horizons and their squares

    def fits_a_car(self, past: Past) -> bool:
        """Of one or more people with boxes. It remembers those of the last few seconds."""
        (_, y, _, heights), (right, bottom) = past.boxes[:, 0].T, past.borders[0]
        horizons = 0.5 + (y + (HORIZON_SHARE - 0.5) * heights) / (2 * bottom)
        whole = ~cut_edges(past)[:, 0, 1:].any(axis=1)
        self._moments *= exp(-past.periods[0] / MEMORY_S)
        self._moments += np.where(whole, 1, 0.01) @ np.vander(horizons, 3, increasing=True)
        _, mean, square = self._moments / self._moments[0]
        level = HORIZONS[0] < mean < HORIZONS[1] and square - mean**2 < LARGEST_SCATTER**2
        return bool(level and right > NARROWEST_IMAGE * bottom)
