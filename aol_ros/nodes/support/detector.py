"""What diagnostics say about a detector's messages."""

from collections import Counter, defaultdict

from aol_ros.common.notices import Notice
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.people.tracker import Tracker


class NoticeCheck:
    def __init__(self, notices: Counter[Notice], *trackers: Tracker) -> None:
        self._notices, self._trackers = notices, trackers
        self._counters: dict[Notice, FaultCounter] = defaultdict(FaultCounter)

    def __call__(self, health: Health) -> None:
        for notice in Notice:
            counter = self._counters[notice]
            counter.add(self._notices[notice] - counter.count)
            health.values[f"input {notice.name.lower()}"] = counter.count
            if counter.recent and not notice.routine and notice is not Notice.NO_TF:
                health.warnings.append(notice.describe(counter.count))
        classes = ", ".join(
            sorted({c for each in self._trackers for c in each.filter.classes_seen})
        )
        health.values["classes seen"] = classes
        if self._notices[Notice.OTHER_CLASS] and not any(t.people_seen for t in self._trackers):
            wanted = ", ".join(self._trackers[0].settings.classes)
            health.warnings.append(
                f"No people yet: `classes` is {wanted}, and those seen are {classes}"
            )
