"""The forecaster's answer to one frame."""

from dataclasses import dataclass

import numpy as np

from aol_ros.trajectory.scene import View
from aol_ros.trajectory.windows import BOX, CORNER, SEEN

SMALLEST_SHARE = 0.1  # of its present size, below which no forecast box shrinks


@dataclass(frozen=True)
class Forecasts:
    """Boxes are centre x, centre y, width and height in pixels, and lie STEP_S apart."""

    ids: tuple[str, ...]
    histories: list[np.ndarray]  # per person (k, 4), oldest first, ending with the present box
    futures: np.ndarray  # (n, horizon, 4), starting one step ahead
    member: int  # the pool member that made them
    training_rounds: int  # behind the master's weights at that moment

    @classmethod
    def of(cls, view: View, offsets: np.ndarray, member: int, training_rounds: int) -> "Forecasts":
        extent, now = max(view.size), view.boxes[:, None]
        futures = now + offsets * extent
        futures[..., 2:] = np.maximum(futures[..., 2:], SMALLEST_SHARE * now[..., 2:])

        past = view.windows[..., BOX] * extent
        past[..., :2] += view.windows[..., CORNER] * extent
        lengths = 1 + (view.windows[..., SEEN] > 0.999).sum(axis=(1, 2))
        histories = [boxes[-length:] for boxes, length in zip(past, lengths, strict=True)]
        return cls(view.ids, histories, futures.astype(np.float32), member, training_rounds)
