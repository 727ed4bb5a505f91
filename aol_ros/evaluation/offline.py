"""Runs the forecaster over a recording, with the stream's time in place of the node's timer."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.forecasts import Forecasts

F = TypeVar("F", Frame, Positions)


class TrainingTimer:
    def __init__(self, forecaster: Forecaster) -> None:
        self._forecaster, self._last_tick = forecaster, 0

    def tick(self) -> None:
        # The margin keeps rounding from moving a tick when frames are exactly a period apart.
        time, period = self._forecaster.scene.clock.time, self._forecaster.settings.train_period
        if (tick := int(time / period + 1e-3)) > self._last_tick:
            self._forecaster.master.train()
            self._last_tick = tick


def run_offline(forecaster: Forecaster, frames: Iterable[F]) -> Iterator[tuple[F, Forecasts]]:
    """Each frame with its forecasts. A round of training first affects the frame after it."""
    timer = TrainingTimer(forecaster)
    for frame in frames:
        yield frame, forecaster.step(frame)
        timer.tick()
