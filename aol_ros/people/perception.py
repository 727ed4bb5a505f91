"""From every sensor's messages to the tracked people. It needs no forecaster."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np

from aol_ros.common.clock import jumped_back
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.people.cameras import Camera, Cameras
from aol_ros.people.detections import UNTRUSTED_SCORE, Detections
from aol_ros.people.frames import Frame
from aol_ros.people.locating.agreement import AgreementCheck
from aol_ros.people.locating.depth import DepthSensor
from aol_ros.people.locating.image import follow_in_image
from aol_ros.people.locating.locator import Locator
from aol_ros.people.locating.robot import Robot
from aol_ros.people.people import People
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.people.sources import SourceNames
from aol_ros.people.table import PersonTable
from aol_ros.people.tracker import Tracker

LONGEST_LAG_S = 1.0  # behind another topic, for a message to be of use


class Perception:
    def __init__(
        self,
        detector: DetectorSettings,
        ground: GroundSettings,
        size: ImageSize | None,
        notices: Counter[Notice],
    ) -> None:
        self._notices = notices
        self.table = PersonTable()
        self.cameras = Cameras(detector, size, notices)
        self._depth_names = SourceNames()
        self._depth_sensors: dict[str, DepthSensor] = {}
        self.robot = Robot(ground, notices)
        self.locator = Locator(self.table, self.robot, notices)
        self._agreement = AgreementCheck(notices)
        self._coasted: set[tuple[int, str]] = set()  # stamps and ids, of the latest boxes
        self._unlocated: tuple[Frame, np.ndarray, Camera, float] | None = None
        self._behind_since: float | None = None

    @property
    def trackers(self) -> list[Tracker]:
        depth = [each.tracker for each in self._depth_sensors.values()]
        return [each.tracker for each in self.cameras.all] + depth

    def identify(self, found: Detections) -> Frame:
        """Who is in these boxes. For any camera but the primary, the frame has nobody in it."""
        cameras, robot = self.cameras, self.robot
        camera = cameras.source_of(found, robot.transforms, robot.settings.ignore_frame_id)
        cameras.consider_as_primary(camera, self.table.clock.time)
        found = self._agreement.boxes(found, camera, cameras.settings)
        frame, self._unlocated = camera.tracker.update(found, camera.size or cameras.size), None
        if not frame.skipped:
            frame = self._enter(frame, camera)
        if camera is cameras.primary:
            return frame
        self._notices[Notice.OTHER_CAMERA] += 1
        nobody = replace(Detections.none(found.stamp_ns), number=found.number)
        return Frame(cameras.primary.tracker.clock.time, nobody, frame.size, skipped=True)

    def locate_boxes(self) -> bool:
        """Measure the boxes that were identified last. Returns whether that gave metres."""
        if self._unlocated is None:
            return False
        (frame, rows, camera, lag), self._unlocated = self._unlocated, None
        self.table.store_boxes(frame.detections, rows, min(lag, LONGEST_LAG_S))
        usable = camera.lens is not None and lag <= LONGEST_LAG_S
        if usable and self.locator.add_boxes(frame, rows, camera, lag):
            return True
        if not camera.lens:
            notice = Notice.UNKNOWN_CAMERA if self.cameras.calibrated else Notice.UNCALIBRATED
            self._notices[notice] += 1
        follow_in_image(self.table, frame, rows, camera)
        return False

    def locate_points(self, found: Detections) -> bool:
        """The same for 3D detections."""
        found = self._agreement.points(found, self.cameras.settings)
        if self._coasted:  # the position that goes with an extrapolated box is no measurement
            coasting = [(found.stamp_ns, name) in self._coasted for name in found.ids]
            found = replace(found, scores=np.where(coasting, UNTRUSTED_SCORE, found.scores))
        sensor = self._depth_sensor(found)
        frame = sensor.tracker.update(found, None)
        if frame.skipped or (lag := self._catch_up(frame)) > LONGEST_LAG_S:
            return False
        calibrated = {each.lens.frame: each for each in self.cameras.calibrated if each.lens}
        primary = self.cameras.primary
        camera = calibrated.get(found.frame_id) or calibrated.get(found.source)
        camera = camera or (primary if primary.lens else next(iter(calibrated.values()), None))
        return self.locator.add_points(frame, sensor, camera, calibrated.keys(), lag)

    def people(self, number: int, in_metres: bool) -> People:
        """Everyone who is tracked now. Those who have been missed for too long are let go."""
        table, camera = self.table, self.cameras.primary
        table.coast()
        rows = table.present(self.locator.distances(), camera.number)
        return People(
            stamp_ns=table.clock.stamp_ns or 0,
            number=number,
            ground=self.robot.ground,
            in_metres=in_metres,
            placement=self.robot.placement,
            time=table.clock.time,
            rows=table.rows[rows],
            camera=camera.number,
            image_time=camera.heard_at,
            image_stamp_ns=camera.stamp_ns,
            image_size=camera.frame_size,
            has_odometry=self.robot.ground is not None and self.robot.lost is None,
            faces_ahead=camera.faces_ahead and bool(camera.size or self.cameras.size),
        )

    def apply_settings(self, detector: DetectorSettings, ground: GroundSettings) -> None:
        self.cameras.settings, self.robot.settings = detector, ground
        for tracker in self.trackers:
            tracker.settings = detector

    def _depth_sensor(self, found: Detections) -> DepthSensor:
        sensors, name = self._depth_sensors, self._depth_names(found.source)
        name = name or next(iter(sensors), "")
        if name and "" in sensors:  # its earlier messages named no frame
            sensors[name] = sensors.pop("")
        if name not in sensors:
            sensors[name] = DepthSensor(len(sensors), Tracker(self.cameras.settings, self._notices))
        return sensors[name]

    def _enter(self, frame: Frame, camera: Camera) -> Frame:
        """Find each box's person in the table, or add them."""
        lag, found = self._catch_up(frame), frame.detections
        counted_lag = min(lag, LONGEST_LAG_S)
        rows, switched, coasting = self.table.identify(frame, camera.number, counted_lag)
        camera.stamp_ns, camera.heard_at = found.stamp_ns, self.table.clock.time - counted_lag
        camera.frame_size = frame.size
        if switches := int(np.count_nonzero(switched)):
            self._notices[Notice.ID_SWITCH] += switches
        self._coasted = {(found.stamp_ns, name) for name in compress(found.ids, coasting.tolist())}
        if guesses := len(self._coasted) + found.guesses:
            self._notices[Notice.COASTED] += guesses
            found = replace(found, scores=np.where(coasting, UNTRUSTED_SCORE, found.scores))
        serials = self.table.rows["serial"][rows]
        frame = replace(frame, detections=found, serials=serials, switched=switched)
        self._unlocated = frame, rows, camera, lag
        return frame

    def _catch_up(self, frame: Frame) -> float:
        """Bring the table up to this frame. Returns how far the frame is behind another topic."""
        stamp_ns, before = frame.detections.stamp_ns, self.table.clock.time
        lag = self.table.advance(stamp_ns)
        if self.table.clock.time > before:
            self._behind_since = None
        elif lag > LONGEST_LAG_S and self._behind_since is None:
            self._behind_since = frame.time
        # The topic that was ahead may have stopped, or may never have been right.
        abandoned = lag > LONGEST_LAG_S and frame.time - (self._behind_since or 0) > LONGEST_LAG_S
        if abandoned or (frame.restarted and jumped_back(-lag)):
            self.table.restart(stamp_ns)
            self._behind_since, lag = None, 0.0
        if lag > LONGEST_LAG_S:
            self._notices[Notice.BEHIND] += 1
        return lag
