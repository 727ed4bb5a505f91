"""The line from detections to forecasts. The node, the commands and the Python API all run this."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import STEPS_KEPT, CameraStep, Picture
from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.geometry.transforms import Transform
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.people.locator import Locator
from aol_ros.people.positions import Positions
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.people.tracker import Tracker
from aol_ros.trajectory.forecasts import Forecasts

if TYPE_CHECKING:  # tracking alone loads neither torch nor OpenCV
    from aol_ros.geometry.camera_motion import MotionEstimator
    from aol_ros.trajectory.forecaster import Forecaster

# Detections drive the pipeline. The other inputs improve its answers, and are never waited for.
CameraInput = CameraCalibration | Transform | CameraStep | Picture
Input = Detections | CameraInput
Answer = tuple[Frame | Positions, Forecasts]


class Pipeline:
    """`forecasters` has one for "image", one for "ground", both, or none if it only tracks."""

    def __init__(
        self,
        forecasters: "dict[str, Forecaster] | None" = None,
        detector: DetectorSettings | None = None,
        ground: GroundSettings | None = None,
        size: ImageSize | None = None,
    ) -> None:
        self.forecasters = forecasters or {}
        self.notices: Counter[Notice] = Counter()
        self.tracker = Tracker(detector or DetectorSettings(), self.notices)
        self.tracker_3d = Tracker(self.tracker.settings, self.notices)
        self.locator = Locator(ground or GroundSettings(), self.notices)
        self.size = self._given_size = size
        self.lens: Lens | None = None
        self._motion: deque[CameraStep] = deque(maxlen=STEPS_KEPT)
        self._latest = Detections.none()

    def predict(self, found: Detections, range_boxes: bool = True) -> Iterator[Answer]:
        """The answer in pixels, then that in metres, each as soon as it can be published."""
        image, ground = self.forecasters.get("image"), self.forecasters.get("ground")
        if found.points is None:
            # Keep the boxes of people, and give each an id.
            frame = self.track(found)
            # Forecast the boxes.
            if image:
                yield frame, image.predict(frame)
            # Work out where each person stands, from their box, the calibration and TF.
            positions = self.locate(frame) if ground and range_boxes else None
        else:
            # A 3D detector has measured where they stand.
            positions = self.locate_3d(found)
        # Forecast the positions.
        if ground and positions:
            yield positions, ground.predict(positions)

    def learn(self, train: bool = True) -> None:
        """Score earlier forecasts on the latest detections, and train when a round is due.

        The node passes `train=False`, and trains on a thread of its own.
        """
        for forecaster in self.forecasters.values():
            forecaster.learn()
            if train:
                forecaster.train_if_due()

    def add(self, new: CameraInput) -> None:
        match new:
            case Transform():
                self.locator.transforms.add(new)
            case CameraCalibration():
                self.size = self._given_size or new.size or self.size
                self.lens = new.lens or self.lens
            case CameraStep():
                self._motion.append(new)
            case Picture():
                boxes, boxes_ns = self._latest.boxes, self._latest.stamp_ns
                if step := self.motion_estimator.measure(new, boxes, boxes_ns):
                    self._motion.append(step)

    def track(self, found: Detections) -> Frame:
        frame = self.tracker.update(found, self.size)
        if self._motion and not frame.skipped:
            frame = replace(frame, motion=tuple(self._motion))
            self._motion.clear()
        self._latest = frame.detections
        return frame

    def locate(self, frame: Frame) -> Positions | None:
        """None for a skipped message, and until the camera's calibration is known."""
        if frame.skipped or not self.lens:
            return None
        return self.locator.from_boxes(frame, self.lens)

    def locate_3d(self, found: Detections) -> Positions | None:
        return self.locator.from_points(found, self.tracker_3d, self.lens)

    def apply_settings(self, detector: DetectorSettings, ground: GroundSettings) -> None:
        self.tracker.settings = self.tracker_3d.settings = detector
        self.locator.settings = ground

    @property
    def classes_seen(self) -> set[str]:
        return self.tracker.filter.classes_seen | self.tracker_3d.filter.classes_seen

    @cached_property
    def motion_estimator(self) -> "MotionEstimator":
        from aol_ros.geometry.camera_motion import MotionEstimator

        return MotionEstimator()

    # Whole recordings

    def run(self, recording: Iterable[Input]) -> Iterator[Answer]:
        for found in self._detections(recording):
            yield from self.predict(found)
            self.learn()

    def frames(self, recording: Iterable[Input]) -> Iterator[Frame]:
        """The tracked boxes, without forecasts."""
        return (each for each in map(self.track, self._detections(recording)) if not each.skipped)

    def positions(self, recording: Iterable[Input]) -> Iterator[Positions]:
        """Where people stand, without forecasts."""
        for found in self._detections(recording):
            in_3d = found.points is not None
            if positions := self.locate_3d(found) if in_3d else self.locate(self.track(found)):
                yield positions

    def _detections(self, recording: Iterable[Input]) -> Iterator[Detections]:
        for new in recording:
            if isinstance(new, Detections):
                yield new
            else:
                self.add(new)
