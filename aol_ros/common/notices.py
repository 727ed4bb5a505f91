"""Why input was set aside. Nodes count these in their diagnostics; commands print them."""

from enum import Enum

from aol_ros.common.sizes import MAX_ID_LENGTH, MAX_PEOPLE


class Notice(Enum):
    STALE = "messages skipped: their stamp is not later than the one before"
    UNSTAMPED = "messages with a stamp of zero"
    JUMP_BACK = "jumps back in time, at which tracks were dropped"
    CROWDED = f"messages skipped: they hold more than {MAX_PEOPLE} detections"
    MALFORMED = "boxes skipped: they have no area, or values that are not finite"
    LONG_ID = f"boxes skipped: their id is longer than {MAX_ID_LENGTH} characters"
    UNMAPPED = "boxes skipped: detector_width is set, but the image's size is not known"
    OTHER_CLASS = "boxes of other classes"
    WEAK = "boxes that score less than min_score"
    COASTED = "boxes that the tracker only extrapolated"
    NO_TF = "messages without TF, for which the camera's frame was used"
    UNLOCATED = "people skipped: they have no usable position in metres"

    @property
    def routine(self) -> bool:
        """Whether a healthy system gives it too."""
        return self in (Notice.OTHER_CLASS, Notice.WEAK, Notice.COASTED, Notice.UNLOCATED)

    def describe(self, count: int) -> str:
        return f"{count} {self.value}"
