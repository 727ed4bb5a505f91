"""The line from detections to forecasts. The node, the commands and the Python API all run this."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from aol_ros.action.pedestrians.cues import Cues
from aol_ros.action.types import ActionLabel
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import STEPS_KEPT, CameraPath, CameraStep, Picture
from aol_ros.geometry.lens import CameraCalibration, ImageHeader
from aol_ros.geometry.transforms import Transform
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.people.people import People
from aol_ros.people.perception import Perception
from aol_ros.people.positions import Positions
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.everyone import for_everyone

if TYPE_CHECKING:  # tracking alone loads neither torch nor OpenCV
    from aol_ros.action.pedestrians.labeller import PedestrianLabeller
    from aol_ros.geometry.camera_motion import MotionEstimator
    from aol_ros.trajectory.forecaster import Forecaster

# Detections drive the pipeline. The other inputs improve its answers, and are never waited for.
CameraInput = CameraCalibration | ImageHeader | Transform | CameraStep | Picture
Input = Detections | CameraInput


class InPixels(NamedTuple):
    frame: Frame
    forecasts: Forecasts


class InMetres(NamedTuple):
    people: People
    forecasts: Forecasts


class Labelled(NamedTuple):
    people: People
    labels: list[ActionLabel]


Result = Frame | InPixels | InMetres | People | Labelled
R = TypeVar("R", bound=Result)


class Pipeline:
    """`forecasters` has one for "image", one for "ground", both, or none if it only tracks.

    The node gives it no `labeller`, for the `action` node runs that on the people it publishes.
    """

    def __init__(
        self,
        forecasters: "dict[str, Forecaster] | None" = None,
        detector: DetectorSettings | None = None,
        ground: GroundSettings | None = None,
        size: ImageSize | None = None,
        labeller: "PedestrianLabeller | None" = None,
    ) -> None:
        self.forecasters, self.labeller = forecasters or {}, labeller
        self.notices: Counter[Notice] = Counter()
        self.perception = Perception(
            detector or DetectorSettings(), ground or GroundSettings(), size, self.notices
        )
        self._motion: deque[CameraStep] = deque(maxlen=STEPS_KEPT)
        self._camera_path = CameraPath()
        self._latest = Detections.none()

    def predict(self, found: Detections, pixels: bool = True) -> Iterator[Result]:
        """Yields each result as soon as it can be published: pixels, metres, people, labels.

        Without `pixels`, the boxes are only learned from, which takes far less time.
        """
        image, ground = self.forecasters.get("image"), self.forecasters.get("ground")
        if found.points is None:
            # Keep the boxes of people, and tell who is in each.
            frame = self._identify(found)
            # Forecast the boxes.
            yield InPixels(frame, image.predict(frame)) if image and pixels else frame
            # Update each person's position from their box, the calibration and TF.
            located = self.perception.locate_boxes()
        else:
            # Update each person's position from their depth.
            located = self.perception.locate_points(found)
        # Those who were not measured coast on, and those who are gone are let go.
        people = self.perception.people(found.number, located)
        # Forecast everyone's position.
        if ground and located:
            yield InMetres(people, for_everyone(ground.predict(people.measurements), people))
        yield people
        if image and not pixels and found.points is None:
            image.observe(frame)
        # Say what each is doing.
        if self.labeller:
            yield Labelled(people, self.labeller.step(Cues.of(people)))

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
                if notice := self.perception.robot.transforms.add(new):
                    self.notices[notice] += 1
            case CameraCalibration():
                self.perception.cameras.calibrate(new)
            case ImageHeader():
                self.perception.cameras.look_at(new)
            case CameraStep() if self.perception.cameras.is_secondary(new.frame_id):
                self.notices[Notice.OTHER_MOTION] += 1
            case CameraStep():
                if self._camera_path.add(new):
                    self._motion.append(new)
                    if self.labeller:
                        self.labeller.add_camera_step(new)
                else:
                    self.notices[Notice.MOTION_REFUSED] += 1
            case Picture() if new.measured:
                boxes, boxes_ns = self._latest.boxes, self._latest.stamp_ns
                if step := self.motion_estimator.measure(new, boxes, boxes_ns):
                    self.add(step)

    @property
    def classes_seen(self) -> set[str]:
        return {name for each in self.perception.trackers for name in each.filter.classes_seen}

    @cached_property
    def motion_estimator(self) -> "MotionEstimator":
        from aol_ros.geometry.camera_motion import MotionEstimator

        return MotionEstimator()

    def play(self, recording: Iterable[Input]) -> Iterator[Result]:
        """All the results of a whole recording, learning as it goes."""
        for new in recording:
            if isinstance(new, Detections):
                yield from self.predict(new)
                self.learn()
            else:
                self.add(new)

    def run(self, recording: Iterable[Input], kind: type[R]) -> Iterator[R]:
        """Only the results of this kind."""
        return (result for result in self.play(recording) if isinstance(result, kind))

    def frames(self, recording: Iterable[Input]) -> Iterator[Frame]:
        """The tracked boxes, from a pipeline that has no forecasters."""
        return (frame for frame in self.run(recording, Frame) if not frame.skipped)

    def positions(self, recording: Iterable[Input]) -> Iterator[Positions]:
        """What its forecaster in metres would be given."""
        return (people.measurements for people in self.run(recording, People) if people.ground)

    def _identify(self, found: Detections) -> Frame:
        frame = self.perception.identify(found)
        if not frame.skipped:
            if self._motion:
                frame = replace(frame, motion=tuple(self._motion))
                self._motion.clear()
            self._latest = frame.detections
        return frame
