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

POLL_PERIOD_S = 0.25
DIAGNOSTICS_PERIOD_S = 1.0


class ManagedNode(LifecycleNode):
    """Configuring builds the node's work, which hooks itself in below; cleaning up undoes that."""

    def __init__(self, name: str, work: Callable[["ManagedNode"], object]) -> None:
        super().__init__(name)
        self.settings = Parameters(self, PARAMETERS[name])
        self.active = False
        self.failures = FaultCounter()
        self.checks: list[Check] = []  # for diagnostics, while active
        self.polls: list[Callable[[], None]] = []  # four times a second, and at each transition
        self.retunes: list[Callable[[], None]] = []  # after a parameter has changed
        self.cleanups = ExitStack()
        self._work = work
        self._refusal: Exception | None = None
        self._diagnostics = Diagnostics(self)
        steady = Clock(
            clock_type=ClockType.STEADY_TIME
        )  # goes on while simulated time stands still
        self.create_timer(POLL_PERIOD_S, self._poll, clock=steady)
        self.create_timer(DIAGNOSTICS_PERIOD_S, self._diagnose, clock=steady)

    def start(self) -> None:
        if self.settings[NodeSettings].autostart:
            self.trigger_configure()
            if self._refusal:
                raise self._refusal
            self.trigger_activate()

    def advertise(self, kind: type, topic: str, qos: QoSProfile | int = 10) -> Publisher:
        overrides = QoSOverridingOptions.with_default_policies()
        publisher = self.create_publisher(kind, topic, qos, qos_overriding_options=overrides)
        self.cleanups.callback(self.destroy_publisher, publisher)
        return publisher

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
        self.settings.on_change = self._retune
        gc.freeze()  # or a full collection of torch's objects now and then stalls for 100 ms
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _state: Any) -> TransitionCallbackReturn:
        return self._switch(active=True)

    def on_deactivate(self, _state: Any) -> TransitionCallbackReturn:
        return self._switch(active=False)

    def release(self, _state: Any = None) -> TransitionCallbackReturn:
        self._switch(active=False)
        self.settings.on_change = None
        for hooks in (self.checks, self.polls, self.retunes):
            hooks.clear()
        self.cleanups.close()
        gc.unfreeze()
        return TransitionCallbackReturn.SUCCESS

    on_cleanup = on_shutdown = release

    def _switch(self, active: bool) -> TransitionCallbackReturn:
        self.active = active
        self._poll()
        return TransitionCallbackReturn.SUCCESS

    def _poll(self) -> None:
        for poll in self.polls:
            try:
                poll()
            except Exception as error:  # the others must go on
                self.fail("A poll", error)

    def _retune(self) -> None:
        for retune in self.retunes:
            retune()

    def _diagnose(self) -> None:
        checks = [self._check, *self.checks] if self.active else [self._check]
        self._diagnostics.publish("active" if self.active else "not active", checks)

    def _check(self, health: Health) -> None:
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
