"""The people in the image, for the nodes that read images."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import Any

from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.messages.people import to_boxes
from aol_ros.messages.types import DETECTIONS, PEOPLE, WITH_BOXES
from aol_ros.nodes.support.detector import NoticeCheck
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.subscriber import DETECTIONS_DEPTH, Subscriber
from aol_ros.people.detections import Detections
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.pipeline import Pipeline

PATIENCE_S = 1.0


class PeopleSubscriber:
    """Reads `people`, so that all nodes know a person by the same id.

    While no predictor answers, as when it is inactive or has died, it tracks `detections` itself.
    The callback gets each image's boxes, with the people's serials as `rows`.
    """

    def __init__(
        self,
        node: ManagedNode,
        callback: Callable[[Detections], None],
        wanted: Callable[[], bool] = lambda: True,
        on_demand: bool = False,
    ) -> None:
        """`on_demand` is as for a Subscriber, and applies to `people`."""
        self._callback, settings = callback, node.settings
        self._pipeline = pipeline = Pipeline(detector=settings[DetectorSettings])
        self.image_size: ImageSize | None = None
        self._stamp_ns, self._answered_at = 0, -PATIENCE_S
        self._people = Subscriber(
            node, PEOPLE, "people", self._on_people, wanted=wanted, on_demand=on_demand
        )
        Subscriber(
            node,
            DETECTIONS,
            "detections",
            self._on_detections,
            depth=DETECTIONS_DEPTH,
            alternatives=WITH_BOXES,
            wanted=lambda: wanted() and self._unanswered,
        )
        node.on_parameters_changed(
            lambda: pipeline.perception.apply_settings(settings[DetectorSettings], GroundSettings())
        )
        node.add_diagnostics(NoticeCheck(node, pipeline, ignored=[Notice.UNCALIBRATED]))

    def catch_up(self) -> None:
        self._people.catch_up()

    @property
    def _unanswered(self) -> bool:
        return monotonic() - self._answered_at > PATIENCE_S

    def _on_people(self, message: Any) -> None:
        people = to_boxes(message)
        if people.stamp_ns != self._stamp_ns:  # else it answers 3D detections of the same image
            self._stamp_ns, self._answered_at = people.stamp_ns, monotonic()
            self._callback(people)

    def _on_detections(self, message: Any) -> None:
        if self._unanswered:
            self._pipeline.perception.cameras.size = self.image_size
            for frame in self._pipeline.frames([message.boxes()]):
                self._callback(replace(frame.detections, rows=frame.serials))
