"""Why input was set aside. Nodes count these in their diagnostics; commands print them."""

from enum import Enum

from aol_ros.common.sizes import MAX_ID_LENGTH, MAX_PEOPLE

ROUTINE = (
    *("OTHER_CLASS", "WEAK", "COASTED", "UNSCORED", "UNCALIBRATED", "BAD_CAMERA_INFO"),
    *(
        "UNLOCATED",
        "RESCALED",
        "DEPTH_TOO_FAR",
        "ID_SWITCH",
        "ODOMETRY_JUMP",
        "TF_OUT_OF_ORDER",
        "TF_JUMP_BACK",
    ),
)


class Notice(Enum):
    STALE = "messages skipped: their stamp is not later than the one before"
    UNSTAMPED = "messages with a stamp of zero"
    JUMP_BACK = "jumps back in time, at which tracks were dropped"
    CROWDED = f"messages skipped: they hold more than {MAX_PEOPLE} detections"
    MALFORMED = "boxes skipped: they have no area, or values that are not finite"
    LONG_ID = f"boxes skipped: their id is longer than {MAX_ID_LENGTH} characters"
    UNMAPPED = "boxes skipped: detector_width is set, but the image's size is not known"
    BOXES_DISAGREE = (
        "boxes skipped: they are not where their own 3D positions are;"
        " check detector_width, detector_height and camera_info"
    )
    OTHER_CLASS = "boxes of other classes"
    WEAK = "boxes that score less than min_score"
    COASTED = "boxes that the tracker only extrapolated"
    UNSCORED = "messages whose scores are all zero, which are taken as not set"
    OTHER_CAMERA = "messages from a second camera, which get no forecasts in pixels"
    UNCALIBRATED = "messages without metres: no calibrated camera_info had come"
    UNKNOWN_CAMERA = "messages without metres: no camera_info has their frame_id"
    BAD_CAMERA_INFO = "camera_info messages without a usable calibration"
    RESCALED = (
        "messages whose camera_info is for another size than the images, and was scaled to them;"
        " if the boxes are not in the images' pixels, give theirs with image_width or --size"
    )
    BEHIND = "messages without metres: they are over a second older than another topic's"
    UNLOCATED = "3D detections skipped: they have no usable position"
    DEPTH_TOO_FAR = "3D detections ignored: at that depth, the person's box would be a giant's"
    ID_SWITCH = "ids that passed to someone else"
    NO_TF = "messages without TF to the fixed frame, answered in a frame on the robot"
    ODOMETRY_JUMP = "jumps in the odometry, which were not taken for people's motion"
    TF_MALFORMED = "transforms ignored: not finite, not a rotation, or from a frame to itself"
    TF_OUT_OF_ORDER = "transforms that came twice or out of order"
    TF_JUMP_BACK = "transforms over half a second late, at which the earlier ones were dropped"
    NOT_IN_TF = "messages without metres: TF places another sensor's frame, but not theirs"
    OTHER_MOTION = "steps of camera motion ignored: they are of another camera than the boxes"
    MOTION_REFUSED = "steps of camera motion ignored: out of order, or too large to be real"

    @property
    def routine(self) -> bool:
        """Whether a healthy system gives it too."""
        return self.name in ROUTINE

    def describe(self, count: int) -> str:
        return f"{count} {self.value}"
