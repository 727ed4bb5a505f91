"""The usual ETH/UCY protocol: 8 positions observed and 12 forecast, 0.4 s apart."""

from collections.abc import Iterable

import numpy as np
from torch import Tensor

from aol_ros.people.positions import Positions
from aol_ros.recordings.walks import PERIOD_S, by_person
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.futures import MODES, OFFSET, SINGLE
from aol_ros.trajectory.ground.space import GROUND
from aol_ros.trajectory.ground.windows import STEP_S
from aol_ros.trajectory.learning.losses import WEIGHT, lengths

OBSERVED, PREDICTED = 8, 12
HISTORY_S = round((OBSERVED - 1) * PERIOD_S, 1)
STRIDE = round(PERIOD_S / STEP_S)
SCENES = ("eth", "hotel", "univ", "zara1", "zara2")
GUESSES = 20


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
        lines = self._past[:, -1:] + step * np.arange(1, PREDICTED + 1)[:, None]
        return _errors(lines, self._future)

    def score(self, answers: Iterable[tuple[Positions, Forecasts]]) -> np.ndarray:
        """(windows, 4) the errors of the single forecast, then the least among the modes.

        As is usual, the least average and the least final error may be of different modes. A window
        that had no forecast gets NaN.
        """
        errors = np.full((len(self._future), 4), np.nan)
        for frame, forecasts in answers:
            paths = np.hstack([forecasts.futures[:, None], forecasts.modes.paths])
            for name, own in zip(forecasts.ids, paths[:, :, STRIDE - 1 :: STRIDE], strict=True):
                if (row := self._rows.get((frame.number, name))) is not None:
                    single, *modes = _errors(own, self._future[row])
                    errors[row] = *single, *np.min(modes, axis=0)
        return errors


def best_of_many_loss(forecasts: Tensor, windows: Tensor, futures: Tensor) -> Tensor:
    """What the protocol scores: the single forecast, and the best modes whatever their odds."""
    single = GROUND.loss(forecasts[:, SINGLE, :, OFFSET], windows, futures)
    modes, futures = (
        forecasts[:, MODES, STRIDE - 1 :: STRIDE, OFFSET],
        futures[:, STRIDE - 1 :: STRIDE],
    )
    known = futures[:, None, :, WEIGHT] == 1
    distances = lengths(modes - futures[:, None, :, :WEIGHT]) * known
    average, final = distances.mean(dim=-1), distances[..., -1]
    return single + 100 * (average.amin(dim=1) + 0.4 * final.amin(dim=1)).mean()


def _errors(paths: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """(paths, 2) the average and the final displacement."""
    distances = np.linalg.norm(paths - outcomes, axis=-1)
    return np.column_stack([distances.mean(axis=1), distances[:, -1]])
