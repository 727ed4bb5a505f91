"""Keeps the state file up to date, away from the thread that forecasts."""

from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Lock
from time import monotonic

from rclpy.task import Future

from aol_ros.common.errors import InputError
from aol_ros.nodes.settings import StateSettings
from aol_ros.nodes.support.diagnostics import Health
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.worker import Worker
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.state.file import State, StateFile


class Saver:
    """A file that cannot be used costs the robot what it had learned, but not its forecasts."""

    def __init__(
        self,
        node: ManagedNode,
        forecasters: Mapping[str, Forecaster],
        start_afresh: Callable[[], None],
    ) -> None:
        self._node, self._forecasters = node, forecasters
        self._file: StateFile | None = None
        self._problem = ""
        self._saves = 0
        if not (path := node.settings[StateSettings].state_file):
            return
        node.add_diagnostics(self._diagnose)
        try:
            file = node.cleanups.enter_context(StateFile(Path(path).expanduser()))
            if file.restore(forecasters):
                self._log_restored(file)
            self._file = file
        except InputError as error:
            self._problem = f"{error}. It is left as it is, and nothing will be saved"
            start_afresh()
            return
        self._saved, self._tried_at = self._progress(), monotonic()
        self._jobs: deque[tuple[State, list[object], Future]] = deque()
        self._writing = Lock()
        node.cleanups.callback(self._save_at_exit)
        self._worker = Worker(node, "Saving", self._write)
        node.add_periodic_task(self._save_if_due)

    def save(self) -> Future:
        """Comes to hold whether it succeeded, and a message."""
        done = Future(executor=self._node.executor)
        if self._file:
            self._jobs.append((State.of(self._forecasters), self._progress(), done))
            self._tried_at = monotonic()
            self._worker.wake()
        else:
            done.set_result((False, self._problem or "state_file is not set"))
        return done

    def _log_restored(self, file: StateFile) -> None:
        log = self._node.get_logger()
        if resumed := [space for space in self._forecasters if space not in file.displaced]:
            log.info(f"Going on from {file.path} for {' and '.join(resumed)} forecasts")
        for message in file.upgraded.values():
            log.info(message)
        for message in file.displaced.values():
            log.warning(message)

    def _progress(self) -> list[object]:
        """The calibration counts too, since it goes on while learning is frozen."""
        return [
            (id(each), each.master.snapshot.rounds, each.calibration.outcomes)
            for each in self._forecasters.values()
        ]

    def _save_if_due(self) -> None:
        due = monotonic() - self._tried_at > self._node.settings[StateSettings].save_period
        if due and not self._jobs and self._progress() != self._saved:
            self.save()

    def _save_at_exit(self) -> None:
        if self._progress() != self._saved:
            self.save()
            self._write()
            if self._problem:
                self._node.get_logger().error(self._problem)

    def _write(self) -> None:
        assert self._file
        with self._writing:
            while self._jobs:
                state, progress, done = self._jobs.popleft()
                try:
                    self._file.save(state)
                    if self._file.copy and not self._saves:
                        self._node.get_logger().info(f"The old state is kept as {self._file.copy}")
                    self._saved, self._problem, self._saves = progress, "", self._saves + 1
                except InputError as error:
                    self._problem = str(error)
                done.set_result((not self._problem, self._problem or f"saved {self._file.path}"))

    def _diagnose(self, health: Health) -> None:
        health.values["saves"] = self._saves
        if self._file and self._file.copy:
            health.values["old state kept as"] = self._file.copy
        if self._file and not self._saves:
            health.warnings += self._file.displaced.values()
        if self._problem:
            health.errors.append(self._problem)
