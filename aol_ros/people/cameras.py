"""Tells which camera a message is from, so that boxes are never placed with another's lens."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from aol_ros.common.clock import PAUSE_S
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.geometry.mounting import GUESSED_HEIGHT_M, Mounting, is_same_camera
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.people.detections import Detections
from aol_ros.people.framing import as_seen
from aol_ros.people.ranging.outlines import Outlines
from aol_ros.people.ranging.ranger import Ranger
from aol_ros.people.settings import DetectorSettings
from aol_ros.people.tracker import Tracker

MAX_CAMERAS = 16


@dataclass(eq=False)
class Camera:
    number: int
    tracker: Tracker
    lens: Lens | None = None
    size: ImageSize | None = None
    # Of its latest boxes.
    frame_id: str = ""
    frame_size: ImageSize | None = None
    stamp_ns: int = 0
    heard_at: float = -np.inf  # on the table's clock
    ranged_at: float = 0.0  # on its tracker's clock
    # Once it gives metres.
    ranger: Ranger | None = None
    faces_ahead: bool = True
    pose: PlanarPose = field(
        default_factory=PlanarPose
    )  # of the ground below it, in the tracking frame

    def look(self, mounting: Mounting, boxes: np.ndarray) -> Outlines:
        assert self.lens
        height = mounting.height or GUESSED_HEIGHT_M
        # A crop cuts boxes, and hides people, just as the image's border does.
        lens, boxes = as_seen(self.lens, boxes, self.tracker.settings)
        return Outlines.of(boxes, lens, mounting.camera_rotation, height)


class Cameras:
    """One for each calibrated frame, and one without a lens for boxes from any other frame."""

    def __init__(
        self, settings: DetectorSettings, size: ImageSize | None, notices: Counter[Notice]
    ) -> None:
        self.settings, self._notices = settings, notices
        self.all: list[Camera] = []
        self.size = self._given_size = size
        self.primary = self._add()  # the one whose boxes are forecast in pixels

    def calibrate(self, calibration: CameraCalibration) -> None:
        self.size = self._given_size or calibration.size or self.size
        if (lens := calibration.lens) is None:
            self._notices[Notice.BAD_CAMERA_INFO] += 1
            return
        known = (each for each in self.all if each.lens and each.lens.frame == lens.frame)
        waiting = (
            each
            for each in self.all
            if not each.lens and (each.frame_id in ("", lens.frame) or not lens.frame)
        )
        camera = next(known, None) or next(waiting, None)
        if camera or len(self.all) < MAX_CAMERAS:
            camera = camera or self._add()
            camera.lens, camera.size = lens, self._given_size or lens.size

    def source_of(self, found: Detections, transforms: TransformBuffer, any_frame: bool) -> Camera:
        frame, camera = found.frame_id, self.primary
        if not (camera.lens and (camera.lens.frame == frame or not frame)):
            calibrated = {each.lens.frame: each for each in self.all if each.lens}
            alike = (
                each
                for name, each in calibrated.items()
                if any_frame
                or not (frame and name)
                or is_same_camera(transforms, name, frame, found.stamp_ns)
            )
            lensless = (each for each in self.all if not each.lens)
            camera = (
                calibrated.get(frame) or next(alike, None) or next(lensless, None) or self._add()
            )
        camera.frame_id = frame
        return camera

    def consider_as_primary(self, camera: Camera, now: float) -> None:
        """The first to be heard stays the primary, unless it falls silent or is not calibrated."""
        primary = self.primary
        if camera is not primary and (
            now - primary.heard_at >= PAUSE_S or (camera.lens and not primary.lens)
        ):
            if primary.tracker.clock.stamp_ns is not None:  # so that no track in pixels goes on
                camera.tracker.clock.pause_after(primary.tracker.clock)
            self.primary = camera

    @property
    def calibrated(self) -> list[Camera]:
        return [each for each in self.all if each.lens]

    def _add(self) -> Camera:
        self.all.append(Camera(len(self.all), Tracker(self.settings, self._notices)))
        return self.all[-1]
