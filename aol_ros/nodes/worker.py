"""A thread that does its job once each time it is woken."""

import os
from collections.abc import Callable
from threading import Event, Thread
from traceback import format_exc
from typing import ClassVar

from rclpy.node import Node


class Worker:
    """Wake-ups during a job collapse into one, so slow work is shed and never queues."""

    running: ClassVar[list["Worker"]] = []

    def __init__(self, node: Node, name: str, job: Callable[[], None], niceness: int = 0) -> None:
        self._log, self._job, self._niceness = node.get_logger(), job, niceness
        self._woken = Event()
        self._stopping = False
        self._thread = Thread(target=self._run, name=name, daemon=True)
        self._thread.start()
        Worker.running.append(self)

    def wake(self) -> None:
        self._woken.set()

    @classmethod
    def stop_all(cls) -> None:
        """Before their node is destroyed, for a job may be about to publish."""
        while cls.running:
            worker = cls.running.pop()
            worker._stopping = True
            worker.wake()
            worker._thread.join()

    def _run(self) -> None:
        os.nice(self._niceness)  # on Linux, of this thread alone
        while True:
            self._woken.wait()
            self._woken.clear()
            if self._stopping:
                return
            try:
                self._job()
            except Exception:
                self._log.error(
                    f"{self._thread.name} failed: {format_exc()}", throttle_duration_sec=5
                )
