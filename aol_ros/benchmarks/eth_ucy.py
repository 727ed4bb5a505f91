"""The usual ETH/UCY protocol: 8 positions observed and 12 forecast, 0.4 s apart, one forecast."""

from collections.abc import Iterable

import numpy as np

from aol_ros.people.positions import Positions
from aol_ros.recordings.walks import PERIOD_S, by_person
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.windows import STEP_S

OBSERVED, PREDICTED = 8, 12
HISTORY_S = round((OBSERVED - 1) * PERIOD_S, 1)
STRIDE = round(PERIOD_S / STEP_S)
SCENES = ("eth", "hotel", "univ", "zara1", "zara2")


class EthUcyProtocol:
    """Every run of 20 positions of one person."""

    def __init__(self, rows: np.ndarray) -> None:
        length = OBSERVED + PREDICTED
        runs = [t[i : i + length] for t in by_person(rows) for i in range(len(t) - length + 1)]
        self._rows = {
            (int(step), f"{name:.0f}"): row
            for row, (step, name, *_) in enumerate(run[OBSERVED - 1] for run in runs)
        }
        self._past, self._future = np.split(np.array(runs)[..., 2:], [OBSERVED], axis=1)

    def constant_velocity(self) -> np.ndarray:
        step = self._past[:, -1:] - self._past[:, -2:-1]
        return self._errors(self._past[:, -1:] + step * np.arange(1, PREDICTED + 1)[:, None])

    def score(self, answers: Iterable[tuple[Positions, Forecasts]]) -> np.ndarray:
        """NaN for a window that had no forecast."""
        paths = np.full_like(self._future, np.nan)
        for frame, forecasts in answers:
            for name, future in zip(forecasts.ids, forecasts.futures, strict=True):
                if (frame.number, name) in self._rows:
                    paths[self._rows[frame.number, name]] = future[STRIDE - 1 :: STRIDE]
        return self._errors(paths)

    def _errors(self, paths: np.ndarray) -> np.ndarray:
        """(windows, 2) the average and the final displacement."""
        distances = np.linalg.norm(paths - self._future, axis=-1)
        return np.column_stack([distances.mean(axis=1), distances[:, -1]])
