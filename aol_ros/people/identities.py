"""Keeps the ids that tell people apart, and tracks the other boxes."""

from collections import Counter
from dataclasses import replace

from aol_ros.people.detections import Detections
from aol_ros.people.tracker import Tracker

DISTRUST_S = 30.0


class Identities:
    def __init__(self, ignore_ids: bool) -> None:
        self._ignore_ids = ignore_ids
        self._tracker = Tracker()
        self._distrusted: dict[str, float] = {}  # with when each was last seen
        self._prefix = ""  # keeps the tracker's ids apart from the detector's, if it has any

    def __call__(self, people: Detections, now: float) -> Detections:
        counts = Counter(people.ids)
        # An id that was once shared, such as a class label, stays useless when one person is left.
        shared = [name for name, n in counts.items() if n > 1 or name in self._distrusted]
        self._distrusted = {k: t for k, t in self._distrusted.items() if now - t < DISTRUST_S}
        self._distrusted.update(dict.fromkeys(shared, now))
        unnamed = [
            row
            for row, name in enumerate(people.ids)
            if self._ignore_ids or not name or name in self._distrusted
        ]
        if len(unnamed) < len(people.ids):
            self._prefix = "t"
        ids = list(people.ids)
        for row, number in zip(unnamed, self._tracker(people.boxes[unnamed]), strict=True):
            ids[row] = f"{self._prefix}{number}"
            while ids[row] in counts:
                ids[row] = f"t{ids[row]}"
        return replace(people, ids=tuple(ids)) if unnamed else people
