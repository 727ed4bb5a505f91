"""The network's input: each person's recent past on a fixed time grid, whatever the camera's rate.

A window is a (HISTORY_STEPS + 1, channels) array, oldest point first. Lengths are fractions of
the image's longer side, measured from its centre, so that one network serves every camera.
"""

import numpy as np

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraPath
from aol_ros.people.frames import Frame
from aol_ros.trajectory.observation import Observation
from aol_ros.trajectory.poses import MIRRORED_POSE, POSE_CHANNELS, relative_poses
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import Tracks

STEP_S = 0.1
HISTORY_STEPS = 15
HORIZON_STEPS = 15
PAST_S = np.arange(-HISTORY_STEPS, 1) * STEP_S
AHEAD_S = np.arange(1, HORIZON_STEPS + 1) * STEP_S

BOX = slice(0, 4)  # centre x, centre y, width, height; held still before the first sighting
SEEN = slice(4, 5)  # the share of the step up to this point during which the track existed
CROWD = slice(5, 8)  # other people's mean step (x, y), and how well it is known
NEIGHBOURS = slice(8, 11)  # the same for those close by, who may be walking together
CORNER = slice(11, 13)  # the image's bottom right corner
CAMERA = slice(13, 16)  # the background's step at the person's place, and the share of it known
CHANNELS = 16
POSE = slice(CHANNELS, CHANNELS + POSE_CHANNELS)  # only for networks that read it

_MIRROR_ORDER = np.r_[:CHANNELS, CHANNELS + MIRRORED_POSE]
_MIRROR_SIGNS = np.ones(POSE.stop, dtype=np.float32)
_MIRROR_SIGNS[
    np.r_[BOX.start, CROWD.start, NEIGHBOURS.start, CAMERA.start, CHANNELS : POSE.stop : 2]
] = -1

LEAST_SUPPORT = np.array([0.01, 0.01, 0.5], np.float32)[:, None, None]  # of x, y and itself
LEAST_MOTION = 0.002  # box heights per step, which is as good as standing still


class ImageWindowBuilder:
    """Keeps the tracks of boxes, and turns each frame into windows."""

    def __init__(self, settings: ForecasterSettings, with_pose: bool = False) -> None:
        self.settings, self._with_pose = settings, with_pose
        cell_size = 5 + POSE_CHANNELS * with_pose
        self.tracks = Tracks(-PAST_S[0], settings.max_gap, cell_size, confident=4)
        self._past = PAST_S.clip(min=-settings.history)
        self._camera: CameraPath | None = None

    def observe(self, frame: Frame) -> Observation:
        people, camera = frame.detections, None
        for step in frame.motion:
            self._camera = self._camera or CameraPath()
            self._camera.add(step)
        if self._camera:
            camera = self._camera.between(people.stamp_ns, self._past)
        confident = people.scores >= self.settings.min_confidence
        rows = columns = np.empty(0, dtype=int)
        if not frame.skipped:
            cells = np.column_stack([people.boxes, confident])
            if self._with_pose:
                cells = np.hstack([cells, relative_poses(people.keypoints, people.boxes)])
            columns, known = self.tracks.update(frame.time, people.ids, cells, frame.switched)
            rows, columns = np.flatnonzero(known), columns[known]
        windows = make_windows(self.tracks, frame.time + self._past, columns, frame.size, camera)
        return Observation(
            time=frame.time,
            ids=tuple(people.ids[row] for row in rows.tolist()),
            serials=self.tracks.serials[columns],
            confident=confident[rows],
            states=people.boxes[rows],
            windows=windows,
            least_motion=LEAST_MOTION * windows[:, -1, 3],
            size=frame.size,
        )


def make_windows(
    tracks: Tracks,
    times: np.ndarray,
    columns: np.ndarray,
    size: ImageSize,
    camera: tuple[np.ndarray, np.ndarray] | None,
) -> np.ndarray:
    """`camera` is what `CameraPath.between` gives for the same times."""
    extent = max(size)
    corner = size.width / (2 * extent), size.height / (2 * extent)
    cells = tracks.resample(times, slice(None))
    # Transposed, each operation runs along whole tracks and not along a box's four numbers.
    boxes = np.divide(cells.transpose(2, 0, 1)[:4], extent, order="C")
    boxes[0] -= corner[0]
    boxes[1] -= corner[1]
    seen = tracks.seconds_seen(times) / STEP_S
    steps = steps_of(boxes[:2].transpose(1, 2, 0))

    # Distant people barely move in the image by themselves, so they show the camera's rotation.
    x, y, _, height = boxes[..., -1].astype(np.float32)
    depth = 4 * np.log(height)
    apart = ((x[columns, None] - x) ** 2 + (y[columns, None] - y) ** 2) / height[columns, None] ** 2
    weights = np.empty((2, *apart.shape), np.float32)
    weights[0] = 1 / (1 + 100 * height**2)
    weights[1] = bell(apart + (depth[columns, None] - depth) ** 2)
    weights[:, np.arange(len(columns)), columns] = 0

    poses, own = cells[columns, :, 5:], boxes[:, columns].transpose(1, 2, 0)
    windows = blank_windows(len(columns), len(times), CHANNELS + poses.shape[-1])
    windows[..., BOX] = own
    windows[..., SEEN.start] = seen[columns]
    windows[..., CROWD], windows[..., NEIGHBOURS] = mean_step(weights, steps, seen)
    windows[..., CORNER] = corner
    windows[..., CAMERA] = _background_step(*camera, own[..., :2]) if camera else 0
    windows[..., POSE] = poses
    return windows


def blank_windows(count: int, points: int, channels: int) -> np.ndarray:
    """Each channel is whole in memory, so that numpy's loops over a few of them are long ones."""
    return np.empty((channels, count, points), np.float32).transpose(1, 2, 0)


def mirrored(windows: np.ndarray) -> np.ndarray:
    """As a camera behind a mirror would have given them."""
    channels = windows.shape[-1]
    swapped = windows if channels == CHANNELS else windows[..., _MIRROR_ORDER]
    return swapped * _MIRROR_SIGNS[:channels]


def _background_step(flow: np.ndarray, seconds: np.ndarray, places: np.ndarray) -> np.ndarray | int:
    if not seconds.any():
        return 0
    known = np.broadcast_to(seconds[:, None] / STEP_S, (*places.shape[:2], 1))
    step = np.einsum("tij,ntj->nti", flow[..., :2], places) + flow[..., 2]
    return np.concatenate([step / known.clip(min=0.2), known], axis=-1)


def mean_step(weights: np.ndarray, steps: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """For weights (kinds, n, others), the mean of the others' steps and how well it is known."""
    both = np.array([steps[..., 0], steps[..., 1], seen], dtype=np.float32)
    sums = weights[:, None] @ both
    return (sums / (sums[:, 2:] + LEAST_SUPPORT)).transpose(0, 2, 3, 1)


def steps_of(points: np.ndarray) -> np.ndarray:
    """Up to each point of a window; none leads to the first."""
    steps = np.zeros_like(points, dtype=np.float32)
    steps[:, 1:] = points[:, 1:] - points[:, :-1]
    return steps


def bell(squares: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(squares, 30))  # smaller numbers are subnormal, and slow
