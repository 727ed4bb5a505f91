"""Keeps each person's last two seconds of boxes and positions, at even steps."""

from collections import deque
from typing import NamedTuple

import numpy as np

from aol_ros.action.pedestrians.cues import Cues
from aol_ros.common.clock import NS_PER_S
from aol_ros.geometry.camera_path import CameraPath, CameraStep
from aol_ros.trajectory.tracks import Tracks

STEP_S = 0.1
LAGS_S = STEP_S * np.arange(21)
LONGEST_GAP_S = 1.0
CURRENT_S = 0.45  # for so long, a box still counts beside a newer position, and the other way round
CROWD_STEP = 5  # the crowd's motion is measured over half a second


class Past(NamedTuple):
    """Of the people who have just been measured. Steps go back in time, from the latest.

    Lengths in the image are fractions of its longer side, and places count from its centre.
    """

    rows: np.ndarray  # (n,) in the cues
    periods: np.ndarray  # (n,) the usual seconds between messages
    boxes: np.ndarray  # (n, steps, 4)
    box_ages: np.ndarray  # (n,) seconds since their first box; -1 if they have none now
    borders: np.ndarray  # (n, 2) the image's right and bottom
    pans: np.ndarray  # (n, steps, 3) how the background at their place has shifted and zoomed since
    pan_spans: np.ndarray  # (n,) the seconds of that which are known
    crowds: np.ndarray  # (n, 4) how everyone else's boxes move; see _crowds
    travels: np.ndarray  # (n, steps, 2) metres
    travel_ages: np.ndarray  # (n,) as `box_ages`
    jitters: np.ndarray  # (n, 2)
    head_levels: np.ndarray  # (n,)

    def select(self, chosen: np.ndarray) -> "Past":
        return self if chosen.all() else Past(*(each[chosen] for each in self))

    def of_last(self, steps: int) -> "Past":
        """As if every track had begun only so many steps ago."""
        kept, seconds = np.arange(len(LAGS_S)).clip(max=steps), LAGS_S[steps]
        return self._replace(
            boxes=self.boxes[:, kept],
            box_ages=self.box_ages.clip(max=seconds),
            travels=self.travels[:, kept],
            travel_ages=self.travel_ages.clip(max=seconds),
        )


class Series:
    """One kind of measurement, by serial."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._tracks = Tracks(LAGS_S[-1] + CURRENT_S, LONGEST_GAP_S, size, confident=0)
        self.time = -np.inf

    def add(self, time: float, serials: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Returns which rows were measured. The others are NaN."""
        measured = np.isfinite(values).all(axis=1) & (time >= self.time)
        if measured.any():
            self._tracks.update(time, serials[measured].tolist(), values[measured])
            self.time = time
        return measured

    def read(self, now: float, serials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each person's steps, and their track's age. Zeros and -1 for one that is not current."""
        tracks = self._tracks
        steps, ages = np.zeros((len(serials), len(LAGS_S), self._size)), np.full(len(serials), -1.0)
        if now - self.time < CURRENT_S:
            columns = tracks.columns_of(serials.tolist(), now)
            current = (columns >= 0) & (now - tracks.last_seen[columns] < CURRENT_S)
            columns = columns[current]
            ends = tracks.last_seen[columns]
            steps[current] = tracks.at(ends[:, None] - LAGS_S, columns[:, None])
            ages[current] = ends - tracks.first_seen[columns]
        return steps, ages


class History:
    """For stamps that do not go back."""

    def __init__(self) -> None:
        self._boxes, self._travels, self._camera = Series(4), Series(2), CameraPath()
        self._start_ns: int | None = None
        self._time, self._periods = 0.0, deque([STEP_S], maxlen=5)
        self._has_camera_motion = False

    def add_camera_step(self, step: CameraStep) -> None:
        self._has_camera_motion |= self._camera.add(step)

    def update(self, cues: Cues) -> Past:
        self._start_ns = cues.stamp_ns if self._start_ns is None else self._start_ns
        now, image_time = (
            (stamp - self._start_ns) / NS_PER_S for stamp in (cues.stamp_ns, cues.image_stamp_ns)
        )
        if now > self._time:
            self._periods.append(now - self._time)
        self._time = now
        measured = self._travels.add(now, cues.serials, cues.travels)
        if image_time > self._boxes.time:
            measured |= self._boxes.add(image_time, cues.serials, cues.boxes)

        rows = np.flatnonzero(measured)
        boxes, box_ages = self._boxes.read(now, cues.serials[rows])
        # Scaled only now, for the image's size may be a guess that grows.
        size = np.array(cues.size or (1, 1))
        boxes = (boxes - (*(size / 2), 0, 0)) / size.max() * (box_ages >= 0)[:, None, None]
        travels, travel_ages = self._travels.read(now, cues.serials[rows])
        if not cues.has_odometry:  # the metres then hold the camera's own motion too
            travels[box_ages >= 0], travel_ages[box_ages >= 0] = 0, -1
        pans, known = self._pans(cues.image_stamp_ns, boxes)
        return Past(
            rows=rows,
            periods=np.full(len(rows), sorted(self._periods)[len(self._periods) // 2]),
            boxes=boxes,
            box_ages=box_ages,
            borders=np.tile(size / size.max() / 2, (len(rows), 1)),
            pans=pans,
            pan_spans=np.full(len(rows), known),
            crowds=_crowds(boxes, box_ages),
            travels=travels,
            travel_ages=travel_ages,
            jitters=np.nan_to_num(cues.jitters[rows]),
            head_levels=cues.head_levels[rows],
        )

    def _pans(self, stamp_ns: int, boxes: np.ndarray) -> tuple[np.ndarray, float]:
        pans = np.zeros((*boxes.shape[:2], 3))
        if not self._has_camera_motion:
            return pans, 0.0
        flows, seconds = (each[:0:-1] for each in self._camera.between(stamp_ns, -LAGS_S[::-1]))
        # The latest step is often known only in part, since camera motion comes after the boxes.
        flows = flows * (STEP_S / seconds.clip(min=STEP_S / 4))[:, None, None]
        pans[:, 1:, :2] = (flows[..., :2] @ boxes[:, :-1, :2, None])[..., 0] + flows[..., 2]
        pans[:, 1:, 2] = flows[:, 0, 0]
        return pans.cumsum(axis=1), float(seconds.sum())


def _crowds(boxes: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """What the others' boxes have in common is mostly the camera's motion.

    For each person: how many others there are, how fast they come closer, how fast they turn about
    the camera, and how much they differ in that.
    """
    counted = ages >= CROWD_STEP * STEP_S - 1e-3
    now, before = boxes[counted, 0], boxes[counted, CROWD_STEP]
    growth = now[:, 3] / before[:, 3]
    closing = np.arcsinh((growth - 1) / now[:, 3])
    turning = np.arcsinh((now[:, 0] - growth * before[:, 0]) / 0.02)
    terms = np.zeros((len(boxes), 4))
    terms[counted] = np.column_stack([np.ones(len(now)), closing, turning, turning**2])
    others = terms.sum(axis=0) - terms
    means = others[:, 1:] / others[:, :1].clip(min=1)
    means[:, 2] = np.sqrt((means[:, 2] - means[:, 1] ** 2).clip(min=0))
    return np.column_stack([np.log1p(others[:, 0]), means])
