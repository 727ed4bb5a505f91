"""The people in the image, for the nodes that read images."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from aol_ros.common.clock import stamp_ns
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.messages.detections import to_detections
from aol_ros.messages.predictions import HISTORY_FIELDS
from aol_ros.messages.types import DETECTIONS, OTHER_DETECTIONS
from aol_ros.nodes.support.detector import NoticeCheck
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.subscriber import DETECTIONS_DEPTH, Subscriber
from aol_ros.people.detections import Detections
from aol_ros.people.settings import DetectorSettings
from aol_ros.people.tracker import Tracker


class PeopleSubscriber:
    """From the predictor where one runs, so that all nodes know a person by the same id."""

    def __init__(self, node: ManagedNode, callback: Callable[[Detections], None]) -> None:
        self._node, self._callback = node, callback
        notices: Counter[Notice] = Counter()
        self._tracker = Tracker(node.settings[DetectorSettings], notices)
        self.image_size: ImageSize | None = None
        tracked = Subscriber(
            node, "aol_ros/msg/PredictionArray", "predictions", self._on_predictions
        )
        Subscriber(
            node,
            DETECTIONS,
            "detections",
            self._on_detections,
            depth=DETECTIONS_DEPTH,
            alternatives=OTHER_DETECTIONS,
            wanted=lambda: not tracked.publishers,
        )
        node.add_diagnostics(NoticeCheck(notices, self._tracker))

    def _on_predictions(self, message: Any) -> None:
        found = message.predictions
        boxes = np.reshape([[getattr(p, f)[-1] for f in HISTORY_FIELDS] for p in found], (-1, 4))
        ids = tuple(person.id for person in found)
        self._callback(Detections(stamp_ns(message), ids, boxes.astype(float), np.ones(len(ids))))

    def _on_detections(self, message: Any) -> None:
        self._tracker.settings = self._node.settings[DetectorSettings]
        if not (frame := self._tracker.update(to_detections(message), self.image_size)).skipped:
            self._callback(frame.detections)
