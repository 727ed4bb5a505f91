"""What diagnostics and the log say about input that the pipeline has set aside."""

from collections.abc import Collection

from aol_ros.common.notices import Notice
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.pipeline import Pipeline


class NoticeCheck:
    def __init__(
        self, node: ManagedNode, pipeline: Pipeline, ignored: Collection[Notice] = ()
    ) -> None:
        self._log, self._pipeline = node.get_logger(), pipeline
        self._counters = {notice: FaultCounter() for notice in Notice if notice not in ignored}

    def __call__(self, health: Health) -> None:
        notices, perception = self._pipeline.notices, self._pipeline.perception
        for notice, counter in self._counters.items():
            if notice.routine and notices[notice] and not counter.count:
                self._log.info(f"{notice.describe(notices[notice])}. Diagnostics count any more")
            counter.add(notices[notice] - counter.count)
            health.values[f"input {notice.name.lower()}"] = counter.count
            if counter.recent and not notice.routine:
                health.warnings.append(notice.describe(counter.count))
        health.values["classes seen"] = classes = ", ".join(sorted(self._pipeline.classes_seen))
        if notices[Notice.OTHER_CLASS] and not any(t.people_seen for t in perception.trackers):
            wanted = ", ".join(perception.cameras.settings.classes)
            health.warnings.append(
                f"No people yet: `classes` is {wanted}, and those seen are {classes}"
            )
