"""Gives a detector's messages a time that only goes forward, and each person a unique id."""

from collections import Counter
from dataclasses import replace

import numpy as np
from trackforge import BYTETRACK

from aol_ros.common.clock import StreamClock
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import MAX_PEOPLE, ImageSize
from aol_ros.people.detections import UNTRUSTED_SCORE, Detections
from aol_ros.people.filters import PersonFilter
from aol_ros.people.frames import Frame
from aol_ros.people.settings import DetectorSettings

USUAL_SIZES = ((640, 480), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160))
UNSTAMPED_RUN = 5  # messages; after so many, the detector is taken to set no stamps at all
LONGEST_PAUSE_S = 1.5  # after which nobody is where ByteTrack expects them
DISTRUST_S = 30.0  # for so long, an id that two people shared is not used
MEMORY_FRAMES = 15
MIN_OVERLAP = 0.2
MARGIN = 0.1  # box heights; widened boxes still overlap when someone thin crosses fast


class Tracker:
    """Everything after this may rely on `Frame.time`, and need not look at stamps."""

    def __init__(self, settings: DetectorSettings, notices: Counter[Notice]) -> None:
        self.settings, self._notices = settings, notices
        self.filter = PersonFilter(notices)
        self.clock = StreamClock()
        self.people_seen = 0
        self._assign_ids = IdAssigner(settings.ignore_ids)
        self._farthest = np.ones(2)  # of all box centres so far
        self._scored = False
        self._unstamped = 0  # messages in a row

    def update(self, found: Detections, size: ImageSize | None) -> Frame:
        before, last_ns = self.clock.time, self.clock.stamp_ns
        if (timed := self._advance_clock(found)) is None:
            nobody = found.select(np.zeros(len(found.ids), dtype=bool))
            return Frame(before, nobody, size or self._guess_size(nobody), skipped=True)
        now = self.clock.time
        if now - before > LONGEST_PAUSE_S:
            self._assign_ids = IdAssigner(self.settings.ignore_ids)
        if restarted := last_ns is not None and timed.stamp_ns < last_ns:
            self._notices[Notice.JUMP_BACK] += 1
        people = self._assign_ids(self.filter(self._with_scores(timed), self.settings, size), now)
        self.people_seen += len(people.ids)
        if self._unstamped:  # times of arrival jitter too much to learn from
            people = replace(people, scores=np.full(len(people.ids), UNTRUSTED_SCORE))
        return Frame(now, people, size or self._guess_size(people), restarted=restarted)

    def _with_scores(self, found: Detections) -> Detections:
        """A detector that has only ever scored zero does not set its scores."""
        self._scored = self._scored or bool(found.scores.any())
        if self._scored or not found.ids:
            return found
        self._notices[Notice.UNSCORED] += 1
        return replace(found, scores=np.full(len(found.ids), np.inf))

    def _guess_size(self, people: Detections) -> ImageSize:
        """The smallest usual size that holds every box centre so far."""
        self._farthest = np.maximum(self._farthest, people.boxes[:, :2].max(axis=0, initial=0))
        fitting = (size for size in USUAL_SIZES if (self._farthest <= size).all())
        return ImageSize(*next(fitting, USUAL_SIZES[-1]))

    def _advance_clock(self, found: Detections) -> Detections | None:
        """The detections with a usable stamp, or None if the message must be skipped."""
        if found.stamp_ns or found.arrival_ns is None:
            self._unstamped = 0
        else:
            self._unstamped += 1
            self._notices[Notice.UNSTAMPED] += 1
            if self._unstamped <= UNSTAMPED_RUN:
                return None
            found = replace(found, stamp_ns=found.arrival_ns)
        if len(found.ids) > MAX_PEOPLE:
            self._notices[Notice.CROWDED] += 1
            return None
        if not self.clock.advance(found.stamp_ns):
            self._notices[Notice.STALE] += 1
            return None
        return found


class IdAssigner:
    """Keeps the detector's ids where they tell people apart, and gives other boxes ByteTrack's.

    Only ByteTrack's matching is used. The boxes stay the detector's: none is smoothed or made up.
    """

    def __init__(self, ignore_ids: bool) -> None:
        self._ignore_ids = ignore_ids
        self._bytetrack = BYTETRACK(0.5, MEMORY_FRAMES, 1 - MIN_OVERLAP, 0.5)
        self._distrusted: dict[str, float] = {}  # with when each was last seen
        self._prefix = ""  # keeps ByteTrack's ids apart from the detector's, if it has any
        self._matching = False  # whether ByteTrack has ever had a box, and so must see each frame

    def __call__(self, people: Detections, now: float) -> Detections:
        named = set(people.ids) - {""}
        if len(named) == len(people.ids) > 0 and not (
            self._ignore_ids or self._distrusted or self._matching
        ):
            self._prefix = "t"
            return people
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
        if people.points is not None:  # these are recognised on the ground instead
            for row in unnamed:
                ids[row] = ""
            return replace(people, ids=tuple(ids))
        for row, number in zip(unnamed, self._match(people.boxes[unnamed]), strict=True):
            ids[row] = f"{self._prefix}{number}"
            while ids[row] in counts:
                ids[row] = f"t{ids[row]}"
        return replace(people, ids=tuple(ids)) if unnamed else people

    def _match(self, boxes: np.ndarray) -> list[int]:
        """Each box's track. A box that continues none starts one."""
        self._matching |= bool(len(boxes))
        sizes = boxes[:, 2:] + 2 * MARGIN * boxes[:, 3:]
        rectangles = np.hstack([boxes[:, :2] - sizes / 2, sizes]).tolist()
        # Scores are left to `min_score`, for their scale differs from one detector to the next.
        tracks = self._bytetrack.update([(rectangle, 1.0, 0) for rectangle in rectangles])
        numbers = {row: number for number, *_, row in tracks}
        return [numbers[row] for row in range(len(boxes))]
