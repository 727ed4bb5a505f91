"""Forecasts in a second process, while the first reads, tracks and writes.

A pipe of its own tells each of the other's end. A process pool would wait forever for a worker
that is killed halfway through an answer.
"""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection

from aol_ros.common.errors import InputError
from aol_ros.people.frames import Frame
from aol_ros.people.positions import Positions
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.settings import ForecasterSettings

BATCH_FRAMES = 32


class RemoteForecaster:
    def __init__(self, pipe: Connection) -> None:
        self._pipe, self.only_unsure = pipe, False
        self._exchange([])  # so that bad weights are refused before any work is done

    def replay(self, frames: Iterable[Frame | Positions]) -> Iterator[Forecasts]:
        """The forecasts of `Forecaster.replay`, less their histories, which are slow to send.

        It reads up to two batches ahead of them.
        """
        rest = iter(frames)
        while batch := list(islice(rest, BATCH_FRAMES)):
            yield from self._exchange(batch)
        yield from self._exchange([])

    def _exchange(self, batch: list[Frame | Positions]) -> list[Forecasts]:
        """Gives the other process new work as soon as it has handed over the last."""
        try:
            if not isinstance(answer := self._pipe.recv(), Exception):
                self._pipe.send(batch)
        except (EOFError, OSError) as error:
            raise InputError("the forecasting process ended early; is memory short?") from error
        if isinstance(answer, Exception):
            raise answer
        forecasts, self.only_unsure = answer
        return forecasts


@contextmanager
def remote_forecaster(settings: ForecasterSettings, space: str) -> Iterator[RemoteForecaster]:
    ours, theirs = Pipe()
    process = get_context("fork").Process(target=_serve, args=(theirs, ours, settings, space))
    process.start()
    try:
        theirs.close()
        yield RemoteForecaster(ours)
    finally:
        process.kill()
        process.join()


def _serve(pipe: Connection, parents: Connection, settings: ForecasterSettings, space: str) -> None:
    parents.close()
    for number in (signal.SIGINT, signal.SIGTERM):  # they are the parent's to handle
        signal.signal(number, signal.SIG_IGN)
    from aol_ros.trajectory.forecaster import load_forecasters  # only this process loads torch

    with suppress(EOFError, ConnectionError):
        try:
            forecaster = load_forecasters(settings, [space])[space]
            batch: list[Frame] = []  # or Positions
            while True:
                forecasts = [replace(each, histories=[]) for _, each in forecaster.replay(batch)]
                pipe.send((forecasts, forecaster.only_unsure))
                batch = pipe.recv()
        except (InputError, OSError) as error:  # `aol` turns these into one line
            pipe.send(error)
