"""A thread that does its job once each time it is woken."""

from collections.abc import Callable
from threading import Event, Thread
from traceback import format_exc


class Worker:
    """Wake-ups during a job collapse into one, so slow training sheds rounds and never queues."""

    def __init__(self, job: Callable[[], None], report: Callable[[str], None]) -> None:
        self._job, self._report = job, report
        self._woken = Event()
        self._stopping = False
        self._thread = Thread(target=self._run, name="master", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self._woken.set()
        self._thread.join()

    def _run(self) -> None:
        while True:
            self._woken.wait()
            self._woken.clear()
            if self._stopping:
                return
            try:
                self._job()
            except Exception:
                self._report(format_exc())
