"""Tells which camera a message is from, so that boxes are never placed with another's lens."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from aol_ros.common.clock import PAUSE_S
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import CameraCalibration, ImageHeader, Lens
from aol_ros.geometry.mounting import GUESSED_HEIGHT_M, Mounting, is_same_camera
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.people.detections import Detections
from aol_ros.people.framing import as_seen
from aol_ros.people.ranging.outlines import Outlines
from aol_ros.people.ranging.ranger import Ranger
from aol_ros.people.settings import DetectorSettings
from aol_ros.people.sources import SourceNames
from aol_ros.people.tracker import Tracker

MAX_CAMERAS = 16
OUTGROWN = 1.25  # trackers carry a box a little past the edge


@dataclass(eq=False)
class Camera:
    number: int
    tracker: Tracker
    lens: Lens | None = None
    size: ImageSize | None = None
    # Of its latest boxes.
    frame_id: str = ""
    outgrew_images: bool = False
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

    @property
    def frames(self) -> set[str]:
        """The names that it goes by."""
        return {self.frame_id, self.lens.frame if self.lens else ""} - {""}

    def look(self, mounting: Mounting, boxes: np.ndarray) -> Outlines:
        assert self.lens
        height = mounting.height or GUESSED_HEIGHT_M
        # A crop cuts boxes, and hides people, just as the image's border does.
        lens, boxes = as_seen(self.lens, boxes, self.tracker.settings)
        return Outlines.of(boxes, lens, mounting.camera_rotation, height)


class Cameras:
    """One for each frame that a calibration or the boxes name, so that none shares its tracks."""

    def __init__(
        self, settings: DetectorSettings, size: ImageSize | None, notices: Counter[Notice]
    ) -> None:
        self.settings, self._notices = settings, notices
        self.all: list[Camera] = []
        self.size = self._given_size = size  # for boxes whose own camera has stated none
        self.stated_sizes: dict[str, ImageSize] = {}  # by camera_info, for each frame
        self.primary = self._add()  # the one whose boxes are forecast in pixels
        self._names = SourceNames()
        self._image: ImageHeader | None = None
        self._nameless: Camera | None = None  # whose camera_info names no frame

    def calibrate(self, calibration: CameraCalibration) -> None:
        lens, size = calibration.lens, calibration.size
        frame = lens.frame if lens else calibration.frame_id
        self.size = self._given_size or size or self.size
        if size and (frame in self.stated_sizes or len(self.stated_sizes) < MAX_CAMERAS):
            self.stated_sizes[frame] = size
        if lens is None:
            self._notices[Notice.BAD_CAMERA_INFO] += 1
            return
        known = (each for each in self.all if each.lens and each.lens.frame == frame)
        waiting = (e for e in self.all if not e.lens and (e.frame_id in ("", frame) or not frame))
        camera = (next(known, None) if frame else self._nameless) or next(waiting, None)
        if camera or len(self.calibrated) < MAX_CAMERAS:
            camera = camera or self._add()
            if not frame:
                self._nameless = camera
                lens = replace(lens, frame=camera.lens.frame if camera.lens else "")
            camera.lens, camera.size = lens, camera.size or self._given_size or lens.size

    def look_at(self, image: ImageHeader) -> None:
        self._image, self.size = image, self.size or image.size

    def source_of(self, found: Detections, transforms: TransformBuffer, any_frame: bool) -> Camera:
        frame, camera = self._names(found.frame_id), self.primary
        if frame and not (camera.lens and camera.lens.frame == frame):
            calibrated = {each.lens.frame: each for each in self.all if each.lens}
            alike = (
                each
                for name, each in calibrated.items()
                if ((any_frame or each is self._nameless) and each.frame_id in ("", frame))
                or is_same_camera(transforms, name, frame, found.stamp_ns)
            )
            lensless = (e for e in self.all if not e.lens and e.frame_id in ("", frame))
            camera = (
                calibrated.get(frame) or next(alike, None) or next(lensless, None) or self._add()
            )
        camera.frame_id = frame or camera.frame_id
        if camera is self._nameless:
            self._name_lens(camera, transforms)
        camera.size = self._given_size or self._size_of(camera, found)
        return camera

    def is_secondary(self, frame: str) -> bool:
        """Whether that is the frame of a camera other than the primary."""
        primary = self.primary
        if not frame or primary.heard_at == -np.inf or frame in primary.frames:
            return False
        return any(frame in each.frames for each in self.all)

    def consider_as_primary(self, camera: Camera, now: float) -> None:
        """The first to be heard stays the primary, unless it falls silent or is not calibrated."""
        primary = self.primary
        unused = not (primary.frame_id or primary.tracker.people_seen)
        if camera is not primary and (
            unused or now - primary.heard_at >= PAUSE_S or (camera.lens and not primary.lens)
        ):
            if primary.tracker.clock.stamp_ns is not None:  # so that no track in pixels goes on
                camera.tracker.clock.pause_after(primary.tracker.clock)
            self.primary = camera

    @property
    def calibrated(self) -> list[Camera]:
        return [each for each in self.all if each.lens]

    def _name_lens(self, camera: Camera, transforms: TransformBuffer) -> None:
        """After its boxes or its images, whichever TF knows."""
        assert camera.lens
        names = [name for name in (camera.frame_id, self._image and self._image.frame_id) if name]
        name = max(names, key=transforms.knows, default="")
        if name != camera.lens.frame:
            camera.lens = replace(camera.lens, frame=name)

    def _size_of(self, camera: Camera, found: Detections) -> ImageSize | None:
        """That of its images, for drivers pass on a calibration that was made at any size."""
        image, sizes = self._image, self.stated_sizes
        stated = camera.lens.size if camera.lens else sizes.get(camera.frame_id) or sizes.get("")
        if not image or not ({image.frame_id} - {""} <= camera.frames or not camera.frames):
            return stated
        if stated is None or stated == image.size:
            return image.size
        # The images may be only a preview. Boxes far beyond their edge show that.
        if not self.settings.detector_width and found.sights is None:
            corners = found.boxes[:, :2] + found.boxes[:, 2:] / 2
            beyond = (corners > OUTGROWN * np.array(image.size)).any(axis=1)
            camera.outgrew_images |= bool((beyond & (corners <= stated).all(axis=1)).any())
        if camera.outgrew_images:
            return stated
        self._notices[Notice.RESCALED] += 1
        return image.size

    def _add(self) -> Camera:
        self.all.append(Camera(len(self.all), Tracker(self.settings, self._notices)))
        return self.all[-1]
