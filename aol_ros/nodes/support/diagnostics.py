"""A node's health, on /diagnostics and in its log."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from time import monotonic

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

REPEAT_S = 60.0  # before a problem that lasts is logged again
RECENT_S = 5.0


@dataclass
class Health:
    values: dict[str, object] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


Check = Callable[[Health], None]


class FaultCounter:
    """Counts a mishap, which is a problem for a few seconds after it last happened."""

    def __init__(self) -> None:
        self.count, self.cause = 0, ""
        self._at = -RECENT_S

    def add(self, count: int = 1, cause: str = "") -> None:
        if count > 0:
            self.count, self.cause, self._at = self.count + count, cause, monotonic()

    @property
    def recent(self) -> bool:
        return bool(self.count) and monotonic() - self._at < RECENT_S


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged_at: dict[str, float] = {}

    def publish(self, state: str, checks: Iterable[Check]) -> None:
        health, log = Health(), self._node.get_logger()
        for check in checks:
            check(health)
        for problem in filter(self._is_news, health.errors):
            log.error(problem)
        for problem in filter(self._is_news, health.warnings):
            log.warning(problem)

        level = DiagnosticStatus.WARN if health.warnings else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if health.errors else level,
            name=self._node.get_fully_qualified_name().lstrip("/"),
            hardware_id="aol_ros",
            message="; ".join(health.errors + health.warnings) or state,
            values=[KeyValue(key=key, value=_text(value)) for key, value in health.values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _is_news(self, problem: str) -> bool:
        now, kind = monotonic(), re.sub(r"[-+]?(?<![:] )\b\d[\d.]*", "", problem)
        self._logged_at = {k: at for k, at in self._logged_at.items() if now - at < REPEAT_S}
        if kind in self._logged_at:
            return False
        self._logged_at[kind] = now
        return True


def _text(value: object) -> str:
    return (
        "unknown" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    )
