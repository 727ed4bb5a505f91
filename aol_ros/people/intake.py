"""Filters, maps and tracks one detector's messages, and counts what it sets aside."""

from collections import Counter
from dataclasses import replace

import numpy as np

from aol_ros.common.clock import StreamClock
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import MAX_ID_LENGTH, MAX_PEOPLE, ImageSize
from aol_ros.people.coasting import Coasting
from aol_ros.people.detections import UNTRUSTED_SCORE, Detections
from aol_ros.people.identities import Identities
from aol_ros.people.mapping import to_image
from aol_ros.people.settings import DetectorSettings

UNSTAMPED_RUN = 5  # messages; after so many, the detector is taken to set no stamps at all
CLASSES_LISTED = 12
LONGEST_PAUSE_S = 1.5  # after which nobody is where the tracker expects them


class Intake:
    def __init__(self, settings: DetectorSettings, notices: Counter[Notice]) -> None:
        self.settings, self._notices = settings, notices
        self._clock = StreamClock()
        self._identify, self._coasted = Identities(settings.ignore_ids), Coasting()
        self._unstamped = 0
        self.classes_seen: set[str] = set()
        self.people_seen = 0
        self.skipped = False  # whether the latest message was set aside whole

    def __call__(
        self, found: Detections, size: ImageSize | None, arrival_ns: int = 0
    ) -> Detections:
        """People with unique ids. For a skipped message nobody, and a stamp that is not new."""
        before = self._clock.time
        timed = self._timed(found, arrival_ns)
        self.skipped = timed is None
        if timed is None:
            return Detections.none(self._clock.stamp_ns or 0)
        if self._clock.time - before > LONGEST_PAUSE_S:
            self._identify = Identities(self.settings.ignore_ids)
        people = self._identify(self._people(timed, size), self._clock.time)
        self.people_seen += len(people.ids)
        if (coasted := self._coasted(people)).any():
            self._notices[Notice.COASTED] += int(coasted.sum())
            people = replace(people, scores=np.where(coasted, UNTRUSTED_SCORE, people.scores))
        if self._unstamped:  # times of arrival jitter too much to learn from
            people = replace(people, scores=np.full(len(people.ids), UNTRUSTED_SCORE))
        return people

    def _timed(self, found: Detections, arrival_ns: int) -> Detections | None:
        self._unstamped = 0 if found.stamp_ns else self._unstamped + 1
        if self._unstamped:
            self._notices[Notice.UNSTAMPED] += 1
            if self._unstamped <= UNSTAMPED_RUN:
                return None
            found = replace(found, stamp_ns=arrival_ns)
        if len(found.ids) > MAX_PEOPLE:
            self._notices[Notice.CROWDED] += 1
            return None
        last_ns = self._clock.stamp_ns or 0
        if not self._clock.advance(found.stamp_ns):
            self._notices[Notice.STALE] += 1
            return None
        if found.stamp_ns < last_ns:
            self._notices[Notice.JUMP_BACK] += 1
        return found

    def _people(self, found: Detections, size: ImageSize | None) -> Detections:
        settings, wanted = self.settings, {name.lower() for name in self.settings.classes}
        for name in set(found.classes) - {""}:
            if len(self.classes_seen) < CLASSES_LISTED:
                self.classes_seen.add(name[:40])
        if found.classes and "all" not in wanted:
            is_person = [not name or name.lower() in wanted for name in found.classes]
            found = self._keep(found, is_person, Notice.OTHER_CLASS)
        if settings.min_score:
            found = self._keep(found, found.scores >= settings.min_score, Notice.WEAK)
        found = self._keep(
            found, [len(name) <= MAX_ID_LENGTH for name in found.ids], Notice.LONG_ID
        )
        found = self._keep(found, found.well_formed(), Notice.MALFORMED)
        if not settings.detector_width:
            return found
        if size is None:
            return self._keep(found, [False] * len(found.ids), Notice.UNMAPPED)
        return to_image(found, settings, size)

    def _keep(self, found: Detections, keep: np.ndarray | list[bool], notice: Notice) -> Detections:
        if all(keep):
            return found
        self._notices[notice] += len(keep) - int(np.sum(keep))
        return found.select(np.asarray(keep))
