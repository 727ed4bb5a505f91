"""Keeps the usable boxes of people, in the image's pixels, and counts what it sets aside."""

from collections import Counter

import numpy as np

from aol_ros.common.notices import Notice
from aol_ros.common.sizes import MAX_ID_LENGTH, MAX_PIXELS, MIN_PIXELS, ImageSize
from aol_ros.people.detections import Detections
from aol_ros.people.framing import to_image
from aol_ros.people.settings import DetectorSettings

CLASSES_LISTED = 12
LEAST_BOX = np.array([-MAX_PIXELS, -MAX_PIXELS, MIN_PIXELS, MIN_PIXELS])


class PersonFilter:
    def __init__(self, notices: Counter[Notice]) -> None:
        self._notices = notices
        self.classes_seen: set[str] = set()  # to tell a user who has named the wrong class

    def __call__(
        self, found: Detections, settings: DetectorSettings, size: ImageSize | None
    ) -> Detections:
        named = set(found.classes) - {""}
        for name in named:
            if len(self.classes_seen) < CLASSES_LISTED:
                self.classes_seen.add(_shown(name))
        wanted = {name.lower() for name in settings.classes}
        if "all" not in wanted and (others := {n for n in named if _class_of(n) not in wanted}):
            is_person = [name not in others for name in found.classes]
            found = self._keep(found, is_person, Notice.OTHER_CLASS)
        if settings.min_score:
            found = self._keep(found, found.scores >= settings.min_score, Notice.WEAK)
        short = [len(name) <= MAX_ID_LENGTH for name in found.ids]
        found = self._keep(found, short, Notice.LONG_ID)
        found = self._keep(found, _well_formed(found.boxes), Notice.MALFORMED)
        if not settings.detector_width or found.points is not None:
            return found
        if size is None:
            return self._keep(found, [False] * len(found.ids), Notice.UNMAPPED)
        return to_image(found, settings, size)

    def _keep(self, found: Detections, keep: np.ndarray | list[bool], notice: Notice) -> Detections:
        if all(keep):
            return found
        self._notices[notice] += len(keep) - int(np.sum(keep))
        return found.select(np.asarray(keep))


def _class_of(name: str) -> str:
    """C++ makes one byte of a number that is assigned to a string."""
    return str(ord(name)) if len(name) == 1 and name < " " else name.strip().lower()


def _shown(name: str) -> str:
    if name.isprintable():
        return name[:40]
    return f"{_class_of(name)} (sent as the byte {name!r})" if len(name) == 1 else repr(name[:40])


def _well_formed(boxes: np.ndarray) -> np.ndarray:
    """Which boxes are finite and have an area."""
    return np.logical_and.reduce((boxes > LEAST_BOX) & (boxes < MAX_PIXELS), axis=1)
