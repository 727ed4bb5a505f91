"""Turns a tracker's messages into windows, and sets aside what cannot be used."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum

import numpy as np

from aol_ros.trajectory.camera_path import CameraPath
from aol_ros.trajectory.detections import NS_PER_S, Detections, ImageSize
from aol_ros.trajectory.frames import Frame
from aol_ros.trajectory.poses import relative_poses
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import Tracks
from aol_ros.trajectory.windows import CHANNELS, PAST_S, make_windows

CONFIDENT = 4  # the column of a track's cell that follows the box
USUAL_SIZES = ((640, 480), (1280, 720), (1920, 1080), (2560, 1440), (3840, 2160))


class Notice(Enum):
    """What was wrong with a box."""

    STALE = "Skipped {} whose stamp is not later than the previous message's"
    MALFORMED = "Skipped {} with no area or with values that are not finite"
    UNTRACKED = "Skipped {} with an empty or repeated id; detections must come from a tracker"
    UNSURE = "Learning nothing: all {} scored below min_confidence"

    def describe(self, count: int) -> str:
        return self.value.format("1 box" if count == 1 else f"{count} boxes")


@dataclass(frozen=True)
class View:
    """The people of one frame who were also seen before it."""

    time: float
    ids: tuple[str, ...]
    serials: np.ndarray
    confident: np.ndarray
    boxes: np.ndarray  # (n, 4) pixels
    windows: np.ndarray
    size: ImageSize


class Scene:
    def __init__(self, settings: ForecasterSettings, channels: int = CHANNELS) -> None:
        self._settings = settings
        self._stamp_ns: int | None = None
        self._elapsed_ns = 0
        self._reach = np.ones(2)
        self._ever_confident = False
        self._with_pose = channels > CHANNELS
        self._past = PAST_S.clip(min=-settings.history)
        self._camera = CameraPath()
        self.tracks = Tracks(-PAST_S[0], settings.max_gap, CONFIDENT + 1 + channels - CHANNELS)
        self.size = self._guess_size()
        self.notices: Counter[Notice] = Counter()

    def observe(self, frame: Frame) -> View:
        detections = frame.detections
        for step in frame.motion:
            self._camera.add(step)
        if not self._advance(detections.stamp_ns):
            self._keep(detections, np.zeros(len(detections.ids), dtype=bool), Notice.STALE)
            return self._view(detections, np.empty(0, int), np.empty(0, int))
        detections = self._keep(detections, detections.well_formed(), Notice.MALFORMED)
        detections = self._keep(detections, detections.identified(), Notice.UNTRACKED)
        boxes = detections.boxes
        self._reach = np.maximum(self._reach, boxes[:, :2].max(axis=0, initial=0))
        confident = detections.scores >= self._settings.min_confidence
        self._count_unsure(confident)
        cells = np.column_stack([boxes, confident])
        if self._with_pose:
            cells = np.hstack([cells, relative_poses(detections.keypoints, boxes)])
        self.size = frame.size or self._guess_size()
        columns, known = self.tracks.update(self.time, detections.ids, cells, max(self.size))
        return self._view(detections, np.flatnonzero(known), columns[known])

    @property
    def time(self) -> float:
        """Seconds on the scene's own clock, which follows the stamps but never runs backwards."""
        return self._elapsed_ns / NS_PER_S

    def _advance(self, stamp_ns: int) -> bool:
        """Move the scene's clock. False for a message that came late or twice."""
        gap_ns = int(self._settings.max_gap * NS_PER_S)
        step_ns = 1 if self._stamp_ns is None else stamp_ns - self._stamp_ns
        if -gap_ns <= step_ns <= 0:
            return False
        # A leap either way (a looping bag, a clock being set) is a pause that ends every track.
        pause_ns = 2 * NS_PER_S
        self._elapsed_ns += step_ns if 0 < step_ns < pause_ns else pause_ns
        self._stamp_ns = stamp_ns
        return True

    def _keep(self, detections: Detections, keep: np.ndarray, otherwise: Notice) -> Detections:
        if keep.all():
            return detections
        self.notices[otherwise] += int((~keep).sum())
        return detections.select(keep)

    def _count_unsure(self, confident: np.ndarray) -> None:
        """Some weak boxes are normal; nothing else means that the tracker leaves scores unset."""
        self._ever_confident |= bool(confident.any())
        if self._ever_confident or self._settings.frozen:
            del self.notices[Notice.UNSURE]
        elif len(confident):
            self.notices[Notice.UNSURE] += len(confident)

    def _guess_size(self) -> ImageSize:
        """The smallest usual size that holds every box centre so far."""
        fitting = (size for size in USUAL_SIZES if (self._reach <= size).all())
        return ImageSize(*next(fitting, USUAL_SIZES[-1]))

    def _view(self, detections: Detections, rows: np.ndarray, columns: np.ndarray) -> View:
        camera = self._camera.between(detections.stamp_ns, self._past)
        return View(
            time=self.time,
            ids=tuple(detections.ids[row] for row in rows),
            serials=self.tracks.serials[columns],
            confident=detections.scores[rows] >= self._settings.min_confidence,
            boxes=detections.boxes[rows],
            windows=make_windows(self.tracks, self.time + self._past, columns, self.size, camera),
            size=self.size,
        )
