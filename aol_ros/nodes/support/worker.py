"""A thread that does its job once each time it is woken."""

import os
from collections.abc import Callable
from threading import Event, Thread
from time import monotonic

from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.lifecycle import ManagedNode

STUCK_S = 30.0
STOP_TIMEOUT_S = 3.0


class Worker:
    """Wake-ups during a job collapse into one, so slow work is shed and never queues."""

    def __init__(
        self, node: ManagedNode, name: str, job: Callable[[], None], niceness: int = 0
    ) -> None:
        self._node, self._name, self._job, self._niceness = node, name, job, niceness
        self._woken = Event()
        self._stopping = False
        self._busy_since: float | None = None
        self._restarts = FaultCounter()
        self._start()
        node.add_periodic_task(self._revive)
        node.add_diagnostics(self._diagnose)
        node.cleanups.callback(self._stop)

    def wake(self) -> None:
        self._woken.set()

    def _start(self) -> None:
        self._thread = Thread(target=self._run, name=self._name, daemon=True)
        self._thread.start()

    def _revive(self) -> None:
        if not self._thread.is_alive():
            self._restarts.add()
            self._start()

    def _stop(self) -> None:
        self._stopping = True
        self.wake()
        self._thread.join(STOP_TIMEOUT_S)

    def _diagnose(self, health: Health) -> None:
        health.values[f"{self._name.lower()} restarts"] = self._restarts.count
        if self._restarts.recent:
            health.warnings.append(f"{self._name}: its thread died, and was started again")
        if (since := self._busy_since) and monotonic() - since > STUCK_S:
            health.errors.append(f"{self._name}: stuck for {monotonic() - since:.0f} s")

    def _run(self) -> None:
        os.nice(self._niceness)  # on Linux, of this thread alone
        while True:
            self._busy_since = None
            self._woken.wait()
            self._woken.clear()
            if self._stopping:
                return
            self._busy_since = monotonic()
            try:
                self._job()
            except Exception as error:
                self._node.fail(self._name, error)
