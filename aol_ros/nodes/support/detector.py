"""A detector's topic, and what diagnostics say about its messages."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from aol_ros.common.notices import Notice
from aol_ros.messages.types import DETECTION_TYPES
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.inputs import Input
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.people.intake import Intake

QUEUE_DEPTH = 100  # deep, because a backlog is shed by the time that it would take


def detections_input(node: ManagedNode, callback: Callable[[Any], None], **options: Any) -> Input:
    usual, *others = DETECTION_TYPES
    return Input(
        node, usual, "detections", callback, depth=QUEUE_DEPTH, alternatives=others, **options
    )


class NoticeCheck:
    def __init__(self, notices: Counter[Notice], *intakes: Intake) -> None:
        self._notices, self._intakes = notices, intakes
        self._counters: dict[Notice, FaultCounter] = defaultdict(FaultCounter)

    def __call__(self, health: Health) -> None:
        for notice in Notice:
            counter = self._counters[notice]
            counter.add(self._notices[notice] - counter.count)
            health.values[f"input {notice.name.lower()}"] = counter.count
            if counter.recent and not notice.routine and notice is not Notice.NO_TF:
                health.warnings.append(notice.describe(counter.count))
        classes = ", ".join(sorted({c for intake in self._intakes for c in intake.classes_seen}))
        health.values["classes seen"] = classes
        if self._notices[Notice.OTHER_CLASS] and not any(i.people_seen for i in self._intakes):
            wanted = ", ".join(self._intakes[0].settings.classes)
            health.warnings.append(
                f"No people yet: `classes` is {wanted}, and those seen are {classes}"
            )
