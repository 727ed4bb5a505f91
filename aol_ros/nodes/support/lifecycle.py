"""The lifecycle that all five nodes share."""

import gc
from collections.abc import Callable
from contextlib import ExitStack
from traceback import format_exc
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions

from aol_ros.common.errors import InputError
from aol_ros.nodes.settings import PARAMETERS, NodeSettings
from aol_ros.nodes.support.diagnostics import Check, Diagnostics, FaultCounter, Health
from aol_ros.nodes.support.parameters import Parameters

TASK_PERIOD_S = 0.25
DIAGNOSTICS_PERIOD_S = 1.0


class ManagedNode(LifecycleNode):
    """Configuring calls `work`, such as PredictorNode, and cleaning up undoes all that it added."""

    def __init__(self, name: str, work: Callable[["ManagedNode"], object]) -> None:
        super().__init__(name)
        try:
            self.settings = Parameters(self, PARAMETERS[name])
        except InputError:
            self.destroy_node()
            raise
        self.active = False
        self.failures = FaultCounter()
        self._checks: list[Check] = []
        self._tasks: list[Callable[[], None]] = []
        self._parameter_listeners: list[Callable[[], None]] = []
        self.cleanups = ExitStack()
        self._work = work
        self._refusal: Exception | None = None
        self._diagnostics = Diagnostics(self)
        # A steady clock goes on while simulated time stands still.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(TASK_PERIOD_S, self._run_tasks, clock=steady)
        self.create_timer(DIAGNOSTICS_PERIOD_S, self._publish_diagnostics, clock=steady)

    def start(self) -> None:
        if self.settings[NodeSettings].autostart:
            self.trigger_configure()
            if self._refusal:
                raise self._refusal
            self.trigger_activate()

    def destroy_node(self) -> None:
        """rclpy forgets the state machine, which would keep DDS from freeing its shared memory."""
        super().destroy_node()
        self._state_machine.destroy_when_not_in_use()

    def advertise(self, kind: type, topic: str, qos: QoSProfile | int = 10) -> Publisher:
        overrides = QoSOverridingOptions.with_default_policies()
        publisher = self.create_publisher(kind, topic, qos, qos_overriding_options=overrides)
        self.cleanups.callback(self.destroy_publisher, publisher)
        return publisher

    def add_diagnostics(self, check: Check) -> None:
        """Called once a second while the node is active, to fill in its report."""
        self._checks.append(check)

    def add_periodic_task(self, task: Callable[[], None]) -> None:
        """Called four times a second, and at each change of lifecycle state."""
        self._tasks.append(task)

    def on_parameters_changed(self, listener: Callable[[], None]) -> None:
        self._parameter_listeners.append(listener)

    def on_configure(self, _state: Any) -> TransitionCallbackReturn:
        self._refusal = None
        try:
            self._work(self)
        except Exception as error:  # rclpy would swallow it
            self._refusal = error
            if not self.settings[NodeSettings].autostart:
                self.get_logger().error(
                    str(error) if isinstance(error, InputError) else format_exc()
                )
            self.release()
            return TransitionCallbackReturn.FAILURE
        self.settings.on_change = self._apply_settings
        gc.freeze()  # or a full collection of torch's objects now and then stalls for 100 ms
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _state: Any) -> TransitionCallbackReturn:
        return self._switch(active=True)

    def on_deactivate(self, _state: Any) -> TransitionCallbackReturn:
        return self._switch(active=False)

    def release(self, _state: Any = None) -> TransitionCallbackReturn:
        self._switch(active=False)
        self.settings.on_change = None
        for callbacks in (self._checks, self._tasks, self._parameter_listeners):
            callbacks.clear()
        self.cleanups.close()
        gc.unfreeze()
        return TransitionCallbackReturn.SUCCESS

    on_cleanup = on_shutdown = release

    def _switch(self, active: bool) -> TransitionCallbackReturn:
        self.active = active
        self._run_tasks()
        return TransitionCallbackReturn.SUCCESS

    def _run_tasks(self) -> None:
        for task in self._tasks:
            try:
                task()
            except Exception as error:  # the others must go on
                self.fail("A periodic task", error)

    def _apply_settings(self) -> None:
        for listener in self._parameter_listeners:
            listener()

    def _publish_diagnostics(self) -> None:
        checks = [self._diagnose, *self._checks] if self.active else [self._diagnose]
        self._diagnostics.publish("active" if self.active else "not active", checks)

    def _diagnose(self, health: Health) -> None:
        health.warnings += self.settings.complaints
        health.values["failures"] = self.failures.count
        if self.failures.recent:
            health.errors.append(self.failures.cause)
        if self._refusal:
            health.errors.append(f"Cannot be configured: {self._refusal}")

    def fail(self, what: str, error: BaseException) -> None:
        """For an exception that is being handled, and that the node outlives."""
        if not self.failures.recent:
            self.get_logger().error(format_exc())
        self.failures.add(cause=f"{what} failed: {type(error).__name__}: {error}"[:300])
