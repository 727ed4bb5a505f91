"""Turns a tracker's boxes into windows."""

import numpy as np

from aol_ros.common.clock import StreamClock
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraPath
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.trajectory.observation import Observation
from aol_ros.trajectory.poses import POSE_CHANNELS, relative_poses
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import Tracks
from aol_ros.trajectory.windows import PAST_S, make_windows

USUAL_SIZES = ((640, 480), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160))
# An id that moves or grows faster than this has passed to someone else.
JUMP_HEIGHTS = 1.0
JUMP_IMAGES_PER_S = 1.0
JUMP_SIZE_RATIO = 3.0


class ImageWindowBuilder:
    """Expects boxes that have an area, and ids that are unique."""

    def __init__(self, settings: ForecasterSettings, with_pose: bool = False) -> None:
        self.settings = settings
        self._reach = np.ones(2)
        self._with_pose = with_pose
        self._past = PAST_S.clip(min=-settings.history)
        self._camera = CameraPath()
        self.clock = StreamClock()
        self.tracks = Tracks(
            -PAST_S[0], settings.max_gap, 5 + POSE_CHANNELS * with_pose, self._jumped
        )
        self._size = self._guess_size()

    def observe(self, frame: Frame) -> Observation:
        detections = frame.detections
        for step in frame.motion:
            self._camera.add(step)
        if not self.clock.advance(detections.stamp_ns):
            return self._view(detections, np.empty(0, int), np.empty(0, int))
        boxes = detections.boxes
        self._reach = np.maximum(self._reach, boxes[:, :2].max(axis=0, initial=0))
        cells = np.column_stack([boxes, detections.scores >= self.settings.min_confidence])
        if self._with_pose:
            cells = np.hstack([cells, relative_poses(detections.keypoints, boxes)])
        self._size = frame.size or self._guess_size()
        columns, known = self.tracks.update(self.clock.time, detections.ids, cells)
        return self._view(detections, np.flatnonzero(known), columns[known])

    def _jumped(self, last: np.ndarray, cells: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        reach = JUMP_HEIGHTS * last[:, 3] + JUMP_IMAGES_PER_S * max(self._size) * elapsed
        moved = np.hypot(*(cells[:, :2] - last[:, :2]).T)
        grew = np.abs(np.log(cells[:, 3] / last[:, 3]))
        return (moved > reach) | (grew > np.log(JUMP_SIZE_RATIO))

    def _guess_size(self) -> ImageSize:
        """The smallest usual size that holds every box centre so far."""
        fitting = (size for size in USUAL_SIZES if (self._reach <= size).all())
        return ImageSize(*next(fitting, USUAL_SIZES[-1]))

    def _view(self, detections: Detections, rows: np.ndarray, columns: np.ndarray) -> Observation:
        camera = self._camera.between(detections.stamp_ns, self._past)
        times = self.clock.time + self._past
        return Observation(
            time=self.clock.time,
            ids=tuple(detections.ids[row] for row in rows.tolist()),
            serials=self.tracks.serials[columns],
            confident=detections.scores[rows] >= self.settings.min_confidence,
            states=detections.boxes[rows],
            windows=make_windows(self.tracks, times, columns, self._size, camera),
            size=self._size,
        )
