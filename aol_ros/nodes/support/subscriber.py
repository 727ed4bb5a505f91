"""Subscriptions that connect to any publisher, shed a backlog, and say when nothing arrives."""

from collections import deque
from collections.abc import Callable, Sequence
from math import exp
from pkgutil import resolve_name
from time import monotonic
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

from aol_ros.common.clock import NS_PER_S, stamp_ns
from aol_ros.messages.detections import decoder_of
from aol_ros.messages.people import people_reader
from aol_ros.messages.types import OTHER_DETECTIONS, PEOPLE, WITH_MASKS, typestore
from aol_ros.nodes.settings import NodeSettings
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.lifecycle import ManagedNode

DETECTIONS_DEPTH = 100  # deep, because a backlog is shed by the time that it would take
SILENCE_S = 5.0
RATE_SPAN_S = 3.0
STAMP_END = 12  # bytes into a message that starts with a header
LOAD_TIME_S = 1.0
LARGEST_BYTES = 4_000_000  # of a message that is decoded here, unless its type can hold masks


class OnDemand(ReentrantCallbackGroup):
    """Never wakes the executor, which costs far more than reading a small message does."""

    def can_execute(self, _entity: object) -> bool:
        return False


class Subscriber:
    """Reliable, so that nothing is lost, except while some publisher only offers best effort."""

    def __init__(
        self,
        node: ManagedNode,
        kind: type | str,
        topic: str,
        callback: Callable[[Any], None],
        *,
        depth: int = 10,
        required: bool = False,
        latched: bool = False,
        on_demand: bool = False,
        wanted: Callable[[], bool] = lambda: True,
        alternatives: Sequence[str] = (),
        diagnosed: bool = True,
        changes_only: bool = False,
    ) -> None:
        """A type given by name is taken as bytes and decoded here, many times faster than by rclpy.
        One of the `alternatives` is read instead once it is published. A topic
        `on_demand` is read by `catch_up`, and otherwise only a few times a second. With
        `changes_only`, bytes that differ from the last only in their stamp are not decoded."""
        self._node, self._usual, self._name = node, kind, topic
        self._callback, self._wanted, self._alternatives = callback, wanted, alternatives
        self._depth, self._required, self._latched = depth, required, latched
        self._group = OnDemand() if on_demand else None
        self._subscription: Any = None
        self._decode: Callable[[bytes], Any]
        self._terms: tuple[type | str, ReliabilityPolicy] | None = None
        self._changes_only, self._last = changes_only, b""
        self._missing_type = ""
        self._heard_at = self._done_at = self._subscribed_at = monotonic()
        self._arrivals: deque[float] = deque(maxlen=1000)
        self._received = 0
        self._age: float | None = None
        self._cost = 0.0  # seconds per message
        self._shed, self._oversized = FaultCounter(), FaultCounter()
        self.load = 0.0  # the share of the time lately that went into the callback
        self.topic: str = node.resolve_topic_name(topic)
        self.publishers: list[Any] = []
        node.add_periodic_task(self._match_publishers)
        if diagnosed:
            node.add_diagnostics(self._diagnose)

    @property
    def silent(self) -> bool:
        return monotonic() - self._heard_at > SILENCE_S

    @property
    def overdue(self) -> bool:
        """Silent, though it has been subscribed for long enough to hear something."""
        waited = monotonic() - self._subscribed_at > SILENCE_S
        return self._subscription is not None and waited and self.silent

    def __str__(self) -> str:
        types = ", ".join(sorted({publisher.topic_type for publisher in self.publishers}))
        return f"{self.topic} (publishers: {len(self.publishers)}{types and ', of '}{types})"

    def catch_up(self, *taken: Any) -> None:
        """Handle what has arrived, without waiting for the executor to come round to it."""
        backlog, subscription = list(taken), self._subscription
        while subscription and len(backlog) < self._depth:
            with subscription.handle:
                found = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if found is None:
                break
            backlog.append(found[0])
        self._received += len(backlog)
        self._arrivals.extend([monotonic()] * len(backlog))
        patience = self._node.settings[NodeSettings].max_delay
        if not self._group and len(backlog) * self._cost > patience:
            self._shed.add(len(backlog) - 1)
            del backlog[:-1]
        for message in backlog:
            self._handle(message)

    def _handle(self, message: Any) -> None:
        assert self._terms
        self._heard_at, kind = monotonic(), self._terms[0]
        if isinstance(kind, str):
            if kind not in WITH_MASKS and len(message) > LARGEST_BYTES:
                self._oversized.add()
                return
            if self._changes_only:
                before, self._last = self._last, message[STAMP_END:]
                if before == self._last:
                    return
            message = self._decode(message)
        self._callback(message)
        if hasattr(message, "header"):
            self._age = (self._node.get_clock().now().nanoseconds - stamp_ns(message)) / NS_PER_S
        now = monotonic()
        spent, elapsed, self._done_at = now - self._heard_at, now - self._done_at, now
        # One slow message, as when the process was paused, says little about the next.
        self._cost += 0.2 * (min(spent, 3 * self._cost + 0.005) - self._cost)
        self.load += (1 - exp(-elapsed / LOAD_TIME_S)) * (spent / elapsed - self.load)

    def _match_publishers(self) -> None:
        if not self._node.active:
            self._heard_at = monotonic()
            self._subscribe(None)
            return
        self.publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {publisher.qos_profile.reliability for publisher in self.publishers}
        lossy = ReliabilityPolicy.BEST_EFFORT
        reliability = lossy if lossy in offered else ReliabilityPolicy.RELIABLE
        if self._group:
            self.catch_up()
        self._subscribe((self._published_kind(), reliability) if self._wanted() else None)

    def _published_kind(self) -> type | str:
        self._missing_type = ""
        for name in (p.topic_type for p in self.publishers if p.topic_type in self._alternatives):
            if message_class(name):
                return name
            self._missing_type = name
        return self._usual

    def _subscribe(self, terms: tuple[type | str, ReliabilityPolicy] | None) -> None:
        if terms == self._terms:
            return
        if self._subscription is None:
            self._subscribed_at = monotonic()
        else:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._terms = None, terms
        if terms is None:
            return
        kind, reliability = terms
        if isinstance(kind, str):  # takes a moment, which the first message must not
            self._decode = _decoder(kind)
        kept = DurabilityPolicy.TRANSIENT_LOCAL if self._latched else DurabilityPolicy.VOLATILE
        self._subscription = self._node.create_subscription(
            message_class(kind) if isinstance(kind, str) else kind,
            self._name,
            lambda message: self.catch_up(message),
            QoSProfile(depth=self._depth, reliability=reliability, durability=kept),
            callback_group=self._group,
            raw=isinstance(kind, str),
            # rclpy would warn of a mismatch that the next look at the publishers mends.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def _diagnose(self, health: Health) -> None:
        if self._missing_type:
            health.errors.append(
                f"{self.topic} carries {self._missing_type}, which is not installed"
            )
        if self._required and self.overdue:
            health.warnings.append(f"No messages on {self}")
        if self._shed.recent:
            health.warnings.append(f"Overloaded: shedding old messages on {self.topic}")
        if self._oversized.recent:
            health.warnings.append(f"Skipping messages over {LARGEST_BYTES} bytes on {self.topic}")
        if self._arrivals and not self._latched:
            now, name = monotonic(), self._name.lstrip("/")
            recent = sum(now - at < RATE_SPAN_S for at in self._arrivals)
            health.values[f"{name} rate [Hz]"] = recent / RATE_SPAN_S
            health.values[f"{name} last heard [s]"] = now - self._heard_at
            health.values[f"{name} received"] = self._received
            health.values[f"{name} dropped"] = self._shed.count + self._oversized.count
            if self._age is not None:
                health.values[f"{name} age [s]"] = self._age


def _decoder(kind: str) -> Callable[[bytes], Any]:
    # Each store takes a while to build, and ours has the common types too.
    store = typestore(kind.split("/")[0] if kind in OTHER_DETECTIONS else "aol_ros")
    return people_reader() if kind == PEOPLE else decoder_of(store, kind)


def message_class(name: str) -> type | None:
    """For a name such as std_msgs/msg/Header; None if its package is not installed."""
    try:
        return resolve_name(name.replace("/", "."))
    except (ImportError, AttributeError, ValueError):
        return None
