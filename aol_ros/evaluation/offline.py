"""Runs the forecaster over a recording, with the stream's time in place of the node's timer."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.frames import Frame
from aol_ros.trajectory.ground.positions import Positions

F = TypeVar("F", Frame, Positions)


def run_offline(forecaster: Forecaster, frames: Iterable[F]) -> Iterator[tuple[F, Forecasts]]:
    """Each frame with its forecasts. A round of training first affects the frame after it."""
    last_tick = 0
    for frame in frames:
        yield frame, forecaster.step(frame)
        # The margin keeps rounding from moving a tick when frames are exactly a period apart.
        tick = int(forecaster.scene.clock.time / forecaster.settings.train_period + 1e-3)
        if tick > last_tick:
            forecaster.master.train()
            last_tick = tick
